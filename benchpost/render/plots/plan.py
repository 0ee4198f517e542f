"""What a plan buys."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchpost.questions.plan.result import Plan
from benchpost.render.plan import KINDS
from benchpost.render.plots.canvas import Canvas, pair_name
from benchpost.render.plots.colours import BLUE, GREEN, GREY, ORANGE, RED, SKY


def plan(data: Plan, ax: Axes | None) -> Figure:
    steps, now = data.steps, data.now
    canvas = Canvas(ax)
    axes = canvas.axes
    cost = np.cumsum([0, *(step.cost for step in steps)])
    sd = np.array([now.sd, *(step.sd_after for step in steps)])
    axes.plot(cost, sd, color=GREY, linewidth=1)
    for (kind, name), colour, marker in zip(
        KINDS.items(), (ORANGE, BLUE, RED, GREEN, SKY, ORANGE, GREEN), "so*^vDP", strict=True
    ):
        if at := [n for n, step in enumerate(steps, start=1) if step.kind == kind]:
            size = 6 if len(steps) < 60 else 3
            axes.plot(cost[at], sd[at], marker, color=colour, markersize=size, label=name)
    if not data.trained:
        axes.axhline(data.reruns.sd, color=GREY, linestyle=":", label="the best that reruns can do")
    if width := data.goal.width:
        axes.axhline(now.sd * width / (now.upper - now.lower), color=RED, label="target")
    axes.set(
        xlabel=f"cost, in {'runs' if data.trained else 'cells'}",
        ylabel=f"expected sd, as a {data.scale}",
    )
    axes.set_ylim(0, 1.08 * now.sd)
    canvas.legend()
    return canvas.finish(f"{pair_name(data)}: what each step buys")
