"""Gaps as they were measured, which only noise makes uncertain.

With one run a cell, noise is at most what the effects leave unexplained. That includes real
differences between cells, and on one machine all those between workloads. The data cannot tell the
two apart, so for ratios a prior does: the noise is the lesser of that bound and an assumed size.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats
from benchpost.basics.estimate import Estimate
from benchpost.caveats import Caveat
from benchpost.engines.analytic.averages import representatives
from benchpost.engines.mixture import Mixture
from benchpost.engines.posterior import Posterior
from benchpost.measuring.runs import DEFAULT_RUN_NOISE
from benchpost.model.cell_noise import rounding_floor
from benchpost.model.resolve import Resolved

CELL_NOISE = 0.05
# An assumed noise may be several times too small, so it has the tails of Student's t with this.
_ASSUMED_DOF = 2.0


@dataclass(frozen=True)
class Variance:
    """A variance that is `size` times `dof` over a chi-squared variable, as Student's t has."""

    size: float
    dof: float

    def nodes(self) -> tuple[Floats, Floats]:
        """Return weights and values, evenly spaced in their logs."""
        if self.dof > 1e6:
            return np.ones(1), np.array([self.size])
        width = np.sqrt(2 / self.dof)
        logs = np.linspace(-5 * width - 24 / self.dof, min(6 * width, 3.5), 64)
        chances = np.exp(self.dof / 2 * (logs - np.expm1(logs)))
        return chances / chances.sum(), self.size * np.exp(-logs)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        dof = min(self.dof, 1e9)
        return self.size * dof / rng.chisquare(dof, count)


def blurred(resolved: Resolved) -> int | None:
    """Return the factor that holds both the cells' own effects and their noise."""
    noise = next(one for one in resolved.inventory if one.term == "noise")
    names = [factor.name for factor in resolved.problem.factors]
    merged = noise.prior is None and noise.merged_with in names
    return names.index(str(noise.merged_with)) if merged else None


def one_way(resolved: Resolved) -> bool:
    """Tell whether that factor is the workloads, or the machines, themselves."""
    factor = blurred(resolved)
    return factor is not None and len(resolved.problem.factors[factor].keys) == 1


def luck_loads(resolved: Resolved, shares: sparse.csr_array) -> Floats:
    """Return how many times each factor's variance a run's luck adds: (averages, factors)."""
    problem = resolved.with_own_noise
    loads = np.zeros((shares.shape[0], len(resolved.problem.factors)))
    for k in (k for k in problem.laid_out if problem.factors[k].luck):
        loads[:, k] = (shares @ problem.design(k)).power(2).sum(axis=1)
    return loads


@dataclass(frozen=True, eq=False)
class Headline:
    """The measured mean gap. Its variance is the least of `noises`, plus the runs' luck.

    It owes nothing to the effects, and has no interval if nothing bounds its noise.
    """

    mean: float
    noises: list[Variance]
    loads: Floats

    @classmethod
    def of(cls, resolved: Resolved, assumed: bool = True) -> "Headline":
        """Without what is `assumed`, it has the bound alone."""
        gaps, noise, residual = resolved.gaps, resolved.noise, resolved.residual
        cells, noises = len(gaps.values), []
        if noise.source is not None:
            noises = [Variance(noise.mean_variance, noise.mean_dof)]
        elif gaps.run_noise is not None and one_way(resolved):
            noises = [Variance(float(rounding_floor(gaps).mean()) / cells, np.inf)]
        elif residual.dof > 0 and not resolved.exact:
            squares = float((residual.values**2).sum())
            noises = [Variance(squares / residual.dof / cells, residual.dof)]
        if assumed and _unmeasured(resolved):
            if gaps.pair.gap_scale == "log-ratio":
                noises.append(Variance(DEFAULT_RUN_NOISE**2, _ASSUMED_DOF))
            elif one_way(resolved):
                noises = []
        loads = luck_loads(resolved, sparse.csr_array(np.full((1, cells), 1 / cells)))[0]
        return cls(float(gaps.values.mean()), noises, loads)

    def mixture(self, posterior: Posterior) -> Mixture:
        shifts = np.sqrt(posterior.scales**2 @ self.loads)[:, None]
        chances, shifts = representatives(posterior.weights, shifts, 7)
        weights, variances = _least([one.nodes() for one in self.noises])
        sds = np.sqrt(np.add.outer(variances, shifts[:, 0] ** 2)).ravel()
        return Mixture(np.outer(weights, chances).ravel(), self.mean + 0 * sds, sds)

    def estimate(self, posterior: Posterior, interval: float) -> Estimate:
        """Its `sd` is the standard error, since two runs leave Student's t no sd."""
        if not self.noises:
            return Estimate(self.mean, None, None, None)
        shifts, least = posterior.scales**2 @ self.loads, min(one.size for one in self.noises)
        sd = float(np.sqrt(least + posterior.weights @ shifts))
        if not (np.ptp(shifts) or self.noises[1:]):
            dof = self.noises[0].dof * (1 + (shifts[0] and shifts[0] / least)) ** 2
            return Estimate.student(self.mean, sd, dof, interval)
        found = Estimate.of(self.mixture(posterior), interval)
        return Estimate(self.mean, sd, found.lower, found.upper)

    def draw(self, draws: Posterior, rng: np.random.Generator) -> Floats:
        count = len(draws.weights)
        noise = np.min([one.draw(count, rng) for one in self.noises], axis=0)
        return rng.normal(self.mean, np.sqrt(noise + draws.scales**2 @ self.loads))


def assumed_noise(resolved: Resolved) -> list[Caveat]:
    """Say that the noise is assumed, unless the cells agree better than the assumption."""
    if not _unmeasured(resolved) or resolved.gaps.pair.gap_scale != "log-ratio":
        return []
    for bound in Headline.of(resolved, assumed=False).noises:
        reach = Estimate.student(0, np.sqrt(bound.size), bound.dof, 0.95).upper or 0
        most = Estimate.student(0, DEFAULT_RUN_NOISE, _ASSUMED_DOF, 0.95).upper or 0
        if reach <= most and bound.size * len(resolved.gaps.values) <= CELL_NOISE**2:
            return []
    message = (
        "One run a cell cannot show the noise. Figures for single cells assume about "
        f"{CELL_NOISE:.0%}, and for their mean at most about {DEFAULT_RUN_NOISE:.0%}, with "
        "room for several times that. Repeat the runs to measure it. If you know it, pass "
        "--run-noise."
    )
    return [Caveat("noise-unmeasured", message)]


@dataclass(frozen=True, eq=False)
class Unmeasured:
    """The noise of a cell that was run once: what the factors `of` leave, or a `prior` if less."""

    of: list[int]
    prior: Variance | None

    @classmethod
    def find(cls, resolved: Resolved) -> "Unmeasured":
        problem, factor = resolved.problem, blurred(resolved)
        own = [k for k in problem.per_cell if k == factor or problem.factors[k].name == "noise"]
        if factor is not None and resolved.gaps.run_noise is not None:
            return cls([], None)
        ratios = factor is not None and resolved.gaps.pair.gap_scale == "log-ratio"
        return cls(own, Variance(CELL_NOISE**2, _ASSUMED_DOF) if ratios else None)

    def nodes(self, posterior: Posterior) -> tuple[Floats, Floats]:
        """Return a few weighted values of its variance."""
        chances, bounds = representatives(posterior.weights, posterior.scales[:, self.of], 5)
        parts = [(chances, (bounds**2).sum(axis=1)), *([self.prior.nodes()] if self.prior else [])]
        weights, variances = _least(parts)
        weights, sds = representatives(weights, np.sqrt(variances)[:, None], 4)
        return weights, sds[:, 0] ** 2

    def draw(self, draws: Posterior, rng: np.random.Generator) -> Floats:
        bounds = (draws.scales[:, self.of] ** 2).sum(axis=1)
        return np.minimum(bounds, self.prior.draw(len(bounds), rng)) if self.prior else bounds


def _unmeasured(resolved: Resolved) -> bool:
    return resolved.gaps.run_noise is None and not resolved.exact and blurred(resolved) is not None


def _least(parts: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Return the distribution of the least of one or two independent variables."""
    (weights, values), *others = parts
    for chances, other in others:
        values, at = np.unique(np.minimum.outer(values, other), return_inverse=True)
        weights = np.bincount(at.ravel(), np.outer(weights, chances).ravel()).astype(float)
    return weights, values
