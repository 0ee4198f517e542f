"""The MCMC engine's compiled likelihood against the dense Gaussian density."""

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose

from benchpost.engines.mcmc import kernel
from benchpost.engines.mcmc.arrays import ARRAYS
from benchpost.engines.mcmc.collapsed import graph_data
from benchpost.engines.rotation import as_rows
from tests.engines.cases import cases


def evaluate(data, scales):
    arrays = [data[name] for name in ARRAYS]
    return kernel.marginal(scales / data["scale_units"], *arrays)


@settings(max_examples=100)
@given(cases())
def test_log_density_and_moments_are_the_dense_ones(case):
    problem, scales, dense = case.internals()
    data = graph_data(as_rows(problem))
    log_evidence, _, moments, _ = evaluate(data, scales)
    # The kernel measures gaps in spreads, and leaves out the Gaussian's constant.
    constant = len(dense.gaps) * np.log(np.sqrt(2 * np.pi) * data["scale_units"])
    assert log_evidence - constant == pytest.approx(dense.log_evidence, rel=1e-7, abs=1e-6)

    mean, covariance = dense.posterior(*(c.name for c in problem.coefficients))
    sds, moments = np.sqrt(np.diag(covariance)), moments * data["prior_sds"][:, None]
    assert_allclose((data["prior_means"] + moments[:, -1] - mean) / sds, 0, atol=1e-5)
    error = moments[:, :-1] @ moments[:, :-1].T - covariance
    assert_allclose(error / np.outer(sds, sds), 0, atol=1e-6)


@pytest.mark.slow
@settings(max_examples=100)
@given(cases())
def test_gradients_match_finite_differences(case):
    problem, scales, _ = case.internals()
    data, step = graph_data(as_rows(problem)), 1e-3
    _, gradient, _, moment_gradients = evaluate(data, scales)
    for k, move in enumerate(np.exp(step * np.eye(len(scales)))):
        ahead, behind = evaluate(data, scales * move), evaluate(data, scales / move)
        # The steps are in log scale, so that one size suits every scale.
        chain = (scales / data["scale_units"])[k]
        for found, at in ((gradient[k], 0), (moment_gradients[k], 2)):
            expected = (ahead[at] - behind[at]) / (2 * step)
            assert_allclose(found * chain, expected, rtol=1e-4, atol=1e-5)
