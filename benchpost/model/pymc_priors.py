"""The density of a PyMC variable that a user's function builds."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.pytensorf import compile as compile_graph
from pytensor.compile import Mode
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.model.tabulated import Tabulated

_DRAWS = 4000
_PLAIN_PYTHON = Mode(linker="py", optimizer="fast_compile")


def tabulate_variable(build: Callable[[str], Any]) -> tuple[str, Tabulated]:
    """Return a description of `build(name)`, and its density with any hyperpriors averaged out."""
    with pm.Model(model=None) as model, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        variable = build("prior")
        if getattr(variable, "ndim", None) != 0 or not variable.dtype.startswith("float"):
            raise InputError("it must return one continuous PyMC variable, without dimensions.")
        if variable in model.deterministics:
            variable = variable.owner.inputs[0]
        draws = np.sort(pm.draw(variable, _DRAWS, random_seed=0, mode=_PLAIN_PYTHON))
        points = pt.dvector()
        logp = pm.logp(variable, points, warn_rvs=False)

        def logpdf(values: Floats) -> Floats:
            function = compile_graph([points], logp, random_seed=0, mode=_PLAIN_PYTHON)
            rounds = _DRAWS if len(model.free_RVs) > 1 else 1
            return special.logsumexp([function(values) for _ in range(rounds)], axis=0)

        table = Tabulated.of(logpdf, draws[10::20])
    # By the Dvoretzky–Kiefer–Wolfowitz bound, a true density is this far off once in 10⁸.
    if np.abs(table.cdf(draws) - np.linspace(0, 1, _DRAWS)).max() > 0.05:
        raise InputError("its draws do not follow its density. It may have a point mass.")
    text = variable.str_repr().partition(" ~ ")[2] if variable in model.free_RVs else ""
    return text.replace("<constant>", "...").replace("f()", "...") or "a PyMC variable", table
