"""Rows as the model sees them, whether or not they were measured."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints
from benchpost.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Encoded:
    """`levels` has each row's level of each factor that is laid out, or -1 for a new one.

    `leftover` is a row's variance beyond its `columns`, in each scale's square: (rows, factors).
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


def shares_of(codes: Ints, count: int) -> sparse.csr_array:
    """Return the matrix that takes the mean of each group of rows: (groups, rows)."""
    shares = 1 / np.bincount(codes, minlength=count)[codes]
    return sparse.csr_array((shares, (codes, np.arange(len(codes)))), (count, len(codes)))
