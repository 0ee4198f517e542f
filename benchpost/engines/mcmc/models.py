"""A problem's PyMC model, in the form that suits its likelihood."""

import pymc as pm

from benchpost.engines.mcmc.explicit import build_explicit
from benchpost.engines.mcmc.graph import build_collapsed
from benchpost.model.problem import Problem


def build_model(problem: Problem) -> pm.Model:
    return build_explicit(problem) if problem.likelihood else build_collapsed(problem)
