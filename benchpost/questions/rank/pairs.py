"""Every gap between two methods, and which of them the table settles."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from benchpost.basics.arrays import Floats, Ints, Mask
from benchpost.engines.fitting import Solution
from benchpost.engines.mixture import Mixture
from benchpost.engines.posterior import Posterior
from benchpost.model.estimands import Estimand
from benchpost.model.variation import noise_multiples, variant_of
from benchpost.questions.rank.budgets import Levelled

_DRAWS = 10_000
# No draw would put a pair with less doubt the wrong way round.
_NO_DOUBT = 1e-9
_PAIRS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Contest:
    """A `solution`, the `claim` on which its methods are ranked, and the sets that are linked.

    Two methods that are ranked on the cells alone have the `measured` gap. Methods that were
    `levelled` to one budget also have the error of that.
    """

    solution: Solution
    claim: Estimand
    components: list[Ints]
    measured: Mixture | None = None
    levelled: Levelled | None = None

    def standings(self, posterior: Posterior) -> Posterior:
        """Return each method's gap to the mean of those that it is ranked against."""
        if self.claim.problem.methods == 1:
            gap, halves = self.measured or posterior.of(self.claim), np.array([-0.5, 0.5])
            roots = None if gap.sds is None else np.outer(gap.sds, halves)[..., None]
            if self.measured:
                posterior = replace(
                    posterior, weights=gap.weights, scales=gap.means[:, None][:, :0]
                )
            return replace(posterior, means=np.outer(gap.means, halves), roots=roots, rest=None)
        weights = self._centred(self.claim.by_method)
        means = posterior.means @ weights.T
        roots = None if posterior.roots is None else weights @ posterior.roots
        if self.levelled:
            root, rng = self._centred(self.levelled.root), np.random.default_rng(0)
            sizes = noise_multiples(np.array([self.levelled.dof]), rng, np.zeros(1, dtype=int))
            sizes = np.sqrt(sizes[variant_of(len(means))])
            if roots is None:
                means += sizes * rng.standard_normal((len(means), root.shape[1])) @ root.T
            else:
                roots = np.dstack([roots, sizes[..., None] * root])
        return replace(posterior, means=means, roots=roots, rest=None)

    def _centred(self, rows: Floats) -> Floats:
        rows = rows.copy()
        for part in self.components:
            rows[part] -= rows[part].mean(axis=0)
        return rows

    def gaps(self, standings: Posterior) -> Iterator[tuple[int, Ints, Mixture]]:
        """Yield each method, the later ones that it is ranked against, and their gaps to it."""
        means, roots = standings.means.T, standings.roots
        covariance = None if roots is None else (roots @ roots.mT).T
        for part in self.components:
            for at, m in enumerate(part[:-1]):
                later, sds = part[at + 1 :], None
                if covariance is not None:
                    both = covariance[later, later] + covariance[m, m]
                    sds = np.sqrt(np.maximum(both - 2 * covariance[later, m], 1e-15 * both))
                yield m, later, Mixture(standings.weights, means[later] - means[m], sds)

    def below_zero(self, standings: Posterior) -> Floats:
        """Return the chance that method j stands below method i, at [i, j], or else 1."""
        found = np.ones((standings.means.shape[1],) * 2)
        for m, later, gaps in self.gaps(standings):
            found[m, later] = gaps.cdf(0.0)
            found[later, m] = 1 - found[m, later]
        return found


@dataclass(frozen=True, eq=False)
class Pairs:
    """Entry [i, j] is method j minus method i, so its interval ends at −`lower`[j, i].

    `sign` is that of a better gap. `beats` marks where j is clearly better than i, and `weak`
    where priors half or twice as wide would change that.
    """

    components: list[Ints]
    sign: int
    mean: Floats
    sd: Floats
    lower: Floats
    p_best: Floats
    beats: Mask
    weak: Mask

    @classmethod
    def of(cls, contest: Contest, sign: int, interval: float) -> "Pairs":
        solution, integral = contest.solution, contest.solution.integral
        shown = contest.standings(solution.posterior)
        centre = shown.weights @ shown.means
        sd, lower, p_best = *np.zeros((2, len(centre), len(centre))), np.zeros(len(centre))
        for m, later, gaps in contest.gaps(shown):
            sd[m, later] = sd[later, m] = gaps.sd
            lower[m, later] = gaps.quantile((1 - interval) / 2)
            lower[later, m] = -gaps.quantile((1 + interval) / 2)
        draws = shown.drawn(1, _DRAWS, np.random.default_rng(0)).means
        for part in contest.components:
            best = (sign * draws[:, part]).argmax(axis=1)
            p_best[part] = np.bincount(best, minlength=len(part)) / len(best)
        above, weak = lower > 0, np.zeros(sd.shape, dtype=bool)
        if len(centre) > 2:
            assert integral is not None
            # Draws cannot show the small chances that many pairs call for.
            if shown.roots is None:
                shown = contest.standings(integral.posterior)
                draws = shown.drawn(1, _DRAWS, np.random.default_rng(0)).means
            doubt = contest.below_zero(shown)
            most = most_doubt(doubt, draws, interval)
            del shown  # each posterior of 300 methods takes 200 MB
            for times in (0.5, 2):
                other = contest.below_zero(contest.standings(integral.stretched(times)))
                weak |= (other <= most) != (doubt <= most)
            above &= doubt <= most
        beats, mean = above if sign > 0 else above.T, centre - centre[:, None]
        return cls(contest.components, sign, mean, sd, lower, p_best, beats, weak | weak.T)


def most_doubt(doubt: Floats, draws: Floats, interval: float) -> float:
    """Return the most `doubt` that a settled pair may have of being the wrong way round.

    Pairs are settled in order of certainty, while all are right in `interval` of the `draws`.
    That gives no chance to exact ties, some of which look certain among many. So at most
    1 − `interval` of the settled pairs may be expected to be ties, as in a breakdown.
    """
    below, above = np.nonzero((doubt < doubt.T) | np.triu(doubt == 0.5))
    order = np.argsort(doubt[below, above], kind="stable")
    below, above = below[order], above[order]
    doubts = doubt[below, above]
    count = int((stats.false_discovery_control(np.minimum(2 * doubts, 1)) < 1 - interval).sum())
    right = np.ones((len(draws), 1), dtype=bool)
    for start in range(int(np.searchsorted(doubts, _NO_DOUBT)), count, _PAIRS_AT_ONCE):
        some = slice(start, min(start + _PAIRS_AT_ONCE, count))
        each = draws[:, above[some]] > draws[:, below[some]]
        right = right[:, -1:] & np.logical_and.accumulate(each, axis=1)
        if (too_few := right.mean(axis=0) < interval).any():
            return float(np.nextafter(doubts[start + too_few.argmax()], 0))
    return (1 - interval) / 2 * max(count, 1) / len(doubts)
