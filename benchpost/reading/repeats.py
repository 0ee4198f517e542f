"""What a set of scores shows by itself: its spread within cells, and its resolution."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from benchpost.basics.arrays import Floats, Ints, group_means

# A standard error is taken to rest on so many stretches of its run. Only its dof depend on that.
STRETCHES = 10


@dataclass(frozen=True)
class Repeats:
    """Each cell's repeated values in brief. `variance` is NaN with fewer than two."""

    count: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, cell: Ints, values: Floats, cells: int) -> "Repeats":
        count = np.bincount(cell, minlength=cells).astype(float)
        mean = group_means(cell, values, cells)
        squares = np.bincount(cell, (values - mean[cell]) ** 2, cells)
        # Equal values must have no spread, though their mean is rounded.
        squares[squares < count * (1e-13 * mean) ** 2] = 0
        variance = np.divide(squares, count - 1, out=np.full(cells, np.nan), where=count > 1)
        return cls(count, mean, variance)

    def with_errors(self, se: Floats) -> "Repeats":
        """Let a lone value with a standard error stand for the iterations that it summarises."""
        summary = (self.count == 1) & (se > 0)
        count = np.where(summary, STRETCHES, self.count)
        return Repeats(count, self.mean, np.where(summary, se**2 * count, self.variance))

    def __getitem__(self, cells: Ints) -> "Repeats":
        return Repeats(self.count[cells], self.mean[cells], self.variance[cells])


def resolution(scores: Floats) -> float:
    """Return the finest step that the scores show: their last decimal, or their closest two."""
    distinct = np.unique(scores)
    size = float(np.abs(distinct).max()) or 1.0
    steps = np.diff(distinct)
    step = float(steps[steps > 1e-12 * size].min(initial=size))
    top = int(np.floor(np.log10(size) + 1e-9))
    for decimal in 10.0 ** np.arange(top, top - 10, -1):
        if np.abs(distinct / decimal - np.round(distinct / decimal)).max() < 1e-14 * size / decimal:
            return min(step, float(decimal))
    return step


def share_error(share: Any, total: Any) -> Any:
    """Return the standard error of a share of `total` trials, or NaN if it is none."""
    # One more pass and one more failure keep 0% and 100% from looking certain (Agresti and Caffo).
    smoothed = (share * total + 1) / (total + 2)
    with np.errstate(invalid="ignore"):
        return np.sqrt(smoothed * (1 - smoothed) / (total + 2))
