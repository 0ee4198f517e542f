"""The cross-check notices an engine that solves the wrong problem."""

from dataclasses import replace

import numpy as np
import pytest

import benchpost as bp
from benchpost.engines import fitting as analysis
from benchpost.engines.mcmc import sampling
from tests.engines.monte_carlo import sampled
from tests.support import REFERENCE, codes, grid, prose, run

PAPER = REFERENCE / "phase_transition.csv"


@pytest.fixture(params=["mcmc", "analytic"])
def mislead(request, monkeypatch):
    """Return a function that makes one engine see a changed problem."""
    home, name = (sampling, "sample") if request.param == "mcmc" else (analysis, "integrate")
    engine = getattr(home, name)
    return lambda change: monkeypatch.setattr(
        home, name, lambda problem, *rest: engine(change(problem), *rest)
    )


def wrong_algorithm_prior(problem):
    algorithm = replace(problem.coefficients[0], prior=bp.Prior("Normal", mu=0.5, sigma=0.2))
    return replace(problem, coefficients=(algorithm, *problem.coefficients[1:]))


def wrong_scale_prior(problem):
    narrow = bp.Prior("HalfStudentT", nu=3, sigma=problem.spread / 5)
    return replace(problem, factors=tuple(replace(f, scale=narrow) for f in problem.factors))


def shuffled_workloads(problem):
    workload = problem.factors[0]
    shuffled = replace(workload, codes=np.random.default_rng(0).permutation(workload.codes))
    return replace(problem, factors=(shuffled, *problem.factors[1:]))


def centred_descriptors(problem):
    centred = [replace(c, column=c.column - c.column.mean()) for c in problem.coefficients[1:]]
    return replace(problem, coefficients=(problem.coefficients[0], *centred))


def assert_withheld(report):
    assert report["cross_check"]["passed"] is False
    assert report["verdict"] == "withheld"
    assert codes(report)[0] == "cross-check-failed"
    _title, top, why, *_ = str(report).split("\n\n")
    assert prose(top).startswith("Verdict withheld.")
    assert "cross-check failed" in prose(why)


def test_engines_given_the_same_problem_agree():
    report = sampled(grid(8, 3, 3))
    assert report["cross_check"]["passed"] is True
    assert "withheld" not in prose(report)


@pytest.mark.slow
@pytest.mark.parametrize("change", [wrong_algorithm_prior, wrong_scale_prior, shuffled_workloads])
def test_a_wrong_prior_or_design_withholds_the_verdict(mislead, change):
    mislead(change)
    assert_withheld(sampled(grid(8, 3, 3)))


def test_descriptors_centred_by_one_engine_withhold_the_verdict(mislead):
    mislead(centred_descriptors)
    assert_withheld(sampled(PAPER, model="linear-gaussian"))


@pytest.mark.slow
def test_the_local_verdict_is_withheld_too(mislead):
    mislead(lambda problem: replace(problem, gaps=problem.gaps + 0.05))
    report = sampled(grid(8, 1, 3))
    assert_withheld(report)
    assert report["local_verdict"] == "withheld"


@pytest.mark.slow
def test_the_command_exits_3_when_the_engines_disagree(mislead):
    mislead(centred_descriptors)
    result = run("compare", PAPER, "--model", "linear-gaussian", "--json")
    assert (result.code, result.json["verdict"]) == (3, "withheld")
