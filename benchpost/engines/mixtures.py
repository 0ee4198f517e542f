"""Many uncertain numbers at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Each row of `means` and `sds` is a mixture of normals. Without `sds` it is a plain sample."""

    weights: Floats
    means: Floats
    sds: Floats | None = None

    @cached_property
    def mean(self) -> Floats:
        return self.means @ self.weights

    @cached_property
    def sd(self) -> Floats:
        within = 0 if self.sds is None else self.sds**2
        return np.sqrt(((self.means - self.mean[:, None]) ** 2 + within) @ self.weights)

    def cdf(self, x: float) -> Floats:
        if self.sds is None:
            return (self.means < x).mean(axis=1)
        return (special.ndtr((x - self.means) / self.sds) @ self.weights).clip(0, 1)

    def quantile(self, share: float) -> Floats:
        if self.sds is None:
            return np.quantile(self.means, share, axis=1)
        target = special.ndtri(share)
        own = self.means + target * self.sds
        low, high = own.min(axis=1), own.max(axis=1)
        x = (self.mean + target * self.sd).clip(low, high)
        # Newton's method on the probit scale, where the function is nearly straight.
        for _ in range(60):
            z = (x[:, None] - self.means) / self.sds
            probit = special.ndtri((special.ndtr(z) @ self.weights).clip(1e-15, 1 - 1e-15))
            if not np.abs(probit - target).max() > 1e-6:
                break
            slope = np.exp((probit[:, None] ** 2 - z**2) / 2) / self.sds @ self.weights
            low, high = np.where(probit < target, x, low), np.where(probit > target, x, high)
            x = x - (probit - target) / np.maximum(slope, 1e-9 / self.sd)
            x = np.where((low <= x) & (x <= high), x, (low + high) / 2)
        return x
