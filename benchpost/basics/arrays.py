"""Array types, and the grouping arithmetic that every stage shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# A normal distribution's sd is this many median absolute deviations.
SD_PER_MAD = 1.4826


def group_rows(codes: Sequence[Ints], rows: int) -> tuple[Ints, Ints]:
    """Number the distinct combinations of non-negative `codes`, in sorted order.

    Returns each row's group, shape (rows,), and one row of each group, shape (groups,).
    """
    group: Ints = np.zeros(rows, dtype=np.int64)
    count = min(rows, 1)
    for code in codes if rows else []:
        width = int(code.max()) + 1
        if count * width > 4 * rows:
            group, count = _renumber(group, count)
        group *= width
        group += code
        count *= width
    if rows:
        group, count = _renumber(group, count)
    member = np.empty(count, dtype=np.int64)
    member[group] = np.arange(rows, dtype=np.int32)
    return group, member


def _renumber(key: Ints, bound: int) -> tuple[Ints, int]:
    if bound > 4 * len(key) + 1024:
        distinct, group = np.unique(key, return_inverse=True)
        return group, len(distinct)
    # A look-up table is linear in the rows, where sorting is not.
    seen = np.zeros(bound, dtype=bool)
    seen[key] = True
    if seen.all():
        return key, bound
    # New memory is the main cost at ten million rows, so the table is narrow and the key reused.
    number = np.cumsum(seen, dtype=np.int32)
    return np.subtract(number[key], 1, out=key), int(number[-1])


def group_means(group: Ints, values: Floats, count: int, weights: Floats | None = None) -> Floats:
    """Return each group's (weighted) mean, NaN for an empty group."""
    total = np.bincount(group, values if weights is None else values * weights, count)
    size = np.bincount(group, weights, count)
    return np.divide(total, size, out=np.full(count, np.nan), where=size > 0)


def indicators(codes: Ints) -> sparse.csr_array:
    """Return the 0/1 matrix of shape (rows, levels) that has one 1 in each row."""
    rows = len(codes)
    shape = (rows, int(codes.max()) + 1)
    return sparse.csr_array((np.ones(rows), codes, np.arange(rows + 1)), shape=shape)


def qr_upper(matrices: Floats) -> Floats:
    """Return R of the QR decomposition: a root of M'M that never forms the product."""
    return np.asarray(np.linalg.qr(matrices, mode="r"))


def root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
