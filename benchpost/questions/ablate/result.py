"""What an ablation finds."""

from dataclasses import field

from benchpost.basics.estimate import Estimate, FullEstimate
from benchpost.engines.cross_check import CrossCheck
from benchpost.questions.compare.result import FitDiagnostics, LevelGap, Multiplier, Wins
from benchpost.questions.describe import FittedLatent
from benchpost.questions.result import Findings, Record


class Gain(Record, kw_only=True):
    """One contrast of the methods. Where none can be measured, it has no figures.

    The figures are those of the widest claim. The narrower ones are as in a comparison.
    """

    status: str
    aliased_with: list[str]
    verdict: str
    mean: float | None = None
    sd: float | None = None
    lower: float | None = None
    upper: float | None = None
    cells: int = 0
    contraction: float | None = None
    diagnostics: FitDiagnostics | None = None
    cross_check: CrossCheck | None = None
    headline: Estimate | None = None
    headline_verdict: str | None = None
    local: FullEstimate | None = None
    local_verdict: str | None = None
    observed_wins: Wins | None = None
    wins: Wins | None = None
    by: dict[str, list[LevelGap]] = field(default_factory=dict)
    multiplier: Multiplier | None = None

    @property
    def estimate(self) -> FullEstimate | None:
        if self.mean is None or self.sd is None or self.lower is None or self.upper is None:
            return None
        return FullEstimate(self.mean, self.sd, self.lower, self.upper)


class Effect(Gain):
    """The change from `reference` to `level`, with the other ingredients at the levels `given`.

    It is averaged over those that are not given. An `additive` one assumes that effects add up.
    """

    ingredient: str
    level: str
    reference: str
    given: dict[str, str]
    additive: bool = False


class JointGain(Gain):
    """An interaction of two changes, or the sum of those that were only made together."""

    ingredients: list[str]
    levels: list[str]
    references: list[str]


class IngredientDesign(Record):
    """`rank` and `columns` count the effects, and `recipes` the `combinations` that were run.

    `runs` are the recipes that would part the ingredients that only change together.
    """

    kind: str
    rank: int
    columns: int
    recipes: int
    combinations: int
    runs: list[dict[str, str]]


class Ablated(Findings):
    """`claim` names the estimate of a comparison that the figures stand for.

    The ingredients are `interacting` if the clear interactions are more than chance explains. The
    effects are shown on every level of the columns that are `listed`. For `trained` models, effects
    are those of the methods `at_equal` budgets, and `local` is that between the models as they are.
    """

    kind = "ablate"
    ingredients: dict[str, list[str]]
    baseline: str
    interval: float
    equivalence: float | None
    scope: str
    claim: str
    cells: int
    levels: dict[str, int]
    effects: list[Effect]
    interactions: list[JointGain]
    interacting: bool
    conditional: list[Effect]
    together: list[JointGain]
    inventory: list[FittedLatent]
    design: IngredientDesign
    withheld_by: list[str]
    listed: list[str]
    trained: bool = False
    at_equal: list[str] = field(default_factory=list)
