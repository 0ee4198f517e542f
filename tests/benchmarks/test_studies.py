"""The studies measure what they claim to, and give the same result wherever they run."""

import argparse

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from benchmarks import calibration, gate_coverage, other_intervals, sbc, study
from tests.support import two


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


def test_the_analytic_engine_ranks_its_truths_uniformly():
    ranks = pd.DataFrame(sbc.ranks(("analytic", repeat)) for repeat in range(48))
    # A uniform's mean over 48 has standard error 1/24.
    assert ranks[list(sbc.WIDTHS)].mean().to_numpy() == pytest.approx(0.5, abs=4 / 24)


def test_the_headline_covers_under_very_unequal_noise():
    assert other_intervals.one_case(("headline", 60, other_intervals.headline, 5, 3)) > 0.85
