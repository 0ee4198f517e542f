"""The order in which the engines integrate a problem's factors out."""

from dataclasses import fields
from functools import cached_property

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints
from benchpost.model.problem import Problem

# So few levels cost less in the border than as a tier of their own.
_FEW_LEVELS = 12


class Arranged(Problem):
    """A problem whose factors are sorted into blocks, an outer tier and a border."""

    @staticmethod
    def of(problem: Problem) -> "Arranged":
        if isinstance(problem, Arranged):
            return problem
        arranged = Arranged(*(getattr(problem, field.name) for field in fields(Problem)))
        if problem.methods == 1:
            problem.check_size(arranged.border)
        return arranged

    @cached_property
    def block(self) -> int | None:
        """The largest plain factor. Its levels divide the cells into independent blocks."""
        return self.largest(self.plain)

    @cached_property
    def outer(self) -> int | None:
        """A factor of many levels that each hold whole blocks, as families hold workloads."""
        holding = [] if self.block is None else self.holding(self.block)
        return self.largest([k for k in holding if self.factors[k].levels > _FEW_LEVELS])

    @property
    def nested(self) -> list[int]:
        """The factors that are integrated out level by level, from the inside."""
        return [k for k in (self.block, self.outer) if k is not None]

    @cached_property
    def border(self) -> list[int]:
        """The remaining factors, which tie the blocks together."""
        return [k for k in self.shared if k not in self.nested]

    @cached_property
    def border_factor(self) -> Ints:
        """The factor of each column of `border_columns`."""
        return np.repeat(self.border, [self.factors[k].levels for k in self.border]).astype(int)

    @cached_property
    def border_columns(self) -> sparse.csr_array:
        """The border factors' Z side by side, of shape (cells, their levels)."""
        parts = [self.design(k) for k in self.border]
        return sparse.hstack(parts or [sparse.csr_array((len(self.gaps), 0))], format="csr")

    def beside_border(self, *columns: Floats) -> sparse.csr_array:
        dense = sparse.csr_array(np.column_stack(columns))
        return sparse.hstack([self.border_columns, dense], format="csr")

    def parents(self, inner: int, outer: int) -> Ints:
        """Return the level of `outer` that each level of `inner` lies in."""
        found = np.empty(self.factors[inner].levels, dtype=np.int64)
        found[self.codes(inner)] = self.codes(outer)
        return found
