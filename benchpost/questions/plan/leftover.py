"""Columns for what a curve does between its knots, which is what a new value would show.

A fit only needs the curve where it was measured. Given the knots, the rest is a Gaussian process
of its own, and its broadest shapes become further columns with the curve's scale.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.model.problem import Problem
from benchpost.model.smooth import Axis, Smooth
from benchpost.model.splines import Spline

_POINTS, _MOST_SHAPES, _MOST_SHAPES_IN_ALL = 129, 48, 200


@dataclass(frozen=True, eq=False)
class Leftover:
    """The columns of one curve of the problem's `factor`. `level` holds the label that picks it."""

    factor: int
    level: dict[str, str]
    axis: Axis
    spline: Spline
    points: Floats
    shapes: Floats

    def encode(self, rows: pd.DataFrame) -> Floats:
        own = (rows[list(self.level)].to_numpy(object) == [*self.level.values()]).all(axis=1)
        found = np.zeros((len(rows), self.shapes.shape[1]))
        positions = self.axis.positions(rows[own])
        found[own] = self.spline.covariance(positions, self.points) @ self.shapes
        return found


def leftovers(problem: Problem, smooth: Smooth, cells: pd.DataFrame) -> Iterator[Leftover]:
    axis = smooth.axis(cells)
    for k, factor in enumerate(problem.factors):
        if not (factor.leftover and factor.name.startswith(smooth.name)):
            continue
        keys = [str(smooth.by)] * (factor.name != smooth.name)
        curves = cells.groupby(keys or np.zeros(len(cells)), observed=True).indices.values()
        columns = problem.columns[:, problem.variables[factor.variable]]
        for own in curves:
            # A spline has two more knots than columns.
            knots = columns[own].any(axis=0).sum() + 2
            spline = Spline(axis.positions(cells.iloc[own]), knots)
            if len(spline.knots) < 2:
                continue
            points = np.linspace(spline.knots[0], spline.knots[-1], _POINTS)
            rows = cells.iloc[[own[0]] * _POINTS].assign(**{smooth.column: axis.values(points)})
            variances, shapes = np.linalg.eigh(spline.covariance(points, points))
            units = factor.leftover(rows).sum() / variances.sum()
            kept = slice(-min(_MOST_SHAPES, _MOST_SHAPES_IN_ALL // len(curves)), None)
            variances = variances[kept].clip(1e-9 * variances[-1])
            level = {key: rows[key].iloc[0] for key in keys}
            yield Leftover(
                k, level, axis, spline, points, shapes[:, kept] * np.sqrt(units / variances)
            )
