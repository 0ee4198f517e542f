"""Many estimands at once, each an average of the gap over rows that may not have been measured."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, Mask
from benchpost.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Encoded:
    """Rows as the model sees them.

    `levels` has each row's level of each factor that is laid out, or -1 for a new one. `leftover`
    is the variance that a row has beyond its `columns`, in each scale's square: (rows, factors).
    """

    columns: Floats
    levels: dict[int, Ints]
    leftover: Floats

    @classmethod
    def measured(cls, problem: Problem) -> "Encoded":
        none = np.zeros((len(problem.gaps), len(problem.factors)))
        return cls(problem.columns, {k: problem.codes(k) for k in problem.laid_out}, none)

    @classmethod
    def of(cls, problem: Problem, rows: pd.DataFrame) -> "Encoded":
        levels = {k: problem.factors[k].encode(rows) for k in problem.laid_out}
        return cls(problem.encode(rows), levels, problem.leftover(rows))

    def join(self, other: "Encoded") -> "Encoded":
        levels = {k: np.r_[own, other.levels[k]] for k, own in self.levels.items()}
        return Encoded(
            np.r_[self.columns, other.columns], levels, np.r_[self.leftover, other.leftover]
        )


@dataclass(frozen=True, eq=False)
class Averages:
    """Each is `weights`·θ + Σ `levels`·u, plus independent variation.

    That has a known `variance`, and `fresh` times each scale's square. Every array has a row for
    each average. The per-cell factors that are `own` share the weights on the measured `cells`.
    """

    weights: Floats
    levels: dict[int, sparse.csr_array]
    own: tuple[int, ...]
    cells: sparse.csr_array
    variance: Floats
    fresh: Floats

    @classmethod
    def of(
        cls, problem: Problem, rows: Encoded, shares: sparse.csr_array, kept: list[int]
    ) -> "Averages":
        """Average the `rows` by `shares`. A factor that is not `kept` is at its mean, 0."""
        count, squares = shares.shape[0], shares.power(2)
        fresh, levels = squares @ rows.leftover, {}
        own = tuple(k for k in kept if k in problem.per_cell)
        for k in kept:
            found = rows.levels[own[0] if k in own else k]
            fresh[:, k] += squares @ (found < 0)
            levels[k] = shares @ _indicators(found, problem.factors[k].levels)
        cells = sparse.csr_array((count, len(problem.gaps)))
        if own:
            cells = levels[own[0]][:, problem.codes(own[0])]
        shared = {k: one for k, one in levels.items() if k not in own}
        return cls(shares @ rows.columns, shared, own, cells, np.zeros(count), fresh)

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, part: slice) -> "Averages":
        if part.start == 0 and part.stop >= len(self):
            return self
        arrays = ("weights", "cells", "variance", "fresh")
        levels = {k: one[part] for k, one in self.levels.items()}
        return replace(self, levels=levels, **{name: getattr(self, name)[part] for name in arrays})

    def free_variance(self, scales: Floats) -> Floats:
        """Return the independent variance at `scales`: (averages, points)."""
        return self.variance[:, None] + self.fresh @ (scales**2).T


def shares_of(codes: Ints, count: int) -> sparse.csr_array:
    """Return the matrix that takes the mean of each group of rows: (groups, rows)."""
    shares = 1 / np.bincount(codes, minlength=count)[codes]
    return sparse.csr_array((shares, (codes, np.arange(len(codes)))), (count, len(codes)))


def _indicators(codes: Ints, levels: int) -> sparse.csr_array:
    seen: Mask = codes >= 0
    starts = np.r_[0, np.cumsum(seen)]
    return sparse.csr_array((np.ones(starts[-1]), codes[seen], starts), (len(codes), levels))
