"""A Gaussian problem whose posterior is close to that of a problem with heavy tails.

It only shapes the space that NUTS moves in. A poor one costs time, but cannot bias the draws.
"""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.basics.arrays import Floats, indicators, root_mean_square
from benchpost.engines.analytic.covariance import Covariance
from benchpost.engines.analytic.effects import effect_sds
from benchpost.engines.arrangement import Arranged
from benchpost.model.likelihoods import HeavyTails

_ROUNDS = 80


@dataclass(frozen=True, eq=False)
class StandIn:
    """Each effect is its `offset` plus the Gaussian `problem`'s. `scales` are a good start."""

    problem: Arranged
    offsets: dict[int, Floats]
    scales: Floats


def stand_in(problem: Arranged) -> StandIn:
    """Pull outlying effects and residuals in, until a Gaussian fit solves Student's equations."""
    factors, scales = problem.shared, problem.typical_scales
    offsets: dict[int, Floats] = {k: np.zeros(problem.factors[k].levels) for k in factors}
    if not isinstance(problem.likelihood, HeavyTails):
        return StandIn(problem, offsets, scales)
    nu, pseudo = problem.likelihood.nu, problem.gaps

    def weights(standard: Floats) -> Floats:
        return (nu + 1) / (nu + standard**2)

    for _ in range(_ROUNDS):
        prior_mean = problem.columns @ problem.normal_priors[0]
        solved = Covariance(problem, scales[None], True).solve((pseudo - prior_mean)[:, None])[:, 0]
        own = problem.noise + (scales[problem.per_cell] ** 2).sum()
        fitted = pseudo - own * solved
        residual = problem.gaps - fitted - sum(offsets[k][problem.codes(k)] for k in factors)
        sds, new = effect_sds(problem, scales), scales.copy()
        for k in factors:
            effect = offsets[k] + scales[k] ** 2 * (indicators(problem.codes(k)).T @ solved)
            weight = weights(effect / scales[k]) if k in problem.heavy else 1.0
            moved = effect * (1 - np.minimum(weight, 1)) - offsets[k]
            offsets[k], fitted = offsets[k] + moved, fitted - moved[problem.codes(k)]
            new[k] = root_mean_square(np.hypot(effect * np.sqrt(weight), sds[k]))
        weight = weights(residual / np.sqrt(own))
        for k in problem.per_cell:
            part = residual * scales[k] ** 2 / own
            new[k] = np.sqrt(np.mean(weight * part**2) + np.mean(sds[k] ** 2))
        pseudo = fitted + residual * np.minimum(weight, 1)
        # Few levels would drive a scale to zero, where the posterior has no mass.
        free = [k for k in problem.unknown if not problem.factors[k].luck]
        scales[free] = np.maximum(new, 0.02 * problem.spread)[free]
    return StandIn(replace(problem, gaps=pseudo), offsets, scales)
