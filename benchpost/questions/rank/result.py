"""What a ranking finds."""

from dataclasses import field

from benchpost.basics.estimate import FullEstimate
from benchpost.engines.cross_check import CrossCheck
from benchpost.questions.compare.result import FitDiagnostics, Multiplier
from benchpost.questions.describe import NamedPrior
from benchpost.questions.result import Findings, Record


class Standing(Record):
    """`gap` is to the leader of its component. A method that is alone has no ranks.

    `relative_scale` is how much it varies, as a multiple of the ranking's scales. At equal budget,
    its `multiplier` is how many times as much it needs to draw level with the leader.
    """

    name: str
    component: int
    rank_lower: int | None
    rank_upper: int | None
    p_best: float | None
    gap: FullEstimate | None
    cells: int
    relative_scale: float | None = None
    multiplier: Multiplier | None = None


class RankedPair(Record):
    """The candidate is the one ranked higher."""

    baseline: str
    candidate: str
    gap: FullEstimate
    verdict: str
    status: str


class DirectPair(RankedPair):
    direct: FullEstimate | None


class Order(Record):
    methods: list[Standing]
    components: list[list[str]]
    groups: list[list[str]]
    pairs: list[RankedPair]


class Leaderboard(Order, Findings):
    """`claim` names the estimate of a comparison that the gaps stand for."""

    kind = "rank"
    interval: float
    status: str
    scope: str
    claim: str
    reference: dict[str, float]
    cells: int
    levels: dict[str, int]
    scales: dict[str, FullEstimate]
    scale_prior: NamedPrior | None
    diagnostics: FitDiagnostics
    cross_check: CrossCheck
    withheld_by: list[str]
    at_equal: list[str] = field(default_factory=list)
