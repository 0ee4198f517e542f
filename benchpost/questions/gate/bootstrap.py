"""Resample items, or whole workloads of them, in bounded time and memory."""

from dataclasses import dataclass

import numpy as np

from benchpost.basics.arrays import Floats, Ints
from benchpost.questions.gate.result import Ends

RESAMPLES = 10_000
_MOST_EXACT = 2_000
_BINS = 128
_CHUNK = 1 << 21


@dataclass(frozen=True)
class Bins:
    """A sample as a few bins. Up to three times `_BINS` distinct values keep a bin each."""

    share: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, values: Floats) -> "Bins":
        distinct, counts = np.unique(values, return_counts=True)
        size = len(distinct)
        # The extremes shape the mean's distribution, so they are never pooled.
        starts = np.r_[0:_BINS, np.linspace(0, size, _BINS, endpoint=False), size - _BINS : size]
        starts = np.unique(starts.clip(0, size - 1).astype(int))
        starts = np.arange(size) if size <= 3 * _BINS else starts
        count = np.add.reduceat(counts, starts)
        mean = np.add.reduceat(counts * distinct, starts) / count
        offsets = distinct - np.repeat(mean, np.diff(starts, append=size))
        return cls(count / len(values), mean, np.add.reduceat(counts * offsets**2, starts) / count)

    def resample(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Return the mean, and the mean square, of each resample of `n` values."""
        shares = rng.multinomial(n, self.share, RESAMPLES) / n
        within = shares @ self.variance
        means = shares @ self.mean + np.sqrt(within / n) * rng.standard_normal(RESAMPLES)
        return means, shares @ self.mean**2 + within


def independent_units(values: Floats, cluster: Ints | None) -> Floats:
    """Return one value for each cluster, whose plain mean varies as the pooled mean does."""
    if cluster is None:
        return values
    sums = np.bincount(cluster, values - values.mean())
    return values.mean() + sums * len(sums) / len(values)


def resampled_means(values: Floats, cluster: Ints | None, rng: np.random.Generator) -> Floats:
    sums = values if cluster is None else np.bincount(cluster, values)
    count = len(sums)
    if count > _MOST_EXACT:
        return Bins.of(independent_units(values, cluster)).resample(count, rng)[0]
    sizes = None if cluster is None else np.bincount(cluster)
    means, step = [], _CHUNK // count
    for done in range(0, RESAMPLES, step):
        drawn = rng.integers(count, size=(min(step, RESAMPLES - done), count))
        means.append(sums[drawn].sum(axis=1) / (count if sizes is None else sizes[drawn].sum(1)))
    return np.concatenate(means)


def percentile_interval(values: Floats, cluster: Ints | None, interval: float, seed: int) -> Ends:
    means = resampled_means(values, cluster, np.random.default_rng(seed))
    lower, upper = np.quantile(means, [(1 - interval) / 2, (1 + interval) / 2])
    return Ends(float(lower), float(upper))
