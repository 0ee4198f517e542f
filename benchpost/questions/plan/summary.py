"""Everything that a plan's report says."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchpost.basics.amounts import Amount
from benchpost.basics.errors import InputError
from benchpost.basics.estimate import FullEstimate
from benchpost.caveats import BLOCKS, Caveat
from benchpost.engines.posterior import Posterior
from benchpost.model.estimands import Estimand
from benchpost.model.left_out import NOT_MODELLED
from benchpost.model.repairs import repairs
from benchpost.model.resolve import Resolved
from benchpost.options.checks import unused
from benchpost.questions.describe import describe_gaps
from benchpost.questions.design import diagnose
from benchpost.questions.plan.curves import curve_contrasts, values_on_offer
from benchpost.questions.plan.knowledge import summed_variance
from benchpost.questions.plan.layout import CellLayout
from benchpost.questions.plan.listed import read_candidates
from benchpost.questions.plan.menus import Costs, ListedMenu, Menu, OpenMenu
from benchpost.questions.plan.result import Disclosures, Plan, Reruns
from benchpost.questions.plan.scenarios import scenarios
from benchpost.questions.plan.search import Goal, Outlook, options, search
from benchpost.questions.plan.subset import subset

_SCENARIOS = 16


@dataclass(frozen=True)
class PlanRequest:
    """`candidates` is the user's table of them, if any. `keep` asks for a subset of workloads."""

    goal: Goal
    costs: Costs
    interval: float
    seed: int
    candidates: Any = None
    keep: Amount | None = None


def summarise_plan(
    resolved: Resolved, posterior: Posterior, asked: PlanRequest, disclosures: Disclosures | None
) -> Plan:
    """`disclosures` are given if the cells are not measured yet."""
    problem, gaps, design, goal = resolved.problem, resolved.gaps, diagnose(resolved), asked.goal
    recorded = {*gaps.labels, *gaps.confounded}
    prices = vars(asked.costs)
    costs = Costs(**{role: cost if role in recorded else np.inf for role, cost in prices.items()})
    weights, scales = scenarios(problem, posterior, _SCENARIOS)
    layout = CellLayout.of(resolved, scales)
    listed, no_new_machine = None, bool(np.isinf(costs.hardware))
    if asked.candidates is not None:
        listed = read_candidates(asked.candidates, layout, gaps.pair.scores.columns)
        no_new_machine = set(listed["hardware"]) <= set(layout.setting_names)
    # One machine says nothing of how much the next differs, so a goal can only be met on this one.
    local = design.local_estimable and bool(no_new_machine or goal != Goal() or asked.keep)
    claim = Estimand.local(problem) if local else Estimand.algorithm(problem)
    contrast, now = claim.weights, FullEstimate.of(posterior.of(claim), asked.interval)
    curved = _has_curves(layout) and not (goal.is_target or asked.keep or gaps.confounded)
    if curved:
        layout, local = layout.with_leftovers(), "hardware" in design.aliased_with
        contrast, now = curve_contrasts(layout, weights, asked.interval, not disclosures)
        if listed is None:
            listed = values_on_offer(layout)
            no_new_machine = set(listed["hardware"]) <= set(layout.setting_names)
    needs = [] if local or curved else repairs(resolved, design.aliased_with)
    costs = replace(costs, hardware=np.inf) if (no_new_machine if curved else local) else costs

    if asked.keep and (needs or len(layout.workload_names) < 2):
        raise InputError(
            "A subset needs several workloads, in a design that identifies the algorithm.\nPlan "
            "without --keep to see what it lacks."
        )

    def menu() -> Menu:
        if listed is not None:
            return ListedMenu(layout, weights, contrast, asked.costs, listed)
        return OpenMenu(layout, weights, contrast, costs, both_new=len(needs) > 1)

    first = menu()
    outlook = Outlook(now, weights, first.knowledge.variances)
    ranked = options(first, outlook, each_kind=asked.candidates is None)
    shares = (1, 1 / 4, 1 / 16) if 0 < costs.hardware < np.inf and goal != Goal() else (1,)
    tried = []
    for share in shares:
        chosen = first if share == 1 else menu()
        steps, identifying = search(chosen, outlook, goal, needs, share, spread=curved)
        after, cost = chosen.knowledge.variances, sum(step.cost for step in steps)
        reached = identifying is not None and outlook.meets(goal, after) if goal.is_target else None
        merit = not reached, cost if reached else outlook.sd(after)
        tried.append((merit, steps, identifying, after, cost, reached))
    _, steps, identifying, after, cost, reached = min(tried, key=lambda one: one[0])
    idle = [role for role, cost in prices.items() if cost and role not in recorded]
    notes = [unused(f"--{role}-cost", f"the data record no {role}") for role in idle]
    if curved and no_new_machine and "hardware" in recorded and 0 < prices["hardware"] < np.inf:
        notes.append(unused("--hardware-cost", "no new machine is on offer for the curves"))
    if layout.families and listed is None and not asked.keep:
        message = f"Each new workload is taken to be of a new {layout.families[0]}."
        notes.append(Caveat("new-families", message))
    floor = layout.covariance(np.full(len(layout.noise), 1e-10 * problem.spread**2))
    floor = summed_variance(floor, contrast)
    judged = all(need.term == "descriptors" for need in needs)
    sd = outlook.sd(outlook.before)
    kept = subset(layout, weights, contrast, asked.keep, asked.seed, sd) if asked.keep else None
    if disclosures:
        # Stand-in gaps give the interval's width, but say nothing of where it lies.
        reach = (now.upper - now.lower) / 2
        now = FullEstimate(0.0, now.sd, -reach, reach)
    enough = outlook.meets(goal, floor) if goal.is_target and judged else None
    notes += _caveats(resolved, judged, local, costs, bool(kept), curved)
    foreseen = judged and not (disclosures or curved)
    return Plan(
        **vars(describe_gaps(gaps, notes)),
        interval=asked.interval,
        estimand="curve" if curved else "local" if local else "algorithm",
        smooth=[smooth.column for smooth in layout.smooths],
        now=now,
        goal=goal,
        costs=costs,
        runs_per_step=float(np.median(gaps.measurement.repeats)),
        options=ranked,
        steps=steps,
        cost=cost,
        aliased_with=[] if local or curved else design.aliased_with,
        steps_to_identify=identifying if needs else None,
        sd_after=outlook.sd(after),
        width_after=outlook.width(after) if judged else None,
        reached=reached if judged else None,
        chance=outlook.chance(after, goal.edge or 0.0) if foreseen else None,
        reruns=Reruns(outlook.sd(floor), enough),
        subset=kept,
        disclosures=disclosures,
    )


def _has_curves(layout: CellLayout) -> bool:
    """Tell whether there are smooths, and a cell at a new value of each can be written down."""
    roles = {layout.carrier(smooth) for smooth in layout.smooths}
    grouped = "hardware" in roles and layout.setting_keys != ["hardware"]
    return bool(roles) and roles <= set(layout.keys) and not grouped


def _caveats(
    resolved: Resolved, judged: bool, local: bool, costs: Costs, kept: bool, curved: bool
) -> list[Caveat]:
    caveats = []
    if not judged:
        message = (
            "Nothing shows yet how much the gap varies with what was never varied, so the sds rest "
            "on assumptions. Measure these steps, then plan again."
        )
        caveats.append(Caveat("plan-again", message))
    if local:
        message = (
            "The plan is for the gap on the one machine measured. Other hardware stays unknown."
        )
        if curved:
            message += " To identify the algorithm, also run both methods on a second machine."
        caveats.append(Caveat("one-hardware", message))
    if resolved.noise.source is None and judged and not kept:
        message = "One run a cell cannot show the noise, so more runs are taken to gain nothing."
        caveats.append(Caveat("noise-unmeasured", message))
    if judged and costs.hardware == 0 and not kept:
        message = (
            "A new machine was taken to cost nothing beyond its runs. Give its cost in cells with "
            "--hardware-cost, or rule it out with --hardware-cost inf."
        )
        caveats.append(Caveat("costs-assumed", message))
    # What was assumed or ignored in reading the data holds for the plan too.
    return caveats + [
        one
        for one in resolved.caveats
        if one.severity == BLOCKS
        or one.kind == "guessed"
        or one.code in ("option-unused", "run-noise-assumed", "unlike-workloads", NOT_MODELLED)
    ]
