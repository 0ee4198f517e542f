"""Everything that a gate's report says."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from benchpost.basics.errors import InputError
from benchpost.measuring.pair import Pair
from benchpost.questions.gate.bootstrap import percentile_interval
from benchpost.questions.gate.broken import FALSE_ALARMS, broken_items
from benchpost.questions.gate.decision import PASSING, VERDICTS, Rule, worst, worst_first
from benchpost.questions.gate.doubts import gate_caveats
from benchpost.questions.gate.learned import Judged, learn
from benchpost.questions.gate.margins import Margins
from benchpost.questions.gate.result import Decision, Gate, MetricGate, Needed, WorkloadDecision
from benchpost.questions.gate.slices import gather_slices, with_slices
from benchpost.questions.gate.suite import Part, Suite, gather_evidence
from benchpost.questions.judge import describe_judge
from benchpost.questions.result import describe_pair
from benchpost.reading.scores import source_name

# Whoever accepts a drop has seen these.
_MEANT = ["change-unaccepted", "far-worse", "hidden-regression", "items-fewer", "tail-moved"]


def summarise_gate(metrics: Sequence[tuple[Pair, Mapping[str, Any]]]) -> Gate:
    """Gate each metric's pair under its settings. The worst metric's keys are at the top."""
    suites = [gather_evidence(pair, settings) for pair, settings in metrics]
    sliced = [gather_slices(suite, one) for suite, (_, one) in zip(suites, metrics, strict=True)]
    unsliced = sum(len(_deciding(suite)) for suite in suites)
    tests, each = unsliced + sum(map(len, sliced)), []
    for suite, slices, (pair, settings) in zip(suites, sliced, metrics, strict=True):
        found = _summarise(suite, settings, unsliced, len(suites))
        found = with_slices(found, suite, slices, settings, tests)
        if suite.sample and suite.identified:
            broken = broken_items(pair, suite.sample, found.margin or 0, FALSE_ALARMS / len(suites))
            found = replace(found, caveats=[*broken, *found.caveats])
        each.append(found)
    top, several = min(each, key=lambda one: VERDICTS.index(one.verdict)), each if each[1:] else []
    lenient, accepted = metrics[0][1].get("inconclusive") == "pass", metrics[0][1].get("accept")
    passed = top.verdict in (*PASSING, *["inconclusive"] * lenient) or bool(accepted)
    named = [c.about(m.metric.name) for m in several for c in m.caveats]
    top = replace(
        top,
        caveats=named or top.caveats,
        unsettled=[*dict.fromkeys(name for one in each for name in one.unsettled)],
        allowed=top.allowed + _MEANT * bool(accepted),
    )
    source = source_name(metrics[0][0].scores)
    return Gate(
        **vars(top),
        tests=tests,
        passed=passed,
        metrics=several,
        source=source,
        accepted=bool(accepted),
    )


def _deciding(suite: Suite) -> list[Part]:
    if suite.per == "workload" and suite.parts:
        return suite.parts
    return [Part("overall", None, suite.overall), *(p for p in suite.parts if not p.evidence)]


def _summarise(suite: Suite, settings: Mapping[str, Any], tests: int, metrics: int) -> MetricGate:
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

    overall = decide(Part("overall", None, None if suite.crashed else suite.overall), tests)
    workloads = [decide(part, max(tests, len(suite.parts))) for part in suite.parts]
    judged = Judged(overall, workloads, suite.caveats)
    if "history" in settings and not suite.crashed:
        judged = learn(judged, suite, settings, metrics)
    overall, workloads = judged.overall, worst_first(judged.workloads, sign)
    separately = suite.per == "workload" and bool(workloads)
    deciding = workloads if separately else [overall, *(w for w in workloads if not w.gap)]
    verdict = worst(one.verdict for one in deciding)
    if judged.learned:
        verdict = worst([verdict, *[overall.verdict] * (overall.verdict not in PASSING)])
    elif separately and sum(one.gap is not None for one in workloads) > 1:
        # A mean gap beyond the mean margin shows that some workload is beyond its own.
        weights = [one.n if sample else 1 for one in workloads if one.gap]
        allowed = np.average([w.margin for w in workloads if w.margin is not None], weights=weights)
        whole = Rule(interval, sign, tests, suite.identified).verdict(suite.overall, float(allowed))
        verdict = whole if whole == "regression" else verdict
    others = [] if separately else workloads
    caveats = gate_caveats(
        replace(suite, caveats=judged.caveats), margins, settings, verdict, deciding, others
    )
    # A history's own caveat says what its noise hides.
    caveats = [c for c in caveats if not (judged.learned and c.code == "margin-below-mde")]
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
        history=judged.learned or judged.lent,
        unsettled=_unsettled(verdict, deciding, workloads, sign),
        human=human,
    )


def _unsettled(
    verdict: str, deciding: list[WorkloadDecision], workloads: list[WorkloadDecision], sign: int
) -> list[str]:
    """Return what to run again. If it is the mean, that is the workloads that measured worse."""
    names = [one.name for one in deciding if one.verdict == "inconclusive"]
    if (verdict == "inconclusive" and not names) or (names and deciding[0] not in workloads):
        worse = [one.name for one in workloads if one.gap and sign * one.gap.mean < 0]
        return worse or [one.name for one in workloads] or ["overall"]
    return names


def _check_per(suite: Suite, margins: Margins) -> None:
    if suite.sample and suite.sample.unit == "workload" and suite.per == "workload":
        raise InputError(
            "One score for each workload has no measure of its noise, so workloads cannot be gated "
            "one by one.\nAdd items, repeated runs or an se column, or pass --per overall."
        )
    if margins.special and suite.per == "overall":
        raise InputError("Margins for single workloads need --per workload.")
    exact = not suite.sample and any(p.evidence and not p.evidence.sd for p in suite.parts)
    if not (exact or suite.crashed) and not all(
        one.size for one in (margins.default, *margins.special.values())
    ):
        raise InputError(
            "Only exact counts can meet a margin of 0, and these scores have noise.\n"
            "Give a margin above 0, or pass --run-noise 0 if they are whole counts that never vary."
        )


def _most_needed(deciding: list[WorkloadDecision]) -> Needed | None:
    needs = [one.needed for one in deciding if one.needed]
    # One regression settles the gate, while a pass needs every workload.
    if blocking := [one for one in needs if one.outcome == "regression" and one.more]:
        return min(blocking, key=lambda one: one.more or 0)
    return max(needs, key=lambda one: one.more or 0, default=None)
