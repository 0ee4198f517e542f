"""A gate's decisions, with the noise that a history shows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints
from benchpost.basics.estimate import FullEstimate
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import QUALIFIES, Caveat
from benchpost.options.checks import flag, unused
from benchpost.questions.gate.decision import PASSING
from benchpost.questions.gate.evidence import Evidence
from benchpost.questions.gate.expectation import Gap, expected_gaps
from benchpost.questions.gate.past import Past
from benchpost.questions.gate.result import Learned, WorkloadDecision
from benchpost.questions.gate.suite import Part, Suite
from benchpost.questions.history.expected import (
    FEWEST_BUILDS,
    FEWEST_OF_A_SERIES,
    detectable,
)
from benchpost.reading.readings import as_flags

# What the history replaces.
_SUPERSEDED = ("run-noise-assumed", "noise-borrowed", "zero-spread", "tail-noise-unknown")
_TOO_BLUNT = 4.0


@dataclass(frozen=True)
class Judged:
    """The decisions on the whole and on each workload, and the caveats that go with them.

    A history either gave the noise, as `learned`, or only `lent` to what the runs show of it.
    """

    overall: WorkloadDecision
    workloads: list[WorkloadDecision]
    caveats: list[Caveat]
    learned: Learned | None = None
    lent: Learned | None = None


def learn(plain: Judged, suite: Suite, settings: Mapping[str, Any], metrics: int) -> Judged:
    """Return the `plain` decisions, made again with the history's noise where that is known."""
    past: Past = settings["history"]
    kept = [one for one in plain.caveats if one.code not in _SUPERSEDED]
    if past.absent:
        blank = replace(plain.overall, verdict=past.absent[0], gap=None, mde=None, needed=None)
        failed = [one for one in plain.workloads if not one.gap]
        return Judged(blank, failed, [past.absent[1], *kept])
    parts = [one for one in suite.parts if one.evidence] or [Part("overall", None, suite.overall)]
    series = past.series(cells := _cells(parts))
    read = [c.about("In the history").at_most(QUALIFIES) for c in past.caveats]
    builds, by_items = past.builds_of(series), past.alone and past.items
    if builds < FEWEST_BUILDS:
        message = (
            f"The history has {count_of(builds, 'build')} of these workloads, and {FEWEST_BUILDS} "
            "are needed to learn their noise. Until then the gate judges "
            + ("by the spread of this build's items." if by_items else "as it does without one.")
        )
        read.insert(0, Caveat("history-too-short", message))
    if suite.runs and suite.runs.lent:
        # The rounds have taken the history's noise in, and still hold at every look.
        lent = Learned(builds, plain.overall.verdict, None)
        return replace(plain, caveats=plain.caveats + read, lent=lent)
    short = builds < FEWEST_BUILDS and not by_items
    if short or not suite.identified or suite.overall.void or past.exact:
        return _with_earlier(
            replace(plain, caveats=plain.caveats + read), parts, series, past, suite
        )
    errors = np.where(series >= 0, past.errors[:, series], np.nan)
    evidence, interval = [p.evidence for p in parts if p.evidence], settings.get("interval", 0.95)
    gaps, whole = expected_gaps(suite, cells, series, evidence, past, errors, interval, metrics)
    by_name = {one.name: one for one in plain.workloads}
    found = [
        _decided(by_name.get(part.name, plain.overall), gap, suite, part.evidence)
        for part, gap in zip(parts, gaps, strict=True)
    ]
    overall = found[0]
    if parts[1:]:
        # A mean gap beyond the mean margin shows that some workload is beyond its own.
        margin = float(np.mean([one.margin or 0 for one in found]))
        stated = plain.overall if suite.per == "overall" else replace(plain.overall, margin=margin)
        overall = _decided(stated, whole, suite, suite.overall)
    caveats = (
        kept
        + _untried(parts, errors)
        + _blunt(found if suite.per == "workload" else [overall], past) * (not whole.thin)
    )
    if by_items and settings.get("unmatched") != "drop":
        caveats += _fewer_items(parts, gaps, past.usual_items(series))
    idle = [
        name for name in ("sequential", "run_noise") if name in settings["told"] and settings[name]
    ]
    caveats += [unused(flag(name), "the history sets the noise and its limits") for name in idle]
    workloads = found * bool(suite.parts) + [one for one in plain.workloads if not one.gap]
    learned = Learned(builds, overall.verdict, whole.sd if parts[1:] else None)
    judged = Judged(replace(overall, name="overall"), workloads, caveats + read, learned)
    return _with_earlier(judged, parts, series, past, suite)


def _cells(parts: list[Part]) -> pd.DataFrame:
    labels = {"workload": [p.workload for p in parts], "hardware": [p.hardware for p in parts]}
    return pd.DataFrame({r: names for r, names in labels.items() if any(names)}, range(len(parts)))


def _decided(
    plain: WorkloadDecision, gap: Gap, suite: Suite, own: Evidence | None
) -> WorkloadDecision:
    worse = 1 if suite.pair.better == "lower" else -1
    lower, upper = sorted(worse * end for end in gap.ends)
    margin, verdict = plain.margin or 0.0, gap.verdict(plain.margin or 0.0)
    if own and own.unit != "run" and plain.verdict != "inconclusive":
        return plain  # paired items settle it by themselves
    estimate = FullEstimate(worse * gap.measured, gap.sd, lower, upper)
    mde = detectable(max(margin, min(gap.reach, margin + gap.large)), gap.sd)
    plain = replace(plain, n=gap.items, unit="item") if gap.items else plain
    return replace(plain, verdict=verdict, gap=estimate, mde=mde, needed=None)


def _with_earlier(
    judged: Judged, parts: list[Part], series: Ints, past: Past, suite: Suite
) -> Judged:
    """Name the build where a drop began. If this one adds nothing to it, it is not this one's."""
    if not (past.alone and past.history):
        return judged
    worse = 1 if suite.pair.better == "lower" else -1
    before = worse * (past.values[:, series] - past.level[series])
    mean = np.ma.masked_invalid(before).mean(axis=1).filled(np.nan)
    deciding = zip(parts, before.T, strict=True) if suite.per == "workload" else ()
    columns, began = {part.name: column for part, column in deciding}, {}

    def inherited(one: WorkloadDecision, column: Floats | None) -> WorkloadDecision:
        if column is None or not one.gap or one.verdict in PASSING:
            return one
        seen, gap = np.flatnonzero(np.isfinite(column)), worse * one.gap.mean
        if not (shown := np.cumprod(column[seen][::-1] > max(gap / 2, one.margin or 0)).sum()):
            return one
        began[one.name] = seen[-shown]
        reach = ((one.gap.upper or 0) - (one.gap.lower or 0)) / 2
        same = gap - column[seen[-1]] <= max(reach, one.margin or 0)
        return replace(one, verdict="inconclusive") if same else one

    overall = inherited(judged.overall, mean)
    workloads = [inherited(one, columns.get(one.name)) for one in judged.workloads]
    if not began:
        return judged
    builds = past.history.builds[-len(before) :]
    starts = {name: at for name, at in began.items() if name != overall.name}
    named = [f"with build {builds[at]} on {name}" for name, at in starts.items()]
    finding = (
        f"The drop began {listing(named or [f'with build {builds[min(began.values())]}'], 3)}, and "
        "is not yet a level that later builds are judged by."
    )
    flags = as_flags({"accept_build": builds[max(began.values())]})
    caveat = Caveat.advising(
        "change-unaccepted", finding, f"Undo it, or if it was meant, pass {flags}."
    )
    learned = judged.learned and replace(judged.learned, suite=overall.verdict)
    return Judged(overall, workloads, [*judged.caveats, caveat], learned)


def _fewer_items(parts: list[Part], gaps: list[Gap], usual: Floats) -> list[Caveat]:
    found = [
        f"{gap.items:,} of {count:,.0f}" + f" on {part.name}" * bool(parts[1:])
        for part, gap, count in zip(parts, gaps, usual, strict=True)
        if gap.items < count
    ]
    finding = (
        f"This build scored fewer items than earlier ones: {listing(found, 3)}. If it crashed on "
        "the hardest, that flatters it."
    )
    remedy = "Score them all, or pass --unmatched drop."
    return [Caveat.advising("items-fewer", finding, remedy)] * bool(found)


def _untried(parts: list[Part], errors: Floats) -> list[Caveat]:
    seen = np.isfinite(errors).sum(axis=0)
    names = [part.name for part, n in zip(parts, seen, strict=True) if n < FEWEST_OF_A_SERIES]
    message = (
        f"The history has too few builds of {listing(names, 3)}, so the other workloads' noise "
        "stands in."
    )
    return [Caveat("history-lacks", message)] * bool(names)


def _blunt(deciding: list[WorkloadDecision], past: Past) -> list[Caveat]:
    ratios = [one.mde / one.margin for one in deciding if one.mde and one.margin]
    if not ratios or np.median(ratios) < _TOO_BLUNT:
        return []
    paired = past.two_sided and not past.alone
    message = (
        f"This runner is too noisy for the margin: on a typical workload, only a change "
        f"{np.median(ratios):.0f} times as large would be held. "
        + ("Average" if paired else "Measure both sides in one job, average")
        + " several runs in each build, use a dedicated machine, or count instructions."
    )
    return [Caveat("runner-too-noisy", message)]
