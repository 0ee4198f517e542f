"""A smooth's curves or a descriptor's line, and where they change sign."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints
from benchpost.basics.errors import InputError, check_choice
from benchpost.model.encoded import shares_of
from benchpost.model.estimands import Estimand
from benchpost.model.series import smooths_of
from benchpost.model.smooth import Axis, Smooth
from benchpost.questions.compare.result import Crossover, Curves
from benchpost.questions.compare.surface import Surface
from benchpost.questions.compare.verdict import Question

_POINTS = 121


@dataclass(frozen=True, eq=False)
class Curve:
    """The gap and its band at `positions` on the `axis`, over the range of the measured `cells`."""

    name: str
    axis: Axis
    cells: Ints
    positions: Floats
    mean: Floats
    lower: Floats
    upper: Floats


def smooth_for(surface: Surface, column: str | None) -> Smooth:
    smooths = {one.column: one for one in smooths_of(surface.resolved.declaration)}
    if not smooths:
        name = column or "size"
        raise InputError(
            f'This fit has no curve.\nFit again with smooth="{name}", or with Smooth("{name}") in '
            "the model."
        )
    check_choice("smoothed column", column := column or next(iter(smooths)), list(smooths))
    return smooths[column]


def trends_of(surface: Surface) -> dict[str, Smooth | Axis]:
    """Return each smoothed column's term, and then the axis of each descriptor that varies."""
    found: dict[str, Smooth | Axis] = {
        one.column: one for one in smooths_of(surface.resolved.declaration)
    }
    for one in surface.problem.coefficients:
        if one.kind == "descriptor" and np.ptp(one.column):
            values = surface.grid.cells[one.name].to_numpy(dtype=float)
            found.setdefault(one.name, Axis(one.name, False, values.min(), values.max()))
    return found


def trend_for(surface: Surface, column: str | None) -> Smooth | Axis:
    if not (trends := trends_of(surface)):
        return smooth_for(surface, column)
    check_choice("smooth or descriptor", column := column or next(iter(trends)), list(trends))
    return trends[column]


def curves(surface: Surface, trend: Smooth | Axis, question: Question) -> list[Curve]:
    """Return each curve, under the machines and groups that it was measured with."""
    problem, grid, column = surface.problem, surface.grid, trend.column
    axis, by, prefixes = (
        (trend.axis(grid.cells), _by(surface, trend), trend.prefixes)
        if isinstance(trend, Smooth)
        else (trend, None, ())
    )
    codes, member = grid.levels(by) if by else grid.levels()
    measured = pd.Series(axis.positions(grid.cells)).groupby(codes)
    positions = np.linspace(measured.min(), measured.max(), _POINTS).T
    rows = grid.cells.iloc[np.repeat(member, _POINTS)].assign(
        **{column: axis.values(positions.ravel())}
    )
    # An effect that belongs to one value, as a workload's does, is scatter about the curve.
    kept = [k for k in surface.real if not grid.follows(column, *problem.factors[k].keys)]
    level = Estimand.averages(problem, surface.measured, shares_of(codes, len(member)), kept)
    points = level.rows(np.repeat(np.arange(len(member)), _POINTS))
    weights, fresh = points.weights, np.array(points.fresh)
    for places in problem.variables.values():
        first = problem.coefficients[places[0]]
        if first.name.startswith(prefixes) or (first.kind, first.name) == ("descriptor", column):
            weights[:, places] = first.encode(rows).reshape(len(rows), -1)
    for k, factor in enumerate(problem.factors):
        if factor.leftover and factor.name.startswith(prefixes):
            fresh[:, k] = factor.leftover(rows)
    found = surface.estimates(
        replace(points, fresh=fresh, own=(), cells=0 * points.cells), question
    )
    bands = np.reshape([found.mean, found.lower, found.upper], (3, *positions.shape))
    names = grid.cells[by].to_numpy()[member] if by else ["all"]
    return [
        Curve(name, axis, np.flatnonzero(codes == at), positions[at], *bands[:, at])
        for at, name in enumerate(names)
    ]


def _by(surface: Surface, smooth: Smooth) -> str | None:
    """Return the label that has a curve for each level. Levels at one value each have none."""
    by, grid = smooth.by, surface.grid
    return by if by and by in grid.keys and not grid.follows(smooth.column, by) else None


def summarise_curves(surface: Surface, smooth: Smooth, question: Question) -> Curves:
    found = curves(surface, smooth, question)
    rows = [row for curve in found for row in judged(surface, curve, question)]
    axis = found[0].axis
    return Curves(_by(surface, smooth), axis.log, axis.first, axis.last, rows)


def judged(surface: Surface, curve: Curve, question: Question) -> list[Crossover]:
    """Return the `crossovers`, without their verdicts if the fit cannot support any."""
    rows = crossovers(curve, question)
    if surface.faults or surface.resolved.gaps.confounded:
        verdict = "withheld" if surface.faults else "not-identified"
        return [replace(row, status=verdict, below=verdict, above=verdict) for row in rows]
    return rows


def crossovers(curve: Curve, question: Question) -> list[Crossover]:
    """Return each change from one clear side to the other, or else one row that says why none.

    A crossover's interval holds the values at which the band holds 0.
    """
    side = 1 * (curve.lower > 0) - (curve.upper < 0)
    words = {question.sign: "better", -question.sign: "worse", 0: "inconclusive"}
    first, last = (float(f"{end:.12g}") for end in curve.axis.values(curve.positions[[0, -1]]))

    def zero(values: Floats, at: int) -> float:
        share = values[at] / (values[at] - values[at + 1])
        return float(curve.axis.values(np.interp(share, [0, 1], curve.positions[at : at + 2])))

    def between(status: str, start: int, stop: int) -> Crossover:
        edges = {1: curve.lower, -1: curve.upper}
        lower = zero(edges[side[start]], start) if side[start] else first
        upper = zero(edges[side[stop]], stop - 1) if side[stop] else last
        turns = start + np.flatnonzero(np.diff(curve.mean[start : stop + 1] > 0))
        mean = zero(curve.mean, turns[len(turns) // 2]) if len(turns) else None
        verdicts = words[side[start]], words[side[stop]]
        return Crossover(curve.name, status, mean, lower, upper, *verdicts, first, last)

    clear, unclear = np.flatnonzero(side), np.flatnonzero(side == 0)
    if len(turns := np.flatnonzero(np.diff(side[clear]))):
        return [between("crosses", clear[at], clear[at + 1]) for at in turns]
    if len(unclear):
        return [between("may-cross", max(unclear[0] - 1, 0), min(unclear[-1] + 1, len(side) - 1))]
    verdict = words[side[0]]
    return [Crossover(curve.name, "none", None, None, None, verdict, verdict, first, last)]
