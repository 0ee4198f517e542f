"""Assign a pair's rows to cells, and notice when the methods never meet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchpost.arrays import Ints, group_rows
from benchpost.caveats import Caveat
from benchpost.errors import InputError, listing
from benchpost.measuring.pair import Pair
from benchpost.reading.scores import column_of, places
from benchpost.reading.words.values import to_labels

PREFIX = "prefix"


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row's `cell` and `item`, and each cell's `labels` and one `member` row.

    A factor of which the methods share no level cannot define cells. It is listed in
    `confounded` with each method's levels, and `pooled` holds each row's level of such factors.
    """

    cell: Ints
    member: Ints
    labels: pd.DataFrame
    item: Ints | None
    confounded: dict[str, tuple[list[str], list[str]]]
    pooled: Ints | None

    def names(self, cells: Ints) -> list[str]:
        rows = self.labels.iloc[cells].to_numpy()
        return [" on ".join(row) or "the only cell" for row in rows]


def lay_out(pair: Pair, groups: Sequence[str] = ()) -> Cells:
    frame = pair.scores.frame
    factors = {role: frame[role].array for role in ("workload", "hardware") if role in frame}
    item = pair.codes("item") if "item" in frame else None
    if (
        item is not None
        and "workload" not in frame
        and frame.get("hardware", pd.Series()).nunique() > 1
    ):
        # The same items recur on every machine, so they are what was sampled.
        factors, item = {"workload": frame["item"].array, **factors}, None
    factors |= {name: _group_labels(pair, name) for name in groups}

    confounded = {
        name: levels for name, labels in factors.items() if (levels := _disjoint(pair, labels))
    }
    apart = [factors.pop(name).codes for name in confounded]
    cell, member = group_rows([labels.codes for labels in factors.values()], len(frame))
    labels = pd.DataFrame(
        {name: labels[member] for name, labels in factors.items()}, index=range(len(member))
    )
    pooled = group_rows(apart, len(frame))[0] if apart else None
    return Cells(
        cell, member, labels, None if "workload" in confounded else item, confounded, pooled
    )


def missing_runs(pair: Pair, levels: tuple[list[str], list[str]]) -> tuple[tuple[str, str], ...]:
    """Return each method with a level that only the other ran on."""
    return (pair.baseline, levels[1][0]), (pair.candidate, levels[0][0])


def confounding_caveat(pair: Pair, name: str, levels: tuple[list[str], list[str]]) -> Caveat:
    baseline, candidate = pair.names
    runs = ", or ".join(" on ".join(run) for run in missing_runs(pair, levels))
    message = (
        f"{baseline} ran only on {listing(levels[0], 3)}, and {candidate} only on "
        f"{listing(levels[1], 3)}. Run {runs}, to compare them there; do both to compare "
        "them in general."
    )
    return Caveat(f"confounded-{name}", message)


def name_prefixes(names: pd.Index) -> pd.Categorical:
    """Return each name's part before a slash if all have one, or else its leading letters."""
    pattern = re.compile("[^/]+" if all("/" in name[1:] for name in names) else r"[\W_]*[^\W\d_]+")
    return to_labels(pd.Series([(pattern.match(name) or [name])[0] for name in names]))


def _group_labels(pair: Pair, name: str) -> pd.Categorical:
    frame = pair.scores.frame
    if name == PREFIX and name not in pair.scores._others and "workload" in frame:
        return name_prefixes(frame["workload"].cat.categories)[pair.codes("workload")]
    labels = to_labels(column_of(pair.scores, name))
    if (blank := labels.codes < 0).any():
        raise InputError(
            f"{places(pair.scores, blank)}: {name} is blank.\nFill it in, or remove the row."
        )
    return labels


def _disjoint(pair: Pair, labels: pd.Categorical) -> tuple[list[str], list[str]] | None:
    if pair.side is None:
        return None
    seen = np.zeros((2, len(labels.categories)), dtype=bool)
    seen[pair.side, labels.codes] = True
    if seen.all(axis=0).any():
        return None
    return list(labels.categories[seen[0]]), list(labels.categories[seen[1]])
