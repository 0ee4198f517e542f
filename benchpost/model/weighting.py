"""Let every cell count alike, so that the algorithm effect is a mean over workloads.

Weighing cells by their precision estimates that mean only if noise says nothing about the gap, and
large gaps are often the noisy ones. So the likelihood gives each cell the mean noise.
"""

import numpy as np

from benchpost.arrays import Floats
from benchpost.caveats import Caveat
from benchpost.measuring.gaps import Gaps
from benchpost.model.cell_noise import CellNoise
from benchpost.model.effects import row_names
from benchpost.model.problem import Problem

_FEWEST_CELLS = 5


def counts_alike(problem: Problem, source: str | None) -> bool:
    """Tell whether the cells' true gaps may differ, and the user has not chosen their weights.

    Standard errors with declared scales are the textbook model, which weighs by precision. Items
    weigh a cell by their number, which does not depend on its scores. A smooth gives each value
    its own gap, and needs each one's noise to tell a bend from luck.
    """
    if any(coefficient.kind == "trend" for coefficient in problem.coefficients):
        return False
    free = [problem.factors[k] for k in problem.laid_out if k in problem.unknown]
    if problem.likelihood or not free or source not in ("replicates", "folds", "se"):
        return False
    return source != "se" or any(factor.default for factor in free)


def mean_noise(gaps: Gaps, noise: CellNoise, caveats: list[Caveat]) -> Floats:
    own, cells = noise.variance, len(noise.variance)
    noisiest = int(own.argmax())
    rest = np.delete(gaps.values, noisiest)
    if cells >= _FEWEST_CELLS and own[noisiest] > max(
        own.sum() / 2, (cells - 1) * rest.var(ddof=1)
    ):
        message = (
            f"Every cell counts alike, and {row_names(gaps.labels.iloc[[noisiest]])[0]} is far "
            "noisier than the rest. More runs of it would narrow the interval."
        )
        caveats.append(Caveat("cells-weighed-alike", message))
    return np.full(cells, own.mean())


def weighed_apart(problem: Problem, source: str | None) -> list[Caveat]:
    """Notice standard errors whose weights pull the mean gap further than chance would."""
    values, varying = problem.gaps, np.ptp(problem.columns, axis=0).any()
    if source != "se" or len(values) < 3 or varying or problem.likelihood:
        return []
    total = problem.noise + max(values.var(ddof=1) - problem.noise.mean(), 0)
    precision = (1 / total).sum()
    contrast = 1 / len(values) - 1 / total / precision
    if abs(contrast @ values) <= max(1.96 * np.sqrt(contrast**2 @ total), 0.5 / np.sqrt(precision)):
        return []
    message = (
        "Cells with larger standard errors have different gaps, and count for less, so the "
        "algorithm effect may not be the mean over all of them. To weigh them alike, leave the "
        "scales to the default model."
    )
    return [Caveat("noise-follows-gap", message)]
