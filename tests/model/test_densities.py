"""Every prior has the density that PyMC gives the same name and parameters."""

import inspect

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from numpy.testing import assert_allclose
from scipy import integrate

from benchpost import Prior
from benchpost.model.densities import FAMILIES
from benchpost.model.priors import density, prior_sd

# No value is 0 or 1 and no two are equal, so a swapped or inverted parameter shows.
VALUES = {
    "a": 2.5,
    "alpha": 4.5,
    "b": 1.7,
    "beta": 2.2,
    "c": 0.9,
    "kappa": 1.4,
    "lam": 3.1,
    "lower": -0.3,
    "m": 0.6,
    "mu": 0.4,
    "nu": 5.5,
    "s": 0.8,
    "scale": 1.9,
    "sigma": 0.25,
    "tau": 2.8,
    "upper": 1.2,
}


def parametrisations():
    """Yield each form in full, then without its optional parameters."""
    for name, forms in FAMILIES.items():
        for form in forms:
            params = inspect.signature(form).parameters
            required = tuple(key for key, one in params.items() if one.default is one.empty)
            for keys in dict.fromkeys([tuple(params), required]):
                values = {key: VALUES[key] for key in keys}
                yield pytest.param(name, values, id=f"{name}({','.join(keys)})")


every_form = pytest.mark.parametrize(("name", "params"), list(parametrisations()))


@every_form
def test_the_log_density_is_pymcs(name, params):
    ours = density(Prior(name, **params))
    points = ours.ppf([0.01, 0.2, 0.5, 0.8, 0.99])
    # Compiling each of these small graphs to C would take far longer than running it.
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        exact = {key: pt.constant(value, dtype="float64") for key, value in params.items()}
        theirs = pm.logp(getattr(pm, name).dist(**exact), points).eval()
    assert_allclose(ours.logpdf(points), theirs, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    "prior",
    [Prior("HalfStudentT", nu=5.5, sigma=0.25), Prior("Kumaraswamy", a=2.5, b=1.7)],
    ids=str,
)
def test_families_that_scipy_lacks_have_the_quantiles_and_sd_of_their_density(prior):
    ours = density(prior)

    def moment(power, upper):
        return integrate.quad(lambda x: x**power * np.exp(ours.logpdf(x)), 0, upper)[0]

    end = ours.support()[1]
    assert moment(0, ours.ppf(0.3)) == pytest.approx(0.3)
    assert prior_sd(prior) == pytest.approx(np.sqrt(moment(2, end) - moment(1, end) ** 2))


@pytest.mark.parametrize(
    "prior",
    [Prior("Cauchy", alpha=0, beta=1), Prior("HalfStudentT", nu=2), Prior("StudentT", nu=1.5)],
    ids=str,
)
def test_a_prior_with_heavy_tails_has_no_sd(prior):
    assert prior_sd(prior) is None
