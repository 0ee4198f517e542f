"""The linear-Gaussian problem that a declaration makes with a table's gaps.

    y = Xθ + Σ_k Z_k u_k + ε,   u_k ~ Normal(0, s_k² I),   ε ~ Normal(0, diag(d))

X holds the coefficients' columns, and Z_k says which level of factor k each cell has.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from benchpost.arrays import Floats, Ints, group_rows, indicators
from benchpost.model.likelihoods import HeavyTails, PassFail
from benchpost.model.priors import Prior, median, normal_form

# So few levels cost less in the border than as a tier of their own.
_FEW_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Coefficient:
    """One column of X: the algorithm, a descriptor's slope, or a factor with a single level.

    `prior` is a prior, or the name of the factor whose scale is this coefficient's sd. `local` is
    its weight in the gap on the one machine measured.
    """

    name: str
    kind: str
    column: Floats
    prior: Prior | str
    local: float = 0.0
    reference: float | None = None


@dataclass(frozen=True, eq=False)
class Factor:
    """Exchangeable effects. `codes` gives each cell's level, and `keys` the labels behind it.

    `scale` is known or has a prior, which is the `default` one if none was declared. A factor
    without `codes` only lends its scale to a coefficient.
    """

    name: str
    codes: Ints | None
    levels: int
    scale: Prior | float
    keys: tuple[str, ...] = ()
    default: bool = False


@dataclass(frozen=True, eq=False)
class Problem:
    """`gaps` is y and `noise` is d. `spread` is a typical size for the scales.

    With a `likelihood`, the terms stay the same, but not all of them are normal. With `loadings`,
    each row is a block of its own with that multiple of the block variance, and stands for
    `copies`.
    """

    gaps: Floats
    noise: Floats
    coefficients: tuple[Coefficient, ...]
    factors: tuple[Factor, ...]
    spread: float
    likelihood: HeavyTails | PassFail | None = None
    loadings: Floats | None = None
    copies: Floats | None = None

    @cached_property
    def columns(self) -> Floats:
        """X, of shape (cells, coefficients)."""
        return np.column_stack([coefficient.column for coefficient in self.coefficients])

    @cached_property
    def unknown(self) -> list[int]:
        """The factors whose scale is inferred."""
        return [k for k, factor in enumerate(self.factors) if not isinstance(factor.scale, float)]

    @cached_property
    def per_cell(self) -> list[int]:
        """The factors with a level for each cell, which only add to its variance."""
        return [k for k in self._laid_out if self.factors[k].levels == len(self.gaps)]

    @cached_property
    def block(self) -> int | None:
        """The largest other factor. Its levels divide the cells into independent blocks."""
        rest = [k for k in self._laid_out if k not in self.per_cell]
        return max(rest, key=lambda k: self.factors[k].levels, default=None)

    @cached_property
    def outer(self) -> int | None:
        """A factor of many levels that each hold whole blocks, as families hold workloads."""
        if self.block is None:
            return None
        blocks, count = self.codes(self.block), self.factors[self.block].levels
        nesting = [
            k
            for k in self._laid_out
            if k != self.block
            and _FEW_LEVELS < self.factors[k].levels <= count
            and len(group_rows([blocks, self.codes(k)], len(blocks))[1]) == count
        ]
        return max(nesting, key=lambda k: self.factors[k].levels, default=None)

    @property
    def nested(self) -> list[int]:
        """The factors that are integrated out level by level, from the inside."""
        return [k for k in (self.block, self.outer) if k is not None]

    @cached_property
    def border(self) -> list[int]:
        """The remaining factors, which tie the blocks together."""
        return [k for k in self._laid_out if k not in self.per_cell and k not in self.nested]

    @property
    def _laid_out(self) -> list[int]:
        return [k for k, factor in enumerate(self.factors) if factor.codes is not None]

    @cached_property
    def border_factor(self) -> Ints:
        """The factor of each column of `border_columns`."""
        return np.repeat(self.border, [self.factors[k].levels for k in self.border]).astype(int)

    @cached_property
    def border_columns(self) -> sparse.csr_array:
        """The border factors' Z side by side, of shape (cells, their levels)."""
        parts = [indicators(self.codes(k)) for k in self.border]
        return sparse.hstack(parts or [sparse.csr_array((len(self.gaps), 0))], format="csr")

    def beside_border(self, *columns: Floats) -> sparse.csr_array:
        """Return the border's columns, followed by these."""
        dense = sparse.csr_array(np.column_stack(columns))
        return sparse.hstack([self.border_columns, dense], format="csr")

    @cached_property
    def normal_priors(self) -> tuple[Floats, Floats, Ints]:
        """Each coefficient's prior mean and sd, and the factor that sets its sd instead, or -1."""
        names = [factor.name for factor in self.factors]
        rows = [
            (0.0, 0.0, names.index(c.prior))
            if isinstance(c.prior, str)
            else (*normal_form(c.prior), -1)
            for c in self.coefficients
        ]
        mean, sd, factor = np.array(rows).T
        return mean, sd, factor.astype(int)

    @property
    def non_normal(self) -> list[Coefficient]:
        """The coefficients whose prior rules out a closed form."""
        return [
            c for c in self.coefficients if isinstance(c.prior, Prior) and c.prior.name != "Normal"
        ]

    @property
    def heavy(self) -> list[int]:
        """The factors whose effects are Student's."""
        heavy = isinstance(self.likelihood, HeavyTails)
        return [k for k, factor in enumerate(self.factors) if heavy and factor.name != "run"]

    @property
    def no_closed_form(self) -> str | None:
        """Why the analytic engine cannot solve this problem, if it cannot."""
        if self.likelihood:
            family = "binomial" if isinstance(self.likelihood, PassFail) else "Student-t"
            return f"the likelihood is {family}"
        return next((f"the prior on {c.name} is not Normal" for c in self.non_normal), None)

    @property
    def local(self) -> Floats:
        return np.array([coefficient.local for coefficient in self.coefficients], dtype=float)

    @property
    def typical_scales(self) -> Floats:
        """Each scale's prior median, or for a default prior an equal share of the spread."""
        share = self.spread / np.sqrt(max(sum(factor.default for factor in self.factors), 1))
        return np.array(
            [
                share if f.default else median(f.scale) if isinstance(f.scale, Prior) else f.scale
                for f in self.factors
            ]
        )

    def codes(self, factor: int) -> Ints:
        codes = self.factors[factor].codes
        assert codes is not None
        return codes

    def parents(self, inner: int, outer: int) -> Ints:
        """Return the level of `outer` that each level of `inner` lies in."""
        found = np.empty(self.factors[inner].levels, dtype=np.int64)
        found[self.codes(inner)] = self.codes(outer)
        return found

    def subset(self, cells: Ints) -> "Problem":
        """Return the problem on these cells alone, with the same priors."""

        def narrowed(factor: Factor) -> Factor:
            if factor.codes is None:
                return factor
            codes, member = group_rows([factor.codes[cells]], len(cells))
            return replace(factor, codes=codes, levels=len(member))

        return replace(
            self,
            gaps=self.gaps[cells],
            noise=self.noise[cells],
            coefficients=tuple(replace(c, column=c.column[cells]) for c in self.coefficients),
            factors=tuple(map(narrowed, self.factors)),
        )

    def all_scales(self, unknown: Floats) -> Floats:
        """Put the known scales beside `unknown`: (..., unknown) to (..., factors)."""
        known = [f.scale if isinstance(f.scale, float) else np.nan for f in self.factors]
        scales = np.tile(np.array(known, dtype=float), (*unknown.shape[:-1], 1))
        scales[..., self.unknown] = unknown
        return scales

    def coefficient_sds(self, scales: Floats) -> Floats:
        """Return the coefficients' prior sds, (..., coefficients), at `scales`."""
        _, sd, factor = self.normal_priors
        sds = np.tile(sd, (*scales.shape[:-1], 1))
        sds[..., factor >= 0] = scales[..., factor[factor >= 0]]
        return sds
