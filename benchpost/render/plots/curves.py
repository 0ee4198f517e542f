"""The gap against a numeric column, and where it changes sign."""

import math

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchpost.basics.wording import listing
from benchpost.questions.compare.curves import Curve, curves, judged, trend_for
from benchpost.questions.compare.result import Comparison, Crossover
from benchpost.questions.compare.surface import Surface
from benchpost.questions.compare.verdict import Question
from benchpost.render.figures import level, significant
from benchpost.render.phrases import Voice, direction
from benchpost.render.plots.canvas import Canvas, label, pair_name
from benchpost.render.plots.colours import BLUE, GREEN, GREY, ORANGE, RED
from benchpost.render.plots.scales import worded_axis

_STYLES = ((BLUE, "o", "-"), (RED, "s", "--"), (GREEN, "^", "-."), (ORANGE, "v", ":"))
_MOST_PANELS, _MOST_LANES = 48, 2
_Judged = list[tuple[Curve, list[Crossover]]]


def curve(
    fit: Surface, question: Question, data: Comparison, ax: Axes | None, column: str | None = None
) -> Figure:
    """Draw a few curves together, and many in a panel each. Those that cross come first."""
    found = curves(fit, trend_for(fit, column), question)
    every = [(one, judged(fit, one, question)) for one in found]
    if len(every) > len(_STYLES):
        every.sort(key=lambda one: (one[1][0].status != "crosses", one[1][0].status == "none"))
    shown, column = every[: len(_STYLES) if ax else _MOST_PANELS], found[0].axis.column
    bands = f"{level(data.interval)} bands" if shown[1:] else f"a {level(data.interval)} band"
    title = f"{pair_name(data)}: the gap by {column}, with {bands}"
    if len(shown) < len(every):
        crossing = sum(bool(_crossings(rows)) for _, rows in every)
        rest = f"{crossing} cross" if crossing > len(shown) else "no other clearly crosses"
        title += f" ({len(shown)} of {len(every)} curves; {rest})"
    few = len(shown) <= len(_STYLES)
    return (_together(shown, fit, data, ax) if few else _apart(shown, fit, data)).finish(title)


def _together(shown: _Judged, fit: Surface, data: Comparison, ax: Axes | None) -> Canvas:
    canvas, crossings = Canvas(ax, 4.2, 7.2), []
    few = sum(len(_crossings(rows)) for _, rows in shown) <= _MOST_LANES
    for (one, rows), style in zip(shown, _STYLES, strict=False):
        crossings += [(row, style[0]) for row in _crossings(rows)]
        # In a narrow Axes, a key with more than names would hide the curves.
        brief = few and (bool(_crossings(rows)) or (len(shown) > 1 and canvas.ems[0] < 26))
        words = [] if brief else [_words(rows, data)]
        # A legend leaves out a name that starts with an underscore.
        names = [" " * one.name.startswith("_") + label(one.name, 30)] * (one.name != "all")
        _draw(canvas.axes, one, fit, ": ".join(names + words), style)
    _frame(canvas.axes, [one for one, _ in shown], data)
    canvas.axes.set_xlabel(label(shown[0][0].axis.column))
    if few:
        _lanes(canvas, crossings)
    else:
        for row, colour in crossings:
            _mark(canvas.axes, row, colour, 0)
    if canvas.axes.get_legend_handles_labels()[1]:
        canvas.legend(inside=True)
    return canvas


def _apart(shown: _Judged, fit: Surface, data: Comparison) -> Canvas:
    across = 3 if len(shown) <= 12 else 4
    down, column = math.ceil(len(shown) / across), label(shown[0][0].axis.column)
    canvas = Canvas(None, 0.8 + 1.7 * down, 3 * across, nrows=down, ncols=across)
    for axes, (one, rows) in zip(canvas.panels, shown, strict=False):
        _draw(axes, one, fit, "", _STYLES[0])
        for row in _crossings(rows):
            _mark(axes, row, "black", 0)
        _frame(axes, [one], data)
        axes.set_title(f"{label(one.name)}\n{_words(rows, data)}", fontsize="small")
        axes.set_ylabel("")
    for spare in canvas.panels[len(shown) :]:
        spare.remove()
    canvas.figure.supxlabel(f"{column} (each panel has its own scales)", fontsize="medium")
    canvas.figure.supylabel(label(direction(data), 60), fontsize="medium")
    return canvas


def _draw(axes: Axes, one: Curve, fit: Surface, name: str, style: tuple[str, str, str]) -> None:
    (colour, marker, dashes), x = style, one.axis.values(one.positions)
    axes.fill_between(x, one.lower, one.upper, color=colour, alpha=0.18, linewidth=0)
    axes.plot(x, one.mean, color=colour, linestyle=dashes, label=name)
    values = fit.grid.cells[one.axis.column].to_numpy(dtype=float)[one.cells]
    dots = axes.plot(values, fit.problem.gaps[one.cells], marker, c=colour, ms=3.5, mew=0)[0]
    dots.set(alpha=0.3 if len(values) > 200 else 0.8, rasterized=len(values) > 2000)


def _frame(axes: Axes, found: list[Curve], data: Comparison) -> None:
    axis = found[0].axis
    first, last = axis.values(np.quantile([one.positions for one in found], [0, 1]))
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
    if axis.log:
        axes.set_xscale("log")
        if last < 200 * first:
            subs = (1, 2, 5) if last > 4 * first else range(1, 10)
            axes.xaxis.set_major_locator(ticker.LogLocator(subs=subs))
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep="") if first >= 1 else "{x:g}")
    axes.tick_params(axis="x", labelsize="small")
    worded_axis(axes.yaxis, data)


def _mark(axes: Axes, row: Crossover, colour: str, height: float) -> None:
    lower, mean, upper = np.array([row.lower, row.mean, row.upper])
    axes.plot([lower, upper], [height] * 2, "|-", color=colour, gid="crossover interval", zorder=3)
    axes.plot(mean, height, "D", color=colour, mec="white", mew=0.6, gid="crossover", zorder=3)


def _lanes(canvas: Canvas, crossings: list[tuple[Crossover, str]]) -> None:
    """Mark and name each crossover beneath the curves, where nothing else is drawn."""
    axes, (width, height) = canvas.axes, canvas.ems
    (low, high), share = axes.get_ylim(), min(2.1 / height, 0.17)
    lane, ends = share * (high - low) / (1 - share * len(crossings)), axes.get_xlim()
    for at, (row, colour) in enumerate(crossings, start=1):
        mean, base, text = np.array(row.mean), low - (at - 0.3) * lane, _crosses(row)
        axes.plot([mean, mean], [base, 0], ":", color=colour, linewidth=0.9, zorder=1)
        _mark(axes, row, colour, base)
        x = (axes.transScale + axes.transLimits).transform((float(mean), 0))[0]
        # The words start by the mark, on its roomier side, unless they would leave the Axes.
        start = np.clip(min(x, 1 - x) + 0.6 / width, 0.01, max(1 - 0.52 * len(text) / width, 0.01))
        place = (start if x < 0.5 else 1 - start, base + 0.22 * lane)
        words = axes.text(*place, text, transform=axes.get_yaxis_transform(), size="small")
        words.set(color=colour, ha="left" if x < 0.5 else "right", in_layout=False)
        words.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 0})
    axes.set(xlim=ends, ylim=(low - lane * len(crossings), high))


def _crossings(rows: list[Crossover]) -> list[Crossover]:
    return [row for row in rows if row.status == "crosses"]


def _crosses(row: Crossover) -> str:
    mean, lower, upper = (_figure(value, row) for value in (row.mean, row.lower, row.upper))
    return f"crosses at {mean} ({lower} to {upper})"


def _words(rows: list[Crossover], data: Comparison) -> str:
    """Say where a curve crosses, or else where its side is clear."""
    row, voice = rows[0], Voice.of(data)
    words = (voice.down, voice.up) if data.better == "lower" else (voice.up, voice.down)
    sides = dict(zip(("better", "worse"), words, strict=True))
    if row.status == "none":
        return f"{sides[row.below]} throughout"
    if len(rows) > 1 and row.status == "crosses":
        return "crosses at " + listing((_figure(one.mean, one) for one in rows), 3)
    if row.status == "crosses":
        return _crosses(row)
    if row.status != "may-cross":
        return f"verdict {row.status.replace('-', ' ')}"
    ends = ((row.below, "below", row.lower), (row.above, "above", row.upper))
    clear = [f"{sides[one]} {word} {_figure(end, row)}" for one, word, end in ends if one in sides]
    return "clearly " + " and ".join(clear) if clear else "no clear winner"


def _figure(value: float | None, row: Crossover) -> str:
    """Write a value to the digits that the crossover's interval earns."""
    assert value is not None
    width = np.ptp(np.array([row.lower, row.upper])) or 1.0
    digits = int(np.clip(np.log10(max(abs(value) / width, 1)) + 2, 2, 8))
    return significant(value, digits, trim=True)
