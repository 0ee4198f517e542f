"""The distribution of an uncertain number, or of many at once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Mixture:
    """A weighted mixture of normals. Without `sds` it is a weighted sample.

    `means` and `sds` have a last axis of points. With a row for each of many numbers, each result
    is an array, and otherwise a float.
    """

    weights: Floats
    means: Floats
    sds: Floats | None = None
    _quantiles: dict[float, Any] = field(default_factory=dict)

    @cached_property
    def mean(self) -> Any:
        return _plain(self.means @ self.weights)

    @cached_property
    def sd(self) -> Any:
        return _plain(np.sqrt(self.second_moments @ self.weights))

    @property
    def second_moments(self) -> Floats:
        offsets = self.means - np.expand_dims(self.mean, -1)
        return offsets**2 + (0 if self.sds is None else self.sds**2)

    @property
    def kurtosis(self) -> float:
        offset = ((self.means - self.mean) / self.sd) ** 2
        within = 0 if self.sds is None else (self.sds / self.sd) ** 2
        return float(self.weights @ (offset**2 + 6 * offset * within + 3 * within**2))

    def shares_below(self, x: float) -> Floats:
        """Return each component's probability below `x`."""
        if self.sds is None:
            return (self.means < x).astype(float)
        return special.ndtr((x - self.means) / self.sds)

    def cdf(self, x: float) -> Any:
        return _plain(np.clip(self.shares_below(x) @ self.weights, 0, 1))

    def pdf(self, x: float) -> float:
        assert self.sds is not None
        heights = np.exp(-0.5 * ((x - self.means) / self.sds) ** 2) / self.sds
        return float(self.weights @ heights / np.sqrt(2 * np.pi))

    def quantile(self, share: float) -> Any:
        if share not in self._quantiles:
            found = self._of_sample(share) if self.sds is None else self._solve(share, self.sds)
            self._quantiles[share] = _plain(found)
        return self._quantiles[share]

    def _of_sample(self, share: float) -> Any:
        if not np.ptp(self.weights):
            return np.quantile(self.means, share, axis=-1, method="hazen")
        order = self._order
        below = np.cumsum(self.weights[order]) - self.weights[order] / 2
        return np.interp(share, below, self.means[order])

    @cached_property
    def _order(self) -> Any:
        return np.argsort(self.means)

    def _solve(self, share: float, sds: Floats) -> Any:
        target = special.ndtri(share)
        own = self.means + target * sds
        low, high = own.min(axis=-1), own.max(axis=-1)
        x = np.clip(self.mean + target * self.sd, low, high)
        # Newton's method on the probit scale, where the function is nearly straight.
        for _ in range(100):
            z = (x[..., None] - self.means) / sds
            probit = special.ndtri((special.ndtr(z) @ self.weights).clip(1e-15, 1 - 1e-15))
            slope = np.exp((probit[..., None] ** 2 - z**2) / 2) / sds @ self.weights
            low, high = np.where(probit < target, x, low), np.where(probit > target, x, high)
            x = x - (probit - target) / np.maximum(slope, 1e-9 / self.sd)
            inside = (low <= x) & (x <= high)
            x = np.where(inside, x, (low + high) / 2)
            if inside.all() and not np.abs(probit - target).max() > 1e-5:
                break
        return x


def _plain(values: Any) -> Any:
    return values if np.ndim(values) else float(values)
