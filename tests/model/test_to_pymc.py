"""The PyMC model works with PyMC's own tools. The tables are constructed unless they are read."""

import arviz_stats
import numpy as np
import pymc as pm
import pytensor
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

import benchpost as bp
from tests.dense import Term, integrate, midpoints, slope
from tests.engines.cases import GAPS, dense_of, table
from tests.engines.monte_carlo import assert_within_monte_carlo_error
from tests.support import analytic, codes

FRAME = table(6, 3, missing=0.1)
MODEL = bp.Model(
    bp.Algorithm(bp.Prior("Normal", mu=0.2, sigma=1)),
    bp.Workload(scale=bp.Prior("HalfNormal", sigma=0.5)),
    bp.Hardware(scale=0.1),
    without="cell",
)
QUIET = {"random_seed": 0, "progressbar": False}


@pytest.fixture
def uncompiled():
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        yield


def exact():
    dense = dense_of(FRAME, mean=0.2, workload=1, hardware=0.1)
    return integrate(dense, stats.halfnorm(scale=0.5).logpdf, workload=midpoints(0, 3, 200))


def prior_of(model, draws=2000):
    found = pm.sample_prior_predictive(draws, model=model, random_seed=0)
    return {**found["prior"].data_vars, **found["prior_predictive"].data_vars}


def assert_drawn_from(values, distribution):
    assert stats.kstest(np.ravel(values), distribution.cdf).pvalue > 1e-3


def integrated(model, scale):
    """Integrate out every z. Given the scale the density is Gaussian, so differences are exact."""
    logp, start = model.compile_logp(), model.initial_point()
    names = [name for name in start if name.endswith("_z")]
    ends = np.cumsum([start[name].size for name in names])

    def at(z):
        parts = zip(names, np.split(z, ends[:-1]), strict=True)
        point = {name: part.reshape(start[name].shape) for name, part in parts}
        return logp(point | {"workload_scale_log__": np.log(scale)})

    axes, middle = np.eye(ends[-1]), at(np.zeros(ends[-1]))
    ahead, behind = (np.array([at(side * axis) for axis in axes]) for side in (1, -1))
    precision = ahead[:, None] + ahead - middle - [[at(a + b) for a in axes] for b in axes]
    gradient = (ahead - behind) / 2
    peak = middle + gradient @ np.linalg.solve(precision, gradient) / 2
    return peak - np.linalg.slogdet(precision / (2 * np.pi))[1] / 2


@pytest.mark.slow
def test_both_forms_have_the_dense_density(uncompiled):
    model = bp.Model(
        MODEL.terms[0],
        bp.Workload(
            scale=MODEL.terms[1].scale,
            descriptors=["size"],
            descriptor_prior=bp.Prior("Normal", sigma=0.7),
        ),
        bp.Hardware(scale=0.1),
        bp.Interaction("workload", "hardware", scale=0.05),
        bp.Basis("own", lambda cells: np.column_stack([cells.cores, cells.cores**2]), scale=0.3),
    )
    dense = dense_of(FRAME, mean=0.2, workload=1, hardware=0.1, cell=0.05)
    dense.terms["size"] = slope(FRAME["size"], 0.7)
    dense.terms["own"] = Term(np.column_stack([FRAME.cores, FRAME.cores**2]), 0.3)
    scales = np.array([0.03, 0.3, 1.5])
    expected = [dense.at(workload=scale).log_evidence for scale in scales]
    expected += stats.halfnorm(scale=0.5).logpdf(scales) + np.log(scales)
    generative, collapsed = (
        np.array([integrated(built, scale) for scale in scales])
        for built in (
            model.to_pymc(FRAME, form=form, **GAPS) for form in ("generative", "collapsed")
        )
    )
    assert_allclose(generative, expected, atol=1e-6)
    assert_allclose(np.diff(collapsed), np.diff(generative), atol=1e-6)


def test_forward_sampling_gives_the_declared_priors(uncompiled):
    model = bp.Model(
        MODEL.terms[0],
        bp.Workload(scale=0.4),
        bp.Hardware(scale=stats.chi(3, 0, 0.1)),
        without="cell",
    )
    prior = prior_of(model.to_pymc(FRAME, **GAPS))
    assert_drawn_from(prior["algorithm"], stats.norm(0.2, 1))
    assert_drawn_from(prior["workload_effect"], stats.norm(0, 0.4))
    assert_drawn_from(prior["hardware_scale"], stats.chi(3, 0, 0.1))
    assert_drawn_from(prior["hardware_effect"] / prior["hardware_scale"], stats.norm())
    cells = FRAME["workload"] + " on " + FRAME["hardware"]
    found = np.cov(prior["gap"].sel(cell=list(cells)).to_numpy()[0].T)
    expected = dense_of(FRAME, workload=0.4, hardware=np.sqrt(0.03)).marginal_covariance()
    assert_allclose(found, expected, atol=4 * expected.max() * np.sqrt(2 / 2000))


def test_heavy_tails_are_drawn_as_declared(uncompiled):
    algorithm = bp.Algorithm(bp.Prior("Laplace", mu=0, b=1))
    model = bp.Model(
        algorithm,
        bp.Workload(scale=0.4),
        bp.Likelihood("student-t", nu=3),
        without=["hardware", "cell"],
    )
    prior = prior_of(model.to_pymc(FRAME, **GAPS), 1000)
    assert_drawn_from(prior["algorithm"], stats.laplace())
    assert_drawn_from(prior["workload_effect"], stats.t(3, 0, 0.4))


def test_an_intervention_moves_the_gaps_and_nothing_else(uncompiled):
    model = pm.do(MODEL.to_pymc(FRAME, **GAPS), {"algorithm": 5.0, "workload_scale": 0.3})
    prior = prior_of(model, 1000)
    assert_drawn_from(prior["workload_effect"], stats.norm(0, 0.3))
    assert_drawn_from(prior["gap_mean"].isel(cell=0), stats.norm(5, np.hypot(0.3, 0.1)))


def test_an_intervention_on_given_draws_keeps_the_other_effects(uncompiled):
    model = MODEL.to_pymc(FRAME, **GAPS)
    prior = pm.sample_prior_predictive(20, model=model, random_seed=0)["prior"]
    draws = xr.Dataset({rv.name: prior[rv.name] for rv in model.free_RVs})
    changed = pm.do(model, {"algorithm": 5.0})
    found = pm.sample_posterior_predictive(draws, changed, var_names=["gap_mean"], **QUIET)
    expected = prior["gap_mean"] - prior["algorithm"] + 5
    assert_allclose(found["posterior_predictive"]["gap_mean"], expected)


def test_the_graph_shows_the_effects_and_the_observed_gap(uncompiled):
    source = pm.model_to_graphviz(MODEL.to_pymc(FRAME, **GAPS)).source
    edges = ["algorithm -> gap_mean", "workload_effect -> gap_mean", "gap_mean -> gap"]
    assert [one for one in [*edges, "workload (6)", "cell (16)"] if one not in source] == []


def test_the_collapsed_form_raises_where_it_would_mislead(uncompiled):
    model = MODEL.to_pymc(FRAME, form="collapsed", **GAPS)
    with pytest.raises(NotImplementedError, match="flat"):
        pm.sample_prior_predictive(10, model=model)
    with pytest.raises(NotImplementedError, match="second derivatives"):
        model.compile_d2logp(negate_output=False)
    with pytest.raises(NotImplementedError):
        pm.do(model, {"algorithm": 1.0})


# The generative form takes hundreds of steps a draw, which is minutes for PyMC's Python sampler.
@pytest.mark.parametrize(("form", "sampler"), [("generative", "nutpie"), ("collapsed", "pymc")])
@pytest.mark.slow
def test_pymcs_samplers_find_the_posterior(uncompiled, form, sampler):
    with MODEL.to_pymc(FRAME, form=form, **GAPS):
        # A scale is skewed, so its sd needs ten times the draws that a normal sample's would.
        with pytensor.config.change_flags(mode="NUMBA"):
            trace = pm.sample(5000, tune=500, chains=4, cores=1, nuts_sampler=sampler, **QUIET)
        if form == "generative":
            few = trace.isel(draw=slice(20))
            predicted = pm.sample_posterior_predictive(few, **QUIET)["posterior_predictive"]
            pointwise = pm.compute_log_likelihood(few, progressbar=False)["log_likelihood"]
    expected, posterior = exact(), trace["posterior"]
    for name, one in {
        "algorithm": expected.algorithm,
        "workload_scale": expected.scales["workload"],
    }.items():
        found = {"mean": float(posterior[name].mean()), "sd": float(posterior[name].std())}
        assert_within_monte_carlo_error(found, {key: one[key] for key in found})
    if form == "generative":
        rows, posterior = FRAME.sort_values(["workload", "hardware"]), few["posterior"]
        mean = posterior["algorithm"].to_numpy()[..., None] + sum(
            posterior[f"{role}_effect"].sel({role: list(rows[role])}).to_numpy()
            for role in ("workload", "hardware")
        )
        cells = {"cell": list(rows["workload"] + " on " + rows["hardware"])}
        given = stats.norm(mean, rows["se"])
        assert_allclose(pointwise["gap"].sel(cells), given.logpdf(rows["gap"]))
        assert_drawn_from(given.cdf(predicted["gap"].sel(cells)), stats.uniform())


@pytest.mark.parametrize("name", ["sorting", "squash"])
@pytest.mark.slow
def test_plain_sampling_converges_on_real_tables(shared, name):
    options = {"example": "sorting"}
    if name == "squash":
        path = shared("data/squash.csv")
        options = {"data": path, "baseline": "zlib:gzip:6", "candidate": "brotli:brotli:5"}
        options |= {"scale": "log-ratio", "better": "lower"}
    trace = pm.sample(model=bp.Model().to_pymc(**options), chains=4, cores=1, **QUIET)
    names = [
        name for name in trace["posterior"].data_vars if name.endswith(("m", "scale", "effect"))
    ]
    for one in (trace["posterior"][name] for name in names):
        assert arviz_stats.rhat(one).max() <= 1.01
        assert arviz_stats.ess(one).min() >= 400
    assert trace["sample_stats"]["diverging"].mean() < 0.005
    draws, expected = trace["posterior"]["algorithm"], analytic(**options)["algorithm"]
    found = {"mean": float(draws.mean()), "sd": expected["sd"]}
    assert_within_monte_carlo_error(found, {key: expected[key] for key in found})


@pytest.mark.slow
def test_the_model_handed_back_unchanged_passes_the_cross_check():
    fit = MODEL.fit(FRAME, pymc_model=MODEL.to_pymc(FRAME, **GAPS), progress=False, **GAPS)
    assert fit.report()["cross_check"]["passed"] is True
    assert "extended-model" not in codes(fit.report())
    assert fit.add_predictive()["posterior"]["workload_effect"].shape == (4, 1000, 6)


@pytest.mark.slow
def test_a_term_and_a_likelihood_of_ones_own_reach_the_report(tmp_path):
    size = FRAME.sort_values(["workload", "hardware"])["size"].to_numpy()
    with MODEL.to_pymc(FRAME, observed=False, **GAPS) as own:
        mean = own["gap_mean"] + pm.Normal("tilt", 0, 0.7) * size
        pm.Normal("gap", mean, 2 * own["gap_sd"], observed=own["measured_gap"], dims="cell")
    fit = MODEL.fit(FRAME, pymc_model=own, progress=False, **GAPS)
    dense = dense_of(FRAME.assign(se=2 * FRAME["se"]), mean=0.2, workload=1, hardware=0.1)
    dense.terms["tilt"] = slope(FRAME["size"], 0.7)
    expected = integrate(dense, stats.halfnorm(scale=0.5).logpdf, workload=midpoints(0, 3, 200))
    assert_within_monte_carlo_error(fit.report()["algorithm"], expected.algorithm)
    assert {"extended-model", "own-likelihood"} <= set(codes(fit.report()))
    fit.save(tmp_path / "own.nc")
    for one in (fit, bp.load(tmp_path / "own.nc")):
        assert "tilt" in one.idata["posterior"]
        with pytest.raises(bp.InputError, match="likelihood of your own"):
            one.add_log_likelihood()


@pytest.mark.parametrize("form", ["generative", "collapsed"])
@pytest.mark.slow
def test_a_model_with_other_priors_or_data_is_refused(form):
    other = bp.Model(*MODEL.terms[:2], bp.Hardware(scale=0.2), without="cell")
    for model, frame in (
        (other, FRAME),
        (MODEL, table(6, 3, seed=1, missing=0.1)),
        (MODEL, table(4, 2)),
    ):
        with pytest.raises(bp.InputError, match="another model, other data"):
            MODEL.fit(FRAME, pymc_model=model.to_pymc(frame, form=form, **GAPS), **GAPS)


def test_a_model_without_a_likelihood_is_refused():
    with pytest.raises(bp.InputError, match="no likelihood"):
        MODEL.fit(FRAME, pymc_model=MODEL.to_pymc(FRAME, observed=False, **GAPS), **GAPS)
