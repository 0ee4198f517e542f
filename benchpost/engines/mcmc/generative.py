"""The problem as an ordinary PyMC model, which can be sampled forwards.

Each effect is written as m + r z, where m and r are roughly its posterior mean and sd given the
scales and the effects before it. The prior of z is the one that gives the effect its declared
prior, whatever m and r are. So they cannot change the model, and only spare NUTS the funnels.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import sparse

from benchpost.arrays import Floats, Ints, indicators
from benchpost.engines.mcmc import priors
from benchpost.model.likelihoods import HeavyTails
from benchpost.model.priors import Prior
from benchpost.model.resolve import Resolved


@dataclass(frozen=True, eq=False)
class _Effect:
    """A factor's effects, which have `codes`, or else coefficients. A lone one has no `dim`."""

    name: str
    columns: sparse.csr_array
    mean: float
    sd: Any
    dim: str | None = None
    codes: Ints | None = None
    nu: float | None = None

    @property
    def average(self) -> Floats:
        return self.columns.mean(axis=0)

    def total(self, values: Any) -> Any:
        """Return Z'`values`."""
        if self.codes is None:
            return (self.columns.T.toarray() * values).sum(axis=1)
        return pt.zeros(self.columns.shape[1])[self.codes].inc(values)

    def on_cells(self, values: Any) -> Any:
        if self.codes is None:
            return (self.columns.toarray() * values).sum(axis=1)
        return values[self.codes]


def build_generative(resolved: Resolved, observed: bool = True) -> pm.Model:
    problem = resolved.problem
    nu = problem.likelihood.nu if isinstance(problem.likelihood, HeavyTails) else None
    # A cell's own effect cannot be told from noise that is unknown, so it joins the noise.
    folded = [
        k
        for k in problem.per_cell
        if nu or len(problem.factors[k].keys) != 1 or not problem.noise.any()
    ]
    with pm.Model(coords={"cell": resolved.cell_names}) as model:
        scales = priors.scale_variables(problem, {})
        variance = pt.as_tensor(problem.noise) + sum(scales[k] ** 2 for k in folded)
        fitted = pt.zeros(len(problem.gaps))
        for one in problem.non_normal:
            assert isinstance(one.prior, Prior)
            fitted += one.column * priors.variable(one.variable, one.prior, {})
        effects = _effects(resolved, scales, folded, nu)
        for at, effect in enumerate(effects):
            drawn = _draw(effect, effects[at + 1 :], problem.gaps - fitted, 1 / variance)
            fitted += effect.on_cells(drawn)
        if (local := [(c.local, c.variable) for c in problem.coefficients if c.local])[1:]:
            pm.Deterministic("local", sum(weight * model[name] for weight, name in local))
        mean = pm.Deterministic("gap_mean", fitted, dims="cell")
        sd = pm.Deterministic("gap_sd", pt.sqrt(variance), dims="cell")
        gaps = pm.Data("measured_gap", problem.gaps, dims="cell")
        if observed:
            _family(nu)("gap", mu=mean, sigma=sd, observed=gaps, dims="cell")
    return model


def _family(nu: float | None) -> Any:
    return pm.Normal if nu is None else lambda name, **params: pm.StudentT(name, nu=nu, **params)


def _effects(
    resolved: Resolved, scales: list[Any], folded: list[int], nu: float | None
) -> list[_Effect]:
    """Return the effects in the order in which they are drawn, the most numerous last."""
    problem, model, effects = resolved.problem, pm.modelcontext(None), []
    means, sds, owners = problem.normal_priors
    for name, places in reversed(problem.variables.items()):
        one = problem.coefficients[j := places[0]]
        if one.basis:
            model.add_coord(one.basis, [problem.coefficients[at].name for at in places])
        if one not in problem.non_normal:
            columns = sparse.csr_array(problem.columns[:, places])
            sd = sds[j] if owners[j] < 0 else scales[owners[j]]
            effects.append(_Effect(name, columns, means[j], sd, one.basis))
    for k in sorted(set(problem.laid_out) - set(folded), key=lambda k: problem.factors[k].levels):
        factor, codes, tails = (
            problem.factors[k],
            problem.codes(k),
            nu if k in problem.heavy else None,
        )
        model.add_coord(factor.dim, factor.level_names)
        effects.append(
            _Effect(factor.variable, indicators(codes), 0.0, scales[k], factor.dim, codes, tails)
        )
    return effects


def _draw(effect: _Effect, later: list[_Effect], residual: Any, weights: Any) -> Any:
    """Add the effect. The gaps tell of it through their mean, and through their contrasts."""
    relative, average = weights / weights.mean(), effect.average
    level = (relative * residual).mean()
    of_level = 1 / weights.sum() + sum(one.sd**2 * (one.average @ one.average) for one in later)
    of_contrast = 1 / weights.mean()
    of_contrast += sum(one.sd**2 * load for one in later if (load := _load(effect, one)) > 1e-6)
    pull = effect.total(relative * (residual - level)) / of_contrast
    if effect.codes is None:
        centred = effect.columns.T.toarray() - average[:, None]
        precision = (centred**2 * relative).sum(axis=1) / of_contrast
    else:
        precision = effect.total(relative) / of_contrast
    turned = effect.codes is not None and effect.nu is None
    if turned:
        # The levels' mean is far less certain than their contrasts, so it gets an axis to itself.
        first = np.eye(1, len(average))[0]
        average = first / np.sqrt(len(average))
        pull, precision = (1 - first) * _reflect(pull, len(first)), (1 - first) * precision
    variance = 1 / (precision + average**2 / of_level + effect.sd**-2)
    m = (pull + average * level / of_level + effect.mean / effect.sd**2) * variance
    m, r = (m, pt.sqrt(variance)) if effect.dim else (m[0], pt.sqrt(variance[0]))
    z = _family(effect.nu)(
        f"{effect.name}_z",
        mu=(effect.mean - m) / r,
        sigma=effect.sd / r,
        shape=average.shape if effect.dim else (),
    )
    value = m + r * z
    value = _reflect(value, len(average)) if turned else value
    return pm.Deterministic(effect.name, value, dims=effect.dim)


def _load(effect: _Effect, other: _Effect) -> float:
    """Return how many times the `other`'s variance blurs a typical contrast of `effect`."""
    cells, a, b = effect.columns.shape[0], effect.average, other.average
    size = effect.columns.power(2).sum() - cells * a @ a
    if other.codes is None or size <= 1e-9 * effect.columns.power(2).sum():
        return 0.0
    shared = other.columns.T @ effect.columns
    return (
        shared.power(2).sum() - 2 * cells * b @ (shared @ a) + cells**2 * (a @ a) * (b @ b)
    ) / size


def _reflect(values: Any, size: int) -> Any:
    """Swap the first axis with the direction of the mean, which leaves a Normal prior as it is."""
    normal = np.eye(1, size)[0] - size**-0.5
    normal /= np.linalg.norm(normal) or 1
    return values - 2 * normal * (normal * values).sum()
