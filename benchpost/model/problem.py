"""The mixed model that a declaration makes with a table.

    y = Xθ + Σ_k Z_k u_k + ε,   u_k ~ Normal(0, s_k² I),   ε ~ Normal(0, κ² diag(d))

X holds the coefficients' columns, and Z_k says which level of factor k each cell has. The noise
ratio κ is one of the scales where few repeats estimate d, and is otherwise 1. For two methods, y is
their gap. Each of many has its own θ, u and ε, plus a free level that all share on a cell, and y is
its score times √2, so that the scales and priors stay those of a gap.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, group_rows, indicators
from benchpost.basics.errors import InputError
from benchpost.model.effects import NOISE_RATIO, Coefficient, Factor
from benchpost.model.likelihoods import HeavyTails, PassFail
from benchpost.model.priors import Prior, median, normal_form
from benchpost.model.scale_prior import ScalePrior, Ties
from benchpost.model.variation import Variation

MAX_CROSSED_LEVELS = 500
MAX_CELLS_TIMES_COLUMNS = 100_000_000


@dataclass(frozen=True, eq=False)
class Problem:
    """`gaps` is y and `noise` is d. `spread` is a typical size for the scales.

    With a `likelihood`, the terms stay the same, but not all of them are normal. With several
    `methods`, y and d have a row for each, with NaN where it did not run, and θ holds each
    coefficient for every method in turn. Their `variation` gives each its own scales.
    """

    gaps: Floats
    noise: Floats
    coefficients: tuple[Coefficient, ...]
    factors: tuple[Factor, ...]
    spread: float
    likelihood: HeavyTails | PassFail | None = None
    ties: Ties | None = None
    methods: int = 1
    variation: Variation | None = None

    @cached_property
    def columns(self) -> Floats:
        """X, of shape (cells, coefficients)."""
        return np.column_stack([coefficient.column for coefficient in self.coefficients])

    def encode(self, rows: pd.DataFrame) -> Floats:
        """Return X for any rows, measured or not."""
        firsts = (self.coefficients[places[0]] for places in self.variables.values())
        return np.column_stack([coefficient.encode(rows) for coefficient in firsts])

    def leftover(self, rows: pd.DataFrame) -> Floats:
        """Return the variance that X misses, in each scale's square: (rows, factors)."""
        found = np.zeros((len(rows), len(self.factors)))
        for k, factor in enumerate(self.factors):
            found[:, k] = factor.leftover(rows) if factor.leftover else 0
        return found

    @property
    def free(self) -> int:
        """How many coefficients are not exchangeable. They come first, and only they can alias."""
        return sum(not coefficient.basis for coefficient in self.coefficients)

    @property
    def reference(self) -> dict[str, float]:
        """Where the algorithm effect is stated: each descriptor's value, and 0 for each basis."""
        stated = (c for c in self.coefficients if c.kind == "basis" or c.reference is not None)
        return {c.basis or c.name: c.reference or 0.0 for c in stated}

    @cached_property
    def variables(self) -> dict[str, list[int]]:
        """The coefficients that each named variable holds."""
        found: dict[str, list[int]] = {}
        for j, coefficient in enumerate(self.coefficients):
            found.setdefault(coefficient.variable, []).append(j)
        return found

    @cached_property
    def unknown(self) -> list[int]:
        """The factors whose scale is inferred."""
        return [k for k, factor in enumerate(self.factors) if not isinstance(factor.scale, float)]

    @cached_property
    def ratio(self) -> int | None:
        """The factor whose scale is κ."""
        return next((k for k, one in enumerate(self.factors) if one.name == NOISE_RATIO), None)

    @property
    def scale_units(self) -> Floats:
        """The spread for each scale, but 1 for κ."""
        return np.where(np.arange(len(self.factors)) == self.ratio, 1.0, self.spread)

    def noise_times(self, scales: Floats) -> Floats:
        """Return κ² at `scales` of shape (..., factors)."""
        return np.ones(scales.shape[:-1]) if self.ratio is None else scales[..., self.ratio] ** 2

    @property
    def laid_out(self) -> list[int]:
        return [k for k, factor in enumerate(self.factors) if factor.codes is not None]

    @cached_property
    def per_cell(self) -> list[int]:
        """The factors with a level for each cell, which only add to its variance."""
        return [k for k in self.laid_out if self.factors[k].levels == len(self.codes(k))]

    @property
    def shared(self) -> list[int]:
        """The factors whose levels are shared by several cells."""
        return [k for k in self.laid_out if k not in self.per_cell]

    def largest(self, factors: list[int]) -> int | None:
        return max(factors, key=lambda k: self.factors[k].levels, default=None)

    @property
    def plain(self) -> list[int]:
        """The shared factors without loadings."""
        return [k for k in self.shared if self.factors[k].loadings is None]

    def holding(self, inner: int) -> list[int]:
        """Return the other plain factors whose levels each hold whole levels of `inner`."""
        codes, levels = self.codes(inner), self.factors[inner].levels
        return [
            k
            for k in self.plain
            if k != inner and len(group_rows([codes, self.codes(k)], len(codes))[1]) == levels
        ]

    def check_size(self, crossed: list[int]) -> None:
        """Refuse the problem if these factors have too many levels to give each a column."""
        crossed = [k for k in crossed if not self.factors[k].luck]
        levels, cells = sum(self.factors[k].levels for k in crossed), len(self.gaps)
        columns = levels + len(self.coefficients)
        if levels > MAX_CROSSED_LEVELS or columns * cells > MAX_CELLS_TIMES_COLUMNS:
            largest = self.largest(crossed)
            name = "workload" if largest is None else self.factors[largest].name
            raise InputError(
                f"The design is too large: {cells:,} cells and {levels:,} levels outside its "
                f"largest factor. The limits are {MAX_CROSSED_LEVELS} such levels, and "
                f"{MAX_CELLS_TIMES_COLUMNS:,} for their product with the cells.\n"
                f"Use a coarser label for {name}, or a part of the table with --where."
            )

    def scale_prior(self, stretch: float = 1.0) -> ScalePrior:
        return ScalePrior(self.factors, self.ties, stretch)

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
        mean, sd, factor = np.repeat(rows, self.methods, axis=0).T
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
        return [k for k, factor in enumerate(self.factors) if heavy and not factor.luck]

    @property
    def no_closed_form(self) -> str | None:
        """Why the analytic engine cannot solve this problem, if it cannot."""
        if self.likelihood:
            family = "binomial" if isinstance(self.likelihood, PassFail) else "Student-t"
            return f"the likelihood is {family}"
        return next((f"the prior on {c.name} is not Normal" for c in self.non_normal), None)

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

    def design(self, factor: int) -> sparse.csr_array:
        """Return its Z, of shape (cells, levels)."""
        found, loadings = indicators(self.codes(factor)), self.factors[factor].loadings
        return found if loadings is None else sparse.csr_array(found * loadings[:, None])

    def subset(self, cells: Ints) -> "Problem":
        """Return the problem on these cells alone, with the same priors."""

        def narrowed(factor: Factor) -> Factor:
            if factor.codes is None:
                return factor
            codes, member = group_rows([factor.codes[cells]], len(cells))
            kept = factor.codes[cells][member]
            coords = None if factor.coords is None else factor.coords.iloc[kept]
            return replace(factor, codes=codes, levels=len(member), coords=coords)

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
