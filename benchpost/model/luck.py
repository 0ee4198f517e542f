"""The scales that the repeats themselves inform: of whole runs' luck, and of the noise.

Differences between a method's runs are independent of the cells' means, and depend only on such a
scale. So the scale enters the model of the means with the distribution that they leave it.
"""

import numpy as np

from benchpost.measuring.runs import Scatter
from benchpost.model.priors import CustomPrior
from benchpost.model.tabulated import Tabulated

# Beforehand, a shift's sd has a density that falls with these powers of it. It falls steeply up to
# the noise, since most runs share nothing, and gently beyond, since a few runs often agree by luck.
_BELOW, _ABOVE = 1.7, 0.5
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


def shift_prior(scatter: Scatter) -> CustomPrior:
    observed, explains, dof = scatter.observed, scatter.explains, scatter.dof
    least, most = _NONE * np.sqrt(explains), _MOST * np.sqrt(max(observed, explains))
    peak = observed * np.exp(np.linspace(-6, 6, 40) * np.sqrt(2 / dof)) - explains
    points = np.geomspace(least / 10, 100 * most, 200)
    points = np.unique(np.r_[0, points, np.sqrt(peak[peak > 0]).clip(max=points[-2])])
    total = points**2 + explains
    logs = -dof / 2 * (np.log(total) + observed / total) - points / most
    logs += (_BELOW - _ABOVE) * np.log(points + np.sqrt(explains)) - _BELOW * np.log(points + least)
    table = Tabulated(points, logs - logs.max(), (0.0, np.inf))
    return CustomPrior(f"what the repeats show (under {table.ppf(0.95):.2g})", table)
