"""Let every cell count alike, so that the algorithm effect is a mean over workloads.

Weighing cells by their precision estimates that mean only if noise says nothing about the gap, and
large gaps are often the noisy ones. So each cell has its own noise, and the effects may rise or
fall with it. That slope leaves the coefficients much as they would be if every cell had the mean
noise. The engines infer them and the scales that way, since they can merge cells of equal
noise, and the effects follow.
"""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.basics.arrays import Floats, group_means
from benchpost.caveats import Caveat
from benchpost.measuring.gaps import Gaps
from benchpost.model.cell_noise import CellNoise
from benchpost.model.effects import Factor, row_names
from benchpost.model.problem import Problem

_FEWEST_CELLS = 5
# The slope is as good as free where noise could bias the mean, and fades where noise is even.
_SLOPE = 10.0
# Each level of a factor with loadings needs a column.
_MOST_LOADED = 50


@dataclass(frozen=True, eq=False)
class OwnNoise:
    """The `problem` with each cell's noise, and with the slope as its last factor.

    `parts` says how much of that slope belongs to each level of each factor's effects.
    """

    problem: Problem
    parts: dict[int, Floats]

    @classmethod
    def of(cls, problem: Problem, noise: Floats) -> "OwnNoise":
        sds = np.sqrt(noise)
        rest = excess = (sds - sds.mean()) / problem.spread
        parts, real = {}, (k for k in problem.laid_out if not problem.factors[k].luck)
        for k in sorted(real, key=lambda k: problem.factors[k].levels):
            parts[k] = group_means(problem.codes(k), rest, problem.factors[k].levels)
            rest = rest - parts[k][problem.codes(k)]
        codes = np.zeros(len(noise), dtype=np.int64)
        slope = Factor("slope", codes, 1, _SLOPE * problem.spread, loadings=excess - rest)
        factors = list(problem.factors)
        for k in (k for k in problem.shared if k in problem.unknown and factors[k].luck):
            if factors[k].levels <= _MOST_LOADED:
                # A run moves a noisy cell further than a quiet one.
                factors[k] = replace(factors[k], loadings=sds / sds.mean())
        return cls(replace(problem, noise=noise, factors=(*factors, slope)), parts)

    @property
    def slope(self) -> int:
        return len(self.problem.factors) - 1

    def with_slope(self, scales: Floats) -> Floats:
        return np.column_stack([scales, np.full(len(scales), _SLOPE * self.problem.spread)])


def counts_alike(problem: Problem, source: str | None) -> bool:
    """Tell whether the cells' true gaps may differ, and the user has not chosen their weights.

    Standard errors with declared scales are the textbook model, which weighs by precision. Items
    weigh a cell by their number, which does not depend on its scores. A smooth gives each value
    its own gap, and needs each one's noise to tell a bend from luck.
    """
    if any(coefficient.kind == "trend" for coefficient in problem.coefficients):
        return False
    free = [problem.factors[k] for k in problem.laid_out if k in problem.unknown]
    free = [factor for factor in free if not factor.luck]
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
