"""Integrate out the largest factor, block by block.

For the columns A = [border, X, y] and the covariance V of noise, cells and blocks, all classes
return A'V⁻¹A and log|V|. A block with total precision t and weighted mean row ā contributes its
scatter about ā, plus ā ā' / (s² + 1/t). Nothing large is subtracted, so small noise is safe.

A call takes the variances of cells, blocks and the outer factor, of shape (points, 3).
"""

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, indicators
from benchpost.model.grouped import weighted_sums, whitened

_CHUNK = 1 << 19


class EqualBlocks:
    """Every cell has the same noise, so blocks of one size share one matrix.

    The cost of a call does not depend on the number of blocks.
    """

    def __init__(self, columns: sparse.csr_array, block: Ints, noise: float) -> None:
        sizes, ones = np.bincount(block), np.ones((len(block), 1))
        means = weighted_sums(columns, block, ones)
        means /= sizes[:, None, None]
        within = sum(part[:, 0].T @ part[:, 0] for part in whitened(columns, ones, means, block))
        self._noise, self._spare = noise, len(block) - len(sizes)
        self._sizes, self._counts = np.unique(sizes, return_counts=True)
        parts = (means[sizes == size, 0] for size in self._sizes)
        self._scatter = np.array([within, *(part.T @ part for part in parts)])
        self.cost = self._scatter.size

    def __call__(self, variances: Floats) -> tuple[Floats, Floats]:
        cell_variance, block_variance, _ = variances.T
        within = self._noise + cell_variance
        between = block_variance[:, None] + within[:, None] / self._sizes
        gram = np.tensordot(1 / np.column_stack([within, between]), self._scatter, axes=1)
        return gram, self._spare * np.log(within) + np.log(between * self._sizes) @ self._counts


class WeightedBlocks:
    """Every cell has its own noise. The cost of a call grows with the cells.

    With each block's `outer` level, the blocks' means are the rows of one more such step.
    """

    def __init__(
        self, columns: sparse.csr_array, block: Ints, noise: Floats, outer: Ints | None
    ) -> None:
        self._outer = outer
        order = np.lexsort((noise, block))
        columns, block, self._noise = columns[order], block[order], noise[order]
        # Measuring from each block's most precise row keeps the scatter from cancelling.
        anchor = columns[np.flatnonzero(np.diff(block, prepend=-1))]
        self._anchor, offsets = anchor.toarray(), columns - anchor[block]
        blocks, width = self._anchor.shape
        self._totals = indicators(block).T.tocsr()
        entries = offsets.tocoo()
        self._sums = sparse.csr_array(
            (entries.data, (block[entries.row] * width + entries.col, entries.row)),
            shape=(blocks * width, len(block)),
        )
        # A block of one row has no scatter, and leaving many out saves a large product.
        several = np.bincount(block) > 1
        self._several = several if several.mean() < 0.5 else slice(None)
        self._products = _row_products(offsets)
        self.cost = 20 * len(block) + self._anchor.size * width

    def __call__(self, variances: Floats) -> tuple[Floats, Floats]:
        step = max(1, _CHUNK // max(self._anchor.size, len(self._noise)))
        parts = [self._chunk(*variances[at : at + step].T) for at in range(0, len(variances), step)]
        return np.concatenate([p[0] for p in parts]), np.concatenate([p[1] for p in parts])

    def _chunk(
        self, cell_variance: Floats, block_variance: Floats, outer_variance: Floats
    ) -> tuple[Floats, Floats]:
        blocks, width = self._anchor.shape
        weights = 1 / np.add.outer(self._noise, cell_variance)
        total = (self._totals @ weights).T[:, None, :]
        sums = np.ascontiguousarray((self._sums @ weights).reshape(blocks, width, -1).T)
        shift = sums / total
        means = shift + self._anchor.T
        between = block_variance[:, None, None] + 1 / total
        gram = -shift[..., self._several] @ sums[..., self._several].mT
        gram += (self._products @ weights).T.reshape(-1, width, width)
        log_det = np.log(between * total).sum(axis=(1, 2)) - np.log(weights).sum(axis=0)
        if self._outer is not None:
            members = indicators(self._outer)
            total = ((1 / between[:, 0]) @ members)[:, None, :]
            sums = ((means / between).reshape(-1, blocks) @ members).reshape(len(total), width, -1)
            means -= (sums / total).take(self._outer, axis=2)
            means /= np.sqrt(between)
            gram += means @ means.mT
            means, between = sums / total, outer_variance[:, None, None] + 1 / total
            log_det += np.log(between * total).sum(axis=(1, 2))
        return gram + (means / between) @ means.mT, log_det


class LoadedRows:
    """Every row is a block of its own, with its own multiple of the block variance."""

    def __init__(self, columns: Floats, noise: Floats, loadings: Floats, copies: Floats) -> None:
        self._columns, self._copies = columns, copies
        self._noise, self._loadings = noise, loadings
        self.cost = columns.size * columns.shape[1]

    def __call__(self, variances: Floats) -> tuple[Floats, Floats]:
        totals = self._noise + variances[:, :1] + variances[:, 1:2] * self._loadings
        gram = np.array([(self._columns.T / total) @ self._columns for total in totals])
        return gram, np.log(totals) @ self._copies


def exact_blocks(
    columns: sparse.csr_array, block: Ints, noise: Floats, outer: Ints | None = None
) -> EqualBlocks | WeightedBlocks:
    if np.ptp(noise) == 0 and outer is None:
        return EqualBlocks(columns, block, float(noise[0]))
    return WeightedBlocks(columns, block, noise, outer)


def _row_products(matrix: sparse.csr_array) -> sparse.csc_array:
    """Return each row's outer product with itself as a column: shape (width², rows)."""
    rows, width = matrix.shape
    counts = np.diff(matrix.indptr).astype(np.int64)
    row = np.repeat(np.arange(rows), counts**2)
    starts = np.r_[0, np.cumsum(counts**2)]
    first, second = np.divmod(np.arange(len(row)) - starts[row], counts[row])
    first, second = first + matrix.indptr[row], second + matrix.indptr[row]
    position = matrix.indices[first] * width + matrix.indices[second]
    values = matrix.data[first] * matrix.data[second]
    return sparse.csc_array((values, position, starts), shape=(width**2, rows))
