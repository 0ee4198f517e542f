"""Both engines on a smooth with a curve for each level, against the dense solver."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import benchpost as bp
from benchpost.engines.analytic import integrate
from benchpost.engines.analytic.integration import solver_for
from benchpost.engines.mcmc import collapsed, kernel
from benchpost.engines.mcmc.arrays import ARRAYS
from benchpost.engines.mcmc.direct import Direct
from benchpost.engines.rotation import as_rows
from benchpost.measuring.pair import pair_methods
from benchpost.model.estimands import Estimand
from benchpost.model.resolve import gaps_for, resolve
from tests import dense
from tests.engines.cases import GAPS
from tests.engines.monte_carlo import assert_meets_the_standards

SMOOTH = bp.Smooth("size", by="kernel")


def curves(kernels, sizes=6):
    """Return constructed gaps that bend with the size, differently for each kernel."""
    rng = np.random.default_rng(0)
    k, s, h = np.indices((kernels, sizes, 2)).reshape(3, -1)
    bend = rng.normal(0.3, 0.2, kernels)[k] * np.sin(s) + rng.normal(0, 0.05, kernels)[k] * s
    se = rng.uniform(0.02, 0.08, len(k))
    return pd.DataFrame(
        {
            "workload": [f"k{a}s{b}" for a, b in zip(k, s, strict=True)],
            "kernel": [f"k{n}" for n in k],
            "hardware": [f"m{n}" for n in h],
            "size": 2.0 ** (s + 3),
            "gap": 0.4 + rng.normal(0, 0.2, kernels)[k] + 0.1 * h + bend + rng.normal(0, se),
            "se": se,
        }
    )


def problem_of(frame, *terms, without=()):
    model = bp.Model(*terms, without=without)
    pair = pair_methods(bp.read(frame, better="higher"), None, None, "difference")
    return resolve(model, gaps_for(model, pair)).problem


def written_out(problem, scales, stretch=1.0):
    """Return the dense problem with the same columns, and its coefficients' mean and covariance."""
    sds = {factor.name: scale for factor, scale in zip(problem.factors, scales, strict=True)}
    terms = {
        c.name: dense.slope(c.column, sds[c.basis])
        if c.basis
        else dense.slope(c.column, c.prior.params["sigma"] * stretch, c.prior.params["mu"])
        for c in problem.coefficients
    }
    laid_out = (factor for factor in problem.factors if factor.codes is not None)
    factors = {one.name: dense.factor(one.codes, sds[one.name]) for one in laid_out}
    whole = dense.Dense(problem.gaps, np.sqrt(problem.noise), terms | factors)
    return whole, *whole.posterior(*terms)


def assert_draws_follow(draws, mean, covariance):
    """Allow five standard errors in every whitened mean and covariance."""
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean).T)
    error = 5 / np.sqrt(len(draws))
    assert_allclose(white.mean(axis=1), 0, atol=error)
    assert_allclose(np.cov(white), np.eye(len(mean)), atol=error * np.sqrt(2))


@pytest.fixture(scope="module", params=[3, 20], ids=["crossed", "nested and sparse"])
def case(request):
    off_centre = bp.Algorithm(bp.Prior("Normal", mu=0.2, sigma=0.3))
    problem = problem_of(
        curves(request.param),
        off_centre,
        bp.Workload(),
        bp.Hardware(),
        bp.Interaction("workload", "hardware"),
        SMOOTH,
    )
    return problem, np.linspace(0.05, 0.3, len(problem.factors))


@pytest.fixture(scope="module")
def known():
    terms = bp.Workload(scale=0.03), bp.Hardware(scale=0.1), bp.Group("kernel", 0.2)
    return bp.Model(*terms, bp.Smooth("size", by="kernel", scale=0.15), without="cell")


@pytest.mark.parametrize("stretch", [1.0, 0.5, 2.0])
def test_the_closed_form_is_the_dense_one_under_any_stretch(case, stretch):
    problem, scales = case
    solver, (whole, mean, covariance) = solver_for(problem), written_out(problem, scales, stretch)
    found = solver.stretched(solver.given(scales[None]), stretch)
    assert found.log_evidence[0] == pytest.approx(whole.log_evidence, abs=1e-6)
    assert solver.log_evidence(scales[None], stretch) == pytest.approx(whole.log_evidence, abs=1e-6)
    assert_allclose(found.means[0], mean, atol=1e-8)
    total, (rest,) = found.roots[0] @ found.roots[0].T, solver.rest_roots(scales[None])
    assert_allclose(found.rest[0], np.diag(covariance - total)[problem.free :], atol=1e-10)
    total[problem.free :, problem.free :] += rest @ rest.T
    assert_allclose(total, covariance, atol=1e-10)


def test_the_evidence_holds_as_a_curves_scale_vanishes(case):
    problem, scales = case
    scales = np.where([factor.codes is None for factor in problem.factors], 1e-14, scales)
    expected = written_out(problem, scales)[0].log_evidence
    assert solver_for(problem).log_evidence(scales[None]) == pytest.approx(expected, abs=1e-6)


def test_a_curves_ends_and_weights_have_the_dense_distribution(known):
    problem = problem_of(curves(3), *known.terms)
    _, mean, covariance = written_out(problem, [factor.scale for factor in problem.factors])
    posterior, ends = integrate(problem).posterior, Estimand.ends(problem)
    for end, found in zip(ends, posterior.of_each(ends), strict=True):
        assert found.mean == pytest.approx(end.weights @ mean)
        assert found.sd**2 == pytest.approx(end.weights @ covariance @ end.weights)
    assert_allclose(
        [posterior.coefficient(j).sd ** 2 for j in range(len(mean))], np.diag(covariance)
    )
    assert_draws_follow(posterior.drawn(4, 5000, np.random.default_rng(0)).means, mean, covariance)


def test_a_saved_fit_keeps_no_matrix_of_weights_yet_gives_the_same_draws(tmp_path):
    fit = bp.Model(SMOOTH).fit(curves(3), engine="analytic", **GAPS)
    fit.save(path := tmp_path / "fit.nc")
    saved, loaded = (one._analysis.posterior for one in (fit, bp.load(path)))
    assert path.stat().st_size < 4 * saved.means.size * saved.means.shape[1]
    draws = [one.drawn(1, 50, np.random.default_rng(0)).means for one in (saved, loaded)]
    assert_allclose(*draws, atol=1e-9)


def test_seven_scales_are_integrated_to_the_target():
    fit = bp.compare(curves(5), smooth="size", curve_by="kernel", engine="analytic", **GAPS)
    assert len(fit.report()["scales"]) == 7
    assert fit.report()["diagnostics"]["integration_error"] < 0.0075


def test_a_curves_scale_with_a_long_left_tail_matches_quadrature():
    prior = bp.Prior("HalfNormal", sigma=0.5)
    terms = bp.Workload(scale=0.3), bp.Hardware(scale=0.1), bp.Smooth("size", scale=prior)
    problem = problem_of(curves(2), *terms, without="cell")
    whole, (k,) = written_out(problem, [0.3, 0.1, 1.0])[0], problem.unknown
    bends = {name: whole.terms.pop(name) for name in [*whole.terms] if "curve" in name}
    whole.terms["curve"] = dense.Term(np.hstack([one.columns for one in bends.values()]), 1.0)
    expected = dense.integrate(
        whole, stats.halfnorm(0, 0.5).logpdf, curve=dense.midpoints(0, 3, 300)
    )
    found, expected = integrate(problem).posterior.scale(k), expected.scales["curve"]
    ends = [found.mean, found.quantile(0.025), found.quantile(0.975)]
    wanted = [expected[key] for key in ("mean", "lower", "upper")]
    assert_allclose(ends, wanted, atol=0.03 * expected["sd"])


@pytest.mark.parametrize("lean", [True, False])
def test_the_kernel_has_the_dense_density_and_gradient(case, lean):
    problem, scales = case
    data, step = collapsed.graph_data(as_rows(problem), lean), 1e-4
    found = kernel.marginal(scales / problem.spread, *(data[name] for name in ARRAYS))
    count = problem.free if lean else len(problem.coefficients)
    units = data["prior_sds"][:count, None]

    def expected(at):
        whole, mean, covariance = written_out(problem, at)
        # The kernel's root is upper triangular.
        root = np.linalg.cholesky(covariance[:count, :count][::-1, ::-1])[::-1, ::-1]
        moments = np.column_stack([root, (mean - data["prior_means"])[:count]]) / units
        return np.r_[whole.log_evidence, moments.ravel()]

    constant = len(problem.gaps) * np.log(np.sqrt(2 * np.pi) * problem.spread)
    assert_allclose(np.r_[found[0] - constant, found[2].ravel()], expected(scales), atol=1e-6)
    for k, move in enumerate(step * problem.spread * np.eye(len(scales))):
        slope = (expected(scales + move) - expected(scales - move)) / (2 * step)
        assert_allclose(np.r_[found[1][k], found[3][k].ravel()], slope, rtol=1e-4, atol=1e-4)


def test_weights_drawn_after_sampling_have_the_dense_distribution(case):
    (problem, scales), rng = case, np.random.default_rng(0)
    _, mean, covariance = written_out(problem, scales)
    free = rng.multivariate_normal(mean, covariance, 3000)[:, : problem.free]
    draws = Direct(as_rows(problem), problem.free).completed(
        np.tile(scales, (len(free), 1)), free, rng
    )
    assert_draws_follow(draws, mean, covariance)


@pytest.mark.parametrize(
    ("shape", "terms", "limit"),
    [((40, 12), [], "260 on a table"), ((30, 6), [bp.Likelihood("student-t")], "100 with this")],
)
def test_mcmc_refuses_curves_that_would_take_too_long(shape, terms, limit):
    with pytest.raises(bp.InputError, match=f"(?s)takes up to {limit}.*engine=.analytic"):
        bp.Model(SMOOTH, *terms).fit(curves(*shape), progress=False, **GAPS)


@pytest.mark.slow
def test_mcmc_of_a_curve_for_each_machine_passes_the_cross_check():
    fit = bp.compare(example="sorting-sizes", smooth="size", by="hardware", progress=False)
    assert_meets_the_standards(fit.report())
    checked = {one["quantity"] for one in fit.report()["cross_check"]["quantities"]}
    assert {"size first mean", "size last sd"} <= checked
    assert {"size_curve_effect", "size_curve_by_hardware_effect"} <= set(fit.idata["posterior"])


@pytest.mark.slow
@pytest.mark.parametrize("form", ["generative", "collapsed"])
def test_both_pymc_forms_keep_the_weights_as_variables(form):
    model = bp.Model(SMOOTH).to_pymc(curves(3), form=form, **GAPS)
    assert {"size_curve_effect", "size_curve_by_kernel_effect"} <= model.named_vars.keys()
    assert np.isfinite(model.compile_logp(mode="FAST_COMPILE")(model.initial_point()))


@pytest.mark.slow
def test_a_smooth_samples_under_heavy_tails():
    terms = bp.Workload(), bp.Hardware(), SMOOTH, bp.Likelihood("student-t")
    report = bp.Model(*terms, without="cell").fit(curves(3), progress=False, **GAPS).report()
    assert report["verdict"] != "withheld"


@pytest.mark.slow
def test_three_methods_with_a_smooth_pass_the_cross_check():
    frame, rng = curves(3), np.random.default_rng(1)
    scores = [
        frame.assign(method=name, score=share * frame["gap"] + rng.normal(0, frame["se"]))
        for name, share in (("a", 0), ("b", 1), ("c", -0.5))
    ]
    table, model = (
        pd.concat(scores).drop(columns="gap"),
        bp.Model(bp.Workload(), SMOOTH, without=["hardware", "cell"]),
    )
    report = bp.rank(table, model=model, engine="mcmc", progress=False, **GAPS)
    assert report["cross_check"]["passed"] is True
    assert [one["name"] for one in report["methods"]] == ["b", "a", "c"]
