"""What the readers of evaluation tools share."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from benchpost.caveats import Caveat
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Table

Row = dict[str, Any]
Settings = Mapping[str, Mapping[str, str]]
"""The families of settings that a file records. One that its family lacks is at its default."""


class Fingerprint(NamedTuple):
    """Digests of what a sample asked. `context` covers the messages that lead up to its `text`."""

    text: str | None
    target: str | None = None
    choices: str | None = None
    context: str | None = None


@dataclass(frozen=True)
class Evaluation(Table):
    """An evaluation tool's table, with what it takes to relate it to the files beside it.

    Files that record the same `run` share that name. `bundle` names the files that are parts of
    one result, where the tool writes several. `label` and `argument` say how the user passed it.

    `build` tells sets of weights apart that share the name `model`. `settings` are by task, and
    `questions` by item. `shuffled` says that the items' ids are positions in a random order.
    """

    run: str | None = None
    bundle: str | None = None
    finished: bool = True
    label: str = ""
    argument: int = 0
    model: str | None = None
    params: float | None = None
    build: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Settings] = field(default_factory=dict)
    questions: Mapping[str, Fingerprint] = field(default_factory=dict)
    shuffled: bool = False


Tables = dict[int, Evaluation]


def without_scores(file: File, tool: str, *caveats: Caveat) -> Evaluation:
    """Return the table of a file that a tool keeps beside its results."""
    return Evaluation(pd.DataFrame(), file.name, tool=tool, caveats=caveats)


def to_frame(rows: Iterable[tuple[int, Row]], **constants: Any) -> pd.DataFrame:
    """Build a frame from numbered rows. A constant that is None gets no column."""
    rows = list(rows)
    frame = pd.DataFrame([row for _, row in rows], pd.Index([at for at, _ in rows], dtype="int64"))
    return frame.assign(**{name: str(one) for name, one in constants.items() if one is not None})


def is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def number(value: Any) -> float:
    return float(value) if is_number(value) else math.nan


def section(document: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    """Return the object under `keys`, or an empty one where the tool wrote none."""
    found: Any = document
    for key in keys:
        found = found.get(key) or {}
    return found


def mean_differs(file: File, metric: str, ours: float, theirs: float, why: str) -> list[Caveat]:
    """Check the mean of a file's items against the tool's own figure."""
    if math.isnan(ours + theirs) or math.isclose(ours, theirs, rel_tol=1e-4, abs_tol=1e-6):
        return []
    message = (
        f"The items of {file.name} average {ours:.4g} on {metric}, but the tool reports "
        f"{theirs:.4g}. {why}"
    )
    return [Caveat("summary-differs", message)]
