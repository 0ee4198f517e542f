"""How many calls a tool timed as one sample.

Setup runs once a sample, so the count changes what is measured. But a tool that calibrates the
count changes it with the code's speed, and that is no difference between two experiments.
"""

from collections.abc import Sequence
from typing import NamedTuple

CALLS = "calls_per_sample"
# Calibration evens out the samples' lengths, and noise alone changes a count by less than this.
_COUNT_RATIO, _LENGTH_RATIO = 3, 1.5


class Calls(NamedTuple):
    """A sample of `number` calls took `seconds`.

    If `fixed`, the benchmark chose the count. Calibration would give a length in the `usual` range.
    """

    number: int
    seconds: float
    usual: tuple[float, float]
    fixed: bool = False

    @property
    def unusual(self) -> bool:
        # No sample is shorter than one call.
        return self.seconds < self.usual[0] or (self.number > 1 and self.seconds > self.usual[1])


def differ(runs: Sequence[Calls]) -> bool:
    """Tell whether one benchmark's counts differ by more than calibration explains."""
    counts, lengths = [one.number for one in runs], [one.seconds for one in runs]
    if any(one.fixed for one in runs):
        return min(counts) < max(counts)
    return (
        any(one.unusual for one in runs)
        and max(counts) >= _COUNT_RATIO * min(counts)
        and max(lengths) >= _LENGTH_RATIO * min(lengths)
    )
