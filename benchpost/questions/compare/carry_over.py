"""An earlier fit's scales as a later one's priors."""

import copy

import numpy as np
from scipy import special

from benchpost.engines.fitting import Analysis
from benchpost.engines.mixture import Mixture
from benchpost.model.priors import Prior
from benchpost.model.series import smooths_of
from benchpost.model.smooth import Smooth
from benchpost.model.terms import Term


def with_scales(terms: tuple[Term, ...], earlier: Analysis) -> list[Term]:
    """Return `terms`, each with the earlier posterior of its scale, where there is one."""
    problem = earlier.resolved.problem
    # A merged term's scale is the sum of two, so it says too much about either.
    merged = {one.merged_with for one in earlier.resolved.inventory if one.term != "noise"}
    learnt = {
        factor.name: _as_prior(earlier.posterior.scale(k))
        for k, factor in enumerate(problem.factors)
        if k in problem.unknown and factor.levels > 1 and factor.name not in merged
    }
    # A smooth states one scale for its common curve and its levels' own, and these can differ much.
    for smooth in (*smooths_of(earlier.resolved.declaration), *terms):
        if isinstance(smooth, Smooth) and smooth.by:
            learnt.pop(smooth.name, None)
    copies = [copy.copy(term) for term in terms]
    for term in copies:
        if term.name in learnt:
            vars(term)["scale"] = learnt[term.name]
    return copies


def _as_prior(scale: Mixture) -> Prior:
    """Match the median and the upper tail, which is the end that widens an interval."""
    middle, high = np.log([scale.quantile(0.5), scale.quantile(0.975)])
    sigma = float((high - middle) / special.ndtri(0.975))
    return Prior("LogNormal", mu=float(middle), sigma=sigma)
