"""What a user has done to a problem's PyMC model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pytensor.graph.basic import clone_get_equiv
from pytensor.graph.traversal import ancestors

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing
from benchpost.engines.mcmc.forms import build_model, engine_model
from benchpost.model.effects import scale_name
from benchpost.model.resolve import Resolved


@dataclass(frozen=True)
class Extension:
    """The `model` to sample, its new `variables`, and the new `terms` that change the posterior."""

    model: pm.Model
    variables: list[str]
    terms: list[str]
    own_likelihood: bool


def extension(resolved: Resolved, model: object) -> Extension:
    if not isinstance(model, pm.Model):
        raise InputError(f"pymc_model must be what to_pymc returned, not a {type(model).__name__}.")
    if discrete := [value.name for value in model.discrete_value_vars]:
        raise InputError(f"NUTS cannot sample {listing(discrete)}.\nSum discrete variables out.")
    generative = "measured_gap" in model.named_vars
    built = build_model(resolved, "generative" if generative else "collapsed")
    own, likelihood = built.named_vars.keys(), {"gap"} if generative else set()
    changed = _changed(built, model)
    if changed - likelihood:
        raise InputError(
            "pymc_model was built from another model, other data or other keywords, or its "
            "declared variables were replaced.\nGive to_pymc and fit the same ones, and only add."
        )

    def added(*kinds: list[Any]) -> list[str]:
        return [one.name for kind in kinds for one in kind if one.name not in own]

    variables = added(model.free_RVs, model.deterministics)
    terms = added(model.free_RVs, model.observed_RVs, model.potentials)
    if changed and not (model.observed_RVs or model.potentials):
        raise InputError("pymc_model has no likelihood.\nAdd one that observes measured_gap.")
    if generative and not changed and (variables or terms):
        model = _on_engine_model(resolved, model, [*dict.fromkeys(variables + terms)])
    terms += ["its own likelihood"] * bool(changed)
    return Extension(model, variables, terms, bool(changed))


def _changed(built: pm.Model, model: pm.Model) -> set[str]:
    """Return the declared parts that `model` lacks, or that have another density at some point."""
    changed = set(built.named_vars.keys() - model.named_vars.keys())
    changed |= {rv.name for rv in built.free_RVs} - {rv.name for rv in model.free_RVs}
    if changed - {"gap"}:
        return changed
    names = [one.name for one in built.basic_RVs + built.potentials if one.name not in changed]
    rng, found = np.random.default_rng(0), []
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        start = model.initial_point(0)
        point = {name: at + rng.normal(0, 0.3, np.shape(at)) for name, at in start.items()}
        for one in (built, model):
            densities = [part.sum() for part in one.logp([one[n] for n in names], sum=False)]
            function = one.compile_fn(densities, inputs=one.value_vars, on_unused_input="ignore")
            try:
                found.append(function({value.name: point[value.name] for value in one.value_vars}))
            except (KeyError, IndexError, TypeError, ValueError, AssertionError):
                return set(names)  # the shapes differ
    return changed | set(
        np.array(names)[~np.isclose(found[0], found[1], rtol=1e-8, atol=0)].tolist()
    )


def _on_engine_model(resolved: Resolved, model: pm.Model, added: list[str]) -> pm.Model:
    """Move additions that read only coefficients and scales to the model that samples fastest."""
    problem = resolved.problem
    names = [*problem.variables, *(scale_name(problem.factors[k].name) for k in problem.unknown)]
    new, shared = [model[name] for name in added], [model[name] for name in names]
    read = set(ancestors(new, blockers=shared)) - {*new, *shared}
    fast = engine_model(problem)
    if read & {*model.basic_RVs, *model.deterministics} or fast.named_vars.keys() & {*added}:
        return model
    fast.add_coords(model.coords, lengths=model.dim_lengths)
    moved = {model[name]: fast[name] for name in names}
    moved = clone_get_equiv(shared, new, copy_inputs=False, copy_orphans=False, memo=moved)
    for name, old in zip(added, new, strict=True):
        one = moved[old]
        dims = model.named_vars_to_dims.get(name)
        if old in model.basic_RVs:
            fast.register_rv(
                one,
                name,
                observed=model.rvs_to_values[old] if old in model.observed_RVs else None,
                dims=dims,
                default_transform=model.rvs_to_transforms[old],
                initval=model.rvs_to_initial_values.get(old),
            )
        else:
            (pm.Potential if old in model.potentials else pm.Deterministic)(name, one, fast, dims)
    return fast


def dims_of(model: pm.Model, name: str) -> dict[str, list[Any] | None]:
    """Return a variable's dimensions, each with its labels if it has any."""
    named = model.named_vars_to_dims.get(name) or [None] * model[name].ndim
    return {
        dim or f"{name}_dim_{axis}": list(model.coords.get(dim) or ()) or None
        for axis, dim in enumerate(named)
    }
