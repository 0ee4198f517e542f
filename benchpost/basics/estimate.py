"""The form in which every report gives an uncertain number."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

from scipy import special

# The chance with which a sample should settle a question, unless the user names another.
POWER = 0.8


class Distribution(Protocol):
    @property
    def mean(self) -> float: ...
    @property
    def sd(self) -> float: ...
    def quantile(self, share: float) -> float: ...


@dataclass(frozen=True)
class Estimate:
    """A mean, with its sd and equal-tailed interval where the data give them."""

    mean: float
    sd: float | None
    lower: float | None
    upper: float | None

    @classmethod
    def of(cls, distribution: Distribution, interval: float) -> Self:
        ends = (distribution.quantile((1 + side * interval) / 2) for side in (-1, 1))
        return cls(distribution.mean, distribution.sd, *ends)

    @classmethod
    def student(cls, mean: float, sd: float, dof: float, interval: float) -> Self:
        reach = float(special.stdtrit(dof, (1 + interval) / 2)) * sd
        return cls(mean, sd, mean - reach, mean + reach)

    def within(self, limit: float) -> Self:
        """Return the estimate of a gap that cannot pass ±`limit`."""
        if self.lower is None or self.upper is None:
            return self
        mean, lower, upper = (
            min(max(x, -limit), limit) for x in (self.mean, self.lower, self.upper)
        )
        return replace(self, mean=mean, lower=lower, upper=upper)


@dataclass(frozen=True)
class FullEstimate(Estimate):
    """An estimate that lacks nothing, as a posterior's does."""

    sd: float
    lower: float
    upper: float
