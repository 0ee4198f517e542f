"""What a history gives the build on trial: a baseline, if it has none, and earlier errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_rows
from benchpost.basics.errors import InputError, unknown
from benchpost.basics.wording import count_of, listing, quote
from benchpost.caveats import Caveat
from benchpost.measuring.history import History
from benchpost.measuring.series import Lined
from benchpost.questions.gate.matching import label_names
from benchpost.questions.history.expected import FEWEST_BUILDS, past_errors
from benchpost.questions.history.levels import RECENT_BUILDS, Levels
from benchpost.reading.readings import as_flags
from benchpost.reading.roles.counts import is_exact
from benchpost.reading.scores import Scores, source_name
from benchpost.reading.words.values import to_labels

LEVEL = "history"


@dataclass(frozen=True, eq=False)
class Past:
    """A `history` that is lined up with the build, which is `alone` if it has only one side.

    Its scores may be `exact` counts, or those of `items`. Levels start anew from the build
    `accepted`. A build that nothing can be set against has a verdict and a caveat in `absent`.
    """

    history: History | None
    alone: bool
    exact: bool
    items: bool
    accepted: int = 0
    absent: tuple[str, Caveat] | None = None

    @classmethod
    def of(cls, lined: Lined | None, scores: Scores, settings: Mapping[str, Any]) -> "Past":
        alone = len(scores.methods) < 2 and "score" in scores.frame
        history = lined.history if lined and lined.history.builds else None
        if lined and alone and settings.get("unmatched") != "drop":
            _check_edited(scores, [n for n in lined.edited if n not in settings.get("removed", ())])
        accepted = _accepted(history, settings.get("accept_build", ())) if history else 0
        absent = _absent(lined, scores) if alone and not history else None
        exact = is_exact(scores) and not (history and _jitters(history))
        return cls(history, alone, exact, "item" in scores.frame, accepted, absent)

    @property
    def two_sided(self) -> bool:
        return self.history is not None and len(self.history.values) == 2

    @property
    def runs(self) -> float | None:
        return self.history.runs if self.history else None

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        return self.history.caveats if self.history else ()

    def series(self, cells: pd.DataFrame) -> Ints:
        """Return each cell's series, or −1 where it has none."""
        labels = self.history.labels if self.history else pd.DataFrame()
        roles = [role for role in labels if role in cells]
        several = "workload" in cells and cells["workload"].nunique() > 1
        if not len(labels) or (several and "workload" not in roles):
            return np.full(len(cells), -1)
        known, asked = (
            pd.Index(map(tuple, one[roles].to_numpy()), tupleize_cols=False)
            for one in (labels, cells)
        )
        return known.get_indexer(asked) if known.is_unique else np.full(len(cells), -1)

    def usual_items(self, series: Ints) -> Floats:
        known = self.history.series["items"] if self.history else []
        return np.append(known, np.nan)[series]

    def usual_runs(self, series: Ints) -> Floats:
        known = self.history.series["runs"] if self.history else []
        return np.append(known, np.nan)[series]

    def builds_of(self, series: Ints) -> int:
        if self.history is None:
            return 0
        return int(
            np.isfinite(self.history.values[..., series[series >= 0]]).any(axis=(0, 2)).sum()
        )

    @cached_property
    def values(self) -> Floats:
        assert self.history
        return self.history.values[-1, -RECENT_BUILDS:]

    @cached_property
    def _levels(self) -> Levels:
        assert self.history
        log = self.history.gap_scale == "log-ratio"
        return Levels.exact(self.values) if self.exact else Levels.of(self.values, log)

    @cached_property
    def level(self) -> Floats:
        """Each series' baseline, on the gap's scale."""
        assert self.history
        skipped = len(self.history.builds) - len(self.values)
        commit = pd.factorize(pd.Series(self.history.revisions[skipped:]))[0]
        level = self._levels.current(commit, max(self.accepted - skipped, 0))
        # An exact gain is no luck, so it counts at once.
        best = np.fmin if self.history.better == "lower" else np.fmax
        return best(level, self.values[-1]) if self.exact else level

    @cached_property
    def errors(self) -> Floats:
        assert self.history
        return past_errors(self.history, self._levels if self.alone else None)


def _jitters(history: History) -> bool:
    """Counts that change with most builds have a noise to learn, however exactly each is taken."""
    changes = np.diff(history.values[-1, -RECENT_BUILDS:], axis=0)
    seen = np.isfinite(changes).sum(axis=0)
    return bool(
        ((seen >= FEWEST_BUILDS - 1) & (2 * (np.abs(changes) > 0).sum(axis=0) > seen)).any()
    )


def _accepted(history: History, names: Sequence[str]) -> int:
    """Return the last build whose changes were meant. `names` are builds' or their commits'."""
    found = [at for at, build in enumerate(history.builds) if build in history.accepted]
    for name in names:
        stamps = zip(history.builds, history.commits or history.builds, strict=True)
        own = [
            at
            for at, (build, commit) in enumerate(stamps)
            if name == build or (len(name) > 6 and (commit or "").startswith(name))
        ]
        if not own:
            raise unknown("build", name, history.builds[::-1], source_name(history.scores))
        found.append(own[0])
    return max(found, default=0)


def with_level(scores: Scores, past: Past) -> Scores:
    """Give a build that has one side the history's levels as its other, as a file would.

    Where there is no history it stands for itself, and no gap is shown.
    """
    reread, frame = scores._reread, scores.frame.drop(columns=["item", "se"], errors="ignore")
    roles = [role for role in ("workload", "hardware") if role in frame]
    cell, member = group_rows([frame[role].cat.codes.to_numpy() for role in roles], len(frame))
    cells, caveats = frame.iloc[member], []
    rows, level = np.ones(len(frame), dtype=bool), frame["score"].groupby(cell).mean().to_numpy()
    gone = frame.iloc[:0].filter(["score"])
    if past.history:
        series, levels = past.series(cells), past.level
        levels = np.exp(levels) if past.history.gap_scale == "log-ratio" else levels
        level = np.append(levels, np.nan)[series]
        if not (known := np.isfinite(level)).any():
            raise InputError(
                f"{source_name(scores)} and {source_name(past.history.scores)} have no workload in "
                "common.\nCheck that their names are spelt alike, or give the baseline's file too."
            )
        # One that failed in the last build is still owed.
        owed = past.history.series["listed"].to_numpy() == len(past.history.builds) - 1
        lacking = owed & np.isfinite(levels) & ~np.isin(np.arange(len(levels)), series)
        gone = past.history.labels.filter(roles).assign(score=levels)[
            lacking & ("workload" in roles)
        ]
        caveats, rows = _new(cells[~known]), known[cell]
        cells, member, level = cells[known], member[known], level[known]
    name = next((name for name in scores.methods if name != LEVEL), "new")
    # The rows of what has gone take their place, and their other labels, from the build's first.
    gone = cells.iloc[np.zeros(len(gone), int)].assign(**{n: gone[n].to_numpy() for n in gone})
    both = pd.concat([cells.assign(score=level), gone, frame[rows]])
    both["method"] = [LEVEL] * (len(cells) + len(gone)) + [name] * int(rows.sum())
    both = both.assign(**{role: to_labels(both[role]) for role in ("method", *roles)})
    # The history's settings are not the build's.
    others = scores._others.iloc[np.r_[member, member[:1].repeat(len(gone)), np.flatnonzero(rows)]]
    return replace(
        scores,
        frame=both,
        _others=others,
        _caveats=(*scores._caveats, *caveats),
        _readings=tuple(r.calmed if r.subject == "item" else r for r in scores._readings),
        _reread=reread and (lambda more: with_level(reread(more), past)),
    )


def _new(cells: pd.DataFrame) -> list[Caveat]:
    message = (
        f"The history has no baseline for {count_of(len(cells), 'workload')} "
        f"({listing(label_names(cells.iloc[:3]), 3, len(cells))}), so this gate has not judged "
        "that. Record this build, to judge the next against it."
    )
    return [Caveat("history-lacks", message)] * bool(len(cells))


def _absent(lined: Lined | None, scores: Scores) -> tuple[str, Caveat]:
    """Return the verdict on a build that has no past, and the reason."""
    if lined and lined.elsewhere:
        message = (
            f"The history's builds ran on {listing(map(quote, lined.elsewhere), 3)}, and "
            f"{source_name(scores)} ran elsewhere, so it has no baseline."
        )
        return "not-identified", Caveat("history-elsewhere", message)
    if lined and lined.own > 1:
        message = (
            f"All {lined.own} builds of the history are of the gated commit or come after it, so "
            "there is no baseline. Gate a later commit, or give the baseline's file too."
        )
        return "inconclusive", Caveat("history-empty", message)
    message = (
        "The history has no earlier build of this metric, so nothing was compared. Record this "
        "build, to judge the next against it."
    )
    return "no-losses", Caveat("history-empty", message)


def _check_edited(scores: Scores, edited: Sequence[str]) -> None:
    if edited:
        raise InputError(
            f"{source_name(scores)}: the code of {listing(map(quote, edited), 3)} changed since "
            "the history's last build, so its scores cannot be compared with the earlier ones.\n"
            f"If that was meant, pass {as_flags({'removed': [*edited[:10]]})} to start afresh."
        )
