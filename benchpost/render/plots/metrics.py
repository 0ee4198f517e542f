"""One metric's gap against another's."""

import math
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchpost.basics.errors import InputError
from benchpost.questions.compare.metrics import Comparisons
from benchpost.render.figures import level
from benchpost.render.plots.canvas import Canvas, pair_name
from benchpost.render.plots.colours import BLUE, GREY, RED
from benchpost.render.plots.scales import worded_axis
from benchpost.render.training import at_equal

_ACROSS = 3


def trade_off(data: Comparisons, ax: Axes | None) -> Figure:
    """Draw every pair of up to four metrics. Of more, draw the first against each other one."""
    count = len(data.metrics)
    if ax is not None and count > 2:
        names = [one.name for one in data.claims[:2]]
        raise InputError(f"One Axes holds two metrics.\nChoose them, as in metric={names!r}.")
    pairs = [pair for pair in combinations(range(count), 2) if count <= 4 or pair[0] == 0]
    across, down = min(len(pairs), _ACROSS), math.ceil(len(pairs) / _ACROSS)
    canvas = Canvas(ax, 1 + 3.8 * down, 2.5 + 4.2 * across, nrows=down, ncols=across)
    for axes, (x, y) in zip(canvas.panels, pairs, strict=False):
        _panel(axes, data, x, y, keyed=axes is canvas.axes)
    for axes in canvas.panels[len(pairs) :]:
        axes.set_visible(False)
    canvas.legend()
    return canvas.finish(f"{pair_name(data)}: the gap on one metric against another")


def _panel(axes: Axes, data: Comparisons, x: int, y: int, keyed: bool) -> None:
    first, second, hidden = data.metrics[x], data.metrics[y], "_" * (not keyed)
    trained = [one.training for one in (first, second) if one.training and one.training.gap]
    held = f" {at_equal([one.column for one in trained[0].budgets])}" if trained else ""
    for column in ("workload", "hardware"):
        heights = {one.name: one.mean for one in second.by.get(column, [])}
        points = [(a.mean, heights[a.name]) for a in first.by.get(column, []) if a.name in heights]
        if points[1:]:
            name = f"{hidden}each {'machine' if column == 'hardware' else column}"
            name += ", for the models as they are" * bool(held)
            axes.plot(*np.transpose(points), "o", c=GREY, ms=4, alpha=0.55, mew=0, label=name)
            break
    a, b = data.claims[x], data.claims[y]
    if {a.verdict, b.verdict} & {"not-identified", "withheld", "extrapolated"}:
        name = f"{hidden}mean as measured"
        axes.plot(first.headline.mean, second.headline.mean, "kX", label=name)
    else:
        name = f"{hidden}overall{held}, {level(data.interval)} intervals"
        axes.plot(
            [a.lower, a.upper, np.nan, a.mean, a.mean],
            [b.mean, b.mean, np.nan, b.lower, b.upper],
            "k-",
        )
        axes.plot(a.mean, b.mean, "kD", ms=5, label=name)
    signs = [1 if one.better == "higher" else -1 for one in (first, second)]
    limits = [_around_zero(*ends) for ends in (axes.get_xlim(), axes.get_ylim())]
    for way, colour, words in ((1, BLUE, "better on both"), (-1, RED, "worse on both")):
        right, top = (int(way * sign > 0) for sign in signs)
        axes.fill_between([0, limits[0][right]], 0, limits[1][top], color=colour, alpha=0.08, lw=0)
        place = {"ha": ("left", "right")[right], "va": ("bottom", "top")[top], "color": colour}
        at = (0.01 + 0.98 * right, 0.01 + 0.98 * top)
        axes.text(*at, words, place, transform=axes.transAxes, fontsize="small")
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
    axes.set(xlim=limits[0], ylim=limits[1])
    worded_axis(axes.xaxis, first)
    worded_axis(axes.yaxis, second)


def _around_zero(low: float, high: float) -> tuple[float, float]:
    """Leave room on both sides of no change, so that each corner can be named."""
    span = max(high, 0) - min(low, 0)
    return min(low - 0.04 * span, -0.3 * span), max(high + 0.04 * span, 0.3 * span)
