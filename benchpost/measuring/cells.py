"""Assign a pair's rows to cells, and notice when the methods never meet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, Mask, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.measuring.pair import Pair
from benchpost.measuring.runs import Luck
from benchpost.reading.scores import column_of, place, places
from benchpost.reading.words.values import to_labels, to_numbers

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


class Needs(NamedTuple):
    """The columns that a model reads: by name, or `everything` that describes a cell."""

    groups: Sequence[str] = ()
    descriptors: Sequence[str] = ()
    everything: bool = False


@dataclass(frozen=True, eq=False)
class Measured:
    """What a model's terms see of a table. `labels` and `frame` have one row a cell.

    `frame` holds the labels and the columns that the model needs. `confounded` gives, for a factor
    of which two methods share no level, the baseline's levels and the candidate's.
    """

    pair: Pair
    labels: pd.DataFrame
    frame: pd.DataFrame
    confounded: dict[str, tuple[list[str], list[str]]]
    luck: Luck
    caveats: tuple[Caveat, ...]

    @property
    def levels(self) -> dict[str, int]:
        """How many levels each label has. Items that stand in for workloads keep their name."""
        items = "workload" not in self.pair.scores.frame
        counts = self.labels.nunique().items()
        return {"item" if items and role == "workload" else role: count for role, count in counts}

    def name_cells(self, marked: Mask) -> str:
        names = [" on ".join(row) for row in self.labels[marked].iloc[:3].to_numpy()]
        return listing(names, 3, int(marked.sum()))

    @property
    def scope(self) -> str:
        if "hardware" not in self.labels:
            return "general" if "hardware" in self.confounded else "unrecorded"
        return "this-hardware" if self.labels["hardware"].nunique() == 1 else "general"


def lay_out(pair: Pair, groups: Sequence[str] = (), items_vary: bool = False) -> Cells:
    """With `items_vary`, items take the place of workloads wherever there are none."""
    frame = pair.scores.frame
    factors = {role: frame[role].array for role in ("workload", "hardware") if role in frame}
    item = pair.codes("item") if "item" in frame else None
    if (
        item is not None
        and "workload" not in frame
        and (items_vary or frame.get("hardware", pd.Series()).nunique() > 1)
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


def places_among(known: pd.DataFrame, rows: pd.DataFrame, keys: Sequence[str]) -> Ints:
    """Return the row of `known` that has each row's labels, or -1. A blank label matches none."""
    codes = [_codes(known[key].array, rows[key].array) + 1 for key in keys]
    group, member = group_rows(codes, len(known) + len(rows))
    places = np.full(len(member), -1)
    places[group[: len(known)]] = np.arange(len(known))
    return places[group[len(known) :]]


def _codes(known: pd.Categorical, asked: Any) -> Ints:
    if getattr(asked, "categories", None) is known.categories:
        found = asked.codes
    else:
        found = known.categories.get_indexer(pd.Index(np.asarray(asked), dtype=object))
    return np.concatenate([known.codes, found], dtype=np.int64)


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
    if pair.side is None or pair.side.max() > 1:
        return None
    seen = np.zeros((2, len(labels.categories)), dtype=bool)
    seen[pair.side, labels.codes] = True
    if seen.all(axis=0).any():
        return None
    return list(labels.categories[seen[0]]), list(labels.categories[seen[1]])


def cell_frame(pair: Pair, cells: Cells, needs: Needs) -> pd.DataFrame:
    """Return the cells' labels and descriptors, and if `needs` says so all that describes them."""
    scores, found = pair.scores, dict(cells.labels.items())
    labelled = [scores.columns.get(role, ()) for role in ("workload", "hardware")]
    others = [*scores._others, *(names[0] for names in labelled if len(names) == 1)]
    for name in (name for name in others * needs.everything if name not in found):
        column = column_of(scores, name)
        labels = to_labels(column)
        if (labels.codes == labels.codes[cells.member][cells.cell]).all():
            found[name] = numbers_if_plain(column.iloc[cells.member])
    found |= {name: _descriptor(pair, cells, name) for name in needs.descriptors}
    return pd.DataFrame(found, cells.labels.index)


def numbers_if_plain(column: pd.Series) -> np.ndarray:
    numbers = to_numbers(column)
    plain = not numbers.invalid.any() and numbers.units is None
    return numbers.values if plain else column.to_numpy()


def _descriptor(pair: Pair, cells: Cells, name: str) -> Floats:
    column = column_of(pair.scores, name)
    numbers = to_numbers(column)
    if (bad := numbers.invalid | np.isnan(numbers.values)).any() or numbers.units is not None:
        row = int(np.argmax(bad))
        raise InputError(
            f'{place(pair.scores, row)}: descriptor {name} is "{column.iloc[row]}", not a plain '
            "number.\nGive every row a value, or remove the descriptor from the model."
        )
    values = numbers.values[cells.member]
    if (differs := values[cells.cell] != numbers.values).any():
        row = int(np.argmax(differs))
        raise InputError(
            f"{place(pair.scores, row)}: descriptor {name} is {numbers.values[row]:g} here but "
            f"{values[cells.cell[row]]:g} elsewhere in the same cell.\nIf it tells workloads "
            f"apart, add {name} to --workload."
        )
    return values
