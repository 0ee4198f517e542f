"""Numbers with as many digits as their uncertainty earns."""

import math

from benchpost.basics.estimate import FullEstimate


def significant(value: float, digits: int = 3, trim: bool = False) -> str:
    """`trim` drops trailing zeros, for a round number that the user chose."""
    if value == 0:
        return "0"
    rounded = float(f"{value:.{digits - 1}e}")
    text = _fixed(value, digits - 1 - _magnitude(rounded))
    return text.rstrip("0").rstrip(".") if trim and "." in text and "e" not in text else text


def value(number: float | None, digits: int = 2) -> str:
    """Write a value of a descriptor, such as a size."""
    return "?" if number is None else significant(number, digits, trim=True)


def alike(values: list[float], spread: float) -> list[str]:
    """Write `values` to the decimal that shows `spread` with two digits."""
    size = max(map(abs, values))
    if not spread > 0 or not size:
        return [significant(value) for value in values]
    decimals = min(1 - _magnitude(spread), 8 - _magnitude(size))
    return [_fixed(value, max(decimals, 1 - _magnitude(size))) for value in values]


def estimate_figures(estimate: FullEstimate) -> list[str]:
    """Write an estimate's mean and ends to the precision of its sd."""
    return alike([estimate.mean, estimate.lower, estimate.upper], estimate.sd)


def percent(share: float) -> str:
    """Never round to certainty, which no posterior has."""
    if share < 0.0005:
        return "<0.1%"
    if share >= 0.9995:
        return ">99.9%"
    return f"{share:.1%}" if min(share, 1 - share) < 0.02 else f"{share:.0%}"


def level(interval: float) -> str:
    return f"{100 * interval:g}%"


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _fixed(value: float, decimals: int) -> str:
    rounded = round(value, decimals) + 0.0
    if rounded and (abs(rounded) >= 1e9 or abs(rounded) < 1e-5):
        return f"{rounded:.{max(decimals + _magnitude(rounded), 0)}e}"
    return f"{rounded:,.{max(decimals, 0)}f}" if rounded or decimals < 7 else "0"
