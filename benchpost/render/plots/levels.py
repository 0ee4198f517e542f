"""The whole gap on each machine, workload or group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchpost.basics.arrays import Floats, Ints
from benchpost.basics.errors import InputError
from benchpost.questions.compare.breakdown import Breakdown
from benchpost.questions.compare.result import Comparison, LevelGap
from benchpost.questions.compare.verdict import Question
from benchpost.render.figures import level
from benchpost.render.plots.canvas import Canvas, label, pair_name
from benchpost.render.plots.colours import GREY, mark_of
from benchpost.render.plots.scales import worded_axis

_MOST_LEVELS = 24


class _Row(NamedTuple):
    """A heading has a name alone."""

    name: str
    mean: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    observed: float = np.nan
    verdict: str = ""


def by(
    fit: Breakdown, question: Question, data: Comparison, ax: Axes | None, column: str | None = None
) -> Figure:
    if not column:
        raise InputError('This plot needs a column.\nName one, as in column="workload".')
    column = fit.name_of(column)
    found = data.by.get(column) or fit.by(column, question)
    overall = _overall(fit, question, data, alone=column == "hardware" and len(found) == 1)
    canvas = Canvas(ax, _height(min(len(found), _MOST_LEVELS) + len(overall)))
    rows, note = _extremes(found, min(canvas.room(100) - len(overall), _MOST_LEVELS))
    _draw(canvas, rows + overall, data)
    if overall:
        canvas.axes.axhspan(len(rows) - 0.5, len(rows + overall) - 0.5, color="0.94", zorder=0)
    return canvas.finish(f"{pair_name(data)}: the gap by {column}{note}, {_intervals(data)}")


def effects(fit: Breakdown, question: Question, data: Comparison, ax: Axes | None) -> Figure:
    """Draw `by` for each factor. An interaction has no whole gap of its own, and is left out."""
    columns = [key for key in fit.grid.keys if fit.grid.count(key) > 1]
    if not columns:
        raise InputError(
            "This fit has no factor with several levels, so it has no effects to plot."
        )
    found = {column: data.by.get(column) or fit.by(column, question) for column in columns}
    canvas = Canvas(ax, _height(sum(min(len(one), _MOST_LEVELS) + 1 for one in found.values())))
    spare, parts = canvas.room(1000) - len(found), {}
    # The shortest go first, and leave the rows that they do not need to the rest.
    for done, column in enumerate(sorted(found, key=lambda name: len(found[name]))):
        rows, note = _extremes(found[column], min(spare // (len(found) - done), _MOST_LEVELS))
        parts[column], spare = [_Row(column + note), *rows], spare - len(rows)
    _draw(canvas, [row for column in columns for row in parts[column]], data)
    return canvas.finish(f"{pair_name(data)}: the whole gap on each level, {_intervals(data)}")


def in_order(names: Sequence[str], gaps: Floats) -> Ints:
    """Return the order of the names if they are all numbers, such as sizes, or else of the gaps."""
    numbers = pd.to_numeric(pd.Series(names), errors="coerce").to_numpy(dtype=float)
    return np.argsort(gaps if np.isnan(numbers).any() else numbers, kind="stable")


def _extremes(found: list[LevelGap], most: int) -> tuple[list[_Row], str]:
    means, half, note = np.array([one.mean for one in found]), max(most // 2, 1), ""
    if len(found) > max(most, 2):
        order: Ints = np.argsort(means)[np.r_[:half, -half:0]]
        note = f" (the {half} at each end of {len(found):,})"
    else:
        order = in_order([one.name for one in found], means)
    return [_Row(*(getattr(found[at], key) for key in _Row._fields)) for at in order], note


def _overall(fit: Breakdown, question: Question, data: Comparison, alone: bool) -> list[_Row]:
    """Return the wider claims that the design allows."""
    local, verdict, several = data.local, data.local_verdict, fit.grid.count("hardware") > 1
    if several and local is None and not data.training:  # the first release did not save it
        local, _, estimable = fit.local(question)
        verdict = "withheld" if data.withheld_by else question.verdict(local) if estimable else None
    claims = [
        ("machines' mean" if several else "on this machine", None if alone else local, verdict),
        ("algorithm effect", data.algorithm, data.verdict),
    ]
    if found := data.training:
        claims = [("these models", local, verdict), ("the method", found.gap, found.verdict)]
    return [
        _Row(name, gap.mean, gap.lower, gap.upper, verdict=verdict)
        for name, gap, verdict in claims
        if gap and verdict and verdict != "not-identified"
    ]


def _draw(canvas: Canvas, rows: list[_Row], data: Comparison) -> None:
    axes, at = canvas.axes, np.arange(len(rows))
    mean, lower, upper, observed = np.array([row[1:5] for row in rows]).T
    verdicts = np.array([row.verdict for row in rows])
    for verdict in sorted(set(verdicts) - {""}):
        part, (colour, marker) = verdicts == verdict, mark_of(verdict)
        axes.hlines(at[part], lower[part], upper[part], color=colour)
        axes.plot(mean[part], at[part], marker, c=colour, ms=5, label=verdict.replace("-", " "))
    axes.plot(observed, at, "k|", markersize=8, zorder=1.9, label="observed")
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    if size := data.equivalence:
        axes.axvspan(-size, size, color=GREY, alpha=0.15, linewidth=0, label="too small to matter")
    for row in at[verdicts == ""]:
        axes.axhspan(row - 0.45, row + 0.45, color="0.92", zorder=2)
        place = {"transform": axes.get_yaxis_transform(), "va": "center", "clip_on": True}
        axes.text(0.01, row, label(rows[row].name, 70), place, fontsize="small")
    canvas.name(at[verdicts != ""], [row.name for row in rows])
    axes.use_sticky_edges = False
    worded_axis(axes.xaxis, data)
    canvas.legend()


def _height(rows: int) -> float:
    return 1.9 + 0.21 * rows


def _intervals(data: Comparison) -> str:
    return f"with {level(data.interval)} intervals"
