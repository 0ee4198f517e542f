"""The one error that users see, and the checks that raise it most often."""

import difflib
import math
from collections.abc import Sequence
from contextvars import ContextVar
from numbers import Real
from typing import cast

from benchpost.basics.wording import listing, quote

# Messages are written with flags. Outside the command line, those become keywords.
IN_SHELL: ContextVar[bool] = ContextVar("in_shell", default=False)
NO_MEMORY = (
    "There is not enough memory for this much data.\nAllow more memory, or pass fewer rows, "
    "columns or machines. If it was sampling, try --engine analytic."
)


class InputError(ValueError):
    """Data, a model or an argument that benchpost cannot use. The message says how to fix it."""


class Unchosen(InputError):
    """The data hold no one metric to read by default."""


def unknown(kind: str, name: object, choices: Sequence[str], place: str = "") -> InputError:
    """Return the error for a name that is not among `choices`."""
    by_lower = {choice.lower(): choice for choice in choices[:5000]}
    close = difflib.get_close_matches(str(name).lower(), by_lower, n=1)
    hint = f" Did you mean {quote(by_lower[close[0]])}?" if close else ""
    start = f"{place}: unknown" if place else "Unknown"
    valid = listing(map(quote, choices[:50]), 50, len(choices)) or "none"
    return InputError(f"{start} {kind} {quote(name)}.{hint}\nValid choices: {valid}.")


def check_choice(kind: str, name: object, choices: Sequence[str], place: str = "") -> None:
    if not isinstance(name, str) or name not in choices:
        raise unknown(kind, name, choices, place)


def check_number(
    name: str, value: object, above: float = -math.inf, below: float = math.inf
) -> float:
    """Return `value` as a float, if it is a number strictly between the bounds."""
    if (
        isinstance(value, Real)
        and not isinstance(value, bool)
        and max(above, -1e308) < cast(float, value) < min(below, 1e308)
    ):
        return float(value)
    bounds = [
        f"{word} {at:g}" for word, at in (("above", above), ("below", below)) if abs(at) < 1e300
    ]
    wanted = f"a number {' and '.join(bounds)}" if bounds else "a finite number"
    raise InputError(f"{name} must be {wanted}, not {value!r}.")


def check_count(name: str, value: object, least: int, most: int) -> int:
    """Return `value` as an int, if it is a whole number within the bounds."""
    number = (
        cast(float, value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    )
    if least <= number <= most and number == int(number):
        return int(number)
    raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
