"""Everything that a history's report says."""

from dataclasses import dataclass

import numpy as np

from benchpost.basics.amounts import Amount
from benchpost.basics.errors import InputError
from benchpost.basics.estimate import FullEstimate
from benchpost.basics.wording import count_of
from benchpost.caveats import Caveat
from benchpost.measuring.history import History
from benchpost.questions.history.changes import drifts_of, steps_of
from benchpost.questions.history.expected import (
    FEWEST_BUILDS,
    FEWEST_OF_A_SERIES,
    Expected,
    detectable,
    past_errors,
    sizes_of,
)
from benchpost.questions.history.levels import Levels, Move
from benchpost.questions.history.noise import median_of
from benchpost.questions.history.result import Change, Drift, Trends, WorkloadNoise
from benchpost.questions.result import describe_scores
from benchpost.reading.scores import source_name

MAX_VALUES = 2_000_000
_FEWEST_FOR_A_STEP = 4
_TOO_BLUNT = 0.2


@dataclass(frozen=True, eq=False)
class Series:
    """A history taken apart. `names` are those of `parts`' series, with None for the suite."""

    history: History
    names: list[str | None]
    parts: Levels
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
    parts = Levels.of(values, log)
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
    noise, runner = _noise(history, parts, names, interval, caveats)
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
    found: Levels,
    names: list[str | None],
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
    past = past_errors(history, found if len(history.values) == 1 else None)
    sizes = sizes_of(median_of(history.values[-1], axis=0), history.gap_scale == "log-ratio")
    recent = np.isfinite(history.values[-1, -FEWEST_BUILDS:]).any(axis=0)
    current = np.flatnonzero(recent & (np.isfinite(past).sum(axis=0) >= FEWEST_OF_A_SERIES))
    if not len(current):
        return [], None
    expected = Expected.of(past[:, current], sizes[current])
    (reaches, reach), (sds, sd) = expected.reaches(interval), expected.sds
    noise = [
        WorkloadNoise(names[current[at]], sds[at], detectable(reaches[at], sds[at]))
        for at in np.argsort(-sds, kind="stable")
    ]
    return noise, WorkloadNoise(None, sd, detectable(reach, sd)) if current[1:].size else None
