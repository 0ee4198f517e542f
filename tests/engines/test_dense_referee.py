"""The referee is itself checked, against hand calculations."""

import numpy as np
import pytest
from scipy import stats

from tests.dense import Dense, factor, integrate, integrate_any_prior, midpoints, slope

TWO_GAPS = Dense(
    np.array([1.0, 3.0]),
    np.ones(2),
    {"algorithm": slope([1, 1], 1.0), "workload": factor(["a", "b"], 1.0)},
)


def test_two_gaps_of_variance_two_weigh_as_much_as_a_unit_prior():
    assert TWO_GAPS.sum_of("algorithm") == pytest.approx((1.0, 0.5**0.5))
    assert TWO_GAPS.singular_values("algorithm") == pytest.approx([1.0])
    marginal = stats.multivariate_normal(cov=[[3, 1], [1, 3]])
    assert TWO_GAPS.log_evidence == pytest.approx(marginal.logpdf([1, 3]))


def test_quadrature_returns_the_prior_when_the_data_say_nothing():
    vague = Dense(TWO_GAPS.gaps, np.full(2, 1e4), TWO_GAPS.terms)
    grid, prior = midpoints(0, 8, 200), stats.halfnorm()
    found = integrate(vague, prior.logpdf, workload=grid)
    assert found.algorithm["upper"] == pytest.approx(1.96, abs=1e-3)
    assert found.scales["workload"]["mean"] == pytest.approx(prior.mean(), abs=1e-3)
    assert found.scales["workload"]["upper"] == pytest.approx(prior.ppf(0.975), abs=2e-3)
    values = np.linspace(-15, 15, 2001)
    other = integrate_any_prior(vague, stats.laplace.logpdf, values, prior.logpdf, workload=grid)
    assert other["sd"] == pytest.approx(2**0.5, abs=1e-3)
