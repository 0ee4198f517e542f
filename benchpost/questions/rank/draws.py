"""A ranking's draws, in the groups that ArviZ knows."""

import numpy as np
import xarray as xr

from benchpost.basics.arrays import Floats, Ints
from benchpost.basics.wording import visible
from benchpost.engines.fitting import Solution
from benchpost.model.estimands import Estimand
from benchpost.questions.labelled import labelled, sample_stats, scale_draws


def ranking_draws(
    solution: Solution,
    claim: Estimand,
    names: tuple[str, ...],
    components: list[Ints],
    stretch: Floats | None,
) -> dict[str, xr.Dataset]:
    """A method's `standing` is its gap to the mean of the methods that it is ranked against."""
    sampler = solution.sampler
    rng = np.random.default_rng([sampler.seed, 0])
    draws = solution.posterior.drawn(sampler.chains, sampler.draws, rng)
    weights: Floats = claim.by_method if len(names) > 2 else np.outer([0, 1], claim.weights)
    for part in components:
        weights[part] -= weights[part].mean(axis=0)
    values = draws.means @ weights.T
    if stretch is not None:
        values = values.mean(axis=0) + (values - values.mean(axis=0)) @ stretch
    # xarray's `sel` keeps the keyword `method` for itself.
    standing = labelled(values, draws, {"name": [*map(visible, names)]})
    posterior = {"standing": standing, **scale_draws(claim.problem, draws, 2**-0.5)}
    return {"posterior": xr.Dataset(posterior), "sample_stats": sample_stats(draws)}
