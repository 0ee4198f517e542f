"""How much the data narrowed each latent: 1 − posterior sd / prior sd."""

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.engines.analytic.effects import effect_sds
from benchpost.engines.mixture import Mixture
from benchpost.engines.posterior import Posterior
from benchpost.model.priors import ONE_SD, Prior, half_width, prior_sd
from benchpost.model.problem import Problem


def contraction(prior: Prior, posterior: Mixture) -> float:
    """Where the prior has no sd, compare the central 68% intervals instead."""
    if (sd := prior_sd(prior)) is not None:
        return 1 - posterior.sd / sd
    lower, upper = map(posterior.quantile, ONE_SD)
    return 1 - (upper - lower) / 2 / half_width(prior)


def median_scales(problem: Problem, posterior: Posterior) -> Floats:
    return problem.all_scales(np.array([posterior.scale(k).quantile(0.5) for k in problem.unknown]))


def effect_contractions(problem: Problem, posterior: Posterior) -> dict[str, float]:
    """Return each term's contraction: for a factor, its median level's at the median scales."""
    scales = median_scales(problem, posterior)
    found = {
        c.name: contraction(c.prior, posterior.coefficient(j))
        if isinstance(c.prior, Prior)
        else 1 - posterior.coefficient(j).sd / float(np.sqrt(_mean_square(problem, posterior, j)))
        for j, c in enumerate(problem.coefficients)
    }
    for places in problem.variables.values():
        if name := problem.coefficients[places[0]].basis:
            found[name] = float(np.median([found[problem.coefficients[j].name] for j in places]))
    for k, levels in effect_sds(problem, scales).items():
        found[problem.factors[k].name] = 1 - float(np.median(levels) / scales[k])
    return found


def _mean_square(problem: Problem, posterior: Posterior, coefficient: int) -> float:
    owner = problem.normal_priors[2][coefficient]
    return float(posterior.weights @ posterior.scales[:, owner] ** 2)


def scale_contraction(problem: Problem, posterior: Posterior, scales: Floats, factor: int) -> float:
    """A tied scale is compared with its prior at the other `scales`, by its central interval."""
    joint, found = problem.scale_prior(), posterior.scale(factor)
    if factor in joint.own:
        return contraction(joint.own[factor], found)
    lower, upper = map(found.quantile, ONE_SD)
    return 1 - (upper - lower) / float(np.ptp(joint.quantiles(factor, scales, np.array(ONE_SD))))
