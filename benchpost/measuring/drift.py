"""Timings that creep as they are measured, so that the method which ran later inherits a gap."""

import numpy as np
import pandas as pd
from scipy import special

from benchpost.basics.arrays import Floats, Ints, group_means
from benchpost.basics.wording import count_of
from benchpost.caveats import Caveat
from benchpost.measuring.pair import Pair
from benchpost.reading.words.values import to_numbers

_FEWEST_RUNS = 5


def drift_variance(
    pair: Pair, slot: Ints, values: Floats, when: Floats, cells: int, caveats: list[Caveat]
) -> Floats:
    """Return the variance that a trend within both series adds to each cell's gap.

    `slot` numbers the runs by side and cell, and `when` is their place in the table. Any part of
    the trend, carried from one series to the other, may be in the gap.
    """
    count = np.bincount(slot, minlength=2 * cells).reshape(2, cells)
    if not (enough := count.min(axis=0) >= _FEWEST_RUNS).any():
        return np.zeros(cells)
    middle, cell = group_means(slot, when, 2 * cells), slot % cells
    levels = group_means(slot, values, 2 * cells)
    x, y = when - middle[slot], values - levels[slot]
    xx, xy, yy = (np.bincount(cell, a * b, cells)[enough] for a, b in ((x, x), (x, y), (y, y)))
    runs = count.sum(axis=0)[enough]
    slope, dof = xy / xx, runs - 3
    # Only what chance cannot explain counts, so that steady timings lose nothing.
    chance = special.stdtrit(dof, 0.999) ** 2 * (yy - slope * xy) / dof / xx
    offset = (middle[cells:] - middle[:cells])[enough]
    apart = np.minimum(np.abs(offset), np.sqrt(12 * xx / runs))
    carried = np.zeros(cells)
    size = np.sqrt(np.maximum(slope**2 - chance, 0)) * apart
    # A trend against the gap cannot have caused it. It matters as far as it could hide more.
    gap = np.diff(levels.reshape(2, cells), axis=0)[0, enough]
    against = np.minimum(gap * np.sign(slope * offset), 0)
    carried[enough] = np.maximum(size + against, 0)
    if not carried.any() or _is_sorted(pair, slot, values):
        return np.zeros(cells)
    scatter = np.zeros(cells)
    scatter[enough] = np.sqrt(np.maximum(yy - slope * xy, 0) / dof)
    if (notable := carried > scatter).any():
        most = (
            f"{np.expm1(carried.max()):.1%}"
            if pair.gap_scale == "log-ratio"
            else f"{carried.max():.2g}"
        )
        message = (
            f"The scores drift from run to run on {count_of(int(notable.sum()), 'cell')}, by up to "
            f"{most} between the methods' turns, as on a machine that warms up. The interval "
            "allows for that. Warm up first, or run the methods in turn, and keep the rows in the "
            "order of the runs."
        )
        caveats.append(Caveat("drift", message))
    return carried**2 / 3


def _is_sorted(pair: Pair, slot: Ints, values: Floats) -> bool:
    """Tell a table that was sorted by its scores from one whose runs say that they are in order."""
    frame = pair.scores.frame
    if pair.scores._tool or len(values) != len(frame):
        return False
    if "replicate" in frame:
        runs = pd.Series(to_numbers(frame["replicate"]).values)
        if runs.groupby(slot).diff().min() > 0:
            return False
    steps = pd.Series(values).groupby(slot).diff()
    return bool(steps.min() >= 0 or steps.max() <= 0)
