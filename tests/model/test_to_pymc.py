"""The PyMC model works with PyMC's own tools."""

import pymc as pm
from scipy import stats

import benchpost as bp
from tests.dense import integrate, midpoints
from tests.engines.cases import GAPS, dense_of, table
from tests.engines.monte_carlo import assert_within_monte_carlo_error


def test_pymcs_own_sampler_finds_the_posterior():
    frame = table(6, 3)
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal", mu=0, sigma=1)),
        bp.Workload(scale=bp.Prior("HalfNormal", sigma=0.5)),
        bp.Hardware(scale=0.1),
    ).to_pymc(frame, **GAPS)
    assert isinstance(model, pm.Model)
    with model:
        trace = pm.sample(1000, tune=500, chains=2, cores=1, random_seed=0, progressbar=False)
    dense = dense_of(frame, workload=1, hardware=0.1)
    expected = integrate(dense, stats.halfnorm(scale=0.5).logpdf, workload=midpoints(0, 3, 200))
    for name, exact in [
        ("algorithm", expected.algorithm),
        ("workload_scale", expected.scales["workload"]),
    ]:
        draws = trace["posterior"][name].to_numpy()
        found = {"mean": draws.mean(), "sd": draws.std()}
        assert_within_monte_carlo_error(found, {key: exact[key] for key in found})
