"""A ranking is the model of a comparison, with more methods. The tables are constructed."""

import arviz_stats
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import benchpost as bp
from benchpost.engines import rotation
from tests.questions.rank.test_rank import board, names, rank
from tests.support import analytic, codes, grid, prose, run


@given(
    st.integers(0, 1000),
    st.sampled_from([1, 2, 6]),
    st.integers(1, 3),
    st.sampled_from([1, 3]),
    st.sampled_from([0, 0.2, 2]),
)
def test_two_methods_rank_as_they_compare(seed, workloads, machines, runs, gap):
    table = grid(workloads, machines, runs, gap=gap, seed=seed)
    ranking = rank(table, better="lower")
    (pair,) = ranking["pairs"]
    report = analytic(table, baseline=pair["baseline"], candidate=pair["candidate"])
    claim = "algorithm" if workloads > 1 < machines else "local" if workloads > 1 else "headline"
    verdict = f"{claim}_verdict" if machines == 1 else "verdict"
    assert (ranking["claim"], ranking["status"]) == (claim, report["status"])
    assert (pair["verdict"], pair["status"]) == (report[verdict], report["status"])
    if report[claim]["sd"]:
        expected = {key: report[claim][key] for key in pair["gap"]}
        # A comparison gives the measured gap's standard error, which is less than Student's sd.
        found = pair["gap"] | ({"sd": expected["sd"]} if claim == "headline" else {})
        assert found == pytest.approx(expected, abs=0.03 * expected["sd"])


def test_one_workload_on_three_machines_names_no_winner():
    report = rank(board([0, 5, 10], 1, 3))
    assert (report["status"], report["claim"]) == ("not-identified", "headline")
    assert {pair["verdict"] for pair in report["pairs"]} == {"not-identified"}
    assert report["pairs"][0]["gap"]["mean"] == pytest.approx(5, abs=1)
    assert "Not identified. C leads on what was measured" in prose(report)


def test_one_machine_is_ranked_for_that_machine():
    report = rank(board([0, 5, 10], 8, 1))
    assert (report["scope"], report["claim"]) == ("this-hardware", "local")
    assert "C is best. It beats every other method on this machine." in prose(report)


def test_items_that_agree_exactly_are_no_certainty():
    table = pd.DataFrame(
        [(m, "task", i, 0.3 + 0.1 * at + 0.14 * i) for at, m in enumerate("abc") for i in range(3)],
        columns=["method", "workload", "item", "accuracy"],
    )
    assert "zero-spread" in codes(rank(table))
    assert {pair["verdict"] for pair in rank(table)["pairs"]} == {"inconclusive"}


def test_known_scales_give_each_gap_the_textbook_sd():
    scales = {"workload": 0.3, "hardware": 0.2, "family": 0.4}
    model = bp.Model(
        bp.Workload(scale=0.3),
        bp.Hardware(scale=0.2),
        bp.Group("family", 0.4),
        bp.Noise(0.1),
        without="cell",
    )
    table = board([0, 1, 2], 12, 3).assign(family=lambda rows: rows["workload"] // 3)
    table["score"] -= table.groupby(["method", "workload"])["score"].transform("mean")
    table["score"] -= table.groupby(["method", "hardware"])["score"].transform("mean")
    expected = np.sqrt(sum(sd**2 / table[n].nunique() for n, sd in scales.items()) + 0.1**2 / 36)
    found = [
        pair["gap"]["sd"]
        for pair in rank(table.assign(score=table["score"] + 1), model=model)["pairs"]
    ]
    assert_allclose(found, expected, rtol=0.03)


def test_a_group_widens_what_its_families_share(tmp_path):
    table = board([0, 1, 2], 24, 1).assign(family=lambda rows: rows["workload"] // 6)
    shifts = np.random.default_rng(0).normal(0, 2, (3, 4))
    table["score"] += shifts[table["method"].map("ABC".index), table["family"]]
    table.to_csv(tmp_path / "t.csv", index=False)
    flags = ["--better", "higher", "--engine", "analytic", "--json"]
    grouped = run("rank", tmp_path / "t.csv", "--group", "family", *flags).json
    assert grouped["levels"]["family"] == 4
    assert grouped["pairs"][0]["gap"]["sd"] > 2 * rank(table)["pairs"][0]["gap"]["sd"]


def test_a_descriptor_moves_the_ranking_to_its_reference():
    table = board([0, 0, 0], 12, 2).assign(size=lambda rows: rows["workload"] - 5.5)
    table["score"] += table["size"] * table["method"].map({"A": 1, "B": 0, "C": -1})
    for size, order in (5, "ABC"), (-5, "CBA"):
        model = bp.Model(bp.Workload(descriptors={"size": size}))
        report = rank(table, model=model)
        assert names(report) == [*order]
        assert f"beats every other method at size = {size}" in prose(report)
        assert report["pairs"][0]["gap"]["mean"] == pytest.approx(5, abs=0.6)


@pytest.mark.slow
def test_both_engines_agree_on_groups_and_a_basis():
    table = board([0, 1, 2], 8, 2).assign(family=lambda rows: rows["workload"] // 2)
    model = bp.Model(bp.Basis("late", lambda cells: cells["workload"].isin(["6", "7"])))
    report = rank(table, model=model, group="family", engine="mcmc", progress=False)
    assert report["cross_check"]["passed"] is True
    assert arviz_stats.rhat(report.idata["posterior"]["standing"]).max() < 1.01


@pytest.mark.parametrize("truths", [[0, 1], [0, 1, 3]])
def test_the_draws_have_the_reports_gaps(truths):
    report = rank(board(truths, 10, 3))
    standing, pair = report.idata["posterior"]["standing"], report["pairs"][0]
    gap = standing.sel(name=pair["candidate"]) - standing.sel(name=pair["baseline"])
    assert float(gap.mean()) == pytest.approx(pair["gap"]["mean"], abs=0.07 * pair["gap"]["sd"])
    assert_allclose(standing.sum("name"), 0, atol=1e-9)


def test_a_board_too_wide_to_rotate_gives_the_same_ranking(monkeypatch):
    table = board([0, 0.3, 1, 2, 3, 4, 5], 8, 4, 0.2)
    expected = rank(table)
    monkeypatch.setattr(rotation, "MAX_COLUMNS", 5)
    for found, pair in zip(rank(table)["pairs"], expected["pairs"], strict=True):
        assert found["gap"] == pytest.approx(pair["gap"], abs=0.05 * pair["gap"]["sd"])
    with pytest.raises(bp.InputError, match=r"engine=.analytic"):
        rank(table, engine="mcmc")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("robust", "normal likelihood"),
        (
            bp.Model(
                bp.Algorithm(bp.Prior("Normal", mu=1)), without=["workload", "hardware", "cell"]
            ),
            "on 0",
        ),
    ],
)
def test_a_model_that_cannot_treat_many_methods_alike_is_refused(model, message):
    with pytest.raises(bp.InputError, match=message):
        rank(board([0, 1, 2], 5, 2), model=model)


@pytest.mark.slow
def test_all_of_squash_is_ranked_by_its_mean_log_times(shared):
    table = pd.read_csv(shared("data/squash_all.csv.gz"))
    expected = np.log(table["score"]).groupby(table["method"]).mean().sort_values()
    report = rank(table, better="lower", scale="log-ratio")
    assert names(report) == list(expected.index)
    found = [one["gap"]["mean"] for one in report["methods"][1:]]
    assert_allclose(found, expected.iloc[1:] - expected.iloc[0], atol=1e-3)


def test_two_lone_scores_show_their_gap_and_name_no_winner():
    (pair,) = rank(pd.DataFrame({"method": [*"ab"], "score": [0.7, 0.9]}))["pairs"]
    assert (pair["gap"]["mean"], pair["verdict"]) == (pytest.approx(0.2), "inconclusive")


def test_two_methods_count_their_items_as_more_do():
    table = board([0, 1, 2], 20, 1).drop(columns="hardware").rename(columns={"workload": "item"})
    for report in rank(table), rank(table[table["method"] != "C"]):
        assert (report["levels"], report["cells"]) == ({"item": 20}, 20)
