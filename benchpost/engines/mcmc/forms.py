"""A problem's PyMC models."""

import pymc as pm

from benchpost.basics.errors import InputError
from benchpost.engines.mcmc.collapsed import build_collapsed
from benchpost.engines.mcmc.explicit import build_explicit
from benchpost.engines.mcmc.generative import build_generative
from benchpost.engines.rotation import as_rows
from benchpost.model.likelihoods import PassFail
from benchpost.model.problem import Problem
from benchpost.model.resolve import Resolved


def engine_model(problem: Problem, lean: bool = False) -> pm.Model:
    rows = as_rows(problem)
    return build_explicit(rows) if problem.likelihood else build_collapsed(rows, lean)


def build_model(resolved: Resolved, form: str, observed: bool = True) -> pm.Model:
    if form == "generative" and not isinstance(resolved.problem.likelihood, PassFail):
        return build_generative(resolved, observed)
    if not observed:
        raise InputError(
            "The likelihood cannot be left out of the collapsed form, or of a binomial model.\n"
            "Use the default form and likelihood."
        )
    return engine_model(resolved.problem)
