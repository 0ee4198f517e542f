"""Priors with no closed form: MCMC runs alone, so quadrature referees it here."""

import numpy as np
import pytest
from scipy import stats

import benchpost as bp
from tests.dense import integrate_any_prior, midpoints
from tests.engines.cases import GAPS, dense_of, table
from tests.engines.monte_carlo import assert_within_monte_carlo_error, sampled
from tests.support import analytic, prose

FRAME = table(6, 1)
STUDENT = bp.Prior("StudentT", nu=3, mu=0, sigma=0.05)


def model(prior):
    return bp.Model(
        bp.Algorithm(prior),
        bp.Workload(scale=bp.Prior("HalfNormal", sigma=0.3)),
        without=["hardware", "cell"],
    )


# Both priors are at odds with the gaps, so the nearest Normal would give another answer.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("prior", "density"),
    [
        (STUDENT, stats.t(3, 0, 0.05)),
        (bp.Prior("Uniform", lower=-0.5, upper=0.4), stats.uniform(-0.5, 0.9)),
    ],
    ids=["heavy-tailed", "bounded"],
)
def test_the_posterior_matches_quadrature_and_says_why_it_is_unchecked(prior, density):
    report = sampled(FRAME.drop(columns="hardware"), model=model(prior), **GAPS)
    expected = integrate_any_prior(
        dense_of(FRAME, workload=1),
        density.logpdf,
        np.linspace(-2, 2, 4000),
        stats.halfnorm(scale=0.3).logpdf,
        workload=midpoints(0, 2.5, 150),
    )
    assert_within_monte_carlo_error(report["algorithm"], expected)
    assert report["cross_check"]["passed"] is None
    assert "algorithm is not Normal" in report["cross_check"]["reason"]
    assert report["cross_check"]["reason"] in prose(report)
    assert report["verdict"] != "withheld"


def test_the_analytic_engine_refuses_and_points_to_mcmc():
    with pytest.raises(bp.InputError, match=r"(?s)prior on algorithm is not Normal.*engine=.mcmc"):
        analytic(FRAME, model=model(STUDENT), **GAPS)
