"""The scales that the repeats themselves inform: of whole runs' luck, and of the noise.

Differences between a method's runs are independent of the cells' means, and depend only on such a
scale. So the scale enters the model of the means with the distribution that they leave it.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.measuring.runs import Scatter
from benchpost.model.priors import CustomPrior, Prior, density
from benchpost.model.tabulated import Tabulated

# Beforehand, a shift's sd has a density that falls with these powers of it. It falls steeply up to
# the noise, since most runs share nothing, and gently beyond, since a few runs often agree by luck.
_BELOW, _ABOVE = 1.7, 0.5
# A lucky training run is usually lucky on every workload, so there it falls less steeply.
_BELOW_IN_TRAINING = 1.0
# This share of the noise is as good as none, and so many times the scatter is the most.
_NONE, _MOST = 0.01, 30


def ratio_prior(dof: float) -> CustomPrior:
    """Return the distribution of the noise's sd over its estimate, which makes errors Student's."""
    width = np.sqrt(0.5 / dof)
    points = np.exp(width * np.sinh(np.linspace(-2.6, np.arcsinh(7 + 14 / dof / width), 241)))
    logs = -(dof + 1) * np.log(points) - dof / 2 * (points**-2 - 1)
    points, logs = np.r_[0, points[logs > -200]], np.r_[-1000, logs[logs > -200]]
    table = Tabulated(points, logs, (0.0, np.inf))
    return CustomPrior(f"what {dof:.3g} degrees of freedom leave open", table)


def shift_prior(scatter: Scatter, below: float = _BELOW) -> CustomPrior:
    least = _NONE * np.sqrt(scatter.explains)

    def before(sds: Floats) -> Floats:
        logs = (below - _ABOVE) * np.log(sds + np.sqrt(scatter.explains))
        return logs - below * np.log(sds + least)

    return _given(scatter, before)


def training_prior(scatter: Scatter | None, declared: Prior | None, times: float) -> CustomPrior:
    """Return the distribution of `times` the sd of a run's luck, which may be `declared`."""
    if declared is None:
        assert scatter
        return shift_prior(scatter, _BELOW_IN_TRAINING)
    own = density(declared)
    points = times * own.ppf(special.expit(np.linspace(-12, 12, 200)))
    return _given(scatter, lambda sds: own.logpdf(sds / times), points)


def _given(
    scatter: Scatter | None, before: Callable[[Floats], Floats], points: Floats | None = None
) -> CustomPrior:
    """Tabulate the density `before`, times the likelihood of the runs' `scatter`."""
    points, most = np.empty(0) if points is None else points, np.inf
    if scatter:
        observed, explains, dof = scatter.observed, scatter.explains, scatter.dof
        least, most = _NONE * np.sqrt(explains), _MOST * np.sqrt(max(observed, explains))
        peak = observed * np.exp(np.linspace(-6, 6, 40) * np.sqrt(2 / dof)) - explains
        wide = np.geomspace(least / 10, 100 * most, 200)
        points = np.r_[points, 0, wide, np.sqrt(peak[peak > 0]).clip(max=wide[-2])]
    points = np.unique(points)
    logs = before(points) - points / most
    if scatter:
        logs -= dof / 2 * (np.log(points**2 + explains) + observed / (points**2 + explains))
    table = Tabulated(points, (logs - logs.max()).clip(min=-1e4), (0.0, np.inf))
    source = "the repeats show" if scatter else "the declared prior allows"
    return CustomPrior(f"what {source} (under {table.ppf(0.95):.2g})", table)
