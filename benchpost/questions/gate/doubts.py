"""The caveats that only a gate can raise, since they depend on its margin and its verdict."""

import math
from collections.abc import Mapping
from typing import Any

from benchpost.basics.amounts import Amount
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing
from benchpost.caveats import BLOCKS, NOTE, QUALIFIES, Caveat, settled
from benchpost.measuring.pair import Pair
from benchpost.measuring.stated import stated_summaries
from benchpost.measuring.unlike import UNLIKE
from benchpost.options.checks import unused
from benchpost.questions.gate.decision import PASSING
from benchpost.questions.gate.margins import Margins
from benchpost.questions.gate.result import WorkloadDecision
from benchpost.questions.gate.samples import VALIDLY
from benchpost.questions.gate.suite import Suite
from benchpost.questions.gate.tails import far_worse, slow_tails

Decisions = list[WorkloadDecision]


def gate_caveats(
    suite: Suite,
    margins: Margins,
    settings: Mapping[str, Any],
    verdict: str,
    deciding: Decisions,
    others: Decisions,
) -> list[Caveat]:
    """`deciding` gave the verdict, and `others` are workloads that only count in their mean."""
    separately = suite.per == "workload" and bool(suite.parts)
    caveats = [one for one in suite.caveats if not (separately and one.code == UNLIKE)]
    # A candidate's failed run is refused until --unmatched says what it means.
    caveats = settled(caveats, ["uneven-failures"]) + _unused(suite, margins, settings)
    caveats += _of_verdict(verdict, deciding, suite.overall.sequential)
    caveats += _loose_margin(suite, margins.default, verdict, deciding)
    if verdict not in (*PASSING, "inconclusive"):
        return caveats
    # Models trade one task for another, and so may the timings of whoever asks for their mean.
    timed = suite.pair.metric.is_multiplicative or suite.pair.gap_scale == "log-ratio"
    traded = not timed or settings.get("per") == "overall"
    hidden = _hidden(others)
    if not hidden and not suite.overall.void:
        unsettled = [one for one in deciding + others if one.verdict not in PASSING]
        hidden = far_worse(suite, unsettled, deciding[0].margin or 0)
    caveats += [one.at_most(QUALIFIES if traded else BLOCKS) for one in hidden]
    return (
        caveats + slow_tails(suite, margins, verdict in PASSING) + _summaries(suite.pair, margins)
    )


def _unused(suite: Suite, margins: Margins, settings: Mapping[str, Any]) -> list[Caveat]:
    caveats = margins.unused(list(dict.fromkeys(p.workload for p in suite.parts if p.workload)))
    if settings.get("bounds", "none") != "none" and not (suite.sample and suite.sample.bounds):
        caveats.append(unused("--bounds", "only the differences of paired items have bounds"))
    if settings.get("per") == "workload" and "workload" not in suite.pair.scores.frame:
        # Items were pooled, where each workload was to be judged.
        severity = BLOCKS if suite.sample else NOTE
        why = "the data name no workloads. Name their column with --workload"
        caveats.append(unused("--per workload", why, severity))
    return caveats


def _of_verdict(verdict: str, deciding: Decisions, sequential: bool) -> list[Caveat]:
    caveats = []
    blunt = [one.name for one in deciding if (one.margin or 0) < (one.mde or 0) < math.inf]
    # Whoever looks again stops as soon as it passes, which is often before the MDE is so small.
    if blunt and verdict not in ("not-identified", "regression", *["pass"] * sequential):
        where = f" on {listing(blunt, 3)}" if len(deciding) > 1 else ""
        more = "measure more and look again" if sequential else f"measure more: {VALIDLY}"
        message = (
            f"The margin is below the minimum detectable effect (MDE){where}, so a harmless change "
            f"will often be inconclusive. Choose a wider margin, or {more}."
        )
        caveats.append(Caveat("margin-below-mde", message))
    if verdict == "no-losses" and deciding[0].gap:
        message = (
            "No score got worse, so the gate lets this through. The interval still reaches past "
            "the margin: a loss on something that was not measured is not ruled out."
        )
        caveats.append(Caveat("no-losses", message))
    return caveats


def _hidden(workloads: Decisions) -> list[Caveat]:
    hidden = [one.name for one in workloads if one.verdict.endswith("regression")]
    finding = f"The overall mean hides a regression on {listing(hidden, 3)}."
    remedy = "To gate each workload, pass --per workload; to gate only their mean, --per overall."
    return [Caveat.advising("hidden-regression", finding, remedy)] * bool(hidden)


def _summaries(pair: Pair, margins: Margins) -> list[Caveat]:
    """Hold a file's own summary to the margin too."""
    worse, drop, caveats = 1 if pair.better == "lower" else -1, margins.default, []
    for one in stated_summaries(pair.scores, pair.names):
        allowed, loss = (
            drop.size * (abs(one.old) if drop.relative else 1),
            worse * (one.new - one.old),
        )
        if loss > max(worse * one.plain, allowed) and worse * one.plain <= allowed:
            caveats.append(one.caveat(pair.names))
        elif loss > 0 > worse * one.plain:
            caveats.append(one.caveat(pair.names).at_most(QUALIFIES))
    return caveats


def _loose_margin(suite: Suite, margin: Amount, verdict: str, deciding: Decisions) -> list[Caveat]:
    pair, baseline = suite.pair, suite.overall.baseline
    if margin.relative or baseline is None or not pair.metric.is_multiplicative:
        return []
    log = pair.gap_scale == "log-ratio"
    level = math.exp(baseline) if log else baseline
    # Such a margin, or one such as 0.05 on a time of 100 ms, was probably meant as a share.
    tiny = 0 < margin.size < min(1, level / 500)
    if not (tiny or 0 < level < 2 * margin.size):
        return []
    finding = (
        f"The margin {margin} is in the score's units, and is "
        f"{margin.size / level:,.{3 * tiny}%} of the baseline's typical score."
    )
    remedy = "For a share of the baseline, write it like 5%."
    if margin.size > 2 * level:
        raise InputError(f"No realistic slowdown could fail this gate.\n{finding} {remedy}")
    if tiny:
        return [Caveat.advising("margin-small", finding, remedy)]
    # Both 5 and 0.05 are written for 5%.
    meant = (margin.size / 100 if margin.size >= 1 else margin.size) * (1 if log else level)
    ends = [
        one.gap.upper if pair.better == "lower" else -one.gap.lower for one in deciding if one.gap
    ]
    matters = verdict in (*PASSING, "inconclusive") and max(ends, default=0) > meant
    return [Caveat.advising("margin-large", finding, remedy, BLOCKS if matters else NOTE)]
