"""What the gaps leave unexplained when every effect is free: no prior, no exchangeability."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats, group_means, indicators, root_mean_square
from benchpost.model.grouped import root_of, weighted_sums, whitened
from benchpost.model.problem import Problem

# A residual this small beside the gaps is rounding error, not spread.
EXACT = 1e-5


@dataclass(frozen=True)
class Residual:
    """Each cell's residual, and their degrees of freedom."""

    values: Floats
    dof: int


def least_squares(problem: Problem, weights: Floats | None = None) -> Residual:
    """Fit the coefficients and the shared factors. The largest absorbs those that hold it."""
    weights = np.ones(len(problem.gaps)) if weights is None else weights / weights.mean()
    largest = problem.largest(problem.shared)
    absorbed = [] if largest is None else [largest, *problem.holding(largest)]
    problem.check_size(crossed := [k for k in problem.shared if k not in absorbed])
    dense = sparse.csr_array(np.column_stack([problem.columns, problem.gaps]))
    table = sparse.hstack([*(indicators(problem.codes(k)) for k in crossed), dense], format="csr")
    norms = np.sqrt(weights @ table.power(2))[:-1]
    norms[norms == 0] = 1
    codes = means = None
    if largest is not None:
        codes = problem.codes(largest)
        means = weighted_sums(table, codes, (weights / np.bincount(codes, weights)[codes])[:, None])
    root = root_of(whitened(table, weights[:, None], means, codes))[0]
    left, singular, right = np.linalg.svd(root[:, :-1] / norms, full_matrices=False)
    kept = singular > 1e-10
    fit = (root[:, -1] @ left[:, kept] / singular[kept]) @ right[kept] / norms
    values, blocks = table @ np.append(-fit, 1), 0
    if codes is not None:
        blocks = int(codes.max()) + 1
        values -= group_means(codes, values, blocks, weights)[codes]
    return Residual(values, len(values) - blocks - int(kept.sum()))


def fits_exactly(problem: Problem, residual: Residual) -> bool:
    """Tell whether some of the terms explain the gaps exactly, with cells to spare.

    The likelihood then grows without bound as the other scales shrink.
    """
    if residual.dof > 0:
        return root_mean_square(residual.values) <= EXACT * root_mean_square(problem.gaps)
    smaller = [
        replace(problem, factors=problem.factors[:k] + problem.factors[k + 1 :])
        for k in problem.shared
    ]
    if problem.free < len(problem.coefficients):
        smaller.append(replace(problem, coefficients=problem.coefficients[: problem.free]))
    return any(fits_exactly(fewer, least_squares(fewer)) for fewer in smaller)
