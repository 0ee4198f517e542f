"""The joint prior of a problem's unknown scales."""

from dataclasses import dataclass

import numpy as np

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
        """The prior of each factor whose scale is unknown."""
        scales = (factor.scale for factor in self.problem.factors)
        return {k: scale for k, scale in enumerate(scales) if isinstance(scale, Prior)}

    def bounds(self) -> Floats:
        """Return the support of each unknown scale, shape (2, unknown)."""
        ends = [density(prior).support() for prior in self.own.values()]
        return np.array(ends, dtype=float).reshape(-1, 2).T * self.stretch

    def logpdf(self, scales: Floats) -> Floats:
        """Return the log density, up to a constant, at `scales` of shape (points, factors)."""
        scales = scales / self.stretch
        total = np.zeros(len(scales))
        for k, prior in self.own.items():
            total += density(prior).logpdf(scales[:, k])
        return total

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Return draws of all scales, shape (count, factors)."""
        problem = self.problem
        scales = problem.all_scales(np.zeros((count, len(problem.unknown))))
        for k, prior in self.own.items():
            scales[:, k] = density(prior).ppf(rng.random(count))
        return scales
