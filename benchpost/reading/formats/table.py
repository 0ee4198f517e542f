"""What every reader is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from benchpost.caveats import Caveat
from benchpost.reading.formats.files import File

MAX_ROWS = 25_000_000

Held = dict[Path | int, File]
"""The pipes and open files that were read, by path or by `id`. They cannot be read again."""


@dataclass(frozen=True)
class Request:
    """`options` are the user's keywords to `read`. `is_label` says which columns must stay text.

    With `blank_rows`, a line of nothing but separators is a row.
    """

    options: Mapping[str, Any]
    is_label: Callable[[str], bool]
    held: Held = field(default_factory=dict)
    blank_rows: bool = False


@dataclass(frozen=True)
class Table:
    """One source's rows, with enough to point at any of them in an error.

    `frame`'s index holds each row's number in the source, and `position` is the word for it.

    A `tool`'s own file has the standard columns that it can fill, with `metric` and `unit`. Its
    other columns are settings, and play no role. A failed run's `score` is NaN. `metric` is the
    one to read unless the user chooses, and `better` gives the direction of each that has one.
    `variant` is the column that tells methods apart where the files do not. `exact` holds the
    metrics that the file declares free of noise. `doubts_points` says that 1.234 may mean a
    thousand and more. `date` and `commit` are what a tool recorded of its run, for a history.
    `stated` holds the tool's own averages: each one's `label`, `metric` and `score`, and the
    `plain` mean of the workloads in it. With a `statistic`, the rows are a run's requests.
    """

    frame: pd.DataFrame
    source: str
    position: str = "line"
    tool: str | None = None
    metric: str | None = None
    better: Mapping[str, str] = field(default_factory=dict)
    variant: str | None = None
    caveats: tuple[Caveat, ...] = ()
    exact: frozenset[str] = frozenset()
    doubts_points: bool = False
    date: str | None = None
    commit: str | None = None
    stated: pd.DataFrame | None = None
    statistic: str | None = None


Reader = Callable[[File, Request], Table | None]
"""Returns None for a file that is not in its format, judging by the content."""
