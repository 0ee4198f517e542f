"""A fit's draws with their names, in the groups that ArviZ knows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr
from scipy import stats

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.basics.wording import visible
from benchpost.engines.analytic import effects
from benchpost.engines.analytic.integration import solver_for
from benchpost.engines.fitting import OWN_LIKELIHOOD, Analysis
from benchpost.engines.posterior import Posterior
from benchpost.measuring.training import Contrast, TrainedGaps
from benchpost.model.effects import scale_name
from benchpost.model.estimands import Estimand
from benchpost.model.likelihoods import PassFail
from benchpost.model.priors import Prior, density
from benchpost.model.problem import Problem
from benchpost.questions.compare.elsewhere import draw_elsewhere
from benchpost.questions.compare.multiplier import Climb
from benchpost.questions.compare.observed import Headline, Unmeasured
from benchpost.questions.design import claim_of
from benchpost.questions.labelled import labelled, safe, sample_stats, scale_draws

MAX_VALUES = 100_000_000
MAX_WORK = 20_000_000_000
_PRIOR_DRAWS = 1000
_FEW_CELLS = 500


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
        scales = problem.scale_prior().draw(_PRIOR_DRAWS, rng)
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
        if self._effects_sampled:
            return {
                k: self._sampled(f"{problem.factors[k].name}_effects") for k in self.named_factors
            }
        if self._work > MAX_WORK:
            raise InputError(
                "Drawing the effects of so large a design would take hours.\n"
                "Fit again with fewer draws, or fit a part of the table."
            )
        if own := self.analysis.resolved.own:
            return effects.draw_own_effects(own, self.posterior, self.named_factors, self._rng(2))
        return effects.draw_effects(problem, self.posterior, self.named_factors, self._rng(2))

    @property
    def of_effects(self) -> Problem:
        """The problem under which the effects were drawn."""
        return self.problem if self._effects_sampled else self.analysis.resolved.with_own_noise

    @property
    def has_effects(self) -> bool:
        """Whether the effects' draws are few and quick enough to be part of every fit."""
        levels = sum(self.problem.factors[k].levels for k in self.named_factors)
        whole = set(self.problem.shared) <= set(self.named_factors)
        return (
            whole and levels * len(self.posterior.weights) <= MAX_VALUES and self._work <= MAX_WORK
        )

    @property
    def _work(self) -> int:
        each = 0 if self._effects_sampled else effects.work_per_draw(self.problem)
        return each * len(self.posterior.weights)

    @property
    def _own_likelihood(self) -> bool:
        return any(caveat.code == OWN_LIKELIHOOD for caveat in self.analysis.resolved.caveats)

    @cached_property
    def _effects_sampled(self) -> list[int]:
        """The factors whose effects the sampler drew, as it does unless they are integrated out."""
        names = enumerate(f"{factor.name}_effects" for factor in self.problem.factors)
        return [k for k, name in names if name in self.posterior.variables]

    def _sampled(self, name: str) -> Floats:
        return self.posterior.variables[name].reshape(len(self.posterior.weights), -1).T

    @property
    def named_factors(self) -> list[int]:
        """The factors worth a draw for each level: not noise, nor very many cells' effects."""
        problem = self.problem
        if self._effects_sampled or problem.likelihood or self._own_likelihood:
            return self._effects_sampled
        few = len(problem.gaps) <= _FEW_CELLS and problem.noise.any()
        keys = (len(problem.factors[k].keys) for k in problem.per_cell)
        own = (k for k, n in zip(problem.per_cell, keys, strict=True) if n == 1 or (n and few))
        return sorted([*problem.shared, *own])

    def groups(self) -> dict[str, xr.Dataset]:
        problem, draws = self.problem, self.posterior
        posterior = self._latents(draws)
        if self.has_effects:
            for k, values in self.effects.items():
                factor = problem.factors[k]
                dims = {safe(factor.dim): factor.level_names}
                posterior[safe(factor.variable)] = labelled(values.T, draws, dims)
        for name, found in self._derived().items():
            if found is not None and (name not in posterior or name == "local"):
                posterior[name] = labelled(found, draws)
        for name, axes in draws.dims.items():
            values = draws.variables[name]
            posterior[safe(name)] = labelled(values.reshape(-1, *values.shape[2:]), draws, axes)
        cell = {"cell": self.analysis.resolved.cell_names}
        return {
            "posterior": posterior,
            "sample_stats": sample_stats(draws),
            "prior": self._latents(self.prior),
            "observed_data": xr.Dataset({"gap": ("cell", problem.gaps)}, cell),
            "constant_data": xr.Dataset(
                {"noise_sd": ("cell", np.sqrt(self.of_effects.noise))}, cell
            ),
        }

    def _derived(self) -> dict[str, Floats | None]:
        """Return the draws of what the report gives beside the model's own variables."""
        resolved, draws, rng = self.analysis.resolved, self.posterior, self._rng(4)
        if isinstance(resolved.gaps, TrainedGaps):
            return self._of_models(resolved.gaps.training.contrast)
        headline, unmeasured = Headline.of(resolved), Unmeasured.find(resolved)
        local = claim_of(resolved).name == "local"
        return {
            "headline": headline.draw(draws, rng) if headline.noises else None,
            "assumed_noise": np.sqrt(unmeasured.draw(draws, rng)) if unmeasured.prior else None,
            "elsewhere": draw_elsewhere(self.problem, draws, rng) if local else None,
        }

    def _of_models(self, contrast: Contrast | None) -> dict[str, Floats | None]:
        """The models as they are have a fit of their own, so their draws are not joint."""
        as_is, draws = Draws(self.analysis.as_is), self.posterior
        own, claim = as_is._derived(), claim_of(as_is.analysis.resolved)
        local = own["headline"] if claim.aliases else as_is.posterior.means @ claim.weights
        found = {"headline": own["headline"], "local": local}
        found = {
            name: one if one is None else np.resize(one, len(draws.weights))
            for name, one in found.items()
        }
        if contrast and contrast.budgets and (equal := Estimand.at_equal(self.problem)):
            sign = 1 if self.analysis.resolved.gaps.pair.better == "higher" else -1
            centre = self.analysis.posterior.of(equal).mean
            logs = Climb.of(contrast).logs(draws.means @ equal.weights, centre, sign)
            found["multiplier"] = None if logs is None else np.exp(logs)
        return found

    def predictive(self) -> dict[str, xr.Dataset]:
        """Return gaps on the same workloads and machines, with new noise and cell effects."""
        self._check_possible()
        problem, rng = self.problem, self._rng(3)
        factors = problem.shared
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
                own = replace(problem, noise=self.of_effects.noise)
                gaps += effects.scatter(own, draws.scales, rng)
            groups[f"{name}_predictive"] = self._of_cells(gaps, draws)
        return groups

    def log_likelihood(self, joint: bool) -> dict[str, xr.Dataset]:
        """Return that of each cell given the others, or the `joint` one, and the log prior."""
        self._check_possible()
        problem, draws = self.problem, self.posterior
        if isinstance(problem.likelihood, PassFail):
            raise InputError(
                "LOO is not available for a binomial likelihood.\nUse the default model."
            )
        if problem.likelihood:
            sds = effects.own_sds(problem, draws.scales)
            fitted = self._fitted(draws, self.effects)
            values = stats.t.logpdf(problem.gaps[:, None], problem.likelihood.nu, fitted, sds)
            total = values.sum(axis=0)
        elif joint:
            total = solver_for(problem).log_likelihood(draws.scales, draws.means)
        else:
            values = effects.log_likelihood(problem, draws)
        found = (
            xr.Dataset({"gap": labelled(total, draws)}) if joint else self._of_cells(values, draws)
        )
        return {"log_likelihood": found, "log_prior": self._log_prior()}

    def _log_prior(self) -> xr.Dataset:
        """Effects that share a scale are left out, as power-scaling asks of a hierarchy."""
        problem, draws = self.problem, self.posterior
        scales = problem.scale_prior().parts(draws.scales).items()
        found = {scale_name(problem.factors[k].name): part for k, part in scales}
        for coefficient, values in zip(problem.coefficients, draws.means.T, strict=True):
            if isinstance(coefficient.prior, Prior):
                found[coefficient.variable] = density(coefficient.prior).logpdf(values)
        return xr.Dataset({safe(name): labelled(part, draws) for name, part in found.items()})

    def _fitted(self, draws: Posterior, found: dict[int, Floats]) -> Floats:
        problem = self.problem
        shared = (self.of_effects.design(k) @ found[k] for k in problem.shared)
        return problem.columns @ draws.means.T + sum(shared)

    def _of_cells(self, values: Floats, draws: Posterior) -> xr.Dataset:
        return xr.Dataset(
            {"gap": labelled(values.T, draws, {"cell": self.analysis.resolved.cell_names})}
        )

    def _check_possible(self) -> None:
        if self._own_likelihood:
            raise InputError(
                "This fit has a likelihood of your own, which only its PyMC model knows.\nUse "
                "pm.sample on that model, and then PyMC's own tools."
            )
        cells, count = len(self.problem.gaps), len(self.posterior.weights)
        if cells * count > MAX_VALUES:
            raise InputError(
                f"{cells:,} cells by {count:,} draws is over the limit of {MAX_VALUES:,} values.\n"
                "Fit again with fewer draws, or on a part of the table."
            )

    def _latents(self, draws: Posterior) -> xr.Dataset:
        problem = self.problem
        found = {}
        for name, places in problem.variables.items():
            values, one = draws.means[:, places], problem.coefficients[places[0]]
            names = [visible(problem.coefficients[j].name) for j in places]
            dims = {safe(one.basis): names} if one.basis else None
            found[safe(name)] = labelled(values if dims else values[:, 0], draws, dims)
        for estimand in Estimand.reported(problem)[1:]:
            found[estimand.name] = labelled(draws.means @ estimand.weights, draws)
        return xr.Dataset(found | scale_draws(problem, draws))
