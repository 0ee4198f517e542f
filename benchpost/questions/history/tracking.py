"""Follow a history build by build, and score each build by what the earlier ones showed.

    error[build, series] = loading[series] × shift[build] + scale[series] × heavy-tailed noise

The shift is the runner's speed. Every array is signed so that a positive value is worse.
"""

from dataclasses import dataclass

import numpy as np

from benchpost.arrays import SD_PER_MAD, Floats, Mask

# Builds after which an estimate has mostly forgotten: a level must follow the code, and a scale
# needs more builds than a level does.
_LEVEL_MEMORY, _SCALE_MEMORY = 12, 50
_FIRST_BUILDS = 20
# The other series count for this many builds in each one's scale, and in its loading.
_SCALE_PRIOR, _LOADING_PRIOR = 3.0, 4.0
# In scales: what is far enough to be a step if it stays, and the most that one build can teach.
_FAR, _CLIP = 3.0, 4.0
_TAIL_DOF = 4.0
_LEAST_SCALE = 1e-9
_FEWEST_TO_WIDEN = 8


@dataclass(frozen=True, eq=False)
class Track:
    """Each build's figures, of shape (builds, series), or (builds,) for the runner's.

    `runner` is what the other series say that the runner added to an `error`, `sd` the noise of
    the rest, and `seen` the number of earlier builds behind that. `steps` marks the errors that
    later builds showed to be real. `speed` is the runner's shift from the first builds.
    """

    errors: Floats
    runner: Floats
    sd: Floats
    seen: Floats
    loadings: Floats
    steps: Mask
    shift: Floats
    shift_sd: Floats
    shift_steps: Mask
    speed: Floats


class _Noise:
    """Each series' scale and loading, and the shift's scale, as running averages."""

    def __init__(self, errors: Floats) -> None:
        count = errors.shape[1]
        self.shared = count > 1
        shifts = median_of(errors, axis=1) * self.shared
        own = SD_PER_MAD * median_of(np.abs(errors - shifts[:, None]), axis=0)
        known = np.isfinite(errors).sum(axis=0)
        # With few series, each is often its own median, so it seems quieter than it is.
        self._squares = own**2 * (count / (count - 1) if self.shared else 1)
        self.seen = np.minimum(known, _FIRST_BUILDS / 4)
        self._products, self._shift_squares = np.zeros((2, count))
        self.shift_variance = float(
            np.mean(np.minimum(shifts, np.quantile(np.abs(shifts), 0.9)) ** 2)
        )
        self._builds = _FIRST_BUILDS / 4

    @property
    def variances(self) -> Floats:
        typical = float(np.median(self._squares[self.seen > 0])) if self.seen.any() else 0.0
        weight = np.minimum(self.seen, _SCALE_MEMORY)
        # Scales differ by factors, so a quiet series is not to inherit a noisy one's variance.
        own = np.maximum(self._squares, typical / 1e4) + _LEAST_SCALE**2
        share = _SCALE_PRIOR / (weight + _SCALE_PRIOR)
        pooled = own ** (1 - share) * (typical + _LEAST_SCALE**2) ** share
        return np.maximum(pooled, self._squares) * (1 + 2 / np.maximum(weight, 0.5))

    @property
    def loadings(self) -> Floats:
        prior = _LOADING_PRIOR * np.maximum(self.variances, self.shift_variance / 10)
        found = ((self._products + prior) / (self._shift_squares + prior)).clip(0, 4)
        return found / (found.mean() or 1)

    def split(self, error: Floats) -> tuple[float, Floats, Floats, Floats]:
        """Return the shift, and for each series the others' shift, its noise and its loading."""
        seen, variances, loadings = np.isfinite(error), self.variances, self.loadings
        error, prior = np.where(seen, error, 0), 1 / max(self.shift_variance, _LEAST_SCALE**2)
        if not self.shared or not seen.any():
            return 0.0, 0 * error, np.sqrt(variances), loadings
        # The 0 settles a tie: of two series that disagree, the one nearer to it shows the runner.
        shift = float(np.median(np.append((error / np.maximum(loadings, 0.1))[seen], 0)))
        for _ in range(5):
            misfit = (error - loadings * shift) ** 2 / variances
            weights = seen * np.minimum((_TAIL_DOF + 1) / (_TAIL_DOF + misfit), 1) / variances
            pulls, precisions = weights * loadings * error, weights * loadings**2
            held = prior * min((_TAIL_DOF + 1) / (_TAIL_DOF + shift**2 * prior), 1)
            shift = float(pulls.sum() / (precisions.sum() + held))
        rest = (precisions.sum() - precisions).clip(0) + held
        others = (pulls.sum() - pulls) / rest
        return shift, others, np.sqrt(variances + loadings**2 / rest), loadings

    def learn(
        self, error: Floats, shift: float, others: Floats, sd: Floats, loadings: Floats
    ) -> None:
        seen = np.isfinite(error)
        # A series that has never moved learns from its first move.
        reach = _CLIP * np.where(sd > 100 * _LEAST_SCALE, sd, 0.005)
        own = np.where(seen, error - loadings * others, 0).clip(-reach, reach)
        self.seen = self.seen + seen
        rate = seen / np.clip(self.seen, 1, _SCALE_MEMORY)
        self._squares += rate * (own**2 * np.minimum(self.variances / sd**2, 1) - self._squares)
        most = _CLIP * max(np.sqrt(self.shift_variance), float(np.median(sd)))
        usual = seen * (abs(shift) < most)
        kept = 1 - seen / _SCALE_MEMORY
        self._products = kept * self._products + usual * others * (loadings * others + own)
        self._shift_squares = kept * self._shift_squares + usual * others**2
        self._builds = min(self._builds + 1, _SCALE_MEMORY)
        self.shift_variance += (min(abs(shift), most) ** 2 - self.shift_variance) / self._builds


class _Level:
    """Running means that ignore one far value, and move to two in a row."""

    def __init__(self, count: int) -> None:
        self.builds, self.pending = np.zeros((2, count))

    def moves(self, errors: Floats, sd: Floats) -> tuple[Floats, Mask]:
        """Return how far each level moves, and whether that is a step."""
        seen = np.isfinite(errors)
        errors = np.where(seen, errors, 0)
        far = np.abs(errors) > _FAR * sd
        # The second value need only be nearer to the first than to the old level.
        step = seen & (self.pending != 0) & (errors * self.pending > self.pending**2 / 2)
        self.builds = np.where(step, 2, np.minimum(self.builds + seen, _LEVEL_MEMORY))
        usual = errors.clip(-_FAR * sd, _FAR * sd) / (self.builds + 1)
        moves = np.where(step, (errors + self.pending) / 2, usual)
        self.pending = np.where(seen, (errors - moves) * (far & ~step), self.pending)
        return moves, step


def track(values: Floats, levelled: bool) -> Track:
    """Score `values`, of shape (builds, series). Unless `levelled`, they are gaps already."""
    builds, count = values.shape
    changes = np.diff(values, axis=0) / np.sqrt(2) if levelled else values
    # The last build is the one on trial, and must teach nothing.
    noise = _Noise(changes[: min(_FIRST_BUILDS, len(changes) - 1)])
    level, own, common = np.full(count, np.nan if levelled else 0.0), _Level(count), _Level(1)
    errors, runner, sds, seen, loadings = np.zeros((5, builds, count))
    shifts, shift_sds, speeds = np.zeros((3, builds))
    steps, shift_steps = np.zeros((builds, count), bool), np.zeros(builds, bool)
    before, speed = np.zeros(count, dtype=int), 0.0
    for at, row in enumerate(values):
        error = row - level
        shift, others, sd, loading = noise.split(error)
        shift_sd = max(np.sqrt(noise.shift_variance), _LEAST_SCALE)
        # What an earlier build has lost already is not this one's doing.
        lost, lost_by_all = own.pending.clip(0), float(common.pending.clip(0)[0])
        rest = error - loading * others
        forgiven = np.minimum(lost, rest.clip(0)) + loading * min(lost_by_all, max(shift, 0))
        errors[at], shifts[at] = error - forgiven, shift - min(lost_by_all, max(shift, 0))
        runner[at] = loading * (others - (shift - shifts[at]))
        sds[at], shift_sds[at], loadings[at] = sd * _widening(rest / sd), shift_sd, loading
        seen[at], speeds[at] = noise.seen, speed + shift
        if levelled:
            moves, stepped = own.moves(error - loading * shift, sd)
            (move,), (shifted,) = common.moves(np.array([shift]), np.array([shift_sd]))
            level = np.where(np.isnan(level), row - loading * shift, level + moves) + loading * move
            steps[at] |= stepped
            steps[before[stepped], stepped] = True
            shift_steps[max(at - 1, 0) : at + 1] |= shifted
            before, speed = np.where(np.isfinite(row), at, before), speed + move
            error = np.where(stepped, np.nan, error)
        if np.isfinite(error).any():
            noise.learn(error, shift, others, sd, loading)
    return Track(errors, runner, sds, seen, loadings, steps, shifts, shift_sds, shift_steps, speeds)


def _widening(scores: Floats) -> float:
    """Return how much noisier than usual a whole build is."""
    scores = scores[np.isfinite(scores)]
    if len(scores) < _FEWEST_TO_WIDEN:
        return 1.0
    return max(1.0, SD_PER_MAD * float(np.median(np.abs(scores - np.median(scores)))))


def median_of(values: Floats, axis: int) -> Floats:
    """Return the median of what is not NaN, or 0."""
    return np.nanmedian(np.where(np.isnan(values).all(axis, keepdims=True), 0, values), axis)
