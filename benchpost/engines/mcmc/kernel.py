"""The marginal likelihood of the scales and its exact gradient, compiled with Numba.

The same algebra in PyTensor's own operations takes about a minute to compile for every new
graph. These plain loops compile once, in seconds. docs/model.md derives them.
"""

import numba
import numpy as np

from benchpost.arrays import Floats, Ints

# The first fit waits for this file to compile. So helpers get no Python wrapper, and few kinds of
# array operation are used, since Numba compiles each kind separately.
_compile = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)

CELL, BLOCK, OUTER = 1, 2, 3


@_compile
def _add_products(total: Floats, sign: float, left: Floats, right: Floats) -> None:
    products = np.dot(left.T, right)
    for j in range(len(products)):
        for k in range(len(products)):
            total[j, k] += sign * products[j, k]


@_compile
def _block_means(rows: Floats, blocks: Floats, cell_variance: float) -> tuple[Floats, Floats]:
    """Return each block's weighted mean row, and its total precision."""
    width = rows.shape[1] - 1
    means, totals = np.zeros((len(blocks), width)), np.zeros(len(blocks))
    stop = 0
    for block in range(len(blocks)):
        start, stop = stop, stop + int(blocks[block, 0])
        for i in range(start, stop):
            weight = 1 / (rows[i, width] + cell_variance)
            totals[block] += weight
            for j in range(width):
                means[block, j] += weight * rows[i, j]
        for j in range(width):
            means[block, j] /= totals[block]
    return means, totals


@_compile
def _reduce_tier(
    rows: Floats,
    sizes: Floats,
    variance: float,
    above: tuple[Floats, Floats, Floats, Floats],
    grams: Floats,
    log_dets: Floats,
    tier: int,
) -> tuple[Floats, Floats]:
    """Add one tier's terms to `grams` and `log_dets`, given what lies `above` it.

    That is each group's mean row, total precision, sum of V⁻¹A, and the posterior variance of the
    effects that its members share. The last two are returned for the members in turn.
    """
    means, totals, sums, shared = above
    width = rows.shape[1] - 1
    centred, solved = np.zeros((len(rows), width)), np.zeros((len(rows), width))
    left = np.zeros(len(rows))
    stop = 0
    for group in range(len(sizes)):
        start, stop, copies = stop, stop + int(sizes[group, 0]), sizes[group, 1]
        log_dets[0] += copies * np.log(totals[group])
        for i in range(start, stop):
            weight = 1 / (rows[i, width] + variance)
            root, kept = np.sqrt(weight), rows[i, width] * weight
            log_dets[0] -= copies * np.log(weight)
            log_dets[tier] += copies * weight * (1 - weight * shared[group])
            left[i] = variance * kept + kept**2 * shared[group]
            for j in range(width):
                offset = rows[i, j] - means[group, j]
                centred[i, j] = root * offset
                solved[i, j] = weight * (offset + sums[group, j] / totals[group])
    _add_products(grams[0], 1.0, centred, centred)
    _add_products(grams[tier], -1.0, solved, solved)
    return solved, left


@_compile
def _reduce(
    rows: Floats, blocks: Floats, outers: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """Return A'V⁻¹A and log|V|, each stacked with its derivatives by the three variances."""
    width = rows.shape[1] - 1
    grams, log_dets = np.zeros((4, width, width)), np.zeros(4)
    means, totals = _block_means(rows, blocks, variances[CELL])
    top_means, top_totals, top_sizes, top = means, totals, blocks, BLOCK
    block_rows = np.zeros((len(blocks) if len(outers) else 0, width + 1))
    if len(outers):
        for block in range(len(blocks)):
            block_rows[block, width] = 1 / totals[block]
            for j in range(width):
                block_rows[block, j] = means[block, j]
        top_means, top_totals = _block_means(block_rows, outers, variances[BLOCK])
        top_sizes, top = outers, OUTER
    sums, shared = np.zeros(top_means.shape), np.zeros(len(top_means))
    loaded = np.zeros(top_means.shape)
    for group in range(len(top_means)):
        loading = top_sizes[group, 2]
        precision = 1 / (loading * variances[top] + 1 / top_totals[group])
        log_dets[0] -= top_sizes[group, 1] * np.log(precision)
        log_dets[top] += top_sizes[group, 1] * loading * precision
        shared[group] = loading * variances[top] * precision / top_totals[group]
        for j in range(width):
            sums[group, j] = precision * top_means[group, j]
            loaded[group, j] = loading * sums[group, j]
    _add_products(grams[0], 1.0, sums, top_means)
    _add_products(grams[top], -1.0, loaded, sums)
    for tier in range(top - 1, 0, -1):
        members, sizes = (block_rows, outers) if tier == BLOCK else (rows, blocks)
        above = (top_means, top_totals, sums, shared)
        sums, shared = _reduce_tier(members, sizes, variances[tier], above, grams, log_dets, tier)
        top_means, top_totals = means, totals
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
    upper, half_way = np.zeros(inverse.shape), np.zeros(inverse.shape)
    relative = np.zeros(inverse.shape)
    for i in range(last + 1):
        for j in range(i + 1):
            upper[j, i] = inverse[i, j]
    _add_products(half_way, 1.0, change, upper)
    _add_products(relative, 1.0, upper, half_way)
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


@numba.njit(error_model="numpy", no_cfunc_wrapper=True, cache=True)
def marginal(
    scales: Floats, roles: Ints, owners: Ints, rows: Floats, blocks: Floats, outers: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return log p(y | scales) and the coefficients' moments, each followed by its gradient.

    `rows` holds [border, X, y, noise variance], block after block, and `blocks` each block's size,
    the number of blocks that it stands for, and its multiple of the block variance.
    `outers` groups the blocks likewise, or is empty.
    `roles` marks the scales of cells, blocks and the outer factor.
    Column j's effect has sd `scales[owners[j]]`, or 1 where that is negative. The last entry of
    `owners`, which would be y's, counts the coefficients.

    The moments are [C m], where the coefficients given y and the scales are m + C z.
    """
    last, count = len(owners) - 1, np.int64(owners[-1])
    variances = np.zeros(4)
    for k in range(len(scales)):
        variances[roles[k]] += scales[k] ** 2
    grams, log_dets = _reduce(rows, blocks, outers, variances)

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
    log_evidence = np.zeros(())
    log_evidence[()] = -0.5 * (log_det + inverse[last, last] ** -2 - 1)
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
