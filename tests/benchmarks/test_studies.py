"""The studies measure what they claim to, and give the same result wherever they run."""

import argparse

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import benchpost as bp
from benchmarks import calibration, gate_coverage, other_intervals, sbc, study
from tests.support import two


@pytest.mark.slow
def test_a_study_gives_the_same_table_on_processes_and_on_a_dask_cluster():
    tables = []
    for dask in (None, "local"):
        with study.executor(argparse.Namespace(dask=dask, workers=2)) as executor:
            tables.append(calibration.run({"constructed": calibration.Constructed(1)}, 2, executor))
    assert len(tables[0]) == 5 * 4
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_the_studied_interval_is_the_gates():
    scores = np.random.default_rng(0).choice([0, 0.5, 1], (2, 27))
    gap = bp.gate(two(*scores, "item", "mrr"), margin=0.05)["gap"]
    assert gate_coverage.gate_interval(scores) == pytest.approx((gap["lower"], gap["upper"]))


def test_satterthwaite_without_a_hardware_effect_is_the_t_interval_of_workloads():
    # Means 1, 2 and 6 have standard error √(7/3), and t(2) is 4.3027.
    gaps = np.array([[1.1, 0.9], [1.9, 2.1], [6.0, 6.0]])
    reach = 4.3027 * (7 / 3) ** 0.5
    assert calibration.satterthwaite(gaps) == pytest.approx((3 - reach, 3 + reach), abs=1e-3)


@pytest.fixture(scope="module")
def simulated():
    """Return truths of shape (repeats, parameters, 1), and draws of shape (..., draws)."""
    truths, draws = [], []
    for repeat in range(200):
        truth, fit = sbc.simulate("analytic", repeat)
        truths.append([[truth[name]] for name in sbc.WIDTHS])
        draws.append([fit.idata["posterior"][name].to_numpy().ravel() for name in sbc.WIDTHS])
    return np.array(truths), np.array(draws)


def uniformity(truths, draws):
    """Return each parameter's least p, of three tests that its truths' ranks are uniform.

    The normal scores of uniform ranks have a normal sum, which a bias moves, and a χ² sum of
    squares, which a wrong width moves. Kolmogorov's test looks at the shape.
    """
    ranks = ((draws < truths).sum(axis=-1) + 0.5) / (draws.shape[-1] + 1)
    scores, repeats = stats.norm.ppf(ranks), len(ranks)
    bias = 2 * stats.norm.sf(np.abs(scores.sum(axis=0)) / np.sqrt(repeats))
    below = stats.chi2.cdf((scores**2).sum(axis=0), repeats)
    shape = [stats.kstest(column, "uniform").pvalue for column in ranks.T]
    return np.min([bias, 2 * np.minimum(below, 1 - below), shape], axis=0)


# A right engine fails one of three tests on four parameters once in a hundred sets of truths.
LEAST_P = 0.01 / 12


@pytest.mark.slow
def test_the_analytic_engine_ranks_its_truths_uniformly(simulated):
    assert uniformity(*simulated).min() > LEAST_P


@pytest.mark.slow
@pytest.mark.parametrize("stretch", [2 / 3, 3 / 2])
def test_a_posterior_that_is_too_narrow_or_too_wide_is_not_uniform(simulated, stretch):
    truths, draws = simulated
    centre = np.median(draws, axis=-1, keepdims=True)
    assert uniformity(truths, centre + stretch * (draws - centre)).max() < LEAST_P


@pytest.mark.slow
def test_the_headline_covers_under_very_unequal_noise():
    assert other_intervals.one_case(("headline", 60, other_intervals.headline, 5, 3)) > 0.85
