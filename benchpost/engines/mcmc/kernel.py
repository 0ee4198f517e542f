"""The marginal likelihood of the scales and its exact gradient, compiled with Numba.

The same algebra in PyTensor's own operations takes about a minute to compile for every new
graph. These plain loops compile once, in seconds. docs/model.md derives them.
"""

import numba
import numpy as np

from benchpost.arrays import Floats, Ints

_compile = numba.njit(cache=True, error_model="numpy")

CELL, BLOCK = 1, 2


@_compile
def _reduce_blocks(
    rows: Floats, blocks: Floats, cell_variance: float, block_variance: float
) -> tuple[Floats, Floats]:
    """Return A'V⁻¹A and log|V|, each stacked with its derivatives by the two variances."""
    width = rows.shape[1] - 1
    grams, log_dets = np.zeros((3, width, width)), np.zeros(3)
    mean, centred, solved = np.zeros(width), np.zeros(width), np.zeros(width)
    stop = 0
    for block in range(len(blocks)):
        start, stop, copies = stop, stop + int(blocks[block, 0]), blocks[block, 1]
        total = squares = 0.0
        for j in range(width):
            mean[j] = 0.0
        for i in range(start, stop):
            weight = 1 / (rows[i, width] + cell_variance)
            total += weight
            squares += weight**2
            log_dets[0] -= copies * np.log(weight)
            for j in range(width):
                mean[j] += weight * rows[i, j]
        precision = 1 / (block_variance + 1 / total)
        log_dets[0] += copies * np.log(total / precision)
        log_dets[1] += copies * (total - block_variance * precision * squares / total)
        log_dets[2] += copies * precision
        for j in range(width):
            mean[j] /= total
            for k in range(j + 1):
                grams[0, j, k] += precision * mean[j] * mean[k]
                grams[2, j, k] -= precision**2 * mean[j] * mean[k]
        for i in range(start, stop):
            weight = 1 / (rows[i, width] + cell_variance)
            for j in range(width):
                centred[j] = rows[i, j] - mean[j]
                solved[j] = weight * (centred[j] + mean[j] * precision / total)
                for k in range(j + 1):
                    grams[0, j, k] += weight * centred[j] * centred[k]
                    grams[1, j, k] -= solved[j] * solved[k]
    for part in range(3):
        for j in range(width):
            for k in range(j):
                grams[part, k, j] = grams[part, j, k]
    return grams, log_dets


@_compile
def _inverse_cholesky(matrix: Floats) -> Floats:
    """Return the inverse of the lower Cholesky factor; NaN, not an error, if there is none."""
    size = len(matrix)
    factor, inverse = np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            value = matrix[i, j]
            for k in range(j):
                value -= factor[i, k] * factor[j, k]
            factor[i, j] = np.sqrt(value) if i == j else value / factor[j, j]
        inverse[i, i] = 1 / factor[i, i]
        for k in range(i):
            for j in range(k + 1):
                inverse[i, j] -= factor[i, k] * inverse[k, j] / factor[i, i]
    return inverse


@_compile
def _differentiate(inverse: Floats, change: Floats, moments: Floats) -> float:
    """Return the change in log|P| + misfit, and write the moments' change into `moments`.

    With R the inverse factor, both follow from R `change` R', since the factor's own relative
    change is the lower triangle of that, with the diagonal halved.
    """
    last, count = len(inverse) - 1, len(moments)
    first = last - count
    relative = np.dot(np.dot(inverse, change), inverse.T)
    total = relative[last, last] / inverse[last, last] ** 2
    for j in range(last):
        total += relative[j, j]
    for j in range(first, last):
        for i in range(j, last):
            moments[j - first, count] += inverse[i, j] * relative[i, last] / inverse[last, last]
            for k in range(j, i + 1):
                half = 0.5 if k == i else 1.0
                moments[j - first, i - first] -= half * relative[i, k] * inverse[k, j]
    return total


@_compile
def marginal(
    scales: Floats, roles: Ints, owners: Ints, rows: Floats, blocks: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return log p(y | scales) and the coefficients' moments, each followed by its gradient.

    `rows` holds [border, X, y, noise variance], block after block, and `blocks` each block's size
    and the number of blocks that it stands for. `roles` marks the scales of cells and blocks.
    Column j's effect has sd `scales[owners[j]]`, or 1 where that is negative. The last entry of
    `owners`, which would be y's, counts the coefficients.

    The moments are [C m], where the coefficients given y and the scales are m + C z.
    """
    last, count = len(owners) - 1, owners[-1]
    cell_variance = block_variance = 0.0
    for k in range(len(scales)):
        cell_variance += scales[k] ** 2 * (roles[k] == CELL)
        block_variance += scales[k] ** 2 * (roles[k] == BLOCK)
    grams, log_dets = _reduce_blocks(rows, blocks, cell_variance, block_variance)

    # P is the effects' posterior precision. The 1 beside y keeps a perfect fit factorisable.
    precision, log_det = grams[0], log_dets[0]
    precision[last, last] += 1
    for j in range(last):
        variance = scales[owners[j]] ** 2 if owners[j] >= 0 else 1.0
        precision[j, j] += 1 / variance
        log_det += np.log(variance)
    inverse = _inverse_cholesky(precision)
    for j in range(last):
        log_det -= 2 * np.log(inverse[j, j])
    log_evidence = np.full(1, -0.5 * (log_det + inverse[last, last] ** -2 - 1))
    moments = np.zeros((count, count + 1))
    for j in range(count):
        moments[j, count] = -inverse[last, last - count + j] / inverse[last, last]
        for i in range(count):
            moments[j, i] = inverse[last - count + i, last - count + j]

    gradient, moment_gradients = np.zeros(len(scales)), np.zeros((len(scales), count, count + 1))
    for k in range(len(scales)):
        change, own = np.zeros((last + 1, last + 1)), 0.0
        if roles[k] != 0:
            own = 2 * scales[k] * log_dets[roles[k]]
            for i in range(last + 1):
                for j in range(last + 1):
                    change[i, j] = 2 * scales[k] * grams[roles[k], i, j]
        for j in range(last):
            if owners[j] == k:
                change[j, j] -= 2 / scales[k] ** 3
                own += 2 / scales[k]
        gradient[k] = -0.5 * (own + _differentiate(inverse, change, moment_gradients[k]))
    return log_evidence, gradient, moments, moment_gradients
