"""The arrays that the kernel reads."""

from typing import Any

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, qr_upper
from benchpost.engines.arrangement import Arranged
from benchpost.engines.mcmc import kernel
from benchpost.engines.rotation import Rotated
from benchpost.model.grouped import root_of, weighted_sums, whitened

ARRAYS = ("roles", "owners", "rows", "blocks", "outers")
_MOST_SVD_WORK = 2e10
_MOST_DENSE = 2_000_000


def units_of(problem: Arranged) -> Floats:
    """Return each coefficient's unit: its prior sd, or the spread if that is a scale."""
    sd = problem.normal_priors[1]
    return np.where(sd > 0, sd, problem.spread)


def kernel_arrays(problem: Arranged) -> dict[str, Any]:
    """Return the kernel's inputs, for coefficients in their units.

    Gaps and scales are in units of the problem's spread.
    """
    mean, _, owner = problem.normal_priors
    columns = (
        problem.columns * units_of(problem) / problem.spread,
        (problem.gaps - problem.columns @ mean) / problem.spread,
        problem.noise / problem.spread**2,
    )
    cells = len(problem.gaps)
    outers: Floats = np.empty((0, 3))
    if isinstance(problem, Rotated):
        rows = np.column_stack([problem.border_columns.toarray(), *columns])
        blocks: Floats = np.column_stack([np.ones(cells), problem.copies, problem.loadings])
    elif problem.outer is None:
        block = np.arange(cells) if problem.block is None else problem.codes(problem.block)
        table = problem.beside_border(*columns)
        if cells * table.shape[1] > _MOST_DENSE and np.ptp(problem.noise) == 0:
            rows, blocks = _summarise(table[:, :-1], block, table[0, -1])
        else:
            ordered = table[np.argsort(block, kind="stable")].toarray()
            rows, blocks = _compress(ordered, np.bincount(block))
    else:
        block, parents = problem.codes(problem.nested[0]), problem.parents(*problem.nested)
        rows = problem.beside_border(*columns)[np.lexsort((block, parents[block]))].toarray()
        blocks = _single(np.bincount(block)[np.argsort(parents, kind="stable")])
        outers = _single(np.bincount(parents))
    tiers = dict(zip(problem.nested, (kernel.BLOCK, kernel.OUTER), strict=False))
    tiers |= dict.fromkeys(problem.per_cell, kernel.CELL)
    roles = [
        kernel.RATIO if k == problem.ratio else tiers.get(k, 0) for k in range(len(problem.factors))
    ]
    return {
        "roles": np.array(roles, dtype=np.int32),
        "owners": np.array([*problem.border_factor, *owner, len(mean)], dtype=np.int32),
        "rows": np.ascontiguousarray(rows),
        "blocks": blocks,
        "outers": outers,
    }


def without_weights(arrays: dict[str, Any], free: int) -> tuple[dict[str, Any], Ints]:
    """Return inputs that leave the kernel only `free` coefficients, and where each one now is.

    The basis weights join the border. Sparse columns go first, so that the factor stays sparse.
    """
    owners, rows = arrays["owners"], arrays["rows"]
    width, levels = len(owners) - 1, len(owners) - 1 - owners[-1]
    others = np.r_[:levels, levels + free : width]
    others = others[np.argsort(np.count_nonzero(rows[:, others], axis=0), kind="stable")]
    order = np.r_[others, levels : levels + free]
    moved = {
        "owners": np.r_[owners[order], free].astype(np.int32),
        "rows": np.ascontiguousarray(rows[:, np.r_[order, -2, -1]]),
    }
    return arrays | moved, np.argsort(order)[levels:]


def _single(sizes: Ints) -> Floats:
    return np.column_stack([sizes, np.ones((len(sizes), 2))])


def _summarise(rows: sparse.csr_array, block: Ints, noise: float) -> tuple[Floats, Floats]:
    """Replace any number of cells of equal noise by a few independent rows.

    Contrasts within a block have none of its variance, and √n times the mean of n cells has n
    times it. Rows of one such loading enter only through their sums of products.
    """
    sizes, ones = np.bincount(block), np.ones((len(block), 1))
    means = weighted_sums(rows, block, ones)
    means /= sizes[:, None, None]
    parts = [(root_of(whitened(rows, ones, means, block))[0], len(block) - len(sizes), 0)]
    for size, count in zip(*np.unique(sizes, return_counts=True), strict=True):
        parts.append((np.sqrt(size) * qr_upper(means[sizes == size, 0]), count, size))
    stacked = np.vstack([root for root, _, _ in parts])
    blocks = [(1, count / len(root), loading) for root, count, loading in parts for _ in root]
    return np.column_stack([stacked, np.full(len(stacked), noise)]), np.array(blocks, float)


def _compress(rows: Floats, sizes: Ints) -> tuple[Floats, Floats]:
    """Replace blocks of equal size and noise by a few with the same sums of products."""
    if np.ptp(rows[:, -1]) > 0:
        return rows, _single(sizes)
    kept, blocks = [], []
    size_of_row = np.repeat(sizes, sizes)
    for size in np.unique(sizes):
        flat = rows[size_of_row == size, :-1].reshape(-1, size * (rows.shape[1] - 1))
        count = len(flat)
        if flat.size * min(flat.shape) < _MOST_SVD_WORK:
            _, singular, directions = np.linalg.svd(flat, full_matrices=False)
            flat = (singular[:, None] * directions)[singular > 1e-13 * singular[0]]
        kept.append(flat.reshape(len(flat) * size, -1))
        blocks += [(size, count / len(flat), 1)] * len(flat)
    stacked = np.concatenate(kept)
    return np.column_stack([stacked, np.full(len(stacked), rows[0, -1])]), np.array(blocks, float)
