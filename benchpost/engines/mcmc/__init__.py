"""NUTS on a PyMC model. This is the only package that imports PyMC, which is slow to load."""

from benchpost.engines.mcmc.forms import build_model
from benchpost.engines.mcmc.sampling import sample

__all__ = ["build_model", "sample"]
