"""How well the design separates the coefficients, at given scales."""

import numpy as np

from benchpost.basics.arrays import Floats, qr_upper
from benchpost.engines.analytic.covariance import Tiers
from benchpost.engines.arrangement import Arranged
from benchpost.model.problem import Problem


def singular_values(problem: Problem, scales: Floats) -> Floats:
    """Return the singular values of Σ^(-1/2) X Λ^(1/2), largest first, for X's free columns.

    Σ is the covariance of noise and exchangeable effects, and Λ the coefficients' prior variance.
    A direction with singular value s has its prior sd divided by √(1 + s²).
    """
    problem, free = Arranged.of(problem), problem.free
    # A basis is exchangeable, so its columns go with the border's, ahead of the others.
    columns, own = (
        np.roll(problem.columns, -free, 1),
        np.roll(problem.coefficient_sds(scales), -free),
    )
    sds = np.r_[scales[problem.border_factor], own]
    levels = len(sds) - free
    root = Tiers(problem, scales[None]).root(problem.beside_border(columns))[0]
    stacked = np.vstack([root * sds, np.eye(levels, len(sds))])
    # The rows under the border's in a QR factor are what is left once the border is integrated out.
    found = np.linalg.svd(qr_upper(stacked)[levels:, levels:], compute_uv=False)
    return np.pad(found, (0, free - len(found)))
