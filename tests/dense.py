"""The textbook linear-Gaussian solution, with full matrices. It imports nothing of benchpost's.

With every effect in θ ~ Normal(m, Λ) and y = Aθ + Normal(0, D):

    y ~ Normal(Am, D + AΛA'),   θ | y ~ Normal(m + CA'D⁻¹(y − Am), C),   C = (A'D⁻¹A + Λ⁻¹)⁻¹
"""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import optimize, special


@dataclass(frozen=True)
class Term:
    """Columns of A, of shape (cells, levels), whose effects are each Normal(mean, sd)."""

    columns: np.ndarray
    sd: float
    mean: float = 0.0


def slope(values, sd, mean=0.0):
    return Term(np.asarray(values, dtype=float)[:, None], sd, mean)


def factor(labels, sd=1.0):
    labels = np.asarray(labels, dtype=str)
    return Term((labels[:, None] == np.unique(labels)).astype(float), sd)


@dataclass(frozen=True)
class Dense:
    gaps: np.ndarray
    se: np.ndarray
    terms: dict[str, Term]

    def at(self, **sds):
        """Return the same problem with other prior sds."""
        changed = {name: replace(self.terms[name], sd=sd) for name, sd in sds.items()}
        return replace(self, terms=self.terms | changed)

    def marginal_covariance(self, without=()):
        kept = [term for name, term in self.terms.items() if name not in without]
        return np.diag(self.se**2) + sum(t.sd**2 * t.columns @ t.columns.T for t in kept)

    @cached_property
    def _offset(self):
        return self.gaps - sum(t.mean * t.columns.sum(axis=1) for t in self.terms.values())

    @property
    def log_evidence(self):
        covariance = self.marginal_covariance()
        misfit = self._offset @ np.linalg.solve(covariance, self._offset)
        return -(np.linalg.slogdet(2 * np.pi * covariance)[1] + misfit) / 2

    @cached_property
    def _posterior(self):
        terms = self.terms.values()
        levels = [term.columns.shape[1] for term in terms]
        mean, sd = np.repeat([(term.mean, term.sd) for term in terms], levels, axis=0).T
        design = np.hstack([term.columns for term in terms])
        weighted = design.T / self.se**2
        covariance = np.linalg.inv(weighted @ design + np.diag(sd**-2))
        owner = np.repeat(list(self.terms), levels)
        return owner, mean + covariance @ weighted @ self._offset, covariance

    def posterior(self, *names):
        """Return the mean and covariance of the named terms' effects, in that order."""
        owner, mean, covariance = self._posterior
        at = np.concatenate([np.flatnonzero(owner == name) for name in names])
        return mean[at], covariance[np.ix_(at, at)]

    def sum_of(self, *names):
        """Return the posterior mean and sd of the sum of the named terms' effects."""
        mean, covariance = self.posterior(*names)
        return mean.sum(), np.sqrt(covariance.sum())

    def contrast(self, weights, *names):
        """Return the posterior mean and sd of a weighted sum of the named terms' effects."""
        mean, covariance = self.posterior(*names)
        return mean @ weights, np.sqrt(weights @ covariance @ weights)

    def sds(self, name):
        return np.sqrt(np.diag(self.posterior(name)[1]))

    def singular_values(self, *names):
        """Return those of Σ^(-1/2) X Λ^(1/2), where X is the named terms and Σ all the rest."""
        design = np.hstack([self.terms[name].columns * self.terms[name].sd for name in names])
        root = np.linalg.cholesky(self.marginal_covariance(without=names))
        found = np.linalg.svd(np.linalg.solve(root, design), compute_uv=False)
        return np.pad(found, (0, design.shape[1] - len(found)))


@dataclass(frozen=True)
class Quadrature:
    """Each estimate is a dictionary of mean, sd, and the ends of the 95% interval."""

    algorithm: dict[str, float]
    scales: dict[str, dict[str, float]]


def midpoints(lower, upper, count):
    """Return nodes and weights, spaced by squares so that more lie near the lower end."""
    steps = (np.arange(count) + 0.5) / count
    return lower + (upper - lower) * steps**2, 2 * (upper - lower) * steps / count


def _nodes(dense, log_prior, grids):
    """Return the problem at every node of the grids, and the log posterior mass there."""
    problems, masses = [], []
    for point in itertools.product(*(zip(*grid, strict=True) for grid in grids.values())):
        scales, widths = zip(*point, strict=True)
        problems.append(dense.at(**dict(zip(grids, scales, strict=True))))
        masses.append(problems[-1].log_evidence + log_prior(*scales) + np.log(widths).sum())
    return problems, np.array(masses)


def _summary(weights, moments):
    means, sds = np.array(moments).T
    mean = weights @ means
    sd = np.sqrt(weights @ (sds**2 + (means - mean) ** 2))

    def excess(x, share):
        return weights @ special.ndtr((x - means) / sds) - share

    lower, upper = (
        optimize.brentq(excess, mean - 10 * sd, mean + 10 * sd, args=(share,))
        for share in (0.025, 0.975)
    )
    return {"mean": mean, "sd": sd, "lower": lower, "upper": upper}


def mixed(dense, log_prior, moments, **grids):
    """Return the estimate of whatever has the normal `moments` of the problem at given scales."""
    problems, masses = _nodes(dense, log_prior, grids)
    return _summary(special.softmax(masses), [*map(moments, problems)])


def integrate(dense, log_prior, **grids):
    """Sum over a grid of the named terms' scales, whose joint log density is `log_prior`."""
    problems, masses = _nodes(dense, log_prior, grids)
    weights = special.softmax(masses)
    algorithm = _summary(weights, [problem.sum_of("algorithm") for problem in problems])
    table = weights.reshape([len(nodes) for nodes, _ in grids.values()])
    scales = {
        name: _tabulated(nodes, np.moveaxis(table, axis, 0).reshape(len(nodes), -1).sum(axis=1))
        for axis, (name, (nodes, _)) in enumerate(grids.items())
    }
    return Quadrature(algorithm, scales)


def integrate_any_prior(dense, algorithm_log_prior, values, log_prior, **grids):
    """Return the algorithm's estimate under any prior, tabulated at evenly spaced `values`."""
    problems, masses = _nodes(dense, log_prior, grids)
    means, sds = np.array([problem.sum_of("algorithm") for problem in problems]).T
    normal = dense.terms["algorithm"]
    joint = masses - np.log(sds) - ((values[:, None] - means) / sds) ** 2 / 2
    # Dividing the Normal prior out of the posterior leaves the likelihood.
    likelihood = special.logsumexp(joint, axis=1) + ((values - normal.mean) / normal.sd) ** 2 / 2
    return _tabulated(values, special.softmax(likelihood + algorithm_log_prior(values)))


def _tabulated(values, weights):
    mean = weights @ values
    lower, upper = np.interp([0.025, 0.975], np.cumsum(weights) - weights / 2, values)
    sd = np.sqrt(weights @ (values - mean) ** 2)
    return {"mean": mean, "sd": sd, "lower": lower, "upper": upper}
