"""The drop that the user would roll back for, on the gap's scale."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from benchpost.basics.amounts import Amount
from benchpost.basics.errors import InputError, unknown
from benchpost.caveats import Caveat
from benchpost.measuring.pair import Pair
from benchpost.options.checks import unused


@dataclass(frozen=True)
class Margins:
    """`special` maps a workload's name, or a pattern with `*`, to its own margin."""

    default: Amount
    special: dict[str, Amount]

    @classmethod
    def parse(cls, margin: object, margins: Mapping[str, object] | None) -> "Margins":
        if margin is None:
            raise InputError(
                "A gate needs a margin: the drop that you would roll back for.\n"
                "Pass --margin 0.02 in the score's units, or --margin 5% of the baseline."
            )
        special = {name: Amount.parse(name, size, True) for name, size in (margins or {}).items()}
        return cls(Amount.parse("margin", margin, True), special)

    def unused(self, workloads: Sequence[str]) -> list[Caveat]:
        """Refuse a pattern that matches nothing, and name one that others override throughout."""
        for pattern in self.special:
            if not any(_matches(name, pattern) for name in workloads):
                raise unknown("workload", pattern, workloads, "margins")
        deciding = {pattern for name in workloads for pattern in self._closest(name)}
        return [
            unused(f"The margin for {pattern}", "each workload that it matches has a closer one")
            for pattern in self.special
            if pattern not in deciding
        ]

    def of(self, workload: str | None) -> list[Amount]:
        """Return the margins that apply to a workload. Of several, the strictest is to hold."""
        return [self.special[pattern] for pattern in self._closest(workload)] or [self.default]

    def strictest(self, workload: str | None, pair: Pair, level: float | None) -> tuple[float, str]:
        """Return the margin that holds for a workload: on the gap's scale, and as it was stated."""
        sizes = {str(drop): on_gap_scale(drop, pair, level) for drop in self.of(workload)}
        stated = min(sizes, key=sizes.__getitem__)
        return sizes[stated], stated

    def _closest(self, workload: str | None) -> list[str]:
        """Return the matching patterns of which no other is a special case."""
        if workload is None or workload in self.special:
            return [workload] if workload else []
        found = [pattern for pattern in self.special if _matches(workload, pattern)]
        return [
            one
            for one in found
            if not any(_matches(other, one) and not _matches(one, other) for other in found)
        ]


def _matches(name: str, pattern: str) -> bool:
    # Benchmarks' names are full of brackets, so only * is special.
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))


def on_gap_scale(drop: Amount, pair: Pair, baseline: float | None) -> float:
    """Return the size of a gap that is `drop` worse than the `baseline` level."""
    pair.check_amount(drop)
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
