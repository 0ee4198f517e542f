"""Integrate the closed form over the unknown scales, by adaptive importance sampling.

The posterior is a mixture of the closed form's normals, weighted by p(scales | y). Independently
scrambled Sobol sequences each give an estimate, and their spread is the numerical error.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.engines.analytic.by_method import MethodSolver
from benchpost.engines.analytic.proposal import BATCHES, Proposal, laplace
from benchpost.engines.analytic.solver import BlockSolver, Conditional, Solver
from benchpost.engines.diagnostics import MAX_INTEGRATION_ERROR
from benchpost.engines.patterns import TooLargeError
from benchpost.engines.posterior import Posterior, Rest
from benchpost.engines.rotation import as_rows, rotations
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem
from benchpost.model.scale_prior import ScalePrior
from benchpost.model.variation import VARIANTS, variant_of

# Points are doubled until the interval's ends have this standard error, in posterior sds.
TARGET_ERROR = 0.0075
_MOST_PER_BATCH = 4096
# Sobol points lose most of their edge over random ones in this many dimensions.
_MANY_SCALES = 5
_MOST_VALUES = 20_000_000
# Past this many entries of matrices solved, points are added only to save the verdict.
_MOST_SOLVED = 90_000_000
# Beyond e^±35 spreads a scale has no weight, and its square would lose all precision.
_REACH = 35.0
# From so many methods on, it is quicker to integrate their effects out one method at a time.
_MANY_METHODS = 30


@dataclass(frozen=True, eq=False)
class Integral:
    """The posterior, with what is needed to weigh its points again under other priors."""

    posterior: Posterior
    _problem: Problem
    _solver: Solver
    _targets: list[Estimand]
    _given: Conditional
    _log_proposal: Floats

    def stretched(self, stretch: float) -> Posterior:
        """Return the posterior with every prior `stretch` times as wide."""
        prior = self._solver.problem.scale_prior(stretch)
        if np.array_equal(prior.bounds(), self._solver.problem.scale_prior().bounds()):
            scales, given = self.posterior.scales, self._solver.stretched(self._given, stretch)
            posterior = _weigh(self._solver, prior, scales, given, self._log_proposal)
            if posterior.effective_points >= self.posterior.effective_points / 3:
                return posterior
        return _integrate(self._problem, prior, self._targets).posterior


def solver_for(problem: Problem) -> Solver:
    return next(_solvers(problem))


def _solvers(problem: Problem) -> Iterator[Solver]:
    """Return the problem's solver, and for many methods one for each variant of their scales."""
    if not (variation := problem.variation):
        return iter([BlockSolver(as_rows(problem))])
    ways: list[Callable[[], Iterator[Solver]]] = [
        lambda: map(BlockSolver, rotations(problem)),
        lambda: MethodSolver(problem).variants(),
    ]
    # Both ways solve one model unless methods move together, or the rotation simplifies the noise.
    differ = any(own.share for own in variation.of.values()) or (
        problem.shared and problem.noise.any()
    )
    first, second = ways[:: 1 if differ or problem.methods < _MANY_METHODS else -1]
    try:
        solvers = first()
        return itertools.chain([next(solvers)], solvers)
    except TooLargeError:
        return second()


def integrate(problem: Problem, targets: list[Estimand] | None = None, draws: int = 0) -> Integral:
    """`targets` are the estimands to get right, if not those of a comparison.

    To check that many `draws`, the integral must place the scales about as precisely as they do.
    """
    if reason := problem.no_closed_form:
        raise InputError(
            f"The analytic engine cannot fit this model: {reason}.\nUse --engine mcmc."
        )
    targets = targets or Estimand.reported(problem)
    return _integrate(problem, problem.scale_prior(), targets, draws)


def _integrate(
    problem: Problem, prior: ScalePrior, targets: list[Estimand], draws: int = 0
) -> Integral:
    solvers = _solvers(problem)
    solver = next(solvers)

    def integral(scales: Floats, given: Conditional, log_proposal: Floats) -> Integral:
        posterior = _weigh(solver, prior, scales, given, log_proposal)
        return Integral(posterior, problem, solver, targets, given, log_proposal)

    def varied(scales: Floats, given: Conditional, log_proposal: Floats) -> Integral:
        """Solve each point at one variant of the methods' own scales, and keep its weight."""
        variants = variant_of(len(scales))
        for variant, one in enumerate(solvers, 1):
            at = variants == variant
            own = one.given(scales[at], prior.stretch)
            given.means[at], given.roots[at], given.rest[at] = own.means, own.roots, own.rest
        return integral(scales, given, log_proposal)

    if not problem.unknown:
        scales = problem.all_scales(np.empty((BATCHES * VARIANTS if problem.variation else 1, 0)))
        return varied(scales, solver.given(scales, prior.stretch), np.zeros(len(scales)))

    space = _Space(solver, prior)
    mode = laplace(space.log_density, space.start)
    solver.focus(space.scales(mode.extremes()))
    # Costly problems have many cells, hence nearly normal posteriors that few points can cover.
    size = 256 if solver.cost < 20_000 else 32
    many = len(space.start) >= _MANY_SCALES
    pilot = max(size // 4, 32 if many else 16)
    proposal = _adapt(space, Proposal.around(mode, space.log_density), pilot)
    scales, log_proposal = space.place(*proposal.points(0, size))
    given, width = solver.given(scales, prior.stretch), len(solver.units) + 1
    most = min(_MOST_PER_BATCH, _MOST_VALUES // (BATCHES * width * (solver.free + 1)))
    while True:
        found = integral(scales, given, log_proposal)
        errors = (found.posterior.interval_error(found.posterior.of(one)) for one in targets)
        if 2 * len(scales) * width**2 > _MOST_SOLVED:
            settled = max(errors) < MAX_INTEGRATION_ERROR
        else:
            enough = not many or found.posterior.effective_points >= draws
            settled = enough and max(errors) < TARGET_ERROR
        if settled or 2 * size > most:
            return varied(scales, given, log_proposal) if problem.variation else found
        more, log_more = space.place(*proposal.points(size, 2 * size))
        scales, log_proposal = _joined(scales, more), _joined(log_proposal, log_more)
        added = solver.given(more, prior.stretch)
        given = Conditional(*map(_joined, vars(given).values(), vars(added).values()))
        size *= 2


def _joined(first: Floats, second: Floats) -> Floats:
    """Return the points of both, batch after batch."""
    pairs = zip(np.split(first, BATCHES), np.split(second, BATCHES), strict=True)
    return np.concatenate([part for pair in pairs for part in pair])


def _adapt(space: "_Space", proposal: Proposal, size: int) -> Proposal:
    for _ in range(12):
        points, log_proposal = proposal.points(0, size)
        weights = special.softmax(space.log_density(points) - log_proposal)
        proposal = proposal.matched(points, weights)
        if 1 / (weights**2).sum() > 0.4 * len(weights):
            break
    return proposal


def _weigh(
    solver: Solver, prior: ScalePrior, scales: Floats, given: Conditional, log_proposal: Floats
) -> Posterior:
    weights = special.softmax(given.log_evidence + prior.logpdf(scales) - log_proposal)
    batches = BATCHES if len(weights) > 1 else 1
    rest = Rest(given.rest, solver.rest_roots) if given.rest.size else None
    return Posterior("analytic", weights, scales, given.means, given.roots, batches, rest=rest)


class _Space:
    """Unconstrained coordinates for the scales: logs, or logits where a prior is bounded above."""

    def __init__(self, solver: Solver, prior: ScalePrior) -> None:
        self._solver, self._prior = solver, prior
        problem = solver.problem
        self._lower, upper = prior.bounds()
        self._bounded = np.isfinite(upper)
        typical = problem.typical_scales[problem.unknown] * prior.stretch
        self._unit = np.where(self._bounded, upper, typical) - self._lower
        self.start = np.zeros(len(problem.unknown))

    def scales(self, points: Floats) -> Floats:
        inside = points.clip(-_REACH, _REACH)
        above = np.where(self._bounded, special.expit(inside), np.exp(inside))
        return self._solver.problem.all_scales(self._lower + self._unit * above)

    def place(self, points: Floats, log_proposal: Floats) -> tuple[Floats, Floats]:
        """Return the scales at `points`, and the proposal's density of them."""
        inside = points.clip(-_REACH, _REACH)
        above = np.where(self._bounded, special.log_expit(inside), inside)
        log_jacobian = (above + self._bounded * special.log_expit(-inside)).sum(axis=1)
        log_proposal = np.where((inside == points).all(axis=1), log_proposal - log_jacobian, np.inf)
        return self.scales(points), log_proposal

    def log_density(self, points: Floats) -> Floats:
        scales, log_volume = self.place(points, np.zeros(len(points)))
        evidence = self._solver.log_evidence(scales, self._prior.stretch)
        return np.maximum(evidence + self._prior.logpdf(scales) - log_volume, -1e100)
