"""What either engine returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.engines.mixture import Mixture
from benchpost.model.estimands import Estimand

_CHUNK = 1 << 22


@dataclass(frozen=True, eq=False)
class Rest:
    """The basis weights' `variances` given the free coefficients, of shape (points, weights).

    Their covariance would be too large to keep, so `roots` solves for it at any scales.
    """

    variances: Floats
    roots: Callable[[Floats], Iterator[Floats]]


@dataclass(frozen=True, eq=False)
class Posterior:
    """Weighted values of the scales, and the coefficients' distribution given each.

    Shapes: `weights` (points,), `scales` (points, factors), `means` (points, coefficients) and
    `roots` (points, coefficients, free ones), where a root times its transpose is a covariance.
    Basis weights also vary by a `rest`, independently of the free coefficients.
    MCMC's points are draws, so it has no `roots`. The points fall into `batches` equal and
    independent runs: chains, or scrambled Sobol sequences. `variables` holds the draws, by chain,
    of anything else in the PyMC model, and `dims` names the further axes of the user's own.
    """

    engine: str
    weights: Floats
    scales: Floats
    means: Floats
    roots: Floats | None
    batches: int
    sample_stats: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, Floats] = field(default_factory=dict)
    dims: dict[str, dict[str, list[Any] | None]] = field(default_factory=dict)
    rest: Rest | None = None

    def of(self, estimand: Estimand) -> Mixture:
        return self.of_each([estimand])[0]

    def of_each(self, estimands: list[Estimand]) -> list[Mixture]:
        keys = [
            (one.weights.tobytes(), None if one.fresh is None else one.name) for one in estimands
        ]
        new = {key: one for key, one in zip(keys, estimands, strict=True) if key not in self._known}
        within = self._variances([one.weights for one in new.values()])
        for (key, one), own in zip(new.items(), within, strict=True):
            variance = None if one.fresh is None else one.mixed_variance(self.scales)
            if variance is not None and (along := one.along_curves) is not None:
                variance += ((self.means @ along.T) ** 2).sum(axis=1)
            if own is not None:
                variance = own if variance is None else own + variance
            sds = None if variance is None else variance**0.5
            self._known[key] = Mixture(self.weights, self.means @ one.weights, sds)
        return [self._known[key] for key in keys]

    @cached_property
    def _known(self) -> dict[tuple[bytes, str | None], Mixture]:
        """A report asks for one estimand many times, and its quantiles are slow to solve."""
        return {}

    def _variances(self, contrasts: list[Floats]) -> list[Floats] | list[None]:
        """Return the variance of each contrast of θ at each point, in one pass over the `rest`."""
        if self.roots is None or not contrasts:
            return [None] * len(contrasts)
        stacked = np.array(contrasts)
        found = ((stacked @ self.roots) ** 2).sum(axis=-1)
        if self.rest and (part := stacked[:, self.roots.shape[2] :]).any():
            found += [((part @ root) ** 2).sum(axis=1) for root in self.rest.roots(self.scales)]
        return list(found.T)

    def drawn(self, chains: int, draws: int, rng: np.random.Generator) -> "Posterior":
        """Return the posterior as plain draws: MCMC's own, or independent ones of the mixture."""
        if self.roots is None:
            return self
        count = chains * draws
        at = rng.choice(len(self.weights), count, p=self.weights)
        normal, free = rng.standard_normal((count, max(self.roots.shape[1:]))), self.roots.shape[2]
        means = self.means[at]
        for part in np.array_split(np.arange(count), 1 + count * self.roots[0].size // _CHUNK):
            means[part] += (self.roots[at[part]] @ normal[part, :free, None])[..., 0]
        if self.rest:
            points = np.unique(at)
            for point, root in zip(points, self.rest.roots(self.scales[points]), strict=True):
                means[at == point, free:] += normal[at == point, free:] @ root.T
        weights, stats = np.full(count, 1 / count), {"diverging": np.zeros((chains, draws), bool)}
        return Posterior(self.engine, weights, self.scales[at], means, None, chains, stats)

    def coefficient(self, at: int) -> Mixture:
        if self.roots is None:
            return Mixture(self.weights, self.means[:, at])
        variance, free = (self.roots[:, at] ** 2).sum(axis=1), self.roots.shape[2]
        if self.rest and at >= free:
            variance += self.rest.variances[:, at - free]
        return Mixture(self.weights, self.means[:, at], np.sqrt(variance))

    def scale(self, at: int, times: float = 1.0) -> Mixture:
        return Mixture(self.weights, self.scales[:, at] * times)

    def batch_error(self, values: Floats) -> float:
        """Return the standard error of the weighted mean of `values`, from its batches."""
        if self.batches < 2:
            return 0.0
        deviations = self.weights * (values - self.weights @ values)
        parts = deviations.reshape(self.batches, -1).sum(axis=1)
        return float(np.sqrt(self.batches / (self.batches - 1) * (parts**2).sum()))

    def interval_error(self, mixture: Mixture, interval: float = 0.95) -> float:
        """Return the larger numerical error of an analytic interval's ends, in posterior sds."""
        errors = [error / mixture.pdf(x) for x, error in self._end_errors(mixture, interval)]
        return max(errors) / mixture.sd

    def tail_ess(self, mixture: Mixture) -> float:
        """Return how many independent draws would place an analytic 95% interval as precisely."""
        errors = [error for _, error in self._end_errors(mixture, 0.95)]
        return 0.025 * 0.975 / max(*errors, 1e-6) ** 2

    def _end_errors(self, mixture: Mixture, interval: float) -> list[tuple[float, float]]:
        """Return each end of the interval, with the error of the probability below it."""
        ends = (mixture.quantile((1 + side * interval) / 2) for side in (-1, 1))
        return [(x, self.batch_error(mixture.shares_below(x))) for x in ends]

    @property
    def effective_points(self) -> float:
        return float(1 / (self.weights**2).sum())
