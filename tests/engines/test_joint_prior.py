"""A prior that ties scales together, on a constructed table."""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import benchpost as bp
from benchpost.engines import mcmc
from benchpost.engines.fitting import solve
from benchpost.engines.sampler import Sampler
from benchpost.estimate import Estimate
from benchpost.model.estimands import Estimand
from benchpost.model.scale_prior import Ratios
from tests.dense import integrate, midpoints
from tests.engines.cases import GAPS, dense_of, table

FRAME, CENTRE, ROOT = table(8, 2), np.array([0.7, -0.5]), np.array([[0.6, 0], [0.4, 0.3]])
LOG_RATIOS, CELL = stats.multivariate_t(CENTRE, ROOT @ ROOT.T, df=5), stats.halfnorm(0, 0.3)


def tied():
    cell = bp.Interaction("workload", "hardware", scale=bp.Prior("HalfNormal", sigma=0.3))
    model = bp.Model(bp.Algorithm(bp.Prior("Normal", sigma=1)), bp.Workload(), bp.Hardware(), cell)
    resolved = model.fit(FRAME, engine="analytic", **GAPS)._analysis.resolved
    problem = replace(resolved.problem, ratios=Ratios((0, 1), 2, CENTRE, ROOT, 5))
    return replace(resolved, problem=problem)


@pytest.mark.slow
def test_both_engines_give_the_posterior_that_quadrature_does():
    def log_prior(workload, hardware, cell):
        logs = np.log([workload, hardware])
        return CELL.logpdf(cell) + LOG_RATIOS.logpdf(logs - np.log(cell)) - logs.sum()

    grids = {"workload": (0, 2, 26), "hardware": (0, 2, 36), "cell": (0, 0.7, 22)}
    dense = dense_of(FRAME, workload=1, hardware=1, cell=1)
    expected = integrate(dense, log_prior, **{n: midpoints(*grid) for n, grid in grids.items()})
    problem = tied().problem
    solution = solve(problem, Estimand.reported(problem), "mcmc", Sampler(progress=False))
    assert solution.check.passed is True
    found = Estimate.of(solution.integral.posterior.coefficient(0), 0.95)
    assert vars(found) == pytest.approx(expected.algorithm, abs=0.03 * found.sd)


@pytest.mark.parametrize("drawn_by", ["benchpost", "pymc"])
def test_forward_draws_have_the_declared_ratios(drawn_by):
    resolved = tied()
    scales = resolved.problem.scale_prior().draw(3000, np.random.default_rng(0))
    if drawn_by == "pymc":
        model = mcmc.build_model(resolved, "generative")
        names = [model[f"{name}_scale"] for name in ("workload", "hardware", "cell")]
        scales = np.transpose(pm.draw(names, 3000, random_seed=0, mode="FAST_COMPILE"))
    standard = np.linalg.solve(ROOT, (np.log(scales[:, :2] / scales[:, 2:]) - CENTRE).T)
    assert stats.kstest((standard**2).mean(axis=0), stats.f(2, 5).cdf).pvalue > 1e-3
    assert stats.kstest(scales[:, 2], CELL.cdf).pvalue > 1e-3
