"""A gate's decision, and what its benchmark can resolve."""

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from benchpost.basics.errors import InputError
from benchpost.questions.audit.result import Audit
from benchpost.questions.gate.decision import worst_first
from benchpost.questions.gate.result import Decision, Gate
from benchpost.questions.gate.samples import student_power
from benchpost.render.gate import interval_name
from benchpost.render.phrases import Voice
from benchpost.render.plots.canvas import Canvas, label, pair_name
from benchpost.render.plots.colours import BLUE, GREY, ORANGE, RED, SKY
from benchpost.render.plots.scales import gap_axis

_MOST_ROWS = 20


def gate(data: Gate, ax: Axes | None) -> Figure:
    """Draw the intervals that decide, nearest to a regression first."""
    if not data.gap:
        raise InputError("There is no gap to draw, since the candidate failed or has no baseline.")
    separately = data.per == "workload"
    named: list[tuple[str, Decision]] = [
        (w.name, w) for w in data.workloads if w.gap and separately
    ]
    slices = [one for one in data.slices if one.n]
    if slices and separately:
        parts = worst_first([*data.workloads, *slices], 1 if data.better == "higher" else -1)
        named = [(one.name, one) for one in parts if one.gap]
    elif slices:
        named = [("overall", data), *((one.name, one) for one in slices)]
    canvas = Canvas(ax, 1.9 + 0.26 * min(len(named) or 1, _MOST_ROWS))
    axes, rows = canvas.axes, named[: canvas.room(_MOST_ROWS)] or [("overall", data)]
    title = f"{pair_name(data)}: {data.verdict.replace('-', ' ')}"
    kind = "rows" if slices else "workloads"
    title += f" (the worst {len(rows)} of {len(named):,} {kind})" * (len(named) > len(rows))
    at, worse = np.arange(len(rows)), -1 if data.better == "higher" else 1
    figures = [(g.mean, g.lower, g.upper, d.margin, d.mde) for _, d in rows if (g := d.gap)]
    mean, lower, upper, margin, mde = np.array(figures, dtype=float).reshape(-1, 5).T
    axes.barh(at, 2 * mde, 0.6, -mde, color=GREY, alpha=0.2, label="too small to detect (MDE)")
    axes.vlines(worse * margin, at - 0.5, at + 0.5, color=RED, linewidth=2, label="margin")
    axes.hlines(at, lower, upper, color=BLUE, linewidth=2, label=interval_name(data))
    axes.plot(mean, at, "o", color=BLUE)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.use_sticky_edges = False
    canvas.name_rows([name for name, _ in rows])
    gap_axis(axes.xaxis, data)
    canvas.legend()
    return canvas.finish(title)


def lattice(data: Gate | Audit, ax: Axes | None) -> Figure:
    """Draw how many items moved by each amount."""
    if not data.movers:
        raise InputError("This plot needs two methods' scores on the same items.")
    steps, unit = data.movers.steps, data.unit
    gap, count = np.array([one.gap for one in steps]), np.array([one.count for one in steps])
    moved = data.movers.wins + data.movers.losses
    canvas = Canvas(ax)
    axes = canvas.axes
    better = gap * (1 if data.better == "higher" else -1)
    for name, part, colour, marker in (
        ("worse", better < 0, RED, "v"),
        ("tied", better == 0, GREY, "o"),
        ("better", better > 0, BLUE, "^"),
    ):
        axes.vlines(gap[part], 0, count[part], color=colour)
        axes.plot(gap[part], count[part], marker, color=colour, label=name)
    if isinstance(data, Audit) and (measure := data.lattice.measure) and data.lattice.top_step:
        step = data.lattice.top_step * data.n
        for side in (-step, step):
            name = f"{label(measure)}'s top step" * (side > 0)
            axes.axvline(side, color=GREY, linewidth=0.8, linestyle=":", label=name)
    if count.max() > 100 * np.median(count):
        axes.set_yscale("symlog", linthresh=1, linscale=0.3)
        axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    else:
        axes.yaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    axes.set(ylabel=f"{unit}s", ylim=(0, 1.15 * count.max()))
    gap_axis(axes.xaxis, data)
    canvas.legend()
    return canvas.finish(f"{pair_name(data)}: {moved:,} of {data.n:,} {unit}s moved")


def power(data: Audit, ax: Axes | None) -> Figure:
    """Draw the chance of detecting the effect asked about, or the MDE, and half and twice that."""
    if not (data.gap and data.mde and data.mde.t):
        raise InputError("This plot needs two methods whose scores differ on some items.")
    effect = data.required.effect if data.required else data.mde.t
    n, units, sd = data.n, data.workloads or data.n, data.gap.sd
    reach = special.ndtri((1 + data.interval) / 2) + special.ndtri(data.power)
    growth = np.geomspace(3 / units, max(8 * (reach * sd / effect) ** 2, 4), 200)
    canvas = Canvas(ax)
    axes = canvas.axes
    for factor, colour, style in ((2, SKY, "--"), (1, BLUE, "-"), (0.5, ORANGE, "-.")):
        errors, dof = sd / np.sqrt(growth), units * growth - 1
        chance = 100 * student_power(factor * effect, errors, dof, data.interval)
        size = label(Voice.of(data).size(factor * effect, 2))
        axes.plot(n * growth, chance, color=colour, linestyle=style, label=f"a change of {size}")
    axes.axhline(100 * data.power, color=GREY, linewidth=0.8)
    axes.axvline(n, color=GREY, linestyle=":", label=f"now: {n:,}")
    axes.set(xscale="log", xlabel=f"{data.unit}s", ylabel="power (%)", ylim=(0, 102))
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    canvas.legend()
    return canvas.finish(f"{pair_name(data)}: the chance of detecting a change")
