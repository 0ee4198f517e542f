"""The covariance of the cells' gaps, at a batch of scales, applied without forming it.

Arrays have the shape (rows, points) or (rows, points, columns), where a point is one set of scales.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, indicators, qr_upper
from benchpost.engines.arrangement import Arranged
from benchpost.model.grouped import Rows, pieces, root_of, weighted_sums, whitened
from benchpost.model.problem import Problem


def _sums(codes: Ints, values: Floats) -> Floats:
    sums = indicators(codes).T @ values.reshape(len(codes), -1)
    return sums.reshape(len(sums), *values.shape[1:])


def _repeated(matrix: sparse.csr_array, times: int) -> sparse.csr_array:
    """Return copies along a diagonal, in a tenth of the time that `sparse.kron` takes."""
    (rows, columns), steps = matrix.shape, np.arange(times)[:, None]
    starts = np.r_[0, (matrix.indptr[1:] + matrix.nnz * steps).ravel()]
    parts = np.tile(matrix.data, times), (matrix.indices + columns * steps).ravel(), starts
    return sparse.csr_array(parts, (times * rows, times * columns))


class Tiers:
    """V, the covariance of noise, cells and the nested factors.

    A level's weighted mean stands for all that lies in it, with variance s² + 1 / total precision.
    """

    def __init__(self, problem: Arranged, scales: Floats) -> None:
        nested = problem.nested
        self._parents = [problem.codes(k) for k in nested[:1]]
        self._parents += [problem.parents(*nested)] if nested[1:] else []
        self._variances = [scales[:, k] ** 2 for k in nested]
        own = (scales[:, problem.per_cell] ** 2).sum(axis=1)
        self._noise, self._own = np.outer(problem.noise, problem.noise_times(scales)), own
        self._weights, self._totals = [1 / (self._noise + own)], []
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

    def root(self, columns: sparse.csr_array) -> Floats:
        """Return R with R'R = A'V⁻¹A, of shape (points, at most columns, columns)."""
        return root_of(self._whitened(columns))

    def _whitened(self, rows: Rows) -> Iterator[Floats]:
        for parents, weights, totals in zip(
            self._parents, self._weights, self._totals, strict=False
        ):
            if isinstance(rows, np.ndarray):
                means = _sums(parents, rows * weights[..., None])
            else:
                means = weighted_sums(rows, parents, weights)
            means /= totals[..., None]
            yield from whitened(rows, weights, means, parents)
            rows = means
        yield from whitened(rows, self._weights[-1])

    def solve(self, columns: Floats) -> Floats:
        """Return V⁻¹A."""
        offsets = self._offsets(columns)
        solved = offsets[-1] * self._weights[-1][..., None]
        for tier in reversed(range(len(self._parents))):
            above = (solved / self._totals[tier][..., None])[self._parents[tier]]
            solved = (offsets[tier] + above) * self._weights[tier][..., None]
        return solved

    def means(self, columns: sparse.csr_array) -> list[Rows]:
        """Return the columns' weighted means on each tier, with the points' rows end to end."""
        points, width = self._weights[0].shape[1], columns.shape[1]
        found: list[Rows] = [columns[np.tile(np.arange(columns.shape[0]), points)]]
        for tier, parents in enumerate(self._parents):
            if tier == 0:
                means = weighted_sums(columns, parents, self._weights[0])
            else:
                means = _sums(parents, means * self._weights[tier][..., None])
            means = means / self._totals[tier][..., None]
            found.append(means.swapaxes(0, 1).reshape(-1, width))
        return found

    def given(
        self, loads: list[sparse.csr_array], own: Floats, means: list[Rows]
    ) -> tuple[Floats, Floats]:
        """Return the posterior of sums of the tiers' effects, were each column of `means` the data.

        `loads` weigh each tier's effects, and `own` is the variance of the cells' effects that
        count. The result is the means, (points, sums, columns), and variances, (points, sums).
        An effect is a share of what those above it leave of its level's mean, plus its own error.
        """
        points, count = len(own), loads[0].shape[0]
        rests = [self._noise + (self._own - own), *(1 / one for one in self._totals)]
        pulled, variance, carried = np.zeros((points * count, means[0].shape[1])), 0.0, None
        for tier, prior in enumerate([own, *self._variances]):
            if carried is None and not loads[tier].nnz:
                continue
            load, share = _repeated(loads[tier], points), prior * self._weights[tier]
            load = load if carried is None else load - carried
            variance += load.power(2) @ (share * rests[tier]).T.ravel()
            load.data *= share.T.ravel()[load.indices]
            part = load @ means[tier]
            pulled += part if isinstance(part, np.ndarray) else part.toarray()
            if tier < len(self._parents):
                above = _repeated(indicators(self._parents[tier]), points)
                carried = (load if carried is None else carried + load) @ above
        variances = np.broadcast_to(variance, points * count).reshape(points, count)
        return pulled.reshape(points, count, -1), variances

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
        problem = Arranged.of(problem)
        self._problem, self.tiers = problem, Tiers(problem, scales)
        self._columns, sds = problem.border_columns, scales[:, problem.border_factor]
        if coefficients:
            self._columns = problem.beside_border(problem.columns)
            sds = np.hstack([sds, problem.coefficient_sds(scales)])
        width = sds.shape[1]
        identity = np.broadcast_to(np.eye(width), (len(scales), width, width))
        self._data_root = self.tiers.root(self._columns)
        stacked = np.concatenate([self._data_root * sds[:, None], identity], axis=1)
        # The posterior covariance of C's effects, in units of their prior sds, is `root` `root`'.
        self.root = np.linalg.inv(qr_upper(stacked))
        self.scaled_root = sds[..., None] * self.root

    def effects(self, values: Floats) -> Floats:
        """Return the posterior mean of C's effects, had `values` been measured."""
        pull = self._columns.T @ self.tiers.solve(values[..., None])[..., 0]
        along = np.einsum("pcd,cp->pd", self.scaled_root, pull)
        return np.einsum("pcd,pd->cp", self.scaled_root, along)

    def solve(self, values: Floats) -> Floats:
        """Return Σ⁻¹ `values`."""
        effects = self.effects(values)
        return self.tiers.solve((values - self._columns @ effects)[..., None])[..., 0]

    def precision(self, factor: int | None = None) -> Floats:
        """Return z'Σ⁻¹z for the indicator z of each cell, or of each level of a factor."""
        problem = self._problem
        if factor is None:
            return self.tiers.precisions()[0] - self._explained(None)
        codes = problem.codes(factor)
        if factor in problem.per_cell:
            return self.precision()[np.argsort(codes)]
        if factor in problem.nested:
            own = self.tiers.precisions()[problem.nested.index(factor) + 1]
        else:
            levels = np.flatnonzero(problem.border_factor == factor)
            own = (self._data_root[..., levels] ** 2).sum(axis=1).T
        return own - self._explained(codes)

    def _explained(self, codes: Ints | None) -> Floats | float:
        """Return z'(V⁻¹ − Σ⁻¹)z for each cell, or for each level of `codes`."""
        cells, (points, width, _) = self._columns.shape[0], self.root.shape
        total: Floats | float = 0.0
        for part in pieces(width, cells * points):
            some = self.scaled_root[..., part].swapaxes(0, 1).reshape(width, -1)
            update = self.tiers.solve((self._columns @ some).reshape(cells, points, -1))
            total += ((update if codes is None else _sums(codes, update)) ** 2).sum(axis=2)
        return total
