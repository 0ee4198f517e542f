"""Run an engine on a problem, check it against the other, and try again if that fails."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.engines.analytic import Integral, integrate
from benchpost.engines.cross_check import CrossCheck, cross_check
from benchpost.engines.diagnostics import diagnose_engine, failures
from benchpost.engines.posterior import Posterior
from benchpost.engines.sampler import Sampler
from benchpost.measuring.training import TrainedGaps
from benchpost.model.declaration import Declaration
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem
from benchpost.model.resolve import Resolved, resolve
from benchpost.model.terms import Algorithm, Likelihood

if TYPE_CHECKING:
    from benchpost.engines.mcmc.extension import Extension

OWN_LIKELIHOOD = "own-likelihood"


@dataclass(frozen=True, eq=False)
class Solution:
    """`integral` is the analytic solution, or None where the model has none."""

    sampler: Sampler
    posterior: Posterior
    integral: Integral | None
    check: CrossCheck
    attempts: int


@dataclass(frozen=True, eq=False)
class Analysis(Solution):
    """A solution for two methods, with the table and model behind it."""

    resolved: Resolved

    @cached_property
    def as_is(self) -> "Analysis":
        """The closed form for trained models as they are. Priors on their method do not apply."""
        if not isinstance(gaps := self.resolved.gaps, TrainedGaps):
            return self
        terms = self.resolved.declaration.terms
        kept = (one for one in terms if not isinstance(one, Algorithm | Likelihood))
        resolved = resolve(Declaration(*kept), gaps.training.as_is)
        engine = "mcmc" if resolved.problem.no_closed_form else "analytic"
        return analyse(resolved, engine, self.sampler)


def solve(
    problem: Problem,
    targets: list[Estimand],
    engine: str,
    sampler: Sampler,
    extended: "Extension | None" = None,
    checked: Sequence[Estimand] = (),
) -> Solution:
    """`targets` are the estimands to get right. They and the `checked` are cross-checked."""
    if engine == "analytic":
        exact, check = integrate(problem, targets), CrossCheck(None, "only the analytic engine ran")
        return Solution(sampler, exact.posterior, exact, check, 1)
    from benchpost.engines.mcmc.sampling import sample  # the sampler is slow to import

    reason = problem.no_closed_form and f"{problem.no_closed_form}, so there is no closed form"
    reason = "the PyMC model was extended" if extended and extended.terms else reason
    integral = None
    for attempt, settings in enumerate(filter(None, [sampler, sampler.longer()]), 1):
        posterior, check = sample(problem, settings, extended), CrossCheck(None, reason)
        if not reason:
            integral = integrate(problem, targets, len(posterior.weights))
            check = cross_check(problem, posterior, integral.posterior, [*targets, *checked])
        solution = Solution(settings, posterior, integral, check, attempt)
        # Bad luck passes with more draws, while a real fault only stands out more.
        if check.passed is not False and not failures(diagnose_engine(posterior, targets[0])):
            break
    return solution


def analyse(resolved: Resolved, engine: str, sampler: Sampler, pymc_model: Any = None) -> Analysis:
    """`pymc_model` is sampled in place of the problem's own."""
    extended, problem = None, resolved.problem
    if pymc_model is not None:
        if engine == "analytic":
            raise InputError("Only MCMC can sample a PyMC model.\nLeave out engine.")
        from benchpost.engines.mcmc.extension import extension

        extended = extension(resolved, pymc_model)
        resolved = replace(resolved, caveats=(*resolved.caveats, *_caveats(extended)))
    targets, ends = Estimand.reported(problem), Estimand.ends(problem)
    solution = solve(problem, targets, engine, sampler, extended, ends)
    return Analysis(**vars(solution), resolved=resolved)


def _caveats(extended: "Extension") -> list[Caveat]:
    described = (
        f"The PyMC model was extended with {listing(extended.terms)}. The estimates include that, "
        "but the inventory, the design's rank and the status describe the declared model alone."
    )
    undrawn = (
        "The gap on a new set-up comes from the declared terms alone. Use PyMC's own tools for "
        "predictive checks and LOO."
    )
    caveats = [Caveat("extended-model", described)] * bool(extended.terms)
    return caveats + [Caveat(OWN_LIKELIHOOD, undrawn)] * extended.own_likelihood
