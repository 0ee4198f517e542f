"""A ranking's draws, in the groups that ArviZ knows."""

from dataclasses import replace

import numpy as np
import xarray as xr

from benchpost.basics.wording import visible
from benchpost.questions.labelled import labelled, sample_stats, scale_draws
from benchpost.questions.rank.pairs import Contest
from benchpost.questions.rank.summary import relative_scales


def ranking_draws(contest: Contest, names: tuple[str, ...]) -> dict[str, xr.Dataset]:
    sampler, problem = contest.solution.sampler, contest.claim.problem
    found, own = contest.standings(contest.solution.posterior), relative_scales(contest)
    if own is not None:
        found = replace(found, scales=np.hstack([found.scales, own]))
    size = sampler.chains, sampler.draws, np.random.default_rng([sampler.seed, 0])
    draws = found.drawn(*size)
    if contest.measured:
        draws = replace(contest.solution.posterior.drawn(*size), means=draws.means)
    # xarray's `sel` keeps the keyword `method` for itself.
    dims = {"name": [*map(visible, names)]}
    posterior = {"standing": labelled(draws.means, draws, dims)}
    if own is not None:
        posterior["relative_scale"] = labelled(draws.scales[:, -len(names) :], draws, dims)
    posterior |= scale_draws(problem, draws, 2**-0.5)
    return {"posterior": xr.Dataset(posterior), "sample_stats": sample_stats(draws)}
