"""The drop that the user would roll back for, on the gap's scale."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from benchpost.errors import InputError, unknown
from benchpost.scores.amounts import Amount
from benchpost.scores.pair import Pair


@dataclass(frozen=True)
class Margins:
    """`special` maps a workload's name, or a pattern with `*`, to its own margin."""

    default: Amount
    special: dict[str, Amount]

    @classmethod
    def parse(cls, margin: object, margins: object) -> "Margins":
        if margin is None:
            raise InputError(
                "A gate needs a margin: the drop that you would roll back for.\n"
                "Pass --margin 0.02 in the score's units, or --margin 5% of the baseline."
            )
        if not isinstance(margins, Mapping | None):
            raise InputError(f"margins must map workloads to their margins, not {margins!r}.")
        special = {
            str(name): Amount.parse(f"margin of {name}", value)
            for name, value in (margins or {}).items()
        }
        return cls(Amount.parse("margin", margin), special)

    def check_names(self, workloads: Sequence[str]) -> None:
        for pattern in self.special:
            if not any(_matches(name, pattern) for name in workloads):
                raise unknown("workload", pattern, workloads, "margins")

    def of(self, workload: str | None) -> Amount:
        if workload in self.special:
            return self.special[workload]
        found = (size for key, size in self.special.items() if workload and _matches(workload, key))
        return next(found, self.default)


def _matches(name: str, pattern: str) -> bool:
    # Benchmarks' names are full of brackets, so only * is special.
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))


def on_gap_scale(drop: Amount, pair: Pair, baseline: float | None) -> float:
    """Return the size of a gap that is `drop` worse than the `baseline` level."""
    log = pair.gap_scale == "log-ratio"
    if drop.relative == log:
        size = drop.size
    elif baseline is None:
        way = "such as 5%" if log else "in the score's units"
        raise InputError(f"Ready gaps have no baseline to set {drop} against.\nGive a size {way}.")
    else:
        size = drop.size / math.exp(baseline) if log else drop.size * abs(baseline)
    if not log:
        return size
    if pair.better == "lower":
        return math.log1p(size)
    if size >= 1:
        raise InputError(
            f"A drop of {drop} would take {pair.baseline}'s score to zero or below, so nothing "
            "could exceed it.\nGive a smaller one, or a share such as 5%."
        )
    return -math.log1p(-size)
