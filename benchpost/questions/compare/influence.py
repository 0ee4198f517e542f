"""Which workloads pull the answer most, and whether the verdict hangs on one of them."""

from typing import Any

import numpy as np
from scipy import special

from benchpost.basics.arrays import SD_PER_MAD, Floats, group_rows, indicators
from benchpost.basics.estimate import Estimate
from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.engines.analytic import integrate
from benchpost.engines.analytic.covariance import Covariance
from benchpost.engines.fitting import Analysis
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem
from benchpost.questions.compare.contraction import median_scales
from benchpost.questions.compare.result import Influence, JudgedEstimate
from benchpost.questions.compare.verdict import Question

_NAMED = 3
_FEWEST_WORKLOADS = 3


def influence(
    analysis: Analysis, claim: Estimand, question: Question, caveats: list[Caveat]
) -> list[Influence]:
    """Return the workloads whose absence would `shift` the estimate most."""
    problem, labels = analysis.resolved.problem, analysis.resolved.gaps.labels
    factor = next((k for k, f in enumerate(problem.factors) if f.name == "workload"), None)
    if (
        analysis.integral is None
        or factor is None
        or problem.factors[factor].levels < _FEWEST_WORKLOADS
    ):
        return []
    codes, count = problem.codes(factor), problem.factors[factor].levels
    names = labels["workload"].to_numpy()[group_rows([codes], len(codes))[1]]
    # Both engines use the analytic answer, so that no draw's luck decides what is named.
    scales = median_scales(problem, analysis.integral.posterior)
    shifts, surprises = _at_fixed_scales(problem, factor, scales, claim)
    whole = Estimate.of(analysis.integral.posterior.of(claim), question.interval)
    largest = np.argsort(-np.abs(shifts), kind="stable")[:_NAMED]
    found = {int(at): Influence(names[at], shifts[at], None) for at in largest}
    for at in sorted({int(shifts.argmin()), int(shifts.argmax()), int(np.abs(surprises).argmax())}):
        if _may_turn(whole, question, shifts[at], (surprises[at] ** 2 + 2) / count):
            rest = integrate(analysis.resolved.problem_on(np.flatnonzero(codes != at))).posterior
            without = Estimate.of(rest.of(claim), question.interval)
            judged = JudgedEstimate(**vars(without), verdict=question.verdict(without))
            found[at] = Influence(names[at], without.mean - whole.mean, judged)
    ranked = sorted(found.values(), key=lambda one: -abs(one.shift))
    caveats += _turning(ranked, question.verdict(whole)) + _outlying(names, surprises)
    return ranked


def _at_fixed_scales(
    problem: Problem, factor: int, scales: Floats, claim: Estimand
) -> tuple[Floats, Floats]:
    """Free each workload's effect in turn. Return the estimate's shift, and that effect in sds."""
    covariance = Covariance(problem, scales[None], coefficients=True)
    members = indicators(problem.codes(factor)).T

    def summed(values: Floats) -> Floats:
        return members @ covariance.solve(values[:, None])[:, 0]

    pull = summed(problem.gaps - problem.columns @ problem.normal_priors[0])
    weight = summed(problem.columns @ (problem.coefficient_sds(scales) ** 2 * claim.weights))
    precision = np.maximum(covariance.precision(factor)[:, 0], 1e-12 / problem.spread**2)
    return -weight * pull / precision, pull / np.sqrt(precision)


def _may_turn(whole: Estimate, question: Question, shift: float, share: float) -> bool:
    """Screen out refits that cannot matter. `share` bounds the workload's part in the variance."""
    ends = np.array([whole.lower, whole.upper], dtype=float)
    slack = 1.5 * abs(shift) + min(share, 1) * np.ptp(ends) / 2
    edges = np.array([0, -1, 1]) * (question.equivalence or 0)
    return bool(np.abs(np.subtract.outer(ends, edges)).min() < slack)


def _turning(ranked: list[Influence], verdict: str) -> list[Caveat]:
    refits = [(one.workload, one.without.verdict) for one in ranked if one.without]
    if not (other := next((found for _, found in refits if found != verdict), None)):
        return []
    names = [name for name, found in refits if found == other]
    message = (
        f"Without {' or without '.join(names)}, the verdict turns from {verdict} to {other}. Check "
        "that measurement, and add workloads."
    )
    return [Caveat("influential-workload", message)]


def _outlying(names: Any, surprises: Floats) -> list[Caveat]:
    count = len(names)
    # An outlier inflates the very scale that it is judged by, so the median sets the yardstick.
    centred = np.abs(surprises - np.median(surprises))
    sds = centred / max(SD_PER_MAD * float(np.median(centred)), 1e-9)
    wild = (count * 2 * special.stdtr(max(0.37 * count, 1), -sds) < 0.02) & (np.abs(surprises) > 1)
    if not wild.any():
        return []
    order = np.argsort(-sds, kind="stable")[: min(3, wild.sum())]
    message = (
        f"Some gaps lie far from the rest (on {listing(names[order], 3, int(wild.sum()))}). They "
        "count in full in this mean. For the gap on a typical workload, pass --model robust "
        "--engine mcmc."
    )
    return [Caveat("heavy-tails", message)]
