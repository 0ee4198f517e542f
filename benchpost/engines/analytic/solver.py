"""The closed form at given scales: the evidence for them, and the coefficients' posterior."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from benchpost.arrays import Floats, qr_upper
from benchpost.engines.analytic.blocks import EqualBlocks, LoadedRows, WeightedBlocks, exact_blocks
from benchpost.engines.analytic.interpolation import Blocks, Interpolated
from benchpost.engines.arrangement import Arranged
from benchpost.engines.rotation import Rotated
from benchpost.model.problem import Problem

_CHUNK = 1 << 22
_WORTH_INTERPOLATING = 50_000
_MOST_LOG_ERROR = 1e-3


@dataclass(frozen=True)
class Information:
    """All that the gaps say about the coefficients, for each of a batch of scales.

    With Σ the covariance of noise and exchangeable effects, `gram` is [X y]'Σ⁻¹[X y] in the
    solver's units, and `log_det` is log|Σ|.
    """

    gram: Floats
    log_det: Floats

    def join(self, other: "Information") -> "Information":
        return Information(np.r_[self.gram, other.gram], np.r_[self.log_det, other.log_det])


@dataclass(frozen=True)
class Conditional:
    """log p(y | scales), and the mean and covariance root of θ | y, scales."""

    log_evidence: Floats
    means: Floats
    roots: Floats


class Solver(ABC):
    """Works in units of the problem's spread, with θ in `units` and measured from an `origin`.

    A subclass integrates the exchangeable effects out, in its own order and at its own `cost`.
    """

    cost: int

    def __init__(self, problem: Problem, observations: int) -> None:
        self.problem, self._observations = problem, observations
        mean, sd, _ = problem.normal_priors
        self.origin, self.units = mean.copy(), np.where(sd > 0, sd, problem.spread)

    @abstractmethod
    def information(self, scales: Floats) -> Information:
        """Integrate out every exchangeable effect, at `scales` of shape (points, factors)."""

    def focus(self, scales: Floats) -> None:  # noqa: B027
        """Prepare for many calls within the range of `scales`, if that helps."""

    def log_likelihood(self, scales: Floats, coefficients: Floats) -> Floats:
        """Return log p(y | θ, scales) for each row of both."""
        found = self.information(scales)
        offsets = np.column_stack([(self.origin - coefficients) / self.units, np.ones(len(scales))])
        misfit = np.einsum("pi,pij,pj->p", offsets, found.gram, offsets)
        return -0.5 * (self._observations * np.log(2 * np.pi) + found.log_det + misfit)

    def condition(
        self, information: Information, scales: Floats, stretch: float = 1.0
    ) -> Conditional:
        """Apply the coefficients' Normal priors, each `stretch` times as wide as declared."""
        fixed = self.problem.normal_priors[2] < 0
        sds = self.problem.coefficient_sds(scales) / self.units * np.where(fixed, stretch, 1.0)
        count = sds.shape[1]
        # The prior is one more observation of each coefficient. Its precision joins the diagonal.
        gram = information.gram.copy()
        first = (self.origin - self.problem.normal_priors[0]) / self.units
        pull = -first / sds**2
        gram[:, :count, count] += pull
        gram[:, count, :count] += pull
        gram[:, count, count] -= pull @ first
        factor = cholesky(gram, np.column_stack([sds**-2, np.ones(len(sds))]))
        diagonal = _diagonal(factor)
        misfit = diagonal[:, count] ** 2 - 1
        log_det = information.log_det + 2 * np.log(diagonal[:, :count] * sds).sum(axis=1)
        corner = factor[:, :count, :count].mT
        roots = (1 / corner if count == 1 else np.linalg.inv(corner)) * self.units[:, None]
        return Conditional(
            -0.5 * (self._observations * np.log(2 * np.pi) + log_det + misfit),
            self.origin + (roots * factor[:, None, count, :count]).sum(axis=-1),
            roots,
        )


class BlockSolver(Solver):
    """Integrates out the blocks, and then the border."""

    problem: Arranged

    def __init__(self, problem: Arranged) -> None:
        super().__init__(problem, len(problem.gaps))
        design, count = problem.columns * self.units / problem.spread, len(self.units)
        # Removing most of the fit first keeps a large mean from drowning small residuals.
        offset = (problem.gaps - problem.columns @ self.origin) / problem.spread
        first = np.linalg.lstsq(np.vstack([design, np.eye(count)]), np.pad(offset, (0, count)))[0]
        self.origin += first * self.units
        columns = np.column_stack([design, offset - design @ first])
        blocks = _blocks_of(problem, columns)
        self._width = len(problem.border_factor) + columns.shape[1]
        self._blocks: Blocks = blocks
        self._exact = blocks
        self.cost = blocks.cost + self._width**3 // 3

    def focus(self, scales: Floats) -> None:
        """Interpolate the blocks over the range of `scales`, if that is faster and as accurate."""
        variances = self._variances(scales)
        lower, upper = variances.min(axis=0), variances.max(axis=0)
        slow = not isinstance(self._exact, EqualBlocks) and self._exact.cost > _WORTH_INTERPOLATING
        if not slow or not (upper > lower).any() or self._blocks is not self._exact:
            return
        probes = scales[np.r_[variances.argmin(axis=0), variances.argmax(axis=0), :2]]
        exact = self.condition(self.information(probes), probes).log_evidence
        self._blocks = Interpolated(self._exact, lower, upper)
        found = self.condition(self.information(probes), probes).log_evidence
        if np.abs(found - exact).max() < _MOST_LOG_ERROR:
            self.cost -= self._exact.cost
        else:
            self._blocks = self._exact

    def _variances(self, scales: Floats) -> Floats:
        problem = self.problem
        tiers = (problem.per_cell, problem.nested[:1], problem.nested[1:])
        return np.column_stack([((scales[:, k] / problem.spread) ** 2).sum(axis=1) for k in tiers])

    def factorise(self, scales: Floats) -> tuple[Floats, Floats]:
        """Return the Cholesky factor of I + S A'V⁻¹A S and log|V|. S holds the border's scales."""
        problem = self.problem
        gram, log_det = self._blocks(self._variances(scales))
        scales = scales / problem.spread
        stretch = np.ones((len(scales), self._width))
        stretch[:, : len(problem.border_factor)] = scales[:, problem.border_factor]
        gram *= stretch[:, :, None]
        gram *= stretch[:, None, :]
        return cholesky(gram, np.ones(self._width)), log_det

    def information(self, scales: Floats) -> Information:
        levels, step = len(self.problem.border_factor), max(1, _CHUNK // self._width**2)
        grams, log_dets = [], []
        for at in range(0, len(scales), step):
            factor, log_det = self.factorise(scales[at : at + step])
            corner = factor[:, levels:, levels:]
            grams.append(corner @ corner.mT - np.eye(self._width - levels))
            log_dets.append(log_det + 2 * np.log(_diagonal(factor)[:, :levels]).sum(axis=1))
        units = 2 * self._observations * np.log(self.problem.spread)
        return Information(np.concatenate(grams), np.concatenate(log_dets) + units)


def _blocks_of(problem: Arranged, columns: Floats) -> EqualBlocks | WeightedBlocks | LoadedRows:
    noise = problem.noise / problem.spread**2
    if isinstance(problem, Rotated):
        dense = np.hstack([problem.border_columns.toarray(), columns])
        return LoadedRows(dense, noise, problem.loadings, problem.copies)
    block = np.arange(len(noise)) if problem.block is None else problem.codes(problem.block)
    outer = problem.parents(*problem.nested) if problem.nested[1:] else None
    return exact_blocks(problem.beside_border(columns), block, noise, outer)


def _diagonal(matrices: Floats) -> Floats:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def cholesky(gram: Floats, ridge: Floats) -> Floats:
    """Return the Cholesky factors of `gram` + diag(`ridge`), for positive semi-definite `gram`."""
    at = np.arange(gram.shape[-1])
    total = gram.copy()
    total[:, at, at] += ridge
    try:
        return np.linalg.cholesky(total)
    except np.linalg.LinAlgError:
        # At extreme scales, rounding can give `gram` a negative eigenvalue. The exact one is 0.
        norms = np.sqrt(np.abs(_diagonal(total)))[:, None, :]
        values, vectors = np.linalg.eigh(gram / norms / norms.mT)
        root = np.sqrt(np.maximum(values, 0))[:, :, None] * vectors.mT * norms
        extra = np.sqrt(np.broadcast_to(ridge, values.shape))[:, :, None] * np.eye(len(at))
        upper = qr_upper(np.concatenate([root, extra], axis=1))
        return (upper * np.sign(_diagonal(upper))[:, :, None]).mT
