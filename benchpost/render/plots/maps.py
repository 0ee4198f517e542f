"""The gap on each workload and machine, as it was measured or as it is fitted."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from benchpost.basics.arrays import Floats, Ints, group_means
from benchpost.basics.errors import InputError
from benchpost.questions.compare.breakdown import Breakdown
from benchpost.questions.compare.grid import Grid
from benchpost.questions.compare.result import Comparison
from benchpost.questions.compare.verdict import Question
from benchpost.render.phrases import Voice
from benchpost.render.plots.canvas import MOST_LABELS, Canvas, label, pair_name
from benchpost.render.plots.colours import mark_of
from benchpost.render.plots.levels import in_order
from benchpost.render.plots.scales import in_words, worded_axis

_MISSING = "#555555"


def measured(fit: Breakdown, data: Comparison, ax: Axes | None) -> Figure:
    drawn = _Map(fit.grid, fit.resolved.gaps.values, data, ax)
    return drawn.finish(f"{pair_name(data)}: the measured gap on each cell")


def fitted(fit: Breakdown, question: Question, data: Comparison, ax: Axes | None) -> Figure:
    if not fit.answerable:
        raise InputError("One measurement cannot be broken down.\nRepeat the runs.")
    found, verdicts = fit.cells(question)
    drawn = _Map(fit.grid, found.mean, data, ax)
    written = drawn.write(Voice.of(data))
    for verdict, name, side in (("better", "clear win", -1), ("worse", "clear loss", 1)):
        # Where a group splits a square into several cells, they must all agree.
        row, column = np.nonzero(drawn.squares(np.equal(verdicts, verdict) * 1.0) == 1)
        name, shift = f"{name} ({len(row):,})", -0.4 * written
        style: dict[str, Any] = {
            "marker": mark_of(verdict)[1],
            "ms": 5.5,
            "mfc": "k",
            "mec": "w",
            "mew": 0.5,
        }
        if drawn.dense:
            name, shift = f"{'left' if side < 0 else 'right'}: {name}", 0.35 * side
            style = {"marker": "_", "ms": 3, "mec": "k", "mew": 0.8, "rasterized": True}
            style["path_effects"] = [withStroke(linewidth=1.8, foreground="white")]
        drawn.axes.plot(column + shift, row, linestyle="", label=name, **style)
    doubt = {"withheld", "not-identified"} & set(verdicts)
    note = "".join(f" (verdicts {word.replace('-', ' ')})" for word in doubt)
    return drawn.finish(f"{pair_name(data)}: the fitted gap on each cell{note}")


class _Map(Canvas):
    """A square for each workload and machine. It is `dense` if rows are too thin for marks."""

    def __init__(self, grid: Grid, gaps: Floats, data: Comparison, ax: Axes | None) -> None:
        (rows, _), (columns, _) = grid.levels("workload"), grid.levels("hardware")
        workloads, machines = (
            grid.cells[role].to_numpy()[grid.levels(role)[1]] if role in grid.keys else ["all"]
            for role in ("workload", "hardware")
        )
        super().__init__(ax, 2.2 + 0.17 * min(len(workloads), MOST_LABELS))
        self._places, self._shape = rows * len(machines) + columns, (len(workloads), len(machines))
        self._order: Ints = np.arange(len(workloads))
        self._order = in_order(list(workloads), np.nanmean(self.squares(gaps), axis=1))
        self.table = self.squares(gaps)
        self.name_rows([workloads[at] for at in self._order])
        self._named = len(self.axes.get_yticks())
        self.dense = len(workloads) > 1.5 * self._named
        if self._named < len(workloads):
            self.axes.set_ylabel(f"{len(workloads):,} workloads, {self._named} named")
        self._colour(gaps, data)
        self._name_columns(list(machines))
        self._show_missing()

    def squares(self, values: Floats) -> Floats:
        """Return the mean of the cells' `values` in each square, or NaN where it has none."""
        means = group_means(self._places, values, self._shape[0] * self._shape[1])
        return means.reshape(self._shape)[self._order]

    def write(self, voice: Voice) -> bool:
        """Write each square's gap in it, if all of them fit."""
        if self._named < self._shape[0] or self.ems[0] / self._shape[1] < 6:
            return False
        words = {
            at: in_words(float(gap), voice, 3 if voice.log and abs(gap) < 0.4 else 2)
            for at, gap in np.ndenumerate(self.table)
            if not np.isnan(gap)
        }
        if 0.75 * max(map(len, words.values())) > self.ems[0] / self._shape[1]:
            return False
        for (row, column), text in words.items():
            ink = "white" if abs(self.table[row, column]) > 0.6 * self._reach else "black"
            self.axes.text(column + 0.04, row, text, c=ink, size="small", ha="center", va="center")
        return True

    def finish(self, title: str) -> Figure:
        if self.axes.get_legend_handles_labels()[1]:
            self.legend()
        return super().finish(title)

    def _colour(self, gaps: Floats, data: Comparison) -> None:
        self._reach = float(np.quantile(np.abs(gaps), 0.98 if len(gaps) > 100 else 1)) or 1.0
        colours = mpl.colormaps["RdBu" if data.better == "higher" else "RdBu_r"]
        image = self.axes.imshow(self.table, colours, aspect="auto", interpolation="nearest")
        image.set_clim(-self._reach, self._reach)
        extend = "both" if np.abs(gaps).max() > self._reach else "neither"
        assert self.axes.figure is not None
        bar = self.axes.figure.colorbar(image, ax=self.axes, extend=extend, aspect=35)
        worded_axis(bar.ax.yaxis, data)
        self.axes.grid(False)

    def _name_columns(self, names: list[str]) -> None:
        at = np.arange(0, len(names), 1 + int(len(names) / min(self.ems[0] / 1.6, 25)))
        crowded = max(map(len, names)) * len(names) > 1.1 * self.ems[0]
        tilt: dict[str, Any] = {"rotation": 35, "ha": "right"} if crowded else {}
        self.axes.set_xticks(at, [label(names[n], 24) for n in at], fontsize="small", **tilt)

    def _show_missing(self) -> None:
        row, column = np.nonzero(np.isnan(self.table))
        if not len(row):
            return
        name, (height, width) = f"not measured ({len(row):,})", self._shape
        behind = Rectangle((-0.5, -0.5), width, height, label=name, zorder=-1, linewidth=0)
        behind.set(facecolor="white", edgecolor=_MISSING, hatch="////")
        self.axes.add_patch(behind)
        if self.dense:
            # A row may be thinner than a hatch, or a pixel, and a missing cell must still show.
            behind.set(facecolor=_MISSING, hatch="")
            if height <= 2000:
                self.axes.hlines(row, column - 0.5, column + 0.5, color=_MISSING, linewidth=0.7)
