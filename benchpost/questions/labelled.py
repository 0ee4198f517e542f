"""Draws as the labelled arrays that ArviZ takes."""

from typing import Any

import numpy as np
import xarray as xr

from benchpost.basics.arrays import Floats
from benchpost.basics.wording import visible
from benchpost.engines.posterior import Posterior
from benchpost.model.effects import scale_name
from benchpost.model.problem import Problem

# ArviZ's names for nutpie's statistics.
_STATS = {"logp": "lp", "depth": "tree_depth", "mean_tree_accept": "acceptance_rate"}


def safe(name: str) -> str:
    # A slash would be a path in a netCDF file.
    return visible(name).replace("/", "_per_")


def labelled(values: Floats, draws: Posterior, dims: dict[str, Any] | None = None) -> xr.DataArray:
    values = values.reshape(draws.batches, -1, *values.shape[1:])
    axes = {"chain": np.arange(values.shape[0]), "draw": np.arange(values.shape[1]), **(dims or {})}
    coords = {dim: labels for dim, labels in axes.items() if labels is not None}
    return xr.DataArray(values, coords, list(axes))


def scale_draws(problem: Problem, draws: Posterior, times: float = 1.0) -> dict[str, xr.DataArray]:
    names = {k: safe(scale_name(problem.factors[k].name)) for k in problem.unknown}
    return {name: labelled(draws.scales[:, k] * times, draws) for k, name in names.items()}


def sample_stats(draws: Posterior) -> xr.Dataset:
    found = draws.sample_stats.items()
    return xr.Dataset({_STATS.get(name, name): labelled(one.ravel(), draws) for name, one in found})
