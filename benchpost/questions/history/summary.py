"""Everything that a history's report says."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from benchpost.amounts import Amount
from benchpost.arrays import Floats
from benchpost.caveats import Caveat
from benchpost.errors import InputError, count_of
from benchpost.estimate import FullEstimate
from benchpost.measuring.history import History
from benchpost.questions.history.changes import Move, Split, drifts_of, split, steps_of
from benchpost.questions.history.limits import FEWEST_BUILDS, FEWEST_OF_A_SERIES, follow, judge
from benchpost.questions.history.result import Change, Drift, Trends, WorkloadNoise
from benchpost.questions.history.tracking import median_of, track
from benchpost.questions.result import describe_scores
from benchpost.reading.scores import source_name

MAX_VALUES = 2_000_000
_FEWEST_FOR_A_STEP = 4
_POWER = 0.8
_TOO_BLUNT = 0.2


@dataclass(frozen=True, eq=False)
class Series:
    """A history taken apart. `names` are those of `parts`' series, with None for the suite."""

    history: History
    names: list[str | None]
    parts: Split
    moves: list[Move]


def summarise_history(history: History, margin: Amount, interval: float) -> tuple[Trends, Series]:
    values, builds, log = history.values[-1], history.builds, history.gap_scale == "log-ratio"
    _check_size(history)
    names: list[str | None] = [" on ".join(row) or "overall" for row in history.labels.to_numpy()]
    levels = median_of(values, axis=0)
    sizes = np.ones(len(names)) if log else np.abs(levels)
    if margin.relative:
        margins = sizes * (np.log1p(margin.size) if log else margin.size)
    else:
        margins = (
            np.log1p(margin.size / np.exp(levels)) if log else np.full(len(names), margin.size)
        )
    parts = split(values, track(values, levelled=True), np.maximum(1e-4 * sizes, 1e-12))
    steps, drifts = steps_of(parts, margins), drifts_of(parts, margins)
    names.append(None)

    def name(move: Move) -> str | None:
        return None if move.series is None else names[move.series]

    def estimate(move: Move) -> FullEstimate:
        return FullEstimate.student(
            move.size.value, np.sqrt(move.size.variance), len(builds) - 2, interval
        )

    commits, dates = (one or [None] * len(builds) for one in (history.commits, history.dates))
    caveats = list(history.caveats)
    noise, runner = _noise(history, names, margins, interval, caveats)
    if log and noise and np.median([one.mde for one in noise]) > np.log1p(_TOO_BLUNT):
        message = (
            f"This runner is too noisy for a gate to catch a step of {_TOO_BLUNT:.0%} on a typical "
            "workload. Measure both sides in one job, average several runs in each build, use a "
            "dedicated machine, or count instructions."
        )
        caveats.append(Caveat("runner-too-noisy", message))
    found = Trends(
        **vars(describe_scores(history.scores, history.better, history.gap_scale, caveats)),
        interval=interval,
        stated_margin=str(margin),
        builds=len(builds),
        workloads=len(margins),
        changes=[
            Change(name(m), builds[m.first], commits[m.first], dates[m.first], estimate(m))
            for m in steps
        ],
        drift=[
            Drift(
                name(m),
                builds[m.first],
                builds[m.last],
                m.last - m.first + 1,
                estimate(m),
                m.size.value / (m.last - m.first),
            )
            for m in drifts
        ],
        noise=noise,
        runner=runner,
    )
    return found, Series(history, names, parts, steps + drifts)


def _check_size(history: History) -> None:
    source, (builds, series) = source_name(history.scores), history.values.shape[1:]
    if builds < _FEWEST_FOR_A_STEP:
        raise InputError(
            f"{source} has {count_of(builds, 'build')}, and a step needs at least "
            f"{_FEWEST_FOR_A_STEP} to show.\nRecord more, or set two side by side with gate."
        )
    if builds * series > MAX_VALUES:
        raise InputError(
            f"{source} has {builds:,} builds of {series:,} workloads, and their product is limited "
            f"to {MAX_VALUES:,}.\nKeep the recent builds, or some workloads, with --where."
        )


def _noise(
    history: History,
    names: list[str | None],
    margins: Floats,
    interval: float,
    caveats: list[Caveat],
) -> tuple[list[WorkloadNoise], WorkloadNoise | None]:
    """Return the noise that a gate would find in the last build, noisiest first."""
    if len(history.builds) <= FEWEST_BUILDS:
        message = (
            f"With only {len(history.builds)} builds the noise is not known yet, and only a large "
            f"step can show. Record more than {FEWEST_BUILDS}."
        )
        caveats.append(Caveat("history-too-short", message))
        return [], None
    values = history.values * (1 if history.better == "lower" else -1)
    last = values[:, -1]
    judged = judge(
        follow(values[:, :-1], last[-1], last[0] if len(last) == 2 else None), margins, interval
    )

    def noise(name: str | None, sd: float, limit: float) -> WorkloadNoise:
        return WorkloadNoise(name, sd, (limit + special.ndtri(_POWER)) * sd)

    current = np.isfinite(values[-1, -FEWEST_BUILDS:]).any(axis=0) & (
        judged.seen >= FEWEST_OF_A_SERIES
    )
    order = [at for at in np.argsort(-judged.sd, kind="stable") if current[at]]
    runner = noise(None, judged.shift_sd, judged.shift_limit) if len(margins) > 1 else None
    return [noise(names[at], judged.sd[at], judged.limit) for at in order], runner
