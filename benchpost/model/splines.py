"""A cubic smoothing spline as a prior: a curve whose second derivative is white noise.

Less any straight line, such a curve has the generalised covariance |s − t|³ / 12. Its values at
the knots get a few independent weights, and the curve between and beyond them is kriged from those.
"""

import numpy as np

from benchpost.basics.arrays import Floats

# Knots closer than this share of the range would make the kriging equations singular.
_CLOSEST = 0.005


class Spline:
    """For `positions` in [0, 1], with a knot at each, or at `most` of them."""

    def __init__(self, positions: Floats, most: int) -> None:
        knots = np.unique(positions)
        knots = knots[np.r_[np.diff(knots // _CLOSEST) > 0, True]]
        chosen = np.linspace(0, len(knots) - 1, min(most, len(knots))).round().astype(int)
        self.knots = knots[chosen]
        count, known = len(self.knots), self._against(self.knots)
        line = known[:, count:]
        self._inverse = np.linalg.pinv(np.vstack([known, np.pad(line.T, ((0, 0), (0, 2)))]))
        curved = np.linalg.svd(line)[0][:, 2:]
        variances, shapes = np.linalg.eigh(curved.T @ known[:, :count] @ curved)
        shapes = (curved @ shapes * np.sqrt(variances.clip(0)))[:, ::-1]
        # An eigenvector's sign is arbitrary, and saved weights must mean the same on any machine.
        signs = np.sign(np.cos(np.arange(count)) @ shapes)
        self._weights = self._inverse[:, :count] @ (shapes * signs)

    def _against(self, positions: Floats) -> Floats:
        cubes = np.abs(np.subtract.outer(positions, self.knots)) ** 3 / 12
        return np.column_stack([cubes, np.ones(len(positions)), positions])

    def bends(self, positions: Floats) -> Floats:
        """Return columns for standard normal weights, broadest first: (positions, knots − 2)."""
        return self._against(positions) @ self._weights

    def leftover(self, positions: Floats) -> Floats:
        """Return the variance that the values at the knots leave open."""
        if len(self.knots) == 1:
            return np.abs(positions - self.knots[0]) ** 3 / 3
        against = self._against(positions)
        return -((against @ self._inverse) * against).sum(axis=1).clip(max=0)

    def covariance(self, left: Floats, right: Floats) -> Floats:
        """Return the covariance of which `leftover` is the diagonal, for two knots or more."""
        known = self._against(left) @ self._inverse @ self._against(right).T
        return np.abs(np.subtract.outer(left, right)) ** 3 / 12 - known
