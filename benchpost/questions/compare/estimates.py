"""The gap on these cells, on this machine and on a new set-up, and where its variance lies."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from benchpost.arrays import Floats
from benchpost.engines.posterior import Mixture, Posterior
from benchpost.estimate import Estimate, FullEstimate
from benchpost.model.cell_noise import rounding_floor
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem
from benchpost.model.resolve import Resolved
from benchpost.questions.compare.unmeasured import one_way

_E = TypeVar("_E", bound=Estimate)


def headline(resolved: Resolved, interval: float) -> Estimate:
    """Return the observed mean gap. Only measurement noise makes it uncertain.

    With one run a cell, that is at most what the effects leave unexplained.
    """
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
    problem = resolved.problem
    for k in (k for k, factor in enumerate(problem.factors) if factor.name == "run"):
        shares = np.bincount(problem.codes(k)) / len(gaps.values)
        total = variance + gaps.run_sd**2 * float((shares**2).sum())
        variance, dof = total, dof * (total / variance) ** 2
    return Estimate.student(mean, float(np.sqrt(variance)), dof, interval)


def no_wider(narrow: _E, wide: FullEstimate) -> _E:
    """Trim a claim's interval to the width of a wider claim's, which pools more information."""
    if narrow.sd is None or narrow.lower is None or narrow.upper is None:
        return narrow
    width, sd = (wide.upper - wide.lower) * (1 - 1e-12), min(narrow.sd, wide.sd)
    if narrow.upper - narrow.lower <= width:
        return replace(narrow, sd=sd)
    least, most = max(narrow.lower, narrow.mean - width), min(narrow.upper - width, narrow.mean)
    lower = min(max(wide.lower, least), most)
    return replace(narrow, sd=sd, lower=lower, upper=lower + width)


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
    for k, factor in enumerate(problem.factors):
        if factor.codes is not None and factor.levels > 1:
            parts[factor.name] = posterior.scales[:, k] ** 2
    if problem.noise.any() and parts:
        parts["noise"] = parts.get("noise", 0) + np.full(
            len(posterior.weights), problem.noise.mean()
        )
    return parts
