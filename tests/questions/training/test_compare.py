"""Trained models, as they are and at equal budget. All tables are constructed, unless shared."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import benchpost as bp
from benchmarks import training
from tests.questions.training.models import SLOPES, TILTED, ends, fit, holds, report, results
from tests.support import caveat, codes, prose


def test_size_alone_makes_the_models_better_and_not_the_method():
    table = results(TILTED)
    found, means = report(table), table.groupby("family")["accuracy"].mean()
    assert (found["local_verdict"], found["verdict"]) == ("better", "inconclusive")
    assert found["headline"]["mean"] == pytest.approx(means["B"] - means["A"])
    assert found["training"]["explained"] == pytest.approx(SLOPES.mean() * np.log(10), rel=0.1)
    assert found["training"]["per_doubling"] == pytest.approx(SLOPES.mean() * np.log(2), rel=0.1)
    assert (found["status"], found["design"]["rank"], found["design"]["columns"]) == (
        *("identified", 2, 2),
    )
    assert "On average B has 10× the params." in prose(found)
    assert "4 of the 8 runs lie outside the range that they share" in prose(found)


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_on_a_straight_trend_the_gap_is_that_of_least_squares(seed):
    table = results(TILTED, {"B": 2}, seed=seed)
    runs = table.groupby(["family", "params"], as_index=False)["accuracy"].mean()
    design = np.column_stack([np.ones(8), runs["family"] == "B", np.log(runs["params"])])
    found = report(table)["algorithm"]
    expected = np.linalg.lstsq(design, runs["accuracy"])[0][1]
    assert found["mean"] == pytest.approx(expected, abs=0.5 * found["sd"])


@pytest.mark.parametrize("bend", [0, -0.08])
def test_a_planted_multiplier_is_found(bend):
    found = report(results(TILTED, {"B": 3}, bend=bend))
    assert (found["verdict"], found["multiplier"]["column"]) == ("better", "params")
    assert holds(found["multiplier"], 3)
    assert 1 < found["multiplier"]["lower"] < found["multiplier"]["upper"] < 9


def test_swapping_the_sides_or_the_units_keeps_the_multiplier():
    table = results(TILTED, {"B": 2})
    first, swapped = report(table), report(table, baseline="B", candidate="A")
    assert swapped["multiplier"]["lower"] == pytest.approx(1 / first["multiplier"]["upper"], 0.01)
    losses = table.assign(params=table["params"] / 1e6, loss=3 - table["accuracy"])
    other = report(losses.drop(columns="accuracy")[::-1])
    assert ends(other["multiplier"]) == pytest.approx(ends(first["multiplier"]), rel=0.02)


def test_benchmarks_at_chance_leave_the_multiplier_and_are_named():
    found = report(results(TILTED, {"B": 3}, slopes=np.r_[SLOPES, 0, 0, 0]))
    assert found["multiplier"]["mean"] == pytest.approx(3, rel=0.2)
    assert "task6, task7 and task8 hardly follow params" in caveat(found, "flat-workloads")


def test_budgets_that_do_not_overlap_are_an_extrapolation_with_a_wider_interval():
    near = report(results({"A": [1, 2, 4, 8], "B": [1, 2, 4, 8]}))
    far = report(results({"A": [0.1, 0.2, 0.4, 0.8], "B": [10, 20, 40, 80]}, bend=-0.05))
    assert (near["extrapolated"], far["extrapolated"]) == ([], ["params"])
    assert "budget-extrapolated" in codes(far)
    assert far["algorithm"]["sd"] > 2 * near["algorithm"]["sd"]
    assert holds(far["algorithm"], 0)


def test_one_run_a_side_says_which_model_is_better_and_no_more():
    found = report(results({"A": [7], "B": [70]}))
    design = found["design"]
    assert (design["rank"], design["columns"], design["aliased_with"]) == (1, 2, ["params"])
    assert (found["status"], found["local_verdict"]) == ("not-identified", "better")
    assert (found["multiplier"], "aliased-budget" in codes(found)) == (None, True)
    assert "As they are: better." in prose(found)
    assert "since B has 10× the params" in prose(found)


def test_one_run_a_side_at_equal_size_may_be_luck_unless_that_is_declared():
    table = results({"A": [7], "B": [7]}, {"B": 3})
    found = report(table)
    assert found["design"]["aliased_with"] == ["training_run"]
    assert "one-training_run" in codes(found)
    known = report(table, model=bp.Model(bp.TrainingRun(scale=0.02)))
    assert known["status"] == "weakly-identified"
    expected = np.hypot(np.sqrt(2) * 0.02, known["local"]["sd"])
    assert known["algorithm"]["sd"] == pytest.approx(expected, rel=0.05)
    vague = report(table, model=bp.Model(bp.TrainingRun(scale=bp.Prior("HalfNormal", sigma=0.02))))
    # The reference sums over the scale of luck, under the algorithm's normal prior.
    scales, gap = np.linspace(0, 0.12, 2001), known["local"]["mean"]
    noise, prior = 2 * scales**2 + known["local"]["sd"] ** 2, vague["algorithm"]["prior_sd"] ** 2
    weights = np.exp(-((scales / 0.02) ** 2 + gap**2 / (noise + prior)) / 2) / np.sqrt(
        noise + prior
    )
    weights, kept = weights / weights.sum(), prior / (noise + prior)
    variance = weights @ (noise * kept + (gap * kept) ** 2) - (weights @ (gap * kept)) ** 2
    assert vague["algorithm"]["sd"] == pytest.approx(np.sqrt(variance), rel=0.003)


def test_other_families_lend_their_trend():
    table = results({"A": [1], "B": [10], "C": [0.3, 1, 3, 10], "D": [1, 3, 10, 30]}, {"C": 5})
    found = report(table)
    assert (found["status"], found["training"]["lenders"]) == ("weakly-identified", ["C", "D"])
    assert (found["local_verdict"], holds(found["algorithm"], 0)) == ("better", True)
    assert "come from C and D" in caveat(found, "runs-borrowed")
    single = report(
        table.drop(columns="model").assign(name=table["model"]),
        method="name",
        baseline="C-0",
        candidate="C-3",
    )
    assert (single["status"], holds(single["algorithm"], 0)) == ("weakly-identified", True)


def test_families_that_can_stand_alone_borrow_nothing():
    table = results(TILTED | {"C": [1, 2, 4]})
    assert report(table)["algorithm"] == report(table.query("family != 'C'"))["algorithm"]


def test_a_run_without_a_budget_counts_only_as_it_is():
    table = results(TILTED)
    blank = table.assign(params=table["params"].mask(table["model"] == "B-3"))
    found, without = report(blank), report(table.query("model != 'B-3'"))
    assert found["headline"]["mean"] == report(table)["headline"]["mean"]
    assert found["algorithm"]["mean"] == pytest.approx(without["algorithm"]["mean"], rel=0.01)
    assert "B-3" in caveat(found, "budget-blank")
    unknown = report(table.assign(params=table["params"].mask(table["family"] == "B")))
    assert (unknown["status"], unknown["design"]["aliased_with"]) == ("not-identified", ["params"])


def test_the_largest_model_skipping_a_benchmark_does_not_move_the_method():
    table = results(TILTED, luck=1e-4, noise=1e-4)
    found = report(table.query("not (model == 'B-3' and benchmark in ['task0', 'task3'])"))
    assert abs(found["algorithm"]["mean"]) < 5e-4


@pytest.mark.parametrize("seeds", [1, 3])
def test_seeds_are_training_runs(seeds):
    table = results({"A": [1] * seeds, "B": [1] * seeds}, luck=0.03, seed=4)
    table = table.assign(seed=table["model"].str[-1]).drop(columns=["model", "params"])
    found = report(table)
    assert found["local_verdict"] in ("better", "worse")
    assert found["verdict"] == ("inconclusive" if seeds > 1 else "not-identified")
    assert found["training"]["runs"] == {"A": seeds, "B": seeds}
    assert report(table, training_run="")["training"] is None


def test_one_benchmark_is_enough_for_a_trend():
    table = results(TILTED, {"B": 4}).query("benchmark == 'task0'").drop(columns="benchmark")
    found = report(table)
    assert (found["verdict"], holds(found["multiplier"], 4)) == ("better", True)


def test_two_budgets_are_held_equal_together():
    table = results({"A": [1, 1, 3, 3, 9], "B": [1, 3, 3, 9, 9]})
    tokens = table["model"].str[-1].astype(int) % 2 * 3 + 1 + 4 * (table["family"] == "B")
    table = table.assign(tokens=tokens * 1e11, accuracy=table["accuracy"] + 0.03 * np.log(tokens))
    assert holds(report(table)["algorithm"], 0)
    assert report(table, at_equal="params")["algorithm"]["mean"] > 0.02
    fixed = table.assign(tokens=np.where(table["family"] == "B", 2e12, 3e11))
    assert report(fixed)["design"]["aliased_with"] == ["tokens"]


def test_a_setting_that_differs_is_an_alias_unless_it_is_the_method():
    table = results({"A": [1], "B": [1]}, {"B": 3}).drop(columns=["model", "params"])
    plain, table = report(table), table.assign(shots=np.where(table["family"] == "B", 5, 0))
    found = report(table)
    assert (found["status"], found["design"]["aliased_with"]) == ("not-identified", ["shots"])
    assert found["local"]["lower"] == plain["algorithm"]["lower"]
    named = table.assign(family="llama-" + table["shots"].astype(str) + "shot")
    for same in (
        report(table.assign(model="llama")),
        report(table, allow="setting-differs"),
        report(named, baseline="llama-0shot", candidate="llama-5shot"),
    ):
        assert same["verdict"] == "better"


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.assign(params=t["benchmark"].str[-1].astype(int) + 1),
        lambda t: t.assign(tokens=np.arange(len(t)) + 100.0),
        lambda t: t.assign(params=7e9, model="one model"),
        lambda t: t.assign(params=7e9 * (t["family"] == "A") + 1e9).rename(
            columns={"accuracy": "ms"}
        ),
    ],
    ids=["a workload's size", "tokens used", "one model", "timings"],
)
def test_what_is_no_budget_leaves_the_answer_as_it_was(change):
    table = change(results({"A": [1], "B": [3]}).drop(columns=["model", "params"]))
    found, plain = report(table), report(table.filter(["family", "benchmark", "accuracy", "ms"]))
    assert (found["training"], found["algorithm"]) == (None, plain["algorithm"])


def test_a_wide_table_with_sizes_in_words_is_the_long_one():
    table = results(TILTED, {"B": 2})
    wide = table.pivot_table("accuracy", ["family", "params"], "benchmark").reset_index()
    wide["params"] = [f"{n / 1e9:g}B" if n >= 1e9 else f"{n / 1e6:g}M" for n in wide["params"]]
    found = report(wide.rename(columns={"params": "Model Size"}), better="higher")
    assert found["algorithm"] == pytest.approx(report(table)["algorithm"])
    assert not [one for one in found["caveats"] if one["severity"] == "blocks"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at_equal": "benchmark"}, "holds no positive number"),
        ({"at_equal": "step"}, "row 1: step differs from that in other rows"),
        ({"training_run": "modle"}, "model"),
    ],
)
def test_a_column_that_cannot_be_a_budget_or_a_run_is_refused(options, message):
    table = results(TILTED).assign(step=lambda rows: np.arange(len(rows)) + 1)
    with pytest.raises(bp.InputError, match=message):
        report(table, **options)


def test_a_test_sets_size_settles_a_large_gain():
    table = pd.DataFrame({"task": ["mmlu", "wsc"], "n_items": [14042, 104], "A": [0.44, 0.4]})
    rows = bp.compare(table.assign(B=[0.7, 0.44]), better="higher", engine="analytic").by(
        "workload"
    )
    assert list(rows["verdict"]) == ["better", "inconclusive"]
    expected = np.sqrt((0.44 * 0.56 + 0.7 * 0.3) / 14042)
    assert rows["sd"]["mmlu"] == pytest.approx(expected, rel=0.05)


def test_a_saved_fit_keeps_its_lenders_and_its_draws_are_the_report(tmp_path):
    table = results({"A": [1, 2], "B": [3], "C": [0.3, 1, 3, 10]}, {"B": 4})
    first = fit(table, draws=3000)
    first.save(tmp_path / "fit.nc")
    again = bp.load(tmp_path / "fit.nc")
    assert str(again.report(interval=0.8)) == str(first.report(interval=0.8))
    for key in ("algorithm", "local", "multiplier"):
        stated = [again.report()[key][end] for end in ("lower", "upper")]
        found = np.quantile(again.idata["posterior"][key], [0.025, 0.975])
        assert found == pytest.approx(stated, abs=0.06 * np.ptp(stated))
    axes = again.plot("budget").axes[0]
    assert (len(axes.collections), axes.get_xscale()) == (2, "log")
    assert "A needs" in axes.get_legend().get_texts()[-1].get_text()
    plt.close("all")


def test_a_model_file_keeps_the_term():
    model = bp.Model(bp.TrainingRun("model", budgets=[], scale=0.01))
    assert bp.Model.from_toml(model.to_toml()) == model
    assert report(results(TILTED), model=model)["training"]["budgets"] == []


def test_a_prior_on_the_algorithm_leaves_the_models_as_they_are():
    table = results(TILTED, {"B": 3})
    plain, held = report(table), report(table, prior=bp.Prior("Normal", sigma=0.001))
    assert held["algorithm"]["mean"] < plain["algorithm"]["mean"] / 2
    assert held["multiplier"]["mean"] < 2 < plain["multiplier"]["mean"]
    assert held["local"] == plain["local"]


def test_both_engines_agree_and_pymc_has_the_terms():
    table = results(TILTED, {"B": 2})
    found = report(table, engine="mcmc", progress=False)
    assert found["cross_check"]["passed"] is True
    assert ends(found["multiplier"]) == pytest.approx(ends(report(table)["multiplier"]), rel=0.05)
    model = bp.Model().to_pymc(table, method="family", at_equal="params")
    assert {"algorithm", "training_run_effect", "budget_trend_scale"} <= set(model.named_vars)


def test_opt_and_pythia_are_alike_at_equal_size(shared):
    found = report(shared("data/models/pythia.csv"), baseline="opt", candidate="pythia")
    assert (found["verdict"], found["local_verdict"]) == ("inconclusive", "worse")
    assert holds(found["multiplier"], 1)


@pytest.mark.slow
def test_false_families_of_one_recipe_seldom_differ(shared):
    shared("data/models/pythia.csv")
    found = training.false_families(("Pythia", 30))
    assert found["verdict"] <= 0.1 < 0.5 < found["t finds a gap"]
    assert found["8× found"] > 0.5
