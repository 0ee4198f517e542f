"""Read the evidence against a margin."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from benchpost.basics.estimate import POWER
from benchpost.questions.gate.evidence import Evidence, ItemEvidence
from benchpost.questions.gate.result import Decision, Needed
from benchpost.questions.gate.samples import is_realistic, student_mde, units_to_clear

# Worst first. Several verdicts together give the earliest of them.
VERDICTS = (
    "regression",
    "likely-regression",
    "not-identified",
    "inconclusive",
    "within-noise",
    "no-losses",
    "pass",
)
PASSING = ("pass", "no-losses", "within-noise")
_FEWEST_RUNS = 3
_D = TypeVar("_D", bound=Decision)


@dataclass(frozen=True)
class Rule:
    """`sign` is that of a better gap, and `tests` is how many gaps could each block the release."""

    interval: float
    sign: int
    tests: int
    identified: bool

    def verdict(self, evidence: Evidence, margin: float) -> str:
        if not self.identified:
            return "not-identified"
        if evidence.void:
            return "inconclusive"
        # An exact count that lands on the margin is not beyond it.
        margin += 1e-12 * (not evidence.total_sd and not isinstance(evidence, ItemEvidence))
        if min(self.sign * end for end in evidence.ends(self.interval)) > -margin:
            return "pass"
        if evidence.shows_no_losses:
            return "no-losses"
        # Every gap must pass, so passing needs no correction. Any one can block, so blocking does.
        corrected = evidence.ends(1 - (1 - self.interval) / self.tests)
        return "regression" if max(self.sign * e for e in corrected) < -margin else "inconclusive"

    def decide(self, evidence: Evidence, margin: float, stated: str) -> Decision:
        verdict, gap = self.verdict(evidence, margin), evidence.estimate(self.interval)
        mde = student_mde(gap.sd, evidence.dof, evidence.level(self.interval), POWER)
        width = gap.upper - gap.lower
        # Gaps without spread would claim to detect anything.
        mde = mde if mde >= 1e-9 * width else width / 2
        unsettled = verdict == "inconclusive" and not evidence.void and math.isfinite(gap.sd)
        needed = self._needed(evidence, margin, mde) if unsettled else None
        return Decision(stated, verdict, margin, evidence.n, evidence.unit, gap, mde, needed)

    def _needed(self, evidence: Evidence, margin: float, mde: float) -> Needed:
        """Return the sample that would settle it, if the gap stays where it is."""
        passing = self.sign * evidence.mean > -margin
        interval = self.interval if passing else 1 - (1 - self.interval) / self.tests
        start = max(evidence.n + 1, _FEWEST_RUNS)
        n = units_to_clear(evidence, -self.sign * margin, interval, start=start)
        unit, has = evidence.unit, evidence.n
        if isinstance(evidence, ItemEvidence) and evidence.clusters > 1:
            unit, has = "workload", evidence.clusters
            n = n and math.ceil(n * has / evidence.n)
        # That margin would pass this gap, and most harmless changes.
        resolvable = float(max(mde, *(-self.sign * end for end in evidence.ends(self.interval))))
        outcome = "pass" if passing else "regression"
        return Needed(n, n and n - has, unit, outcome, is_realistic(n, has, unit), resolvable)


def worst(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=VERDICTS.index)


def worst_first(decisions: Iterable[_D], sign: int) -> list[_D]:
    def headroom(one: Decision) -> float:
        if one.gap is None or one.margin is None:
            return -math.inf
        return (sign * one.gap.mean + one.margin) / (one.margin or 1.0)

    return sorted(decisions, key=lambda one: (VERDICTS.index(one.verdict), headroom(one)))
