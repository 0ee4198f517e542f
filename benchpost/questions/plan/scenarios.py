"""A few sets of scales that stand for their whole posterior."""

import numpy as np

from benchpost.basics.arrays import Floats, group_means
from benchpost.engines.posterior import Posterior
from benchpost.model.likelihoods import HeavyTails
from benchpost.model.problem import Problem


def scenarios(problem: Problem, posterior: Posterior, count: int) -> tuple[Floats, Floats]:
    """Return weights, and scales of shape (scenarios, factors).

    The points are cut into strata by the variance that they imply. Each stratum keeps its mean
    squares, so the rare large scales that widen an interval are not lost.
    """
    squares = posterior.scales**2
    shares = np.array([1 / factor.levels for factor in problem.factors])
    if problem.ratio is not None:
        shares[problem.ratio] = problem.noise.mean() / len(problem.noise)
    order = np.argsort(squares @ shares, kind="stable")
    weights = posterior.weights[order]
    stratum = np.minimum((np.cumsum(weights) - weights / 2) * count, count - 1).astype(int)
    shares = np.bincount(stratum, weights).astype(float)
    means = [group_means(stratum, column, len(shares), weights) for column in squares[order].T]
    scales = np.sqrt(np.reshape(means, (-1, len(shares))).T)
    if isinstance(problem.likelihood, HeavyTails):
        # A draw from Student's t says as much about its centre as a normal one this much wider.
        scales *= np.sqrt((problem.likelihood.nu + 3) / (problem.likelihood.nu + 1))
    return shares[shares > 0], scales[shares > 0]
