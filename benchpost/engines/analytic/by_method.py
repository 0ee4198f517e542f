"""The closed form for very many methods on fewer cells.

Given the cells' levels the methods are independent. So each method's effects are integrated out
by Woodbury's identity, and then the levels, under a flat prior. This has no room for methods that
move together, which a table with so few cells could hardly show.
"""

import copy
from collections.abc import Iterator

import numpy as np
from scipy import linalg

from benchpost.basics.arrays import Floats
from benchpost.engines.analytic.solver import Information, Solver, cholesky
from benchpost.engines.patterns import MAX_COLUMNS, Patterns, TooLargeError, block_of
from benchpost.model.problem import Problem
from benchpost.model.variation import VARIANTS

_MOST_WORK = 4e9
_MOST_BLOCK_CELLS = 50


class MethodSolver(Solver):
    """Arrays have the axes (patterns, methods, cells of a block)."""

    def __init__(self, problem: Problem) -> None:
        present, count = np.isfinite(problem.gaps), problem.columns.shape[1]
        methods, cells = present.shape
        centred = problem.gaps - np.nanmean(problem.gaps, axis=0)
        # Removing the methods' means first keeps them from drowning small residuals.
        means = np.nansum(centred, axis=1) / np.maximum(present.sum(axis=1), 1)
        block = block_of(problem, np.ones(cells), _MOST_BLOCK_CELLS)
        found = Patterns.of(problem, (centred - means[:, None]) / problem.spread, block)
        border = [k for k in problem.shared if k != block]
        self._owners = np.repeat(border, [problem.factors[k].levels for k in border]).astype(int)
        width, levels = len(self._owners), found.cells.size
        self.cost = (methods * width + levels) * (levels + width) ** 2 + (methods * count) ** 3
        if self.cost > _MOST_WORK or methods * count > MAX_COLUMNS:
            raise TooLargeError(problem, "Rank")
        super().__init__(problem, int(present.sum()) - cells)
        self.origin[:methods] = means
        design = problem.columns * self.units[::methods] / problem.spread
        design = np.hstack([*(problem.design(k).toarray() for k in border), design])[found.cells]
        design = np.broadcast_to(design[:, None], (*found.means.shape, design.shape[2]))
        self._rows = np.concatenate([design, found.means[..., None]], axis=3)
        own = np.arange(count * methods).reshape(count, methods).T
        self._places = np.column_stack([own, np.full(methods, count * methods)])
        self._patterns, self._variant = found, 0

    def variants(self) -> Iterator["MethodSolver"]:
        """Yield the solver with all methods alike, and then at each variant of their scales."""
        for variant in range(1 + VARIANTS):
            solver = copy.copy(self)
            solver._variant = variant
            yield solver

    def information(self, scales: Floats) -> Information:
        grams, log_dets = zip(*map(self._at, scales / self.problem.spread), strict=True)
        return Information(np.array(grams), np.array(log_dets))

    def _variances(self, scales: Floats) -> tuple[Floats, Floats]:
        """Return each factor's variance for each method, and each score's own."""
        problem, variation, variant = self.problem, self.problem.variation, self._variant
        assert variation is not None
        variances = np.outer(scales**2, np.ones(problem.methods))
        for k, own in variation.of.items():
            variances[k] *= own.variances[variant]
        noise = self._patterns.noise * variation.noise[variant, :, None]
        noise += variation.floor * variation.main.variances[variant, :, None]
        return variances, noise / problem.spread**2 + variances[problem.per_cell].sum(0)[:, None]

    def _at(self, scales: Floats) -> tuple[Floats, float]:
        patterns, (variances, own) = self._patterns, self._variances(scales)
        weights, counts, border = 1 / own, patterns.counts, len(self._owners)
        block = 0.0 if patterns.block is None else variances[patterns.block]
        growth = 1 + block * weights.sum(axis=2)
        # In a block, a method's V⁻¹ is diag(weights) − half half'.
        half = weights * np.sqrt(block / growth)[..., None]
        total = weights.sum(axis=1) + (patterns.cells < 0)
        levels = total[..., None] * np.eye(total.shape[1]) - half.mT @ half
        roots = cholesky(levels, 1e-13 * total)
        log_det = counts @ (np.log(growth) + np.log(own, where=weights > 0, out=0 * half).sum(2))
        log_det = log_det.sum() + (counts - 1) @ _log_dets(roots)
        misfit = 0.0
        for at in np.flatnonzero(counts > 1):
            rows = patterns.scatter[at]
            solved = weights[at] * rows - half[at] * (half[at] * rows).sum(axis=2, keepdims=True)
            explained = linalg.solve_triangular(roots[at], solved.sum(axis=1).T, lower=True)
            misfit += (rows * solved).sum() - (explained**2).sum()

        rows = self._rows.copy()
        rows[..., :border] *= np.sqrt(variances[self._owners].T)[:, None]
        solved = weights[..., None] * rows - half[..., None] * (half[..., None, :] @ rows)
        solved *= counts[:, None, None, None]
        rows, solved = (
            one.swapaxes(0, 1).reshape(len(own[0]), total.size, -1) for one in (rows, solved)
        )
        grams = rows.mT @ solved
        root = cholesky(grams[:, :border, :border], np.ones(border))
        inverse = np.linalg.inv(root)
        on_levels, on_rest = inverse @ solved[..., :border].mT, inverse @ grams[:, :border, border:]
        solved = solved[..., border:] - on_levels.mT @ on_rest
        stacked = on_levels.reshape(-1, total.size)
        levels = linalg.block_diag(*levels * counts[:, None, None]) - stacked.T @ stacked
        levels = cholesky(levels[None], 1e-13 * (total * counts[:, None]).ravel())
        pull = solved[..., :-1].transpose(1, 2, 0).reshape(total.size, -1)
        pull = np.column_stack([pull, solved[..., -1].sum(axis=0)])
        explained = linalg.solve_triangular(levels[0], pull, lower=True)
        gram = -explained.T @ explained
        gram[-1, -1] += misfit
        grams = grams[:, border:, border:] - on_rest.mT @ on_rest
        np.add.at(gram, (self._places[..., None], self._places[:, None]), grams)
        return gram, log_det + _log_dets(root).sum() + _log_dets(levels)[0]


def _log_dets(roots: Floats) -> Floats:
    return 2 * np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
