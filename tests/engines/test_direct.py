"""The default sampler's density against PyMC's, and what a default fit leaves unloaded."""

import subprocess
import sys

import numpy as np
import pytensor
import pytest

import benchpost as bp
from benchpost.engines.mcmc.direct import Direct
from benchpost.engines.mcmc.forms import engine_model
from benchpost.engines.rotation import as_rows
from tests.support import grid

SCALES = {
    "learned": None,
    "one bound": bp.Prior("InverseGamma", alpha=3, beta=0.4),
    "two bounds": bp.Prior("Uniform", lower=0.02, upper=0.9),
    "far too narrow": bp.Prior("HalfNormal", sigma=0.001),
    "known": 0.2,
}


@pytest.mark.parametrize("scale", SCALES)
def test_the_density_is_that_of_the_pymc_model_and_has_its_gradient(scale):
    model = bp.Model(bp.Workload(scale=SCALES[scale])) if SCALES[scale] else None
    problem = bp.compare(grid(8, 3, 3), model=model, engine="analytic")._analysis.resolved.problem
    direct, graph = Direct(as_rows(problem)), engine_model(problem)
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        logp, start = graph.compile_logp(), graph.initial_point()
    names = [
        graph.rvs_to_values[graph[f"{problem.factors[k].name}_scale"]].name for k in problem.unknown
    ]

    def expected(point):
        return logp(start | dict(zip(names, map(np.array, point), strict=True)))

    points = direct.start() + np.random.default_rng(0).normal(0, 1.5, (6, len(names)))
    found, wanted = np.array([[direct.logp(one)[0], expected(one)] for one in points]).T
    # The luck of runs has a prior that is linear in pieces, whose corners the table rounds.
    assert found - found[0] == pytest.approx(wanted - wanted[0], rel=1e-5, abs=1e-3)
    at, steps = points[0], 1e-5 * np.eye(len(names))
    slopes = [(direct.logp(at + h)[0] - direct.logp(at - h)[0]) / 2e-5 for h in steps]
    assert direct.logp(points[0])[1] == pytest.approx(slopes, rel=1e-4, abs=1e-4)


def test_one_compiled_function_serves_every_default_fit_without_pymc():
    script = """
import sys, benchpost as bp
from benchpost.engines.mcmc import kernel
from tests.support import grid

reports = [
    bp.compare(example="sorting").report(),
    bp.compare(example="sorting-sizes", smooth="size").report(),
    bp.compare(example="families", baseline="dense").report(),
    bp.rank(grid(6, 2, 3)).report(),
]
assert all(one["cross_check"]["passed"] for one in reports)
assert len(kernel.log_posterior.signatures) == 1 and not kernel.marginal.signatures
assert not {"pymc", "pytensor"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
