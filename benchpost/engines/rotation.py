"""Many methods as independent rows, which both engines can solve.

Contrasts within each cell remove its level, and are scaled to undo the methods' own scales. Turning
a block's contrasts to the eigenvectors of its effects' covariance makes them independent, each with
its own multiple of the block variance. Where a block lacks some scores, or its cells' noise
differs, the noise's correlation between contrasts is ignored.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from benchpost.basics.arrays import Floats, Ints, group_rows, qr_upper
from benchpost.engines.arrangement import Arranged
from benchpost.engines.patterns import MAX_COLUMNS, Patterns, TooLargeError, block_of
from benchpost.model.problem import Problem
from benchpost.model.variation import VARIANTS

MAX_BLOCK_SCORES = 2_000
MAX_VALUES = 50_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Rotated(Arranged):
    """Each row is a block of its own with `loadings` times its variance, and stands for `copies`.

    `dense` holds the columns of the border, whose factors are `owners`, and then those of X.
    """

    turned: int | None
    owners: Ints
    dense: Floats
    loadings: Floats
    copies: Floats

    @cached_property
    def block(self) -> int | None:
        return self.turned

    @cached_property
    def outer(self) -> None:
        return None

    @cached_property
    def border_factor(self) -> Ints:
        return self.owners

    @cached_property
    def border_columns(self) -> sparse.csr_array:
        return sparse.csr_array(self.dense[:, : len(self.owners)])

    @cached_property
    def columns(self) -> Floats:
        return self.dense[:, len(self.owners) :]


def as_rows(problem: Problem) -> Arranged:
    """Return the problem with one row for each observation, whatever its number of methods."""
    return Arranged.of(problem) if problem.gaps.ndim == 1 else next(rotations(problem))


def rotations(problem: Problem) -> Iterator[Rotated]:
    """Yield the rows with all methods alike, and then at each variant of their scales."""
    variation, present, methods = problem.variation, np.isfinite(problem.gaps), problem.methods
    assert variation is not None
    block = block_of(problem, present.sum(axis=0), MAX_BLOCK_SCORES)
    # Each border factor has a column for every method and level that met.
    owners: list[int] = []
    places, columns, where = [], {}, np.nonzero(present)
    for k in (k for k in problem.shared if k != block):
        place, member = group_rows([where[0], problem.codes(k)[where[1]]], len(where[0]))
        places.append(np.full(present.shape, -1))
        places[-1][where] = place + len(owners)
        columns[k] = where[0][member], problem.codes(k)[where[1]][member]
        owners += [k] * len(member)
    patterns = Patterns.of(problem, problem.gaps, block)
    width = len(owners) + methods * len(problem.coefficients)
    if width > MAX_COLUMNS or width * np.isfinite(patterns.noise).sum() > MAX_VALUES:
        raise TooLargeError(problem, "Pass --engine analytic, or rank")
    shapes = np.unique(np.isfinite(patterns.noise).sum(axis=1), axis=0, return_inverse=True)[1]
    batches = [
        _Batch(problem, patterns, np.flatnonzero(shapes.ravel() == shape), places, len(owners))
        for shape in range(shapes.max() + 1)
    ]
    for variant in range(1 + VARIANTS):
        covariance, noise = variation.main.covariance(variant), variation.noise[variant]
        rows = _compressed(np.vstack([one.rows(covariance, noise) for one in batches]))
        for k, (method, level) in columns.items():
            if own := variation.of.get(k):
                together = own.covariance(variant)[method][:, method] * (level[:, None] == level)
                at = np.flatnonzero(np.array(owners) == k)
                rows[:, at] = rows[:, at] @ np.linalg.cholesky(together)
        yield Rotated(
            rows[:, -4],
            rows[:, -3] + variation.floor,
            problem.coefficients,
            problem.factors,
            problem.spread,
            ties=problem.ties,
            methods=methods,
            turned=block,
            owners=np.array(owners, dtype=int),
            dense=rows[:, :-4],
            loadings=rows[:, -2],
            copies=rows[:, -1],
        )


class _Batch:
    """Patterns with as many scores on each cell. Arrays have a row for each pattern."""

    def __init__(
        self, problem: Problem, patterns: Patterns, some: Ints, places: list[Ints], levels: int
    ) -> None:
        found = np.nonzero(np.isfinite(patterns.noise[some]).mT)
        _, cell, method = (one.reshape(len(some), -1) for one in found)
        self._method, self._same_cell = method, cell[0, :, None] == cell[0]
        self._contrasts = linalg.block_diag(*map(linalg.helmert, np.bincount(cell[0])))
        at, row = patterns.cells[some[:, None], cell], some[:, None]
        self._noise, self._counts = patterns.noise[row, method, cell], patterns.counts[some]
        border = np.zeros((*at.shape, levels))
        for place in places:
            np.put_along_axis(border, place[method, at][..., None], 1, axis=2)
        own = problem.columns[at][..., None] * np.eye(problem.methods)[method][..., None, :]
        parts = [border, own.reshape(*at.shape, -1), patterns.means[row, method, cell][..., None]]
        self._table = np.dstack(parts) * np.sqrt(self._counts)[:, None, None]
        self._scatter = {
            place: patterns.scatter[pattern][:, method[place], cell[0]].T
            for place, pattern in enumerate(some)
            if patterns.counts[pattern] > 1
        }

    def rows(self, covariance: Floats, noise_multiples: Floats) -> Floats:
        """Return rows of [border, X, y, noise variance, loading, copies]."""
        noise = self._noise * noise_multiples[self._method]
        turn, loadings = self._rotation(covariance, noise)
        tail = np.dstack(
            [(turn**2 * noise[:, None]).sum(axis=2), loadings, np.ones(loadings.shape)]
        )
        # The blocks enter through their mean, and their scatter about it.
        mean = np.dstack([turn @ self._table, tail])
        scatter = np.zeros((len(self._scatter), *mean.shape[1:]))
        for part, (place, root) in zip(scatter, self._scatter.items(), strict=True):
            part[:, -4] = np.linalg.norm(turn[place] @ root, axis=1)
            part[:, -3:] = tail[place] * [1, 1, self._counts[place] - 1]
        return np.concatenate([mean, scatter]).reshape(-1, mean.shape[2])

    def _rotation(self, covariance: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """Return contrasts with one cell variance each, and their multiples of the block's."""
        together = covariance[self._method[..., None], self._method[:, None]]
        within = self._contrasts @ (together * self._same_cell) @ self._contrasts.T
        turn = np.linalg.solve(np.linalg.cholesky(within), self._contrasts[None])
        loadings = np.ones(turn.shape[:2])
        if not self._same_cell.all():
            loadings, vectors = np.linalg.eigh(turn @ together @ turn.mT)
            turn, loadings = vectors.mT @ turn, loadings.round(6).clip(min=0)
        if noise.any():
            # Rows of one loading may still be turned, which makes their noise independent too.
            mixed = (turn * noise[:, None]) @ turn.mT * (loadings[..., None] == loadings[:, None])
            mixed /= np.trace(mixed, axis1=1, axis2=2)[:, None, None]
            apart = 2 * np.cumsum(np.diff(loadings, prepend=loadings[:, :1]) > 0, axis=1)
            turn = np.linalg.eigh(mixed + apart[..., None] * np.eye(len(turn[0])))[1].mT @ turn
        return turn, loadings


def _compressed(rows: Floats) -> Floats:
    """Replace many rows of one noise and loading by a few with the same sums of products."""
    noise = rows[:, -3] / (rows[:, -3].max() or 1)
    keys = [
        np.unique(values, return_inverse=True)[1]
        for values in (np.log(noise + 1e-300).round(9), rows[:, -2])
    ]
    group, _ = group_rows(keys, len(rows))
    sizes = np.bincount(group)
    kept = [rows[sizes[group] <= rows.shape[1]]]
    for number in np.flatnonzero(sizes > rows.shape[1]):
        part = rows[group == number]
        upper = qr_upper(part[:, :-3])
        tail = [*part[0, -3:-1], part[:, -1].sum() / len(upper)]
        kept.append(np.column_stack([upper, np.tile(tail, (len(upper), 1))]))
    return np.vstack(kept)
