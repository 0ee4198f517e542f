"""What a comparison finds."""

from benchpost.engines.cross_check import CrossCheck
from benchpost.engines.diagnostics import Diagnostics
from benchpost.estimate import Estimate, FullEstimate
from benchpost.questions.describe import FittedLatent, GapFindings
from benchpost.questions.design import Design
from benchpost.questions.result import Record


class AlgorithmEstimate(FullEstimate, Record):
    prior_sd: float | None
    contraction: float


class ScaleEstimate(FullEstimate, Record):
    contraction: float


class JudgedEstimate(FullEstimate, Record):
    verdict: str


class FitDiagnostics(Diagnostics, Record):
    seed: int = 0
    attempts: int = 1


class Influence(Record):
    """How the estimate would `shift` without a workload. `without` is the refit, if one was due."""

    workload: str
    shift: float
    without: JudgedEstimate | None


class Comparison(GapFindings):
    """The `local` fields are about the one machine measured, and None if there are several."""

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

    @property
    def claim(self) -> FullEstimate:
        """What the report leads with: on one machine, the gap on that machine."""
        return self.local if self.local and self.design.local_estimable else self.algorithm

    @property
    def claim_verdict(self) -> str:
        return (self.design.local_estimable and self.local_verdict) or self.verdict
