"""The problem as an ordinary PyMC model, which can be sampled forwards.

Each effect is written as m + r z, where m and r are roughly its posterior mean and sd given the
scales and the effects before it. The prior of z is the one that gives the effect its declared
prior, whatever m and r are. So they cannot change the model, and only spare NUTS the funnels.
For the prior Normal(0, s), that is z ~ Normal(−m/r, s/r). This is why the graph has arrows between
effects that are independent before the gaps are seen.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, indicators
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

    def on_cells(self, values: Any) -> Any:
        return _times(self.columns.toarray(), values) if self.codes is None else values[self.codes]


@dataclass(frozen=True, eq=False)
class _Evidence:
    """The gaps, their `weights` with mean 1, and the `variance` of a cell of average weight."""

    gaps: Floats
    weights: Floats
    variance: Any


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
        own = sum(scales[k] ** 2 for k in folded)
        drawn: list[tuple[_Effect, Any]] = []
        for one in problem.non_normal:
            assert isinstance(one.prior, Prior)
            effect = _Effect(one.variable, sparse.csr_array(one.column[:, None]), 0.0, None)
            drawn.append((effect, priors.variable(one.variable, one.prior, {})))
        effects, evidence = _effects(resolved, scales, folded, nu), _evidence(resolved, folded, own)
        for at, effect in enumerate(effects):
            drawn.append((effect, _draw(effect, drawn, effects[at + 1 :], evidence)))
        # Only the gaps read the named effects, so `pm.do` on one leaves the others as they were.
        for effect, values in drawn[len(problem.non_normal) :]:
            pm.Deterministic(effect.name, values, dims=effect.dim)
        fitted = sum(effect.on_cells(model[effect.name]) for effect, _ in drawn)
        if (local := [(c.local, c.variable) for c in problem.coefficients if c.local])[1:]:
            pm.Deterministic("local", sum(weight * model[name] for weight, name in local))
        mean = pm.Deterministic("gap_mean", fitted, dims="cell")
        # One of PyTensor's rewrites fails aloud on a vector of equal constants.
        noise = problem.noise if np.ptp(problem.noise) else problem.noise[0]
        sd = pt.sqrt(noise * priors.noise_times(problem, scales) + own)
        sd = pm.Deterministic("gap_sd", pt.broadcast_to(sd, problem.gaps.shape), dims="cell")
        gaps = pm.Data("measured_gap", problem.gaps, dims="cell")
        if observed:
            _family(nu)("gap", mu=mean, sigma=sd, observed=gaps, dims="cell")
    return model


def _family(nu: float | None) -> Any:
    return pm.Normal if nu is None else lambda name, **params: pm.StudentT(name, nu=nu, **params)


def _evidence(resolved: Resolved, folded: list[int], own: Any) -> _Evidence:
    """Weigh the cells at a rough value of their `own` variance, which keeps the graph small."""
    problem, residual = resolved.problem, resolved.residual
    rough = (residual.values**2).sum() / residual.dof if residual.dof else problem.spread**2
    rough = max(rough - problem.noise.mean(), np.median(problem.noise)) or problem.spread**2
    rough = rough if set(folded) & set(problem.unknown) else own
    weights = 1 / (problem.noise + rough)
    return _Evidence(
        problem.gaps, weights / weights.mean(), max(1 / weights.mean() - rough, 0) + own
    )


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


def _draw(
    effect: _Effect, earlier: list[tuple[_Effect, Any]], later: list[_Effect], evidence: _Evidence
) -> Any:
    """Return the effect. The gaps tell of it through their mean, and through their contrasts."""
    weights, columns, size = evidence.weights, effect.columns, effect.columns.shape[1]
    cells, turned = len(weights), effect.codes is not None and effect.nu is None
    average, precision = weights @ columns / cells, weights @ columns.power(2)
    precision = precision if effect.codes is not None else (precision - cells * average**2).clip(0)
    first = np.eye(1, size)[0] * turned

    def seen(table: sparse.csr_array) -> tuple[Floats, Floats]:
        """Return the mean of `table`'s columns, and their pull on this effect's contrasts."""
        mean, whole = weights @ table / cells, ((columns.T * weights) @ table).toarray()
        pull = whole - cells * np.outer(average, mean)
        pull = (1 - first)[:, None] * _reflect(pull.T, size).T if turned else pull
        return mean[None], pull * (np.abs(pull) > 1e-10 * np.abs(whole).max())

    level, pull = (one[:, 0] for one in seen(sparse.csr_array(evidence.gaps[:, None])))
    for other, values in earlier:
        of_mean, on_contrasts = seen(other.columns)
        level = level - _times(of_mean, values)
        pull = pull - _times(on_contrasts, values) if on_contrasts.any() else pull
    of_level = evidence.variance / cells + sum(o.sd**2 * (o.average @ o.average) for o in later)
    loads = ((other, _load(effect, other)) for other in later)
    of_contrast = evidence.variance + sum(o.sd**2 * load for o, load in loads if load > 1e-6)
    # The levels' mean is far less certain than their contrasts, so it gets the first axis.
    along = first / np.sqrt(size) if turned else average
    variance = 1 / ((1 - first) * precision / of_contrast + along**2 / of_level + effect.sd**-2)
    m = (pull / of_contrast + along * level / of_level + effect.mean / effect.sd**2) * variance
    m, r = (m, variance**0.5) if effect.dim else (m[0], variance[0] ** 0.5)
    z = _family(effect.nu)(
        f"{effect.name}_z",
        mu=(effect.mean - m) / r,
        sigma=effect.sd / r,
        shape=size if effect.dim else (),
    )
    value = m + r * z
    return _reflect(value, size) if turned else value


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


def _times(matrix: Floats, values: Any) -> Any:
    return (matrix * values).sum(axis=1) if values.ndim else matrix[:, 0] * values


def _reflect(values: Any, size: int) -> Any:
    """Swap the first axis with the direction of the mean, which leaves a Normal prior as it is."""
    normal = np.eye(1, size)[0] - size**-0.5
    normal /= np.linalg.norm(normal) or 1
    return values - 2 * normal * (normal * values).sum(axis=-1, keepdims=True)
