"""Plan the next experiment."""

import copy
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack, cast

import numpy as np

from benchpost.api.compare import ModelSource, as_model
from benchpost.api.fit import Fit
from benchpost.api.fits import Fits
from benchpost.api.fitted import FittedReport
from benchpost.api.model import Model, read_pair
from benchpost.api.options import Results, given, subset
from benchpost.api.plots import draw
from benchpost.basics.amounts import Amount
from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.wording import listing
from benchpost.engines.fitting import analyse
from benchpost.engines.sampler import Sampler
from benchpost.measuring.training import TrainedGaps
from benchpost.model.declaration import needs_of
from benchpost.model.left_out import NOT_MODELLED
from benchpost.model.resolve import gaps_for, resolve
from benchpost.model.terms import Group, Noise
from benchpost.options.checks import checked
from benchpost.questions.compare.next_runs import plan_training
from benchpost.questions.compare.result import Comparison
from benchpost.questions.compare.verdict import Question
from benchpost.questions.gate.margins import on_gap_scale
from benchpost.questions.plan.listed import read_cells
from benchpost.questions.plan.menus import Costs
from benchpost.questions.plan.result import Disclosures
from benchpost.questions.plan.search import Goal
from benchpost.questions.plan.summary import PlanRequest, summarise_plan
from benchpost.reading.read import ReadOptions
from benchpost.render.plan import plan_document
from benchpost.render.report import Report, result_of

_OF_A_FIT = ("baseline", "candidate", "scale", "run_noise", "at_equal", "training_run")


@checked
def plan(
    data: Fit | Results = None,
    *,
    budget: float | None = None,
    width: float | str | None = None,
    margin: float | str | None = None,
    candidates: Results = None,
    workload_cost: float = 0,
    hardware_cost: float = 0,
    keep: int | str | None = None,
    assume: Mapping[str, float] | Sequence[str] | None = None,
    model: ModelSource = None,
    group: str | Sequence[str] = (),
    at_equal: str | Sequence[str] | None = None,
    training_run: str | None = None,
    smooth: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    baseline: str | None = None,
    candidate: str | None = None,
    scale: str | None = None,
    run_noise: float | str | None = None,
    interval: float | None = None,
    seed: int = 0,
    **options: Unpack[ReadOptions],
) -> Report:
    """Say what to measure next: the steps that narrow the algorithm effect most for their cost.

    With a smooth, and no `width`, `margin` or `keep`, the steps are chosen to learn its curves.
    For trained models they are runs to train or to score, and `candidates` lists the former.

    Parameters
    ----------
    data
        A `Fit`, a saved one, or results to fit analytically. With `assume`, a table of planned
        cells.
    budget
        The most to spend. Measuring both methods on one cell costs 1.
    width
        The interval's width to reach: a number on the gap's scale, or a share such as `"5%"`.
    margin
        Measure until the interval is 80% likely to lie clear of this drop.
    candidates
        A table of the only cells that may be measured: `workload`, `hardware`, the descriptors, and
        optionally `cost` and `se`.
    workload_cost, hardware_cost
        What a new one costs beyond its runs. `math.inf` rules it out.
    keep
        Choose a subset of workloads: a number, or a share of the information such as `"90%"`.
    assume
        Before any data, each term's scale: `{"workload": 0.2, "hardware": 0.1, "noise": 0.02}`.
    seed
        Orders the workloads that are equally good for a subset.
    smooth, by
        Numeric columns to fit a curve against, and a column whose levels each get their own.
    model, group, at_equal, training_run, baseline, candidate, scale, run_noise, interval
        As in `compare`.
    **options
        The keywords of `read`.
    """
    chosen = subset(given(locals()), [*_OF_A_FIT, *options])
    if isinstance(data, list) and len(data) == 1:
        data = data[0]
    if isinstance(data, str | os.PathLike) and os.fspath(data).endswith(".nc"):
        from benchpost.api.load import load  # xarray is slow to import

        data = load(data)
    if isinstance(data, Fits):
        raise InputError('A plan is for one metric.\nGive its fit, as in fits["NAME"].')
    if isinstance(data, FittedReport):
        raise InputError("A plan is for two methods.\nGive their comparison, or the data.")
    if isinstance(data, Fit):
        terms = {"model": model or group, "smooth": smooth, "by": by, "assume": assume}
        if late := [*chosen, *(name for name, value in terms.items() if value)]:
            raise InputError(
                f"This comparison is already fitted.\nLeave out {listing(late)}, or give the data."
            )
        fit = data
    elif by[1:] or (by and not smooth):
        raise InputError(
            "In a plan, by names the one column whose levels each get a curve.\nGive it once, "
            "with --smooth COLUMN."
        )
    else:
        model = as_model(model, group, smooth, next(iter(by), None))
        if assume:
            fit = _before_data(data, model, cast(dict[str, float], assume), chosen)
        else:
            fit = model.fit(data, engine="analytic", **chosen)
    analysis, gaps = fit._analysis, fit._analysis.resolved.gaps
    if assume and margin is not None:
        raise InputError("A margin needs a measured gap to set it against.\nGive --width instead.")
    question = fit._asked(interval)
    stated = None if margin is None else Amount.parse("margin", margin)
    drop = on_gap_scale(stated, gaps.pair, gaps.baseline_level) if stated else None
    goal = Goal(budget, gaps.size_of("width", width), drop and -question.sign * drop)
    costs = Costs(float(workload_cost), float(hardware_cost))
    kept = None if keep is None else Amount.parse("number to keep", keep)
    if kept and (kept.size > 1 if kept.relative else kept.size % 1):
        raise InputError(f"keep takes a number of workloads, or a share such as 90%, not {keep!r}.")
    asked = PlanRequest(goal, costs, question.interval, seed, candidates, kept)
    plots = {"plan": partial(draw, "plan.plan")}
    if isinstance(gaps, TrainedGaps):
        found = result_of(fit.report(interval=interval), Comparison)
        return Report(plan_training(gaps, found, asked), plan_document, plots)
    posterior = (analysis.integral or analysis).posterior
    summary = summarise_plan(analysis.resolved, posterior, asked, _earned(fit) if assume else None)
    return Report(summary, plan_document, plots)


def _earned(fit: Fit) -> Disclosures:
    found = result_of(fit.report(), Comparison)
    prior_sd, contraction = found.algorithm.prior_sd, found.algorithm.contraction
    return Disclosures(found.status, found.inventory, found.design, prior_sd, contraction)


def _before_data(
    cells: Any, model: Model, scales: dict[str, float], options: dict[str, Any]
) -> Fit:
    """Fit stand-in gaps. With every scale known, only the posterior's mean needs real ones."""
    frame = read_cells(cells)[0]
    if "se" not in frame and not scales.get("noise"):
        raise InputError(
            "Planned cells need their noise.\nPass --assume noise=SD, or add an se column."
        )
    # The default priors are sized from the gaps, so these are as large as the scales make likely.
    size = float(np.hypot.reduce([*scales.values(), 0.0]))
    frame = frame.assign(gap=size, se=scales.get("noise") or frame["se"])
    frame = frame.drop(columns="method", errors="ignore")
    settings: dict[str, Any] = {"better": "higher", "gap": ["gap"]} | options
    declaration, pair = read_pair(frame, settings, model)
    # Reading can add a group of series, and a smooth's by is a group even if none was declared.
    implied = {*needs_of(declaration).groups} - {term.name for term in declaration.terms}
    declared = (*declaration.terms, *map(Group, sorted(implied)))
    terms = [copy.copy(term) for term in declared if not isinstance(term, Noise)]
    scaled = [term.name for term in terms if hasattr(term, "scale")]
    for name in scales:
        check_choice("term", name, [*scaled, "noise"], "--assume")
    for term in terms:
        if term.name in scales or (term.name == "cell" and vars(term)["scale"] is None):
            vars(term)["scale"] = float(scales.get(term.name, 0))
    model = Model(*terms)
    resolved = resolve(model, gaps_for(model, pair, options.get("run_noise")))
    if not model.without:
        # With no data, a scale of 0 is an assumption like any other.
        kept = (one for one in resolved.caveats if one.code != NOT_MODELLED)
        resolved = replace(resolved, caveats=tuple(kept))
    problem = resolved.problem
    if unknown := [problem.factors[k].name for k in problem.unknown]:
        raise InputError(f"Planned cells need every scale.\nPass --assume {unknown[0]}=SD.")
    analysis = analyse(resolved, "analytic", Sampler(), None)
    return Fit(model, analysis, Question.of(resolved.gaps, 0.95, None))
