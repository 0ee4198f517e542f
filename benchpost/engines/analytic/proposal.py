"""Find where a smooth log density has its mass, and lay quasi-random points over it."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import interpolate, special
from scipy.stats import qmc

from benchpost.basics.arrays import Floats

BATCHES = 8
# Tails heavier than the straightened density's keep the weights bounded.
_DOF = 6.0
# Where each coordinate's density is probed, in sds from the mode. A log scale's left tail is long.
_PROBES = np.array([-24, -15, -10, -6.5, -4, -2.5, -1.2, 0, 1.2, 2.5, 4.5, 8])
_SCORES = np.r_[-1000, np.linspace(-3.5, 3.5, 29), 1000]

LogDensity = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Mode:
    """Where the density peaks, and the covariance that its curvature there implies."""

    centre: Floats
    covariance: Floats

    @property
    def sds(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def extremes(self) -> Floats:
        """Return, for each coordinate, the points beyond which hardly a draw lies."""
        return self.centre + 8.6 * np.vstack([np.diag(self.sds), -np.diag(self.sds)])


@dataclass(frozen=True)
class Proposal:
    """Independent t variables, times `root`, give a score for each coordinate.

    `knots` holds each coordinate's values at `_SCORES`, and so gives it its own skew and tails.
    """

    centre: Floats
    root: Floats
    knots: Floats

    @classmethod
    def around(cls, mode: Mode, log_density: LogDensity) -> "Proposal":
        """Return a proposal whose scores make the density normal along each axis of the `mode`."""
        sds, count = mode.sds, len(mode.centre)
        probes = mode.centre + np.kron(np.diag(sds), _PROBES[:, None])
        # With the other coordinates held still, the density is narrower than its margin.
        narrowing = np.diag(np.linalg.inv(mode.covariance)) * sds**2
        heights = log_density(probes).reshape(count, -1) / narrowing[:, None]
        knots = mode.centre[:, None] + sds[:, None] * np.array([_quantiles(h) for h in heights])
        return cls(np.zeros(count), np.linalg.cholesky(mode.covariance) / sds[:, None], knots)

    def points(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """Return each batch's points from `start` to `stop`, and their log density."""
        standard = _standard_points(len(self.centre), start, stop)
        log_density = -(_DOF + 1) / 2 * np.log1p(standard**2 / _DOF).sum(axis=1)
        scores, axes = self.centre + standard @ self.root.T, np.arange(len(self.centre))
        at = np.searchsorted(_SCORES[1:-1], scores)
        slopes = (np.diff(self.knots) / np.diff(_SCORES))[axes, at]
        points = self.knots[axes, at] + slopes * (scores - _SCORES[at])
        return points, log_density - np.log(slopes).sum(axis=1)

    def matched(self, points: Floats, weights: Floats) -> "Proposal":
        """Return the proposal with the moments of weighted points, as far as they are reliable."""
        pairs = zip(points.T, self.knots, strict=True)
        scores = np.column_stack([np.interp(values, knots, _SCORES) for values, knots in pairs])
        trust = 1 / (1 + 4 * len(self.centre) * (weights**2).sum())
        centre = trust * weights @ scores + (1 - trust) * self.centre
        offsets = scores - centre
        covariance = trust * (offsets.T * weights) @ offsets + (1 - trust) * self.root @ self.root.T
        return Proposal(centre, np.linalg.cholesky(covariance), self.knots)


def _quantiles(heights: Floats) -> Floats:
    """Return the values at normal `_SCORES` of a variable with these log densities at `_PROBES`."""
    # The signed root of the fall from the top is nearly straight, so few probes give it well.
    fall = np.sqrt((heights.max() - heights).clip(max=200))
    fall *= np.sign(_PROBES - _PROBES[heights.argmax()])
    edges = np.linspace(_PROBES[0], _PROBES[-1], 641)
    masses = np.exp(-(interpolate.PchipInterpolator(_PROBES, fall)(edges[1:] - 0.025) ** 2))
    inner = np.interp(special.ndtr(_SCORES[1:-1]), np.r_[0, masses.cumsum()] / masses.sum(), edges)
    first, last = np.maximum(np.diff(inner) / np.diff(_SCORES[1:-1]), 1)[[0, -1]]
    beyond = _SCORES[-1] - _SCORES[-2]
    return np.r_[inner[0] - first * beyond, inner, inner[-1] + last * beyond]


@lru_cache(maxsize=64)
def _standard_points(dimensions: int, start: int, stop: int) -> Floats:
    # The scrambling is fixed, so the integral is a function of the data alone.
    sequences = [qmc.Sobol(dimensions, rng=batch).random(stop) for batch in range(BATCHES)]
    uniform = np.concatenate([sequence[start:] for sequence in sequences]).clip(1e-12, 1 - 1e-12)
    return special.stdtrit(_DOF, uniform)


def laplace(log_density: LogDensity, start: Floats) -> Mode:
    """Climb to a mode by damped Newton steps, and return the curvature there."""
    point = start
    lengths = np.array([2, 1, 0.5, 0.1, 0.01])
    for _ in range(60):
        value, gradient, hessian = _derivatives(log_density, point)
        values, vectors = np.linalg.eigh(-hessian)
        covariance = (vectors / np.maximum(np.abs(values), 0.1)) @ vectors.T
        step = covariance @ gradient
        if gradient @ step < 0.02:
            break
        trials = point + lengths[:, None] * step * min(1, 2 / np.abs(step).max())
        heights = log_density(trials)
        if not heights.max() > value:
            break
        point = trials[heights.argmax()]
    return Mode(point, covariance)


def _derivatives(log_density: LogDensity, point: Floats) -> tuple[float, Floats, Floats]:
    count, width = len(point), 1e-2
    axes = np.eye(count) * width
    pairs = list(itertools.combinations(range(count), 2))
    offsets = np.array([*axes, *(axes[i] + axes[j] for i, j in pairs)])
    values = log_density(point + np.vstack([np.zeros(count), offsets, -offsets]))
    ahead, behind = values[1:].reshape(2, -1)
    bends = (ahead + behind - 2 * values[0]) / width**2
    hessian = np.diag(bends[:count])
    for (i, j), bend in zip(pairs, bends[count:], strict=True):
        hessian[i, j] = hessian[j, i] = (bend - bends[i] - bends[j]) / 2
    return float(values[0]), (ahead - behind)[:count] / (2 * width), hessian
