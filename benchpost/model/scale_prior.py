"""The joint prior of a problem's unknown scales."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from benchpost.arrays import Floats
from benchpost.model.effects import Factor
from benchpost.model.priors import Prior, density


@dataclass(frozen=True, eq=False)
class Ratios:
    """Ties the scales of the factors `tied` to that of the factor `anchor`.

    log(scale / anchor's scale) is multivariate Student's t, with `centre` and the shape matrix
    `root` `root`', where `root` is lower triangular. A tied factor's own prior is only for show.
    """

    tied: tuple[int, ...]
    anchor: int
    centre: Floats
    root: Floats
    nu: float

    def logpdf(self, scales: Floats) -> Floats:
        logs = np.log(scales[:, self.tied])
        offsets = logs - np.log(scales[:, [self.anchor]]) - self.centre
        squares = (linalg.solve_triangular(self.root, offsets.T, lower=True) ** 2).sum(axis=0)
        return -(self.nu + len(self.tied)) / 2 * np.log1p(squares / self.nu) - logs.sum(axis=1)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        normal = rng.standard_normal((count, len(self.tied))) @ self.root.T
        return np.exp(self.centre + normal * np.sqrt(self.nu / rng.chisquare(self.nu, (count, 1))))


@dataclass(frozen=True, eq=False)
class ScalePrior:
    """The factors' own priors and the `ratios`, with every scale `stretch` times as large."""

    factors: tuple[Factor, ...]
    ratios: Ratios | None = None
    stretch: float = 1.0

    @property
    def own(self) -> dict[int, Prior]:
        """The prior of each unknown scale that is not tied to another."""
        tied = self.ratios.tied if self.ratios else ()
        scales = enumerate(factor.scale for factor in self.factors)
        return {k: scale for k, scale in scales if isinstance(scale, Prior) and k not in tied}

    def bounds(self) -> Floats:
        """Return the support of each unknown scale, shape (2, unknown)."""
        ends = [
            density(factor.scale).support() if k in self.own else (0, np.inf)
            for k, factor in enumerate(self.factors)
            if isinstance(factor.scale, Prior)
        ]
        return np.array(ends, dtype=float).reshape(-1, 2).T * self.stretch

    def logpdf(self, scales: Floats) -> Floats:
        """Return the log density, up to a constant, at `scales` of shape (points, factors)."""
        total = self.ratios.logpdf(scales) if self.ratios else np.zeros(len(scales))
        for k, prior in self.own.items():
            total += density(prior).logpdf(scales[:, k] / self.stretch)
        return total

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Return draws of all scales, shape (count, factors)."""
        known = [f.scale if isinstance(f.scale, float) else np.nan for f in self.factors]
        scales = np.tile(np.array(known, dtype=float), (count, 1))
        for k, prior in self.own.items():
            scales[:, k] = density(prior).ppf(rng.random(count)) * self.stretch
        if ratios := self.ratios:
            scales[:, ratios.tied] = scales[:, [ratios.anchor]] * ratios.draw(count, rng)
        return scales
