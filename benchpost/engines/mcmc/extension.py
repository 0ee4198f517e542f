"""What a user has added to a problem's PyMC model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm

from benchpost.engines.mcmc.models import build_model
from benchpost.errors import InputError, listing
from benchpost.model.problem import Problem


@dataclass(frozen=True)
class Extension:
    """The names of new `variables` to record, and of new `terms` that change the posterior."""

    variables: list[str]
    terms: list[str]


def extension(problem: Problem, model: object) -> Extension:
    if not isinstance(model, pm.Model):
        raise InputError(f"pymc_model must be what to_pymc returned, not a {type(model).__name__}.")
    built = build_model(problem)
    own = built.named_vars
    if own.keys() - model.named_vars.keys() or any(
        np.shape(given := model[name].get_value()) != np.shape(value)
        or not np.allclose(given, value)
        for name, value in ((one.name, one.get_value()) for one in built.data_vars)
    ):
        raise InputError(
            "pymc_model was built from another model, other data or other keywords.\n"
            "Give to_pymc and fit the same ones."
        )
    if discrete := [value.name for value in model.discrete_value_vars]:
        raise InputError(f"NUTS cannot sample {listing(discrete)}.\nSum discrete variables out.")

    def added(*kinds: list[Any]) -> list[str]:
        return [one.name for kind in kinds for one in kind if one.name not in own]

    return Extension(
        added(model.free_RVs, model.deterministics),
        added(model.free_RVs, model.observed_RVs, model.potentials),
    )


def dims_of(model: pm.Model, name: str) -> dict[str, list[Any] | None]:
    """Return a variable's dimensions, each with its labels if it has any."""
    named = model.named_vars_to_dims.get(name) or [None] * model[name].ndim
    return {
        dim or f"{name}_dim_{axis}": list(model.coords.get(dim) or ()) or None
        for axis, dim in enumerate(named)
    }
