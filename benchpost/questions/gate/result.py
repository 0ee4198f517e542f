"""What a gate finds."""

from benchpost.estimate import FullEstimate
from benchpost.questions.judge import Judge
from benchpost.questions.result import PairFindings, Record


class Ends(Record):
    lower: float
    upper: float


class GapCount(Record):
    gap: float
    count: int


class Tally(Record):
    wins: int
    ties: int
    losses: int
    steps: list[GapCount]


class Needed(Record):
    """The sample that would give `outcome`. `n` and `more` are None if none would.

    `resolvable` is the margin that the sample at hand could resolve.
    """

    n: int | None
    more: int | None
    unit: str
    outcome: str
    realistic: bool
    resolvable: float


class Decision(Record):
    """`margin`, `gap` and `mde` are None where the candidate crashed."""

    stated_margin: str
    verdict: str
    margin: float | None
    n: int
    unit: str
    gap: FullEstimate | None
    mde: float | None
    needed: Needed | None


class WorkloadDecision(Decision):
    name: str


class SliceDecision(WorkloadDecision):
    column: str
    level: str


class Learned(Record):
    """What a history gave: the verdict on the whole `suite`, and the sd of the `runner`'s shift.

    Each workload's gap leaves out as much of the suite's shift as the runner can explain.
    """

    builds: int
    suite: str
    runner: float | None


class MetricGate(Decision, PairFindings):
    """`bounds`, `movers` and `bootstrap` are those of paired items.

    If there are `slices`, `verdict` is the worst of theirs and that of the `whole`.
    """

    interval: float
    sequential: bool
    per: str
    workloads: list[WorkloadDecision]
    slices: list[SliceDecision]
    whole: str | None
    bounds: tuple[float, float] | None
    movers: Tally | None
    bootstrap: Ends | None
    history: Learned | None
    human: Judge | None


class Gate(MetricGate):
    """The worst metric's gate. `metrics` has each one's, if there are several."""

    kind = "gate"
    tests: int
    passed: bool
    metrics: list[MetricGate]
