"""What a build that changed nothing measures, less its levels.

    error[build, series] = loading[series] × shift[build] + scale[series] × Student-t noise

The shift is the runner's speed in that build. A positive error is worse.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from benchpost.basics.arrays import SD_PER_MAD, Floats

# Runners are replaced, so a build's weight halves with each so many later ones.
_HALF_LIFE = 25
# The suite as a whole counts for so many builds in each series' scale and loading.
_POOLED = 3.0
_DOFS = np.array([2.0, 2.5, 3, 4, 6, 10, 30])
_USUAL_DOF = 4.0
_TINY = 1e-9
_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class Spread:
    """Student-t distributions with a `scale` each and one `dof`, learned from so many `builds`."""

    scale: Floats
    dof: float
    builds: Floats

    @classmethod
    def of(cls, errors: Floats) -> "Spread":
        """`errors` has the shape (builds, series), oldest first, with NaN for no score."""
        seen = np.isfinite(errors)
        weights, squares = _recency(seen), np.where(seen, errors, 0) ** 2
        builds = weights.sum(axis=0)
        scales = np.array([_scales(squares, weights, dof) for dof in _DOFS])
        dofs, ratios = _DOFS[:, None, None], squares / scales[:, None] ** 2
        logs = -special.betaln(dofs / 2, 0.5) - np.log(np.sqrt(dofs) * scales[:, None])
        logs = ((logs - (dofs + 1) / 2 * np.log1p(ratios / dofs)) * weights).sum(axis=(1, 2))
        chances = special.softmax(logs - np.log(_DOFS / _USUAL_DOF) ** 2)
        own = np.exp(chances @ np.log(scales))
        # A series with few builds may be as noisy as the rest, but is never taken for quieter.
        usual = np.quantile(own[builds > 0], 0.75) if builds.any() else _TINY
        share = _POOLED / (builds + _POOLED)
        scale = np.maximum(own, own ** (1 - share) * usual**share)
        return cls(np.where(builds > 0, scale, usual), float(1 / (chances @ (1 / _DOFS))), builds)

    def reach(self, chance: float) -> Floats:
        """Return the error that a new build passes with this chance."""
        # A scale that rests on few builds makes the tail heavier.
        dof = 1 / np.hypot(1 / self.dof, 1 / np.maximum(self.builds, 2))
        return self.scale * special.stdtrit(dof, 1 - chance)

    @property
    def sd(self) -> Floats:
        """The half-width of the middle 68%, which is finite however heavy the tails are."""
        return self.reach(float(special.ndtr(-1)))


def _recency(seen: np.ndarray) -> Floats:
    later = np.cumsum(seen[::-1], axis=0)[::-1] - 1
    return seen * 0.5 ** (later / _HALF_LIFE)


def _scales(squares: Floats, weights: Floats, dof: float) -> Floats:
    total = np.maximum(weights.sum(axis=0), _TINY)
    variance = (weights * squares).sum(axis=0) / total + _TINY**2
    for _ in range(2 * _ROUNDS):
        kept = weights * (dof + 1) / (dof + squares / variance)
        variance = (kept * squares).sum(axis=0) / np.maximum(kept.sum(axis=0), _TINY) + _TINY**2
    return np.sqrt(variance)


@dataclass(frozen=True, eq=False)
class Runner:
    """Each series' `loadings` on the shift and its own `variances`, and the shift's `variance`."""

    loadings: Floats
    variances: Floats
    variance: float

    @classmethod
    def of(cls, errors: Floats) -> "Runner":
        seen, count = np.isfinite(errors), errors.shape[1]
        shifts = median_of(errors, axis=1) * (count > 1)
        # In a small suite a series is often its own median, so it seems quieter than it is.
        own = SD_PER_MAD * median_of(np.abs(errors - shifts[:, None]), axis=0)
        own = np.maximum(own, np.median(own[seen.any(axis=0)]) if seen.any() else 0)
        weights, errors = _recency(seen), np.where(seen, errors, np.nan)
        each = weights.max(axis=1, initial=0)[:, None]
        found = cls(np.ones(count), own**2 + _TINY**2, _variance(shifts[:, None], each)[0])
        for _ in range(2 * (count > 1)):
            shifts, others, doubt = found.shifts(errors)
            rest = np.nan_to_num(errors - found.loadings * others)
            kept = weights * _weights(rest**2 / (found.variances + found.loadings**2 * doubt))
            prior = _POOLED * np.maximum(found.variances, found.variance)
            slopes = (kept * others * np.nan_to_num(errors)).sum(axis=0) + prior
            slopes = (slopes / ((kept * others**2).sum(axis=0) + prior)).clip(0)
            # What the other series leave unknown of the shift is no noise of this one's.
            share = found.variances / (found.variances + found.loadings**2 * median_of(doubt, 0))
            variances = np.where(seen.sum(axis=0) > 2, _variance(rest, weights) * share, own**2)
            loadings = slopes / (slopes.mean() or 1)
            found = cls(loadings, variances + _TINY**2, _variance(shifts[:, None], each)[0])
        return found

    def shifts(self, errors: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each build's shift, and the shift and its variance as each series' others give it.

        Series that moved by themselves get little weight, so a commit's changes are not the runner.
        """
        seen, loadings = np.isfinite(errors), self.loadings
        if len(loadings) == 1:
            return np.zeros(len(errors)), np.zeros(errors.shape), np.zeros(errors.shape)
        # The 0 settles a tie: of two series that disagree, the one nearer to it shows the runner.
        votes = np.pad(errors / np.maximum(loadings, 0.1), ((0, 0), (0, 1)))
        shift, errors = median_of(votes, axis=1)[:, None], np.where(seen, errors, 0)
        for _ in range(_ROUNDS):
            weights = seen * _weights((errors - loadings * shift) ** 2 / self.variances)
            precisions = weights * loadings**2 / self.variances
            pulls = weights * loadings * errors / self.variances
            prior = _weights(shift**2 / self.variance) / self.variance
            shift = pulls.sum(1, keepdims=True) / (precisions.sum(1, keepdims=True) + prior)
        doubt = 1 / ((precisions.sum(1, keepdims=True) - precisions).clip(0) + prior)
        return shift[:, 0], (pulls.sum(1, keepdims=True) - pulls) * doubt, doubt


def _weights(misfit: Floats) -> Floats:
    return np.minimum((_USUAL_DOF + 1) / (_USUAL_DOF + misfit), 1)


def _variance(errors: Floats, weights: Floats) -> Floats:
    return _scales(errors**2, weights, _USUAL_DOF) ** 2


def median_of(values: Floats, axis: int) -> Floats:
    """Return the median of what is not NaN, or 0."""
    ordered = np.sort(values, axis)
    count = np.isfinite(values).sum(axis, keepdims=True)
    if not values.shape[axis]:
        return count.squeeze(axis) * 0.0
    middle = (
        np.take_along_axis(ordered, at.clip(0), axis) for at in ((count - 1) // 2, count // 2)
    )
    return np.nan_to_num(sum(middle) / 2).squeeze(axis)
