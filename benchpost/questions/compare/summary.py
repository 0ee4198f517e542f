"""Everything that a comparison's report says."""

from typing import Any

import numpy as np

from benchpost.basics.estimate import Estimate, FullEstimate
from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.engines.analytic import integrate
from benchpost.engines.fitting import Analysis
from benchpost.engines.mixture import Mixture
from benchpost.measuring.judge import among
from benchpost.measuring.training import TrainedGaps
from benchpost.model.declaration import Declaration, likelihood_of
from benchpost.model.estimands import Estimand
from benchpost.model.likelihoods import PassFail
from benchpost.model.priors import Prior, prior_sd
from benchpost.model.resolve import resolve
from benchpost.model.series import smooths_of
from benchpost.model.terms import Likelihood
from benchpost.questions.compare import result
from benchpost.questions.compare.breakdown import Breakdown
from benchpost.questions.compare.contraction import (
    effect_contractions,
    median_scales,
    scale_contraction,
)
from benchpost.questions.compare.curves import summarise_curves
from benchpost.questions.compare.elsewhere import elsewhere
from benchpost.questions.compare.estimates import (
    extrapolated,
    new_gap,
    variance_shares,
)
from benchpost.questions.compare.influence import influence
from benchpost.questions.compare.observed import Headline, assumed_noise
from benchpost.questions.compare.sensitivity import Outcome, conflicts, foregone, sensitivity
from benchpost.questions.compare.training import with_models
from benchpost.questions.compare.verdict import Question
from benchpost.questions.describe import FittedLatent, NamedPrior, describe_gaps, equation
from benchpost.questions.design import Design, diagnose
from benchpost.questions.judge import describe_judge, judge_caveats
from benchpost.questions.plan.remedies import remedies

MIN_CONTRACTION = 0.5


def summarise(
    breakdown: Breakdown, question: Question, places: bool = True, advice: bool = True
) -> result.Comparison:
    """`places` are where the candidate wins, and `advice` is what to measure next."""
    if not isinstance(gaps := breakdown.resolved.gaps, TrainedGaps):
        return _summarise(breakdown, question, places, advice)
    found = _summarise(breakdown, question, places=False, advice=False)
    as_is = _summarise(breakdown.as_is, question, places, advice=False)
    return with_models(found, as_is, breakdown.analysis, gaps, question)


def _summarise(
    breakdown: Breakdown, question: Question, places: bool, advice: bool
) -> result.Comparison:
    analysis = breakdown.analysis
    resolved, posterior = analysis.resolved, analysis.posterior
    problem = resolved.problem
    scales = median_scales(problem, posterior)
    design = diagnose(resolved, scales)
    contractions = effect_contractions(problem, posterior)

    claim = design.claim(problem)
    diagnostics, faults = breakdown.diagnostics, breakdown.faults
    claimed = design.local_estimable or not design.aliased_with
    outcomes = sensitivity(analysis, claim, question) if claimed else {}
    doubts = _doubts(design, contractions["algorithm"], outcomes)
    doubts += foregone(problem, outcomes["declared"].verdict, question) if outcomes else []
    caveats = [*faults, *design.caveats, *doubts, *conflicts(analysis, scales)]
    pulling = influence(analysis, claim, question, caveats) if claimed else []

    def estimate(mixture: Mixture) -> FullEstimate:
        return FullEstimate.of(mixture, question.interval)

    def gap(mixture: Mixture) -> FullEstimate:
        if mixture.sds is None and isinstance(problem.likelihood, PassFail):
            mixture = Mixture(mixture.weights, problem.likelihood.bounded(mixture.means))
        return estimate(mixture).within(limit)

    def judge(found: Estimate, identified: bool) -> str:
        return "withheld" if faults else question.verdict(found) if identified else "not-identified"

    limit = resolved.gaps.outcomes.top if resolved.gaps.outcomes else np.inf
    general = Estimand.algorithm(problem)
    algorithm, new = posterior.of(general), new_gap(posterior, general)
    local_new = new_gap(posterior, claim) if design.local_estimable else None
    effect, here, chances, estimable = gap(algorithm), None, None, design.local_estimable
    if design.scope == "this-hardware":
        local = posterior.of(Estimand.local(problem))
        here, chances = gap(local), question.probability(local)
    elif "hardware" in resolved.gaps.labels and breakdown.affordable:
        here, chances, estimable = breakdown.local(question)
    observed, bound = (
        Headline.of(resolved, also).estimate(breakdown.steadiest, question.interval).within(limit)
        for also in (True, False)
    )
    assumed = assumed_noise(resolved)
    verdict = judge(effect, not design.aliased_with)
    local_verdict = judge(here, estimable) if here else None
    claim_verdict = local_verdict if design.local_estimable else verdict
    unsettled = advice and ("inconclusive" in (verdict, claim_verdict) or bool(doubts))
    signs = np.sign(problem.gaps) * question.sign
    where = _places(breakdown, question) if breakdown.affordable and places else {}
    assumed += _uneven(breakdown, where.get("by", {}).get("hardware", []))
    judge_found = None
    if resolved.gaps.measurement.judged:
        judged, cell = resolved.gaps.measurement.judged
        open_one = (
            (here if design.local_estimable else effect)
            if claim_verdict == "inconclusive"
            else None
        )
        judge_found = describe_judge(judged, among(cell, cell >= 0), question.interval, open_one)
        assumed += judge_caveats(judged)
    other = elsewhere(problem, posterior) if design.local_estimable else None
    prior = problem.coefficients[0].prior
    assert isinstance(prior, Prior)
    return result.Comparison(
        **vars(describe_gaps(resolved.gaps, [*caveats, *resolved.caveats, *assumed])),
        interval=question.interval,
        equivalence=question.equivalence,
        status="not-identified" if design.aliased_with else "weak" if doubts else "identified",
        scope=design.scope,
        verdict=verdict,
        local_verdict=local_verdict,
        headline_verdict=judge(observed if observed.sd else bound, not resolved.gaps.confounded),
        probability=question.probability(algorithm),
        local_probability=chances,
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
                contraction=scale_contraction(problem, posterior, scales, k),
            )
            for k in problem.unknown
            if not problem.factors[k].luck
        },
        luck={
            problem.factors[k].name: estimate(posterior.scale(k))
            for k in problem.unknown
            if problem.factors[k].luck and k in problem.laid_out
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
        local_reference=breakdown.local_reference if here else None,
        extrapolated=extrapolated(problem),
        observed_wins=result.Wins(*(int((signs == side).sum()) for side in (1, -1, 0))),
        scale_prior=NamedPrior.of(problem),
        elsewhere=result.Expectation(**vars(gap(other[0])), source=other[1]) if other else None,
        human=judge_found,
        **where,
    )


def _places(breakdown: Breakdown, question: Question) -> dict[str, Any]:
    """Return where the candidate wins."""
    keys = breakdown.grid.keys if breakdown.answerable else []
    smooths = smooths_of(breakdown.resolved.declaration)
    return {
        "wins": breakdown.wins(question),
        "curves": {one.column: summarise_curves(breakdown, one, question) for one in smooths},
        "by": {key: breakdown.by(key, question) for key in keys},
    }


def _uneven(breakdown: Breakdown, machines: list[result.LevelGap]) -> list[Caveat]:
    grid = breakdown.grid
    apart = [one.name for one in machines if not one.lower <= one.observed <= one.upper]
    if not apart or grid.count("workload", "hardware") == grid.count("workload") * len(machines):
        return []
    message = (
        "The machines ran different workloads, so each machine's gap is an estimate for all of "
        f"them. On {listing(apart, 3)} that is far from the mean of what ran there. Run some "
        "workloads on every machine."
    )
    return [Caveat("uneven-machines", message)]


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
                "Measure more cells, a number fixed beforehand, and check that the prior is not "
                "too narrow."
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
            f"The widest claim depends on the priors: it turns {', and '.join(changes)}. Measure "
            "more before you rely on it, in a fresh sample of a size fixed beforehand."
        )
        caveats.append(Caveat("prior-sensitive", message))
    return caveats
