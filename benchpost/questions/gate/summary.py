"""Everything that a gate's report says."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from benchpost.amounts import Amount
from benchpost.caveats import UNLIKE, Caveat
from benchpost.errors import InputError, listing
from benchpost.measuring.pair import Pair
from benchpost.options import unused
from benchpost.questions.gate.bootstrap import percentile_interval
from benchpost.questions.gate.broken import FALSE_ALARMS, broken_items
from benchpost.questions.gate.decision import VERDICTS, Rule, worst, worst_first
from benchpost.questions.gate.evidence import Evidence
from benchpost.questions.gate.learned import learn
from benchpost.questions.gate.margins import Margins
from benchpost.questions.gate.result import Decision, Gate, MetricGate, Needed, WorkloadDecision
from benchpost.questions.gate.samples import VALIDLY
from benchpost.questions.gate.slices import gather_slices, with_slices
from benchpost.questions.gate.suite import Part, Suite, gather_evidence
from benchpost.questions.judge import describe_judge
from benchpost.questions.result import describe_pair


def summarise_gate(metrics: Sequence[tuple[Pair, Mapping[str, Any]]]) -> Gate:
    """Gate each metric's pair under its settings. The worst metric's keys are at the top."""
    suites = [gather_evidence(pair, settings) for pair, settings in metrics]
    sliced = [gather_slices(suite, one) for suite, (_, one) in zip(suites, metrics, strict=True)]
    unsliced = sum(len(_deciding(suite)) for suite in suites)
    tests, each = unsliced + sum(map(len, sliced)), []
    for suite, slices, (pair, settings) in zip(suites, sliced, metrics, strict=True):
        found = _summarise(suite, settings, unsliced)
        found = learn(found, suite, settings) if "history" in settings else found
        found = with_slices(found, suite, slices, settings, tests)
        if suite.sample and suite.identified:
            broken = broken_items(pair, suite.sample, found.margin or 0, FALSE_ALARMS / len(suites))
            found = replace(found, caveats=[*broken, *found.caveats])
        each.append(found)
    top, several = min(each, key=lambda one: VERDICTS.index(one.verdict)), each if each[1:] else []
    lenient = metrics[0][1].get("inconclusive") == "pass"
    passed = top.verdict in ("pass", "no-losses", "within-noise", *["inconclusive"] * lenient)
    named = [Caveat(c.code, f"{m.metric.name}: {c.message}") for m in several for c in m.caveats]
    top = replace(top, caveats=named or top.caveats)
    return Gate(**vars(top), tests=tests, passed=passed, metrics=several)


def _deciding(suite: Suite) -> list[Part]:
    if suite.per == "workload" and suite.parts:
        return suite.parts
    return [Part("overall", None, suite.overall), *(p for p in suite.parts if not p.evidence)]


def _summarise(suite: Suite, settings: Mapping[str, Any], tests: int) -> MetricGate:
    pair, sample = suite.pair, suite.sample
    margins = Margins.parse(settings.get("margin"), settings.get("margins"))
    _check_per(suite, margins)
    interval = settings.get("interval", 0.95)
    sign = 1 if pair.better == "higher" else -1

    def decide(part: Part, tests: int) -> WorkloadDecision:
        drops, evidence = margins.of(part.workload), part.evidence
        if evidence is None:
            crash = Decision(str(drops[0]), "regression", None, 0, "run", None, None, None)
            return WorkloadDecision(**vars(crash), name=part.name)
        size, stated = margins.strictest(part.workload, pair, evidence.baseline)
        rule = Rule(interval, sign, tests, suite.identified)
        found = rule.decide(evidence, size, stated)
        return WorkloadDecision(**vars(found), name=part.name)

    overall = decide(Part("overall", None, suite.overall), tests)
    workloads = [decide(part, max(tests, len(suite.parts))) for part in suite.parts]
    workloads = worst_first(workloads, sign)
    separately = suite.per == "workload" and bool(workloads)
    deciding = workloads if separately else [overall, *(w for w in workloads if not w.gap)]
    verdict = worst(one.verdict for one in deciding)
    if separately and workloads[1:]:
        # A mean gap beyond the mean margin shows that some workload is beyond its own.
        weights = [one.n if sample else 1 for one in workloads if one.gap]
        allowed = np.average([w.margin for w in workloads if w.margin is not None], weights=weights)
        whole = Rule(interval, sign, tests, suite.identified).verdict(suite.overall, float(allowed))
        verdict = whole if whole == "regression" else verdict
    caveats = [one for one in suite.caveats if not (separately and one.code == UNLIKE)]
    caveats += _unused(suite, margins, settings)
    caveats += _doubts(verdict, deciding, [] if separately else workloads, suite.overall.sequential)
    caveats += _loose_margin(pair, margins.default, suite.overall)
    # More runs do not undo a drift.
    steady = all(caveat.code != "drift" for caveat in caveats)
    seed = settings.get("seed", 0)
    needed = _most_needed(deciding) if verdict == "inconclusive" and steady else None
    w = deciding[0] if len(deciding) == 1 else overall
    top = Decision(w.stated_margin, verdict, w.margin, w.n, w.unit, w.gap, w.mde, needed)
    human = None
    if sample and sample.judged:
        unsettled = top.gap if verdict == "inconclusive" else None
        edge = -sign * (top.margin or 0)
        human = describe_judge(sample.judged, sample.cluster, interval, unsettled, edge)
    sample = sample and sample.labelled
    ends = percentile_interval(sample.gap, sample.cluster, interval, seed) if sample else None
    return MetricGate(
        **vars(describe_pair(pair, caveats)),
        **vars(top),
        interval=interval,
        sequential=suite.overall.sequential,
        per="workload" if separately else "overall",
        workloads=workloads,
        slices=[],
        whole=None,
        bounds=sample.bounds if sample else None,
        movers=sample.tally() if sample else None,
        bootstrap=ends,
        history=None,
        human=human,
    )


def _check_per(suite: Suite, margins: Margins) -> None:
    if suite.sample and suite.sample.unit == "workload" and suite.per == "workload":
        raise InputError(
            "One score for each workload has no measure of its noise, so workloads cannot be gated "
            "one by one.\nAdd items, repeated runs or an se column, or pass --per overall."
        )
    if margins.special and suite.per == "overall":
        raise InputError("Margins for single workloads need --per workload.")
    exact = not suite.sample and any(p.evidence and not p.evidence.sd for p in suite.parts)
    if not exact and not all(one.size for one in (margins.default, *margins.special.values())):
        raise InputError(
            "Only exact counts can meet a margin of 0, and these scores have noise.\n"
            "Give a margin above 0, or pass --run-noise 0 if they are whole counts that never vary."
        )


def _unused(suite: Suite, margins: Margins, settings: Mapping[str, Any]) -> list[Caveat]:
    caveats = margins.unused(list(dict.fromkeys(p.workload for p in suite.parts if p.workload)))
    if settings.get("bounds", "none") != "none" and not (suite.sample and suite.sample.bounds):
        caveats.append(unused("--bounds", "only the differences of paired items have bounds"))
    if settings.get("per") == "workload" and "workload" not in suite.pair.scores.frame:
        caveats.append(unused("--per workload", "the data name no workloads"))
    return caveats


def _most_needed(deciding: list[WorkloadDecision]) -> Needed | None:
    needs = [one.needed for one in deciding if one.needed]
    # One regression settles the gate, while a pass needs every workload.
    if blocking := [one for one in needs if one.outcome == "regression" and one.more]:
        return min(blocking, key=lambda one: one.more or 0)
    return max(needs, key=lambda one: one.more or 0, default=None)


def _doubts(
    verdict: str, deciding: list[WorkloadDecision], others: list[WorkloadDecision], sequential: bool
) -> list[Caveat]:
    caveats = []
    blunt = [one.name for one in deciding if (one.margin or 0) < (one.mde or 0)]
    if blunt and verdict not in ("not-identified", "regression"):
        where = f" on {listing(blunt, 3)}" if len(deciding) > 1 else ""
        more = "measure more and look again" if sequential else f"measure more: {VALIDLY}"
        message = (
            f"The margin is below the minimum detectable effect (MDE){where}, so a harmless change "
            f"will often be inconclusive. Choose a wider margin, or {more}."
        )
        caveats.append(Caveat("margin-below-mde", message))
    if verdict == "no-losses":
        message = (
            "No score got worse, so the gate lets this through. The interval still reaches past "
            "the margin: a loss on something that was not measured is not ruled out."
        )
        caveats.append(Caveat("no-losses", message))
    hidden = [one.name for one in others if one.verdict == "regression"]
    if hidden and verdict != "regression":
        message = (
            f"The overall mean hides a regression on {listing(hidden, 3)}. To block on that, pass "
            "--per workload."
        )
        caveats.append(Caveat("hidden-regression", message))
    return caveats


def _loose_margin(pair: Pair, margin: Amount, evidence: Evidence) -> list[Caveat]:
    if margin.relative or evidence.baseline is None or not pair.metric.is_multiplicative:
        return []
    level = math.exp(evidence.baseline) if pair.gap_scale == "log-ratio" else evidence.baseline
    # Such a margin, or one such as 0.05 on a time of 100 ms, was probably meant as a share.
    tiny = 0 < margin.size < min(1, level / 500)
    if not (tiny or 0 < level < 2 * margin.size):
        return []
    share = f"{margin.size / level:,.{3 * tiny}%}"
    message = (
        f"The margin {margin} is in the score's units, and is {share} of the "
        "baseline's typical score. For a share of the baseline, write it like 5%."
    )
    if margin.size > 2 * level:
        raise InputError(f"No realistic slowdown could fail this gate.\n{message}")
    return [Caveat("margin-small" if tiny else "margin-large", message)]
