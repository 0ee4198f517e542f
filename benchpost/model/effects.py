"""What a term becomes on a table. An effect can make its columns for any rows, measured or not.

Rows are a frame with the cells' labels, and whichever other columns the terms read.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints
from benchpost.basics.wording import visible
from benchpost.measuring.cells import places_among
from benchpost.model.priors import Prior

Scale = Prior | float | None
# On each machine, on each machine beyond an assumed `run`, and on all machines at once.
RUN, RERUN, REPLICATE = "run", "rerun", "replicate"
# The true noise over the one that the repeats show.
NOISE_RATIO = "noise_ratio"
# What the luck of training, and a bend in the trend, add to a gap at equal budget.
TRAINING_RUN, BUDGET_TREND = "training_run", "budget_trend"
LUCK = RUN, RERUN, REPLICATE, NOISE_RATIO, TRAINING_RUN, BUDGET_TREND


def scale_name(factor: str) -> str:
    return f"{factor}_scale"


def row_names(labels: pd.DataFrame) -> list[str]:
    return [visible(" on ".join(row)) or "all" for row in labels.to_numpy()]


def constant(rows: pd.DataFrame) -> Floats:
    return np.ones(len(rows))


@dataclass(frozen=True, eq=False)
class Coefficient:
    """One column of X. Its `kind` is algorithm, descriptor, one-level, confounded or basis, or a
    smooth's trend or curve.

    `prior` is a prior, or the name of the factor whose scale is this coefficient's sd. `local` is
    its weight in the gap on the one machine measured. `encode` gives all its `variable`'s columns.
    """

    name: str
    kind: str
    column: Floats
    prior: Prior | str
    local: float = 0.0
    reference: float | None = None
    encode: Callable[[pd.DataFrame], Floats] = constant

    @property
    def single(self) -> bool:
        """Whether it stands for the one level of a factor that the gaps could see."""
        return self.kind in ("one-level", "confounded")

    @property
    def basis(self) -> str | None:
        """The basis whose exchangeable weights it is one of."""
        return str(self.prior) if self.kind in ("basis", "curve") else None

    @property
    def variable(self) -> str:
        """Its name in a PyMC model and among the draws. A basis has one for all its columns."""
        return f"{self.basis or self.name}_effect" if self.single or self.basis else self.name


@dataclass(frozen=True, eq=False)
class Factor:
    """Exchangeable effects. `codes` gives each cell's level, and `coords` each level's `keys`.

    `scale` is known or has a prior, which is the `default` one if none was declared. A factor
    without `codes` only lends its scale to coefficients. `leftover` is then the variance that
    their columns miss on any rows, in squares of that scale. With `loadings`, each cell gets that
    multiple of its level's effect.
    """

    name: str
    codes: Ints | None
    levels: int
    scale: Prior | float
    keys: tuple[str, ...] = ()
    default: bool = False
    coords: pd.DataFrame | None = None
    leftover: Callable[[pd.DataFrame], Floats] | None = None
    loadings: Floats | None = None

    @property
    def luck(self) -> bool:
        """Whether it comes from the luck of runs, and so is no part of any true gap."""
        return self.name in LUCK

    @property
    def variable(self) -> str:
        return f"{self.name}_effect"

    @property
    def dim(self) -> str:
        return "combination" if self.name == "cell" else self.name

    @property
    def level_names(self) -> list[str]:
        assert self.coords is not None
        return row_names(self.coords)

    def encode(self, rows: pd.DataFrame) -> Ints:
        """Return each row's level, or -1 where that was never measured."""
        if self.coords is None or not self.keys:
            return np.zeros(len(rows), dtype=np.int64)
        return places_among(self.coords, rows, self.keys)

    def holds(self, rows: pd.DataFrame) -> Floats:
        return (self.encode(rows) >= 0).astype(float)


def describe_effect(scale: Scale, nu: float | None = None) -> str:
    start = "Normal(mu=0" if nu is None else f"StudentT(nu={nu:g}, mu=0"
    if isinstance(scale, float):
        return f"{start}, sigma={scale:.3g})"
    return f"{start}, sigma ~ {scale or 'a wide half-t, sized from the data'})"
