"""Priors as PyMC variables."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import Interval

from benchpost.model.effects import scale_name
from benchpost.model.priors import CustomPrior, Prior, density, median
from benchpost.model.problem import Problem
from benchpost.model.scale_prior import SCALE_DOF, Tie

# By name, the `pm.Data` that stand in for the priors' numbers. Without one, a number is constant.
Numbers = Mapping[str, Any]


def numbers(name: str, prior: Prior) -> dict[str, Any]:
    found: Mapping[str, Any] = prior.params
    if isinstance(prior, CustomPrior):
        found = {"points": prior.table.points, "log_density": prior.table.log_density}
    return {f"{name}_{param}": value for param, value in found.items()}


def tie_numbers(name: str, tie: Tie) -> dict[str, float]:
    return {f"{name}_{key}": value for key, value in vars(tie).items()}


def family(prior: Prior) -> Hashable:
    """Return all that a prior's graph depends on, once its numbers are data."""
    bounds = density(prior).support()
    return prior.name, *prior.params, *(bounds if prior.name == "Custom" else np.isfinite(bounds))


def variable(name: str, prior: Prior, data: Numbers) -> Any:
    if not isinstance(prior, CustomPrior):
        return getattr(pm, prior.name)(name, **_arguments(name, prior, data))
    ends = [end if np.isfinite(end) else None for end in prior.table.support()]
    return pm.CustomDist(
        name,
        logp=lambda value: logp(name, prior, data, value),
        random=lambda rng, size: prior.table.ppf(rng.random(size)),
        support_point=lambda rv, size: pt.constant(median(prior), dtype=rv.dtype),
        default_transform=None if ends == [None, None] else Interval(*ends),
    )


def logp(name: str, prior: Prior, data: Numbers, value: Any) -> Any:
    arguments = _arguments(name, prior, data)
    if not isinstance(prior, CustomPrior):
        return pm.logp(getattr(pm, prior.name).dist(**arguments), value)
    points, heights = map(pt.as_tensor, arguments.values())
    at = pt.clip((points <= value).sum(), 1, points.shape[0] - 1)
    slope = (heights[at] - heights[at - 1]) / (points[at] - points[at - 1])
    return heights[at - 1] + slope * (value - points[at - 1])


def _arguments(name: str, prior: Prior, data: Numbers) -> dict[str, Any]:
    found = numbers(name, prior).items()
    return {key[len(name) + 1 :]: data.get(key, value) for key, value in found}


def noise_times(problem: Problem, scales: list[Any]) -> Any:
    return 1.0 if problem.ratio is None else scales[problem.ratio] ** 2


def scale_variables(problem: Problem, data: Numbers, lean: bool = False) -> list[Any]:
    """Add the unknown scales, and return every factor's.

    A `lean` graph is never drawn from, so its mixtures are written out, which compiles faster.
    """
    names = [scale_name(factor.name) for factor in problem.factors]
    scales: list[Any] = [data.get(n, f.scale) for n, f in zip(names, problem.factors, strict=True)]
    joint = problem.scale_prior()
    for k, prior in joint.own.items():
        scales[k] = variable(names[k], prior, data)
    for k, tie in joint.tied.items():
        assert joint.anchor is not None
        per_cell, least, alone, unlike = (
            data.get(*one) for one in tie_numbers(names[k], tie).items()
        )
        tied = pt.sqrt((per_cell * scales[joint.anchor]) ** 2 + least**2)
        if lean:
            scales[k] = pm.HalfStudentT(names[k], nu=SCALE_DOF, sigma=alone)
            first, second = (1 + (scales[k] / width) ** 2 / SCALE_DOF for width in (tied, alone))
            ratio = alone / tied * (second / first) ** ((SCALE_DOF + 1) / 2)
            pm.Potential(f"{names[k]}_tie", pt.log(unlike + (1 - unlike) * ratio))
        else:
            parts = pm.HalfStudentT.dist(nu=SCALE_DOF, sigma=pt.stack([tied, alone]))
            scales[k] = pm.Mixture(names[k], w=pt.stack([1 - unlike, unlike]), comp_dists=parts)
    return scales
