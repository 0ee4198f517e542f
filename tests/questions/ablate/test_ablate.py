"""Ingredients' effects, on constructed tables unless a test reads real ones."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import benchpost as bp
from tests.support import AWKWARD, analytic, caveat, codes, prose, run

FACTORIAL = ["".join(one) for one in itertools.product("01", repeat=3)]
GAINS = np.array([0.5, 0.2, 0.0])


def table(recipes, workloads=12, runs=3, both=0.0, seed=0):
    """`both` is what a and b give together, beyond their own gains."""
    rng, on = np.random.default_rng(seed), np.array([[*map(int, one)] for one in recipes])
    method, workload, replicate = np.indices((len(on), workloads, runs)).reshape(3, -1)
    means = on @ rng.normal(GAINS, [0.2, 0.05, 0.01], (workloads, 3)).T
    means += rng.normal(0, 1, workloads) + both * on[:, :1] * on[:, 1:2]
    frame = pd.DataFrame(on[method], columns=[*"abc"]).assign(task=workload, replicate=replicate)
    return frame.assign(accuracy=rng.normal(means[method, workload], 0.03))


def ablate(data, ingredient=("a", "b", "c"), **options):
    return bp.ablate(data, ingredient=ingredient, engine="analytic", **options)


def test_a_factorial_effect_is_the_t_interval_of_its_contrast_on_each_workload():
    frame = table(FACTORIAL, workloads=30, both=0.3)
    report = ablate(frame)
    for one in report["effects"]:
        means = frame.pivot_table("accuracy", "task", one["ingredient"])
        gaps = means[1] - means[0]
        ends = stats.t.interval(0.95, 29, gaps.mean(), stats.sem(gaps))
        assert (one["reference"], one["level"], one["given"]) == ("0", "1", {})
        assert [one["lower"], one["upper"]] == pytest.approx(ends, abs=0.15 * np.ptp(ends))
    first, *others = report["interactions"]
    assert (first["ingredients"], first["verdict"]) == (["a", "b"], "better")
    assert first["mean"] == pytest.approx(0.3, abs=0.02)
    assert [one["mean"] for one in others] == pytest.approx([0, 0], abs=0.02)
    within = [one for one in report["conditional"] if one["ingredient"] == "b"]
    assert [one["mean"] for one in within] == pytest.approx([0.2, 0.5], abs=0.03)
    assert "The effect of b depends on a." in prose(report)
    assert report["design"]["kind"] == "full-factorial"


def test_one_ingredient_of_two_levels_is_a_comparison():
    frame = table(["000", "100"])
    [effect] = ablate(frame, "a")["effects"]
    expected = analytic(frame, method="a", baseline="0")["algorithm"]
    for key in ("mean", "lower", "upper"):
        assert effect[key] == pytest.approx(expected[key], abs=0.05 * expected["sd"])


@pytest.mark.parametrize(
    ("recipes", "kind", "expected", "given_to_b"),
    [
        (["111", "011", "101", "110"], "leave-one-out", [-0.8, -0.5, 0], {"a": "1", "c": "1"}),
        (["000", "100", "110", "111"], "add-one-at-a-time", [0.5, 0.5, 0], {"a": "1", "c": "0"}),
        (["000", "100", "010", "001"], "add-one-at-a-time", [0.5, 0.2, 0], {"a": "0", "c": "0"}),
    ],
)
def test_a_partial_design_says_which_setting_each_effect_holds_in(
    recipes, kind, expected, given_to_b
):
    report = ablate(table(recipes, workloads=60, both=0.3))
    assert report["design"]["kind"] == kind
    assert [one["mean"] for one in report["effects"]] == pytest.approx(expected, abs=0.08)
    assert report["effects"][1]["given"] == given_to_b
    assert {one["status"] for one in report["effects"]} == {"identified"}
    assert {one["status"] for one in report["interactions"]} == {"not-identified"}
    assert "includes its interactions" in caveat(report, "interactions-unmeasured")


def test_a_half_fraction_needs_effects_that_add_up():
    report = ablate(table(["000", "110", "101", "011"], workloads=60))
    assert [one["mean"] for one in report["effects"]] == pytest.approx(GAINS, abs=0.08)
    assert "a, b and c" in caveat(report, "effects-assumed-additive")


def test_ingredients_that_change_together_are_not_identified():
    report = ablate(table(["000", "110", "111"], workloads=40))
    a, b, c = report["effects"]
    assert (a["status"], a["verdict"], a["mean"]) == ("not-identified", "not-identified", None)
    assert (a["aliased_with"], b["aliased_with"], c["aliased_with"]) == (["b"], ["a"], [])
    assert report["together"][0]["mean"] == pytest.approx(0.7, abs=0.1)
    assert report["design"]["runs"] == [{"a": "1", "b": "0", "c": "0"}]
    assert "To part them, run a=1, b=0, c=0." in prose(report)


@settings(max_examples=8)
@given(st.lists(st.sampled_from(FACTORIAL[1:-1]), max_size=2, unique=True))
def test_the_runs_that_it_names_identify_every_effect(others):
    recipes = ["000", "111", *others]
    design = ablate(table(recipes, 4, 1))["design"]
    matrix = np.array([[1, *map(int, one)] for one in recipes])
    assert design["rank"] == np.linalg.matrix_rank(matrix) - 1 == 3 - len(design["runs"])
    more = [[1, *map(int, one.values())] for one in design["runs"]]
    assert np.linalg.matrix_rank([*matrix, *more]) == 4


def test_a_papers_wide_table_with_ticks_reads_as_the_long_one(write):
    long = table(["111", "011", "101", "110"], 5, 1).drop(columns="replicate")
    wide = long.pivot_table("accuracy", [*"abc"], "task", sort=False).add_prefix("task ")
    ticked = wide.reset_index().replace({name: {1: "✓", 0: ""} for name in "abc"})
    found = ablate(write(ticked.to_csv(index=False)), better="higher")
    assert [one["level"] for one in found["effects"]] == ["none"] * 3
    expected = [one["mean"] for one in ablate(long)["effects"]]
    assert [one["mean"] for one in found["effects"]] == pytest.approx(expected, abs=1e-3)


def test_the_baseline_sets_the_references_and_ingredients_keep_no_other_role():
    frame = table(["000", "100", "010", "110"]).drop(columns="c")
    frame["name"] = "v" + frame["a"].astype(str) + frame["b"].astype(str)
    frame = frame.rename(columns={"a": "model", "b": "gpu"})
    report = ablate(frame, ["model", "gpu"], method="name", baseline="v10")
    assert [(e["reference"], e["verdict"]) for e in report["effects"]] == [
        ("1", "worse"),
        ("0", "better"),
    ]
    assert report["levels"] == {"workload": 12}
    assert "v00 and v01" in caveat(ablate(frame, "model", method="name"), "ingredient-unnamed")


def test_an_effect_leaves_out_the_cells_that_one_of_its_methods_lacks():
    frame = table(["000", "100", "010"]).query("not (b == 1 and task == 3)")
    report = ablate(frame, ["a", "b"])
    assert [one["cells"] for one in report["effects"]] == [12, 11]
    assert "incomplete" in codes(report)


def test_one_machine_or_one_score_claims_no_more_than_it_can():
    here = ablate(table(["000", "100"]).assign(hardware="m"), "a")
    assert (here["claim"], here["effects"][0]["aliased_with"]) == ("local", ["hardware"])
    assert "on this machine" in prose(here)
    once = ablate(table(["000", "100", "010"], 1, 1)[["a", "b", "accuracy"]], ["a", "b"])
    assert {(one["verdict"], one["lower"]) for one in once["effects"]} == {("inconclusive", None)}
    assert "nothing shows how much of an effect is noise" in prose(once)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "needs its ingredients"),
        (["--ingredient", "aa"], '"aa"'),
        (["--ingredient", "a", "--ingredient", "c"], 'c is "0" in every method'),
        (["--ingredient", "a", "--baseline", "x"], '"x"'),
        (["--ingredient", "accuracy", "--score", "b"], "the limit is 30"),
    ],
)
def test_bad_input_is_refused_in_words(write, flags, words):
    done = run("ablate", write(table(["000", "100"]).to_csv(index=False)), *flags)
    assert (done.code, done.out) == (2, "")
    assert words in done.err


def test_every_output_keeps_names_as_text(write, tmp_path):
    frame = table(["000", "100", "010", "110"]).replace({"a": dict(enumerate(AWKWARD[:2]))})
    path, outputs = write(frame.to_csv(index=False)), [tmp_path / "a.tex", tmp_path / "a.html"]
    flags = ["--ingredient=a", "--ingredient=b", "--engine=analytic", "--json"]
    done = run("ablate", path, *flags, *(f"--output={one}" for one in outputs))
    assert (done.code, done.json["effects"][0]["level"]) == (0, "a_b&c")
    latex, page = (one.read_text() for one in outputs)
    assert r"a\_b\&c" in latex
    assert r"\begin{tabular}" in latex
    assert "&lt;b&gt;" in page
    assert "forest plot" in page


def test_the_forest_plot_draws_each_interval():
    report, ax = ablate(table(["000", "110", "111"])), Figure().subplots()
    report.plot(ax=ax)
    drawn = [line.get_segments()[0][:, 0].tolist() for line in ax.collections]
    shown = [report["effects"][2], report["together"][0]]
    assert drawn == [[one["lower"], one["upper"]] for one in shown]
    assert [text.get_text() for text in ax.texts] == ["not identified"] * 2


@pytest.mark.slow
def test_mcmc_samples_each_effect_and_agrees_with_the_analytic_engine():
    frame = table(["000", "100", "010", "110"])
    report = bp.ablate(frame, ingredient=["a", "b"], progress=False)
    for one in [*report["effects"], *report["interactions"]]:
        assert (one["diagnostics"]["engine"], one["cross_check"]["passed"]) == ("mcmc", True)
    assert "agrees with the analytic posterior" in prose(report)
