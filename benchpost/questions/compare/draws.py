"""A fit's draws with their names, in the groups that ArviZ knows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from scipy import stats

from benchpost.arrays import Floats, group_rows
from benchpost.engines.analytic import effects
from benchpost.engines.fitting import Analysis
from benchpost.engines.posterior import Posterior
from benchpost.errors import InputError
from benchpost.model.likelihoods import PassFail
from benchpost.model.priors import Prior, density
from benchpost.model.problem import Problem
from benchpost.model.scale_prior import ScalePrior
from benchpost.text import visible

MAX_VALUES = 100_000_000
MAX_WORK = 20_000_000_000
_PRIOR_DRAWS = 1000
# ArviZ's names for nutpie's statistics.
_STATS = {"logp": "lp", "depth": "tree_depth", "mean_tree_accept": "acceptance_rate"}


@dataclass(frozen=True, eq=False)
class Draws:
    """Each part has its own random stream, so none depends on which were asked for before."""

    analysis: Analysis

    @property
    def problem(self) -> Problem:
        return self.analysis.resolved.problem

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.analysis.sampler.seed, stream])

    @cached_property
    def posterior(self) -> Posterior:
        sampler = self.analysis.sampler
        return self.analysis.posterior.drawn(sampler.chains, sampler.draws, self._rng(0))

    @cached_property
    def prior(self) -> Posterior:
        problem, rng = self.problem, self._rng(1)
        scales = ScalePrior(problem).draw(_PRIOR_DRAWS, rng)
        means = problem.coefficient_sds(scales) * rng.standard_normal(
            (_PRIOR_DRAWS, len(problem.coefficients))
        )
        for j, coefficient in enumerate(problem.coefficients):
            if isinstance(coefficient.prior, Prior):
                means[:, j] = density(coefficient.prior).ppf(rng.random(_PRIOR_DRAWS))
        return Posterior("prior", np.full(_PRIOR_DRAWS, 1 / _PRIOR_DRAWS), scales, means, None, 1)

    @cached_property
    def effects(self) -> dict[int, Floats]:
        """Each factor's effects, of shape (levels, draws)."""
        problem = self.problem
        if problem.likelihood:
            return {
                k: self._sampled(f"{problem.factors[k].name}_effects") for k in self.named_factors
            }
        if self._work > MAX_WORK:
            raise InputError(
                "Drawing the effects of so large a design would take hours.\n"
                "Fit again with fewer draws, or fit a part of the table."
            )
        return effects.draw_effects(problem, self.posterior, self.named_factors, self._rng(2))

    @property
    def _work(self) -> int:
        """Each draw of the effects passes over every cell for every level of the border."""
        problem = self.problem
        levels = 0 if problem.likelihood else len(problem.border_factor)
        return len(problem.gaps) * levels * len(self.posterior.weights)

    def _sampled(self, name: str) -> Floats:
        return self.posterior.variables[name].reshape(len(self.posterior.weights), -1).T

    @property
    def named_factors(self) -> list[int]:
        """The factors worth a draw for each level: all but the cells' own effects and noise."""
        factors = self.problem.factors
        if self.problem.likelihood:
            return sorted(self.problem.nested + self.problem.border)
        return [
            k
            for k, factor in enumerate(factors)
            if factor.codes is not None
            and (len(factor.keys) == 1 or k not in self.problem.per_cell)
        ]

    def level_names(self, factor: int | None = None) -> list[str]:
        """Return the names of a factor's levels, or of the cells."""
        labels = self.analysis.resolved.gaps.labels
        if factor is not None:
            _, member = group_rows([self.problem.codes(factor)], len(labels))
            labels = labels[list(self.problem.factors[factor].keys)].iloc[member]
        return [visible(" on ".join(row)) or "all" for row in labels.to_numpy()]

    def groups(self) -> dict[str, xr.Dataset]:
        problem, draws = self.problem, self.posterior
        posterior = self._latents(draws)
        levels = sum(problem.factors[k].levels for k in self.named_factors)
        if levels * len(draws.weights) <= MAX_VALUES and self._work <= MAX_WORK:
            for k, values in self.effects.items():
                name = _safe(problem.factors[k].name)
                dim = {"cell": "combination"}.get(name, name)
                posterior[f"{name}_effect"] = _labelled(values.T, draws, {dim: self.level_names(k)})
        for name, dims in draws.dims.items():
            values = draws.variables[name]
            posterior[_safe(name)] = _labelled(values.reshape(-1, *values.shape[2:]), draws, dims)
        statistics = {
            _STATS.get(name, name): _labelled(values.ravel(), draws)
            for name, values in draws.sample_stats.items()
        }
        cell = {"cell": self.level_names()}
        return {
            "posterior": posterior,
            "sample_stats": xr.Dataset(statistics),
            "prior": self._latents(self.prior),
            "observed_data": xr.Dataset({"gap": ("cell", problem.gaps)}, cell),
            "constant_data": xr.Dataset({"noise_sd": ("cell", np.sqrt(problem.noise))}, cell),
        }

    def predictive(self) -> dict[str, xr.Dataset]:
        """Return gaps on the same workloads and machines, with new noise and cell effects."""
        self._check_size()
        problem, rng = self.problem, self._rng(3)
        factors = problem.nested + problem.border
        unfitted = effects.prior_effects(problem, self.prior.scales, factors, rng)
        groups = {}
        for name, draws, found in (
            ("prior", self.prior, unfitted),
            ("posterior", self.posterior, self.effects),
        ):
            gaps = self._fitted(draws, found)
            if isinstance(counts := problem.likelihood, PassFail):
                gaps += effects.scatter(
                    replace(problem, noise=0 * problem.noise), draws.scales, rng
                )
                levels = (
                    rng.logistic(size=gaps.shape) if name == "prior" else self._sampled("levels")
                )
                gaps = counts.draw_gaps(gaps, levels, rng)
            else:
                gaps += effects.scatter(problem, draws.scales, rng)
            groups[f"{name}_predictive"] = self._of_cells(gaps, draws)
        return groups

    def log_likelihood(self) -> dict[str, xr.Dataset]:
        self._check_size()
        problem, draws = self.problem, self.posterior
        if isinstance(problem.likelihood, PassFail):
            raise InputError(
                "LOO is not available for a binomial likelihood.\nUse the default model."
            )
        if problem.likelihood:
            sds = effects.own_sds(problem, draws.scales)
            fitted = self._fitted(draws, self.effects)
            values = stats.t.logpdf(problem.gaps[:, None], problem.likelihood.nu, fitted, sds)
        else:
            values = effects.log_likelihood(problem, draws)
        return {"log_likelihood": self._of_cells(values, self.posterior)}

    def _fitted(self, draws: Posterior, found: dict[int, Floats]) -> Floats:
        problem = self.problem
        shared = (found[k][problem.codes(k)] for k in problem.nested + problem.border)
        return problem.columns @ draws.means.T + sum(shared)

    def _of_cells(self, values: Floats, draws: Posterior) -> xr.Dataset:
        return xr.Dataset({"gap": _labelled(values.T, draws, {"cell": self.level_names()})})

    def _check_size(self) -> None:
        cells, count = len(self.problem.gaps), len(self.posterior.weights)
        if cells * count > MAX_VALUES:
            raise InputError(
                f"{cells:,} cells by {count:,} draws is over the limit of {MAX_VALUES:,} values.\n"
                "Fit again with fewer draws, or on a part of the table."
            )

    def _latents(self, draws: Posterior) -> xr.Dataset:
        problem = self.problem
        values = {
            c.name + "_effect" * (c.kind in ("one-level", "confounded")): draws.means[:, j]
            for j, c in enumerate(problem.coefficients)
        }
        if (local := problem.local)[1:].any():
            values["local"] = draws.means @ local
        values |= {f"{problem.factors[k].name}_scale": draws.scales[:, k] for k in problem.unknown}
        return xr.Dataset({_safe(name): _labelled(one, draws) for name, one in values.items()})


def _safe(name: str) -> str:
    # A slash would be a path in a netCDF file.
    return visible(name).replace("/", "_per_")


def _labelled(values: Floats, draws: Posterior, dims: dict[str, Any] | None = None) -> xr.DataArray:
    values = values.reshape(draws.batches, -1, *values.shape[1:])
    axes = {"chain": np.arange(values.shape[0]), "draw": np.arange(values.shape[1]), **(dims or {})}
    coords = {dim: labels for dim, labels in axes.items() if labels is not None}
    return xr.DataArray(values, coords, list(axes))
