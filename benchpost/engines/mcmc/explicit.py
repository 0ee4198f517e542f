"""The PyMC model of a problem whose effects cannot be integrated out.

Every effect is a variable. Each is written as its mean plus z times its sd, under a Gaussian
stand-in and given the scales and the effects above it. The z are then nearly independent standard
normals, whether the data or the prior has the upper hand, and no funnel remains.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from benchpost.engines.arrangement import Arranged
from benchpost.engines.mcmc import priors
from benchpost.engines.mcmc.collapsed import coefficient_variables, graph_data, marginal, whitened
from benchpost.engines.mcmc.stand_in import StandIn, stand_in
from benchpost.model.likelihoods import HeavyTails, PassFail
from benchpost.model.priors import Prior


def build_explicit(problem: Arranged) -> pm.Model:
    near = stand_in(problem)
    data = graph_data(near.problem)
    data["owners"][-1] += len(problem.border_factor)  # the border's moments are wanted too
    with pm.Model() as model:
        constants = {name: pt.as_tensor(value) for name, value in data.items()}
        scales = priors.scale_variables(problem, constants)
        for k in (k for k in problem.scale_prior().own if problem.factors[k].default):
            model.set_initval(scales[k], near.scales[k])
        moments = marginal(scales, constants)[2]
        fitted, effects = _top(problem, constants, moments, scales)
        own = sum((scales[k] ** 2 for k in problem.per_cell), pt.as_tensor(0.0))
        effects |= _nested(near.problem, near.problem.gaps - fitted, own, scales)
        fitted += sum(effects[k][problem.codes(k)] for k in problem.nested)
        fitted += _priors(problem, near, effects, scales)
        if isinstance(problem.likelihood, HeavyTails):
            noise = problem.noise if np.ptp(problem.noise) else problem.noise[0]
            sigma = pt.sqrt(own + noise * priors.noise_times(problem, scales))
            pm.StudentT(
                "gap", nu=problem.likelihood.nu, mu=fitted, sigma=sigma, observed=problem.gaps
            )
        elif isinstance(problem.likelihood, PassFail):
            if problem.per_cell:
                fitted = _exchangeable("cell", fitted, own, problem.gaps, problem.noise)
            _counts(problem.likelihood, fitted)
    return model


def _shifted(name: str, mean: Any, sd: Any, size: int) -> Any:
    pm.Potential(f"{name}_jacobian", pt.log(sd).sum())
    return mean + sd * whitened(name, size)


def _top(
    problem: Arranged, data: dict[str, Any], moments: Any, scales: list[Any]
) -> tuple[Any, dict[int, Any]]:
    """Add the coefficients and the border's effects, and return their sum on each cell."""
    levels = len(problem.border_factor)
    size = levels + len(problem.coefficients)
    pm.Potential("top_jacobian", pt.log(moments[np.arange(size), np.arange(size)]).sum())
    top = moments[:, -1] + (moments[:, :-1] * whitened("top", size)).sum(axis=1)
    fitted = pt.zeros(len(problem.gaps))
    values = data["prior_means"] + data["prior_sds"] * top[levels:]
    for name, j in coefficient_variables(problem).items():
        first = problem.variables[name][0]
        if isinstance(prior := problem.coefficients[first].prior, Prior):
            logp = priors.logp(name, prior, {}, values[j])
        else:
            logp = pm.logp(pm.Normal.dist(0, scales[problem.normal_priors[2][first]]), values[j])
        pm.Potential(f"{name}_prior", logp.sum())
        fitted += (problem.columns[:, problem.variables[name]] * values[j]).sum(axis=1)
        pm.Deterministic(name, values[j])
    effects = {
        k: top[np.flatnonzero(problem.border_factor == k)] * problem.spread for k in problem.border
    }
    return fitted + sum(effects[k][problem.codes(k)] for k in problem.border), effects


def _nested(problem: Arranged, residual: Any, own: Any, scales: list[Any]) -> dict[int, Any]:
    """Add the nested factors' effects, from the outside in."""
    parents = [problem.codes(k) for k in problem.nested[:1]]
    parents += [problem.parents(*problem.nested)] if problem.nested[1:] else []
    weights, tiers = 1 / (problem.noise * priors.noise_times(problem, scales) + own), []
    for k, codes in zip(problem.nested, parents, strict=True):
        zeros = pt.zeros(problem.factors[k].levels)
        total = zeros[codes].inc(weights)
        residual = zeros[codes].inc(weights * residual) / total
        weights = 1 / (scales[k] ** 2 + 1 / total)
        tiers.append((k, residual, scales[k] ** 2 * weights, total))
    effects: dict[int, Any] = {}
    for k, mean, kept, total in reversed(tiers):
        above = sum(effect[parents[1]] for effect in effects.values())
        factor = problem.factors[k]
        effects[k] = _shifted(
            factor.name, kept * (mean - above), pt.sqrt(kept / total), factor.levels
        )
    return effects


def _priors(problem: Arranged, near: StandIn, effects: dict[int, Any], scales: list[Any]) -> Any:
    """Give the effects their offsets and priors. Return the offsets' sum on each cell."""
    for k, effect in effects.items():
        name = problem.factors[k].name
        prior = pm.Normal.dist(0, scales[k])
        if isinstance(problem.likelihood, HeavyTails) and k in problem.heavy:
            prior = pm.StudentT.dist(nu=problem.likelihood.nu, sigma=scales[k])
        value = pm.Deterministic(problem.factors[k].variable, effect + near.offsets[k])
        pm.Potential(f"{name}_effects_prior", pm.logp(prior, value).sum())
    return sum(near.offsets[k][problem.codes(k)] for k in effects)


def _exchangeable(name: str, mean: Any, variance: Any, rough: Any, rough_variance: Any) -> Any:
    """Return Normal(mean, variance) values, of which there are `rough` estimates."""
    kept = variance / (variance + rough_variance)
    offset = _shifted(name, kept * (rough - mean), pt.sqrt(kept * rough_variance), len(rough))
    pm.Potential(
        f"{name}_values_prior", pm.logp(pm.Normal.dist(0, pt.sqrt(variance)), offset).sum()
    )
    return mean + offset


def _counts(likelihood: PassFail, gaps: Any) -> None:
    rough, variance = likelihood.rough_levels()
    # A logistic prior makes every share equally likely.
    levels = pm.Logistic("typical_level", initval=rough.mean()) + np.zeros(len(rough))
    if len(rough) > 1:
        # Learning from each other keeps many small cells from each being pulled towards a half.
        spread = pm.HalfNormal("level_spread", 1.5)
        levels = _exchangeable("level", levels, spread**2, rough, variance)
    chances = likelihood.chances(gaps, pt.sigmoid(pm.Deterministic("levels", levels)))
    first, second = (pt.clip(chance, 1e-14, 1 - 1e-14) for chance in chances)
    hits, trials = likelihood.outcomes.hits, likelihood.outcomes.trials
    # A paper's rounded accuracies give counts that are not whole, which pm.Binomial refuses.
    logp = hits[0] * pt.log(first) + hits[1] * pt.log(second)
    if likelihood.outcomes.paired:
        logp += (trials[0] - hits.sum(axis=0)) * pt.log(pt.maximum(1 - first - second, 1e-14))
    else:
        logp += (trials[0] - hits[0]) * pt.log1p(-first) + (trials[1] - hits[1]) * pt.log1p(-second)
    pm.Potential("counts", (logp + pt.log(likelihood.slope(gaps))).sum())
