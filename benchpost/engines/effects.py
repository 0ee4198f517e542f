"""The exchangeable effects, which both engines integrate out, recovered at given scales."""

import numpy as np
from scipy import linalg

from benchpost.arrays import Floats, indicators, qr_upper
from benchpost.design.conditioning import cell_precision, whiten_blocks
from benchpost.model.problem import Problem


def effect_sds(problem: Problem, scales: Floats) -> dict[int, Floats]:
    """Return each factor's posterior sds, one for each level, at `scales` of shape (factors,)."""
    border_scales = scales[problem.border_factor]
    columns = np.column_stack(
        [
            problem.border_columns.toarray() * border_scales,
            problem.columns * problem.coefficient_sds(scales),
        ]
    )
    identity = np.eye(columns.shape[1])
    upper = qr_upper(np.vstack([whiten_blocks(problem, scales, columns), identity]))
    root = linalg.solve_triangular(upper, identity)
    border = np.linalg.norm(root[: len(border_scales)], axis=1) * border_scales
    sds = {k: border[problem.border_factor == k] for k in problem.border}

    weights, fitted, left = cell_precision(problem, scales), columns @ root, 0.0
    if problem.block is not None:
        codes = problem.codes(problem.block)
        members = indicators(codes).T
        given = 1 / (scales[problem.block] ** -2 + members @ weights)
        pulled = given[:, None] * (members @ (fitted * weights[:, None]))
        sds[problem.block] = np.sqrt(given + (pulled**2).sum(axis=1))
        fitted, left = fitted - pulled[codes], given[codes]
    fitted_variance = (fitted**2).sum(axis=1) + left
    for k in problem.per_cell:
        share = scales[k] ** 2 * weights
        variance = scales[k] ** 2 * np.maximum(1 - share, 0) + share**2 * fitted_variance
        sds[k] = np.sqrt(variance)[np.argsort(problem.codes(k))]
    return sds
