"""What an audit finds."""

from collections.abc import Sequence

from benchpost.basics.estimate import FullEstimate
from benchpost.questions.gate.result import Ends, Tally
from benchpost.questions.judge import Judge
from benchpost.questions.result import Findings, Record


class Means(Record):
    baseline: float | None
    candidate: float | None


class PairingGain(Record):
    unpaired_sd: float
    items_factor: float | None


class Detectable(Record):
    normal: float | None
    t: float | None


class Mover(Record):
    name: str
    gap: float


class Movers(Tally):
    count: int
    lower: float
    upper: float
    largest: list[Mover]


class Required(Record):
    """The items needed to detect `effect`. A count is None if no realistic sample would do."""

    effect: float
    n: int | None
    lower: int | None
    upper: int | None
    normal: float
    workloads: int | None
    conservative: list[int]
    simulated_power: float | None
    gate: int | None


class LevelGroup(Record):
    name: str
    n: int
    movers: int


class MedianGroup(Record):
    name: str
    n: int
    median: float | None


class Association(Record):
    kind: str
    groups: Sequence[LevelGroup | MedianGroup]
    blank: int
    p: float


class Hypothesis(Association):
    column: str
    label: str
    statement: str | None
    p_corrected: float


class Lattice(Record):
    measure: str | None = None
    top_step: float | None = None
    smallest_step: float | None = None


class Threshold(Record):
    value: float
    baseline_passes: bool
    width: float
    false_alarm: float
    narrower_than_mde: bool | None
    narrower_than_step: bool | None


class Leakage(Record):
    ratio: float
    lower: float
    upper: float
    passed: bool


class SignalToNoise(Record):
    ratio: float
    required: float
    passed: bool


class Validity(Record):
    """The last three need a noise run."""

    measure: str
    floor: float
    real: float
    floor_range: list[float]
    noise: float | None = None
    leakage: Leakage | None = None
    signal_to_noise: SignalToNoise | None = None


class JudgeAudit(Judge):
    """`verdict` is `alone` if the bias is within the `tolerance`, `with-labels`, or `no-help`."""

    verdict: str
    tolerance: float


class Resolution(Record):
    """With one method, there is no candidate and nothing after `means`."""

    baseline: str
    candidate: str | None
    n: int
    unit: str
    means: Means
    gap: FullEstimate | None = None
    bootstrap: Ends | None = None
    sd: float | None = None
    correlation: float | None = None
    pairing: PairingGain | None = None
    mde: Detectable | None = None
    movers: Movers | None = None
    required: Required | None = None
    hypotheses: Sequence[Hypothesis] = ()
    human: JudgeAudit | None = None


class Audit(Resolution, Findings, kw_only=True):
    kind = "audit"
    interval: float
    power: float
    seed: int
    workloads: int | None
    lattice: Lattice
    threshold: Threshold | None
    validity: Validity | None
