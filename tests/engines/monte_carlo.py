"""Fit by MCMC, and hold the result to the error that the promised sample size allows."""

import numpy as np
import pytest
from scipy import stats

import benchpost as bp

PROMISED_ESS = 1000


def sampled(data=None, **options):
    return bp.compare(data, progress=False, **options).report()


def assert_within_monte_carlo_error(found, expected):
    """Allow four standard errors of a normal sample. The sampler's own estimate is not trusted."""
    end = np.sqrt(0.025 * 0.975) / stats.norm.pdf(1.96)
    errors = {"mean": 1.0, "sd": np.sqrt(0.5), "lower": end, "upper": end}
    for key, value in expected.items():
        allowed = 4 * errors[key] * expected["sd"] / np.sqrt(PROMISED_ESS)
        assert found[key] == pytest.approx(value, abs=allowed), key


def assert_meets_the_standards(report):
    diagnostics = report["diagnostics"]
    assert diagnostics["engine"] == "mcmc"
    assert diagnostics["rhat"] <= 1.01
    assert diagnostics["ess"] >= PROMISED_ESS
    assert diagnostics["divergences"] < 0.005 * diagnostics["draws"]
    assert report["cross_check"]["passed"] is True
    assert report["verdict"] != "withheld"
