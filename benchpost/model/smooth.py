"""A curve of the gap against a numeric column."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_means
from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.model.conversion import as_scale
from benchpost.model.effects import Coefficient, Scale, describe_effect
from benchpost.model.inventory import Parts
from benchpost.model.splines import Spline
from benchpost.model.terms import Likelihood, ScaledTerm

MAX_CURVES = 100
ANY = "*"
_FEWEST_VALUES = 3
_MOST_KNOTS, _MOST_KNOTS_EACH, _MOST_KNOTS_IN_ALL = 16, 10, 400
_ROLES = ("workload", "hardware")


@dataclass(frozen=True, repr=False)
class Smooth(ScaledTerm):
    """A curve of the gap against a numeric column, such as a size. The data set how much it bends.

    `algorithm` is then the mean gap over the values measured.

    Parameters
    ----------
    column
        A numeric column. If a workload was run at several values, each becomes a workload.
    log
        Whether the curve is smooth in the column's logarithm. By default it is, if the values are
        positive and the largest is at least 8 times the smallest.
    by
        A column of labels, such as `"kernel"` or `"hardware"`. Each level gets its own offset and
        curve, pooled towards the common ones. `"*"` stands for the workloads if they were run at
        several values, and otherwise for the machines, if there are 2 to 12.
    scale
        How far a curve strays from a straight line, and a level's slope from the common one, as a
        typical gap: a prior, or a number if it is known.
    """

    section, repeatable, positional = "smooth", True, ("column",)
    column: str
    log: bool | None = None
    by: str | None = None
    scale: Scale = None

    def __post_init__(self) -> None:
        if not isinstance(self.column, str) or not self.column or self.column in _ROLES:
            raise InputError(
                f'A smooth needs a numeric column, as in Smooth("size"), not {self.column!r}.'
            )
        if not isinstance(self.log, bool | None):
            raise InputError(f"A smooth's log must be True or False, not {self.log!r}.")
        if not isinstance(self.by, str | None) or self.by in ("", self.column):
            raise InputError(f"A smooth's by must name another column, not {self.by!r}.")
        vars(self)["scale"] = as_scale(self.scale, f"The {self.name} scale")

    @property
    def name(self) -> str:
        return f"{self.column}_curve"

    @property
    def prefixes(self) -> tuple[str, str]:
        """What the names of its effects start with."""
        return f"{self.column}_slope", self.name

    @property
    def groups(self) -> list[str]:
        return [self.by] if self.by and self.by not in (*_ROLES, ANY) else []

    @property
    def slopes(self) -> list[str]:
        return [self.column]

    def describe(self, likelihood: Likelihood) -> list[list[str]]:
        own = [f"{prefix}_by_{self.by}" for prefix in self.prefixes if self.by]
        slope = [self.prefixes[0], "Normal(0, wide), sized from the data"]
        return [slope, *([name, describe_effect(self.scale)] for name in [self.name, *own])]

    def axis(self, cells: pd.DataFrame) -> "Axis":
        values = cells[self.column].to_numpy(dtype=float)
        low, high, count = values.min(), values.max(), len(np.unique(values))
        if count < _FEWEST_VALUES:
            raise InputError(
                f"A curve needs at least {_FEWEST_VALUES} values of {self.column}, and both "
                f"methods ran at {count}.\nMeasure more, or leave the smooth out."
            )
        log = bool(0 < 8 * low <= high) if self.log is None else self.log
        return Axis(self.column, log, float(low), float(high))

    def bind(self, parts: Parts) -> None:
        frame, labels = parts.gaps.frame, parts.gaps.labels
        axis = self.axis(frame)
        common = _Curves(axis, None, frame, _MOST_KNOTS)
        column = common.slopes(frame)[:, 0]
        prior = parts.defaults.slope_prior(column)
        slope = Coefficient(self.prefixes[0], "trend", column, prior, encode=common.slopes)
        parts.add_coefficient(slope, default=True)
        self._add(parts, self.name, common.bends, common.open_bends)
        if self.by is None:
            return
        if self.by in _ROLES and self.by not in {*labels, *parts.gaps.confounded}:
            raise InputError(
                f"The table records no {self.by}, so {self.column} cannot have a curve for each."
                f"\nName its column with --{self.by}, or leave out by."
            )
        if self.by not in {latent.term for latent in parts.inventory}:
            parts.add_factor(self.by, (self.by,), None)
        levels = labels[self.by].nunique() if self.by in labels else 0
        if levels < 2 or len(frame[[self.by, self.column]].drop_duplicates()) == levels:
            return
        if levels > MAX_CURVES:
            raise InputError(
                f"{quote(self.by)} has {levels:,} levels, and a smooth takes up to {MAX_CURVES}."
                "\nUse a coarser label, or a part of the table with --where."
            )
        each = _Curves(axis, self.by, frame, min(_MOST_KNOTS_EACH, _MOST_KNOTS_IN_ALL // levels))
        self._add(parts, f"{self.prefixes[0]}_by_{self.by}", each.slopes, each.open_slopes)
        self._add(parts, f"{self.name}_by_{self.by}", each.bends, each.open_bends)

    def _add(
        self,
        parts: Parts,
        name: str,
        columns: Callable[[pd.DataFrame], Floats],
        leftover: Callable[[pd.DataFrame], Floats],
    ) -> None:
        """Add a basis, in units that make its scale a typical gap."""
        found = columns(parts.gaps.frame)
        if not found.size:
            return
        size = np.sqrt((found**2).sum(axis=1).mean())
        encode = partial(_divided, columns, size)
        weights = [
            Coefficient(f"{name}[{at}]", "curve", column / size, name, encode=encode)
            for at, column in enumerate(found.T)
        ]
        parts.add_basis(name, weights, self.scale, partial(_divided, leftover, size**2))


def _divided(function: Callable[[pd.DataFrame], Floats], by: float, rows: pd.DataFrame) -> Floats:
    return function(rows) / by


@dataclass(frozen=True)
class Axis:
    """Takes a column's measured range to [0, 1]."""

    column: str
    log: bool
    first: float
    last: float

    def positions(self, rows: pd.DataFrame) -> Floats:
        values = np.r_[self.first, self.last, rows[self.column].to_numpy(dtype=float)]
        if self.log and values.min() <= 0:
            raise InputError(
                f"{self.column} = {values.min():g} has no logarithm.\nUse positive values, or "
                "declare the smooth with log=False."
            )
        values = np.log(values) if self.log else values
        return (values[2:] - values[0]) / (values[1] - values[0])

    def values(self, positions: Floats) -> Floats:
        if self.log:
            return self.first * (self.last / self.first) ** positions
        return self.first + (self.last - self.first) * positions


class _Curves:
    """A spline for each level of `by`, or one for all. Each is 0 on average over its own cells."""

    def __init__(self, axis: Axis, by: str | None, cells: pd.DataFrame, knots: int) -> None:
        self._axis, self._by = axis, by
        self._levels = pd.Index(cells[by].astype(object).unique() if by else ["all"])
        positions, codes = axis.positions(cells), self._codes(cells)
        own = [positions[codes == level] for level in range(len(self._levels))]
        self._splines, self._whole = [Spline(one, knots) for one in own], Spline(positions, knots)
        self._means = [s.bends(one).mean(axis=0) for s, one in zip(self._splines, own, strict=True)]
        # The last entry of each is for a new level.
        self._centres = np.r_[group_means(codes, positions, len(own)), positions.mean()]
        self._sloped = np.array([*(len(one.knots) > 1 for one in self._splines), False])

    def _codes(self, rows: pd.DataFrame) -> Ints:
        if self._by is None:
            return np.zeros(len(rows), dtype=np.int64)
        return self._levels.get_indexer(rows[self._by].astype(object))

    def slopes(self, rows: pd.DataFrame) -> Floats:
        codes = self._codes(rows)
        offsets = self._axis.positions(rows) - self._centres[codes]
        return offsets[:, None] * (codes[:, None] == np.flatnonzero(self._sloped))

    def open_slopes(self, rows: pd.DataFrame) -> Floats:
        codes = self._codes(rows)
        return (self._axis.positions(rows) - self._centres[codes]) ** 2 * ~self._sloped[codes]

    def bends(self, rows: pd.DataFrame) -> Floats:
        positions, codes, found = self._axis.positions(rows), self._codes(rows), []
        for level, (spline, mean) in enumerate(zip(self._splines, self._means, strict=True)):
            found.append(np.zeros((len(rows), len(mean))))
            found[-1][codes == level] = spline.bends(positions[codes == level]) - mean
        return np.hstack(found)

    def open_bends(self, rows: pd.DataFrame) -> Floats:
        positions, codes = self._axis.positions(rows), self._codes(rows)
        found = (self._whole.bends(positions) ** 2).sum(axis=1) + self._whole.leftover(positions)
        for level, spline in enumerate(self._splines):
            found[codes == level] = spline.leftover(positions[codes == level])
        return found
