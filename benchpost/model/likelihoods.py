"""The likelihoods that have no closed form.

Their formulas use only arithmetic, so they serve NumPy's arrays and PyTensor's alike.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.measuring.outcomes import Outcomes

_SHARPNESS = 16


@dataclass(frozen=True)
class HeavyTails:
    """Student's t for the noise, and for every effect but the shift of a whole run."""

    nu: float


@dataclass(frozen=True, eq=False)
class PassFail:
    """Binomial counts, given each cell's gap and one more number, its `level`.

    For totals the level is the mean of the methods' log odds. For paired items it sets how often
    they disagree beyond what the gap forces, and so stands for all that the items' effects do.
    Any gap goes with any level, so the effects stay in accuracy points.
    """

    outcomes: Outcomes

    def bounded(self, gap: Any) -> Any:
        """Bend gaps into ±top. Up to 80% of that they change by under 0.2%."""
        return gap / (1 + (gap / self.outcomes.top) ** _SHARPNESS) ** (1 / _SHARPNESS)

    def slope(self, gap: Any) -> Any:
        """Return `bounded`'s slope. As a weight, it stops prior mass piling up at ±top."""
        return (1 + (gap / self.outcomes.top) ** _SHARPNESS) ** (-1 - 1 / _SHARPNESS)

    def chances(self, gap: Any, share: Any) -> tuple[Any, Any]:
        """Return the chance of a baseline's hit and of a candidate's. `share` is expit(level)."""
        half = self.bounded(gap) / self.outcomes.top / 2
        if self.outcomes.paired:
            middle = (half**2 + (0.25 - half**2) * share**2) ** 0.5
        else:
            q = share**2 / (share**2 + (1 - share) ** 2)
            middle = (q + (1 - 2 * q) * half**2) / (
                q + (q * (1 - q) + ((1 - 2 * q) * half) ** 2) ** 0.5
            )
        return middle - half, middle + half

    def rough_levels(self) -> tuple[Floats, Floats]:
        """Return an estimate of each cell's level from its own counts, and its variance."""
        hits, trials = self.outcomes.hits + 0.5, self.outcomes.trials + 1.5
        if not self.outcomes.paired:
            return special.logit(hits / trials).mean(axis=0), (trials / hits / (trials - hits)).sum(
                axis=0
            ) / 4
        chances = hits / trials
        share = np.sqrt(4 * chances.prod(axis=0) / (1 - (chances[1] - chances[0]) ** 2)).clip(
            max=0.95
        )
        return special.logit(share), (1 / hits).sum(axis=0) / 4 / (1 - share)

    def draw_gaps(self, gaps: Floats, levels: Floats, rng: np.random.Generator) -> Floats:
        """Return measured gaps, given true ones: all of shape (cells, draws)."""
        first, second = np.clip(self.chances(gaps, special.expit(levels)), 0, 1)
        trials = self.outcomes.trials.astype(int)[..., None]
        hits = rng.binomial(trials[0], first)
        if self.outcomes.paired:
            others = rng.binomial(trials[1] - hits, (second / (1 - first + 1e-300)).clip(0, 1))
        else:
            others = rng.binomial(trials[1], second)
        return self.outcomes.top * (others / trials[1] - hits / trials[0])
