"""What the gaps leave unexplained when every effect is free: no prior, no exchangeability."""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.arrays import Floats, indicators, root_mean_square
from benchpost.model.problem import Problem

# A residual this small beside the gaps is rounding error, not spread.
EXACT = 1e-5


@dataclass(frozen=True)
class Residual:
    """Each cell's residual, and their degrees of freedom."""

    values: Floats
    dof: int


def least_squares(problem: Problem, weights: Floats | None = None) -> Residual:
    """Fit the coefficients and all factors but the per-cell ones. Blocks absorb an outer factor."""
    weights = np.ones(len(problem.gaps)) if weights is None else weights / weights.mean()
    table = np.column_stack([problem.border_columns.toarray(), problem.columns, problem.gaps])
    root = np.sqrt(weights)[:, None]
    norms = np.linalg.norm(table * root, axis=0)[:-1]
    blocks = 0
    if problem.block is not None:
        codes = problem.codes(problem.block)
        members = indicators(codes).T
        table -= (members @ (table * weights[:, None]) / (members @ weights)[:, None])[codes]
        blocks = members.shape[0]
    design = table[:, :-1] / np.where(norms > 0, norms, 1)
    basis, singular, _ = np.linalg.svd(design * root, full_matrices=False)
    basis = basis[:, singular > 1e-10]
    whitened = table[:, -1] * root[:, 0]
    values = (whitened - basis @ (basis.T @ whitened)) / root[:, 0]
    return Residual(values, len(values) - blocks - basis.shape[1])


def fits_exactly(problem: Problem, residual: Residual) -> bool:
    """Tell whether some of the terms explain the gaps exactly, with cells to spare.

    The likelihood then grows without bound as the other scales shrink.
    """
    if residual.dof > 0:
        return root_mean_square(residual.values) <= EXACT * root_mean_square(problem.gaps)
    crossed = [*problem.nested, *problem.border]
    smaller = [
        replace(problem, factors=problem.factors[:k] + problem.factors[k + 1 :]) for k in crossed
    ]
    return any(fits_exactly(fewer, least_squares(fewer)) for fewer in smaller)
