"""Cut series into stretches that are level or straight, by the least penalised squares."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import ndimage

from benchpost.basics.arrays import SD_PER_MAD, Floats

_SHORTEST, _SHORTEST_SLOPE, _LONGEST = 2, 8, 400
_NEARBY, _BLOCK = 41, 5
# A cut must gain this much deviance beyond what the best of all places would gain by luck.
_HEAVY_TAILS = 12.0


@dataclass(frozen=True)
class Fitted:
    value: float
    variance: float


@dataclass(frozen=True, eq=False)
class Segment:
    """The builds from `start` up to `stop`, with their `values` and `weights`."""

    start: int
    stop: int
    sloped: bool
    values: Floats
    weights: Floats

    @property
    def builds(self) -> int:
        return int(np.count_nonzero(self.weights))

    @property
    def _centre(self) -> float:
        return float(np.average(np.arange(len(self.values)), weights=self.weights))

    @property
    def slope(self) -> Fitted:
        if not self.sloped:
            return Fitted(0.0, 0.0)
        offsets = np.arange(len(self.values)) - self._centre
        precision = float(self.weights @ offsets**2)
        return Fitted(float(self.weights @ (offsets * self.values)) / precision, 1 / precision)

    def near(self, build: float) -> Fitted:
        """Return the level at one end. Real series wander, so distant builds are left out."""
        seen = np.flatnonzero(self.weights)
        kept = seen[:_NEARBY] if build < self.start else seen[-_NEARBY:]
        close = replace(self, values=self.values[kept], weights=self.weights[kept])
        return (self if self.sloped else close).at(build)

    def at(self, build: float) -> Fitted:
        slope, offset = self.slope, build - self.start - self._centre
        mean = float(np.average(self.values, weights=self.weights))
        return Fitted(
            mean + slope.value * offset, 1 / self.weights.sum() + slope.variance * offset**2
        )


def cleaned(values: Floats, least_sd: Floats) -> tuple[Floats, Floats]:
    """Return the values with lone spikes pulled in, and their weights: both (builds, series)."""
    found, weights = np.zeros((2, *values.shape))
    for at, column in enumerate(values.T):
        if (seen := np.isfinite(column)).sum() >= 2 * _SHORTEST:
            series = column[seen]
            sd = np.maximum(_local_sd(series), least_sd[at])
            # Between two spells of spikes, the builds at the long-run level are no spikes.
            usual = [ndimage.median_filter(series, size, mode="mirror") for size in (5, _NEARBY)]
            found[seen, at] = series.clip(np.minimum(*usual) - 3 * sd, np.maximum(*usual) + 3 * sd)
            weights[seen, at] = 1 / (sd**2 * _persistence(found[seen, at], sd))
    return found, weights


def _local_sd(series: Floats) -> Floats:
    """Runners are replaced, so the noise is judged from nearby builds."""
    changes = pd.Series(np.abs(np.diff(series)))
    window = {"window": _NEARBY, "center": True, "min_periods": 1}
    # A runner with two speeds often repeats itself, so the median change can be far too small.
    most = 2.5 * changes.rolling(**window).quantile(0.8, interpolation="lower")
    sd = np.sqrt((changes.clip(upper=most) ** 2).rolling(**window).mean().to_numpy() / 2)
    return np.maximum(np.r_[sd[0], sd], np.r_[sd, sd[-1]])


def _persistence(series: Floats, sd: Floats) -> float:
    """Return how much more a mean varies than it would if the builds were independent."""
    if len(series) < 6 * _BLOCK:
        return 1.0
    means = np.convolve(series, np.full(_BLOCK, 1 / _BLOCK), "valid")
    changes = (means[_BLOCK:] - means[:-_BLOCK]) / sd[_BLOCK : len(means)]
    spread = SD_PER_MAD * np.median(np.abs(changes - np.median(changes)))
    return float(np.clip(spread**2 * _BLOCK / 2, 1, 4))


def segments(values: Floats, weights: Floats, tests: int) -> list[list[Segment]]:
    """Return each series' best partition, where `tests` places could each be cut by luck."""
    builds, count = values.shape
    penalty, times = 2 * np.log(tests) + _HEAVY_TAILS, np.arange(builds)[:, None] - builds / 2
    centred = values - (weights * values).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
    terms = [weights > 0, weights, weights * times, weights * times**2]
    terms += [weights * centred, weights * times * centred]
    sums = np.pad(np.cumsum(terms, axis=1), ((0, 0), (1, 0), (0, 0)))
    best, every = np.zeros((builds + 1, count)), np.arange(count)
    starts, sloped = np.zeros((builds + 1, count), int), np.zeros((builds + 1, count), bool)
    for stop in range(1, builds + 1):
        first = max(stop - _LONGEST, 0)
        seen, total, t, tt, y, ty = sums[:, stop, None] - sums[:, first:stop]
        total = np.maximum(total, 1e-300)
        tilt = (ty - t * y / total) ** 2 / np.maximum(tt - t * t / total, 1e-9 * total)
        tilt = (tilt - penalty).clip(0) * (seen >= _SHORTEST_SLOPE)
        gain = np.where(
            seen >= _SHORTEST, y * y / total + tilt - penalty, np.where(seen, -np.inf, 0)
        )
        gain += best[first:stop]
        at = gain.argmax(axis=0)
        best[stop], starts[stop], sloped[stop] = gain[at, every], first + at, tilt[at, every] > 0
    found: list[list[Segment]] = [[] for _ in every]
    for series, parts in enumerate(found):
        stop = builds
        while stop:
            start = starts[stop, series]
            if len(seen := start + np.flatnonzero(weights[start:stop, series])):
                own = slice(seen[0], seen[-1] + 1), series
                parts.insert(
                    0,
                    Segment(seen[0], seen[-1] + 1, sloped[stop, series], values[own], weights[own]),
                )
            stop = start
    return found
