"""Compare MCMC's posterior with the analytic one, in units of their combined error."""

from dataclasses import dataclass

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.caveats import Caveat
from benchpost.engines.diagnostics import array_stats, chains
from benchpost.engines.mixture import Mixture
from benchpost.engines.posterior import Posterior
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem

MAX_ERRORS = 4.0


@dataclass(frozen=True)
class Agreement:
    """One quantity from both engines, and how many standard `errors` lie between them."""

    quantity: str
    mcmc: float
    analytic: float
    errors: float


@dataclass(frozen=True)
class CrossCheck:
    """`passed` is None where there was nothing to compare, and `reason` says why."""

    passed: bool | None
    reason: str | None = None
    quantities: tuple[Agreement, ...] = ()


def cross_check(
    problem: Problem,
    mcmc: Posterior,
    analytic: Posterior,
    targets: list[Estimand],
) -> CrossCheck:
    found = []
    for target, exact in zip(targets, analytic.of_each(targets), strict=True):
        pair, name = _Pair(mcmc, analytic, mcmc.of(target), exact), target.name
        found += [pair.mean(f"{name} mean"), pair.sd(f"{name} sd")]
        found += [pair.quantile(f"{name} lower", 0.025), pair.quantile(f"{name} upper", 0.975)]
    for k in problem.unknown:
        # A scale's mean and sd can hang on a few far draws. Its quantiles cannot.
        pair, name = (
            _Pair(mcmc, analytic, mcmc.scale(k), analytic.scale(k)),
            problem.factors[k].name,
        )
        found += [pair.quantile(f"{name} scale {p:.0%}", p) for p in (0.1, 0.5, 0.9)]
    return CrossCheck(all(one.errors <= MAX_ERRORS for one in found), None, tuple(found))


def disagreement(check: CrossCheck) -> list[Caveat]:
    if check.passed is not False:
        return []
    worst = max(check.quantities, key=lambda one: one.errors)
    message = (
        f"The cross-check failed: {worst.quantity} is {worst.mcmc:.4g} by MCMC but "
        f"{worst.analytic:.4g} analytically, {worst.errors:.1f} standard errors apart. Run again "
        "with more --draws. If they still differ, please report it as a bug."
    )
    return [Caveat("cross-check-failed", message)]


@dataclass(frozen=True)
class _Pair:
    """One variable under both engines.

    Draws that miss a heavy tail understate their own error, so the error that the analytic
    posterior predicts for them is used where it is larger.
    """

    mcmc: Posterior
    analytic: Posterior
    drawn: Mixture
    exact: Mixture

    def _ess(self, values: Floats) -> float:
        with np.errstate(all="ignore"):
            ess = float(array_stats().ess(chains(self.mcmc, values), method="mean"))
        return min(ess, len(values)) if ess > 0 else len(values)

    def mean(self, name: str) -> Agreement:
        drawn, exact = self.drawn, self.exact
        sampling = max(drawn.sd, exact.sd) / np.sqrt(self._ess(drawn.means))
        error = np.hypot(sampling, self.analytic.batch_error(exact.means))
        return Agreement(name, drawn.mean, exact.mean, float(abs(drawn.mean - exact.mean) / error))

    def sd(self, name: str) -> Agreement:
        drawn, exact = self.drawn, self.exact
        spread = max(one.sd * np.sqrt(max(one.kurtosis - 1, 0)) for one in (exact, drawn) if one.sd)
        sampling = spread / 2 / np.sqrt(self._ess(drawn.second_moments))
        error = np.hypot(sampling, self.analytic.batch_error(exact.second_moments) / 2 / exact.sd)
        return Agreement(name, drawn.sd, exact.sd, float(abs(drawn.sd - exact.sd) / error))

    def quantile(self, name: str, share: float) -> Agreement:
        """Compare on the probability scale, where the Monte Carlo error is binomial."""
        at = self.exact.quantile(share)
        below = self.drawn.shares_below(at)
        # The arcsine makes that error the same at every share, and nearly normal in the tails.
        distance = abs(np.arcsin(np.sqrt(below.mean())) - np.arcsin(np.sqrt(share)))
        numerical = self.analytic.batch_error(self.exact.shares_below(at)) ** 2 / (
            share * (1 - share)
        )
        error = np.sqrt(1 / self._ess(below) + numerical) / 2
        return Agreement(name, self.drawn.quantile(share), at, float(distance / error))
