"""How much each of many methods varies, as multiples of the scales that they share.

The shared scales are the methods' root mean square, so they are inferred as if all were alike. The
multiples are inferred from the scatter of every pair's gap, and the standings given both. In one
likelihood for all three, two near-twins would capture each cell's level and make every other method
look erratic. The engines average over `VARIANTS` equally likely values of the multiples.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, Ints

VARIANTS = 32
# A method's log scale is Student's t around the others'. Most are alike, and one may be far out.
_TAILS = 4.0
# Its width has a lognormal prior, at these many sds from the middle.
_SDS = np.linspace(-3, 6, 10)
_WIDTHS = 0.25 * np.exp(0.2 * _SDS)
_OFFSETS = np.linspace(-12, 12, 1201)
# With more degrees of freedom than this, a scale would fall between two offsets.
_MOST_DOF = 1000
_ROUNDS = 40
# A pair's variance is at least this share of the mean pair's, however many digits agree.
_LEAST = 1e-4
_SHARES = (np.arange(16 * VARIANTS) + 0.5) / (16 * VARIANTS)


@dataclass(frozen=True, eq=False)
class OwnScales:
    """The methods' covariance: (1 − `share`) diag(`variances`) + `share` × `sizes` × `seen`.

    `variances` and `sizes` have a row for each variant, after one in which all methods are alike.
    `seen` is the covariance that the table shows. It counts once levels outnumber methods.
    """

    variances: Floats
    share: float = 0.0
    sizes: Floats = field(default_factory=lambda: np.zeros(1 + VARIANTS))
    seen: Floats | float = 0.0

    @classmethod
    def equal(cls, methods: int) -> "OwnScales":
        return cls(np.ones((1 + VARIANTS, methods)))

    def covariance(self, variant: int) -> Floats:
        apart = np.diag(self.variances[variant])
        share = self.share if variant else 0.0
        return (1 - share) * apart + share * self.sizes[variant] * self.seen


@dataclass(frozen=True, eq=False)
class Variation:
    """The methods' scales `of` each factor that has its own, and their multiples of the `noise`.

    The cells' effects have the `main` scales, and so has a `floor` of variance.
    """

    main: OwnScales
    of: dict[int, OwnScales]
    noise: Floats
    floor: float


def variant_of(points: int) -> Ints:
    """Return each point's variant, such that every run of `VARIANTS` points has them all."""
    runs = np.tile(np.arange(1, 1 + VARIANTS), (-(-points // VARIANTS), 1))
    return np.random.default_rng(0).permuted(runs, axis=1).ravel()[:points]


def noise_multiples(dof: Floats, rng: np.random.Generator, places: Ints) -> Floats:
    """Return what each method's noise variance may be, over its estimate: (variants, methods)."""
    dof = dof.clip(1, 1e9)
    return _variants(np.sqrt(dof / special.chdtri(dof, _SHARES[:, None])), rng, places)


def own_scales(
    means: Floats, noise: Floats, floor: float, rng: np.random.Generator, places: Ints
) -> OwnScales:
    """`means` are the methods' residuals on each level, or NaN, and `noise` is their variance.

    No method varies by less than the `floor`, though some tie exactly.
    `places` orders the methods, so that their names and the rows' order change nothing.
    """
    methods, (scatter, dof) = len(means), _pair_scatter(means)
    if not scatter.sum() > 1e-20 * np.nansum(means**2):
        return OwnScales.equal(methods)
    scatter = np.maximum(scatter, dof * max(2 * floor, _LEAST * scatter.sum() / dof.sum()))
    unit = scatter.sum() / dof.sum() / 2
    pairs, noise = scatter / np.maximum(dof, 1) / unit, noise / unit
    centre, chances = _posterior(pairs, dof, noise)
    below = np.cumsum(chances, axis=1) - chances / 2
    offsets = np.array([np.interp(_SHARES, one, _OFFSETS) for one in below]).T
    likeliest, signal = centre * np.exp(2 * chances @ _OFFSETS), max(1 - noise.mean(), 0)
    # The shared scale stands for what is not noise.
    size = max(signal, likeliest.mean())
    variances = _variants(np.exp(offsets) * np.sqrt(centre / size), rng, places)
    # Noise hides how the methods move together, so it makes the levels count for less.
    shares = 1 - methods / np.maximum(dof * signal**2, methods)
    if not (share := float(shares.max())):
        return OwnScales(variances)
    apart = (likeliest[:, None] + likeliest) * (1 - np.eye(methods))
    seen = _covariance(apart + shares / share * (pairs - noise[:, None] - noise - apart))
    # The shared scale already has the doubt that all pairs have in common.
    own = np.array([dof.max() * (methods - 1) / (methods - 2)])
    sizes = noise_multiples(own, rng, np.zeros(1, dtype=int))[:, 0]
    return OwnScales(variances, share, sizes, seen / size)


def _pair_scatter(means: Floats) -> tuple[Floats, Floats]:
    """Return each pair's sum of squares about its mean gap, and its degrees of freedom."""
    present, values = np.isfinite(means).astype(float), np.nan_to_num(means)
    shared, sums, squares = present @ present.T, values @ present.T, values**2 @ present.T
    scatter = squares + squares.T - 2 * values @ values.T
    scatter -= (sums - sums.T) ** 2 / np.maximum(shared, 1)
    dof = np.maximum(shared - 1, 0) * (1 - np.eye(len(shared)))
    return scatter.clip(min=0) * (dof > 0), dof


def _posterior(pairs: Floats, dof: Floats, noise: Floats) -> tuple[float, Floats]:
    """Return the typical variance, and the chances of each method's log sd about it.

    A pair's variance is the sum of its methods'. So, given the others, the pairs of one method
    estimate its own, about as precisely as its gaps to their weighted mean would.
    """
    met, own_dof = dof > 0, dof.max(axis=1).clip(max=_MOST_DOF)[:, None]
    middle = (
        np.nanmedian(np.where(met, pairs, np.where(met.any(axis=1), np.nan, 2)[:, None]), 1) / 2
    )
    variances = np.maximum(middle - noise, middle / 20) + 1e-10
    centre, pulls = np.median(variances), 1 / (_TAILS + (_OFFSETS / _WIDTHS[:, None]) ** 2)
    priors = pulls ** ((_TAILS + 1) / 2) / _WIDTHS[:, None]
    for _ in range(_ROUNDS):
        whole = variances + noise
        expected = whole[:, None] + whole
        weights = dof / expected**2
        excess = (weights * (pairs - expected)).sum(axis=1) / weights.sum(axis=1).clip(min=1e-300)
        others = 1 / (met @ (1 / whole)).clip(min=1e-12)
        seen = np.maximum(whole + excess + others, others / 4)[:, None]
        total = np.add.outer(noise + others, centre * np.exp(2 * _OFFSETS))
        likelihood = special.softmax(-own_dof / 2 * (np.log(total) + seen / total), axis=1)
        widths = special.softmax(np.log(likelihood @ priors.T).sum(axis=0) - _SDS**2 / 2)
        chances, found, pull = likelihood * (widths @ priors), centre, widths @ pulls
        chances /= chances.sum(axis=1, keepdims=True)
        variances = np.sqrt(variances * centre * np.exp(2 * chances @ _OFFSETS))
        centre *= np.exp(2 * (chances @ (pull * _OFFSETS)).sum() / (chances @ pull).sum())
    return float(found), chances


def _covariance(pair_variances: Floats) -> Floats:
    """Return the covariance of centred methods that comes closest to their pairs' variances."""
    centring = np.eye(len(pair_variances)) - 1 / len(pair_variances)
    values, vectors = np.linalg.eigh(-centring @ pair_variances @ centring / 2)
    return (vectors * values.clip(min=0)) @ vectors.T


def _variants(sds: Floats, rng: np.random.Generator, places: Ints) -> Floats:
    """Square the sds at `_SHARES`, such that each method has one of every stretch of them."""
    stretches = sds.reshape(VARIANTS, -1, len(places)).mean(axis=1)
    order = rng.permuted(np.tile(np.arange(VARIANTS), (len(places), 1)), axis=1)[places]
    return np.vstack([np.ones(len(places)), np.take_along_axis(stretches, order.T, axis=0)]) ** 2
