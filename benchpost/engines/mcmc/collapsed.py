"""The fast PyMC model of a linear-Gaussian problem, for what `direct` cannot sample.

Sampled one by one, the algorithm and the means of the other effects trade off along a funnel that
NUTS cannot follow. So the exchangeable effects are integrated out, and the coefficients are
sampled in units of their sd given the scales. Every number is `pm.Data`, so one compiled graph
serves every problem of the same `structure`.

A `lean` model also integrates out the basis weights, and all coefficients of many methods.
`Direct.completed` draws them afterwards.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from benchpost.engines.arrangement import Arranged
from benchpost.engines.mcmc import priors
from benchpost.engines.mcmc.arrays import ARRAYS, kernel_arrays, units_of, without_weights
from benchpost.engines.mcmc.marginal import Marginal
from benchpost.model.effects import scale_name
from benchpost.model.priors import Prior, density
from benchpost.model.problem import Problem


def _sampled(problem: Problem, lean: bool) -> int:
    """Return how many coefficients NUTS samples. They come first."""
    return problem.free * (problem.methods == 1) if lean else len(problem.normal_priors[0])


def coefficient_variables(problem: Problem, lean: bool = False) -> dict[str, int | slice]:
    """Return each variable's place in θ. One for each of many would take minutes to compile."""
    count = _sampled(problem, lean)
    return {
        name: slice(at[0], at[-1] + 1) if at[0] >= problem.free else at[0]
        for name, at in problem.variables.items()
        if at[0] < count
    }


def _special_priors(problem: Problem) -> dict[str, Prior]:
    """Return the priors that the kernel does not apply, by their variables."""
    own = problem.scale_prior().own
    found = {scale_name(problem.factors[k].name): prior for k, prior in own.items()}
    return found | {c.variable: c.prior for c in problem.non_normal if isinstance(c.prior, Prior)}


def structure(problem: Problem) -> Hashable:
    """Return all that the lean graph depends on."""
    return (
        tuple((name, priors.family(prior)) for name, prior in _special_priors(problem).items()),
        repr(coefficient_variables(problem, lean=True)),
        tuple(factor.name for factor in problem.factors),
        tuple(problem.scale_prior().tied),
    )


def graph_data(problem: Arranged, lean: bool = False) -> dict[str, Any]:
    """Return the value of every `pm.Data` in the problem's graph."""
    mean, units, data = problem.normal_priors[0], units_of(problem), kernel_arrays(problem)
    if (count := _sampled(problem, lean)) < len(mean):
        data = without_weights(data, count)[0]
    data |= {"scale_units": problem.scale_units, "prior_means": mean, "prior_sds": units}
    for name, prior in _special_priors(problem).items():
        data |= priors.numbers(name, prior)
    for k, tie in problem.scale_prior().tied.items():
        data |= priors.tie_numbers(scale_name(problem.factors[k].name), tie)
    known = (factor for factor in problem.factors if isinstance(factor.scale, float))
    return data | {scale_name(factor.name): factor.scale for factor in known}


def starting_values(problem: Problem) -> dict[str, float]:
    names = (scale_name(factor.name) for factor in problem.factors)
    values = dict(zip(names, problem.typical_scales, strict=True))
    means = problem.normal_priors[0]
    return values | {c.variable: means[j] for j, c in enumerate(problem.coefficients)}


def marginal(scales: list[Any], data: priors.Numbers) -> Any:
    standard = pt.stack(scales) / data["scale_units"] if scales else np.empty(0)
    return Marginal()(standard, *(data[name] for name in ARRAYS))


def whitened(name: str, size: int | None = None) -> Any:
    """Return a variable that only means something given the data.

    Flat makes forward sampling raise, and an initial value does the same for `pm.do`.
    """
    return pm.Flat(f"{name}_z", shape=size or (), initval=np.zeros(size or ()))


def build_collapsed(problem: Arranged, lean: bool = False) -> pm.Model:
    with pm.Model() as model:
        data = {name: pm.Data(name, value) for name, value in graph_data(problem, lean).items()}
        log_evidence, _, moments, _ = marginal(priors.scale_variables(problem, data, lean), data)
        log_density = _coefficients(problem, data, moments, lean)
        pm.Potential("marginal_likelihood", log_evidence + log_density)
        if not model.free_RVs:
            pm.Normal("idle")  # NUTS needs something to sample
    return model


def _coefficients(problem: Problem, data: priors.Numbers, moments: Any, lean: bool) -> Any:
    """Add the coefficients, each given the scales and those after it. Return their log density.

    The kernel takes every prior to be Normal. Any other is put right by its ratio to that Normal.
    """
    later: list[tuple[int | slice, Any]] = []
    special, total = _special_priors(problem), 0
    for name, j in reversed(coefficient_variables(problem, lean).items()):
        mean, sd, prior = data["prior_means"][j], data["prior_sds"][j], special.get(name)
        centre = moments[j, -1] + sum(_times(moments[j, i], z) for i, z in later)
        if prior and np.isfinite(density(prior).support()).any():
            # A whitened value would run into the prior's edge, so PyMC's own transform is used.
            standard = (priors.variable(name, prior, data) - mean) / sd
            z = (standard - centre) / moments[j, j]
            total += standard**2 / 2 - pt.log(moments[j, j])
        else:
            z = whitened(name, j.stop - j.start if isinstance(j, slice) else None)
            standard = centre + _times(moments[j, j], z)
            value = pm.Deterministic(name, mean + sd * standard)
            total += priors.logp(name, prior, data, value) + standard**2 / 2 if prior else 0
        later.append((j, z))
        total -= (z**2).sum() / 2
    return total


def _times(matrix: Any, z: Any) -> Any:
    return (matrix * z).sum(axis=-1) if z.ndim else matrix * z
