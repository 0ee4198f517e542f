"""Find where a smooth log density has its mass, and lay quasi-random points over it."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special
from scipy.stats import qmc

from benchpost.arrays import Floats

BATCHES = 8
# A log scale's left tail is exponential. A t proposal's is heavier, so the weights are bounded.
_DOF = 4.0

LogDensity = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Proposal:
    """Independent t variables, times `root`. Sobol points suit a product of densities."""

    centre: Floats
    root: Floats

    def points(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """Return each batch's points from `start` to `stop`, and their log density."""
        standard = _standard_points(len(self.centre), start, stop)
        log_density = -(_DOF + 1) / 2 * np.log1p(standard**2 / _DOF).sum(axis=1)
        return self.centre + standard @ self.root.T, log_density

    def extremes(self) -> Floats:
        """Return, for each coordinate, the points beyond which one draw in a thousand lies."""
        reach = np.diag(special.stdtrit(_DOF, 0.9995) * np.linalg.norm(self.root, axis=1))
        return self.centre + np.vstack([reach, -reach])

    def matched(self, points: Floats, weights: Floats) -> "Proposal":
        """Return the proposal with the moments of weighted points, as far as they are reliable."""
        trust = 1 / (1 + 4 * len(self.centre) * (weights**2).sum())
        centre = trust * weights @ points + (1 - trust) * self.centre
        offsets = points - centre
        covariance = trust * (offsets.T * weights) @ offsets + (1 - trust) * self.root @ self.root.T
        return Proposal(centre, np.linalg.cholesky(covariance))


@lru_cache(maxsize=64)
def _standard_points(dimensions: int, start: int, stop: int) -> Floats:
    # The scrambling is fixed, so the integral is a function of the data alone.
    sequences = [qmc.Sobol(dimensions, rng=batch).random(stop) for batch in range(BATCHES)]
    uniform = np.concatenate([sequence[start:] for sequence in sequences]).clip(1e-12, 1 - 1e-12)
    return special.stdtrit(_DOF, uniform)


def laplace(log_density: LogDensity, start: Floats) -> Proposal:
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
    return Proposal(point, np.linalg.cholesky(covariance))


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
