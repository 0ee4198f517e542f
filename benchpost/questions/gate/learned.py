"""A gate's decisions, with the noise that a history shows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from benchpost.arrays import Floats
from benchpost.caveats import Caveat
from benchpost.errors import count_of, listing
from benchpost.estimate import POWER, FullEstimate
from benchpost.measuring.history import History
from benchpost.options import flag, unused
from benchpost.questions.gate.decision import VERDICTS, worst
from benchpost.questions.gate.margins import Margins
from benchpost.questions.gate.past import series_of
from benchpost.questions.gate.result import Decision, Learned, MetricGate, WorkloadDecision
from benchpost.questions.gate.suite import Part, Suite
from benchpost.questions.history.limits import (
    FEWEST_BUILDS,
    FEWEST_OF_A_SERIES,
    follow,
    judge,
)
from benchpost.questions.history.tracking import track

# What the history replaces.
_SUPERSEDED = (
    "run-noise-assumed",
    "noise-borrowed",
    "zero-spread",
    "margin-below-mde",
    "no-losses",
    "hidden-regression",
)
# A workload with no past of its own may be this many times as noisy as the others.
_UNTRIED = 3.0
_TOO_BLUNT = 4.0


def builds_behind(history: History | None, cells: pd.DataFrame) -> int:
    """Count the past builds that measured any of these cells."""
    return (
        0 if history is None else int(np.isfinite(series_of(history, cells)).any(axis=(0, 2)).sum())
    )


def too_short(builds: int) -> Caveat:
    message = (
        f"The history has {count_of(builds, 'build')} of these workloads, and {FEWEST_BUILDS} are "
        "needed to learn their noise. Until then the gate judges as it does without one."
    )
    return Caveat("history-too-short", message)


def learn(plain: MetricGate, suite: Suite, settings: Mapping[str, Any]) -> MetricGate:
    """Return the `plain` gate with the history's noise in place of its own."""
    history, pair = settings["history"], suite.pair
    parts = [part for part in suite.parts if part.evidence] or [
        Part("overall", None, suite.overall)
    ]
    cells, alone = _cells(parts), settings["alone"]
    if alone and history is None:
        return _first(plain)
    if (builds := builds_behind(history, cells)) < FEWEST_BUILDS:
        return replace(plain, caveats=[too_short(builds), *plain.caveats])
    if not suite.identified:
        return plain
    worse, drops = (
        (1 if pair.better == "lower" else -1),
        Margins.parse(settings.get("margin"), settings.get("margins")),
    )
    stated, margins, (before, gaps, errors) = [], np.zeros(len(parts)), np.zeros((3, len(parts)))
    for at, part in enumerate(parts):
        one = part.evidence
        assert one
        margins[at], text = drops.strictest(part.workload, pair, one.baseline)
        stated.append(text)
        before[at], gaps[at] = one.baseline or 0.0, one.mean
        errors[at] = one.sd * (one.unit == "run" and one.n > 2)
    past = worse * series_of(history, cells)
    found = follow(
        past[:, np.isfinite(past).any(axis=(0, 2))],
        worse * (before + gaps),
        None if alone else worse * before,
    )
    judged = judge(found, margins, plain.interval)
    untried = ~(judged.seen >= FEWEST_OF_A_SERIES)
    # This build's own runs may show that it was noisier than the history's.
    sds = np.maximum(judged.sd * np.where(untried, _UNTRIED, 1), errors)
    rows = zip(
        parts, stated, margins, *np.nan_to_num([judged.gap, judged.observed]), sds, strict=True
    )
    workloads = [
        WorkloadDecision(
            **vars(_decide(plain, text, margin, gap, sd, judged.limit, judged.reach, observed)),
            name=part.name,
        )
        for part, text, margin, gap, observed, sd in rows
    ]
    for at in np.flatnonzero(np.isnan(judged.observed)).tolist():
        workloads[at] = replace(workloads[at], verdict="within-noise")  # it has no baseline
    workloads += [one for one in plain.workloads if one.gap is None]
    workloads.sort(key=lambda one: (VERDICTS.index(one.verdict), -_excess(one, worse)))
    margin, text = float(margins.mean()), str(drops.default)
    if plain.per == "overall" and parts[1:]:
        means = np.ma.masked_invalid(found.errors).mean(axis=1).filled(np.nan)[:, None]
        mean = judge(
            replace(track(means, False), steps=found.steps.max(axis=1)[:, None]),
            np.array([margin]),
            plain.interval,
        )
        whole = _decide(plain, text, margin, mean.gap[0], mean.sd[0], mean.limit, mean.reach)
    elif parts[1:]:
        whole = _decide(
            plain,
            text,
            margin,
            judged.shift,
            judged.shift_sd,
            judged.shift_limit,
            judged.shift_reach,
        )
    else:
        whole = next(one for one in workloads if one.gap)
    deciding = [whole, *(one for one in workloads if plain.per == "workload" or not one.gap)]
    caveats = [one for one in plain.caveats if one.code not in _SUPERSEDED]
    caveats += _untried([part.name for part, new in zip(parts, untried, strict=True) if new])
    caveats += _blunt(deciding[1:] or deciding, len(past) == 2 and not alone) + _read(history)
    idle = [
        name
        for name in ("sequential", "run_noise")
        if settings.get(name) and name in settings["told"]
    ]
    caveats += [unused(flag(name), "the history sets the noise and its limits") for name in idle]
    learned = Learned(builds, whole.verdict, judged.shift_sd if parts[1:] else None)
    return replace(
        plain,
        **{key: getattr(whole, key) for key in ("stated_margin", "margin", "gap", "mde", "needed")},
        verdict=worst(one.verdict for one in deciding),
        workloads=workloads if suite.parts else [],
        caveats=caveats,
        history=learned,
    )


def _first(plain: MetricGate) -> MetricGate:
    """A first build was set against itself, which rules nothing out."""
    message = "The history has no build yet. Record this one, to judge the next against it."
    caveats = [one for one in plain.caveats if one.code not in _SUPERSEDED]
    return replace(
        plain,
        verdict="regression" if plain.verdict == "regression" else "no-losses",
        needed=None,
        workloads=[
            replace(one, verdict="no-losses", needed=None) if one.gap else one
            for one in plain.workloads
        ],
        caveats=[Caveat("history-empty", message), *caveats],
    )


def _cells(parts: list[Part]) -> pd.DataFrame:
    labels = {"workload": [p.workload for p in parts], "hardware": [p.hardware for p in parts]}
    return pd.DataFrame(
        {role: names for role, names in labels.items() if any(names)}, range(len(parts))
    )


def _decide(
    plain: MetricGate,
    stated: str,
    margin: float,
    gap: float,
    sd: float,
    limit: float,
    reach: float,
    observed: float = np.inf,
) -> Decision:
    """A positive `gap` is worse. One that did not also measure worse cannot block."""
    if gap + reach * sd <= margin + 1e-8:
        verdict = "pass"
    elif observed <= 0 or gap <= max(margin, limit * sd):
        verdict = "within-noise"
    else:
        verdict = "regression" if gap - max(limit, reach) * sd > margin else "likely-regression"
    mean = gap if plain.better == "lower" else -gap
    estimate = FullEstimate(mean, sd, mean - reach * sd, mean + reach * sd)
    mde = max(margin, limit * sd) + special.ndtri(POWER) * sd
    return Decision(stated, verdict, margin, plain.n, plain.unit, estimate, mde, None)


def _excess(one: Decision, worse: int) -> float:
    return worse * one.gap.mean / (one.mde or 1) if one.gap else np.inf


def _untried(names: list[str]) -> list[Caveat]:
    message = (
        f"The history has too few builds of {listing(names, 3)}, so only a very large change there "
        "can block."
    )
    return [Caveat("history-lacks", message)] * bool(names)


def _blunt(deciding: list[Decision], paired: bool) -> list[Caveat]:
    ratios: Floats = np.array([one.mde / one.margin for one in deciding if one.mde and one.margin])
    if not len(ratios) or np.median(ratios) < _TOO_BLUNT:
        return []
    message = (
        f"This runner is too noisy for the margin: on a typical workload, only a change "
        f"{np.median(ratios):.0f} times as large would be caught. "
        + (
            "Average several runs"
            if paired
            else "Measure both sides in one job, average several runs"
        )
        + " in each build, use a dedicated machine, or count instructions."
    )
    return [Caveat("runner-too-noisy", message)]


def _read(history: History) -> list[Caveat]:
    return [Caveat(one.code, f"In the history: {one.message}") for one in history.caveats]
