"""Trained models in tables with holes, odd headings and odd units. All are constructed."""

import re

import numpy as np
import pytest
from scipy import stats

import benchpost as bp
from tests.questions.training.models import SLOPES, TILTED, ends, fit, holds, report, results
from tests.support import caveat, codes, prose

SAME = {name: [1, 2, 4, 8, 16, 32] for name in "AB"}


def test_missing_scores_of_small_models_do_not_flatter_their_family():
    whole = results(SAME, {"B": 0.6})
    lost = whole["model"].isin(["B-0", "B-1", "B-2"]) & (whole["benchmark"] > "task1")
    found = report(whole[~lost])
    assert found["local_verdict"] == "worse"
    assert holds(found["headline"], SLOPES.mean() * np.log(0.6))
    assert "task2, task3, task4 and 1 more" in caveat(found, "scores-filled-in")
    assert "scores-filled-in" not in codes(report(whole))


def test_models_as_they_are_do_not_depend_on_which_machine_scored_which():
    table = results(SAME, {"B": 1.5})
    large = table["params"] > np.where(table["family"] == "A", 3e9, 9e9)
    found = report(table.assign(hardware=np.where(large, "H100", "A100")))
    assert holds(found["local"], SLOPES.mean() * np.log(1.5))
    assert found["local"]["lower"] > 0


def test_families_on_machines_of_their_own_are_compared_on_these_cells_alone():
    table = results(TILTED)
    found = report(table.assign(hardware=table["family"].map({"A": "A100", "B": "H100"})))
    assert (found["local"], found["status"]) == (None, "not-identified")
    assert "higher than A on these cells" in prose(found)


def test_families_in_other_units_lend_nothing():
    table = results({"A": [1], "B": [8], "C": [1, 2, 4, 8, 16, 32]})
    assert report(table)["training"]["lenders"] == ["C"]
    table.loc[table["family"] != "C", "accuracy"] *= 100
    assert report(table)["status"] == "not-identified"


def test_other_families_lend_their_trend_where_the_budgets_do_not_overlap():
    sizes = {"A": [0.1, 0.2, 0.4, 0.8], "B": [5, 10, 20, 40], "C": [0.1, 0.5, 2, 8, 40]}
    found = report(results(sizes))
    assert (found["training"]["lenders"], found["verdict"]) == (["C"], "inconclusive")


def test_curves_that_cross_are_said_to_and_a_shared_bend_is_not():
    table = results(SAME)
    tilt = 0.02 * np.log(table["params"] / 6e9) * (table["family"] == "B")
    found = report(table.assign(accuracy=table["accuracy"] + tilt))
    change = re.search(r"rises by about ([\d.]+),", caveat(found, "gap-follows-budget"))[1]
    assert float(change) == pytest.approx(0.02 * np.log(32), rel=0.15)
    bent = (report(results(TILTED, bend=-0.1, seed=seed)) for seed in range(5))
    assert not any("gap-follows-budget" in codes(one) for one in bent)


def test_seeds_of_a_named_model_are_a_guess_that_either_flag_settles():
    table = results({"A": [7] * 3, "B": [7] * 3})
    table = table.assign(seed=table["model"].str[-1], model=table["family"] + "-7b")
    guessed, told = report(table), report(table, training_run="seed")
    assert "Check this first. Took each seed of a model" in prose(guessed)
    assert (ends(told["algorithm"]), "runs-assumed" in codes(told)) == (
        ends(guessed["algorithm"]),
        False,
    )
    assert report(table, training_run="model")["status"] == "not-identified"


@pytest.mark.parametrize("name", ["FLOPs (G)", "MACs(G)", "Params/M", "Activated Params"])
def test_a_budget_is_known_by_the_headings_of_papers(name):
    table = results(TILTED, {"B": 2})
    wide = table.pivot_table("accuracy", ["family", "model", "params"], "benchmark").reset_index()
    found = report(wide.rename(columns={"params": name}).assign(img_size=224), better="higher")
    assert (found["multiplier"]["column"], found["cells"]) == (name, len(SLOPES))
    assert found["algorithm"]["mean"] == pytest.approx(report(table)["algorithm"]["mean"], rel=0.02)


def test_a_budget_may_have_a_thousands_separator_but_not_lose_its_suffix():
    table = results(TILTED, {"B": 2})
    grouped = table.assign(params=[f"{value / 1e6:,.0f}" for value in table["params"]])
    assert ends(report(grouped)["multiplier"]) == pytest.approx(ends(report(table)["multiplier"]))
    suffixed = [f"{value / 1e9:g}B".replace("30B", "30") for value in table["params"]]
    with pytest.raises(bp.InputError, match=r"params is 30, where others are written as 0\.1B"):
        fit(table.assign(params=suffixed))


def test_epochs_that_may_be_checkpoints_are_offered_as_a_budget():
    table = results(TILTED).drop(columns="model").rename(columns={"params": "epochs"})
    table["epochs"] = (table["epochs"] / 1e8).round()
    assert "at_equal" in caveat(report(table), "setting-differs").replace("-", "_")
    assert report(table, at_equal="epochs")["verdict"] == "inconclusive"


def test_luck_that_all_workloads_share_is_not_taken_for_a_bend():
    """Least squares on the runs' means is exact here, so the intervals should be about as wide."""
    ratios = []
    for seed in range(12):
        table = results({"A": [1, 2, 4], "B": [4, 8, 16]}, luck=0.006, seed=seed)
        runs = table.groupby(["family", "params"], as_index=False)["accuracy"].mean()
        design = np.column_stack([np.ones(6), runs["family"] == "B", np.log(runs["params"])])
        squares = np.linalg.lstsq(design, runs["accuracy"])[1][0]
        error = np.sqrt(squares / 3 * np.linalg.inv(design.T @ design)[1, 1])
        _, lower, upper = ends(report(table)["algorithm"])
        ratios.append((upper - lower) / (2 * stats.t.ppf(0.975, 3) * error))
    assert 0.75 < np.median(ratios) < 1.25
