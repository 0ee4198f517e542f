"""What a sample can detect, and how large a sample would settle a question."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.basics.estimate import POWER

if TYPE_CHECKING:
    from benchpost.questions.gate.evidence import Evidence

# Adding to a sample until its fixed interval settles multiplies the false verdicts.
VALIDLY = "a fresh sample of a size fixed beforehand, or --sequential from the first look"
MOST_UNITS = 10**9
# A sample is realistic up to this size, or up to this multiple of the one at hand. Runs are paid
# for in every job, while items and workloads are collected once.
_REALISTIC = {"run": (100, 2), "item": (1000, 10), "workload": (100, 10)}


def normal_mde(sd: float, interval: float, power: float) -> float:
    """Return the minimum detectable effect of an estimate with standard error `sd`."""
    return float(special.ndtri((1 + interval) / 2) + special.ndtri(power)) * sd


def student_mde(sd: float, dof: float, interval: float, power: float) -> float:
    """Return the same for a t test, from the noncentral t distribution."""
    if interval == 1:
        return math.inf
    if dof > 1e6:
        return normal_mde(sd, interval, power)
    critical = special.stdtrit(dof, (1 + interval) / 2)
    return float(special.nctdtrinc(dof, 1 - power, critical)) * sd


def student_power(effect: float, sd: Floats, dof: Floats, interval: float) -> Floats:
    """Return the chance that a t test detects `effect`, with its true sign."""
    critical = special.stdtrit(dof, (1 + interval) / 2)
    return 1 - np.nan_to_num(special.nctdtr(dof, effect / sd, critical))


def is_realistic(n: int | None, has: int, unit: str) -> bool:
    size, multiple = _REALISTIC[unit]
    return n is not None and n <= max(size, multiple * has)


def smallest(enough: Callable[[int], Any], start: int) -> int | None:
    """Return the first count from `start` that is `enough`, if there is one within reason."""
    low, high = start - 1, start
    while not enough(high):
        if high > MOST_UNITS:
            return None
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def units_to_clear(
    evidence: "Evidence", edge: float, interval: float, power: float = POWER, start: int = 2
) -> int | None:
    """Return the size at which, with this `power`, the interval would lie clear of `edge`."""

    def enough(n: int) -> bool:
        growth = n / evidence.n
        lower, upper = evidence.ends(interval, growth)
        luck = special.ndtri(power) * evidence.sd_at(growth)
        return bool(lower - luck > edge or upper + luck < edge)

    return None if math.isclose(evidence.mean, edge) else smallest(enough, start)
