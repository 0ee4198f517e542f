"""The posterior of many averages at once, in closed form at a few sets of scales."""

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, group_rows
from benchpost.engines.analytic.covariance import Covariance
from benchpost.engines.arrangement import Arranged
from benchpost.engines.mixture import Mixture
from benchpost.engines.posterior import Posterior
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem
from benchpost.model.weighting import OwnNoise

# The scales are split into up to 2⁷ groups. Many cells pin them down, and can afford fewer.
_SPLITS, _FEWEST_SPLITS = 7, 3
_EASY_VALUES, _MOST_VALUES = 300_000, 30_000_000


class Conditioned:
    """All effects given the gaps, at points that stand for the `posterior` of the scales."""

    def __init__(self, pooled: Problem, posterior: Posterior, own: OwnNoise | None = None) -> None:
        self._problem = problem = Arranged.of(own.problem if own else pooled)
        self._own = own
        width = len(problem.border_factor) + len(problem.coefficients) + 1
        easy, most = np.log2(np.array([_EASY_VALUES, _MOST_VALUES]) / len(problem.gaps) / width)
        splits = int(min(max(easy, _FEWEST_SPLITS), _SPLITS, most))
        # A run's luck matters only as far as it stands out from the noise.
        shifts = [factor.luck and factor.codes is not None for factor in pooled.factors]
        least = np.array(shifts) * pooled.noise.mean()
        found = representatives(posterior.weights, posterior.scales, splits, least)
        self._weights, self._scales = found
        scales = own.with_slope(self._scales) if own else self._scales
        self._covariance = Covariance(problem, scales, coefficients=True)
        rest = problem.gaps - problem.columns @ problem.normal_priors[0]
        each = np.tile(rest[:, None], len(self._weights))
        self._effects, self._root = self._covariance.effects(each), self._covariance.scaled_root
        if own:
            self._with_coefficients_of(Covariance(pooled, self._scales, coefficients=True), each)
        self._means = self._covariance.tiers.means(problem.beside_border(problem.columns, rest))
        self.cost = len(self._weights) * width

    def _with_coefficients_of(self, pooled: Covariance, values: Floats) -> None:
        """Keep the engines' coefficients. The root is triangular, so the rest follow from them."""
        last = slice(-len(self._problem.coefficients), None)
        slopes = self._root[..., last] @ np.linalg.inv(self._root[:, last, last])
        moved = pooled.effects(values)[last] - self._effects[last]
        self._effects = self._effects + np.einsum("pcd,dp->cp", slopes, moved)
        own = slopes @ pooled.scaled_root[:, last, last]
        self._root = np.concatenate([self._root[..., : last.start], own], axis=-1)

    def of(self, averages: Estimand) -> Mixture:
        problem, scales, count = self._problem, self._scales, len(averages.weights)

        def weights(k: int) -> sparse.csr_array:
            if self._own and k == self._own.slope:
                parts = self._own.parts
                load = sum((one @ parts[j] for j, one in averages.levels.items()), np.zeros(count))
                load += sum(averages.cells @ parts[j][problem.codes(j)] for j in averages.own)
                return sparse.csr_array(load[:, None])
            none = sparse.csr_array((count, problem.factors[k].levels))
            return averages.levels.get(k, none)

        own = (scales[:, list(averages.own)] ** 2).sum(axis=1)
        loads = [averages.cells, *map(weights, problem.nested)]
        pulled, inner = self._covariance.tiers.given(loads, own, self._means)
        # Given the border's effects and the coefficients, the rest follow from what those leave.
        direct = np.hstack([*(weights(k).toarray() for k in problem.border), averages.weights])
        through = direct - pulled[..., :-1]
        means = (pulled[..., -1] + np.einsum("pac,cp->pa", through, self._effects)).T
        means += (averages.weights @ problem.normal_priors[0])[:, None]
        variances = (inner + ((through @ self._root) ** 2).sum(axis=-1)).T
        variances += averages.free_variance(scales)
        return Mixture(self._weights, means, np.sqrt(variances))


def representatives(
    weights: Floats, scales: Floats, splits: int, least: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Return up to 2^`splits` weights, and scales of shape (points, factors).

    Each group of points is cut at its mean in the scale that varies most within it, and keeps its
    mean squares, so the rare large scales that widen an interval are not lost. A scale varies
    against its own mean square, plus the `least` variance that matters.
    """
    kept = weights > 1e-12
    weights, scales = weights[kept], scales[kept]
    relative = scales / np.sqrt(weights @ scales**2 + least + 1e-300)
    rows = np.arange(len(weights))
    group: Ints = np.zeros_like(rows)

    def means(values: Floats) -> Floats:
        sums = [np.bincount(group, weights * column) for column in values.T]
        totals = np.bincount(group, weights)
        return np.reshape(sums, (-1, len(totals))).T / totals[:, None]

    for _ in range(splits if scales.size else 0):
        offsets = relative - means(relative)[group]
        above = offsets[rows, means(offsets**2).argmax(axis=1)[group]] > 1e-9
        group = group_rows([group, above], len(rows))[0]
    return np.bincount(group, weights) / weights.sum(), np.sqrt(means(scales**2))
