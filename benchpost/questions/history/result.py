"""What a history shows."""

from benchpost.basics.estimate import FullEstimate
from benchpost.questions.result import Findings, Record


class Change(Record):
    """A step that `build` was the first to have. `workload` is None if the whole suite moved."""

    workload: str | None
    build: str
    commit: str | None
    date: str | None
    gap: FullEstimate


class Drift(Record):
    """A steady change, which adds up to `gap` from the `first` build to the `last`."""

    workload: str | None
    first: str
    last: str
    builds: int
    gap: FullEstimate
    per_build: float


class WorkloadNoise(Record):
    """A workload's `sd` in one build, beyond the runner's, and the least step that a gate sees."""

    workload: str | None
    sd: float
    mde: float


class Trends(Findings):
    """`runner` is the sd of the whole suite's shift in one build, with its `mde`."""

    kind = "history"
    interval: float
    stated_margin: str
    builds: int
    workloads: int
    changes: list[Change]
    drift: list[Drift]
    noise: list[WorkloadNoise]
    runner: WorkloadNoise | None
