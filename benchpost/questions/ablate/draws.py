"""An ablation's draws. Each contrast has a posterior of its own."""

from collections.abc import Mapping

import xarray as xr

from benchpost.engines.fitting import Analysis
from benchpost.questions.compare.draws import Draws
from benchpost.questions.design import claim_of
from benchpost.questions.labelled import labelled


def claim_draws(fits: Mapping[str, Analysis]) -> dict[str, dict[str, xr.Dataset]]:
    """Return each contrast's draws of its widest claim alone."""
    found = {}
    for name, analysis in fits.items():
        draws = Draws(analysis).posterior
        values = labelled(draws.means @ claim_of(analysis.resolved).weights, draws)
        found[name] = {"posterior": xr.Dataset({"effect": values})}
    return found
