"""Each method has a scale of its own, and pairs are settled in turn. Tables are constructed."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import benchpost as bp
from benchpost.engines.analytic.by_method import MethodSolver
from benchpost.engines.analytic.solver import BlockSolver
from benchpost.engines.mcmc.direct import Direct
from benchpost.engines.rotation import rotations
from benchpost.measuring.board import board_of
from benchpost.measuring.cells import Needs
from benchpost.measuring.pair import all_methods
from benchpost.model.joint import resolve_joint
from benchpost.questions.rank.pairs import most_doubt
from tests.questions.rank.test_rank import board, rank


def long(scores):
    table = pd.DataFrame(scores).rename_axis(index="method", columns="workload")
    return table.stack().reset_index(name="score")


@given(st.integers(0, 1000), st.sampled_from([(4, 3), (14, 3), (5, 1)]), st.sampled_from([0, 0.2]))
def test_every_solver_matches_a_dense_model_at_a_variant(seed, size, missing):
    table = board([0, 1, 2, 3], *size, missing, seed)
    joint = resolve_joint(bp.Model(), board_of(all_methods(bp.read(table)), Needs(), None))
    problem, variant = joint.problem, 1 + seed % 32
    variation, (method, cell) = problem.variation, np.nonzero(joint.board.present)
    scales = np.linspace(0.3, 0.1, len(problem.factors))[None]

    def spread(own, codes):
        return own.covariance(variant)[method][:, method] * (codes[cell, None] == codes[cell])

    covariance = variation.floor * spread(variation.main, np.arange(cell.max() + 1))
    covariance += sum(
        scales[0, k] ** 2 * spread(own, problem.codes(k)) for k, own in variation.of.items()
    )
    inverse, levels = np.linalg.inv(covariance), np.eye(cell.max() + 1)[cell]
    design = np.hstack([np.eye(4)[method], levels])
    precision = design.T @ inverse @ design
    precision[:4, :4] += np.eye(4) / problem.normal_priors[1] ** 2
    gaps = np.diff(np.eye(4), axis=0)
    solved = gaps @ np.linalg.inv(precision)[:4]
    means, variances = (
        solved @ design.T @ inverse @ problem.gaps[method, cell],
        solved[:, :4] @ gaps.T,
    )

    rows = [*rotations(problem)][variant]
    solvers = [BlockSolver(rows)]
    if not any(own.share for own in variation.of.values()):
        solvers.append([*MethodSolver(problem).variants()][variant])
    for found in (solver.given(scales) for solver in solvers):
        assert_allclose(gaps @ found.means[0], means, atol=1e-4)
        root = gaps @ found.roots[0]
        assert_allclose(root @ root.T, variances, rtol=1e-3, atol=1e-6)
    draws = Direct(rows).completed(
        scales.repeat(400, 0), np.empty((400, 0)), np.random.default_rng(seed)
    )
    errors = (draws @ gaps.T - means) / np.sqrt(np.diag(variances))
    assert_allclose([errors.mean(axis=0), errors.std(axis=0) - 1], 0, atol=0.25)


def test_near_twins_and_their_distant_cousins_each_get_their_own_paired_error():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 1, (2, 400))[[0, 0, 1, 1]] + rng.normal(0, 0.3, (4, 400))
    for pair in rank(long(scores))["pairs"]:
        gaps = scores[int(pair["candidate"])] - scores[int(pair["baseline"])]
        assert pair["gap"]["sd"] == pytest.approx(stats.sem(gaps), rel=0.08)


def test_a_copy_of_one_method_leaves_the_other_gaps_as_they_were():
    scores = np.random.default_rng(0).normal(0, 1, (6, 8))
    before, after = (
        {
            frozenset([p["baseline"], p["candidate"]]): p["gap"]["sd"]
            for p in rank(long(one))["pairs"]
        }
        for one in (scores, scores[[*range(6), 0]])
    )
    assert np.median([after[key] / sd for key, sd in before.items()]) == pytest.approx(1, abs=0.1)


def test_pairs_are_settled_while_all_are_likely_right():
    """Twelve independent pairs, each wrong with a chance of 1%, hold together five at a time."""
    count, rng = 12, np.random.default_rng(0)
    wrong = 0.0095 + 1e-5 * np.arange(count)
    draws = np.zeros((100_000, 2 * count))
    draws[:, 1::2] = rng.normal(-stats.norm.ppf(wrong), 1, (len(draws), count))
    doubt = np.ones((2 * count, 2 * count))
    doubt[np.arange(0, 2 * count, 2), np.arange(1, 2 * count, 2)] = wrong
    assert (wrong <= most_doubt(doubt, draws, 0.95)).sum() == 5


def test_one_pair_that_looks_clear_among_many_is_not_settled():
    doubt = np.where(np.eye(8, dtype=bool), 1, np.where(np.triu(np.ones((8, 8))), 0.4, 0.6))
    doubt[0, 7], doubt[7, 0] = 0.005, 0.995
    assert most_doubt(doubt, np.arange(8.0)[None], 0.95) < 0.005


@pytest.mark.parametrize("twins", [3, 6])
@pytest.mark.parametrize("digits", [0, 1e-9])
def test_methods_that_tie_exactly_leave_another_its_spread(twins, digits):
    scores = np.array([0.91, 0.85, 0.77, 0.64, 0.99, 0.72]) + digits * np.arange(6)
    gains = np.array([0.04, 0.03, 0.06, 0.05, 0.01, 0.03])
    rows = {f"twin{n}": scores for n in range(twins)}
    tied = pd.DataFrame(rows).rename_axis("workload").reset_index()
    found, same = (
        bp.rank(one.melt("workload", None, "method", "accuracy"), engine="analytic")
        for one in (tied.assign(best=scores + gains), tied)
    )
    assert (found["withheld_by"], same["withheld_by"]) == ([], [])
    assert {pair["verdict"] for pair in same["pairs"]} == {"inconclusive"}
    error = gains.std(ddof=1) / np.sqrt(6)
    assert 0.8 * error < found["pairs"][0]["gap"]["sd"] < 2 * error
