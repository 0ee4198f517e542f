"""The exchangeable effects, which both engines integrate out, recovered at given scales."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.engines.analytic.covariance import Covariance
from benchpost.engines.arrangement import Arranged
from benchpost.engines.posterior import Posterior
from benchpost.model.likelihoods import HeavyTails
from benchpost.model.problem import Problem
from benchpost.model.weighting import OwnNoise

_CHUNK = 1 << 20


def effect_sds(problem: Problem, scales: Floats) -> dict[int, Floats]:
    """Return each factor's posterior sds, one for each level, at `scales` of shape (factors,)."""
    problem = Arranged.of(problem)
    covariance = Covariance(problem, scales[None], coefficients=True)
    border = np.linalg.norm(covariance.root[0, : len(problem.border_factor)], axis=1)
    sds = {k: scales[k] * border[problem.border_factor == k] for k in problem.border}
    for k in problem.nested + problem.per_cell:
        left = 1 - scales[k] ** 2 * covariance.precision(k)[:, 0]
        sds[k] = scales[k] * np.sqrt(left.clip(0, 1))
    return sds


def work_per_draw(problem: Problem) -> int:
    """Each draw of the effects passes over every cell for every level of the border."""
    return len(problem.gaps) * len(Arranged.of(problem).border_factor)


def _chunks(problem: Problem, draws: Posterior) -> Iterator[tuple[Floats, Floats, Covariance]]:
    """Yield some draws' scales, their residuals y − Xθ, and their covariance."""
    problem = Arranged.of(problem)
    step = max(1, _CHUNK // (work_per_draw(problem) + len(problem.gaps)))
    for at in range(0, len(draws.scales), step):
        scales = draws.scales[at : at + step]
        residuals = problem.gaps[:, None] - problem.columns @ draws.means[at : at + step].T
        yield scales, residuals, Covariance(problem, scales)


def prior_effects(
    problem: Problem, scales: Floats, factors: list[int], rng: np.random.Generator
) -> dict[int, Floats]:
    """Return one draw of each factor's effects for each row of `scales`: (levels, draws)."""
    shapes = {k: (problem.factors[k].levels, len(scales)) for k in factors}
    return {
        k: scales[:, k] * _standard(problem, k in problem.heavy, shape, rng)
        for k, shape in shapes.items()
    }


def _standard(
    problem: Problem, heavy: bool, shape: tuple[int, ...], rng: np.random.Generator
) -> Floats:
    if heavy and isinstance(problem.likelihood, HeavyTails):
        return rng.standard_t(problem.likelihood.nu, shape)
    return rng.standard_normal(shape)


def own_sds(problem: Problem, scales: Floats) -> Floats:
    """Return the scale of noise and per-cell effects together: (cells, draws)."""
    noise = np.outer(problem.noise, problem.noise_times(scales))
    return np.sqrt(noise + (scales[:, problem.per_cell] ** 2).sum(axis=1))


def scatter(problem: Problem, scales: Floats, rng: np.random.Generator) -> Floats:
    """Return draws of noise and per-cell effects together: (cells, draws)."""
    sds = own_sds(problem, scales)
    return sds * _standard(problem, True, sds.shape, rng)


def draw_effects(
    problem: Problem, draws: Posterior, factors: list[int], rng: np.random.Generator
) -> dict[int, Floats]:
    """Return the effects of `factors` that go with `draws`: (levels, draws).

    Only per-cell factors may be left out.

    A draw from the prior, corrected by the regression on its own misfit, is one from the posterior.
    """
    parts: dict[int, list[Floats]] = {k: [] for k in factors}
    for scales, residuals, covariance in _chunks(problem, draws) if factors else ():
        effects = prior_effects(problem, scales, factors, rng)
        rest = scales * ~np.isin(np.arange(len(problem.factors)), factors)
        residuals -= scatter(problem, rest, rng)
        residuals -= sum(problem.design(k) @ effects[k] for k in factors)
        solved = covariance.solve(residuals)
        for k in factors:
            pull = problem.design(k).T @ solved
            parts[k].append(effects[k] + scales[:, k] ** 2 * pull)
    return {k: np.concatenate(part, axis=1) for k, part in parts.items()}


def draw_own_effects(
    own: OwnNoise, draws: Posterior, factors: list[int], rng: np.random.Generator
) -> dict[int, Floats]:
    """As `draw_effects`, with each cell's own noise. Each effect includes its part of the slope."""
    draws = replace(draws, scales=own.with_slope(draws.scales))
    found = draw_effects(own.problem, draws, [*factors, own.slope], rng)
    slope = found.pop(own.slope)
    return {k: one + np.outer(own.parts.get(k, 0.0), slope) for k, one in found.items()}


def log_likelihood(problem: Problem, draws: Posterior) -> Floats:
    """Return log p(a cell's gap | the other gaps, coefficients, scales): (cells, draws).

    With the effects integrated out, leaving one cell out changes each draw's weight but little.
    """
    parts = []
    for _, residuals, covariance in _chunks(problem, draws):
        precision = covariance.precision()
        misfit = covariance.solve(residuals) ** 2 / precision
        parts.append((np.log(precision / (2 * np.pi)) - misfit) / 2)
    return np.concatenate(parts, axis=1)
