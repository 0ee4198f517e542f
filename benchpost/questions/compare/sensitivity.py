"""Would the verdict stand if every prior were half, or twice, as wide?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.basics.estimate import Estimate
from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.engines.fitting import Analysis
from benchpost.engines.posterior import Posterior
from benchpost.model.estimands import Estimand
from benchpost.model.priors import Prior, density, median
from benchpost.model.problem import Problem
from benchpost.questions.compare.verdict import Question

STRETCHES = {"halved": 0.5, "declared": 1.0, "doubled": 2.0}
_FAR = 0.005


@dataclass(frozen=True)
class Outcome:
    estimate: Estimate
    verdict: str


def sensitivity(analysis: Analysis, claim: Estimand, question: Question) -> dict[str, Outcome]:
    """Return the answer for `claim` under each stretch of the priors."""
    outcomes = {}
    for name, stretch in STRETCHES.items():
        estimate = Estimate.of(_stretched(analysis, stretch).of(claim), question.interval)
        outcomes[name] = Outcome(estimate, question.verdict(estimate))
    return outcomes


def conflicts(analysis: Analysis, scales: Floats) -> list[Caveat]:
    """Return a caveat if the data have dragged a term to the far end of its prior."""
    problem, posterior = analysis.resolved.problem, analysis.posterior
    far = []
    for j, coefficient in enumerate(problem.coefficients):
        if isinstance(coefficient.prior, Prior):
            lower, upper = density(coefficient.prior).ppf([_FAR, 1 - _FAR])
            far += [coefficient.name] * (
                not lower <= posterior.coefficient(j).quantile(0.5) <= upper
            )
    # A scale far under its prior only means that the prior was cautious.
    for k in problem.unknown:
        if scales[k] > problem.scale_prior().quantiles(k, scales, np.array(1 - _FAR)):
            far.append(f"the {problem.factors[k].name} scale")
    message = (
        f"The data put {listing(far)} in the far tail of the prior, so the prior holds the answer "
        "back. Check that it is on the gap's scale and in its units, or widen it."
    )
    return [Caveat("prior-conflict", message)] if far else []


def foregone(problem: Problem, verdict: str, question: Question) -> list[Caveat]:
    """Return a caveat if the algorithm's prior gives the `verdict` without any data."""
    prior, tail = problem.coefficients[0].prior, (1 - question.interval) / 2
    if not isinstance(prior, Prior) or verdict not in ("better", "worse"):
        return []
    middle, lower, upper = density(prior).ppf([0.5, tail, 1 - tail])
    message = (
        f"The algorithm's prior, {prior}, gives the verdict {verdict} without any data. To ask "
        "the data, use a prior that allows a gap in either direction."
    )
    same = question.verdict(Estimate(middle, None, lower, upper)) == verdict
    return [Caveat("prior-decides", message)] * same


def _stretched(analysis: Analysis, stretch: float) -> Posterior:
    # The analytic answer has no Monte Carlo noise to flip a verdict, so both engines use it.
    if integral := analysis.integral:
        return integral.posterior if stretch == 1 else integral.stretched(stretch)
    problem, posterior = analysis.resolved.problem, analysis.posterior
    change = _log_prior(problem, posterior, stretch) - _log_prior(problem, posterior, 1.0)
    # A narrower bounded prior may exclude every draw. They then count alike. ArviZ's smoothed
    # weights refuse bounded priors, and understate the sd under a doubled one by more than these.
    return replace(posterior, weights=special.softmax(change.clip(min=-1e6)))


def _log_prior(problem: Problem, draws: Posterior, stretch: float) -> Floats:
    total = problem.scale_prior(stretch).logpdf(draws.scales)
    for values, coefficient in zip(draws.means.T, problem.coefficients, strict=True):
        if isinstance(prior := coefficient.prior, Prior):
            total += density(prior).logpdf(median(prior) + (values - median(prior)) / stretch)
    return total
