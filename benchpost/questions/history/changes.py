"""Steps and drift, in each series and in the suite as a whole."""

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.questions.history.levels import Levels, Move, by_build, steps_in
from benchpost.questions.history.segments import Fitted


def steps_of(found: Levels, margins: Floats) -> list[Move]:
    """Return the steps past `margins`. Where most series step together, that is one step."""
    suite, count = len(margins), np.isfinite(found.own[:, :-1]).sum(axis=1)
    every = steps_in(found.parts)
    whole = {
        s.first: s for s in every if s.series == suite and abs(s.size.value) >= np.median(margins)
    }
    kept = []
    own = [
        s
        for s in every
        if s.series is not None and s.series < suite and abs(s.size.value) >= margins[s.series]
    ]
    for build, steps in by_build(own).items():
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


def drifts_of(found: Levels, margins: Floats) -> list[Move]:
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
