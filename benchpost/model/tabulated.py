"""A density known by a table, which both engines can read and a file can hold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import integrate

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError

# The table is dense in the bulk, and reaches e^14 widths into the tails.
_OFFSETS = np.sinh(np.linspace(-14, 14, 1201))


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A log density that is linear between `points`, and zero density outside `bounds`."""

    points: Floats
    log_density: Floats
    bounds: tuple[float, float]

    @classmethod
    def of(cls, logpdf: Callable[[Floats], Floats], quantiles: Floats) -> "Tabulated":
        """Tabulate `logpdf`, given some of its `quantiles`, evenly spaced in probability."""
        low, middle, high = np.quantile(quantiles, [0.16, 0.5, 0.84])
        tried = np.r_[middle + (high - low) / 2 * _OFFSETS, quantiles]
        if quantiles.min() > 0:
            tried = np.r_[tried, 0, middle * np.geomspace(1e-12, 1, 300)]
        tried = np.unique(tried)
        with np.errstate(all="ignore"):
            for _ in range(4):
                # Close in on the edges of the support.
                edges = np.flatnonzero(np.diff(np.isfinite(logpdf(tried))))[:4]
                tried = np.union1d(tried, np.linspace(tried[edges], tried[edges + 1], 20))
            logs = logpdf(tried)
        inside = np.flatnonzero(np.isfinite(logs))
        if len(inside) < 10:
            raise InputError("it is not a continuous distribution of one number.")
        kept = slice(inside[0], inside[-1] + 1)
        lower = float(tried[inside[0]]) if inside[0] else -np.inf
        upper = float(tried[inside[-1]]) if inside[-1] < len(tried) - 1 else np.inf
        bounds = (0.0 if 0 < lower < 1e-9 * middle else lower, upper)
        return cls(tried[kept], np.where(np.isfinite(logs), logs, -1e4)[kept], bounds)

    @classmethod
    def checked(cls, points: Any, log_density: Any, bounds: Any) -> "Tabulated":
        try:
            table, (lower, upper) = np.array([points, log_density], dtype=float), map(float, bounds)
            if np.isfinite(table).all() and table.shape[1] > 1 and np.diff(table[0]).min() > 0:
                return cls(table[0], table[1], (lower, upper))
        except (TypeError, ValueError, IndexError):
            pass
        raise InputError("a Custom prior needs rising points, a log_density for each, and bounds.")

    def logpdf(self, x: Any) -> Any:
        inside = (self.bounds[0] <= x) & (x <= self.bounds[1])
        # Beyond its ends, the table keeps its last slopes.
        points, heights = self.points, self.log_density
        at = np.clip(np.searchsorted(points, x), 1, len(points) - 1)
        slope = (heights[at] - heights[at - 1]) / (points[at] - points[at - 1])
        with np.errstate(invalid="ignore", over="ignore"):
            return np.where(inside, heights[at - 1] + slope * (x - points[at - 1]), -np.inf)

    def ppf(self, q: Any) -> Any:
        return np.interp(q, self._moment(0), self.points)

    def cdf(self, x: Any) -> Any:
        return np.interp(x, self.points, self._moment(0))

    def support(self) -> tuple[float, float]:
        return self.bounds

    def std(self) -> float:
        second = self._moment(2)
        # Where the last stretch of a tail still adds to the variance, there is none.
        tails = [second[40], second[-1] - second[-41]] if len(second) > 100 else [0, 0]
        if np.isinf(self.bounds) @ np.array(tails) > 0.01 * second[-1]:
            return np.inf
        return float(np.sqrt(second[-1] - self._moment(1)[-1] ** 2))

    @cached_property
    def _heights(self) -> Floats:
        heights = np.exp(self.log_density - self.log_density.max())
        return heights / integrate.trapezoid(heights, self.points)

    def _moment(self, power: int) -> Floats:
        """Return the running integral of the density times a power of the distance to the mode."""
        distance = self.points - self.points[self.log_density.argmax()]
        return integrate.cumulative_trapezoid(
            distance**power * self._heights, self.points, initial=0
        )
