"""Which model to train or score next, so that the method is identified and its interval narrows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, Ints, Mask
from benchpost.basics.errors import InputError
from benchpost.basics.estimate import POWER, FullEstimate
from benchpost.basics.wording import listing, quote
from benchpost.caveats import BLOCKS, Caveat
from benchpost.measuring.noise import widening
from benchpost.measuring.training import Contrast, TrainedGaps
from benchpost.measuring.trend import Trend
from benchpost.questions.compare.result import Comparison
from benchpost.questions.describe import describe_gaps
from benchpost.questions.plan.listed import read_cells
from benchpost.questions.plan.result import Plan, Reruns
from benchpost.questions.plan.search import Step
from benchpost.questions.plan.summary import PlanRequest
from benchpost.reading.words.columns import find_column
from benchpost.reading.words.training import budget_values
from benchpost.reading.words.values import to_labels, to_numbers

_STEPS_WITHOUT_GOAL, _MOST_STEPS, _MOST_SIZES, _MOST_OFFERS = 5, 60, 7, 200
# Before any run shows them, the bends are taken to be of their usual size.
_USUAL_BEND = 1.0
# Scoring a model that exists costs far less than training one.
_SCORING = 0.1


@dataclass(frozen=True, eq=False)
class Planned:
    """The runs as they would be, on `workloads` of which each run was scored on those `present`."""

    logs: Floats
    families: Ints
    shares: Floats
    present: Mask
    workloads: int


@dataclass(frozen=True, eq=False)
class Forecast:
    """Foresees the interval from what the `contrast` shows of luck and bends, or else guesses.

    `between` is the variance of the method's gap between workloads.
    """

    contrast: Contrast
    gap: FullEstimate
    identified: bool
    between: float

    @cached_property
    def now(self) -> Planned:
        trend = self.contrast.trend
        present = np.isfinite(trend.scores)
        return Planned(trend.logs, trend.families, self.contrast.shares, present, present.shape[1])

    def lacks(self, runs: Planned) -> int:
        """Count what keeps the method from being identified: aliased budgets, and the luck."""
        within = Trend(runs.logs, runs.families, np.zeros((len(runs.logs), 1))).whole
        return 2 * len(within.aliases(_means(runs) @ runs.logs)) + (within.dof == 0)

    def _of_runs(self, runs: Planned) -> float:
        """Return the variance that the runs leave, with Student's allowance for few of them."""
        known = self.contrast.trend
        luck = known.luck[0] if self.identified else self.gap.sd**2
        # A run that was scored on few workloads says less than one scored on all.
        cells = runs.present.shape[1]
        apart = min(known.own_share * known.scatter[0].mean() / cells, luck) * self.identified
        variances = luck + apart * (cells / (runs.present.mean(axis=1) * runs.workloads) - 1)
        bends = known.features(runs.logs, runs.families)[:, runs.logs.shape[1] :]
        size = known.bend_variance if self.identified else _USUAL_BEND
        covariance = np.diag(variances) + size * bends @ bends.T
        levels = np.eye(runs.families.max() + 1)[runs.families]
        design = np.hstack([levels, runs.logs - runs.logs.mean(axis=0)])
        wanted = np.r_[_means(runs) @ levels, np.zeros(runs.logs.shape[1])]
        information = design.T @ np.linalg.solve(covariance, design)
        dof = max(len(design) - np.linalg.matrix_rank(design, 0.02), 1)
        return float(wanted @ np.linalg.pinv(information, 1e-10, True) @ wanted) * widening(dof)

    @cached_property
    def _parts(self) -> tuple[float, float]:
        """Return the factor that makes the runs' variance the fit's, and the workloads' part."""
        if not self.identified:
            return 1.0, self.gap.sd**2
        rest = min(self.between / self.now.workloads, 0.95 * self.gap.sd**2)
        return (self.gap.sd**2 - rest) / self._of_runs(self.now), rest

    def sd(self, runs: Planned) -> float:
        factor, rest = self._parts
        return float(
            np.sqrt(factor * self._of_runs(runs) + rest * self.now.workloads / runs.workloads)
        )

    def width(self, sd: float) -> float:
        return (self.gap.upper - self.gap.lower) * sd / self.gap.sd

    def chance(self, sd: float, edge: float) -> float:
        """What new data take from the variance is the variance of where the mean will move."""
        moves = np.sqrt(max(self.gap.sd**2 - sd**2, 1e-24 * sd**2))
        distances = np.array([-1, 1]) * (self.gap.mean - edge)
        return float(special.ndtr((distances - self.width(sd) / 2) / moves).sum())


def _means(runs: Planned) -> Floats:
    return runs.shares / np.bincount(runs.families)[runs.families]


def plan_training(gaps: TrainedGaps, found: Comparison, asked: PlanRequest) -> Plan:
    contrast, trained, goal = gaps.training.contrast, found.training, asked.goal
    assert trained
    if asked.keep:
        raise InputError(
            'A subset is for methods as they are.\nPass --at-equal "" --training-run "".'
        )
    if mend := trained.settings or trained.unknown or list(gaps.confounded):
        how = "Fill it in" if trained.unknown else "Evaluate both methods alike"
        raise InputError(
            f"No new run would separate the method from {listing(map(quote, mend))}.\n{how}, and "
            "plan again."
        )
    assert contrast
    gap, identified = trained.gap or found.local, trained.gap is not None
    between = sum(one.mean**2 + one.sd**2 for one in found.scales.values())
    outlook = Forecast(contrast, gap or found.algorithm, identified, between)
    listed = None if asked.candidates is None else _listed(asked.candidates, gaps, contrast)

    def ranked(runs: Planned, spent: float) -> list[tuple[Step, Planned]]:
        before, offers = outlook.sd(runs), _offers(gaps, contrast, runs, listed, asked)
        left = (goal.budget or np.inf) - spent + 1e-9
        steps = [(replace(s, sd_after=outlook.sd(new)), new) for s, new in offers if s.cost < left]

        def merit(one: tuple[Step, Planned]) -> tuple[int, float]:
            # An sd means nothing while the method is aliased.
            gain = (
                one[0].sd_after ** -2 if outlook.lacks(runs) else before**2 - one[0].sd_after ** 2
            )
            return outlook.lacks(one[1]), -float(f"{gain / max(one[0].cost, 1e-9):.3g}")

        return sorted(steps, key=merit)

    def meets(runs: Planned) -> bool:
        sd = outlook.sd(runs)
        narrow = goal.width is None or outlook.width(sd) <= goal.width
        clear = goal.edge is None or (identified and outlook.chance(sd, goal.edge) >= POWER)
        return not outlook.lacks(runs) and narrow and clear

    runs, steps, identifying, options = outlook.now, list[Step](), None, ranked(outlook.now, 0)
    most = _MOST_STEPS if goal.budget or (goal.is_target and identified) else _STEPS_WITHOUT_GOAL
    while len(steps) < most and not (goal.is_target and identified and meets(runs)):
        if not (best := ranked(runs, sum(step.cost for step in steps))):
            break
        steps, runs = [*steps, best[0][0]], best[0][1]
        if not (identified or identifying or outlook.lacks(runs)):
            identifying = len(steps)
    if not identified:
        # Until then the prior sets the sd.
        blind = identifying - 1 if identifying else len(steps)
        steps[:blind] = [replace(step, sd_after=found.algorithm.sd) for step in steps[:blind]]
    now = trained.gap or FullEstimate(
        *(getattr(found.algorithm, n) for n in ("mean", "sd", "lower", "upper"))
    )
    after = steps[-1].sd_after if steps else now.sd
    kinds = {(step.kind, step.method): step for step, _ in reversed(options)}
    return Plan(
        **vars(describe_gaps(gaps, _caveats(found, identified, listed is None))),
        interval=asked.interval,
        estimand="algorithm",
        smooth=[],
        now=now,
        goal=goal,
        costs=asked.costs,
        runs_per_step=1.0,
        options=sorted(kinds.values(), key=lambda step: step.sd_after),
        steps=steps,
        cost=sum(step.cost for step in steps),
        aliased_with=[] if identified else found.design.aliased_with,
        steps_to_identify=identifying,
        sd_after=after,
        width_after=outlook.width(after) if identified else None,
        reached=meets(runs) if identified and goal.is_target else None,
        chance=outlook.chance(after, goal.edge or 0.0) if identified else None,
        reruns=Reruns(now.sd, None),
        subset=None,
        disclosures=None,
        trained=True,
    )


def _offers(
    gaps: TrainedGaps,
    contrast: Contrast,
    runs: Planned,
    listed: list[Any] | None,
    asked: PlanRequest,
) -> list[tuple[Step, Planned]]:
    """Return each run that could be trained or scored, and a new workload, with what each gives."""
    found, names = [], contrast.runs.names[contrast.used]

    def step(kind: str, method: str | None, logs: Floats | None, cost: float) -> Step:
        values = () if logs is None else (float(f"{x:.4g}") for x in np.exp(logs))
        budgets = dict(zip(contrast.budgets, values, strict=False))
        new = runs.workloads - runs.present.shape[1] + 1 if kind == "workload" else None
        return Step(method, None, None, kind, new, None, budgets, None, {}, cost, 0.0)

    for side, logs, cost in listed or [(s, x, 1.0) for x in _sizes(contrast) for s in (0, 1)]:
        like = int((contrast.shares * (2 * side - 1) > 0).argmax())
        rows = np.r_[: len(runs.logs), like]
        present = np.vstack([runs.present, np.ones_like(runs.present[0])])
        new = Planned(
            np.vstack([runs.logs, logs]),
            runs.families[rows],
            runs.shares[rows],
            present,
            runs.workloads,
        )
        found.append((step("training-run", gaps.pair.names[side], logs, cost), new))
    if listed is not None:
        return found
    lacking = np.flatnonzero((runs.shares != 0) & ~runs.present.all(axis=1))
    for at in lacking[:_MOST_OFFERS]:
        present = runs.present | (np.arange(len(runs.logs)) == at)[:, None]
        found.append((step("scoring", names[at], None, _SCORING), replace(runs, present=present)))
    if "workload" in gaps.labels and np.isfinite(asked.costs.workload):
        cost = 1 + asked.costs.workload
        found.append(
            (step("workload", None, None, cost), replace(runs, workloads=runs.workloads + 1))
        )
    return found


def _sizes(contrast: Contrast) -> Floats:
    """Return budgets that have been trained with, smallest first, and those halfway between."""
    own = np.unique(contrast.trend.logs[contrast.shares != 0], axis=0)
    if len(own) == 2:
        return np.array([own[0], own.mean(axis=0), own[1]])
    return own[np.unique(np.linspace(0, len(own) - 1, _MOST_SIZES).round().astype(int))]


def _listed(data: Any, gaps: TrainedGaps, contrast: Contrast) -> list[Any]:
    """Read the only runs that may be trained: each one's side, log budgets and cost."""
    frame, source, position = read_cells(data)
    if len(frame) > _MOST_OFFERS:
        raise InputError(f"{source} has over {_MOST_OFFERS} runs to train. Keep the likely ones.")
    named = next(iter(gaps.pair.scores.columns.get("method", ())), "method")
    method = find_column("method" if "method" in frame else named, list(frame), source)
    sides = [
        {name: at for at, name in enumerate(gaps.pair.names)}.get(one, -1)
        for one in to_labels(frame[method])
    ]
    columns = [budget_values(frame[find_column(n, list(frame), source)]) for n in contrast.budgets]
    priced = "cost" in frame and "cost" not in contrast.budgets
    costs = to_numbers(frame["cost"]).values if priced else np.ones(len(frame))
    table = np.column_stack([costs, *columns])
    if (bad := ~(table > 0).all(axis=1) | (np.array(sides) < 0)).any():
        raise InputError(
            f"{source}, {position} {frame.index[bad.argmax()]}: a run to train needs the method "
            f"{' or '.join(gaps.pair.names)}, and positive budgets and cost.\nCorrect it."
        )
    return [*zip(sides, np.log(table[:, 1:]), costs.tolist(), strict=True)]


def _caveats(found: Comparison, identified: bool, priced_alike: bool) -> list[Caveat]:
    caveats = [one for one in found.caveats if one.severity == BLOCKS or one.kind == "guessed"]
    if not identified:
        message = (
            "Nothing shows yet how much training runs differ, so the sds take a run's luck to be "
            "as large as the error of the models' gap. Train these runs, then plan again."
        )
        caveats.append(Caveat("plan-again", message))
    if priced_alike:
        message = (
            "Every run was taken to cost 1, whatever its budget. To price them, list the runs that "
            "you could train, with a column `cost`, in --candidates."
        )
        caveats.append(Caveat("costs-assumed", message))
    return caveats
