"""The joint prior of a problem's unknown scales."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from benchpost.arrays import Floats
from benchpost.model.priors import Prior, density
from benchpost.model.problem import Problem


@dataclass(frozen=True)
class ScalePrior:
    """The declared prior, with every scale `stretch` times as large."""

    problem: Problem
    stretch: float = 1.0

    @property
    def own(self) -> dict[int, Prior]:
        """The factors whose scale has a prior of its own."""
        scales = (factor.scale for factor in self.problem.factors)
        return {k: scale for k, scale in enumerate(scales) if isinstance(scale, Prior)}

    def bounds(self) -> Floats:
        """Return the support of each unknown scale, shape (2, unknown)."""
        own = self.own
        ends = [
            density(own[k]).support() if k in own else (0, np.inf) for k in self.problem.unknown
        ]
        return np.array(ends, dtype=float).reshape(-1, 2).T * self.stretch

    def logpdf(self, scales: Floats) -> Floats:
        """Return the log density, up to a constant, at `scales` of shape (points, factors)."""
        scales = scales / self.stretch
        total = np.zeros(len(scales))
        for k, prior in self.own.items():
            total += density(prior).logpdf(scales[:, k])
        if shared := self.problem.shared:
            # The sphere of radius r has an area proportional to r^(K-1).
            radius = np.linalg.norm(scales[:, shared], axis=1)
            total += density(self.problem.total).logpdf(radius) - (len(shared) - 1) * np.log(radius)
        return total

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Return draws of all scales, shape (count, factors)."""
        problem = self.problem
        scales = problem.all_scales(np.zeros((count, len(problem.unknown))))
        for k, prior in self.own.items():
            scales[:, k] = density(prior).ppf(rng.random(count))
        if problem.shared:
            direction = np.abs(rng.standard_normal((count, len(problem.shared))))
            radius = density(problem.total).ppf(rng.random(count))
            scales[:, problem.shared] = (
                direction * (radius / np.linalg.norm(direction, axis=1))[:, None]
            )
        return scales

    def shared_sd(self) -> float:
        """Return the prior sd of each scale that shares the total."""
        count, total = len(self.problem.shared), density(self.problem.total)
        mean, variance = total.stats("mv")  # type: ignore[attr-defined]
        share = np.exp(special.gammaln(count / 2) - special.gammaln((count + 1) / 2)) / np.sqrt(
            np.pi
        )
        return float(np.sqrt((variance + mean**2) / count - (mean * share) ** 2))
