"""What MCMC promises with its default settings, and what it does when it falls short."""

import pytest

from benchpost.engines.diagnostics import Diagnostics, failures
from tests.engines.monte_carlo import assert_meets_the_standards, sampled
from tests.support import codes, grid, prose


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("shape", [(5, 2, 3), (12, 3, 1), (60, 4, 20)], ids=str)
def test_default_settings_meet_the_standards(shape, seed):
    assert_meets_the_standards(sampled(grid(*shape, seed=seed)))


@pytest.mark.parametrize(
    "scales",
    [(0, 0, 0), (3, 0.001, 0.001), (0.001, 1, 0.001)],
    ids=["none", "workload", "hardware"],
)
def test_scales_near_zero_meet_the_standards(scales):
    assert_meets_the_standards(sampled(grid(5, 2, 3, scales=scales)))


def test_one_machine_meets_the_standards_and_its_local_gap_is_checked():
    report = sampled(grid(8, 1, 3))
    assert_meets_the_standards(report)
    assert "local mean" in [one["quantity"] for one in report["cross_check"]["quantities"]]


@pytest.mark.slow
def test_a_seed_repeats_its_result_even_after_another_fit():
    frame = grid(5, 2, 3)
    first = sampled(frame, seed=7).to_dict()
    # Fits of one structure share a compiled graph, which must keep nothing of the last.
    sampled(grid(9, 3, 2, gap=2.0))
    assert sampled(frame, seed=7).to_dict() == first
    assert sampled(frame, seed=8)["algorithm"]["mean"] != first["algorithm"]["mean"]


def test_a_run_that_is_too_short_is_withheld():
    report = sampled(grid(5, 2, 3), draws=20, tune=20, chains=2)
    assert report["verdict"] == "withheld"
    assert "low-ess" in codes(report)
    assert "Verdict withheld" in prose(report)[:200]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"rhat": 1.0101}, ["high-rhat"]),
        ({"min_ess": 399}, ["low-ess"]),
        ({"divergences": 20}, ["divergences"]),
    ],
)
def test_each_limit_fails_just_beyond_its_edge(change, expected):
    edge = {"draws": 4000, "rhat": 1.01, "min_ess": 400, "divergences": 19}
    assert [one.code for one in failures(Diagnostics("mcmc", **edge | change))] == expected
