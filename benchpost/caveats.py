"""Warnings as data: every stage attaches them to its result, and reports print them."""

from dataclasses import dataclass

# Reports put these before the answer.
UNLIKE, RANGE_OF_TWO = "unlike-workloads", "range-of-two"


@dataclass(frozen=True)
class Caveat:
    """A reason to read a result with care. `code` is stable; `message` says what would fix it."""

    code: str
    message: str
