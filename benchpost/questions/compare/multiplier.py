"""What a gap is worth in budget: how many times as much the baseline needs to draw level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, Mask
from benchpost.basics.estimate import Estimate
from benchpost.measuring.training import Contrast
from benchpost.measuring.trend import Trend
from benchpost.questions.compare.result import Multiplier

# Multipliers are looked for from a thousandth to a thousand.
_LOGS = np.linspace(-1, 1, 241) * np.log(1000)


@dataclass(frozen=True, eq=False)
class Climb:
    """What more of the first budget would add to a gap, for each multiple of it in `_LOGS`.

    `gaps` are on the trend's cells that are `kept`, and `weights` those of the runs in their mean.
    The climb is taken where the `runs` are. Budgets that only grow together, as size and compute
    may, are raised together.
    """

    trend: Trend
    weights: Floats
    gaps: Floats
    kept: Mask
    runs: Mask

    @classmethod
    def of(cls, contrast: Contrast) -> "Climb":
        weights, every = contrast.weights.mean(axis=1), np.ones(len(contrast.gaps), dtype=bool)
        return cls(contrast.trend, weights, contrast.gaps, every, contrast.shares != 0)

    @property
    def direction(self) -> Floats | None:
        """How far each log budget moves with the first, if the runs show what that one does."""
        seen = self.trend.whole.directions
        if not seen.size or (direction := seen.T @ seen[:, 0])[0] < 0.1:
            return None
        return direction / direction[0]

    @cached_property
    def _climbs(self) -> Floats | None:
        """The change in the trend's features: (multiples, features)."""
        if (direction := self.direction) is None:
            return None
        trend, logs = self.trend, self.trend.logs[self.runs]
        low, high = trend.logs[:, 0].min(), trend.logs[:, 0].max()
        half = np.minimum(np.abs(_LOGS), high - low)[:, None] / 2
        logs = logs[np.argsort(logs[:, 0])][
            np.linspace(0, len(logs) - 1, min(len(logs), 9)).astype(int)
        ]
        # Both ends of each climb stay among the measured budgets as far as they can.
        moves = logs[:, 0].clip(low + half, high - half) - logs[:, 0]
        ends = (
            logs + (moves + side * _LOGS[:, None] / 2)[..., None] * direction for side in (1, -1)
        )
        top, foot = (trend.features(one.reshape(-1, logs.shape[1])) for one in ends)
        return (top - foot).reshape(len(_LOGS), len(logs), -1).mean(axis=1)

    def gain(self, log: float) -> float | None:
        """Return the mean score that this much more log budget buys."""
        if self._climbs is None:
            return None
        return float(np.interp(log, _LOGS, self._climbs @ self._coefficients.mean(axis=1)))

    @property
    def _coefficients(self) -> Floats:
        return self.trend.coefficients[:, self.kept]

    @property
    def slopes(self) -> Floats | None:
        """What a doubling buys on each cell."""
        at = int(np.searchsorted(_LOGS, np.log(2)))
        return None if self._climbs is None else self._climbs[at] @ self._coefficients

    def logs(self, gaps: Floats, centre: float, sign: int) -> Floats | None:
        """Return the log multiplier that each of these values of the gap stands for.

        The baseline draws level where its climb equals the gap. The climb is uncertain too, and on
        a workload that gains much from a budget the gap may be large for the same reason. So the
        gap's distance from its `centre` is scaled by the error of gap and climb together.
        """
        if self._climbs is None or not self.gaps.size or not (self.gain(np.log(2)) or 0) * sign > 0:
            return None
        gains = self._climbs @ self._coefficients
        rest = self.gaps - gains
        spread = rest.var(axis=1, ddof=1) / rest.shape[1] if rest.shape[1] > 1 else 0
        weights = self.weights - self._climbs @ self.trend.mean_smoother
        error = np.sqrt(self.trend.variance(weights, -self._climbs) + spread)
        levels = sign * (gains.mean(axis=1) - centre) * error[len(_LOGS) // 2] / error
        # Each end is the furthest multiple that the data allow, so the interval has no holes.
        up = np.minimum.accumulate(levels[::-1])[::-1]
        down, wanted = np.maximum.accumulate(levels), sign * (gaps - centre)
        ends = (np.interp(wanted, one, _LOGS, -np.inf, np.inf) for one in (up, down))
        return np.where(wanted >= 0, *ends)

    def multiplier(self, column: str, gap: Estimate, sign: int) -> Multiplier | None:
        values = np.array([gap.mean, gap.lower, gap.upper], dtype=float)
        if (logs := self.logs(values, gap.mean, sign)) is None:
            return None
        found = (np.exp(x) if np.isfinite(x) else None for x in (logs[0], *sorted(logs[1:])))
        return Multiplier(column, *found)


@dataclass(frozen=True, eq=False)
class Curves:
    """The runs' mean `scores`, and `bands` at `values` of the first budget.

    They have the shape (baseline and candidate, mean and both ends, values), if there is a trend.
    """

    scores: Floats
    values: Floats
    bands: Floats | None


def curves_of(contrast: Contrast, interval: float, multiple: float) -> Curves:
    """Return each method's mean score on these workloads, as its first budget grows.

    The values span at least this `multiple`.
    """
    trend, own = contrast.trend, contrast.trend.logs[contrast.shares != 0]
    more = 0.2 + max(abs(np.log(multiple)) - np.ptp(own[:, 0]), 0) / 2
    steps = np.linspace(own[:, 0].min() - more, own[:, 0].max() + more, 60)
    direction = Climb.of(contrast).direction
    if direction is None or contrast.aliases or not trend.whole.dof:
        return Curves(trend.means(), np.exp(steps), None)

    def along(logs: Floats) -> Floats:
        return own.mean(axis=0) + (logs - own[:, 0].mean())[:, None] * direction

    bands, reach = [], special.stdtrit(trend.luck[1], (1 + interval) / 2)
    for side in (-1, 1):
        means = (side * contrast.means()).clip(min=0)
        target = trend.features(along(steps), np.full(len(steps), trend.families[means.argmax()]))
        weights = trend.adjusted(means, target, trend.mean_smoother)
        error = reach * np.sqrt(trend.variance(weights, target))
        bands.append(weights @ trend.means() + np.outer([0, -1, 1], error))
    # The other budgets' part is taken out of each run's score, so that it can lie on the curve.
    scores = trend.means() + (
        trend.features(along(trend.logs[:, 0])) - trend.features(trend.logs)
    ) @ trend.coefficients.mean(axis=1)
    return Curves(scores, np.exp(steps), np.array(bands))
