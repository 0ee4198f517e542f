"""What a comparison finds."""

from dataclasses import field
from typing import NamedTuple

from benchpost.basics.estimate import Estimate, FullEstimate
from benchpost.engines.cross_check import CrossCheck
from benchpost.engines.diagnostics import Diagnostics
from benchpost.questions.describe import FittedLatent, GapFindings, NamedPrior
from benchpost.questions.design import Design
from benchpost.questions.judge import Judge
from benchpost.questions.result import Record


class AlgorithmEstimate(FullEstimate, Record):
    prior_sd: float | None
    contraction: float


class ScaleEstimate(FullEstimate, Record):
    contraction: float


class JudgedEstimate(FullEstimate, Record):
    verdict: str


class Expectation(FullEstimate, Record):
    """An estimate that rests on its `source`, and not on the data."""

    source: str


class FitDiagnostics(Diagnostics, Record):
    seed: int = 0
    attempts: int = 1


class Influence(Record):
    """How the estimate would `shift` without a workload. `without` is the refit, if one was due."""

    workload: str
    shift: float
    without: JudgedEstimate | None


class LevelGap(NamedTuple):
    """The whole gap on one level. A report may hold a million, so it is a tuple."""

    name: str
    mean: float
    sd: float
    lower: float
    upper: float
    p_better: float
    observed: float
    verdict: str

    @property
    def estimate(self) -> FullEstimate:
        return FullEstimate(self.mean, self.sd, self.lower, self.upper)


class Prediction(NamedTuple):
    """The gap that one would measure at `labels`. `new` names what was never measured there."""

    labels: dict[str, str | float | None]
    new: str
    mean: float
    sd: float
    lower: float
    upper: float
    p_better: float
    verdict: str

    @property
    def estimate(self) -> FullEstimate:
        return FullEstimate(self.mean, self.sd, self.lower, self.upper)


class Wins(Record):
    better: int
    worse: int
    unclear: int


class Crossover(Record):
    """Where a curve `crosses` 0, or `may-cross` it, or that it has `none` from `first` to `last`.

    `below` and `above` are the verdicts on either side of the interval.
    """

    name: str
    status: str
    mean: float | None
    lower: float | None
    upper: float | None
    below: str
    above: str
    first: float
    last: float


class Curves(Record):
    """A smooth, which has a curve for each level of `by`, and its column's measured range."""

    by: str | None
    log: bool
    first: float
    last: float
    crossovers: list[Crossover]


class Multiplier(Record):
    """How many times the `column` the baseline needs to draw level. An unbounded end is None."""

    column: str
    mean: float | None
    lower: float | None
    upper: float | None


class Budget(Record):
    """Each side's least and greatest value, and the `ratio` of their geometric means.

    So many runs lie `outside` the range that the sides share.
    """

    column: str
    baseline: list[float]
    candidate: list[float]
    ratio: float
    outside: int


class Trained(Record):
    """The `gap` at equal `budgets`, if the `runs` can show it, on the machines measured.

    The budgets alone make up what is `explained` of the gap as measured, and a doubling of the
    first adds `per_doubling`. `lenders` are the other families whose runs were used.
    """

    runs: dict[str, int]
    budgets: list[Budget]
    unknown: list[str]
    settings: list[str]
    lenders: list[str]
    gap: FullEstimate | None
    verdict: str
    explained: float | None
    per_doubling: float | None


class Comparison(GapFindings):
    """The `local` fields are about the machines measured, and None if none is recorded.

    `wins` counts the cells' verdicts, and `observed_wins` the signs of their measured gaps. The
    levels of the columns that are `listed` are all shown. `local` is stated at `local_reference`,
    and the terms whose reference lies outside what was measured are `extrapolated`. `luck` has the
    scales of what whole runs add. With `training`, `algorithm` is at equal budget, while `local`,
    `headline` and the places are about the models as they are.
    """

    kind = "compare"
    interval: float
    equivalence: float | None
    status: str
    scope: str
    verdict: str
    local_verdict: str | None
    headline_verdict: str
    probability: dict[str, float]
    local_probability: dict[str, float] | None
    headline: Estimate
    algorithm: AlgorithmEstimate
    new: FullEstimate | None
    local: FullEstimate | None
    local_new: FullEstimate | None
    descriptors: dict[str, FullEstimate]
    scales: dict[str, ScaleEstimate]
    variance: dict[str, FullEstimate]
    equation: str
    inventory: list[FittedLatent]
    design: Design
    remedies: dict[str, float]
    likelihood: str
    gaussian: FullEstimate | None
    influence: list[Influence]
    sensitivity: dict[str, JudgedEstimate]
    diagnostics: FitDiagnostics
    cross_check: CrossCheck
    withheld_by: list[str]
    local_reference: dict[str, float] | None = None
    extrapolated: list[str] = field(default_factory=list)
    wins: Wins | None = None
    observed_wins: Wins | None = None
    curves: dict[str, Curves] = field(default_factory=dict)
    by: dict[str, list[LevelGap]] = field(default_factory=dict)
    listed: list[str] = field(default_factory=list)
    predictions: list[Prediction] = field(default_factory=list)
    scale_prior: NamedPrior | None = None
    elsewhere: Expectation | None = None
    human: Judge | None = None
    luck: dict[str, FullEstimate] = field(default_factory=dict)
    training: Trained | None = None
    multiplier: Multiplier | None = None

    @property
    def claim(self) -> FullEstimate:
        """The widest claim that the design allows: on one machine, the gap on that machine."""
        return self.local if self.local and self.design.local_estimable else self.algorithm

    @property
    def weak(self) -> bool:
        """The algorithm's share rests on a prior, or on other families' runs."""
        return self.status in ("weak", "weakly-identified")

    @property
    def local_extrapolated(self) -> bool:
        point = self.design.reference if self.local_reference is None else self.local_reference
        return any(name in point for name in self.extrapolated)

    @property
    def claim_verdict(self) -> str:
        return (self.design.local_estimable and self.local_verdict) or self.verdict
