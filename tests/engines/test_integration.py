"""With unknown scales, the analytic engine against brute-force quadrature."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import benchpost as bp
from benchpost.engines.analytic import proposal
from tests.dense import integrate, midpoints
from tests.engines.cases import GAPS, dense_of, table
from tests.support import analytic

# In posterior sds: four times the standard error that the engine aims for.
ALLOWED = 0.03
UNIT_NORMAL = bp.Algorithm(bp.Prior("Normal", mu=0, sigma=1))
PRIORS = [
    (bp.Prior("HalfNormal", sigma=0.5), stats.halfnorm(scale=0.5), (0, 4)),
    (bp.Prior("HalfCauchy", beta=0.2), stats.halfcauchy(scale=0.2), (0, 30)),
    (bp.Prior("LogNormal", mu=-2, sigma=0.5), stats.lognorm(0.5, scale=np.exp(-2)), (0, 3)),
    (bp.Prior("Uniform", lower=0.05, upper=0.4), stats.uniform(0.05, 0.35), (0.05, 0.4)),
]
tables = st.builds(
    table,
    st.integers(5, 8),
    st.integers(2, 4),
    seed=st.integers(0, 10_000),
    equal_noise=st.booleans(),
    missing=st.sampled_from([0.0, 0.2]),
)


def assert_agrees(found, expected, keys=("mean", "sd", "lower", "upper")):
    for key in keys:
        assert found[key] == pytest.approx(expected[key], abs=ALLOWED * expected["sd"]), key


@pytest.mark.parametrize(("prior", "density", "span"), PRIORS, ids=[p.name for p, *_ in PRIORS])
@settings(max_examples=6)
@given(frame=tables)
def test_one_unknown_scale(frame, prior, density, span):
    model = bp.Model(
        UNIT_NORMAL,
        bp.Workload(scale=prior),
        bp.Hardware(scale=0.05),
        bp.Interaction("workload", "hardware", scale=0.1),
    )
    report = analytic(frame, model=model, **GAPS)
    dense = dense_of(frame, workload=1, hardware=0.05, cell=0.1)
    expected = integrate(dense, density.logpdf, workload=midpoints(*span, 200))
    assert_agrees(report["algorithm"], expected.algorithm)
    assert_agrees(report["scales"]["workload"], expected.scales["workload"], ["mean"])


@settings(max_examples=5)
@given(tables)
def test_two_unknown_scales(frame):
    model = bp.Model(
        UNIT_NORMAL,
        bp.Workload(scale=bp.Prior("HalfNormal", sigma=0.5)),
        bp.Hardware(scale=bp.Prior("Exponential", lam=4)),
        bp.Interaction("workload", "hardware", scale=0.1),
    )
    report = analytic(frame, model=model, **GAPS)
    expected = integrate(
        dense_of(frame, workload=1, hardware=1, cell=0.1),
        lambda workload, hardware: -((workload / 0.5) ** 2) / 2 - 4 * hardware,
        workload=midpoints(0, 3, 40),
        hardware=midpoints(0, 4, 40),
    )
    assert_agrees(report["algorithm"], expected.algorithm)
    for name in ("workload", "hardware"):
        assert_agrees(report["scales"][name], expected.scales[name], ["mean"])


def test_default_scales_each_have_a_half_student_prior():
    frame = table(6, 3, equal_noise=True)
    width = 0.9 * frame["gap"].std()

    def log_prior(workload, hardware):
        return sum(-2 * np.log1p((scale / width) ** 2 / 3) for scale in (workload, hardware))

    report = analytic(
        frame, model=bp.Model(UNIT_NORMAL, bp.Workload(), bp.Hardware(), without="cell"), **GAPS
    )
    grid = midpoints(0, 8, 70)
    dense = dense_of(frame, workload=1, hardware=1)
    expected = integrate(dense, log_prior, workload=grid, hardware=grid)
    assert_agrees(report["algorithm"], expected.algorithm)
    assert_agrees(report["scales"]["hardware"], expected.scales["hardware"], ["mean"])


@pytest.mark.parametrize(("name", "stretch"), [("halved", 0.5), ("doubled", 2.0)])
@pytest.mark.parametrize(("prior", "density", "span"), PRIORS, ids=[p.name for p, *_ in PRIORS])
def test_sensitivity_is_the_posterior_under_stretched_priors(prior, density, span, name, stretch):
    frame = table(5, 1)
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal", mu=0.1, sigma=0.3)),
        bp.Workload(scale=prior),
        without=["hardware", "cell"],
    )
    report = analytic(frame.drop(columns="hardware"), model=model, **GAPS)
    expected = integrate(
        dense_of(frame, 0.1, 0.3 * stretch, workload=1),
        lambda scale: density.logpdf(scale / stretch),
        workload=midpoints(span[0] * stretch, span[1] * stretch, 200),
    )
    assert_agrees(report["sensitivity"][name], expected.algorithm)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(5, 2), (30, 3), (100, 8)])
def test_the_stated_error_is_the_scatter_over_other_points(shape, monkeypatch):
    frame, rng, ends, stated = table(*shape, seed=1), np.random.default_rng(0), [], []

    def scrambled_afresh(dimensions, start, stop):
        sequences = [stats.qmc.Sobol(dimensions, rng=int(seed)).random(stop) for seed in seeds]
        return stats.t(6).ppf(np.concatenate([sequence[start:] for sequence in sequences]))

    monkeypatch.setattr(proposal, "_standard_points", scrambled_afresh)
    for _ in range(20):
        seeds = rng.integers(1 << 30, size=proposal.BATCHES)
        fit = bp.compare(frame, engine="analytic", **GAPS)
        mixture, found = fit._analysis.posterior.coefficient(0), fit.report()["diagnostics"]
        ends.append([mixture.quantile(0.025), mixture.quantile(0.975)])
        stated.append([found["integration_error"], (0.025 * 0.975 / found["ess"]) ** 0.5])
    in_sds = np.std(ends, axis=0, ddof=1).max() / mixture.sd
    in_shares = np.std(np.vectorize(mixture.cdf)(ends), axis=0, ddof=1).max()
    ratios = [in_sds, in_shares] / np.sqrt(np.mean(np.square(stated), axis=0))
    assert ((ratios > 0.5) & (ratios < 2)).all(), ratios
