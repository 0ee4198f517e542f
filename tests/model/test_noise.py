"""Noise that is not independent of the gap, or of other cells' noise. Tables are constructed."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import benchpost as bp
from benchpost.measuring.noise import chance_of_excess
from tests.support import analytic, caveat, codes, grid, two


def covers(estimate, truth):
    return estimate["lower"] < truth < estimate["upper"]


def test_a_slowdown_on_the_noisy_workloads_is_not_weighed_away():
    runs = {"A": [[10, 10.02, 9.98]] * 10, "B": [[9.5, 9.519, 9.481]] * 7 + [[10, 20, 40]] * 3}
    rows = [(m, w, t) for m in runs for w, times in enumerate(runs[m]) for t in times]
    report = analytic(pd.DataFrame(rows, columns=["method", "workload", "seconds"]))
    assert report["verdict"] == "inconclusive"
    assert covers(report["algorithm"], 0.7 * np.log(0.95) + 0.3 * np.log(2))


def test_one_very_noisy_workload_counts_in_full_and_is_named():
    gaps = [0.1 + d for _ in range(9) for d in (-0.01, 0, 0.01)] + [-3, 0.5, 4]
    frame = pd.DataFrame({"workload": np.repeat(range(10), 3), "gap": gaps})
    fit = bp.compare(frame, engine="analytic", better="higher")
    report = fit.report()
    assert report["algorithm"]["mean"] == pytest.approx(0.14, abs=0.015)
    assert "9 is far noisier" in caveat(report, "cells-weighed-alike")
    # Each workload by itself still has its own noise.
    assert list(fit.by("workload")["verdict"]) == ["better"] * 9 + ["inconclusive"]


@pytest.mark.parametrize("given", ["replicates", "se"])
@pytest.mark.parametrize("command", ["compare", "rank"])
def test_the_estimate_follows_the_plain_mean_as_a_noisy_gap_grows(given, command):
    rng = np.random.default_rng(0)
    method, workload, _ = np.indices((3, 12, 4)).reshape(3, -1)
    scores = rng.normal(0, np.where(workload == 0, 300, 1)) + 20 * method
    for added in (0, 300, 600, 900, 5000):
        frame = pd.DataFrame({"method": np.array([*"ABC"])[method], "workload": workload})
        frame["score"] = scores + added * (method == 2) * (workload == 0)
        means = frame.groupby("method")["score"].mean()
        if given == "se":
            frame = frame.groupby(["method", "workload"])["score"].agg(score="mean", se="sem")
        if command == "compare":
            found = analytic(frame.reset_index(drop=given != "se"), baseline="A", candidate="C")
            gap = found["algorithm"]
        else:
            pairs = bp.rank(frame.reset_index(drop=given != "se"), engine="analytic")["pairs"]
            gap = next(p["gap"] for p in pairs if {p["baseline"], p["candidate"]} == {"A", "C"})
        assert abs(gap["mean"]) == pytest.approx(abs(means["C"] - means["A"]), rel=0.04)


def test_declared_scales_with_standard_errors_weigh_by_precision_and_say_so():
    se = np.repeat([0.1, 3], 6)
    frame = pd.DataFrame({"workload": range(12), "gap": np.repeat([0, 4], 6), "se": se})
    report = analytic(
        frame,
        model=bp.Model(
            bp.Workload(scale=bp.Prior("HalfNormal", sigma=1)), without=["hardware", "cell"]
        ),
    )
    assert report["algorithm"]["mean"] < 0.2
    assert "noise-follows-gap" in codes(report)


def test_the_interval_moves_smoothly_as_the_seeds_drift_apart():
    side, seed, at = np.indices((2, 3, 30)).reshape(3, -1)
    scores = np.random.default_rng(0).normal(0, 0.02, len(at)) + at / 60
    frame = pd.DataFrame({"method": side, "seed": seed, "workload": at})
    tables = (frame.assign(accuracy=scores + luck * (seed - 1)) for luck in np.arange(30) / 2500)
    sds = np.array([analytic(one)["algorithm"]["sd"] for one in tables])
    assert sds[-1] > 2 * sds[0]
    assert (sds[1:] / sds[:-1]).max() < 1.2


@pytest.mark.parametrize(("ratio", "dof", "other"), [(0.5, 2, 40), (3, 4, 100), (8, 6, 20)])
def test_the_chance_of_an_excess_is_that_of_bayes_rule(ratio, dof, other):
    def density(true):
        return stats.f.pdf(ratio / true, dof, other) / true

    larger = integrate.quad(lambda true: density(true) * true**-1.5 / 2, 1, np.inf)[0]
    expected = larger / (larger + 3 * density(1))
    assert chance_of_excess(ratio, dof, other) == pytest.approx(expected, abs=0.005)


def test_saturated_tasks_do_not_outweigh_the_rest():
    rng, hits = np.random.default_rng(0), 0
    for _ in range(40):
        hard = np.repeat(rng.random(20) < 0.5, 30)
        a, b = (rng.random(600) < np.where(hard, p, 0.99) for p in (0.7, 0.5))
        frame = two(1.0 * a, 1.0 * b, "item", workload=np.tile(np.repeat(range(20), 30), 2))
        hits += covers(analytic(frame)["algorithm"], -0.1)
    assert hits >= 35  # a true 95% falls short of this once in 70 tries


@pytest.mark.parametrize("unit", ["item", "workload"])
def test_a_lucky_seed_does_not_make_a_winner(unit):
    rng, winners = np.random.default_rng(0), 0
    side, seed, at = np.indices((2, 3, 30)).reshape(3, -1)
    for _ in range(40):
        score = rng.normal(0, 0.03, (2, 3))[side, seed] + rng.normal(0, 0.02, len(at)) + at / 60
        frame = pd.DataFrame({"method": side, "seed": seed, unit: at, "accuracy": score})
        winners += analytic(frame)["verdict"] != "inconclusive"
    assert winners <= 5


@pytest.mark.parametrize("machines", [1, 3, 6])
def test_a_seed_that_was_scored_on_several_machines_counts_once(machines):
    """The reference is Student's interval for the seeds' means, which is exact here."""
    rng, ratios = np.random.default_rng(0), []
    side, seed, at, machine = np.indices((2, 3, 6, machines)).reshape(4, -1)
    for _ in range(7):
        score = 3.0 * at + rng.normal(0, 1, (2, 3))[side, seed] + rng.normal(0, 0.05, len(at))
        rows = {
            "method": side,
            "seed": seed,
            "workload": at,
            "hardware": machine,
            "accuracy": score,
        }
        means = pd.DataFrame(rows).groupby(["method", "seed"])["accuracy"].mean()
        exact = np.ptp(stats.ttest_ind(means[1], means[0]).confidence_interval())
        report = analytic(pd.DataFrame(rows))
        gap = report["training"]["gap"]
        ratios.append((gap["upper"] - gap["lower"]) / exact)
    # The prior asks for a little more than Student does, and the algorithm's prior gives some back.
    assert np.median(ratios) == pytest.approx(1.05, abs=0.12)


def test_replicates_that_share_only_a_number_lose_little_to_a_run_effect():
    def widths(report):
        return [report[key]["upper"] - report[key]["lower"] for key in ("headline", "local")]

    tables = [grid(8, 2, 4, seed=seed) for seed in range(30)]
    numbered, plain = (
        np.array([widths(analytic(one.drop(columns=gone))) for one in tables])
        for gone in ([], ["replicate"])
    )
    assert (np.median(numbered / plain, axis=0) < [1.15, 1.01]).all()


def test_items_cannot_agree_better_than_their_standard_errors():
    report = analytic(two([1, 2, 3], [1.1, 2.11, 3.09], "item", se=0.3))
    assert report["headline"]["sd"] == pytest.approx(0.3 * np.sqrt(2 / 3))


def test_identical_items_follow_the_rule_of_three():
    scores = np.arange(5000) % 2
    assert analytic(two(scores, scores, "item"))["headline"]["upper"] == pytest.approx(
        3 / 5000, 1e-3
    )
    assert analytic(two([0, 0], [1, 1], "item"))["verdict"] == "inconclusive"


def test_iterations_are_not_separate_runs():
    jitter = np.linspace(-0.5, 0.5, 100)
    frame = two(100 + jitter, 103 + jitter, "iteration", "seconds")
    assert analytic(frame)["verdict"] == "inconclusive"
    assert analytic(frame, replicate="iteration")["verdict"] == "worse"


def test_a_noisy_workloads_lucky_seed_does_not_blur_the_quiet_ones():
    side, seed, at = np.indices((2, 5, 8)).reshape(3, -1)
    size = 4.0**at
    for repeat in range(6):
        returns = size * np.random.default_rng(repeat).normal(1 + 0.3 * side, 0.02)
        frame = pd.DataFrame({"method": side, "seed": seed, "workload": at, "return": returns})
        verdicts = bp.compare(frame, engine="analytic").by("workload")["verdict"]
        assert set(verdicts) == {"better"}


SEEDS = [0.741, 0.762, 0.780], [0.790, 0.750, 0.771]


@pytest.mark.parametrize("errors", [{"n_items": 50_000}, {"se": 0.001}])
def test_small_standard_errors_do_not_hide_how_seeds_differ(errors):
    table = two(*SEEDS, by="seed", score="accuracy", **errors)
    found, welch = analytic(table), stats.ttest_ind(*SEEDS[::-1], equal_var=False)
    assert found["verdict"] == "inconclusive"
    ends = [found["headline"][end] for end in ("lower", "upper")]
    assert ends == pytest.approx(list(welch.confidence_interval()), abs=3e-4)
    third = table[table["method"] == "A"].assign(method="C", accuracy=[0.77, 0.73, 0.755])
    pairs = bp.rank(pd.concat([table, third]), engine="analytic")["pairs"]
    assert {pair["verdict"] for pair in pairs} == {"inconclusive"}


def test_runs_that_agree_keep_their_standard_errors():
    found = analytic(two([0.7, 0.7], [0.8, 0.8], score="accuracy", se=0.02))["headline"]
    assert found["upper"] - found["mean"] == pytest.approx(stats.norm.ppf(0.975) * 0.02)


def test_random_state_is_a_seed():
    table = grid(5, 1, 3).drop(columns="hardware")
    renamed = table.rename(columns={"replicate": "random_state"})
    assert analytic(renamed)["algorithm"] == analytic(table)["algorithm"]
