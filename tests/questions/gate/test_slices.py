"""Slices and the items that broke, on constructed data."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import benchpost as bp
from benchmarks import slices as study
from benchpost.questions.gate.broken import corrected_p
from tests.support import run


def languages(**sizes):
    """Each language has its items, and how many of them the candidate loses and wins."""
    rows = [
        (
            method,
            f"{name}{i}",
            name,
            int(not lost <= i < lost + won if method == "old" else i >= lost),
        )
        for name, (items, lost, won) in sizes.items()
        for i in range(items)
        for method in ("old", "new")
    ]
    return pd.DataFrame(rows, columns=["method", "item", "language", "accuracy"])


HIDDEN = {"en": (900, 5, 25), "sw": (100, 30, 0)}


def gate(table, **options):
    return bp.gate(table, **{"margin": 0.05, "slice": "language", **options})


def caveat(report, code):
    return " ".join(one["message"] for one in report["caveats"] if one["code"] == code)


def by_level(report, key="verdict"):
    return {one["level"]: one[key] for one in report["slices"]}


def test_a_drop_in_one_language_cannot_hide_in_the_mean(tmp_path):
    table = languages(**HIDDEN)
    assert bp.gate(table, margin=0.05)["verdict"] == "pass"
    report = gate(table)
    assert (report["verdict"], report["whole"], report["tests"]) == ("regression", "pass", 3)
    assert by_level(report) == {"sw": "regression", "en": "pass"}
    assert report["slices"][0]["gap"]["mean"] == pytest.approx(-0.3)
    assert "Regression. On language = sw, new is 0.30 lower" in " ".join(str(report).split())
    table.to_csv(data := tmp_path / "runs.csv", index=False)
    (config := tmp_path / "gate.toml").write_text('margin = 0.05\nslice = ["language"]\n')
    for ending in ("md", "html", "tex"):
        run("gate", str(data), "--config", str(config), "--output", str(tmp_path / f"out.{ending}"))
        assert "language = sw" in (tmp_path / f"out.{ending}").read_text()
    with pytest.raises(AssertionError, match="language = sw"):
        bp.assert_no_regression(table, margin=0.05, slice="language")


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(0, 0.2), st.sampled_from([2, 5, 20]))
def test_slices_never_lose_a_regression_of_the_whole_and_the_study_agrees(seed, drop, count):
    levels = study.draw("pass/fail", np.full(200, drop), np.random.default_rng(seed))
    item = np.tile(np.arange(200), 2)
    table = pd.DataFrame({"method": np.repeat(["old", "new"], 200), "item": item})
    table = table.assign(language=item // (200 // count), accuracy=levels.ravel())
    plain, sliced = bp.gate(table, margin=0.05), gate(table)
    assert (sliced["whole"], sliced["gap"]) == (plain["verdict"], plain["gap"])
    assert plain["verdict"] != "regression" or sliced["verdict"] == "regression"
    assert study.verdicts(levels, count) == (plain["verdict"], sliced["verdict"])


@pytest.mark.parametrize("sequential", [False, True])
def test_a_slice_has_the_interval_and_relative_margin_of_its_rows_alone(sequential):
    table = languages(**HIDDEN)
    report = gate(table, margin="5%", sequential=sequential)
    for one in report["slices"]:
        alone = bp.gate(table[table.language == one["level"]], margin="5%", sequential=sequential)
        assert (one["gap"], one["margin"]) == (pytest.approx(alone["gap"]), alone["margin"])


def test_a_small_slice_is_named_with_what_would_settle_it():
    report = gate(languages(en=(900, 5, 5), sw=(12, 1, 1)))
    assert (report["verdict"], report["whole"]) == ("inconclusive", "pass")
    assert f"sw (12 items; about {report['needed']['n']:,} items" in caveat(
        report, "slices-unsettled"
    )


def test_a_small_slice_that_both_methods_fail_does_not_block():
    table = languages(en=(900, 5, 5), sw=(15, 0, 0))
    table.loc[table.language == "sw", "accuracy"] = 0
    report = gate(table)
    assert (report["verdict"], report["passed"]) == ("no-losses", True)
    assert "language = sw" in caveat(report, "no-losses")


def test_blanks_are_a_slice_unless_another_row_of_the_item_tells():
    table = languages(**HIDDEN)
    table.loc[(table.method == "new") | (table.language == "sw"), "language"] = None
    assert by_level(gate(table), "n") == {"(blank)": 100, "en": 900}


def test_the_same_questions_in_each_language_are_paired_within_it():
    table = languages(en=(300, 0, 30), sw=(300, 60, 0))
    report = gate(table.assign(item=table.item.str[2:]))
    assert by_level(report) == {"sw": "regression", "en": "pass"}
    assert report["n"] == 300


def test_slicing_by_workload_passes_when_every_workload_does():
    table = languages(en=(900, 0, 90), sw=(900, 5, 5))
    assert bp.gate(table, margin=0.05, workload="language")["verdict"] == "inconclusive"
    assert gate(table, workload="language")["verdict"] == "pass"


def test_a_wide_tables_numbered_slices_are_no_method():
    table = languages(**HIDDEN).pivot(index="item", columns="method", values="accuracy")
    table = table.assign(level=1 * table.index.str.startswith("sw")).reset_index()
    report = gate(table, slice="level", baseline="old", better="higher")
    assert by_level(report) == {"1": "regression", "0": "pass"}


def test_slices_are_counted_across_metrics():
    table = languages(**HIDDEN).assign(recall=1.0)
    report = gate(table, metric=["recall", "accuracy"])
    assert (report["tests"], report["metric"]["name"]) == (6, "accuracy")


def test_a_slice_without_labels_by_people_is_not_settled():
    table = languages(en=(300, 3, 3), sw=(50, 0, 0))
    table["people"] = table.accuracy.where(table.language == "en")
    report = gate(table, human="people")
    assert by_level(report) == {"sw": "inconclusive", "en": "pass"}
    assert "people labelled no item" in " ".join(str(report).split())


def test_timings_are_sliced_by_their_workloads_family():
    rng = np.random.default_rng(0)
    rows = [
        (method, f"w{w}", "io" if w < 2 else "maths", run, slow * rng.lognormal(0, 0.01))
        for w in range(20)
        for method, slow in (("old", 1), ("new", 1.2 if w < 2 else 1))
        for run in range(6)
    ]
    table = pd.DataFrame(rows, columns=["method", "workload", "family", "run", "seconds"])
    report = bp.gate(table, margin="5%", per="overall", slice="family")
    assert (report["whole"], by_level(report)) == ("pass", {"io": "regression", "maths": "pass"})
    assert report["slices"][0]["gap"]["mean"] == pytest.approx(np.log(1.2), abs=0.02)
    with pytest.raises(bp.InputError, match="differs between the rows of one workload"):
        bp.gate(table, margin="5%", slice="run")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slice": "langauge"}, 'Did you mean "language"'),
        ({"slice": "method"}, "was read as the method"),
        ({"slice": "words"}, "1,000 slices, and the limit is 500"),
        ({"slice": "style"}, "differs between the methods"),
        ({"history": "past.csv"}, "`slice=` or `history=`"),
    ],
)
def test_what_cannot_be_sliced_is_refused(options, message):
    table = languages(**HIDDEN).assign(words=np.arange(2000) // 2, style=["a", "b"] * 1000)
    with pytest.raises(bp.InputError, match=message):
        gate(table, score="accuracy", **options)


def repeats(values, name="accuracy"):
    item, side, repeat = np.indices(values.shape).reshape(3, -1)
    table = {"method": np.array(["old", "new"])[side], "item": item, "repeat": repeat}
    return pd.DataFrame({**table, name: values.ravel()})


def test_a_broken_item_is_named_among_thousands_of_flaky_ones():
    rng = np.random.default_rng(0)
    values = 1.0 * (rng.random((12_000, 2, 10)) < rng.random((12_000, 1, 1)))
    values[7] = [[1], [0]]
    report = bp.gate(repeats(values), margin=0.1)
    assert report["verdict"] == "pass"
    assert " 7 (10/10 to 0/10)" in caveat(report, "item-regressed")


@pytest.mark.parametrize(("better", "named"), [("lower", "3 (mean"), ("higher", "4 (mean")])
def test_graded_items_are_named_only_in_the_worse_direction(better, named):
    values = np.random.default_rng(0).normal(5, 0.1, (50, 2, 8))
    values[3:5, 1] += [[1], [-1]]
    report = bp.gate(repeats(values, "score"), margin=0.2, better=better)
    assert caveat(report, "item-regressed").startswith("1 item got worse")
    assert named in caveat(report, "item-regressed")


def test_the_runs_of_one_process_name_nothing():
    values = np.ones((50, 2, 10))
    values[0, 1] = 0
    assert not caveat(bp.gate(repeats(values).assign(process=1), margin=0.1), "item-regressed")


def test_one_item_has_the_p_value_of_the_exact_test():
    counts, graded = np.array([[7, 5]]), np.random.default_rng(1).normal(size=12)
    ranked = stats.mannwhitneyu(graded[7:], graded[:7], alternative="less", method="exact")
    assert corrected_p(graded, counts) == pytest.approx([ranked.pvalue])
    passes = np.array([1.0] * 6 + [0] * 5 + [1])
    fisher = stats.fisher_exact([[6, 1], [1, 4]], alternative="greater")
    assert corrected_p(passes, counts) == pytest.approx([fisher.pvalue])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 6), min_size=8, max_size=8), st.integers(2, 6))
def test_over_every_shuffle_of_tied_runs_a_p_value_is_no_commoner_than_it_says(scores, old):
    p = np.array(
        [
            corrected_p(
                np.array(scores, float)[[*first, *({*range(8)} - {*first})]],
                np.array([[old, 8 - old]]),
            )[0]
            for first in combinations(range(8), old)
        ]
    )
    assert all(np.mean(p <= one) <= one + 1e-9 for one in p)
