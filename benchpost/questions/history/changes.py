"""Steps and drift, in each series and in the suite as a whole."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from benchpost.arrays import Floats
from benchpost.questions.history.segments import Fitted, Segment, cleaned, segments
from benchpost.questions.history.tracking import Track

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
class Split:
    """Each series' `own` values, then the suite's as one more column, and their `parts`."""

    own: Floats
    loadings: Floats
    parts: list[list[Segment]]


def split(values: Floats, found: Track, least_sd: Floats) -> Split:
    """Part what each series did from what they all did."""
    loadings, speed = found.loadings.mean(axis=0), found.speed.copy()

    def cut() -> Split:
        own = np.column_stack([values - np.outer(speed, loadings), speed])
        own[np.isnan(values).all(axis=1), -1] = np.nan
        return Split(
            own, loadings, segments(*cleaned(own, np.r_[least_sd, np.median(least_sd)]), own.size)
        )

    first = cut()
    # In a small suite, one series' step was shared out between the runner and the others.
    for build, steps in _by_build(_steps(first.parts[:-1])).items():
        present = np.flatnonzero(np.isfinite(values[build])).tolist()
        if 2 * len(steps) > len(present) > 1:
            sizes = {step.series: step.size.value for step in steps}
            common = np.array([-sizes.get(at, 0.0) / max(loadings[at], 0.1) for at in present])
            moved = speed[build:][:20].mean() - speed[:build][-20:].mean()
            middle = np.median(np.r_[common, moved])
            speed[build:] -= common[np.argmin(np.abs(common - middle))]
    return first if np.array_equal(speed, found.speed) else cut()


def steps_of(found: Split, margins: Floats) -> list[Move]:
    """Return the steps past `margins`. Where most series step together, that is one step."""
    suite, count = len(margins), np.isfinite(found.own[:, :-1]).sum(axis=1)
    every = _steps(found.parts)
    whole = {
        s.first: s for s in every if s.series == suite and abs(s.size.value) >= np.median(margins)
    }
    kept = []
    own = [
        s
        for s in every
        if s.series is not None and s.series < suite and abs(s.size.value) >= margins[s.series]
    ]
    for build, steps in _by_build(own).items():
        near = next((whole[at] for at in (build, build - 1, build + 1) if at in whole), None)
        sizes = np.array([step.size.value for step in steps])
        if near is None and 2 * len(steps) > count[build] > 4:
            # Another runner may speed some workloads up and slow others down.
            size = Fitted(sizes.sum() / count[build], (sizes**2).sum() / count[build] ** 2)
            near = whole[build] = Move(suite, build, build, size)
        # A runner does not move all workloads alike, so only one that moved far more stands apart.
        usual = (
            max(abs(near.size.value), 3 * np.median(np.abs(sizes)) * (len(steps) > 2))
            if near
            else 0
        )
        kept += [step for step in steps if abs(step.size.value) > usual]
    kept += [Move(None, build, build, step.size) for build, step in whole.items()]
    return sorted(kept, key=lambda step: (-step.first, -abs(step.size.value)))


def drifts_of(found: Split, margins: Floats) -> list[Move]:
    drifts: list[Move] = []
    for at, parts in enumerate(found.parts):
        series = at if at < len(margins) else None
        for part in (part for part in parts if part.sloped):
            span, slope = part.stop - 1 - part.start, part.slope
            size, first = Fitted(slope.value * span, slope.variance * span**2), part.start
            last = drifts[-1] if drifts else None
            if (
                last
                and (last.series, last.last + 1) == (series, first)
                and last.size.value * size.value > 0
            ):
                size = Fitted(size.value + last.size.value, size.variance + last.size.variance)
                first = drifts.pop().first
            drifts.append(Move(series, first, part.stop - 1, size))
    least = np.r_[margins, np.median(margins)]
    kept = [
        one
        for one in drifts
        if abs(one.size.value) >= least[-1 if one.series is None else one.series]
    ]
    return sorted(kept, key=lambda one: (-one.last, -abs(one.size.value)))


def _steps(parts: list[list[Segment]]) -> list[Move]:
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


def _by_build(steps: list[Move]) -> dict[int, list[Move]]:
    found = defaultdict(list)
    for step in steps:
        found[step.first].append(step)
    return found
