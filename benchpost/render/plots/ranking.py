"""A leaderboard."""

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchpost.questions.rank.result import Leaderboard
from benchpost.render.figures import level
from benchpost.render.plots.canvas import MOST_LABELS, Canvas
from benchpost.render.plots.colours import BLUE, GREY, ORANGE
from benchpost.render.plots.scales import gap_axis


def leaderboard(data: Leaderboard, ax: Axes | None) -> Figure:
    """Draw the largest part's methods: each one's gap to the leader, and its possible ranks."""
    every = [one for one in data.methods if one.component == 0]
    height = 1.6 + 0.22 * min(len(every), MOST_LABELS)
    canvas = Canvas(ax, height, ncols=2, sharey=True, width_ratios=[3, 1])
    gaps, methods = canvas.axes, every[: canvas.room(MOST_LABELS)]
    title = f"Leaderboard, with {level(data.interval)} intervals"
    if len(methods) < len(data.methods):
        title += f": {len(methods)} of {len(data.methods)} methods"
    mean, lower, upper = (
        np.array([getattr(one.gap, key) if one.gap else 0 for one in methods])
        for key in ("mean", "lower", "upper")
    )
    best, worst = (
        np.array([getattr(one, key) for one in methods]) for key in ("rank_lower", "rank_upper")
    )
    rows = np.arange(len(methods))
    for name, part, colour, marker in (
        ("may be best", best == 1, BLUE, "o"),
        ("beaten", best > 1, ORANGE, "s"),
    ):
        gaps.hlines(rows[part], lower[part], upper[part], color=colour)
        gaps.plot(mean[part], rows[part], marker, color=colour, markersize=5, label=name)
        for ranks in canvas.panels[1:]:
            ranks.barh(rows[part], (worst - best + 0.8)[part], 0.5, best[part] - 0.4, color=colour)
    gaps.axvline(0, color=GREY, linewidth=0.8)
    canvas.name_rows([one.name for one in methods])
    gap_axis(gaps.xaxis, data)
    if canvas.borrowed:
        title += ", and possible ranks"
        for row, ends in enumerate(zip(best, worst, strict=True)):
            text, place = "–".join(map(str, dict.fromkeys(ends))), gaps.get_yaxis_transform()
            gaps.text(0.99, row, text, transform=place, ha="right", va="center", size="small")
        gaps.set_xlim(right=gaps.get_xlim()[1] + 0.16 * np.ptp(gaps.get_xlim()))
    else:
        ranks.set(xlabel="possible ranks", xlim=(0.4, len(every) + 0.6))
        ranks.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
        ranks.tick_params(axis="y", length=0)
    canvas.legend()
    return canvas.finish(title)
