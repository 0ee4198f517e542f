"""Priors in other libraries' forms. Expected values are SciPy's, or worked by hand."""

import numpy as np
import preliz as pz
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import benchpost as bp
from benchpost.model.priors import density, prior_sd
from tests.support import analytic, codes, grid, prose, two

SHARES = [0.01, 0.3, 0.5, 0.9, 0.99]


def prior_of(given):
    return bp.Algorithm(given).prior


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (pz.Gamma(mu=2, sigma=1), stats.gamma(4, scale=0.5)),
        (pz.Truncated(pz.Normal(1, 2), 0, 3), stats.truncnorm(-0.5, 1, 1, 2)),
        (stats.lognorm(1.5, scale=1e-6), stats.lognorm(1.5, scale=1e-6)),
        (lambda name: pm.Uniform(name, 2, 5), stats.uniform(2, 3)),
        (lambda name: pm.math.exp(pm.Normal(name, 1, 0.5)), stats.lognorm(0.5, scale=np.e)),
        (lambda name: pm.Laplace(name, 1, 2), stats.laplace(1, 2)),
    ],
)
def test_a_prior_keeps_its_quantiles_and_sd(given, expected):
    prior = prior_of(given)
    assert_allclose(expected.cdf(density(prior).ppf(SHARES)), SHARES, atol=1e-3)
    assert prior_sd(prior) == pytest.approx(expected.std(), rel=5e-3)
    assert_allclose(density(prior).support(), expected.support(), atol=1e-5)
    model = bp.Model(bp.Algorithm(prior), without=["workload", "hardware", "cell"])
    assert bp.Model.from_toml(model.to_toml()) == model


@pytest.mark.slow
def test_a_hyperprior_is_averaged_out():
    # A Normal whose precision is Gamma(3, 3) is Student's t with 6 degrees of freedom.
    prior = prior_of(lambda name: pm.Normal(name, 0, tau=pm.Gamma("tau", 3, 3)))
    assert_allclose(stats.t(6).cdf(density(prior).ppf(SHARES)), SHARES, atol=5e-3)


def test_pymc_extras_priors_are_accepted():
    extras = pytest.importorskip("pymc_extras.prior")
    assert prior_of(extras.Prior("Normal", mu=1, sigma=2)) == bp.Prior("Normal", mu=1, sigma=2)
    nested = prior_of(extras.Prior("Normal", mu=extras.Prior("Normal", mu=0, sigma=3), sigma=4))
    assert prior_sd(nested) == pytest.approx(5, rel=0.02)


def test_a_function_that_builds_a_normal_keeps_the_closed_form():
    assert prior_of(lambda name: pm.Normal(name, 0.2, 3)) == bp.Prior("Normal", mu=0.2, sigma=3)


def test_a_tabulated_cauchy_has_no_sd():
    assert prior_sd(prior_of(lambda name: pm.Cauchy(name, 0, 1))) is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pz.Normal(0, 1), "allows negative values"),
        (lambda name: pm.StudentT(name, 3), "allows negative values"),
        (lambda name: pm.Poisson(name, 3), "one continuous PyMC variable"),
        (lambda name: pm.HalfNormal(name, shape=2), "one continuous PyMC variable"),
        (lambda: 1, "cannot be used"),
        (pz.Poisson(3), "discrete"),
        (pz.Gamma(), "no parameters"),
        ({"sigma": 1}, "must be a prior"),
    ],
)
def test_an_unfit_scale_prior_raises_at_once(given, message):
    with pytest.raises(bp.InputError, match=message):
        bp.Hardware(scale=given)


def test_a_tabulated_scale_prior_gives_the_named_ones_posterior_from_both_engines():
    def model(scale):
        return bp.Model(
            bp.Workload(), bp.Hardware(scale=scale), bp.Interaction("workload", "hardware")
        )

    table = grid(6, 3, 3)
    named = analytic(table, model=model(bp.Prior("Gamma", alpha=2, beta=8)))
    custom = model(lambda name: pm.Gamma(name, 2, 8))
    for end in ("lower", "upper"):
        found = analytic(table, model=custom)["algorithm"][end]
        assert found == pytest.approx(named["algorithm"][end], abs=0.03 * named["algorithm"]["sd"])
    assert custom.fit(table, progress=False).report()["cross_check"]["passed"] is True


def test_a_statement_is_read_on_the_gaps_scale():
    model = bp.Model(
        bp.Algorithm(bp.Prior.within("10%")), bp.Workload(), without=["hardware", "cell"]
    )
    assert bp.Model.from_toml(model.to_toml()) == model
    a, b = [40, 50, 60], [41, 52, 60]
    times = analytic(two(a, b, "workload", "seconds"), model=model)
    points = analytic(two(a, b, "workload", "accuracy"), model=model)
    assert times["algorithm"]["prior_sd"] == pytest.approx(np.log(1.1) / 1.959964)
    assert points["algorithm"]["prior_sd"] == pytest.approx(5 / 1.959964)


def test_a_statement_on_a_scale_bounds_it_from_above():
    scale = bp.Workload(scale=bp.Prior.within(0.2, 0.9)).scale
    assert density(scale).ppf(0.9) == pytest.approx(0.2)


def test_a_prior_in_the_wrong_units_is_noticed():
    model = bp.Model(
        bp.Workload(scale=bp.Prior("HalfNormal", sigma=0.002)), bp.Hardware(), without="cell"
    )
    assert "prior-conflict" in codes(analytic(grid(12, 3, 4, scales=(0.2, 0.1, 0)), model=model))
    assert "prior-conflict" not in codes(analytic(grid(12, 3, 4)))


def test_an_earlier_fit_lends_its_scales_but_not_its_algorithm():
    earlier = bp.compare(grid(200, 4, 3, gap=-1), engine="analytic")
    model = bp.Model().with_scales_from(earlier)
    assert model.terms[0] == bp.Algorithm()
    assert density(model.terms[1].scale).ppf(0.5) == pytest.approx(0.2, rel=0.15)
    assert analytic(grid(4, 2, 3, gap=0.6, seed=1), model=model)["verdict"] == "worse"


def test_a_printed_model_has_its_equation_and_priors():
    model = bp.Model(
        bp.Workload(descriptors={"size": 12}, scale=bp.Prior("HalfNormal", sigma=2)),
        without=["hardware", "cell"],
    )
    assert "gap = algorithm + slope × (size − 12) + workload + noise" in prose(model)
    assert "sigma ~ HalfNormal(sigma=2)" in prose(model)
