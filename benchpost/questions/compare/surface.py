"""The fitted gap as a function of any rows, whichever engine and likelihood fitted it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse, stats

from benchpost.basics.arrays import Floats, Mask
from benchpost.caveats import Caveat
from benchpost.engines.analytic.averages import Conditioned, representatives
from benchpost.engines.cross_check import disagreement
from benchpost.engines.diagnostics import Diagnostics, diagnose_engine, failures
from benchpost.engines.fitting import Analysis
from benchpost.engines.mixture import Mixture
from benchpost.engines.posterior import Posterior
from benchpost.model.cell_noise import rounding_floor
from benchpost.model.encoded import Encoded
from benchpost.model.estimands import Estimand
from benchpost.model.grouped import pieces
from benchpost.model.likelihoods import HeavyTails
from benchpost.questions.compare.grid import Grid
from benchpost.questions.compare.observed import Unmeasured, blurred, luck_loads
from benchpost.questions.compare.verdict import Question
from benchpost.questions.design import claim_of

if TYPE_CHECKING:
    from benchpost.questions.compare.draws import Draws


@dataclass(frozen=True, eq=False)
class Estimates:
    """One entry for each average. `doubt` is the chance that the sign is not the likelier one."""

    mean: Floats
    sd: Floats
    lower: Floats
    upper: Floats
    p_better: Floats
    doubt: Floats

    def replaced(self, rows: Mask, other: "Estimates") -> "Estimates":
        table = np.array([*vars(self).values()])
        table[:, rows] = [*vars(other).values()]
        return Estimates(*table)

    def rows(self) -> Iterator[tuple[float, float, float, float, float]]:
        parts = (self.mean, self.sd, self.lower, self.upper, self.p_better)
        return zip(*(part.tolist() for part in parts), strict=True)


class Surface:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.resolved = analysis, analysis.resolved
        self.problem = problem = analysis.resolved.problem
        self.noise = self.resolved.with_own_noise.noise
        self.blurred = blurred(self.resolved)
        self.luck = [k for k in problem.laid_out if problem.factors[k].luck]
        # The factors that are part of a cell's true gap, as far as they can be told from noise.
        self.real = [
            k
            for k in problem.laid_out
            if problem.factors[k].name != "noise" and k not in (*self.luck, self.blurred)
        ]

    @property
    def answerable(self) -> bool:
        """One measurement says nothing about its own noise."""
        return len(self.problem.gaps) > 1 or self.resolved.noise.source is not None

    @property
    def affordable(self) -> bool:
        """Without a closed form, every answer here needs draws of all the effects."""
        return self.analysis.integral is not None or self.draws.has_effects

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.resolved.gaps)

    @cached_property
    def measured(self) -> Encoded:
        return Encoded.measured(self.problem)

    @cached_property
    def draws(self) -> "Draws":
        from benchpost.questions.compare.draws import Draws  # xarray is slow to import

        return Draws(self.analysis)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return diagnose_engine(self.analysis.posterior, claim_of(self.resolved))

    @property
    def faults(self) -> list[Caveat]:
        return disagreement(self.analysis.check) + failures(self.diagnostics)

    def as_measured(
        self, shares: sparse.csr_array, question: Question, runs: int = 1, ends: bool = True
    ) -> Estimates:
        """Return plain averages of the measured gaps, give or take the noise of so many `runs`."""
        problem, squares = self.problem, shares.power(2)
        noise = self.noise if self.noise.all() else rounding_floor(self.resolved.gaps)
        weights, unknown, scales = self._noises
        variance = np.outer(squares @ noise, problem.noise_times(scales))
        variance += np.outer(squares.sum(axis=1), unknown)
        sds = np.sqrt(runs * (variance + luck_loads(self.resolved, shares) @ scales.T**2))
        return self._summarise(
            [Mixture(weights, (shares @ problem.gaps)[:, None] + 0 * sds, sds)], question, ends
        )

    def estimates(self, averages: Estimand, question: Question, ends: bool = True) -> Estimates:
        if self.analysis.integral is None:
            solve, cost = self._sampled, len(self.analysis.posterior.weights)
        else:
            solve, cost = self._conditioned.of, self._conditioned.cost
        parts = (solve(averages.rows(part)) for part in pieces(len(averages.weights), cost))
        return self._summarise(parts, question, ends)

    def _summarise(self, parts: Iterable[Mixture], question: Question, ends: bool) -> Estimates:
        margin, found = question.equivalence or 0.0, []
        for one in parts:
            below, shares = one.cdf(0.0), ((1 + side * question.interval) / 2 for side in (-1, 1))
            both = map(one.quantile, shares) if ends or margin else [np.nan * below] * 2
            under = one.cdf(question.sign * margin) if margin else below
            better = under if question.sign < 0 else 1 - under
            found.append([one.mean, one.sd, *both, better, np.minimum(below, 1 - below)])
        table = np.hstack(found)
        if outcomes := self.resolved.gaps.outcomes:
            table[[0, 2, 3]] = table[[0, 2, 3]].clip(-outcomes.top, outcomes.top)
        return Estimates(*table)

    def verdicts(self, found: Estimates, question: Question, many: bool = False) -> list[str]:
        """Among `many`, at most 1 − interval of the wins and losses are expected to be false."""
        if self.faults or self.resolved.gaps.confounded:
            return ["withheld" if self.faults else "not-identified"] * len(found.mean)
        clear = (found.lower > 0) | (found.upper < 0)
        if many:
            clear = stats.false_discovery_control(2 * found.doubt) < 1 - question.interval
        names = np.where(found.mean * question.sign > 0, "better", "worse")
        names = np.where(clear, names, "inconclusive")
        within = np.maximum(-found.lower, found.upper) < (question.equivalence or 0)
        return np.where(within, "equivalent", names).tolist()

    @property
    def steadiest(self) -> Posterior:
        """Both engines use the analytic answer, in which no draw's luck can flip a verdict."""
        return (self.analysis.integral or self.analysis).posterior

    @cached_property
    def _noises(self) -> tuple[Floats, Floats, Floats]:
        """Weighted values of a cell's unmeasured noise variance, and of the scales of luck."""
        posterior, luck = self.steadiest, [factor.luck for factor in self.problem.factors]
        weights, found = representatives(posterior.weights, posterior.scales[:, luck], 6)
        chances, variances = Unmeasured.find(self.resolved).nodes(posterior)
        scales = np.zeros((len(weights) * len(chances), len(luck)))
        scales[:, luck] = found.repeat(len(chances), axis=0)
        return np.outer(weights, chances).ravel(), np.tile(variances, len(weights)), scales

    @cached_property
    def _conditioned(self) -> Conditioned:
        return Conditioned(self.problem, self.steadiest, self.resolved.own)

    def _sampled(self, averages: Estimand) -> Mixture:
        """Add up the sampler's draws, where there is no closed form."""
        problem, draws, whole = self.problem, self.draws.posterior, self.draws.of_effects
        rng, variance = np.random.default_rng(self.analysis.sampler.seed), 0.0
        values = averages.weights @ draws.means.T
        values += sum(one @ self.draws.effects[k] for k, one in averages.levels.items())
        if averages.own and set(averages.own) <= set(self.draws.effects):
            values += sum(
                averages.cells @ problem.design(k) @ self.draws.effects[k] for k in averages.own
            )
        elif averages.cells.nnz:
            cells = np.unique(averages.cells.indices)
            rest = problem.gaps[cells, None] - problem.columns[cells] @ draws.means.T
            rest -= sum(whole.design(k)[cells] @ self.draws.effects[k] for k in problem.shared)
            own, every = (
                (draws.scales[:, list(ks)] ** 2).sum(axis=1)
                for ks in (averages.own, problem.per_cell)
            )
            share, weights = (
                own / (np.outer(whole.noise[cells], problem.noise_times(draws.scales)) + every),
                averages.cells[:, cells],
            )
            values += weights @ (share * rest)
            variance = weights.power(2) @ (own * (1 - share))
        sds = np.sqrt(variance + averages.free_variance(draws.scales))
        if isinstance(problem.likelihood, HeavyTails):
            values += sds * rng.standard_t(problem.likelihood.nu, len(draws.weights))
        else:
            values += sds * rng.standard_normal(len(draws.weights))
        return Mixture(draws.weights, values)
