"""Rankings of constructed tables, and of real ones where they are at hand."""

import argparse
import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import benchpost as bp
from benchmarks import ranking, study
from benchpost.engines.analytic.by_method import MethodSolver
from benchpost.engines.analytic.integration import solver_for
from benchpost.engines.mcmc import kernel
from benchpost.engines.mcmc.arrays import ARRAYS
from benchpost.engines.mcmc.collapsed import graph_data
from benchpost.engines.rotation import as_rows
from benchpost.measuring.board import board_of
from benchpost.measuring.cells import Needs
from benchpost.measuring.pair import all_methods
from benchpost.model.joint import resolve_joint
from tests.support import analytic, codes, grid, prose, run


def rank(data, **options):
    return bp.rank(data, **{"engine": "analytic", "better": "higher"} | options)


def names(report):
    return [one["name"] for one in report["methods"]]


def board(truths, workloads, machines, missing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    m, w, h = np.indices((len(truths), workloads, machines)).reshape(3, -1)
    score = (
        np.array(truths)[m]
        + rng.normal(0, 3, (workloads, machines))[w, h]
        + rng.normal(0, 0.1, len(m))
    )
    score += (
        rng.normal(0, 0.2, (len(truths), workloads))[m, w]
        + rng.normal(0, 0.05, (len(truths), machines))[m, h]
    )
    table = pd.DataFrame(
        {"method": np.array([*"ABCDEFG"])[m], "workload": w, "hardware": h, "score": score}
    )
    return table[rng.random(len(m)) >= missing]


@given(
    st.integers(0, 1000), st.sampled_from([(12, 3), (60, 1), (2, 4)]), st.sampled_from([0, 0.25])
)
def test_both_engines_algebra_matches_a_dense_model_with_a_level_for_each_cell(seed, size, missing):
    table = board([0, 1, 2, 3], *size, missing, seed).assign(se=0.07)
    field = all_methods(bp.read(table))
    problem = resolve_joint(bp.Model(), board_of(field, Needs(), None)).problem
    sds = {"workload": 0.3, "hardware": 0.2, "cell": 0.1}

    def same(*keys):
        label = table[list(keys)].astype(str).sum(axis=1).to_numpy()
        return label[:, None] == label

    def dense(factor):
        keys = {
            "workload": ["workload"],
            "hardware": ["hardware"],
            "cell": ["workload", "hardware"],
        }
        # The model is of the scores times √2.
        covariance = 2 * 0.07**2 * np.eye(len(table)) + 1e6 * same("workload", "hardware")
        covariance += sum(
            (factor * sds[f.name]) ** 2 * same("method", *keys[f.name]) for f in problem.factors
        )
        prior = problem.normal_priors[1][0] ** 2
        design, y = (
            (table["method"].to_numpy()[:, None] == field.scores.methods) * 1.0,
            np.sqrt(2) * table["score"].to_numpy(),
        )
        total = covariance + prior * design @ design.T
        solved = np.linalg.solve(total, y)
        return prior * design.T @ solved, -(np.linalg.slogdet(total)[1] + y @ solved) / 2

    scales = np.outer([1, 2], [sds[factor.name] for factor in problem.factors])
    data = graph_data(as_rows(problem))
    sampled = [
        kernel.marginal(one / data["scale_units"], *(data[name] for name in ARRAYS))
        for one in scales
    ]
    (means, first), (_, second) = dense(1), dense(2)
    for solver in (solver_for(problem), MethodSolver(problem)):
        found = solver.condition(solver.information(scales), scales)
        assert_allclose(np.diff(found.means[0]), np.diff(means), atol=1e-4)
        assert np.diff(found.log_evidence)[0] == pytest.approx(second - first, abs=1e-3)
    assert_allclose(np.diff(sampled[0][2][:, -1] * data["prior_sds"]), np.diff(means), atol=1e-4)
    assert sampled[1][0] - sampled[0][0] == pytest.approx(second - first, abs=1e-3)


def test_three_means_rank_in_order_and_reverse_when_lower_is_better():
    table = pd.DataFrame({"method": [*"abc"], "score": [0.8, 0.9, 0.7]})
    assert (names(rank(table)), names(rank(table, better="lower"))) == ([*"bac"], [*"cab"])
    assert "one-noise" in codes(rank(table))
    assert {pair["verdict"] for pair in rank(table)["pairs"]} == {"inconclusive"}


def test_one_blank_uses_the_other_eleven_cells_and_is_named():
    table = board([0, 1, 2], 4, 1).drop(columns="hardware")
    table.loc[5, "score"] = np.nan
    report = rank(table)
    assert sum(one["cells"] for one in report["methods"]) == 11
    assert "B on 1" in prose(report)


def test_the_truth_is_recovered_and_gaps_add_up():
    report = rank(board([0, 0.5, 0.52, 1.5], 40, 6, missing=0.2))
    gaps = {(p["baseline"], p["candidate"]): p["gap"] for p in report["pairs"]}
    assert gaps["A", "D"]["lower"] < 1.5 < gaps["A", "D"]["upper"]
    assert gaps["A", "B"]["mean"] + gaps["B", "D"]["mean"] == pytest.approx(gaps["A", "D"]["mean"])
    assert [set(group) for group in report["groups"]] == [{"D"}, {"B", "C"}, {"A"}]
    assert [(m["rank_lower"], m["rank_upper"]) for m in report["methods"]] == [
        (1, 1),
        (2, 3),
        (2, 3),
        (4, 4),
    ]
    assert report["methods"][0]["p_best"] > 0.99


def test_the_order_of_rows_and_the_unit_change_nothing():
    table = board([0, 0.1, 0.3], 10, 2, missing=0.1)
    first, second = rank(table), rank(table[::-1].assign(score=lambda t: 1000 * t["score"]))
    for one, other in zip(first["pairs"], second["pairs"], strict=True):
        assert (one["baseline"], one["candidate"]) == (other["baseline"], other["candidate"])
        assert other["gap"]["mean"] == pytest.approx(1000 * one["gap"]["mean"], rel=1e-4)


@pytest.mark.parametrize("unit", ["workload", "item"])
def test_a_method_that_ran_only_where_it_is_easy_is_not_favoured(unit):
    table = board([0, 1, 2], 60, 1).drop(columns="hardware").rename(columns={"workload": unit})
    ease = table.groupby(unit)["score"].transform("mean")
    table = table[(table["method"] != "A") | (ease > 3)]
    assert table.groupby("method")["score"].mean().idxmax() == "A"
    assert names(rank(table.assign(workload=table[unit] % 3) if unit == "item" else table)) == [
        *"CBA"
    ]


def test_methods_are_compared_through_a_shared_neighbour():
    table = board([0, 1, 2], 20, 4).query("method == 'B' or (method == 'A') == (hardware < 2)")
    (pair,) = (
        p for p in rank(table, direct=True)["pairs"] if "B" not in (p["baseline"], p["candidate"])
    )
    assert pair["gap"]["lower"] < 2 < pair["gap"]["upper"]
    assert (pair["verdict"], pair["direct"]) == ("better", None)


def test_two_methods_get_what_compare_says():
    table = grid(20, 5, 3)
    (pair,), found = rank(table, better="lower")["pairs"], analytic(table)["algorithm"]
    assert abs(pair["gap"]["mean"]) == pytest.approx(abs(found["mean"]), abs=0.05 * found["sd"])
    assert pair["gap"]["sd"] == pytest.approx(found["sd"], rel=0.08)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["5 methods, 20 items", "5 methods, 3 runs"])
def test_equal_methods_seldom_have_a_winner(design):
    # At a true rate of 5%, over 13 in 120 happens once in 500 times.
    assert ranking.false_winners((design, 120)) <= 13 / 120


def test_mcmc_agrees_with_the_analytic_ranking():
    table = board([0, 0.2, 0.9], 12, 3, missing=0.15)
    report = rank(table, engine="mcmc", progress=False)
    assert (report["cross_check"]["passed"], names(report)) == (True, names(rank(table)))


def test_a_hundred_methods_on_fifty_items():
    table = ranking.equal_methods("", study.generator(), method=100, item=50)
    table["score"] += 2 * (table["method"] == 7)
    report = rank(table)
    assert (
        len(report["pairs"]),
        report["methods"][0]["name"],
        report["methods"][0]["rank_upper"],
    ) == (4950, "7", 1)


@pytest.mark.slow
def test_direct_fits_are_the_same_on_a_dask_cluster():
    table = board([0, 0.2, 0.9], 6, 2)
    with study.executor(argparse.Namespace(dask="local", workers=2)) as executor:
        assert rank(table, executor=executor).to_dict() == rank(table, direct=True).to_dict()


def test_the_command_draws_a_leaderboard(write, tmp_path):
    path = write(board([0, 1, 2], 6, 2).to_csv(index=False))
    result = run("rank", path, "--engine", "analytic", "--output", tmp_path / "r.html")
    assert (result.code, (tmp_path / "r.html").read_text().count("<img")) == (0, 1)
    assert "C is best." in result.out


def test_disconnected_parts_are_never_ranked_against_each_other(shared):
    report = rank(shared("data/llm_inference_bench.csv"), scale="log-ratio")
    assert sorted(report["components"][1:]) == [["Deepspeed"], ["sambaflow"]]
    assert {(p["baseline"], p["candidate"]) for p in report["pairs"]} == {
        (b, a) for a, b in itertools.combinations(report["components"][0], 2)
    }


def test_one_process_each_still_shows_a_doubling():
    times = np.r_[np.linspace(99, 101, 27), np.linspace(198, 202, 27)]
    report = rank(
        pd.DataFrame({"method": np.repeat([*"AB"], 27), "process": 0, "ms": times}), better="lower"
    )
    assert report["pairs"][0]["verdict"] == "better"
    assert report["pairs"][0]["gap"]["mean"] == pytest.approx(-np.log(2), abs=1e-3)
    assert report["pairs"][0]["gap"]["sd"] == pytest.approx(0.02, rel=0.05)


def test_two_pairs_that_share_different_items_of_one_task_are_each_ranked():
    table = board([0, 1, 2, 3], 10, 1).rename(columns={"workload": "item", "hardware": "workload"})
    report = rank(table[table["method"].isin(["A", "B"]) == (table["item"] < 5)])
    assert report["components"] == [["B", "A"], ["D", "C"]]
