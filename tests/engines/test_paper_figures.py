"""The phase transition and the condition sweep, from both engines."""

import pandas as pd
import pytest

from tests.engines.monte_carlo import (
    assert_meets_the_standards,
    assert_within_monte_carlo_error,
    sampled,
)
from tests.support import REFERENCE, analytic

OPTIONS = {"model": "linear-gaussian", "better": "higher"}
transition = pytest.mark.parametrize(
    ("rows", "rank", "mean", "sd"),
    [
        (1, 1, 0.159621, 0.749320),
        (2, 2, 0.147406, 0.746035),
        (3, 3, 0.300988, 0.028392),
        (4, 3, 0.300105, 0.015551),
        (5, 3, 0.308531, 0.013226),
    ],
)
sweep = pytest.mark.parametrize(
    ("epsilon", "condition", "contraction"),
    [
        (0.3, 12.6, 0.9442),
        (0.1, 41.9, 0.8203),
        (0.03, 145.2, 0.5154),
        (0.01, 440.5, 0.3030),
        (0.005, 883.4, 0.2652),
    ],
)


def first(rows):
    return pd.read_csv(REFERENCE / "phase_transition.csv")[:rows]


def squeezed(epsilon):
    frame = first(5)
    return frame.assign(**{d: 0.8 + epsilon * (frame[d] - 0.8) for d in ("shape", "affinity")})


@transition
def test_the_transition_is_exact_from_the_analytic_engine(rows, rank, mean, sd):
    report = analytic(first(rows), **OPTIONS)
    assert (report["design"]["rank"], report["design"]["columns"]) == (rank, 3)
    assert round(report["algorithm"]["mean"], 6) == mean
    assert round(report["algorithm"]["sd"], 6) == sd
    assert report["status"] == ("identified" if rows >= 3 else "not-identified")


@pytest.mark.slow
@transition
def test_mcmc_finds_the_transition(rows, rank, mean, sd):
    report = sampled(first(rows), **OPTIONS)
    assert report["design"]["rank"] == rank
    assert_within_monte_carlo_error(report["algorithm"], {"mean": mean, "sd": sd})
    assert_meets_the_standards(report)


@sweep
def test_the_sweep_is_exact_from_the_analytic_engine(epsilon, condition, contraction):
    report = analytic(squeezed(epsilon), **OPTIONS)
    assert report["design"]["rank"] == 3
    assert round(report["design"]["condition_number"], 1) == condition
    assert round(report["algorithm"]["contraction"], 4) == contraction


@sweep
def test_mcmc_finds_the_sweep(epsilon, condition, contraction):
    report = sampled(squeezed(epsilon), **OPTIONS)
    assert round(report["design"]["condition_number"], 1) == condition
    # The prior's sd is 1, so what is not contracted is the posterior's sd.
    left = 1 - report["algorithm"]["contraction"]
    assert_within_monte_carlo_error({"sd": left}, {"sd": 1 - contraction})
    assert_meets_the_standards(report)
