"""Noise that is not independent of the gap, or of other cells' noise. Tables are constructed."""

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.support import analytic, codes, grid, two


def covers(estimate, truth):
    return estimate["lower"] < truth < estimate["upper"]


def test_a_slowdown_on_the_noisy_workloads_is_not_weighed_away():
    runs = {"A": [[10, 10.02, 9.98]] * 10, "B": [[9.5, 9.519, 9.481]] * 7 + [[10, 20, 40]] * 3}
    rows = [(m, w, t) for m in runs for w, times in enumerate(runs[m]) for t in times]
    report = analytic(pd.DataFrame(rows, columns=["method", "workload", "seconds"]))
    assert report["verdict"] == "inconclusive"
    assert covers(report["algorithm"], 0.7 * np.log(0.95) + 0.3 * np.log(2))
    assert "cells-weighed-alike" in codes(report)


def test_a_noisy_workload_with_an_ordinary_gap_counts_for_less():
    gaps = [0.1 + d for _ in range(9) for d in (-0.01, 0, 0.01)] + [-3, 0.5, 4]
    report = analytic(pd.DataFrame({"workload": np.repeat(range(10), 3), "gap": gaps}))
    assert report["algorithm"]["mean"] == pytest.approx(0.1, abs=0.01)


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


def test_replicates_that_share_only_a_number_rarely_get_a_run_effect():
    designs = [bp.Model().design(grid(8, 2, 4, seed=seed)) for seed in range(100)]
    assert sum("run" in [one["term"] for one in d["inventory"]] for d in designs) <= 6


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
