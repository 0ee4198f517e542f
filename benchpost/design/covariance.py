"""The covariance of the cells' gaps, at a batch of scales, applied without forming it.

Arrays have the shape (rows, points) or (rows, points, columns), where a point is one set of scales.
"""

import numpy as np

from benchpost.arrays import Floats, Ints, indicators, qr_upper
from benchpost.model.problem import Problem


def _sums(codes: Ints, values: Floats) -> Floats:
    sums = indicators(codes).T @ values.reshape(len(codes), -1)
    return sums.reshape(len(sums), *values.shape[1:])


class Tiers:
    """V, the covariance of noise, cells and the nested factors.

    A level's weighted mean stands for all that lies in it, with variance s² + 1 / total precision.
    """

    def __init__(self, problem: Problem, scales: Floats) -> None:
        nested = problem.nested
        self._parents = [problem.codes(k) for k in nested[:1]]
        self._parents += [problem.parents(*nested)] if nested[1:] else []
        self._variances = [scales[:, k] ** 2 for k in nested]
        own = (scales[:, problem.per_cell] ** 2).sum(axis=1)
        self._weights, self._totals = [1 / np.add.outer(problem.noise, own)], []
        for parents, variance in zip(self._parents, self._variances, strict=True):
            self._totals.append(_sums(parents, self._weights[-1]))
            self._weights.append(1 / (variance + 1 / self._totals[-1]))

    def _offsets(self, columns: Floats) -> list[Floats]:
        """Return each tier's means, measured from those of the tier above."""
        offsets = []
        for parents, weights, totals in zip(
            self._parents, self._weights, self._totals, strict=False
        ):
            means = _sums(parents, columns * weights[..., None]) / totals[..., None]
            offsets.append(columns - means[parents])
            columns = means
        return [*offsets, columns]

    def whiten(self, columns: Floats) -> Floats:
        """Return R A for some R with R'R = V⁻¹."""
        tiers = zip(self._offsets(columns), self._weights, strict=True)
        return np.concatenate([part * np.sqrt(weights)[..., None] for part, weights in tiers])

    def solve(self, columns: Floats) -> Floats:
        """Return V⁻¹A."""
        offsets = self._offsets(columns)
        solved = offsets[-1] * self._weights[-1][..., None]
        for tier in reversed(range(len(self._parents))):
            above = (solved / self._totals[tier][..., None])[self._parents[tier]]
            solved = (offsets[tier] + above) * self._weights[tier][..., None]
        return solved

    def precisions(self) -> list[Floats]:
        """Return z'V⁻¹z for the indicator z of each cell, then of each level of each tier."""
        found, shared = [self._weights[-1]], 0.0
        for tier in reversed(range(len(self._parents))):
            kept = self._weights[tier + 1] / self._totals[tier]
            shared = (self._variances[tier] * kept + kept**2 * shared)[self._parents[tier]]
            found.append(self._weights[tier] * (1 - self._weights[tier] * shared))
        return found[::-1]


class Covariance:
    """Σ = V + CC', where C is the border's columns times their scales.

    With `coefficients`, C also holds X times the prior sds, so nothing is taken as known.
    """

    def __init__(self, problem: Problem, scales: Floats, coefficients: bool = False) -> None:
        self._problem, self._tiers = problem, Tiers(problem, scales)
        columns = problem.border_columns.toarray()[:, None] * scales[:, problem.border_factor]
        if coefficients:
            extra = problem.columns[:, None] * problem.coefficient_sds(scales)
            columns = np.concatenate([columns, extra], axis=2)
        width = columns.shape[2]
        identity = np.broadcast_to(np.eye(width), (len(scales), width, width))
        whitened = self._tiers.whiten(columns).swapaxes(0, 1)
        # The posterior covariance of C's effects, in units of their prior sds, is `root` `root`'.
        self.root = np.linalg.inv(qr_upper(np.concatenate([whitened, identity], axis=1)))
        self._update = (self._tiers.solve(columns).swapaxes(0, 1) @ self.root).swapaxes(0, 1)

    def solve(self, values: Floats) -> Floats:
        """Return Σ⁻¹ `values`."""
        along = np.einsum("rpc,rp->pc", self._update, values)
        solved = self._tiers.solve(values[..., None])[..., 0]
        return solved - np.einsum("rpc,pc->rp", self._update, along)

    def precision(self, factor: int | None = None) -> Floats:
        """Return z'Σ⁻¹z for the indicator z of each cell, or of each level of a factor."""
        problem, update = self._problem, self._update
        if factor is None:
            return self._tiers.precisions()[0] - (update**2).sum(axis=2)
        codes = problem.codes(factor)
        if factor in problem.per_cell:
            return self.precision()[np.argsort(codes)]
        if factor in problem.nested:
            own = self._tiers.precisions()[problem.nested.index(factor) + 1]
        else:
            own = (self._tiers.whiten(indicators(codes).toarray()[:, None]) ** 2).sum(axis=0).T
        return own - (_sums(codes, update) ** 2).sum(axis=2)
