"""Many methods as independent rows, which both engines can solve.

Contrasts within each cell remove its level. Turning a block's contrasts to the eigenvectors of its
effects' covariance makes them independent, each with its own multiple of the block variance.
Where noise differs between a block's cells, its correlation between contrasts is ignored.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from benchpost.basics.arrays import Floats, Ints, Mask, group_rows, qr_upper
from benchpost.basics.errors import InputError
from benchpost.engines.arrangement import Arranged
from benchpost.model.problem import Problem

MAX_COLUMNS = 600
MAX_BLOCK_SCORES = 2_000
MAX_VALUES = 50_000_000


class TooLargeError(InputError):
    def __init__(self, problem: Problem, remedy: str) -> None:
        super().__init__(
            f"{problem.methods:,} methods on {problem.gaps.shape[1]:,} cells are too many to rank "
            f"this way.\n{remedy} a part of the table, with --where."
        )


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
    if problem.gaps.ndim == 1:
        return Arranged.of(problem)
    present, methods = np.isfinite(problem.gaps), problem.methods
    scores = present.sum(axis=0)
    small = (
        k for k in problem.shared if np.bincount(problem.codes(k), scores).max() <= MAX_BLOCK_SCORES
    )
    block = problem.largest([k for k in small if not problem.factors[k].luck])
    # Each border factor has a column for every method and level that met.
    owners: list[int] = []
    places, where = [], np.nonzero(present)
    for k in (k for k in problem.shared if k != block):
        place, member = group_rows([where[0], problem.codes(k)[where[1]]], len(where[0]))
        places.append(np.full(present.shape, -1))
        places[-1][where] = place + len(owners)
        owners += [k] * len(member)
    blocks = np.arange(len(scores)) if block is None else problem.codes(block)
    patterns = _patterns(problem, blocks, places)
    width = len(owners) + methods * len(problem.coefficients)
    if width > MAX_COLUMNS or width * sum(scores[one[0]].sum() for one in patterns) > MAX_VALUES:
        raise TooLargeError(problem, "Pass --engine analytic, or rank")
    rows = _compressed(np.vstack([_rows(problem, one, places, len(owners)) for one in patterns]))
    return Rotated(
        rows[:, -4],
        rows[:, -3],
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


def _patterns(problem: Problem, blocks: Ints, places: list[Ints]) -> list[Ints]:
    """Return the cells, (blocks, cells in each), of blocks that differ in their scores alone."""
    alike: dict[tuple[bytes, ...], list[Ints]] = {}
    for cells in np.split(np.argsort(blocks, kind="stable"), np.cumsum(np.bincount(blocks))[:-1]):
        present = np.isfinite(problem.gaps[:, cells])
        parts = [present, problem.noise[:, cells][present], problem.columns[cells]]
        parts += [place[:, cells] for place in places]
        alike.setdefault(tuple(part.tobytes() for part in parts), []).append(cells)
    return [np.array(group) for group in alike.values()]


def _rows(problem: Problem, group: Ints, places: list[Ints], levels: int) -> Floats:
    """Return rows of [border, X, y, noise variance, loading, copies] for blocks of one pattern."""
    cell, method = np.nonzero(np.isfinite(problem.gaps[:, group[0]]).T)
    at = group[0][cell]
    noise = problem.noise[method, at]
    turn, loadings = _rotation(cell, method, noise)
    border = np.zeros((len(cell), levels))
    for place in places:
        border[np.arange(len(cell)), place[method, at]] = 1
    own = problem.columns[at][:, :, None] * np.eye(problem.methods)[method][:, None]
    design = turn @ np.hstack([border, own.reshape(len(cell), -1)])
    y = problem.gaps[method, group[:, cell]] @ turn.T
    tail = np.column_stack([turn**2 @ noise, loadings, np.ones(len(turn))])
    # The blocks enter through their mean, and their scatter about it.
    mean = np.sqrt(len(y)) * np.column_stack([design, y.mean(axis=0)])
    scatter = np.column_stack([0 * design, np.linalg.norm(y - y.mean(axis=0), axis=0)])
    rows = np.block([[mean, tail], [scatter, tail * [1, 1, len(y) - 1]]])
    return rows[rows[:, -1] > 0]


def _rotation(cell: Ints, method: Ints, noise: Floats) -> tuple[Floats, Floats]:
    """Return one block's orthonormal contrasts, and the multiple of its variance in each."""
    contrasts = linalg.block_diag(*(linalg.helmert(size) for size in np.bincount(cell)))
    same: Mask = method[:, None] == method
    loadings, vectors = np.linalg.eigh(contrasts @ same @ contrasts.T)
    turn, loadings = vectors.T @ contrasts, loadings.round(9).clip(min=0)
    for loading in np.unique(loadings) if np.ptp(noise) else ():
        # Rows of one loading may still be turned, which makes their noise independent too.
        part = turn[loadings == loading]
        turn[loadings == loading] = np.linalg.eigh((part * noise) @ part.T)[1].T @ part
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
