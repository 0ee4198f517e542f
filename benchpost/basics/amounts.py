"""A size that a user states: `0.02` in the score's units, or `2%` of the baseline."""

import re
from dataclasses import dataclass

from benchpost.basics.errors import InputError, check_number

_SECONDS = {"ms": 1e-3, "s": 1, "min": 60, "m": 60, "h": 3600}
_PERIOD = re.compile(rf"(\d+\.?\d*|\.\d+) *({'|'.join(_SECONDS)}) *")


def as_seconds(value: object) -> object:
    """Return text such as `90` or `1h30m` as a number of seconds."""
    if not isinstance(value, str):
        return value
    if _PERIOD.sub("", value).strip():
        return float(value)
    return sum(float(count) * _SECONDS[unit] for count, unit in _PERIOD.findall(value))


@dataclass(frozen=True)
class Amount:
    """`size` is a share of the baseline if `relative`."""

    size: float
    relative: bool

    @classmethod
    def parse(cls, name: str, value: object, zero: bool = False) -> "Amount":
        """Return `value` as an amount above 0, or from 0 up if `zero` is allowed."""
        relative = isinstance(value, str) and value.strip().endswith("%")
        if isinstance(value, str):
            try:
                value = float(value.strip().removesuffix("%"))
            except ValueError:
                raise InputError(f"The {name} must look like 0.02 or 2%, not {value!r}.") from None
        size = 0.0 if zero and value == 0 else check_number(f"The {name}", value, above=0)
        return cls(size / 100 if relative else size, relative)

    def __str__(self) -> str:
        return f"{100 * self.size:g}%" if self.relative else f"{self.size:g}"
