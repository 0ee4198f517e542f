"""`fit.idata`, against the dense solver and in the installed ArviZ. Tables are constructed."""

import arviz as az
import arviz_stats
import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy import stats

import benchpost as bp
from benchpost.engines.analytic import effects
from benchpost.engines.posterior import Posterior
from tests.engines.cases import GAPS, cases, dense_of, table
from tests.support import REFERENCE, grid


def test_effects_have_the_dense_posteriors_means_and_sds():
    frame = table(5, 3, missing=0.2)
    terms = bp.Workload(scale=0.3), bp.Hardware(scale=0.2)
    cell = bp.Interaction("workload", "hardware", scale=0.1)
    model = bp.Model(bp.Algorithm(bp.Prior("Normal")), *terms, cell)
    posterior = model.fit(frame, engine="analytic", **GAPS).idata["posterior"]
    dense = dense_of(frame, workload=0.3, hardware=0.2, cell=0.1)
    for name in ("workload", "hardware"):
        draws = posterior[f"{name}_effect"].sel({name: sorted(set(frame[name]))})
        mean, sds = dense.posterior(name)[0], dense.sds(name)
        assert_allclose((draws.mean(("chain", "draw")) - mean) / sds, 0, atol=4 / 4000**0.5)
        assert_allclose(draws.std(("chain", "draw")), sds, rtol=4 / 8000**0.5)


@given(cases())
def test_the_log_likelihood_is_each_gaps_density_given_the_others(case):
    problem, scales, dense = case.internals()
    theta = np.full(len(problem.coefficients), 0.1)
    found = effects.log_likelihood(
        problem, Posterior("", np.ones(1), scales[None], theta[None], None, 1)
    )
    covariance = np.diag(dense.se**2)
    for name, term in dense.terms.items():
        if name not in [c.name for c in problem.coefficients]:
            covariance += term.sd**2 * term.columns @ term.columns.T
    residual = dense.gaps - problem.columns @ theta
    for cell in range(min(3, len(residual))):
        rest = np.arange(len(residual)) != cell
        slopes = np.linalg.solve(covariance[rest][:, rest], covariance[rest, cell])
        sd = np.sqrt(covariance[cell, cell] - slopes @ covariance[rest, cell])
        expected = stats.norm.logpdf(residual[cell], slopes @ residual[rest], sd)
        assert found[cell, 0] == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("engine", ["analytic", "mcmc"])
def test_arviz_takes_idata_as_it_is(engine):
    fit = bp.compare(grid(4, 3, 2), engine=engine, progress=False)
    summary = az.summary(fit.idata)
    assert {"algorithm", "hardware_scale", "workload_effect[w3]"} <= set(summary.index)
    found = fit.report()["algorithm"]
    assert fit.idata["posterior"]["algorithm"].mean() == pytest.approx(
        found["mean"], abs=0.1 * found["sd"]
    )
    az.plot_trace(fit.idata)
    az.plot_forest(fit.idata)
    az.plot_pair(fit.idata, var_names=["algorithm", "hardware_scale"])
    (getattr(az, "plot_ppc_dist", None) or az.plot_ppc)(fit.add_predictive())
    plt.close("all")
    assert fit.idata["posterior_predictive"]["gap"].sizes == {"chain": 4, "draw": 1000, "cell": 12}


@pytest.mark.filterwarnings("ignore")
def test_loo_prefers_the_model_that_made_the_data():
    # With numbered runs, their luck on each machine could stand in for the hardware.
    frame = grid(15, 4, 3, scales=(0.2, 0.3, 0.05)).drop(columns="replicate")
    models = {
        "blind": bp.Model(
            bp.Workload(), bp.Interaction("workload", "hardware"), without="hardware"
        ),
        "true": bp.Model(),
    }
    fits = {
        name: m.fit(frame, engine="analytic").add_log_likelihood() for name, m in models.items()
    }
    assert az.compare(fits).index[0] == "true"


def test_prior_predictive_gaps_have_the_declared_variance():
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal", mu=2, sigma=0.3)),
        bp.Workload(scale=0.4),
        without=["hardware", "cell"],
    )
    frame = table(4, 1, equal_noise=True).drop(columns="hardware")
    gaps = model.fit(frame, engine="analytic", **GAPS).add_predictive()["prior_predictive"]["gap"]
    assert gaps.mean() == pytest.approx(2, abs=0.05)
    assert gaps.std() == pytest.approx(np.sqrt(0.3**2 + 0.4**2 + 0.05**2), rel=0.06)


def test_the_same_seed_gives_the_same_draws_in_any_order_of_asking():
    first, second = (bp.compare(grid(4, 3), engine="analytic", seed=3) for _ in range(2))
    first.add_log_likelihood()
    assert first.add_predictive()["posterior_predictive"].equals(
        second.add_predictive()["posterior_predictive"]
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("order", [(False, True), (True, False), (True, True, False, False, True)])
def test_loo_and_power_scaling_each_get_their_likelihood_in_any_order(order, loaded, tmp_path):
    fit, pointwise, joint = (bp.compare(grid(4, 3, 2), engine="analytic") for _ in range(3))
    given = {}
    for asked in order:
        given[asked] = fit.add_log_likelihood(joint=asked)
        fit.add_predictive()
        if loaded:
            fit.save(tmp_path / "fit.nc")
            fit = bp.load(tmp_path / "fit.nc")
    expected = az.loo(pointwise.add_log_likelihood(), pointwise=True).pareto_k
    assert expected.shape == (12,)
    for idata in (fit.idata, given[False]):
        assert_allclose(az.loo(idata, pointwise=True).pareto_k, expected)
    joint.add_log_likelihood(joint=True)
    assert joint.idata["log_likelihood"]["gap"].dims == ("chain", "draw")
    found, alone = (
        arviz_stats.psense_summary(one, var_names=["algorithm"])
        for one in (given[True], joint.idata)
    )
    assert found.equals(alone)


def test_the_sweeps_give_the_reference_figures():
    fit = bp.compare(REFERENCE / "phase_transition.csv", model="linear-gaussian", engine="analytic")
    steps = fit.contraction_by_workloads()
    assert list(steps["rank"]) == [1, 2, 3, 3, 3]
    assert_allclose(steps["sd"], [0.749320, 0.746035, 0.028392, 0.015551, 0.013226], atol=1e-6)
    sweep = fit.contraction_by_conditioning([0.3, 0.03, 0.005], towards=0.8)
    assert_allclose(sweep["condition_number"], [12.6, 145.2, 883.4], atol=0.05)
    assert_allclose(sweep["contraction"], [0.9442, 0.5154, 0.2652], atol=5e-5)


def test_power_scaling_gets_the_joint_likelihood_and_finds_a_conflicting_prior():
    frame = table(6, 3)
    priors = {"wide": bp.Prior("Normal", sigma=10), "against": bp.Prior("Normal", mu=-1, sigma=0.2)}
    found = {}
    for name, prior in priors.items():
        model = bp.Model(
            bp.Algorithm(prior), bp.Workload(scale=0.3), bp.Hardware(scale=0.2), without="cell"
        )
        idata = model.fit(frame, engine="analytic", **GAPS).add_log_likelihood(joint=True)
        found[name] = arviz_stats.psense_summary(idata, var_names=["algorithm"]).loc["algorithm"]
    assert found["wide"]["prior"] < 0.05 < found["against"]["prior"]
    covariance = dense_of(frame, workload=0.3, hardware=0.2).marginal_covariance(["algorithm"])
    offsets = frame["gap"].to_numpy() - idata["posterior"]["algorithm"].to_numpy()[..., None]
    expected = stats.multivariate_normal(cov=covariance).logpdf(offsets)
    assert_allclose(idata["log_likelihood"]["gap"], expected)
