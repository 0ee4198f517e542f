"""With one run a cell, noise is at most what the effects leave unexplained.

That bound includes real differences between cells, and on one machine all those between workloads.
So a ratio's noise is assumed, unless the cells agree better than that.
"""

from dataclasses import replace

import numpy as np

from benchpost.basics.arrays import Floats, group_means
from benchpost.basics.estimate import Estimate
from benchpost.caveats import Caveat
from benchpost.measuring.runs import DEFAULT_RUN_NOISE
from benchpost.model.resolve import Resolved

CELL_NOISE = 0.05
# An assumed noise may be several times too small, so it has the tails of Student's t with this.
_DOF = 2
_BINS = 12


def blurred(resolved: Resolved) -> int | None:
    """Return the factor that holds both the cells' own effects and their noise."""
    noise = next(one for one in resolved.inventory if one.term == "noise")
    names = [factor.name for factor in resolved.problem.factors]
    merged = noise.prior is None and noise.merged_with in names
    return names.index(str(noise.merged_with)) if merged else None


def one_way(resolved: Resolved) -> bool:
    """Tell whether that factor is the workloads, or the machines, themselves."""
    factor = blurred(resolved)
    return factor is not None and len(resolved.problem.factors[factor].keys) == 1


def without_scatter(
    bound: Estimate, resolved: Resolved, interval: float, caveats: list[Caveat]
) -> Estimate:
    """Return the mean gap on the cells, with no difference between workloads counted as noise."""
    if resolved.gaps.run_noise is not None or resolved.exact or blurred(resolved) is None:
        return bound
    if resolved.gaps.pair.gap_scale != "log-ratio":
        return Estimate(bound.mean, None, None, None) if one_way(resolved) else bound
    assumed = Estimate.student(bound.mean, DEFAULT_RUN_NOISE, _DOF, interval)
    narrower = bound.upper is None or (assumed.upper or 0) < bound.upper
    if narrower or (bound.sd or 0) * np.sqrt(len(resolved.gaps.values)) > CELL_NOISE:
        message = (
            "One run a cell cannot show the noise. Figures for single cells assume about "
            f"{CELL_NOISE:.0%}, and for their mean at most about {DEFAULT_RUN_NOISE:.0%}, with "
            "room for several times that. Repeat the runs to measure it. If you know it, pass "
            "--run-noise."
        )
        caveats.append(Caveat("noise-unmeasured", message))
    return replace(assumed, sd=min(DEFAULT_RUN_NOISE, bound.sd or np.inf)) if narrower else bound


def cell_variances(resolved: Resolved, weights: Floats, bounds: Floats) -> tuple[Floats, Floats]:
    """Return a few weighted values of a cell's noise variance, from those of its upper bound."""
    if blurred(resolved) is not None and resolved.gaps.run_noise is not None:
        return np.ones(1), np.zeros(1)
    if blurred(resolved) is not None and resolved.gaps.pair.gap_scale == "log-ratio":
        # Student's t is a normal whose precision has a gamma distribution.
        precision = np.geomspace(1e-6, 20, 64)
        chances = precision ** (_DOF / 2) * np.exp(-precision * _DOF / 2)
        weights = np.outer(weights, chances / chances.sum()).ravel()
        bounds = np.minimum.outer(bounds, CELL_NOISE**2 / precision).ravel()
    logs = np.log(bounds + 1e-300)
    edges = np.linspace(logs.min(), logs.max(), _BINS + 1)[1:-1]
    bins = np.unique(np.digitize(logs, edges), return_inverse=True)[1]
    totals = np.bincount(bins, weights).astype(float)
    return totals, group_means(bins, bounds, len(totals), weights)
