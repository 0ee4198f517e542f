"""What a gate finds."""

from dataclasses import field

from benchpost.basics.estimate import FullEstimate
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
    """`gap` and `mde` are None where the candidate crashed, or has no baseline."""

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
    """What a history gave: the verdict on the whole `suite`, and the sd of the `runner`'s shift."""

    builds: int
    suite: str
    runner: float | None


class MetricGate(Decision, PairFindings):
    """`bounds`, `movers` and `bootstrap` are those of paired items.

    If there are `slices`, `verdict` is the worst of theirs and that of the `whole`.
    `unsettled` names the workloads to run again.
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
    unsettled: list[str]
    human: Judge | None


class Gate(MetricGate):
    """The worst metric's gate. `metrics` has each one's, if there are several.

    If caveats kept it from passing, it is `withheld_by` them, and `by_figures` was its verdict.
    """

    kind = "gate"
    tests: int
    passed: bool
    metrics: list[MetricGate]
    accepted: bool
    source: str = field(repr=False)
    withheld_by: list[str] = field(default_factory=list)
    by_figures: str | None = field(default=None, repr=False)

    @property
    def to_repeat(self) -> list[str]:
        """The workloads that need more runs, or none if it takes them all."""
        # A mean over the workloads that looked worst would be biased.
        pooled = any(m.per == "overall" and m.unsettled for m in self.metrics or [self])
        names = {one.name for m in self.metrics or [self] for one in m.workloads}
        return [] if pooled or not {*self.unsettled} < names else self.unsettled
