"""The closed form at given scales: the evidence for them, and the coefficients' posterior.

Let y = Xθ + Σₖ Zₖuₖ + ε, with θ ~ Normal(m, Λ), uₖ ~ Normal(0, sₖ²I) and ε ~ Normal(0, D).
Integrating the u out leaves y ~ Normal(Xθ, Σ), where Σ = D + Σₖ sₖ² ZₖZₖ'. So

    θ | y, s ~ Normal(C (X'Σ⁻¹y + Λ⁻¹m), C),    C = (X'Σ⁻¹X + Λ⁻¹)⁻¹,

and the evidence is Normal(y | Xm, Σ + XΛX'). Σ is never formed: the blocks give A'V⁻¹A, the prior
precisions join its diagonal, and that small matrix's Cholesky factor holds all three.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from benchpost.basics.arrays import Floats, qr_upper
from benchpost.engines.analytic.blocks import EqualBlocks, LoadedRows, WeightedBlocks, exact_blocks
from benchpost.engines.analytic.interpolation import NODES, Blocks, Interpolated
from benchpost.engines.arrangement import Arranged
from benchpost.engines.rotation import Rotated
from benchpost.model.problem import Problem

# Batches of matrices this small stay in the processor's cache.
_CHUNK = 1 << 17
_WORTH_INTERPOLATING = 50_000
_MOST_LOG_ERROR = 1e-3
# Below this, NumPy's batched inverse beats a call for each triangle.
_FEW_COLUMNS = 8


@dataclass(frozen=True)
class Information:
    """All that the gaps say about the coefficients, for each of a batch of scales.

    With Σ the covariance of noise and exchangeable effects, `gram` is [X y]'Σ⁻¹[X y] in the
    solver's units, and `log_det` is log|Σ|.
    """

    gram: Floats
    log_det: Floats


@dataclass(frozen=True)
class Conditional:
    """log p(y | scales), and θ | y, scales as the `means`, `roots` and `rest` of a `Posterior`."""

    log_evidence: Floats
    means: Floats
    roots: Floats
    rest: Floats


class Solver(ABC):
    """Works in units of the problem's spread, with θ in `units` and measured from an `origin`.

    A subclass integrates the exchangeable effects out, in its own order and at its own `cost`.
    """

    cost: int

    def __init__(self, problem: Problem, observations: int) -> None:
        self.problem, self._observations = problem, observations
        mean, sd, _ = problem.normal_priors
        self.origin, self.units = mean.copy(), np.where(sd > 0, sd, problem.spread)
        self.free = problem.free * problem.methods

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

    def _factor(
        self, information: Information, scales: Floats, stretch: float
    ) -> tuple[Floats, Floats]:
        """Return the evidence, and the precision's factor for [basis weights, the free, y]."""
        fixed = self.problem.normal_priors[2] < 0
        sds = self.problem.coefficient_sds(scales) / self.units * np.where(fixed, stretch, 1.0)
        count = sds.shape[1]
        order = np.r_[self.free : count, : self.free, count]
        gram: Floats = np.take(information.gram, order, 1)
        gram, sds = np.take(gram, order, 2), sds[:, order[:-1]]
        # The prior is one more observation of each coefficient. Its precision joins the diagonal.
        first = ((self.origin - self.problem.normal_priors[0]) / self.units)[order[:-1]]
        pull = -first / sds**2
        gram[:, :count, count] += pull
        gram[:, count, :count] += pull
        gram[:, count, count] -= pull @ first
        factor = cholesky(gram, np.column_stack([sds**-2, np.ones(len(sds))]))
        diagonal = _diagonal(factor)
        misfit = diagonal[:, count] ** 2 - 1
        log_det = information.log_det + 2 * np.log(diagonal[:, :count] * sds).sum(axis=1)
        return -0.5 * (self._observations * np.log(2 * np.pi) + log_det + misfit), factor

    def condition(
        self, information: Information, scales: Floats, stretch: float = 1.0
    ) -> Conditional:
        """Apply the coefficients' Normal priors, each `stretch` times as wide as declared."""
        log_evidence, factor = self._factor(information, scales, stretch)
        root, free = _inverse(factor[:, :-1, :-1]).mT, self.free
        means = np.roll((root @ factor[:, -1, :-1, None])[..., 0], free, axis=1)
        inner = root[:, :-free, :-free]
        return Conditional(
            log_evidence,
            self.origin + means * self.units,
            np.roll(root[..., -free:], free, axis=1) * self.units[:, None],
            np.einsum("pij,pij->pi", inner, inner) * self.units[free:] ** 2,
        )

    def _pieces(self, scales: Floats) -> Iterator[tuple[Information, Floats]]:
        step = max(1, _CHUNK // len(self.units) ** 2)
        for at in range(0, len(scales), step):
            yield self.information(scales[at : at + step]), scales[at : at + step]

    def log_evidence(self, scales: Floats, stretch: float = 1.0) -> Floats:
        return np.concatenate([self._factor(*one, stretch)[0] for one in self._pieces(scales)])

    def given(self, scales: Floats, stretch: float = 1.0) -> Conditional:
        """Condition on any number of points, without holding a matrix for each."""
        parts = (vars(self.condition(*one, stretch)).values() for one in self._pieces(scales))
        return Conditional(*map(np.concatenate, zip(*parts, strict=True)))

    def rest_roots(self, scales: Floats) -> Iterator[Floats]:
        """Yield each point's covariance root of the basis weights, given the free coefficients."""
        for one in self._pieces(scales):
            corner = self._factor(*one, 1.0)[1][:, : -self.free - 1, : -self.free - 1]
            yield from _inverse(corner).mT * self.units[self.free :, None]

    def stretched(self, given: Conditional, stretch: float) -> Conditional:
        """Return what `given` becomes with the Normal priors `stretch` times as wide."""
        mean, sd, owner = self.problem.normal_priors
        fixed, change = owner < 0, stretch**-2 - 1
        # In prior sds, this adds `change` to the precision of each of those coefficients.
        roots = given.roots[:, fixed] / sd[fixed, None]
        offsets = (given.means - mean)[:, fixed] / sd[fixed]
        factor = cholesky(change * roots.mT @ roots, np.ones(self.free))
        inverse = _inverse(factor)
        pull, turned = inverse @ (roots.mT @ offsets[..., None]), given.roots @ inverse.mT
        misfit = change * (offsets**2).sum(axis=1) - change**2 * (pull**2).sum(axis=(1, 2))
        log_root = np.log(_diagonal(factor)).sum(axis=1) + fixed.sum() * np.log(stretch)
        means = given.means - change * (turned @ pull)[..., 0]
        return Conditional(given.log_evidence - log_root - misfit / 2, means, turned, given.rest)


class BlockSolver(Solver):
    """Integrates out the blocks, and then the border."""

    problem: Arranged

    def __init__(self, problem: Arranged) -> None:
        super().__init__(problem, len(problem.gaps))
        design, count = problem.columns * self.units / problem.spread, len(self.units)
        # Removing most of the fit first keeps a large mean from drowning small residuals.
        offset = (problem.gaps - problem.columns @ self.origin) / problem.spread
        # A coefficient with a scale stays put: a tiny scale would pull it back by a huge amount.
        moved = design * (problem.normal_priors[2] < 0)
        first = np.linalg.lstsq(np.vstack([moved, np.eye(count)]), np.pad(offset, (0, count)))[0]
        first *= problem.normal_priors[2] < 0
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
        # The interpolant sums a matrix for each node, which many columns make the slower way.
        slow = slow and self._exact.cost > NODES ** (upper > lower).sum() * self._width**2
        if not slow or not (upper > lower).any() or self._blocks is not self._exact:
            return
        probes = scales[np.r_[variances.argmin(axis=0), variances.argmax(axis=0), :2]]
        exact = self.log_evidence(probes)
        self._blocks = Interpolated(self._exact, lower, upper)
        if np.abs(self.log_evidence(probes) - exact).max() < _MOST_LOG_ERROR:
            self.cost -= self._exact.cost
        else:
            self._blocks = self._exact

    def _variances(self, scales: Floats) -> Floats:
        problem = self.problem
        tiers = (problem.per_cell, problem.nested[:1], problem.nested[1:])
        found = np.column_stack([((scales[:, k] / problem.spread) ** 2).sum(axis=1) for k in tiers])
        return found / problem.noise_times(scales)[:, None]

    def factorise(self, scales: Floats) -> tuple[Floats, Floats]:
        """Return the Cholesky factor of I + S A'V⁻¹A S and log|V|. S holds the border's scales."""
        problem = self.problem
        # The blocks know the noise as it was measured, so they work in units of κ².
        (gram, log_det), times = self._blocks(self._variances(scales)), problem.noise_times(scales)
        stretch = np.ones((len(scales), self._width))
        stretch[:, : len(problem.border_factor)] = scales[:, problem.border_factor] / problem.spread
        stretch /= np.sqrt(times)[:, None]
        gram *= stretch[:, :, None]
        gram *= stretch[:, None, :]
        return cholesky(gram, np.ones(self._width)), log_det + len(problem.gaps) * np.log(times)

    def information(self, scales: Floats) -> Information:
        levels, step = len(self.problem.border_factor), max(1, _CHUNK // self._width**2)
        grams, log_dets = [], []
        for at in range(0, len(scales), step):
            factor, log_det = self.factorise(scales[at : at + step])
            corner = factor[:, levels:, levels:]
            grams.append(corner @ corner.mT)
            np.einsum("pii->pi", grams[-1])[:] -= 1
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


def _inverse(lower: Floats) -> Floats:
    if lower.shape[-1] < _FEW_COLUMNS:
        return 1 / lower if lower.shape[-1] == 1 else np.linalg.inv(lower)
    return np.array([lapack.dtrtri(one.T)[0].T for one in lower])


def cholesky(gram: Floats, ridge: Floats) -> Floats:
    """Return the Cholesky factors of `gram` + diag(`ridge`), for positive semi-definite `gram`."""
    at = np.arange(gram.shape[-1])
    total = gram.copy()
    total[:, at, at] += ridge
    try:
        return np.linalg.cholesky(total)
    except np.linalg.LinAlgError:
        if gram.size > _FEW_COLUMNS**4 and len(gram) > 1:
            ridges = np.array_split(np.broadcast_to(ridge, gram.shape[:2]), 2)
            return np.concatenate(list(map(cholesky, np.array_split(gram, 2), ridges)))
        # At extreme scales, rounding can give `gram` a negative eigenvalue. The exact one is 0.
        norms = np.sqrt(np.abs(_diagonal(total)))[:, None, :]
        values, vectors = np.linalg.eigh(gram / norms / norms.mT)
        root = np.sqrt(np.maximum(values, 0))[:, :, None] * vectors.mT * norms
        extra = np.sqrt(np.broadcast_to(ridge, values.shape))[:, :, None] * np.eye(len(at))
        upper = qr_upper(np.concatenate([root, extra], axis=1))
        return (upper * np.sign(_diagonal(upper))[:, :, None]).mT
