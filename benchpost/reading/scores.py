"""Scores: benchmark results with their roles understood."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Ints, Mask, group_rows
from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.reading.readings import Keywords, Reading, reading_caveats
from benchpost.reading.words.columns import Columns, find_column
from benchpost.reading.words.metric import Metric

# A row's index is its source's number times this, plus its position in that source.
SOURCE_STRIDE = 1 << 32


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """`frame` has the standard columns, `columns` their sources, and `_others` the rest.

    While a reading is in doubt, `_reread` gives the same rows under further keywords. The other
    columns of a `_tool`'s own file are its settings. `_allowed` holds the codes of caveats that
    the user has checked, and `_stated` the summaries that were left out, as in a `Table`.
    `_commits` holds what each source says of its commit, and `_idle` the flags that are left to
    a history, each with the error that it is if the history has no use for it either. `_builds`
    names a history's builds, oldest first, and `_runs` are the trained models, once looked for.
    Where each score is a statistic of a run's requests, `_failed` has the share that failed.
    """

    frame: pd.DataFrame
    columns: Columns
    _others: pd.DataFrame
    _metric: Metric
    _sources: tuple[tuple[str, str], ...]
    _caveats: tuple[Caveat, ...] = ()
    _folds: int | None = None
    _tool: bool = False
    _readings: tuple[Reading, ...] = ()
    _reread: Callable[[Keywords], "Scores"] | None = None
    _allowed: tuple[str, ...] = ()
    _stated: pd.DataFrame | None = None
    _commits: tuple[str | None, ...] = ()
    _builds: tuple[str, ...] = ()
    _idle: Mapping[str, str] = field(default_factory=dict)
    _runs: "Runs | None" = None
    _failed: "Scores | None" = None

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods' names, in order of first appearance."""
        return tuple(self.frame["method"].unique()) if "method" in self.frame else ()

    @property
    def better(self) -> str | None:
        """`"higher"`, `"lower"`, or None where neither you nor the metric's name has said."""
        return self._metric.better

    def __len__(self) -> int:
        return len(self.frame)


@dataclass(frozen=True, eq=False)
class Runs:
    """The trained models behind all of a table's `scores`, whose `training_run` numbers them.

    Arrays have an entry, and `budgets` a row, for each. Those were `told` if the user named them.
    """

    scores: Scores
    names: np.ndarray
    methods: np.ndarray
    families: np.ndarray
    budgets: pd.DataFrame
    told: bool


def with_reading(scores: Scores, reading: Reading) -> Scores:
    """Record a reading, in place of any other on its subject."""
    others = without_reading(scores, reading.subject)._readings
    return replace(scores, _readings=(*others, reading))


def without_reading(scores: Scores, subject: str) -> Scores:
    return replace(scores, _readings=tuple(r for r in scores._readings if r.subject != subject))


def direction_of(scores: Scores) -> str:
    """Return which way is better, or the guess at it."""
    return scores.better or next(r.value for r in scores._readings if r.subject == "direction")


def caveats_of(scores: Scores) -> list[Caveat]:
    return [*reading_caveats(scores._readings), *scores._caveats]


def cell_codes(scores: Scores, *finer: str) -> Ints:
    """Number the rows by their cell, and by those of the `finer` roles that the table has."""
    frame = scores.frame
    roles = [role for role in ("workload", "hardware", *finer) if role in frame]
    codes = [frame[role].cat.codes.to_numpy().astype(np.int64) + 1 for role in roles]
    return group_rows(codes, len(frame))[0]


def source_name(scores: Scores) -> str:
    return listing([name for name, _ in scores._sources], 3)


def place(scores: Scores, row: int) -> str:
    """Return where the `row`th row came from, as in `results.csv, line 14`."""
    source, position = divmod(int(scores.frame.index[row]), SOURCE_STRIDE)
    name, word = scores._sources[source]
    return f"{name}, {word} {position}"


def places(scores: Scores, rows: Mask) -> str:
    """Return where the first of `rows` came from, and how many more there are."""
    more = int(rows.sum()) - 1
    return place(scores, int(np.argmax(rows))) + (f" and {more:,} more" if more else "")


def column_of(scores: Scores, name: str) -> pd.Series:
    """Return any column, by its standard name or its name in the source."""
    alone = {found[0]: role for role, found in scores.columns.items() if len(found) == 1}
    names = list(dict.fromkeys([*scores._others, *alone, *scores.frame]))
    name = find_column(name, names, source_name(scores))
    return scores._others[name] if name in scores._others else scores.frame[alone.get(name, name)]


def select(scores: Scores, rows: Mask) -> Scores:
    if rows.all():
        return scores
    return replace(scores, frame=scores.frame[rows], _others=scores._others[rows])


def by_people(scores: Scores) -> Scores:
    """Return the rows that people scored, with their scores. Without a judge, that is all."""
    if "human" not in scores.frame:
        return scores
    found = select(scores, scores.frame["human"].notna().to_numpy())
    return replace(
        found, frame=found.frame.assign(score=found.frame["human"]).drop(columns="human")
    )
