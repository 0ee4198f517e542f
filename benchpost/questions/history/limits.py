"""How far a build can move by noise alone, judged by the history's own largest scores.

Each past build was scored by the builds before it, so those scores are a fair sample of what a
harmless build scores. The limit is a quantile of each build's worst score, with steps left out.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from benchpost.arrays import Floats, Mask
from benchpost.questions.history.tracking import Track, track

FEWEST_BUILDS = 10
FEWEST_OF_A_SERIES = 3
MOST_BUILDS = 200
# Of the false alarms allowed, the share that goes to the test of the whole suite.
_SUITE_SHARE = 0.2
_ANCHOR, _TAIL_DOF = 3, 3


@dataclass(frozen=True, eq=False)
class Judged:
    """The last build. `gap` is each series' `observed` one, less what the runner can explain.

    A gap is beyond its noise past `limit` × `sd`, and has the interval ± `reach` × `sd`. The
    `shift` of the whole suite has a limit of its own. Positive is worse.
    """

    observed: Floats
    gap: Floats
    sd: Floats
    seen: Floats
    limit: float
    reach: float
    shift: float
    shift_sd: float
    shift_limit: float
    shift_reach: float


def follow(past: Floats, now: Floats, before: Floats | None) -> Track:
    """Track the `past`, (sides, builds, series), and then `now`, against `before` if given."""
    past = past[:, -MOST_BUILDS:]
    levels = track(np.vstack([past[-1], now]), levelled=True)
    if before is None:
        return levels
    gaps = past[1] - past[0] if len(past) == 2 else _differences(past[0])
    found = track(np.vstack([gaps, now - before]), levelled=False)
    # Only the levels can tell a step from a spike.
    return replace(found, steps=levels.steps, shift_steps=levels.shift_steps)


def _differences(values: Floats) -> Floats:
    """Return each value less the last one before it."""
    rows = np.where(np.isfinite(values), np.arange(len(values))[:, None], 0)
    last = np.take_along_axis(values, np.maximum.accumulate(rows), axis=0)
    return values - np.vstack([np.full(values.shape[1], np.nan), last[:-1]])


def judge(found: Track, margins: Floats, interval: float) -> Judged:
    """At most 1 − `interval` of builds like the past ones are to be beyond noise and `margins`."""
    rate, builds = 1 - interval, len(found.shift) - 1
    dof = min(builds, 50) - 1
    shifts = np.abs(found.shift / found.shift_sd)[:-1][~found.shift_steps[:-1]]
    shift_limit = _limit(
        shifts, 2 * _SUITE_SHARE * rate, special.stdtrit(dof, 1 - _SUITE_SHARE * rate)
    )
    most = shift_limit * found.shift_sd[:, None] * found.loadings
    gaps = found.errors - found.runner.clip(-most, most)
    usable: Mask = np.isfinite(gaps) & ~found.steps & (found.seen >= FEWEST_OF_A_SERIES)
    usable &= ~found.shift_steps[:, None]
    usable[-1] = False
    scores = np.where(usable, gaps / found.sd, 0)
    worst = (scores * (gaps > margins) * (found.errors > 0)).max(axis=1)[usable.any(axis=1)]
    allowed, tests = (1 - _SUITE_SHARE) * rate, max(np.isfinite(gaps[-1]).sum(), 1)
    usual = special.stdtrit(dof, 1 - rate / 2)
    return Judged(
        found.errors[-1],
        gaps[-1],
        found.sd[-1],
        found.seen[-1],
        _limit(worst, allowed, special.stdtrit(dof, 1 - allowed / tests)),
        _limit(np.abs(scores[usable]), rate, usual),
        float(found.shift[-1]),
        float(found.shift_sd[-1]),
        shift_limit,
        _limit(shifts, rate, usual),
    )


def _limit(scores: Floats, rate: float, least: float) -> float:
    """Return the score that a share `rate` of new ones will pass, or `least` if that is more.

    One broken build must not deafen the gate, so the two largest are replaced by a heavy tail.
    """
    if len(scores) < _ANCHOR:
        return float(least)
    known = max(rate, _ANCHOR / (len(scores) + 1))
    found = np.quantile(scores, 1 - known, method="weibull") * (known / rate) ** (1 / _TAIL_DOF)
    return float(max(found, least))
