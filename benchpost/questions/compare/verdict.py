"""Read an interval as a verdict."""

from dataclasses import dataclass

from benchpost.basics.estimate import Estimate
from benchpost.engines.mixture import Mixture
from benchpost.measuring.gaps import Gaps


@dataclass(frozen=True)
class Question:
    """The interval's level, the sign of a better gap, and the gap that is too small to matter."""

    interval: float
    sign: int
    equivalence: float | None

    @classmethod
    def of(cls, gaps: Gaps, interval: float, equivalence: float | str | None) -> "Question":
        sign = 1 if gaps.pair.better == "higher" else -1
        return cls(interval, sign, gaps.size_of("equivalence", equivalence))

    def verdict(self, estimate: Estimate) -> str:
        if estimate.lower is None or estimate.upper is None:
            return "inconclusive"
        if self.equivalence and max(-estimate.lower, estimate.upper) < self.equivalence:
            return "equivalent"
        if estimate.lower <= 0 <= estimate.upper:
            return "inconclusive"
        return "better" if estimate.lower * self.sign > 0 else "worse"

    def probability(self, mixture: Mixture) -> dict[str, float]:
        below, within = (mixture.cdf(side * (self.equivalence or 0.0)) for side in (-1, 1))
        worse, better = (below, 1 - within)[:: self.sign]
        return {"better": better, "equivalent": within - below, "worse": worse}
