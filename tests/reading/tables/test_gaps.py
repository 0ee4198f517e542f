"""Gaps and their noise, seen through the `headline`: the mean gap on the cells measured."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import analytic, caveat, codes, two


def ends(estimate):
    return estimate["lower"], estimate["upper"]


def test_replicates_are_unpaired_and_may_differ_in_number():
    a, b = [10.0, 12, 11, 13, 9], [14.0, 19, 15]
    welch = stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    assert ends(analytic(two(a, b, "replicate"))["headline"]) == pytest.approx(tuple(welch))


def test_items_are_paired():
    a, b = [0.1, 0.9, 0.5, 0.3], [0.15, 0.97, 0.53, 0.36]
    paired = stats.ttest_rel(b, a).confidence_interval()
    assert ends(analytic(two(a, b, "item"))["headline"]) == pytest.approx(tuple(paired))


def test_a_log_gap_is_a_difference_of_mean_logs():
    found = analytic(two([1, 100], [20, 20, 20.0], score="seconds"))["headline"]
    assert found["mean"] == pytest.approx(math.log(20 / 10))


def test_standard_errors_of_the_two_methods_add_in_squares():
    found = analytic(two([10], [12], se=[0.3, 0.4]))["headline"]
    assert (found["mean"], found["sd"]) == pytest.approx((2, 0.5))


def test_ready_gaps_give_the_same_headline_as_their_scores():
    gaps = pd.DataFrame({"workload": ["w1", "w2"], "gap": [1, 3], "se": [0.5, 0.5]})
    found = analytic(gaps)["headline"]
    assert (found["mean"], found["sd"]) == pytest.approx((2, 0.5 / math.sqrt(2)))


def test_the_means_of_processes_are_the_replicates():
    means = {"A": [10.0, 11, 12], "B": [13.0, 15, 14]}
    rows = [
        (method, process, mean + jitter)
        for method, found in means.items()
        for process, mean in enumerate(found)
        for jitter in np.linspace(-0.01, 0.01, 50)
    ]
    report = analytic(pd.DataFrame(rows, columns=["method", "process", "score"]))
    welch = stats.ttest_ind(means["B"], means["A"], equal_var=False).confidence_interval()
    assert ends(report["headline"]) == pytest.approx(tuple(welch))
    assert "run-noise-assumed" not in codes(report)


def test_one_measurement_a_cell_merges_noise_and_counts_the_residual():
    gaps = np.array([[1.0, 2], [2, 5], [4, 4]])
    w, h = np.indices(gaps.shape).reshape(2, -1)
    report = analytic(pd.DataFrame({"workload": w, "hardware": h, "gap": gaps.ravel()}))
    residual = gaps - gaps.mean(0) - gaps.mean(1, keepdims=True) + gaps.mean()
    assert report["headline"]["sd"] == pytest.approx(math.sqrt((residual**2).sum() / 2 / 6))
    assert {one["term"]: one["merged_with"] for one in report["inventory"]}["noise"] == "cell"


def test_with_no_residual_the_headline_has_no_interval():
    assert ends(analytic(two([1], [2]))["headline"]) == (None, None)


def test_a_setting_that_differs_between_the_methods_is_reported():
    report = analytic(two([1, 2, 3], [2, 4, 5], "workload", batch_size=[8] * 3 + [64] * 3))
    assert "8 for A, 64 for B" in caveat(report, "setting-differs")


def test_a_setting_that_varies_within_a_cell_is_reported():
    report = analytic(two([1, 2], [2, 4], threads=[1, 2, 1, 2]))
    assert "--where threads=VALUE" in caveat(report, "setting-varies")


def test_copied_rows_are_reported():
    frame = two([1, 2, 3], [2, 4, 5], "replicate")
    assert "duplicate-rows" in codes(analytic(pd.concat([frame, frame])))
    assert "duplicate-rows" not in codes(analytic(frame))
