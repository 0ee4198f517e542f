"""What a plan finds."""

from benchpost.basics.estimate import FullEstimate
from benchpost.questions.describe import FittedLatent, GapFindings
from benchpost.questions.design import Design
from benchpost.questions.plan.menus import Costs
from benchpost.questions.plan.search import Goal, Step
from benchpost.questions.plan.subset import Subset
from benchpost.questions.result import Record


class Reruns(Record):
    """The least `sd` that reruns alone could reach, and whether that meets the goal."""

    sd: float
    enough: bool | None


class Disclosures(Record):
    status: str
    inventory: list[FittedLatent]
    design: Design
    prior_sd: float | None
    contraction: float


class Plan(GapFindings):
    """`disclosures` are those that planned cells would earn, before any data.

    `smooth` names the columns that have curves. The steps for `trained` models are runs to train.
    """

    kind = "plan"
    interval: float
    estimand: str
    smooth: list[str]
    now: FullEstimate
    goal: Goal
    costs: Costs
    runs_per_step: float
    options: list[Step]
    steps: list[Step]
    cost: float
    aliased_with: list[str]
    steps_to_identify: int | None
    sd_after: float
    width_after: float | None
    reached: bool | None
    chance: float | None
    reruns: Reruns
    subset: Subset | None
    disclosures: Disclosures | None
    trained: bool = False
