"""Everything that a comparison's report says, as plain data."""

from dataclasses import asdict
from typing import Any

import numpy as np

from benchpost.arrays import Floats
from benchpost.caveats import Caveat
from benchpost.engines.analytic import integrate
from benchpost.engines.cross_check import disagreement
from benchpost.engines.diagnostics import diagnose_engine, failures
from benchpost.engines.fitting import Analysis
from benchpost.engines.posterior import Mixture
from benchpost.estimate import Estimate
from benchpost.model.declaration import Declaration, likelihood_of
from benchpost.model.likelihoods import PassFail
from benchpost.model.priors import Prior, prior_sd
from benchpost.model.resolve import resolve
from benchpost.model.terms import Likelihood
from benchpost.questions.compare.contraction import (
    effect_contractions,
    median_scales,
    scale_contraction,
)
from benchpost.questions.compare.estimates import headline, new_gap, variance_shares
from benchpost.questions.compare.influence import influence
from benchpost.questions.compare.sensitivity import Outcome, conflicts, sensitivity
from benchpost.questions.compare.verdict import Question
from benchpost.questions.describe import describe_design, describe_gaps
from benchpost.questions.design import Design, diagnose
from benchpost.questions.plan.remedies import remedies

MIN_CONTRACTION = 0.5


def summarise(analysis: Analysis, question: Question) -> dict[str, Any]:
    resolved, posterior = analysis.resolved, analysis.posterior
    problem = resolved.problem
    scales = median_scales(problem, posterior)
    design = diagnose(resolved, scales)
    contractions = effect_contractions(problem, posterior)

    # The claim is what the report leads with: on one machine, the gap on that machine.
    contrast = problem.local if design.local_estimable else np.eye(len(problem.coefficients))[0]
    diagnostics = diagnose_engine(problem, posterior, posterior.combination(contrast))
    faults = disagreement(analysis.check) + failures(diagnostics)
    claimed = design.local_estimable or not design.aliased_with
    outcomes = sensitivity(analysis, contrast, question) if claimed else {}
    doubts = _doubts(design, contractions["algorithm"], outcomes)
    caveats = [*faults, *design.caveats, *doubts, *conflicts(analysis)]
    pulling = influence(analysis, scales, contrast, question, caveats) if claimed else []
    caveats += resolved.caveats

    summary: dict[str, Any] = describe_gaps(resolved.gaps) | {
        "interval": question.interval,
        "equivalence": question.equivalence,
        "status": "not-identified" if design.aliased_with else "weak" if doubts else "identified",
        "scope": design.scope,
    }
    summary |= _answers(analysis, design, question, withheld=bool(faults))
    prior = problem.coefficients[0].prior
    assert isinstance(prior, Prior)
    summary["algorithm"] |= {"prior_sd": prior_sd(prior), "contraction": contractions["algorithm"]}
    summary |= _latents(analysis, question.interval) | describe_design(resolved, design)
    for latent in summary["inventory"]:
        latent["contraction"] = contractions.get(latent["term"])
    unsettled = "inconclusive" in (summary["verdict"], summary["local_verdict"]) or bool(doubts)
    return summary | {
        "remedies": remedies(resolved, posterior, contrast) if claimed and unsettled else {},
        "likelihood": likelihood_of(resolved.declaration).family,
        "gaussian": _gaussian(analysis, contrast, question) if claimed else None,
        "influence": pulling,
        "sensitivity": {
            name: asdict(outcome.estimate) | {"verdict": outcome.verdict}
            for name, outcome in outcomes.items()
        },
        "diagnostics": asdict(diagnostics)
        | {"seed": analysis.sampler.seed, "attempts": analysis.attempts},
        "cross_check": asdict(analysis.check),
        "withheld_by": [caveat.code for caveat in faults],
        "caveats": [asdict(caveat) for caveat in caveats],
    }


def _answers(
    analysis: Analysis, design: Design, question: Question, withheld: bool
) -> dict[str, Any]:
    problem, posterior = analysis.resolved.problem, analysis.posterior

    def estimate(mixture: Mixture | None) -> dict[str, Any] | None:
        if mixture and mixture.sds is None and isinstance(problem.likelihood, PassFail):
            mixture = Mixture(mixture.weights, problem.likelihood.bounded(mixture.means))
        return None if mixture is None else bounded(Estimate.of(mixture, question.interval))

    def bounded(found: Estimate) -> dict[str, Any]:
        outcomes = analysis.resolved.gaps.outcomes
        return asdict(found.within(outcomes.top) if outcomes else found)

    def verdict(found: dict[str, Any] | None, identified: bool) -> str | None:
        if found is None:
            return None
        if withheld:
            return "withheld"
        return question.verdict(Estimate(**found)) if identified else "not-identified"

    algorithm, one_machine = posterior.coefficient(0), design.scope == "this-hardware"
    local = posterior.combination(problem.local) if one_machine else None
    estimates = {
        "headline": bounded(headline(analysis.resolved, question.interval)),
        "algorithm": estimate(algorithm),
        "new": estimate(new_gap(problem, posterior)),
        "local": estimate(local),
        "local_new": estimate(
            new_gap(problem, posterior, local=True) if design.local_estimable else None
        ),
    }
    return {
        "verdict": verdict(estimates["algorithm"], not design.aliased_with),
        "local_verdict": verdict(estimates["local"], design.local_estimable),
        "headline_verdict": verdict(estimates["headline"], not analysis.resolved.gaps.confounded),
        "probability": question.probability(algorithm),
        "local_probability": local and question.probability(local),
        **estimates,
    }


def _gaussian(analysis: Analysis, contrast: Floats, question: Question) -> dict[str, Any] | None:
    """Return what the same terms say with a normal likelihood, if the model has another."""
    resolved = analysis.resolved
    if resolved.problem.likelihood is None or resolved.problem.non_normal:
        return None
    terms = (term for term in resolved.declaration.terms if not isinstance(term, Likelihood))
    problem = resolve(Declaration(*terms), resolved.gaps).problem
    # Without measured noise, a single cell has one more coefficient.
    contrast = np.pad(contrast, (0, len(problem.coefficients) - len(contrast)))
    return asdict(
        Estimate.of(integrate(problem).posterior.combination(contrast), question.interval)
    )


def _latents(analysis: Analysis, interval: float) -> dict[str, Any]:
    problem, posterior = analysis.resolved.problem, analysis.posterior
    return {
        "descriptors": {
            c.name: asdict(Estimate.of(posterior.coefficient(j), interval))
            for j, c in enumerate(problem.coefficients)
            if c.kind == "descriptor"
        },
        "scales": {
            problem.factors[k].name: asdict(Estimate.of(posterior.scale(k), interval))
            | {"contraction": scale_contraction(problem, posterior, k)}
            for k in problem.unknown
        },
        "variance": {
            name: asdict(Estimate.of(share, interval))
            for name, share in variance_shares(problem, posterior).items()
        },
    }


def _doubts(design: Design, contraction: float, outcomes: dict[str, Outcome]) -> list[Caveat]:
    """Return the reasons to think that the prior, not the data, gave the answer."""
    caveats = []
    if not design.aliased_with and contraction < MIN_CONTRACTION:
        separable = (design.condition_number or 1) < 30
        message = (
            f"The data narrow the algorithm effect by only {max(contraction, 0):.0%}, so the prior "
            "drives the answer. "
            + (
                "Measure more cells, and check that the prior is not too narrow."
                if separable
                else "Measure cells whose descriptors lie further apart."
            )
        )
        caveats.append(Caveat("low-contraction", message))
    changes = [
        f"from {outcomes['declared'].verdict} to {outcome.verdict} when their widths are {name}"
        for name, outcome in outcomes.items()
        if outcome.verdict != outcomes["declared"].verdict
    ]
    if changes:
        message = (
            f"The verdict depends on the priors: it turns {', and '.join(changes)}. Measure more "
            "before you rely on it."
        )
        caveats.append(Caveat("prior-sensitive", message))
    return caveats
