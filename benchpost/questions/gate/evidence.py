"""What a sample says about a mean gap, and what a larger sample like it would say."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from benchpost.basics.estimate import FullEstimate
from benchpost.questions.gate.sequential import sequential_level

_FEW_ITEMS = 6
# With so many items, a loss on a fifth of all items shows in 95% of samples.
ENOUGH_ITEMS = 14
# So many wins and no loss pass a sign test.
_ENOUGH_WINS = 6


@dataclass(frozen=True)
class Evidence:
    """A mean gap with standard error `sd`, from `n` of `unit`, and Student's interval for it.

    `baseline` is the baseline's mean on the gap's scale. `losses` is False only if the scores
    show that nothing got worse. `void` marks scores that say nothing, whatever their interval.
    A `sequential` interval holds at every look, and keeps the part of `sd` that is `stated_sd`.
    Its `lean` down and up leaves room for slow runs that are yet unseen, as in `Rounds`.
    """

    n: int
    unit: str
    mean: float
    sd: float
    dof: float
    baseline: float | None
    losses: bool = True
    void: bool = False
    sequential: bool = False
    stated_sd: float = 0.0
    lean: tuple[float, float] = (0.0, 0.0)

    def level(self, interval: float, growth: Any = 1.0) -> float:
        """Return the level at which to take a fixed sample's interval."""
        if not self.sequential:
            return interval
        return sequential_level(interval, self._units * growth, self.dof * growth)

    @property
    def _units(self) -> int:
        return self.n

    @property
    def shows_no_losses(self) -> bool:
        """Whoever may look again would sooner or later see none by luck."""
        return not (self.losses or self.sequential)

    def ends(self, interval: float, growth: Any = 1.0) -> tuple[Any, Any]:
        """Return the interval's ends, had the sample been `growth` times as large."""
        if (level := self.level(interval, growth)) == 1:
            return -np.inf, np.inf
        reach = special.stdtrit(self.dof * growth, (1 + level) / 2) * self.sd_at(growth)
        # This is the Cornish-Fisher term for the skew of a t statistic.
        skew = (2 * special.ndtri((1 + level) / 2) ** 2 + 1) / 6 / growth
        return self.mean - reach - skew * self.lean[0], self.mean + reach + skew * self.lean[1]

    def sd_at(self, growth: Any) -> Any:
        if not (self.sequential and self.stated_sd):
            return self.sd / np.sqrt(growth)
        return np.sqrt(max(self.sd**2 - self.stated_sd**2, 0) / growth + self.stated_sd**2)

    def estimate(self, interval: float) -> FullEstimate:
        return FullEstimate(self.mean, self.total_sd, *map(float, self.ends(interval)))

    @property
    def total_sd(self) -> float:
        return self.sd


@dataclass(frozen=True, kw_only=True)
class ItemEvidence(Evidence):
    """Paired items, whose gaps are often zero and sometimes large. Student's interval fails there.

    `variance` and `third` are the gaps' central moments, `tied` is the share of zeros, and `jump`
    is how far an unseen item may move. `bounded` says that none can move further, and `usual` is
    how far graded scores like these do. With several
    `clusters`, `sd` and `dof` are theirs. `run_sd` is the luck of whole runs, which more items do
    not reduce. docs/gate.md explains the interval.
    """

    variance: float
    third: float
    tied: float
    jump: float
    usual: float
    bounded: bool
    clusters: int
    run_sd: float = 0.0

    @property
    def total_sd(self) -> float:
        return float(np.hypot(self.sd, self.run_sd))

    @property
    def shows_no_losses(self) -> bool:
        enough = self.n >= ENOUGH_ITEMS or round(self.n * (1 - self.tied)) >= _ENOUGH_WINS
        return super().shows_no_losses and enough

    @property
    def _units(self) -> int:
        return self.clusters if self.clusters > 1 else self.n

    def ends(self, interval: float, growth: Any = 1.0) -> tuple[Any, Any]:
        n, limit = self.n * growth, self.jump if self.bounded else np.inf
        level = sequential_level(interval, n, max(n - 1, 1)) if self.sequential else interval
        if level == 1 or not self.n:
            return -limit, limit
        # A kind of item that is unseen now was unseen at every look before, so looks cost nothing.
        candidates = [self._smoothed(level, n), self._unseen(interval, growth)]
        if self.clusters > 1:
            candidates.append(super().ends(interval, growth))
        run = special.ndtri((1 + level) / 2) * self.run_sd
        lower = self.mean - np.hypot(self.mean - np.min([c[0] for c in candidates], axis=0), run)
        upper = self.mean + np.hypot(np.max([c[1] for c in candidates], axis=0) - self.mean, run)
        return np.maximum(lower, -limit), np.minimum(upper, limit)

    def _move(self, n: Any) -> Any:
        """Return how far an unseen item should move. Ties and few items say little of that."""
        seen = (1 - self.tied) ** 2 * np.maximum(1 - (_FEW_ITEMS / n) ** 2, 0)
        return self.jump - seen * (self.jump - self.usual)

    def _smoothed(self, interval: float, n: Any) -> tuple[Any, Any]:
        """Return the Bayesian bootstrap's ends from its moments, with pseudo-items at ±`_move`."""
        # Ties say nothing of how far an item moves, so the prior has more weight among them.
        pseudo = (1 + self.tied) / 2
        total, move = n + pseudo, self._move(n)
        centre = self.mean * n / total
        shift = self.mean - centre
        variance = (n * (self.variance + shift**2) + pseudo * (move**2 + centre**2)) / total
        third = n * (self.third + 3 * self.variance * shift + shift**3)
        third = (third - pseudo * centre * (3 * move**2 + centre**2)) / total
        share = (1 + interval) / 2
        reach = special.stdtrit(np.maximum(n - 1, 1), share) * np.sqrt(variance / (total - 1))
        # The Cornish-Fisher term for skew. It may lengthen a tail, but never shortens the other.
        skew = centre + third / variance / total * (special.ndtri(share) ** 2 - 1) / 3
        return np.minimum(skew, self.mean) - reach, np.maximum(skew, self.mean) + reach

    def _unseen(self, interval: float, growth: Any) -> tuple[Any, Any]:
        """Leave room for a kind of item that is too rare to have been drawn: the rule of three."""
        share = -np.expm1(np.log1p(-interval) / (self.n * growth))
        kept, move = self.mean * (1 - share), self._move(self.n * growth)
        return kept - share * move, kept + share * move
