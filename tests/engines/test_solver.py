"""The analytic engine's block solver against the dense one."""

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose

import benchpost as bp
from benchpost.engines.analytic import solver
from benchpost.engines.analytic.effects import effect_sds
from benchpost.engines.analytic.integration import solver_for
from benchpost.engines.analytic.solver import BlockSolver
from tests.engines.cases import cases
from tests.support import analytic, grid


@settings(max_examples=100)
@given(cases())
def test_evidence_means_and_covariances_match_for_a_batch_of_scales(case):
    problem, scales, dense = case.internals()
    batch = np.array([scales, scales[::-1] / 3, scales * 2])
    fast = solver_for(problem)
    found = fast.condition(fast.information(batch), batch)
    for at, point in enumerate(batch):
        expected = dense.at(**{f.name: s for f, s in zip(problem.factors, point, strict=True)})
        mean, covariance = expected.posterior(*(c.name for c in problem.coefficients))
        sds = np.sqrt(np.diag(covariance))
        assert found.log_evidence[at] == pytest.approx(expected.log_evidence, rel=1e-7, abs=1e-6)
        assert_allclose((found.means[at] - mean) / sds, 0, atol=1e-5)
        error = found.roots[at] @ found.roots[at].T - covariance
        assert_allclose(error / np.outer(sds, sds), 0, atol=1e-6)


@settings(max_examples=100)
@given(cases())
def test_every_level_of_every_factor_has_the_dense_sd(case):
    problem, scales, dense = case.internals()
    found = effect_sds(problem, scales)
    assert set(found) == {k for k, factor in enumerate(problem.factors) if factor.levels > 1}
    for k, sds in found.items():
        name = problem.factors[k].name
        # The two number their levels differently, so each cell's level is compared.
        expected = dense.terms[name].columns @ dense.sds(name)
        assert_allclose(sds[problem.codes(k)], expected, rtol=1e-6)


def test_interpolated_blocks_give_the_exact_posterior(monkeypatch):
    frame, built = grid(800, 4, 3), []
    original = solver.Interpolated
    monkeypatch.setattr(solver, "Interpolated", lambda *a: built.append(a) or original(*a))
    # Only standard errors with declared scales keep the cells' noise unequal.
    frame = frame.groupby(["method", "workload", "hardware"])["seconds"]
    frame, prior = (
        frame.agg(seconds="mean", se="sem").reset_index(),
        bp.Prior("HalfNormal", sigma=1),
    )
    cell = bp.Interaction("workload", "hardware", scale=prior)
    model = bp.Model(bp.Workload(scale=prior), bp.Hardware(scale=prior), cell)
    fast = analytic(frame, model=model)["algorithm"]
    monkeypatch.setattr(BlockSolver, "focus", lambda *_: None)
    exact = analytic(frame, model=model)["algorithm"]
    assert built
    assert fast == pytest.approx(exact, abs=0.03 * exact["sd"])
