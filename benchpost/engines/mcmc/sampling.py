"""Sample a problem: directly where that can be done, and else through its PyMC model."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from benchpost.basics.errors import InputError
from benchpost.engines.mcmc.direct import Direct, compiling
from benchpost.engines.mcmc.nuts import run_nuts
from benchpost.engines.posterior import Posterior
from benchpost.engines.rotation import as_rows, rotations
from benchpost.engines.sampler import Sampler
from benchpost.model.problem import Problem
from benchpost.model.variation import variant_of

if TYPE_CHECKING:
    from benchpost.engines.mcmc.extension import Extension

MAX_SAMPLED_WEIGHTS = 100
MAX_WEIGHTS_TIMES_ROWS = 250_000


def _check_size(problem: Problem, lean: bool) -> None:
    """Refuse curves that would keep the sampler busy for more than about ten minutes."""
    weights = problem.methods * sum(c.kind == "curve" for c in problem.coefficients)
    if weights <= MAX_SAMPLED_WEIGHTS:
        return
    start, rows = f"The curves have {weights:,} weights, and MCMC takes up to", len(problem.gaps)
    if not lean:
        raise InputError(
            f"{start} {MAX_SAMPLED_WEIGHTS} with this likelihood or an extended model.\nUse a "
            "coarser label for by, or the default model with --engine analytic."
        )
    if weights * rows > MAX_WEIGHTS_TIMES_ROWS:
        most = max(MAX_WEIGHTS_TIMES_ROWS // rows, MAX_SAMPLED_WEIGHTS)
        raise InputError(f"{start} {most:,} on a table of this size.\nUse --engine analytic.")


def sample(problem: Problem, sampler: Sampler, extended: "Extension | None" = None) -> Posterior:
    """Sample the problem's own model, or one that the user has `extended`."""
    variants = rotations(problem) if problem.variation else iter([as_rows(problem)])
    problem, lean = next(variants), not (extended or problem.likelihood)
    _check_size(problem, lean)
    if lean and not problem.non_normal:
        direct = Direct(problem)
        with compiling(sampler.progress):
            found = _of_scales(direct, sampler)
    else:
        from benchpost.engines.mcmc.compiled import sample_graph  # PyMC takes seconds to import

        found = sample_graph(problem, sampler, extended, lean)
        if not lean:
            return found
        direct = Direct(problem, found.means.shape[1])
    rng, count = np.random.default_rng(sampler.seed).spawn(1)[0], len(found.weights)
    if problem.methods == 1:
        return replace(found, means=direct.completed(found.scales, found.means, rng))
    means = np.empty((count, len(problem.normal_priors[0])))
    for variant, rows in enumerate(variants, 1):
        if (at := variant_of(count) == variant).any():
            means[at] = Direct(rows).completed(found.scales[at], found.means[at], rng)
    return replace(found, means=means)


def _of_scales(direct: Direct, sampler: Sampler) -> Posterior:
    points, stats = run_nuts(direct.logp, direct.start(), sampler, threaded=True)
    count = sampler.chains * sampler.draws
    scales = direct.problem.all_scales(direct.scales(points.reshape(count, -1)))
    weights = np.full(count, 1 / count)
    return Posterior("mcmc", weights, scales, np.empty((count, 0)), None, sampler.chains, stats)
