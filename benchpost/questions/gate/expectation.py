"""Each gap of a build, beside what the history and the build's own repeats lead one to expect.

An interval is the measured gap less what the runner explains, give or take the noise. It reaches
to the measured gap, since what looks like the runner may be the code. All the intervals hold
together, and they alone say whether a gap is beyond noise.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from benchpost.basics.arrays import Floats, Ints
from benchpost.questions.gate.evidence import ENOUGH_ITEMS, Evidence
from benchpost.questions.gate.past import Past
from benchpost.questions.gate.suite import Suite
from benchpost.questions.history.expected import FEWEST_BUILDS, Expected, sizes_of

# So far past the margin, a drop is not waved through even if noise could explain it: for one
# timing, for the mean of all, and for a score such as an accuracy.
_LARGE, _LARGE_SUITE, _LARGE_SCORE = 0.25, 0.4, 0.1
_FEWEST_RUNS = 3
_SAME_ITEMS = 0.01


@dataclass(frozen=True)
class Gap:
    """A positive gap is worse. `reach` is half its interval. A `thin` one rests on few items.

    `items` counts those of a build that has one side.
    """

    measured: float
    runner: float
    sd: float
    reach: float
    large: float
    thin: bool = False
    items: int = 0

    @property
    def ends(self) -> tuple[float, float]:
        own = self.measured - self.runner
        return min(own - self.reach, self.measured), max(own + self.reach, self.measured)

    def verdict(self, margin: float) -> str:
        (lower, upper), margin = self.ends, margin + 1e-12
        if upper <= margin:
            return "pass"
        if self.measured > margin and lower > 0:
            return "regression" if lower > margin else "likely-regression"
        seen = self.measured - self.runner if self.measured > margin else 0
        large = (upper if self.thin else seen) > margin + self.large
        return "inconclusive" if large else "within-noise"

    def times(self, factor: float) -> "Gap":
        return replace(self, sd=self.sd * factor, reach=self.reach * factor)


def expected_gaps(
    suite: Suite,
    cells: pd.DataFrame,
    series: Ints,
    evidence: list[Evidence],
    past: Past,
    errors: Floats,
    interval: float,
    metrics: int,
) -> tuple[list[Gap], Gap]:
    """Return the gap on each of `cells`, which have these `series`, and that of the whole."""
    pair = suite.pair
    log, worse = pair.gap_scale == "log-ratio", 1 if pair.better == "lower" else -1
    measured = worse * np.array([one.mean for one in evidence])
    sizes = sizes_of(np.array([one.baseline or 0.0 for one in evidence]), log)
    expected, size = Expected.of(worse * errors, sizes), float(sizes.mean())
    (reaches, reach), (sds, sd) = expected.reaches(interval, metrics), expected.sds
    shares = (_LARGE, _LARGE_SUITE) if log or pair.metric.is_multiplicative else (_LARGE_SCORE,) * 2
    large, most = np.log1p(shares) if log else shares
    runner = expected.explained(measured, min(reach, most * size))
    gaps = [Gap(*one) for one in zip(measured, runner, sds, reaches, large * sizes, strict=True)]
    gaps.append(Gap(worse * suite.overall.mean, 0.0, sd, reach, most * size))
    level = 1 - (1 - interval) / len(evidence) / metrics
    if past.alone:
        counts, own = _own_errors(suite, cells, past.items)
        counts, own = np.r_[counts, counts.sum()], np.r_[own, np.hypot.reduce(own) / len(own)]
        usual = past.usual_items(series)
        # The same items recur in every build, unless the history shows that it had others.
        others = np.abs(np.log(counts / np.r_[usual, usual.sum()])) > _SAME_ITEMS
        others |= (counts < ENOUGH_ITEMS) | (past.builds_of(series) < FEWEST_BUILDS)
        each = zip(gaps, counts, own, others, strict=True)
        gaps = [_alone(*one, level, past) for one in each]
    else:
        both = zip(gaps, [*evidence, suite.overall], strict=True)
        gaps = [_with_both_sides(*one, level, past) for one in both]
    return gaps[:-1], gaps[-1]


def _own_errors(suite: Suite, cells: pd.DataFrame, items: bool) -> tuple[Floats, Floats]:
    """Return how many runs or items the build has on each cell, and their mean's standard error."""
    pair, keys = suite.pair, [*cells] or ["method"]
    rows = pair.scores.frame.assign(score=pair.values)[pair.side == 1]
    if "process" in rows:
        rows = rows.groupby([*keys, "process"], observed=True)["score"].mean().reset_index()
    found = rows.groupby(keys, observed=True)["score"].agg(["count", "mean", "var"]).reset_index()
    found = cells.merge(found.astype(dict.fromkeys(keys, str)), "left") if [*cells] else found
    count, variance = found["count"].to_numpy(float), found["var"].fillna(0).to_numpy()
    if not items:
        return count, np.sqrt(variance / count) * (count >= _FEWEST_RUNS)
    # A few items may agree by luck, so one more lies at each end of the scores' range.
    scores = rows["score"]
    low, high = (0, 1) if scores.between(0, 1).all() else (scores.min(), scores.max())
    squares = (count - 1) * variance + (found["mean"] - low) ** 2 + (high - found["mean"]) ** 2
    return count, np.sqrt(squares.to_numpy()) / (count + 2)


def _alone(gap: Gap, count: float, sd: float, others: bool, level: float, past: Past) -> Gap:
    """A build's own runs can show that it was noisier than earlier ones, but not luckier."""
    if not past.items:
        return gap.times(max(sd / gap.sd, 1))
    gap = replace(gap, items=int(count))
    reach = float(special.stdtrit(count + 1, (1 + level) / 2)) * sd
    if not others or reach < gap.reach:
        return gap
    return replace(gap, sd=sd, reach=reach, thin=True)


def _with_both_sides(gap: Gap, own: Evidence, level: float, past: Past) -> Gap:
    if own.unit == "run" and own.n < _FEWEST_RUNS:
        return gap
    lower, upper = replace(own, sequential=False).ends(level)
    mine = replace(gap, runner=0.0, sd=own.total_sd, reach=float(upper - lower) / 2)
    if own.unit != "run":
        return replace(mine, thin=True)
    if past.two_sided:
        gap = gap.times(min(np.sqrt((past.runs or own.n) / own.n), 1))
    gap = gap.times(max(mine.sd / gap.sd, 1))
    # A history of single sides holds the luck of separate jobs, which these two sides share.
    return mine if mine.reach < gap.reach and not past.two_sided else gap
