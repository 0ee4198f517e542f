"""Fit a history: each series' level, which steps rarely, and the runner's speed in each build.

    score[build, series] = level[build, series] + loading[series] × speed[build] + noise

The speed has a level of its own, and what is left of it is the runner's shift.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints
from benchpost.questions.history.noise import Runner, median_of
from benchpost.questions.history.segments import Fitted, Segment, cleaned, segments

RECENT_BUILDS = 200
AGREEING = 3
"""So many different commits in a row must agree before a level moves."""
# A level is the median of at most so many commits, since real series also wander.
_LATEST = 9
_REMEMBERED = 21
# Long series are cut in any case, so a cut is a step only if the sides are this many sds apart.
_APART = 4.0
_SPELL = 10


@dataclass(frozen=True)
class Move:
    """A `size` gained from the `first` build to the `last`. A step has one build."""

    series: int | None
    first: int
    last: int
    size: Fitted


@dataclass(frozen=True, eq=False)
class Levels:
    """Each series' `own` values, then the speed as one more column, and their `parts`."""

    own: Floats
    loadings: Floats
    parts: list[list[Segment]]

    @classmethod
    def of(cls, values: Floats, log: bool) -> "Levels":
        """`values` has the shape (builds, series), oldest first, with NaN for no score."""
        least_sd = np.maximum(1e-4 * (np.abs(median_of(values, axis=0)) * (not log) + log), 1e-12)
        runner = Runner.of(changes_of(values)[-RECENT_BUILDS:] / np.sqrt(2))
        loadings, speed = runner.loadings, _speed(values, runner)

        def cut() -> Levels:
            own = np.column_stack([values - np.outer(speed, loadings), speed])
            own[np.isnan(values).all(axis=1), -1] = np.nan
            least = np.r_[least_sd, np.median(least_sd)]
            return cls(own, loadings, segments(*cleaned(own, least), own.size))

        first = cut()
        # In a small suite, one series' step was shared out between the runner and the others.
        for build, steps in by_build(steps_in(first.parts[:-1])).items():
            present = np.flatnonzero(np.isfinite(values[build])).tolist()
            if 2 * len(steps) > len(present) > 1:
                sizes = {step.series: step.size.value for step in steps}
                common = np.array([-sizes.get(at, 0.0) / max(loadings[at], 0.1) for at in present])
                moved = speed[build:][:20].mean() - speed[:build][-20:].mean()
                middle = np.median(np.r_[common, moved])
                speed[build:] -= common[np.argmin(np.abs(common - middle))]
        return first if np.array_equal(speed, first.own[:, -1], equal_nan=True) else cut()

    @classmethod
    def exact(cls, values: Floats) -> "Levels":
        """Exact counts owe nothing to the runner."""
        count = values.shape[1]
        return cls(np.pad(values, ((0, 0), (0, 1))), np.zeros(count), [[]] * (count + 1))

    def current(self, commits: Ints, accepted: int = 0) -> Floats:
        """Return what each series measures now. Levels start anew from the build `accepted`."""
        kept = np.zeros(self.own.shape, dtype=bool)
        for series, parts in enumerate(self.parts):
            seen = np.isfinite(self.own[:, series])
            start, stop = 0, len(kept)
            for part in reversed(parts[1:]):
                before, own = np.split(np.flatnonzero(seen[:stop]), [seen[: part.start].sum()])
                if part.start <= accepted or _agree(self.own[:, series], commits, before, own):
                    start = part.start
                    break
                stop = part.start
            start = max(start, accepted) if seen[accepted:stop].any() else start
            kept[start:stop, series] = True
        values = pd.DataFrame(np.where(kept, self.own, np.nan)).groupby(commits).median().to_numpy()
        later = np.cumsum(np.isfinite(values)[::-1], axis=0)[::-1]
        # The newest commit breaks no tie. Without steps, the median alone must follow a change.
        most = _LATEST if any(self.parts) else 2 * AGREEING - 1
        tied = (later[0] < most) & (later[0] % 2 == 0)
        levels = median_of(np.where((later <= most) & (later > tied), values, np.nan), axis=0)
        known = np.isfinite(values[:, :-1]).any(axis=0)
        return np.where(known, levels[:-1] + self.loadings * levels[-1], np.nan)

    def errors(self) -> Floats:
        """Return each build's scores less the levels before it, or NaN where one had just moved."""
        own = self.own[-RECENT_BUILDS:]
        found, skipped = np.full(own.shape, np.nan), len(self.own) - len(own)
        for series, parts in enumerate(self.parts):
            cuts = [0, *(max(part.start - skipped, 0) for part in parts[1:]), len(own)]
            slopes = [part.slope.value for part in parts] or [0.0]
            for (start, stop), slope in zip(pairwise(cuts), slopes, strict=True):
                rows = start + np.flatnonzero(np.isfinite(own[start:stop, series]))
                # A creep is the code's, and no noise.
                values = np.r_[np.full(_LATEST, np.nan), own[rows, series] - slope * rows]
                before = np.lib.stride_tricks.sliding_window_view(values, _LATEST)[:-1]
                found[rows[2:], series] = (values[_LATEST:] - median_of(before, axis=1))[2:]
        return found[:, :-1] + np.outer(found[:, -1], self.loadings)


def _agree(values: Floats, commits: Ints, before: Ints, own: Ints) -> bool:
    """Tell whether enough commits in a row lie nearer to their `own` level than the one before."""
    if not (len(before) and len(own)):
        return False
    old, new, row = np.median(values[before[-_LATEST:]]), np.median(values[own]), set[int]()
    for value, commit in zip(values[own], commits[own], strict=True):
        row = row | {commit} if abs(value - new) <= abs(value - old) else set()
        if len(row) >= AGREEING:
            return True
    return False


def changes_of(values: Floats) -> Floats:
    """Return each value less the last one before it."""
    rows = np.where(np.isfinite(values), np.arange(len(values))[:, None], 0)
    last = np.take_along_axis(values, np.maximum.accumulate(rows), axis=0)
    return values - np.vstack([np.full(values.shape[1], np.nan), last[:-1]])


def _speed(values: Floats, runner: Runner) -> Floats:
    """Follow what the series have in common, against each one's median in the builds before."""
    speed, loadings = np.zeros(len(values)), runner.loadings
    recent, seen = np.full((_REMEMBERED, len(loadings)), np.nan), np.zeros(len(loadings), int)
    for at, row in enumerate(values if loadings[1:].size else ()):
        usual = median_of(speed[max(at - AGREEING * 2 + 1, 0) : at], axis=0)
        errors = np.where(seen > 0, row - median_of(recent, axis=0) - loadings * usual, np.nan)
        speed[at] = usual + runner.shifts(errors[None])[0][0]
        (present,) = np.nonzero(np.isfinite(row))
        recent[seen[present] % _REMEMBERED, present] = (row - loadings * speed[at])[present]
        seen[present] += 1
    return speed


def steps_in(parts: Sequence[list[Segment]]) -> list[Move]:
    found = []
    for series, own in enumerate(parts):
        for before, after in pairwise(own):
            old, new = before.near(before.stop - 0.5), after.near(after.start - 0.5)
            size = Fitted(new.value - old.value, new.variance + old.variance)
            # Where a drift begins or ends, a cut that is a build off looks like a small step.
            bend = after.slope.value - before.slope.value
            # Noise comes in spells, so a few builds that then move on are no surer than one.
            brief = [p for p in (before, after) if p is not own[-1] and p.builds < _SPELL]
            spell = sum(1 / part.weights.max() for part in brief)
            if size.value**2 > _APART**2 * (size.variance + bend**2 + spell):
                found.append(Move(series, after.start, after.start, size))
    return found


def by_build(steps: list[Move]) -> dict[int, list[Move]]:
    found = defaultdict(list)
    for step in steps:
        found[step.first].append(step)
    return found
