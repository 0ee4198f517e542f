"""The joint prior of a problem's unknown scales."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.model.effects import Factor
from benchpost.model.priors import Prior, density

ANCHOR = "cell"
SCALE_DOF = 3.0
_LOG_PEAK = np.log(2 / np.sqrt(SCALE_DOF) / special.beta(0.5, SCALE_DOF / 2))


@dataclass(frozen=True)
class Tie:
    """A scale's prior given the cell scale c: a mixture of two half-t distributions.

    Its width is √((`per_cell` c)² + `least`²), or with the chance `unlike` it is `alone`.
    """

    per_cell: float
    least: float
    alone: float
    unlike: float

    @property
    def chances(self) -> Floats:
        return np.array([1 - self.unlike, self.unlike])

    def widths(self, cell: Floats) -> Floats:
        """Return both widths, of shape (2, ...)."""
        tied = np.hypot(self.per_cell * cell, self.least)
        return np.stack([tied, np.full_like(tied, self.alone)])

    def logpdf(self, scale: Floats, cell: Floats, stretch: float = 1.0) -> Floats:
        widths = self.widths(cell) * stretch
        squares = (scale / widths) ** 2 / SCALE_DOF
        parts = -(SCALE_DOF + 1) / 2 * np.log1p(squares) - np.log(widths) + _LOG_PEAK
        with np.errstate(divide="ignore"):
            first, second = np.log(self.chances)
        return np.logaddexp(first + parts[0], second + parts[1])

    def draw(self, cell: Floats, rng: np.random.Generator) -> Floats:
        width = np.where(rng.random(len(cell)) < self.unlike, self.alone, self.widths(cell)[0])
        return width * np.abs(rng.standard_t(SCALE_DOF, len(cell)))

    def quantiles(self, cell: float, shares: Floats) -> Floats:
        widths = self.widths(np.array(cell))[:, None]
        scales = np.geomspace(widths.min() / 1e3, widths.max() * 1e3, 400)
        below = self.chances @ (2 * special.stdtr(SCALE_DOF, scales / widths) - 1)
        return np.interp(shares, below, scales)

    def __str__(self) -> str:
        start = f"HalfStudentT(nu={SCALE_DOF:g}, sigma="
        tied = f"{start}hypot({self.per_cell:.2g} × cell scale, {self.least:.2g}))"
        return f"{1 - self.unlike:.0%} {tied} + {self.unlike:.0%} {start}{self.alone:.3g})"


@dataclass(frozen=True)
class Ties:
    """The ties that were learned from `source`, by the name of the factor that each is for.

    On one machine there is no hardware scale. They then tie nothing, and only say what to expect.
    """

    source: str
    of: Mapping[str, Tie]


@dataclass(frozen=True, eq=False)
class ScalePrior:
    """The factors' own priors and the `ties`, with every prior `stretch` times as wide.

    What repeats show of a run's luck is evidence, and is never stretched.
    """

    factors: tuple[Factor, ...]
    ties: Ties | None = None
    stretch: float = 1.0

    @property
    def anchor(self) -> int | None:
        return next((k for k, one in enumerate(self.factors) if one.name == ANCHOR), None)

    @property
    def tied(self) -> dict[int, Tie]:
        crossed = {"hardware", ANCHOR} <= {one.name for one in self.factors}
        ties = self.ties.of if self.ties and crossed else {}
        return {k: ties[one.name] for k, one in enumerate(self.factors) if one.name in ties}

    @property
    def own(self) -> dict[int, Prior]:
        """The prior of each unknown scale that is not tied to another."""
        scales, tied = enumerate(factor.scale for factor in self.factors), self.tied
        return {k: scale for k, scale in scales if isinstance(scale, Prior) and k not in tied}

    @property
    def _stretches(self) -> Floats:
        return np.array([1.0 if factor.luck else self.stretch for factor in self.factors])

    def quantiles(self, factor: int, scales: Floats, shares: Floats) -> Floats:
        """Return quantiles of one scale's prior, were the others at `scales`."""
        if factor in self.tied:
            return self.tied[factor].quantiles(float(scales[self.anchor]), shares)
        return density(self.own[factor]).ppf(shares)

    def bounds(self) -> Floats:
        """Return the support of each unknown scale, shape (2, unknown)."""
        ends = [density(f.scale).support() for f in self.factors if isinstance(f.scale, Prior)]
        return np.array(ends, dtype=float).reshape(-1, 2).T * self.stretch

    def parts(self, scales: Floats) -> dict[int, Floats]:
        """Return each unknown scale's log density, for `scales` of shape (points, factors)."""
        found = {
            k: density(p).logpdf((scales / self._stretches)[:, k]) for k, p in self.own.items()
        }
        for k, tie in self.tied.items():
            found[k] = tie.logpdf(scales[:, k], scales[:, self.anchor], self.stretch)
        return found

    def logpdf(self, scales: Floats) -> Floats:
        return sum(self.parts(scales).values(), np.zeros(len(scales)))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Return draws of all scales, shape (count, factors)."""
        known = [f.scale if isinstance(f.scale, float) else np.nan for f in self.factors]
        scales = np.tile(np.array(known, dtype=float), (count, 1))
        for k, prior in self.own.items():
            scales[:, k] = density(prior).ppf(rng.random(count)) * self._stretches[k]
        for k, tie in self.tied.items():
            scales[:, k] = tie.draw(scales[:, self.anchor], rng) * self.stretch
        return scales
