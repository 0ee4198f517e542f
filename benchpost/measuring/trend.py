"""How scores rise with the logs of their budgets, as the differences within families show it.

    score[run] = level[family] + x·β + bend(x) + luck[run]

Those differences are independent of the families' means, so they are evidence that a comparison of
the means can take as given. Each cell has its own β and bend, so one that is stuck at chance or at
its ceiling has no trend taken from it. The sd of a run's luck and the size of the bend are inferred
on a grid from the runs' mean scores. Every estimate is then a weighted sum of the runs' scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from benchpost.basics.arrays import Floats, Ints, Mask, group_rows

# Sines with these weights make a cubic spline's prior.
_WAVES = np.arange(1, 9)
# A bend's bulge has a half-t prior of this share of the trend's whole rise.
_BEND, _BEND_DOF = 0.12, 3
_BENDS = np.geomspace(0.01, 30, 24)
_LUCKS = np.geomspace(0.02, 300, 160)
# Sizes are nominal, so budgets that agree within 2% show no trend, and within 5% are equal.
_NO_SPREAD, _EQUAL = 0.02, 0.05


@dataclass(frozen=True, eq=False)
class Within:
    """The differences within families among the `present` runs, and what a line explains."""

    centring: Floats
    slopes: Floats
    directions: Floats
    dof: int

    @classmethod
    def of(cls, logs: Floats, families: Ints, present: Mask) -> "Within":
        same = (families[:, None] == families) & present & present[:, None]
        centring = np.diag(present * 1.0) - same / same.sum(axis=1, keepdims=True).clip(min=1)
        left, sizes, right = np.linalg.svd(centring @ logs, full_matrices=False)
        kept = sizes > _NO_SPREAD * np.sqrt(present.sum())
        slopes = right[kept].T / sizes[kept] @ left[:, kept].T
        return cls(centring, slopes, right[kept], round(np.trace(centring)) - int(kept.sum()))

    def rest(self, logs: Floats, values: Floats) -> Floats:
        return self.centring @ (values - logs @ (self.slopes @ values))

    def unseen(self, differences: Floats) -> Mask:
        """Mark the budgets in which `differences` of logs have a part that no trend shows."""
        return np.abs(differences - differences @ self.directions.T @ self.directions) > _EQUAL

    def aliases(self, difference: Floats) -> list[int]:
        return np.flatnonzero(self.unseen(difference)).tolist()


@dataclass(frozen=True, eq=False)
class Trend:
    """`logs` are (runs, budgets), and `scores` (runs, cells) with NaN where a run has none.

    Given a `centre`, each family may also have a slope of its own about that point.
    """

    logs: Floats
    families: Ints
    scores: Floats
    centre: Floats | None = None

    @cached_property
    def whole(self) -> Within:
        return Within.of(self.logs, self.families, np.ones(len(self.logs), dtype=bool))

    @cached_property
    def patterns(self) -> tuple[Ints, list[Within]]:
        """Each cell's pattern of runs that have a score, and what each pattern shows."""
        present = np.isfinite(self.scores)
        pattern, first = group_rows([*np.packbits(present, axis=0)], present.shape[1])
        return pattern, [Within.of(self.logs, self.families, present[:, at]) for at in first]

    def _by_cell(self, each: Sequence[Floats], values: Floats) -> Floats:
        """Apply each pattern's matrix to its cells' `values`."""
        found = np.zeros((len(each[0]), values.shape[1]))
        for at, matrix in enumerate(each):
            cells = self.patterns[0] == at
            found[:, cells] = matrix @ values[:, cells]
        return found

    @cached_property
    def _known(self) -> Floats:
        return np.nan_to_num(self.scores)

    @cached_property
    def _linear(self) -> tuple[Floats, Floats, float]:
        """Return the mean slopes, each run's mean residual, and what its cells alone would add."""
        pattern, withins = self.patterns
        makers = [one.rest(self.logs, np.eye(len(self.logs))) for one in withins]
        residuals = self._by_cell(makers, self._known)
        dof = np.array([one.dof for one in withins])[pattern]
        counts = np.array([np.diag(one) > 1e-9 for one in makers]).T @ np.bincount(pattern)
        squares = (residuals**2).sum(axis=0) / dof.clip(min=1)
        slopes = self._by_cell([one.slopes for one in withins], self._known).mean(axis=1)
        means = self.whole.rest(self.logs, residuals.sum(axis=1) / counts.clip(min=1))
        return slopes, means, float(squares.sum()) / max(int((dof > 0).sum()), 1) ** 2

    @cached_property
    def _unit(self) -> float:
        """About the sd of a run's mean score, and never 0."""
        _, means, apart = self._linear
        least = 1e-18 * np.mean(self._known**2) + 1e-300
        return float(np.sqrt(np.max([means @ means / max(self.whole.dof, 1), apart / 4, least])))

    def features(self, logs: Floats, families: Ints | None = None) -> Floats:
        """Return the logs, and then the bends, which go on straight beyond the runs' range."""
        low, span = self.logs.min(axis=0), np.ptp(self.logs, axis=0).clip(min=_EQUAL)
        rise = _BEND * np.maximum(np.abs(self._linear[0]) * span, 2 * self._unit * (span > _EQUAL))
        at = (logs - low) / span
        angles = np.pi * at.clip(0, 1)[..., None] * _WAVES
        waves = np.sin(angles) + np.pi * _WAVES * np.cos(angles) * (at - at.clip(0, 1))[..., None]
        parts = [logs, (waves / _WAVES**2 * rise[:, None]).reshape(len(logs), -1)]
        if self.centre is not None:
            own = np.zeros((len(logs), self.families.max() + 1, logs.shape[1]))
            if families is not None:
                own[np.arange(len(logs)), families] = 2 * rise * (logs - self.centre) / span
            parts.append(own.reshape(len(logs), -1))
        return np.hstack(parts)

    @cached_property
    def _features(self) -> Floats:
        return self.features(self.logs, self.families)

    @property
    def _bends(self) -> Floats:
        return self._features[:, self.logs.shape[1] :]

    @cached_property
    def _posterior(self) -> tuple[Floats, Floats, Floats]:
        """Return the chances on a grid, and there the variances of luck and of the bends."""
        _, means, apart = self._linear
        left, sizes, _ = np.linalg.svd(self.whole.rest(self.logs, self._bends), full_matrices=False)
        kept = sizes > 1e-8 * self._unit
        seen, luck = (means @ left[:, kept]) ** 2, (_LUCKS[:, None] * self._unit) ** 2
        total = luck[..., None] + np.multiply.outer(_BENDS, sizes[kept]) ** 2
        misfit = (np.log(total) + seen / total).sum(axis=2)
        misfit += (self.whole.dof - kept.sum()) * np.log(luck) + (means @ means - seen.sum()) / luck
        # A run's mean has at least about the variance that its cells would give it by themselves.
        prior = np.log(luck / (luck + apart / 4 + (0.02 * self._unit) ** 2)) + np.log(_BENDS)
        prior -= (_BEND_DOF + 1) / 2 * np.log1p(_BENDS**2 / _BEND_DOF)
        grid = np.broadcast_arrays(special.softmax(prior - misfit / 2), luck, _BENDS**2)
        return grid[0].ravel(), grid[1].ravel(), grid[2].ravel()

    @cached_property
    def luck(self) -> tuple[float, float]:
        """Return the variance of a run's mean score, and its degrees of freedom."""
        if not self.whole.dof:
            return 0.0, 0.0
        chances, luck, _ = self._posterior
        spread = chances @ (np.log(luck) - chances @ np.log(luck)) ** 2
        dof = min(float(2 / spread + 1), self.whole.dof)
        # Matching the mean log keeps the chance that luck, and no bend, explains the scatter.
        centre = chances @ np.log(luck) + special.digamma(dof / 2) - np.log(dof / 2)
        return float(np.exp(centre)), dof

    def bend_sd(self, weights: Floats, target: Floats) -> tuple[float, float]:
        """Return the mean and sd of the log of what bends could add to a weighted sum's error."""
        chances, _, bends = self._posterior
        logs = np.log(bends * self._missed(weights, target) + 1e-300) / 2
        return float(chances @ logs), float(np.sqrt(chances @ (logs - chances @ logs) ** 2))

    def _missed(self, weights: Floats, target: Floats) -> Floats:
        return ((weights @ self._features - target)[..., self.logs.shape[1] :] ** 2).sum(axis=-1)

    @cached_property
    def bend_variance(self) -> float:
        chances, _, bends = self._posterior
        return float(np.exp(chances @ np.log(bends)))

    def variance(self, weights: Floats, target: Floats) -> Floats:
        """Return the variance of weighted sums of the runs' means, about their `target`."""
        luck = self.luck[0] * (weights**2).sum(axis=-1)
        return luck + self.bend_variance * self._missed(weights, target)

    def error_root(self, weights: Floats, target: Floats) -> Floats:
        """Return a root of the part of such sums' covariance that is due to the bends."""
        missed = (weights @ self._features - target)[:, self.logs.shape[1] :]
        return np.sqrt(self.bend_variance) * missed

    @cached_property
    def smoothers(self) -> list[Floats]:
        """For each pattern, the matrix that takes a cell's scores to its features' coefficients."""
        return [self.smoother(one) for one in self.patterns[1]]

    def smoother(self, within: Within) -> Floats:
        chances, luck, bends = self._posterior
        left, sizes, right = np.linalg.svd(within.rest(self.logs, self._bends), full_matrices=False)
        # Only the ratio of the two variances matters here, so its few values are enough.
        ratio, at = np.unique(np.log(luck / bends).round(1), return_inverse=True)
        shrunk = np.bincount(at, chances) @ (sizes / np.add.outer(np.exp(ratio), sizes**2))
        of_bends = (right.T * shrunk * (sizes > 1e-8 * self._unit)) @ left.T
        return np.vstack([within.slopes - within.slopes @ self._bends @ of_bends, of_bends])

    @cached_property
    def coefficients(self) -> Floats:
        """Each cell's coefficients: (features, cells)."""
        return self._by_cell(self.smoothers, self._known)

    def means(self) -> Floats:
        """Return each run's mean score, with the trend's value where it has none."""
        fitted = self._features @ self.coefficients
        rest = pd.DataFrame(self.scores - fitted)
        levels = rest.groupby(self.families).transform("mean").fillna(rest.mean())
        return np.where(np.isfinite(self.scores), self.scores, fitted + levels).mean(axis=1)

    @cached_property
    def mean_smoother(self) -> Floats:
        pattern = self.patterns[0]
        return np.tensordot(np.bincount(pattern) / len(pattern), np.array(self.smoothers), 1)

    def adjusted(self, means: Floats, target: Floats, smoother: Floats) -> Floats:
        """Return the weights that take `means` of the runs to where the features are `target`."""
        return means - (means @ self._features - target) @ smoother

    @cached_property
    def _residuals(self) -> tuple[Floats, Floats]:
        """Return what the trend leaves of each score, and each one's share of a dof."""
        pattern, withins = self.patterns
        makers = [
            one.centring - one.centring @ self._features @ smoother
            for one, smoother in zip(withins, self.smoothers, strict=True)
        ]
        dof = np.array([(one**2).sum(axis=1) for one in makers]).T[:, pattern]
        return self._by_cell(makers, self._known), dof

    @cached_property
    def scatter(self) -> tuple[Floats, Floats]:
        """Return each cell's variance of a run's score about the trend, and its dof."""
        squares, dof = (self._residuals[0] ** 2).sum(axis=0), self._residuals[1].sum(axis=0)
        known = dof > 1e-6
        variance = np.where(known, squares, squares.sum()) / np.where(known, dof, dof.sum() or 1)
        return variance, dof.clip(min=1)

    @cached_property
    def own_share(self) -> float:
        """The share of a cell's scatter that is not the luck of the whole run."""
        residuals, dof = self._residuals
        squares, others = (residuals**2).sum(axis=1), (dof > 1e-9).sum(axis=1) - 1
        if not (most := squares @ others):
            return 1.0
        # Luck is what a run's residuals on different cells have in common.
        shared = (residuals.sum(axis=1) ** 2 - squares).sum() / most
        return float(np.clip(1 - shared, 1e-3, 1))
