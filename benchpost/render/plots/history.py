"""A history's series, with the levels that were found in them."""

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchpost.questions.history.result import Trends
from benchpost.questions.history.summary import Series
from benchpost.render.history import SUITE
from benchpost.render.plots.canvas import Canvas, label
from benchpost.render.plots.colours import BLUE, GREEN, GREY, ORANGE, RED, SKY
from benchpost.render.plots.scales import worded_axis

_COLOURS = (GREY, BLUE, ORANGE, GREEN, RED, SKY)


def history(series: Series, data: Trends, ax: Axes | None) -> Figure:
    """Draw the suite, and the workloads that moved most or else the noisiest, less the suite."""
    names, parts, builds = series.names, series.parts, series.history.builds
    largest = sorted(series.moves, key=lambda move: -abs(move.size.value))
    wanted = [move.series for move in largest if move.series is not None]
    wanted = wanted or [names.index(one.workload) for one in data.noise[:2]] or [0]
    shown = [*dict.fromkeys([len(names) - 1] * (data.workloads > 1) + wanted)][: len(_COLOURS)]
    canvas = Canvas(ax, 1 + 1.3 * len(shown), nrows=len(shown), sharex=True)
    for row, (at, colour) in enumerate(zip(shown, _COLOURS, strict=False)):
        axes, name = canvas.panels[0 if canvas.borrowed else row], label(names[at] or SUITE, 70)
        origin = parts.parts[at][0].at(parts.parts[at][0].start).value if parts.parts[at] else 0
        axes.plot(parts.own[:, at] - origin, ".", color=colour, markersize=3, alpha=0.5)
        for n, part in enumerate(parts.parts[at]):
            ends = [part.start - 0.5, part.stop - 0.5]
            heights = [part.at(end).value - origin for end in ends]
            axes.plot(ends, heights, color=colour, linewidth=2, label=name * (n == 0))
        for move in series.moves:
            own = move.series == (at if names[at] else None)
            if own and move.first == move.last:
                axes.axvline(move.first - 0.5, color=colour, linewidth=0.8, linestyle=":")
        worded_axis(axes.yaxis, data)
        axes.set_ylabel("")
        if not canvas.borrowed:
            axes.set_title(name, loc="left", fontsize="medium")
    axes.xaxis.set_major_locator(
        ticker.FixedLocator(np.unique(np.linspace(0, len(builds) - 1, 6).round()).tolist())
    )
    axes.xaxis.set_major_formatter(lambda at, _: label(builds[round(at)], 14))
    axes.set_xlabel("build")
    if canvas.borrowed:
        canvas.legend()
    less = ", with the suite's shift taken out of each workload" * (data.workloads > 1)
    return canvas.finish(
        f"{data.metric.name} against its first level ({data.better} is better){less}"
    )
