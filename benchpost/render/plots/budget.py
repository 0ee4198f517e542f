"""Trained models' scores against their budget."""

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchpost.basics.errors import InputError
from benchpost.measuring.gaps import Gaps
from benchpost.measuring.training import contrast_of
from benchpost.questions.compare.multiplier import curves_of
from benchpost.questions.compare.result import Comparison
from benchpost.render.figures import level
from benchpost.render.plots.canvas import Canvas, label, pair_name
from benchpost.render.plots.colours import BLUE, GREY, ORANGE
from benchpost.render.training import amount, times


def budget(gaps: Gaps, data: Comparison, ax: Axes | None) -> Figure:
    """Draw each method's runs and its band, and the multiplier as the step between the curves."""
    if not (contrast := contrast_of(gaps)) or not contrast.budgets:
        raise InputError("This plot needs trained models with a budget.\nPass --at-equal COLUMN.")
    canvas, column = Canvas(ax, 4.2), contrast.budgets[0]
    axes, shown = canvas.axes, np.exp if data.scale == "log-ratio" else np.asarray
    multiple = data.multiplier.mean if data.multiplier else None
    found = curves_of(contrast, data.interval, multiple or 1.0)
    values, means = np.exp(contrast.trend.logs[:, 0]), shown(found.scores)
    if (lent := contrast.shares == 0).any():
        axes.plot(values[lent], means[lent], ".", color=GREY, alpha=0.4, label="other families")
    sides = (data.baseline, ORANGE, "s", -1), (data.candidate, BLUE, "o", 1)
    for at, (name, colour, marker, sign) in enumerate(sides):
        own = contrast.shares * sign > 0
        axes.plot(values[own], means[own], marker, color=colour, label=label(name))
        if found.bands is not None:
            mean, lower, upper = shown(found.bands[at])
            axes.plot(found.values, mean, color=colour)
            axes.fill_between(found.values, lower, upper, color=colour, alpha=0.2, linewidth=0)
    if found.bands is not None and data.multiplier and multiple:
        start = np.sqrt(found.values[0] * found.values[-1] / multiple)
        height = float(shown(np.interp(np.log(start), np.log(found.values), found.bands[1, 0])))
        arrow = {"arrowstyle": "->", "color": "black", "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (start * multiple, height), (start, height), arrowprops=arrow)
        text = f"{label(data.baseline)} needs {times(data.multiplier, data.interval)}"
        axes.plot([], [], "k", marker=">", markersize=4, label=text)
    across = ", mean over workloads" * (contrast.trend.scores.shape[1] > 1)
    others = ", at equal other budgets" * bool(contrast.budgets[1:] and found.bands is not None)
    axes.set(xscale="log", xlabel=label(column) + others, ylabel=label(data.metric.name) + across)
    axes.xaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: amount(value)))
    axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    if values.max() < 100 * values.min():
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    canvas.legend(inside=True)
    bands = f", with {level(data.interval)} bands" * (found.bands is not None)
    return canvas.finish(f"{pair_name(data)}: score against {column}{bands}")
