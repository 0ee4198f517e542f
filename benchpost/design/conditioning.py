"""How well the design separates the coefficients, at given scales."""

import numpy as np

from benchpost.arrays import Floats, indicators, qr_upper
from benchpost.model.problem import Problem


def cell_precision(problem: Problem, scales: Floats) -> Floats:
    """Return 1 / (each cell's own variance): (..., factors) to (cells, ...)."""
    own = (scales[..., problem.per_cell] ** 2).sum(axis=-1)
    return 1 / np.add.outer(problem.noise, own)


def whiten_blocks(problem: Problem, scales: Floats, columns: Floats) -> Floats:
    """Return R `columns`, where R'R is the inverse covariance of noise, cells and blocks."""
    weights = cell_precision(problem, scales)
    if problem.block is not None:
        codes = problem.codes(problem.block)
        members = indicators(codes).T
        total = members @ weights
        means = members @ (columns * weights[:, None]) / total[:, None]
        kept = (1 + scales[problem.block] ** 2 * total) ** -0.5
        columns = columns - means[codes] + (kept[:, None] * means)[codes]
    return columns * np.sqrt(weights)[:, None]


def singular_values(problem: Problem, scales: Floats) -> Floats:
    """Return the singular values of Σ^(-1/2) X Λ^(1/2), largest first, one for each coefficient.

    Σ is the covariance of noise and exchangeable effects, and Λ the coefficients' prior variance.
    A direction with singular value s has its prior sd divided by √(1 + s²).
    """
    border = problem.border_columns.toarray() * scales[problem.border_factor]
    columns = np.column_stack([border, problem.columns * problem.coefficient_sds(scales)])
    levels = border.shape[1]
    stacked = np.vstack([whiten_blocks(problem, scales, columns), np.eye(levels, columns.shape[1])])
    # The rows under the border's in a QR factor are what is left once the border is integrated out.
    found = np.linalg.svd(qr_upper(stacked)[levels:, levels:], compute_uv=False)
    return np.pad(found, (0, len(problem.coefficients) - len(found)))
