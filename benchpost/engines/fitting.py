"""Run an engine on a resolved model, and check it against the other."""

from dataclasses import dataclass, replace
from typing import Any

from benchpost.caveats import Caveat
from benchpost.engines.analytic import Integral, integrate
from benchpost.engines.cross_check import CrossCheck, cross_check
from benchpost.engines.diagnostics import diagnose_engine, failures
from benchpost.engines.posterior import Posterior
from benchpost.engines.sampler import Sampler
from benchpost.errors import InputError, listing
from benchpost.model.resolve import Resolved


@dataclass(frozen=True, eq=False)
class Analysis:
    """`integral` is the analytic solution, or None where the model has none."""

    resolved: Resolved
    sampler: Sampler
    posterior: Posterior
    integral: Integral | None
    check: CrossCheck
    attempts: int = 1


def analyse(resolved: Resolved, engine: str, sampler: Sampler, extended: Any = None) -> Analysis:
    """`extended` is a PyMC model to sample in place of the problem's own."""
    problem = resolved.problem
    if engine == "analytic":
        if extended is not None:
            raise InputError("Only MCMC can sample a PyMC model.\nLeave out engine.")
        integral = integrate(problem)
        check = CrossCheck(None, "only the analytic engine ran")
        return Analysis(resolved, sampler, integral.posterior, integral, check)
    try:
        analysis = _sample(resolved, sampler, extended)
    except OSError as error:
        # PyTensor raises the error anew, without its number and with the graph attached.
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"PyTensor could not compile the model: {cause}.\n"
            "Make room for its cache, move that with PYTENSOR_FLAGS=base_compiledir=FOLDER, or "
            "use --engine analytic."
        ) from error
    found = diagnose_engine(problem, analysis.posterior, analysis.posterior.coefficient(0))
    # Bad luck passes with more draws, while a real fault only stands out more.
    if (analysis.check.passed is False or failures(found)) and (longer := sampler.longer()):
        return replace(_sample(resolved, longer, extended), attempts=2)
    return analysis


def _sample(resolved: Resolved, sampler: Sampler, extended: Any) -> Analysis:
    from benchpost.engines import mcmc  # PyMC takes seconds to import

    problem = resolved.problem
    reason = problem.no_closed_form and f"{problem.no_closed_form}, so there is no closed form"
    if extended is not None and (terms := mcmc.extension(problem, extended).terms):
        reason = "the PyMC model was extended"
        message = (
            f"The PyMC model was extended with {listing(terms)}. The estimates include that, but "
            "the inventory, the design's rank and the status describe the declared model alone."
        )
        resolved = replace(resolved, caveats=(*resolved.caveats, Caveat("extended-model", message)))
    posterior = mcmc.sample(problem, sampler, extended)
    if reason:
        return Analysis(resolved, sampler, posterior, None, CrossCheck(None, reason))
    integral = integrate(problem)
    check = cross_check(problem, posterior, integral.posterior)
    return Analysis(resolved, sampler, posterior, integral, check)
