"""Compile a PyMC model once, and sample it."""

import sys
import threading
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.initial_point import make_initial_point_fn
from pymc.pytensorf import compile as compile_graph
from pymc.pytensorf import rewrite_pregrad

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.engines.arrangement import Arranged
from benchpost.engines.mcmc import collapsed
from benchpost.engines.mcmc.extension import Extension, dims_of
from benchpost.engines.mcmc.forms import engine_model
from benchpost.engines.mcmc.nuts import run_nuts
from benchpost.engines.posterior import Posterior
from benchpost.engines.sampler import Sampler
from benchpost.model.effects import scale_name

_compiled: dict[Hashable, "Compiled"] = {}
# A compiled graph holds its data and its work arrays, so it serves one fit at a time.
_lock = threading.Lock()


class Compiled:
    """One function from a flat point to the log density, its gradient and the named variables.

    nutpie's own PyMC compiler builds two such functions and cannot cache them on disk, which costs
    many times a whole run here.
    """

    def __init__(self, model: pm.Model, names: list[str]) -> None:
        self.model, self.names = model, names
        outputs = [model.logp(), *model.replace_rvs_by_values([model[name] for name in names])]
        logp, inputs = rewrite_pregrad(outputs[0]), model.value_vars
        # Slicing one flat input inside the graph would take Numba seconds to compile.
        self._function = compile_graph(
            inputs, [logp, *pytensor.grad(logp, inputs), *outputs[1:]], mode="NUMBA"
        )
        self._function.trust_input = True

    def _initial_point(self, values: dict[str, float]) -> dict[str, Floats]:
        overrides = {rv: values[rv.name] for rv in self.model.free_RVs if rv.name in values}
        with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
            return make_initial_point_fn(model=self.model, overrides=overrides, jitter_rvs=set())(0)

    def run(
        self, start: dict[str, float], sampler: Sampler
    ) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """Return the variables' draws and the sampler's statistics, each (chains, draws, ...)."""
        point = self._initial_point(start)
        parts = [np.asarray(point[value.name]) for value in self.model.value_vars]
        centre, count = np.concatenate(parts, axis=None), len(parts)
        ends = np.cumsum([part.size for part in parts])
        places = [
            (slice(end - one.size, end), one.shape) for end, one in zip(ends, parts, strict=True)
        ]

        def function(x: Floats) -> list[Floats]:
            return self._function(*[x[place].reshape(shape) for place, shape in places])

        def logp(x: Floats) -> tuple[float, Floats]:
            found = function(x)
            return float(found[0]), np.concatenate(found[1 : count + 1], axis=None)

        points, stats = run_nuts(logp, centre, sampler)
        values = zip(
            *(function(x)[count + 1 :] for x in points.reshape(-1, len(centre))), strict=True
        )
        draws = {
            name: np.reshape(value, (*points.shape[:2], *np.shape(value[0])))
            for name, value in zip(self.names, values, strict=True)
        }
        return draws, stats


def _compile(model: pm.Model, names: list[str]) -> Compiled:
    try:
        return Compiled(model, names)
    except OSError as error:
        # PyTensor raises the error anew, without its number and with the graph attached.
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"PyTensor could not compile the model: {cause}.\n"
            "Make room for its cache, move that with PYTENSOR_FLAGS=base_compiledir=FOLDER, or "
            "use --engine analytic."
        ) from error


def sample_graph(
    problem: Arranged, sampler: Sampler, extended: Extension | None, lean: bool
) -> Posterior:
    """Return the draws of the scales, and of the coefficients that the graph has."""
    scales = [scale_name(problem.factors[k].name) for k in problem.unknown]
    coefficients = list(collapsed.coefficient_variables(problem, lean))
    key = collapsed.structure(problem) if lean else None
    # Saved fits know the effects' draws by these names.
    stored = {factor.variable: f"{factor.name}_effects" for factor in problem.factors}
    added = extended.variables if extended else []
    with _lock, warnings.catch_warnings():
        # Numba does the linear algebra, so PyTensor's missing BLAS costs nothing.
        warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")
        warnings.filterwarnings("ignore", "(?s).*Cannot cache compiled function")
        if compiled := _compiled.get(key):
            pm.set_data(collapsed.graph_data(problem, lean), model=compiled.model)
        else:
            if sampler.progress:
                print("Compiling the model (slow only the first time) ...", file=sys.stderr)
            model = extended.model if extended else engine_model(problem, lean)
            wanted = [*scales, *coefficients, *stored, "levels", *added]
            compiled = _compile(model, [n for n in dict.fromkeys(wanted) if n in model.named_vars])
            if key:
                _compiled[key] = compiled
        start = {} if problem.likelihood else collapsed.starting_values(problem)
        draws, stats = compiled.run(start, sampler)
    count = sampler.chains * sampler.draws

    def table(names: list[str]) -> Any:
        return np.hstack(
            [np.empty((count, 0)), *(draws[name].reshape(count, -1) for name in names)]
        )

    return Posterior(
        "mcmc",
        np.full(count, 1 / count),
        problem.all_scales(table(scales)),
        table(coefficients),
        None,
        sampler.chains,
        stats,
        {stored.get(n, n): draws[n] for n in draws if n not in scales + coefficients},
        {name: dims_of(compiled.model, name) for name in added},
    )
