"""The experiment's layout, and how contraction depends on it."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from benchpost.arrays import group_means, group_rows
from benchpost.measuring.gaps import Gaps
from benchpost.questions.compare.result import Comparison
from benchpost.render.plots.canvas import (
    MOST_LABELS,
    Figure,
    canvas,
    gap_axis,
    label,
    legend,
    name_rows,
    pair_name,
)
from benchpost.render.plots.colours import BLUE, ORANGE

_MISSING = "#555555"


def gap_map(gaps: Gaps, data: Comparison) -> Figure:
    """Draw each cell's measured gap, with workloads in order of their mean."""
    axes_of = []
    for role in ("workload", "hardware"):
        labels = gaps.labels.get(role, pd.Series(["all"] * len(gaps.values), dtype="category"))
        codes, member = group_rows([labels.cat.codes.to_numpy()], len(labels))
        axes_of.append((codes, labels.to_numpy()[member]))
    (rows, workloads), (columns, machines) = axes_of
    table = group_means(rows * len(machines) + columns, gaps.values, len(workloads) * len(machines))
    table = table.reshape(len(workloads), -1)
    order = np.argsort(np.nanmean(table, axis=1))
    height = 2.2 + 0.16 * min(len(workloads), MOST_LABELS)
    drawn, axes = canvas(f"{pair_name(data)}: the gap on each cell", height)
    reach = float(np.quantile(np.abs(gaps.values), 0.98 if len(gaps.values) > 100 else 1)) or 1.0
    colours = mpl.colormaps["RdBu" if data.better == "higher" else "RdBu_r"]
    style = {"aspect": "auto", "interpolation": "nearest", "vmin": -reach, "vmax": reach}
    image = axes.imshow(table[order], cmap=colours.with_extremes(bad=_MISSING), **style)
    name_rows(axes, workloads[order])
    if len(workloads) > MOST_LABELS:
        # A row may be thinner than a pixel, and a missing cell must still show.
        row, column = np.nonzero(np.isnan(table[order][:2000]))
        axes.hlines(row, column - 0.5, column + 0.5, color=_MISSING, linewidth=0.7)
        axes.set_ylabel(f"{len(workloads):,} workloads, of which {MOST_LABELS} are named")
    at = np.arange(0, len(machines), 1 + len(machines) // 25)
    tilt = {"rotation": 35, "ha": "right"} if sum(map(len, machines)) > 35 else {}
    axes.set_xticks(at, [label(name, 24) for name in machines[at]], fontsize=8, **tilt)
    extend = "both" if np.abs(gaps.values).max() > reach else "neither"
    gap_axis(drawn.colorbar(image, extend=extend, aspect=35).ax.yaxis, data)
    if missing := int(np.isnan(table).sum()):
        key = Patch(color=_MISSING, label=f"no gap measured ({missing:,})")
        drawn.legend(handles=[key], loc="outside lower right", frameon=False, fontsize=9)
    return drawn


def _contraction(axes: Axes, table: pd.DataFrame, x: str, data: Comparison) -> None:
    local = data.design.local_estimable
    shares = 100 * table["local_contraction" if local else "contraction"]
    full = table["rank"] == data.design.rank
    axes.plot(table[x], shares, color=BLUE)
    name = f"rank {data.design.rank}"
    axes.plot(table[x][full], shares[full], "o", color=BLUE, markersize=5, label=name)
    if not full.all():
        axes.plot(table[x][~full], shares[~full], "s", color=ORANGE, label="lower rank")
    subject = "the gap on this machine" if local else "the algorithm effect"
    axes.set(ylim=(0, 103), ylabel=f"contraction of\n{subject} (%)")


def by_workloads(table: pd.DataFrame, data: Comparison) -> Figure:
    drawn, axes = canvas(f"{pair_name(data)}: contraction as workloads are added")
    _contraction(axes, table, "workloads", data)
    axes.set_xlabel("workloads, in the table's order, taking the fitted scales as known")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    if table["workloads"].max() > 50:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    if table["rank"].nunique() > 1:
        legend(drawn)
    return drawn


def by_conditioning(table: pd.DataFrame, data: Comparison) -> Figure:
    drawn, axes = canvas(f"{pair_name(data)}: contraction as descriptors are drawn together")
    conditioned = bool(np.isfinite(table["condition_number"]).all())
    _contraction(axes, table, "condition_number" if conditioned else "spread", data)
    axes.set(xscale="log", xlabel="condition number" if conditioned else "descriptors' spread")
    return drawn
