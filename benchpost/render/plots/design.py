"""How contraction depends on the experiment's layout."""

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchpost.questions.compare.result import Comparison
from benchpost.render.plots.canvas import Canvas, pair_name
from benchpost.render.plots.colours import BLUE, ORANGE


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


def by_workloads(table: pd.DataFrame, data: Comparison, ax: Axes | None) -> Figure:
    canvas = Canvas(ax)
    axes = canvas.axes
    _contraction(axes, table, "workloads", data)
    axes.set_xlabel("workloads, in the table's order,\ntaking the fitted scales as known")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    if table["workloads"].max() > 50:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    if table["rank"].nunique() > 1:
        canvas.legend()
    return canvas.finish(f"{pair_name(data)}: contraction as workloads are added")


def by_conditioning(table: pd.DataFrame, data: Comparison, ax: Axes | None) -> Figure:
    canvas = Canvas(ax)
    axes = canvas.axes
    conditioned = bool(np.isfinite(table["condition_number"]).all())
    _contraction(axes, table, "condition_number" if conditioned else "spread", data)
    axes.set(xscale="log", xlabel="condition number" if conditioned else "descriptors' spread")
    return canvas.finish(f"{pair_name(data)}: contraction as descriptors are drawn together")
