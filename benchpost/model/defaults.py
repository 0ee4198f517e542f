"""Default priors. They follow the data's units, so seconds and milliseconds give one answer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchpost.basics.arrays import Floats, root_mean_square
from benchpost.measuring.cells import Measured
from benchpost.measuring.gaps import Gaps
from benchpost.measuring.training import TrainedGaps, contrast_of
from benchpost.model.least_squares import EXACT
from benchpost.model.priors import Prior
from benchpost.model.scale_prior import SCALE_DOF

# Two or three levels often agree by luck, and then the gaps' sd understates their factor's scale.
# docs/evidence.md shows what these widths gain in coverage, and what they cost.
_SCALE_WIDTHS = (2.7, 1.35, 0.9)
_FEW_CELLS = 5


def scale_width(spread: float, scales: int) -> float:
    return _SCALE_WIDTHS[min(max(scales, 1), len(_SCALE_WIDTHS)) - 1] * spread


def scale_prior(spread: float, scales: int) -> Prior:
    """Return the prior of each of several `scales` that together make up `spread`."""
    return Prior("HalfStudentT", nu=SCALE_DOF, sigma=scale_width(spread, scales))


def scales_in(table: Measured) -> int:
    """Count the factors that the table varies, and their interaction."""
    varied = int((table.labels.nunique() > 1).sum())
    # The scatter of training runs, and its error, make up much of the spread of their gaps.
    trained = isinstance(table, TrainedGaps) and table.measurement.source == "replicates"
    return varied + (varied > 1) + 2 * (trained and len(table.labels) >= _FEW_CELLS)


@dataclass(frozen=True)
class Defaults:
    """`width` is the sd of a wide prior on a gap; `spread` is how much the gaps vary.

    `size` is their root mean square, or their noise if that is larger.
    """

    width: float
    spread: float
    size: float
    scales: int

    @classmethod
    def of(cls, gaps: Gaps, noise: Floats) -> "Defaults":
        size = root_mean_square(gaps.values)
        # Gaps can be small by luck. A prior narrower than their noise would turn that into
        # certainty.
        noise_sd = float(np.sqrt(noise.mean() + gaps.luck.sd**2))
        spread = float(np.std(gaps.values, ddof=1)) if len(gaps.values) > 1 else 0.0
        spread = max(spread if spread > EXACT * size else 0.0, noise_sd) or size
        spread = spread or float(np.sqrt(gaps.rounding_variance().mean()))
        pair = gaps.pair
        if pair.gap_scale == "log-ratio":
            least = 1.0
        else:
            least = 0.0 if pair.side is None else float(np.std(pair.values, ddof=1))
        # Luck and extrapolation shift every gap alike, so the gaps do not show how far.
        least *= 4 if contrast_of(gaps) else 1
        size = max(size, noise_sd) or spread
        return cls(max(2.5 * size, least), spread, size, scales_in(gaps))

    @cached_property
    def gap_prior(self) -> Prior:
        return Prior("Normal", mu=0, sigma=self.width)

    def slope_prior(self, column: Floats) -> Prior:
        """Return a prior that lets a descriptor explain a whole gap across its range."""
        size = float(np.std(column)) if np.ptp(column) > 0 else abs(float(column[0]))
        return Prior("Normal", mu=0, sigma=self.width / (size or 1.0))

    @cached_property
    def scale_prior(self) -> Prior:
        return scale_prior(self.spread, self.scales)
