"""Variance estimates: pooling them, and allowing for their own error."""

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, Ints
from benchpost.caveats import Caveat
from benchpost.reading.repeats import Repeats

_CHANCE = 0.25


def moderate(variance: Floats, dof: Floats) -> Floats:
    """Shrink variance estimates towards their common level, as far as they agree.

    The variances get a scaled inverse chi-squared prior, fitted to the moments of their logs.
    Cells whose noise differs by orders of magnitude are left nearly alone, yet no cell keeps a
    variance of zero.
    """
    prior_dof, level = common_level(variance, dof)
    return (prior_dof * level + dof * variance) / (prior_dof + dof)


def common_level(variance: Floats, dof: Floats) -> tuple[float, float]:
    """Return the degrees of freedom that variance estimates lend each other, and their level."""
    positive = variance > 0
    half = dof[positive] / 2
    logs = np.log(variance[positive]) - special.digamma(half) + np.log(half)
    if len(logs) < 3:
        return 1.0, float(variance[positive].mean())
    excess = logs.var(ddof=1) - special.polygamma(1, half).mean()
    # Few cells cannot show that their noise is equal, so they lend no more than they have.
    prior_dof = min(2 * _inverse_trigamma(excess), float(half.sum()), 100.0)
    return prior_dof, np.exp(logs.mean() + special.digamma(prior_dof / 2) - np.log(prior_dof / 2))


def _inverse_trigamma(value: float) -> float:
    grid = np.geomspace(1e3, 1e-2, 200)
    logs = np.log(special.polygamma(1, grid))
    return float(np.exp(np.interp(np.log(max(value, 1e-9)), logs, np.log(grid))))


def satterthwaite(variances: Floats, dofs: Floats, axis: int | None = None) -> Floats:
    """Return the degrees of freedom of a sum of independent variance estimates."""
    total = variances.sum(axis, keepdims=True)
    shares = np.divide(variances, total, out=np.zeros_like(variances), where=total > 0)
    inverse = (shares**2 / dofs).sum(axis)
    return np.divide(1, inverse, out=np.full(np.shape(inverse), np.inf), where=inverse > 0)


def overlap(scores: Floats, folds: int) -> Floats:
    """Return the factor on a mean's variance when its scores' training sets overlap.

    Nadeau and Bengio's correction takes any two folds to have the correlation 1 / `folds`.
    """
    return 1 + scores / (folds - 1)


def room_for_three(step: float, items: float, caveats: list[Caveat]) -> float:
    """Return a variance for the items' gaps, where they show none, by the rule of three."""
    message = (
        "The items' gaps agree exactly. That is not certainty, so the interval leaves room for "
        "three more items that differ. Check that both methods really ran."
    )
    caveats.append(Caveat("zero-spread", message))
    return (3 / 1.96 * step) ** 2 / items


def widening(dof: float) -> float:
    """Return the factor on a variance that makes its normal 95% interval Student's."""
    return float(special.stdtrit(dof, 0.975) / special.ndtri(0.975)) ** 2


def beyond_errors(runs: Repeats, stated: Floats) -> tuple[Floats, Floats]:
    """Return the variance of each cell's rows beyond the `stated` one, and the dof of their sum.

    A standard error knows of one run's items or iterations, and nothing of what differs between
    runs. It is only a floor, which the rows confirm as far as they scatter less.
    """
    known, dof = runs.count > 1, np.maximum(runs.count - 1, 0)
    if not known.any():
        return np.zeros(len(dof)), np.full(len(dof), np.inf)
    seen = np.where(known, runs.variance, runs.variance[known].mean())
    # Some cells exceed their errors by chance, as far as others fall short of theirs.
    over = (dof * (seen / stated - 1))[known]
    excess = np.maximum(seen - stated, 0) * max(over.sum(), 0) / (over.clip(min=0).sum() or 1)
    with np.errstate(divide="ignore"):
        surety = np.maximum((stated + excess) / seen, 1) ** 2
    return excess, np.maximum(dof, 0.5) * surety


def excess_weight(ratio: Floats, dof: Floats, other_dof: Floats | float = 1e9) -> Floats:
    """Return how far an excess of variance counts: from 0 with no evidence for it, up to 1."""
    return np.maximum(chance_of_excess(ratio, dof, other_dof) - _CHANCE, 0) / (1 - _CHANCE)


def chance_of_excess(ratio: Floats, dof: Floats, other_dof: Floats | float = 1e9) -> Floats:
    """Return the chance that a variance is truly larger than another, from their estimates' ratio.

    Beforehand that chance is `_CHANCE`, and the true ratio g > 1 has the density g^(−3/2) / 2.
    """
    # These are evenly spaced quantiles of g, and then its far tail.
    edges = np.r_[np.linspace(1, 0.05, 20), np.geomspace(0.025, 1e-9, 26)]
    true = 1 / (edges[1:] * edges[:-1])
    dof = np.asarray(dof)[..., None]
    scaled = np.asarray(ratio)[..., None] * dof / other_dof
    logs = (dof + other_dof) * (np.log1p(scaled) - np.log1p(scaled / true)) - dof * np.log(true)
    return special.expit(special.logsumexp(logs / 2, -1, -np.diff(edges)) + special.logit(_CHANCE))


def standard_error(values: Floats, cluster: Ints | None) -> tuple[float, float]:
    """Return the standard error of the mean of `values`, and its degrees of freedom.

    With clusters it is the bias-reduced sandwich estimate. Unequal clusters count as fewer.
    """
    n = len(values)
    if cluster is None:
        return (float(np.std(values, ddof=1) / np.sqrt(n)) if n > 1 else 0.0), max(n - 1, 1)
    shares = np.bincount(cluster) / n
    sums = np.bincount(cluster, values - values.mean()) / n
    return float(np.sqrt((sums**2 / (1 - shares)).sum())), max(1 / (shares**2).sum() - 1, 1)
