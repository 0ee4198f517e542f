"""The gap on a new set-up, and where its variance lies."""

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.engines.mixture import Mixture
from benchpost.engines.posterior import Posterior
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem


def extrapolated(problem: Problem) -> list[str]:
    """Return the descriptors and bases whose reference lies outside their measured range."""
    stated = (c for c in problem.coefficients if c.kind in ("descriptor", "basis"))
    outside = (c.basis or c.name for c in stated if not c.column.min() <= 0 <= c.column.max())
    return list(dict.fromkeys(outside))


def new_gap(posterior: Posterior, claim: Estimand) -> Mixture | None:
    """Return the true gap on a new set-up, or None if nothing was recorded that could be new."""
    new = claim.anew()
    return posterior.of(new) if new.fresh is not None or len(claim.problem.gaps) > 1 else None


def variance_shares(problem: Problem, posterior: Posterior) -> dict[str, Mixture]:
    parts = variance_parts(problem, posterior)
    total = sum(parts.values())
    return {name: Mixture(posterior.weights, part / total) for name, part in parts.items()}


def variance_parts(problem: Problem, posterior: Posterior) -> dict[str, Floats]:
    """Return each term's part of the variance among measured gaps, at each point."""
    parts: dict[str, Floats] = {}
    for j, coefficient in enumerate(problem.coefficients):
        if name := coefficient.basis:
            squares = posterior.scales[:, problem.normal_priors[2][j]] ** 2
            parts[name] = parts.get(name, 0) + squares * coefficient.column.var()
        elif np.ptp(coefficient.column) > 0:
            slope = posterior.coefficient(j)
            squares = slope.means**2 + (0 if slope.sds is None else slope.sds**2)
            parts[coefficient.name] = squares * coefficient.column.var()
    shifts = np.zeros(len(posterior.weights))
    for k, factor in enumerate(problem.factors):
        if factor.luck and k in problem.unknown and factor.codes is not None:
            shifts += posterior.scales[:, k] ** 2
        elif factor.codes is not None and factor.levels > 1:
            parts[factor.name] = posterior.scales[:, k] ** 2
    if problem.noise.any() and parts:
        measured = problem.noise.mean() * problem.noise_times(posterior.scales)
        parts["noise"] = parts.get("noise", 0) + measured + shifts
    return parts
