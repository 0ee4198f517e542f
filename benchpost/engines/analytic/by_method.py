"""The closed form for very many methods on fewer cells.

Given the cells' levels the methods are independent. So each method's effects are integrated out
by Woodbury's identity, and then the levels, under a flat prior.
"""

import numpy as np
from scipy import linalg

from benchpost.basics.arrays import Floats, indicators
from benchpost.engines.analytic.solver import Information, Solver, cholesky
from benchpost.engines.rotation import MAX_COLUMNS, TooLargeError
from benchpost.model.problem import Problem

_MOST_WORK = 4e9


class MethodSolver(Solver):
    """Methods that ran on the same cells with the same noise form a pattern, solved once."""

    def __init__(self, problem: Problem) -> None:
        present = np.isfinite(problem.gaps)
        noise = np.where(present, problem.noise / problem.spread**2, np.inf)
        self._noise, pattern = np.unique(noise, axis=0, return_inverse=True)
        self._pattern, (methods, cells) = pattern.ravel(), present.shape
        levels = [problem.factors[k].levels for k in problem.shared]
        self._owners, count = (
            np.repeat(problem.shared, levels).astype(int),
            problem.columns.shape[1],
        )
        self.cost = (len(self._noise) * sum(levels) + cells) * (cells + sum(levels)) ** 2
        if self.cost > _MOST_WORK or methods * count > MAX_COLUMNS:
            raise TooLargeError(problem, "Rank")
        parts = (indicators(problem.codes(k)).T.toarray() for k in problem.shared)
        self._effects = np.vstack([np.empty((0, cells)), *parts])
        centred = np.where(present, problem.gaps - np.nanmean(problem.gaps, axis=0), 0)
        means = centred.sum(axis=1) / np.maximum(present.sum(axis=1), 1)
        super().__init__(problem, int(present.sum()) - cells)
        # Removing the methods' means first keeps them from drowning small residuals.
        self.origin[:methods] = means
        design = problem.columns * self.units[::methods]
        residual = (centred - means[:, None])[..., None]
        self._rows = np.dstack([np.tile(design, (methods, 1, 1)), residual]) / problem.spread
        own = np.arange(count * methods).reshape(count, methods).T
        self._places = np.column_stack([own, np.full(methods, count * methods)])

    def information(self, scales: Floats) -> Information:
        grams, log_dets = zip(*map(self._at, scales / self.problem.spread), strict=True)
        return Information(np.array(grams), np.array(log_dets))

    def _at(self, scales: Floats) -> tuple[Floats, float]:
        pattern, counts = self._pattern, np.bincount(self._pattern)
        weights = 1 / (self._noise + (scales[self.problem.per_cell] ** 2).sum())
        effects = self._effects * scales[self._owners, None]
        weighted = effects * weights[:, None]
        # A method's Σ⁻¹ is diag(weights) − half' half.
        root = cholesky(weighted @ effects.T, np.ones(len(effects)))
        half = np.linalg.inv(root) @ weighted
        solved = weights[pattern, :, None] * self._rows
        halves = half if len(half) == 1 else half[pattern]
        solved -= halves.mT @ (halves @ self._rows)
        stacked = (half * np.sqrt(counts)[:, None, None]).reshape(-1, weights.shape[1])
        total = counts @ weights
        levels = cholesky((np.diag(total) - stacked.T @ stacked)[None], 1e-13 * total)[0]
        pull = solved[..., :-1].transpose(1, 2, 0).reshape(len(total), -1)
        pull = np.column_stack([pull, solved[..., -1].sum(axis=0)])
        explained = linalg.solve_triangular(levels, pull, lower=True)
        gram = -explained.T @ explained
        np.add.at(gram, (self._places[..., None], self._places[:, None]), self._rows.mT @ solved)
        own = 2 * np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        own -= np.log(np.where(weights > 0, weights, 1)).sum(axis=1)
        return gram, counts @ own + 2 * np.log(np.diag(levels)).sum()
