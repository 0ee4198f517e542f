"""Sparse rows, measured from their groups' means, without ever holding them all dense.

Weights have the shape (rows, points), where a point is one set of scales.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, qr_upper

Rows: TypeAlias = sparse.csr_array | Floats
_PIECE = 1 << 21


def pieces(count: int, values_each: int) -> list[slice]:
    """Cut `count` rows or columns into runs that are small enough to hold dense."""
    step = max(1, _PIECE // max(values_each, 1))
    return [slice(at, at + step) for at in range(0, count, step)]


def weighted_sums(rows: sparse.csr_array, codes: Ints, weights: Floats) -> Floats:
    """Return each group's weighted sum of `rows`: (groups, points, columns)."""
    groups, width = int(codes.max(initial=-1)) + 1, rows.shape[1]
    places = np.repeat(codes.astype(np.int64) * width, np.diff(rows.indptr)) + rows.indices
    spread = sparse.csc_array((rows.data, places, rows.indptr), (groups * width, len(codes)))
    return (spread @ weights).reshape(groups, width, weights.shape[1]).swapaxes(1, 2)


def whitened(
    rows: Rows, weights: Floats, means: Floats | None = None, codes: Ints | None = None
) -> Iterator[Floats]:
    """Yield √weight × (row − its group's mean), some at a time: (rows, points, columns)."""
    for part in pieces(len(weights), weights.shape[1] * rows.shape[-1]):
        piece = rows[part] if isinstance(rows, np.ndarray) else rows[part].toarray()[:, None]
        if means is not None and codes is not None:
            piece = piece - means[codes[part]]
        yield piece * np.sqrt(weights[part])[..., None]


def root_of(parts: Iterator[Floats]) -> Floats:
    """Return R of the QR decomposition of all the `parts` stacked: (points, rows, columns)."""
    root = qr_upper(next(parts).swapaxes(0, 1))
    for part in parts:
        root = qr_upper(np.concatenate([root, part.swapaxes(0, 1)], axis=1))
    return root
