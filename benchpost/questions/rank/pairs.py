"""Every gap between two methods, with intervals that hold all at once.

The critical value is a quantile of the largest standardised error among all pairs.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, Ints, Mask, indicators
from benchpost.basics.estimate import FullEstimate
from benchpost.engines.fitting import Solution
from benchpost.engines.posterior import Posterior
from benchpost.measuring.board import Board
from benchpost.measuring.noise import excess_weight
from benchpost.model.estimands import Estimand
from benchpost.questions.compare.result import Comparison

_DRAWS = 10_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """Entry [i, j] is method j minus method i, so its interval ends at −`lower`[j, i].

    `sign` is that of a better gap, and no gap can pass ±`limit`. `beats` marks where j is clearly
    better than i, and `weak` where priors half or twice as wide would change that. The
    standings' draws are the posterior's, with their offsets times `stretch`.
    """

    components: list[Ints]
    sign: int
    mean: Floats
    sd: Floats
    lower: Floats
    p_best: Floats
    beats: Mask
    weak: Mask
    limit: float = np.inf
    stretch: Floats | None = None

    @classmethod
    def of_two(
        cls, gap: FullEstimate, found: Comparison, chances: dict[str, float] | None
    ) -> "Pairs":
        """Without `chances`, they are those of the normal that has the gap's interval."""
        sign, other = 1 if found.better == "higher" else -1, 1 - np.eye(2)
        sd = (gap.upper - gap.lower) / 2 / special.ndtri((1 + found.interval) / 2)
        better = chances["better"] if chances else special.ndtr(sign * gap.mean / sd)
        mean, lower = gap.mean * other * [-1, 1], other * [-gap.upper, gap.lower]
        beats, p_best = (lower if sign > 0 else lower.T) > 0, np.array([1 - better, better])
        return cls([np.arange(2)], sign, mean, gap.sd * other, lower, p_best, beats, other < 0)

    @classmethod
    def of_many(cls, board: Board, solution: Solution, claim: Estimand, interval: float) -> "Pairs":
        posterior, field = solution.posterior, board.pair
        sign, rng = (
            1 if field.better == "higher" else -1,
            np.random.default_rng(solution.sampler.seed),
        )
        centre = claim.by_method @ (posterior.weights @ posterior.means)
        draws = posterior.drawn(1, _DRAWS, rng).means @ claim.by_method.T - centre
        linked, offsets = np.zeros((len(centre),) * 2, dtype=bool), np.zeros(draws.shape)
        widening, p_best, stretch = _widening(board), np.zeros(len(centre)), 0.0 * linked
        for part in (part for part in board.components if len(part) > 1):
            linked[np.ix_(part, part)] = True
            own = draws[:, part] - draws[:, part].mean(axis=1, keepdims=True)
            stretch[np.ix_(part, part)] = _stretch(own, widening[np.ix_(part, part)])
            offsets[:, part] = own @ stretch[np.ix_(part, part)]
            best = (sign * (centre + offsets)[:, part]).argmax(axis=1)
            p_best[part] = np.bincount(best, minlength=len(part)) / len(best)
        np.fill_diagonal(linked, False)
        sd = np.sqrt(_pair_variances(offsets.T @ offsets / len(offsets)))
        scale = np.divide(1, sd, out=np.zeros(sd.shape), where=linked)
        largest = np.max(
            [(np.abs(offsets - offsets[:, [m]]) * scale[m]).max(axis=1) for m in range(len(sd))],
            axis=0,
        )
        reach = sd * _for_estimated_noise(float(np.quantile(largest, interval)), board, sd)
        mean = centre - centre[:, None]
        beats, weak = linked & (sign * mean > reach), np.zeros_like(linked)
        if integral := solution.integral:
            declared = _signal(integral.posterior, claim)
            for times in (0.5, 2):
                change = _signal(integral.stretched(times), claim) / declared
                weak |= linked & ((sign * mean * change > reach) != beats)
        passes = field.gap_scale == "difference" and np.isin(field.values, (0, 1)).all()
        limit = 1.0 if passes else np.inf
        return cls(
            board.components, sign, mean, sd, mean - reach, p_best, beats, weak, limit, stretch
        )


def _signal(posterior: Posterior, claim: Estimand) -> Floats:
    """Return the size of each gap's mean in its own sds, under an analytic `posterior`."""
    assert posterior.roots is not None
    # The methods' common level is left to its prior, and would drown their differences.
    weights = claim.by_method - claim.by_method.mean(axis=0)
    means = posterior.means @ weights.T
    centre = posterior.weights @ means
    covariance = ((means - centre).T * posterior.weights) @ (means - centre)
    within = sum(
        w * root @ root.T for w, root in zip(posterior.weights, posterior.roots, strict=True)
    )
    variances = _pair_variances(covariance + weights @ within @ weights.T)
    return (np.abs(centre - centre[:, None]) + 1e-150) / np.sqrt(variances + 1e-300)


def _pair_variances(covariance: Floats) -> Floats:
    own = np.diag(covariance)
    return np.maximum(own[:, None] + own - 2 * covariance, 0)


def _widening(board: Board) -> Floats:
    """Return the factor on each pair's variance, as far as its gaps vary more than most.

    The model has one scale for all methods, which would flatter a pair of very unlike ones.
    """
    centred = board.scores - np.nanmean(board.scores, axis=0)
    factor = np.ones((len(centred),) * 2)
    for role in ("workload", "hardware"):
        members = indicators(board.codes(role))
        counts = board.present.astype(float) @ members
        means, present = (
            np.nan_to_num(centred) @ members / np.maximum(counts, 1),
            (counts > 0).astype(float),
        )
        shared, sums, squares = present @ present.T, means @ present.T, means**2 @ present.T
        scatter = (
            squares + squares.T - 2 * means @ means.T - (sums - sums.T) ** 2 / np.maximum(shared, 1)
        )
        dof = np.maximum(shared - 1, 0) * (1 - np.eye(len(shared)))
        if (total := (scatter * (dof > 0)).sum()) > 1e-20 * np.nansum(centred**2):
            ratio = np.maximum(scatter, 0) / np.maximum(dof, 1) / (total / dof.sum())
            factor = np.maximum(factor, 1 + (dof > 0) * excess_weight(ratio, dof) * (ratio - 1))
    return factor


def _stretch(offsets: Floats, factor: Floats) -> Floats:
    """Return the matrix by which the draws' offsets grow each pair's variance by its factor."""
    covariance = offsets.T @ offsets / len(offsets)
    centring = np.eye(len(factor)) - 1 / len(factor)
    # Only the positive part of the change is made, so that no interval narrows.
    extra = _power(-centring @ (_pair_variances(covariance) * (factor - 1)) @ centring / 2, 1)
    return _power(covariance, -0.5) @ _power(covariance + extra, 0.5)


def _power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-12 * np.abs(values).max()
    return (vectors[:, kept] * values[kept] ** exponent) @ vectors[:, kept].T


def _for_estimated_noise(critical: float, board: Board, sd: Floats) -> Floats | float:
    """Lengthen the critical value as Student would, as far as estimated noise makes up `sd`."""
    if board.dof is None:
        return critical
    own = (
        np.where(board.present, board.noise, 0).sum(axis=1)
        / np.maximum(board.present.sum(axis=1), 1) ** 2
    )
    doubt = own**2 / np.maximum(board.dof, 1)
    total = np.maximum(sd**2, own[:, None] + own)
    dof = np.minimum(total**2 / np.maximum(doubt[:, None] + doubt, 1e-300 + 1e-9 * total**2), 1e9)
    return -special.stdtrit(np.maximum(dof, 1), special.ndtr(-critical))
