"""The gap on these cells, on this machine and on a new set-up, and where its variance lies."""

from dataclasses import replace

import numpy as np
from scipy import sparse, special

from benchpost.basics.arrays import Floats
from benchpost.basics.estimate import Estimate
from benchpost.engines.posterior import Mixture, Posterior
from benchpost.model.cell_noise import rounding_floor
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem
from benchpost.questions.compare.surface import Surface
from benchpost.questions.compare.unmeasured import one_way

_GOLDEN = (5**0.5 - 1) / 2


def headline(surface: Surface, interval: float) -> Estimate:
    """Return the observed mean gap. Only measurement noise makes it uncertain.

    With one run a cell, that is at most what the effects leave unexplained.
    """
    resolved = surface.resolved
    gaps, noise, residual = resolved.gaps, resolved.noise, resolved.residual
    mean = float(gaps.values.mean())
    if noise.source is not None:
        variance, dof = noise.mean_variance, noise.mean_dof
    elif gaps.run_noise is not None and one_way(resolved):
        variance, dof = float(rounding_floor(gaps).mean()) / len(gaps.values), np.inf
    elif residual.dof > 0 and not resolved.exact:
        dof = residual.dof
        variance = float((residual.values**2).sum()) / dof / len(gaps.values)
    else:
        return Estimate(mean, None, None, None)
    if not surface.luck:
        return Estimate.student(mean, float(np.sqrt(variance)), dof, interval)
    posterior, cells = surface.steadiest, len(gaps.values)
    loads = surface.luck_loads(sparse.csr_array(np.full((1, cells), 1 / cells)))[0]
    shifts = posterior.scales[:, surface.luck] ** 2 @ loads
    if not np.ptp(shifts):
        total = variance + float(shifts[0])
        return Estimate.student(mean, np.sqrt(total), dof * (total / variance) ** 2, interval)
    # Student's t is a normal whose precision has a gamma distribution.
    evenly = (np.arange(len(shifts)) * _GOLDEN + 0.5 / len(shifts)) % 1
    variances = variance * min(dof, 1e6) / special.chdtri(min(dof, 1e6), evenly) + shifts
    found = Estimate.of(Mixture(posterior.weights, mean + 0 * shifts, np.sqrt(variances)), interval)
    return replace(found, mean=mean, sd=float(np.sqrt(variance + posterior.weights @ shifts)))


def extrapolated(problem: Problem) -> list[str]:
    """Return the descriptors and bases whose reference lies outside their measured range."""
    stated = (c for c in problem.coefficients if c.kind in ("descriptor", "basis"))
    outside = (c.basis or c.name for c in stated if not c.column.min() <= 0 <= c.column.max())
    return list(dict.fromkeys(outside))


def new_gap(posterior: Posterior, claim: Estimand) -> Mixture | None:
    """Return the true gap on a new set-up, or None if nothing was recorded that could be new."""
    new = claim.anew()
    return posterior.of(new) if new.fresh or len(claim.problem.gaps) > 1 else None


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
        if factor.luck and k in problem.unknown:
            shifts += posterior.scales[:, k] ** 2
        elif factor.codes is not None and factor.levels > 1:
            parts[factor.name] = posterior.scales[:, k] ** 2
    if problem.noise.any() and parts:
        parts["noise"] = parts.get("noise", 0) + problem.noise.mean() + shifts
    return parts
