"""Everything that a comparison's report says."""

import numpy as np

from benchpost.caveats import Caveat
from benchpost.engines.analytic import integrate
from benchpost.engines.cross_check import disagreement
from benchpost.engines.diagnostics import diagnose_engine, failures
from benchpost.engines.fitting import Analysis
from benchpost.engines.posterior import Mixture
from benchpost.estimate import Estimate, FullEstimate
from benchpost.model.declaration import Declaration, likelihood_of
from benchpost.model.estimands import Estimand
from benchpost.model.likelihoods import PassFail
from benchpost.model.priors import Prior, prior_sd
from benchpost.model.resolve import resolve
from benchpost.model.terms import Likelihood
from benchpost.questions.compare import result
from benchpost.questions.compare.contraction import (
    effect_contractions,
    median_scales,
    scale_contraction,
)
from benchpost.questions.compare.estimates import headline, new_gap, variance_shares
from benchpost.questions.compare.influence import influence
from benchpost.questions.compare.sensitivity import Outcome, conflicts, sensitivity
from benchpost.questions.compare.verdict import Question
from benchpost.questions.describe import FittedLatent, describe_gaps, equation
from benchpost.questions.design import Design, diagnose
from benchpost.questions.plan.remedies import remedies

MIN_CONTRACTION = 0.5


def summarise(analysis: Analysis, question: Question) -> result.Comparison:
    resolved, posterior = analysis.resolved, analysis.posterior
    problem = resolved.problem
    scales = median_scales(problem, posterior)
    design = diagnose(resolved, scales)
    contractions = effect_contractions(problem, posterior)

    claim = design.claim(problem)
    diagnostics = diagnose_engine(posterior, claim)
    faults = disagreement(analysis.check) + failures(diagnostics)
    claimed = design.local_estimable or not design.aliased_with
    outcomes = sensitivity(analysis, claim, question) if claimed else {}
    doubts = _doubts(design, contractions["algorithm"], outcomes)
    caveats = [*faults, *design.caveats, *doubts, *conflicts(analysis)]
    pulling = influence(analysis, scales, claim, question, caveats) if claimed else []

    def estimate(mixture: Mixture) -> FullEstimate:
        return FullEstimate.of(mixture, question.interval)

    def gap(mixture: Mixture) -> FullEstimate:
        if mixture.sds is None and isinstance(problem.likelihood, PassFail):
            mixture = Mixture(mixture.weights, problem.likelihood.bounded(mixture.means))
        return estimate(mixture).within(limit)

    def judge(found: Estimate, identified: bool) -> str:
        return "withheld" if faults else question.verdict(found) if identified else "not-identified"

    limit = resolved.gaps.outcomes.top if resolved.gaps.outcomes else np.inf
    observed = headline(resolved, question.interval).within(limit)
    general = Estimand.algorithm(problem)
    algorithm, new = posterior.of(general), new_gap(posterior, general)
    local = posterior.of(Estimand.local(problem)) if design.scope == "this-hardware" else None
    local_new = new_gap(posterior, claim) if design.local_estimable else None
    effect, here = gap(algorithm), gap(local) if local else None
    verdict = judge(effect, not design.aliased_with)
    local_verdict = judge(here, design.local_estimable) if here else None
    unsettled = "inconclusive" in (verdict, local_verdict) or bool(doubts)
    prior = problem.coefficients[0].prior
    assert isinstance(prior, Prior)
    return result.Comparison(
        **vars(describe_gaps(resolved.gaps, [*caveats, *resolved.caveats])),
        interval=question.interval,
        equivalence=question.equivalence,
        status="not-identified" if design.aliased_with else "weak" if doubts else "identified",
        scope=design.scope,
        verdict=verdict,
        local_verdict=local_verdict,
        headline_verdict=judge(observed, not resolved.gaps.confounded),
        probability=question.probability(algorithm),
        local_probability=question.probability(local) if local else None,
        headline=observed,
        algorithm=result.AlgorithmEstimate(
            **vars(effect), prior_sd=prior_sd(prior), contraction=contractions["algorithm"]
        ),
        new=gap(new) if new else None,
        local=here,
        local_new=gap(local_new) if local_new else None,
        descriptors={
            c.name: estimate(posterior.coefficient(j))
            for j, c in enumerate(problem.coefficients)
            if c.kind == "descriptor"
        },
        scales={
            problem.factors[k].name: result.ScaleEstimate(
                **vars(estimate(posterior.scale(k))),
                contraction=scale_contraction(problem, posterior, k),
            )
            for k in problem.unknown
        },
        variance={name: estimate(one) for name, one in variance_shares(problem, posterior).items()},
        equation=equation(resolved, design),
        inventory=[
            FittedLatent(**vars(one), contraction=contractions.get(one.term))
            for one in resolved.inventory
        ],
        design=design,
        remedies=remedies(resolved, posterior, claim.weights) if claimed and unsettled else {},
        likelihood=likelihood_of(resolved.declaration).family,
        gaussian=_gaussian(analysis, design, question) if claimed else None,
        influence=pulling,
        sensitivity={
            name: result.JudgedEstimate(**vars(one.estimate), verdict=one.verdict)
            for name, one in outcomes.items()
        },
        diagnostics=result.FitDiagnostics(
            **vars(diagnostics), seed=analysis.sampler.seed, attempts=analysis.attempts
        ),
        cross_check=analysis.check,
        withheld_by=[caveat.code for caveat in faults],
    )


def _gaussian(analysis: Analysis, design: Design, question: Question) -> FullEstimate | None:
    """Return what the same terms say with a normal likelihood, if the model has another."""
    resolved = analysis.resolved
    if resolved.problem.likelihood is None or resolved.problem.non_normal:
        return None
    terms = (term for term in resolved.declaration.terms if not isinstance(term, Likelihood))
    problem = resolve(Declaration(*terms), resolved.gaps).problem
    return FullEstimate.of(
        integrate(problem).posterior.of(design.claim(problem)), question.interval
    )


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
