"""The PyMC model of a linear-Gaussian problem.

Sampled one by one, the algorithm and the means of the other effects trade off along a funnel that
NUTS cannot follow. So the exchangeable effects are integrated out, and the coefficients are
sampled in units of their sd given the scales. Every number is `pm.Data`, so one compiled graph
serves every problem of the same `Structure`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import Interval

from benchpost.engines.mcmc.marginal import ARRAYS, Marginal, kernel_arrays
from benchpost.model.priors import CustomPrior, Prior, density
from benchpost.model.problem import Problem


@dataclass(frozen=True)
class Family:
    """A prior without its numbers. Only a tabulated one has `bounds` of its own."""

    name: str
    params: tuple[str, ...]
    bounded: bool
    bounds: tuple[float, float] | None = None

    @classmethod
    def of(cls, prior: Prior) -> "Family":
        bounds = density(prior).support()
        custom = bounds if isinstance(prior, CustomPrior) else None
        return cls(prior.name, tuple(_numbers(prior)), bool(np.isfinite(bounds).any()), custom)

    @staticmethod
    def numbers(name: str, prior: Prior) -> dict[str, Any]:
        return {f"{name}_{param}": value for param, value in _numbers(prior).items()}

    def variable(self, name: str, data: dict[str, Any], start: float) -> Any:
        if self.bounds is None:
            return getattr(pm, self.name)(name, **self._arguments(name, data))
        ends = [end if np.isfinite(end) else None for end in self.bounds]
        value = pm.Flat(name, default_transform=Interval(*ends), initval=start)
        pm.Potential(f"{name}_prior", self.logp(name, data, value))
        return value

    def logp(self, name: str, data: dict[str, Any], value: Any) -> Any:
        if self.bounds is not None:
            return _interpolate(value, **self._arguments(name, data))
        return pm.logp(getattr(pm, self.name).dist(**self._arguments(name, data)), value)

    def _arguments(self, name: str, data: dict[str, Any]) -> dict[str, Any]:
        return {param: data[f"{name}_{param}"] for param in self.params}


def _numbers(prior: Prior) -> Mapping[str, Any]:
    if isinstance(prior, CustomPrior):
        return {"points": prior.table.points, "log_density": prior.table.log_density}
    return prior.params


def _interpolate(value: Any, points: Any, log_density: Any) -> Any:
    points, log_density = pt.as_tensor(points), pt.as_tensor(log_density)
    at = pt.clip((points <= value).sum(), 1, points.shape[0] - 1)
    slope = (log_density[at] - log_density[at - 1]) / (points[at] - points[at - 1])
    return log_density[at - 1] + slope * (value - points[at - 1])


@dataclass(frozen=True)
class Structure:
    """All that the graph depends on. None is a coefficient's Normal prior."""

    scales: tuple[tuple[str, Family], ...]
    coefficients: tuple[tuple[str, Family | None], ...]
    known_scales: int
    ranking: bool

    @classmethod
    def of(cls, problem: Problem) -> "Structure":
        factors = [problem.factors[k] for k in problem.unknown]
        special = {
            c.name: Family.of(c.prior) for c in problem.non_normal if isinstance(c.prior, Prior)
        }
        return cls(
            tuple(
                (scale_name(f.name), Family.of(f.scale))
                for f in factors
                if isinstance(f.scale, Prior)
            ),
            tuple((c.name, special.get(c.name)) for c in problem.coefficients),
            len(problem.factors) - len(factors),
            problem.coefficients[0].kind == "method",
        )


def scale_name(factor: str) -> str:
    return f"{factor}_scale"


def graph_data(problem: Problem) -> dict[str, Any]:
    """Return the value of every `pm.Data` in the problem's graph."""
    known = [k for k in range(len(problem.factors)) if k not in problem.unknown]
    mean, sd, _ = problem.normal_priors
    units = np.where(sd > 0, sd, problem.spread)
    data = kernel_arrays(problem, problem.unknown + known, units)
    data |= {"spread": problem.spread, "prior_means": mean, "prior_sds": units}
    data["known_scales"] = np.array([problem.factors[k].scale for k in known], dtype=float)
    priors: dict[str, Any] = {scale_name(factor.name): factor.scale for factor in problem.factors}
    priors |= {coefficient.name: coefficient.prior for coefficient in problem.non_normal}
    for name, prior in priors.items():
        if isinstance(prior, Prior):
            data |= Family.numbers(name, prior)
    return data


def starting_values(problem: Problem) -> dict[str, float]:
    typical = problem.typical_scales
    values = {scale_name(problem.factors[k].name): float(typical[k]) for k in problem.unknown}
    return values | {
        c.name: m for c, m in zip(problem.coefficients, problem.normal_priors[0], strict=True)
    }


def build_collapsed(problem: Problem) -> pm.Model:
    structure, start = Structure.of(problem), starting_values(problem)
    with pm.Model() as model:
        data = {name: pm.Data(name, value) for name, value in graph_data(problem).items()}
        scales = scale_variables(structure, data, start)
        arrays = [data[name] for name in ARRAYS]
        log_evidence, _, moments, _ = Marginal()(scales, *arrays)
        pm.Potential("marginal_likelihood", log_evidence)
        _coefficients(structure, data, moments, start)
    return model


def scale_variables(structure: Structure, data: dict[str, Any], start: dict[str, float]) -> Any:
    scales = {name: family.variable(name, data, start[name]) for name, family in structure.scales}
    if not scales:
        return data["known_scales"] / data["spread"]
    known = [data["known_scales"][k] for k in range(structure.known_scales)]
    return pt.stack([scale / data["spread"] for scale in (*scales.values(), *known)])


def _coefficients(
    structure: Structure, data: dict[str, Any], moments: Any, start: dict[str, float]
) -> None:
    """Add the coefficients, each given the scales and the coefficients after it.

    The kernel takes every prior to be Normal. Any other is put right by its ratio to that Normal.
    """
    if structure.ranking:
        # One variable for each of many methods would take minutes to compile.
        z = pm.Normal("methods_z", shape=len(structure.coefficients))
        standard = moments[:, -1] + (moments[:, :-1] * z).sum(axis=1)
        pm.Deterministic("methods", data["prior_means"] + data["prior_sds"] * standard)
        return
    innovations: dict[int, Any] = {}
    for j, (name, family) in reversed(list(enumerate(structure.coefficients))):
        prior_mean, prior_sd = data["prior_means"][j], data["prior_sds"][j]
        centre = moments[j, -1] + sum(moments[j, i] * z for i, z in innovations.items())
        if family and family.bounded:
            # A whitened value would run into the prior's edge, so PyMC's own transform is used.
            standard = (family.variable(name, data, start[name]) - prior_mean) / prior_sd
            innovations[j] = (standard - centre) / moments[j, j]
            ratio = (standard**2 - innovations[j] ** 2) / 2 - pt.log(moments[j, j])
            pm.Potential(f"{name}_likelihood", ratio)
            continue
        innovations[j] = pm.Normal(f"{name}_z")
        standard = centre + moments[j, j] * innovations[j]
        value = pm.Deterministic(name, prior_mean + prior_sd * standard)
        if family:
            pm.Potential(f"{name}_prior", family.logp(name, data, value) + standard**2 / 2)
