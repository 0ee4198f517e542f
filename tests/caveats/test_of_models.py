"""Caveats about a fit, its design and its plan. Every input is constructed."""

import math

import pandas as pd
import pytest

import benchpost as bp
from benchpost.engines.diagnostics import Diagnostics, failures
from tests.caveats.pairs import around, both
from tests.support import analytic, codes, grid, two


@pytest.mark.parametrize(("error", "raised"), [(0.03, False), (0.031, True), (math.nan, True)])
def test_an_integral_that_did_not_settle(error, raised):
    found = failures(Diagnostics("analytic", integration_error=error))
    assert [one.code for one in found] == ["integration-error"] * raised


@both
def test_gaps_that_scatter_more_than_a_model_without_scales_allows(raised):
    frame = pd.DataFrame({"workload": range(8), "gap": around(0.1, 8, 0.1 if raised else 0.01)})
    model = bp.Model(without=["workload", "hardware", "cell"])
    assert ("model-misfit" in codes(analytic(frame.assign(se=0.01), model=model))) == raised


@both
def test_rows_that_differ_by_more_than_their_standard_errors(raised):
    frame = two([1.0, 1.2, 1.1], [1.5, 1.3, 1.4], se=0.01 if raised else 0.1)
    assert ("se-too-small" in codes(analytic(frame, better="higher"))) == raised


@both
def test_a_cell_that_was_run_once_among_repeated_ones(raised):
    frame = grid(4, 1, 3)[2 if raised else 1 :]
    assert ("noise-borrowed" in codes(analytic(frame))) == raised


@both
def test_replicates_that_rise_and_fall_together(raised):
    splits = around(70, 60, 3)
    other = splits if raised else around(70, 60, 3, seed=1)
    frame = two(splits, other + around(1, 60, 0.3, seed=2), "replicate", "accuracy")
    assert ("replicates-paired" in codes(analytic(frame))) == raised


@both
def test_three_workloads_are_few(raised):
    assert ("few-levels" in codes(analytic(grid(3 if raised else 4, 1)))) == raised


@both
def test_the_range_of_two_methods(raised):
    frame = two([60, 70, 80, 50], [62, 69, 85, 54], "workload", "accuracy")
    options = {"normalise": "range"} if raised else {"normalise": "baseline", "baseline": "A"}
    assert ("range-of-two" in codes(analytic(frame, **options))) == raised


@both
def test_methods_that_share_no_cell(raised):
    rest = grid(4, 1, seed=1).replace({"A": "C", "B": "D"})
    rest["workload"] += "x" * raised
    frame = pd.concat([grid(4, 1), rest], ignore_index=True)
    assert ("disconnected" in codes(bp.rank(frame, engine="analytic").report())) == raised


@both
def test_ingredients_that_only_change_together(raised):
    recipes = [("plain", "off", "off"), ("full", "on", "on"), ("half", "on", "off")]
    frame = pd.DataFrame(
        [(*recipe, f"w{n}") for recipe in recipes[: 2 if raised else 3] for n in range(4)],
        columns=["method", "cache", "batch", "workload"],
    )
    frame["seconds"] = around(1, len(frame), 0.05)
    found = bp.ablate(frame, ingredient=["cache", "batch"], baseline="plain", engine="analytic")
    assert ("aliased-ingredients" in codes(found.report())) == raised


@both
def test_a_plan_that_rests_on_a_factor_never_varied(raised):
    assert ("plan-again" in codes(bp.plan(grid(1 if raised else 4, 2, 3), budget=8))) == raised


@both
def test_a_plan_in_which_a_machine_costs_nothing(raised):
    report = bp.plan(grid(4, 2), budget=4, hardware_cost=0 if raised else 2)
    assert ("costs-assumed" in codes(report)) == raised


@both
def test_a_plan_for_workloads_in_families(raised):
    frame = grid(6, 2)
    if raised:
        frame["suite"] = frame["workload"].map({f"w{n}": f"s{n % 3}" for n in range(6)})
    report = bp.plan(frame, budget=4, group=["suite"] * raised)
    assert ("new-families" in codes(report)) == raised


@both
def test_few_items_tell_the_methods_apart(raised):
    moved = 2 if raised else 15
    old = [0] * 30 + [1] * 30
    new = [1] * moved + old[moved:-moved] + [0] * moved
    assert ("few-outcomes" in codes(analytic(two(old, new, "item", "correct")))) == raised


@both
def test_a_prior_that_gives_the_verdict_by_itself(raised):
    prior = bp.Prior("Normal", mu=0.3, sigma=0.1 if raised else 0.2)
    found = analytic(grid(8, 3, gap=0.5, scales=(0.02, 0.01, 0.01)), prior=prior)
    assert found["verdict"] == "worse"
    assert ("prior-decides" in codes(found), found["status"] == "weak") == (raised, raised)
