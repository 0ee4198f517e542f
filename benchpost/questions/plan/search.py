"""Choose measurements one at a time, each the best buy given those before it.

Gains are averaged over scenarios of the scales. What new data take from the variance is the
variance of where the mean will move, which gives the chance that the new interval settles a goal.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, Mask
from benchpost.basics.estimate import POWER, FullEstimate
from benchpost.model.estimability import RowSpace
from benchpost.model.repairs import Repair
from benchpost.questions.plan.menus import Menu, Offer

MAX_STEPS = 1000
_STEPS_WITHOUT_GOAL = 5
_MOST_OPTIONS = 10


class Step(Offer):
    sd_after: float


@dataclass(frozen=True)
class Goal:
    """Stop at a `budget`, an interval `width`, or once the gap is likely to lie clear of `edge`."""

    budget: float | None = None
    width: float | None = None
    edge: float | None = None

    @property
    def is_target(self) -> bool:
        return self.width is not None or self.edge is not None


@dataclass(frozen=True, eq=False)
class Outlook:
    """Turns the scenarios' variances into what the fit's interval would become."""

    now: FullEstimate
    weights: Floats
    before: Floats

    def narrowing(self, variances: Floats | float) -> float:
        return float(
            np.sqrt(max(np.sum(self.weights * variances), 0) / (self.weights @ self.before))
        )

    def sd(self, variances: Floats | float) -> float:
        return self.now.sd * self.narrowing(variances)

    def width(self, variances: Floats) -> float:
        return (self.now.upper - self.now.lower) * self.narrowing(variances)

    def chance(self, variances: Floats, edge: float) -> float:
        """Return the chance that the new interval lies clear of `edge`.

        What the new data take from the variance is the variance of where the mean will move to.
        """
        moves = np.sqrt(np.maximum(self.before - variances, 1e-24 * self.before))
        reach, distance = self.width(variances) / 2, self.now.mean - edge
        return float(
            self.weights @ sum(special.ndtr((side * distance - reach) / moves) for side in (-1, 1))
        )

    def meets(self, goal: Goal, variances: Floats) -> bool:
        narrow = goal.width is None or self.width(variances) <= goal.width
        return narrow and (goal.edge is None or self.chance(variances, goal.edge) >= POWER)


def options(menu: Menu, outlook: Outlook, each_kind: bool) -> list[Step]:
    """Return the best single measurements, or the best of each kind."""
    gains = menu.knowledge.gains()
    # Rounding keeps the first of equal offers first on every machine.
    order = np.argsort(-np.log(gains / menu.full_prices() + 1e-300).round(7), kind="stable")
    order = order[np.isfinite(menu.full_prices()[order])]
    if each_kind:
        order = order[np.sort(np.unique(menu.kinds()[order], return_index=True)[1])]
    now = outlook.weights @ outlook.before
    return [
        Step(**vars(menu.describe(at)), sd_after=outlook.sd(now - gains[at]))
        for at in order[:_MOST_OPTIONS]
    ]


def search(
    menu: Menu, outlook: Outlook, goal: Goal, repairs: list[Repair], share: float, spread: bool
) -> tuple[list[Step], int | None]:
    """Return the steps, and how many of them it takes to identify the algorithm, if they do.

    A new machine's cost pays off over several steps, so a choice weighs only this `share` of it.
    To `spread` the steps, a cell's gain counts half for each time that the plan has chosen it.
    """
    steps: list[Step] = []
    taken: list[int] = []

    def take(allowed: Mask) -> int | None:
        spent = sum(step.cost for step in steps)
        allowed = allowed & (menu.full_prices() < (goal.budget or np.inf) - spent + 1e-9)
        value = np.where(allowed, menu.knowledge.gains() / menu.full_prices(share), -1)
        if spread:
            # A value nearby gains almost as much, and also shows if the curve is rougher than held.
            np.multiply.at(value, taken, 0.5)
        if not allowed.any():
            return None
        # Rounding keeps the first of equal offers first on every machine.
        best = int(np.argmax((value / (value.max() or 1)).round(9)))
        offer = menu.describe(best)
        menu.take(best)
        taken.append(best)
        steps.append(Step(**vars(offer), sd_after=outlook.sd(menu.knowledge.variances)))
        return best

    identifying = len(steps) if _repair(menu, repairs, take, steps) else None
    most = MAX_STEPS if goal.is_target or goal.budget else _STEPS_WITHOUT_GOAL * (not repairs)
    # The scales of what was never varied are unknown, so no further step can be judged.
    if any(repair.term != "descriptors" for repair in repairs):
        most = 0
    while len(steps) < most and not (
        goal.is_target and outlook.meets(goal, menu.knowledge.variances)
    ):
        worthwhile = menu.knowledge.gains() > 2e-5 * (outlook.weights @ menu.knowledge.variances)
        if take(worthwhile) is None:
            break
    return steps, identifying


def _repair(
    menu: Menu, repairs: list[Repair], take: Callable[[Mask], int | None], steps: list[Step]
) -> bool:
    """Take the fewest steps that make the algorithm estimable, and tell whether they do."""
    for repair in repairs:
        used: list[int] = []
        for method, level in repair.runs:
            others = menu.workloads if repair.term == "hardware" else menu.settings
            allowed = menu.kinds() == repair.term
            # The two runs must differ in the other factor too, or it would have one level.
            varied = allowed & ~np.isin(others, used)
            if (best := take(varied if varied.any() else allowed)) is None:
                return False
            used.append(int(others[best]))
            named: dict[str, Any] = {repair.term: level, f"new_{repair.term}": None}
            steps[-1] = replace(steps[-1], method=method, cost=0.5, **named)
    lacking = {repair.term for repair in repairs if not repair.runs} - {"descriptors"}
    while lacking:
        covers = sum(
            (np.char.find(menu.kinds(), term.replace("noise", "runs")) >= 0) * 1 for term in lacking
        )
        if not np.any(covers) or take(np.asarray(covers == np.max(covers))) is None:
            return False
        lacking = {term for term in lacking if term.replace("noise", "runs") not in steps[-1].kind}
    kept = [0, *(j for j, _ in menu.layout.descriptors.values())]
    rows, algorithm = menu.layout.columns[:, kept].toarray(), np.eye(len(kept))[0]
    while (space := RowSpace.of(rows)).aliases(algorithm):
        best = take(space.completed_by(menu.knowledge.rows[:, kept], algorithm))
        if best is None:
            return False
        rows = np.vstack([rows, menu.knowledge.rows[best, kept]])
    return True
