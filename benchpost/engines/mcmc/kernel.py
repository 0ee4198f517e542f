"""The marginal likelihood of the scales and its exact gradient, compiled with Numba.

The same algebra in PyTensor's own operations takes about a minute to compile for every new
graph. These plain loops compile once, in seconds.

P is A'V⁻¹A, as `engines/analytic/blocks.py` defines it, plus the prior precisions. With
R = chol(P)⁻¹, a change dP gives M = R dP R'. M's diagonal gives the change in log|P| and in the
misfit. Its lower triangle, with the diagonal halved, is the factor's relative change, and so gives
that of the coefficients' moments. Only their corner of M is formed: the trace follows from P⁻¹.
"""

import math

import numba
import numpy as np

from benchpost.basics.arrays import Floats, Ints
from benchpost.model.scale_prior import SCALE_DOF

# The first fit waits for this file to compile. So helpers get no Python wrapper, and few kinds of
# array operation are used, since Numba compiles each kind separately.
_compile = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)

CELL, BLOCK, OUTER, RATIO = 1, 2, 3, 4
PLACE, UNIT, LOWER, SPAN, CENTRE, WIDTH, ANCHOR, PER_CELL, LEAST, ALONE, UNLIKE = range(11)
# A table of a prior reaches the hyperbolic sine of this many of its widths.
REACH = 10.0
# BLAS multiplies about this many pairs while a plain loop does one.
_BLAS_SPEED = 16


@_compile
def _add_products(total: Floats, sign: float, left: Floats, right: Floats) -> None:
    """Add `sign` × `left`' `right`. A curve for each of many levels makes both mostly zero."""
    pairs = 0
    for i in range(0, len(left), 8):
        on_left = on_right = 0
        for j in range(left.shape[1]):
            on_left += left[i, j] != 0
        for k in range(right.shape[1]):
            on_right += right[i, k] != 0
        pairs += 8 * on_left * on_right
    if _BLAS_SPEED * pairs >= len(left) * total.size:
        products = np.dot(left.T, right)
        for j in range(total.shape[0]):
            for k in range(total.shape[1]):
                total[j, k] += sign * products[j, k]
        return
    places = np.zeros(right.shape[1], np.uint32)
    for i in range(len(left)):
        found = 0
        for k in range(right.shape[1]):
            if right[i, k] != 0:
                places[found] = k
                found += 1
        for j in range(left.shape[1]):
            value = sign * left[i, j]
            if value != 0:
                for at in range(found):
                    total[j, places[at]] += value * right[i, places[at]]


@_compile
def _subtract(matrix: Floats, row: int, times: float, other: int, start: int, stop: int) -> None:
    """Take a multiple of the `other` row from `row`. Unsigned indices let the loop vectorise."""
    for k in range(np.uint64(start), np.uint64(stop)):
        matrix[row, k] -= times * matrix[other, k]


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
            part = weight / totals[group]
            for j in range(width):
                offset = rows[i, j] - means[group, j]
                centred[i, j] = root * offset
                solved[i, j] = weight * offset + part * sums[group, j]
    _add_products(grams[0], 1.0, centred, centred)
    _add_products(grams[tier], -1.0, solved, solved)
    return solved, left


@_compile
def _reduce(
    rows: Floats, blocks: Floats, outers: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """Return A'V⁻¹A and log|V|, each stacked with its derivatives by the three variances."""
    width = rows.shape[1] - 1
    grams, log_dets = np.zeros((5, width, width)), np.zeros(5)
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
def _reduce_at_ratio(
    rows: Floats, blocks: Floats, outers: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """As `_reduce`, with the noise times `variances[RATIO]`, and the derivatives by that too.

    V is homogeneous in the four, so Euler's theorem gives the last derivative from the others.
    """
    times, count, relative = variances[RATIO], 0.0, np.zeros(5)
    for tier in range(CELL, RATIO):
        relative[tier] = variances[tier] / times
    grams, log_dets = _reduce(rows, blocks, outers, relative)
    for block in range(len(blocks)):
        count += blocks[block, 0] * blocks[block, 1]
    log_dets[0] += count * np.log(times)
    log_dets[RATIO] = count / times
    for tier in range(CELL, RATIO):
        log_dets[tier] /= times
        log_dets[RATIO] -= relative[tier] * log_dets[tier]
    for tier in range(RATIO):
        factor, share = (times**-2, relative[tier]) if tier else (1 / times, 1 / times)
        for j in range(grams.shape[1]):
            for k in range(grams.shape[1]):
                grams[tier, j, k] *= factor
                grams[RATIO, j, k] -= share * grams[tier, j, k]
    return grams, log_dets


@_compile
def _inverse_cholesky(matrix: Floats) -> Floats:
    """Return the inverse of the lower Cholesky factor; NaN, not an error, if there is none.

    The row operations that make `matrix` triangular, in place, turn the identity into that inverse.
    """
    size = len(matrix)
    inverse = np.zeros((size, size))
    for i in range(size):
        inverse[i, i] = 1
        for j in range(i + 1, size):
            if matrix[i, j] != 0:
                times = matrix[i, j] / matrix[i, i]
                _subtract(matrix, j, times, i, j, size)
                _subtract(inverse, j, times, i, 0, i + 1)
        scale = 1 / np.sqrt(matrix[i, i])
        for j in range(i + 1):
            inverse[i, j] *= scale
    return inverse


@_compile
def _factorise(
    scales: Floats, roles: Ints, owners: Ints, rows: Floats, blocks: Floats, outers: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return P's inverse factor and what `_reduce` does, with log|V| grown to all the effects."""
    last, variances = len(owners) - 1, np.zeros(5)
    for k in range(len(scales)):
        variances[roles[k]] += scales[k] ** 2
    variances[RATIO] += variances[RATIO] == 0
    grams, log_dets = _reduce_at_ratio(rows, blocks, outers, variances)
    # P is the effects' posterior precision. The 1 beside y keeps a perfect fit factorisable.
    precision = grams[0]
    precision[last, last] += 1
    for j in range(last):
        variance = scales[owners[j]] ** 2 if owners[j] >= 0 else 1.0
        precision[j, j] += 1 / variance
        log_dets[0] += np.log(variance)
    inverse = _inverse_cholesky(precision)
    for j in range(last):
        log_dets[0] -= 2 * np.log(inverse[j, j])
    return inverse, grams, log_dets


@_compile
def _move(moments: Floats, tail: Floats, corner: Floats, changed: Floats) -> None:
    """Write the moments' change into `moments`, where `changed` is P's change times `tail`.

    With R the inverse factor, the factor's own relative change is the lower triangle of R dP R',
    with the diagonal halved. The coefficients need only R's last rows, which `tail` transposes.
    """
    count = len(moments)
    relative, halved = np.zeros((count + 1, count + 1)), np.zeros(moments.shape)
    _add_products(relative, 1.0, tail, changed)
    for i in range(count):
        for j in range(i, count):
            halved[i, j] = relative[i, j] / 2 if i == j else relative[i, j]
        halved[i, count] = -relative[i, count] / tail[len(tail) - 1, count]
    _add_products(moments, -1.0, corner, halved)


@_compile
def _evidence(
    scales: Floats, roles: Ints, owners: Ints, inverse: Floats, grams: Floats, log_dets: Floats
) -> tuple[float, Floats]:
    """Return log p(y | scales) and its gradient. This makes R's last row [−m, 1]."""
    last = len(owners) - 1
    pivot = inverse[last, last]
    for j in range(last + 1):
        inverse[last, j] /= pivot
    # The change in log|P| + misfit is the sum of P's changes times these.
    weights, gradient = np.zeros((last + 1, last + 1)), np.zeros(len(scales))
    _add_products(weights, 1.0, inverse, inverse)
    for k in range(len(scales)):
        total = 0.0
        if roles[k] != 0:
            total = log_dets[roles[k]]
            for i in range(last + 1):
                for j in range(last + 1):
                    total += weights[i, j] * grams[roles[k], i, j]
        for j in range(last):
            if owners[j] == k:
                variance = scales[k] * scales[k]
                total += (1 - weights[j, j] / variance) / variance
        gradient[k] = -scales[k] * total
    return -0.5 * (log_dets[0] + 1 / (pivot * pivot) - 1), gradient


@_compile
def _looked_up(table: Floats, k: int, z: float) -> tuple[float, float]:
    """Return a row's cubic interpolant and its slope. Its points are even in asinh(z)."""
    per_unit = (table.shape[1] - 1) / (2 * REACH)
    place = (math.asinh(z) + REACH) * per_unit
    if not 1 <= place < table.shape[1] - 2:
        return -np.inf, 0.0
    at = int(place)
    t, a, b, c, d = place - at, table[k, at - 1], table[k, at], table[k, at + 1], table[k, at + 2]
    first, second, third = (c - a) / 2, a - 2.5 * b + 2 * c - d / 2, 1.5 * (b - c) + (d - a) / 2
    slope = (first + t * (2 * second + 3 * t * third)) * per_unit / math.sqrt(1 + z * z)
    return b + t * (first + t * (second + t * third)), slope


@numba.njit(error_model="numpy", no_cfunc_wrapper=True, cache=True, nogil=True)
def log_posterior(
    priors: Floats,
    table: Floats,
    roles: Ints,
    owners: Ints,
    rows: Floats,
    blocks: Floats,
    outers: Floats,
    factor: Floats,
    point: Floats,
) -> tuple[float, Floats]:
    """Return the log density of the unconstrained scales and its gradient.

    `priors` and `table` have a row for each factor, as `direct.py` lays them out. `factor` receives
    R, unless it is empty. The other arguments are those of `marginal`.
    """
    count, total, gradient = len(priors), 0.0, np.zeros(len(point))
    scales, standard, stretch = np.zeros(count), np.zeros(count), np.zeros(count)
    for k in range(count):
        at, span, width = int(priors[k, PLACE]), priors[k, SPAN], priors[k, WIDTH]
        scales[k] = priors[k, LOWER]
        if at >= 0:
            grown = math.exp(point[at])
            share = 1 / (1 + grown) if span > 0 else 1.0
            grown *= span * share if span > 0 else 1.0
            scales[k], stretch[k] = scales[k] + grown, grown * share
            height, slope = _looked_up(table, k, (point[at] - priors[k, CENTRE]) / width)
            total, gradient[at] = total + height, slope / width
        standard[k] = scales[k] / priors[k, UNIT]
    inverse, grams, log_dets = _factorise(standard, roles, owners, rows, blocks, outers)
    evidence, slopes = _evidence(standard, roles, owners, inverse, grams, log_dets)
    for k in range(count):
        slopes[k] /= priors[k, UNIT]
    for k in range(count):
        anchor, alone, unlike = int(priors[k, ANCHOR]), priors[k, ALONE], priors[k, UNLIKE]
        if anchor >= 0:
            # The table has the untied half-t. This is the mixture's ratio to that.
            reach, square = priors[k, PER_CELL] * scales[anchor], scales[k] * scales[k] / SCALE_DOF
            tied, power = reach * reach + priors[k, LEAST] * priors[k, LEAST], (SCALE_DOF + 1) / 2
            near, far = tied + square, alone * alone + square
            ratio = math.sqrt(tied / (alone * alone)) ** SCALE_DOF * (far / near) ** power
            whole = unlike + (1 - unlike) * ratio
            total, share = total + math.log(whole), (1 - unlike) * ratio / whole
            slopes[k] += share * 2 * power * scales[k] / SCALE_DOF * (1 / far - 1 / near)
            by_tied = SCALE_DOF / 2 / tied - power / near
            slopes[anchor] += share * by_tied * 2 * reach * priors[k, PER_CELL]
    for k in range(count):
        if priors[k, PLACE] >= 0:
            gradient[int(priors[k, PLACE])] += slopes[k] * stretch[k]
    for i in range(len(factor)):
        for j in range(len(factor)):
            factor[i, j] = inverse[i, j]
    return total + evidence, gradient


@numba.njit(error_model="numpy", no_cfunc_wrapper=True, cache=True)
def marginal(
    scales: Floats, roles: Ints, owners: Ints, rows: Floats, blocks: Floats, outers: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return log p(y | scales) and the coefficients' moments, each followed by its gradient.

    `rows` holds [border, X, y, noise variance], block after block, and `blocks` each block's size,
    the number of blocks that it stands for, and its multiple of the block variance.
    `outers` groups the blocks likewise, or is empty.
    `roles` marks the scales of cells, blocks and the outer factor, and the noise ratio.
    Column j's effect has sd `scales[owners[j]]`, or 1 where that is negative. The last entry of
    `owners`, which would be y's, counts the last columns, whose moments are wanted.

    The moments are [C m], where the coefficients given y and the scales are m + C z.
    """
    last, count = len(owners) - 1, np.int64(owners[-1])
    inverse, grams, log_dets = _factorise(scales, roles, owners, rows, blocks, outers)
    first, pivot = last - count, inverse[last, last]
    moments, corner = np.zeros((count, count + 1)), np.zeros((count, count))
    for j in range(count):
        moments[j, count] = -inverse[last, first + j] / pivot
        for i in range(count):
            moments[j, i] = corner[i, j] = inverse[first + i, first + j]
    tail = np.zeros((last + 1, count + 1))
    for j in range(last + 1):
        for i in range(count + 1):
            tail[j, i] = inverse[first + i, j]
    log_evidence = np.zeros(())
    log_evidence[()], gradient = _evidence(scales, roles, owners, inverse, grams, log_dets)

    moment_gradients = np.zeros((len(scales), count, count + 1))
    for k in range(len(scales)):
        changed = np.zeros(tail.shape)
        if roles[k] != 0:
            _add_products(changed, 2 * scales[k], grams[roles[k]], tail)
        for j in range(last):
            if owners[j] == k:
                for i in range(count + 1):
                    changed[j, i] -= 2 * tail[j, i] / scales[k] ** 3
        _move(moment_gradients[k], tail, corner, changed)
    return log_evidence, gradient, moments, moment_gradients
