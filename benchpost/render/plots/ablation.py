"""A forest plot of the ingredients' effects."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchpost.questions.ablate.limits import setting
from benchpost.questions.ablate.result import Ablated, Effect, JointGain
from benchpost.render.ablation import effect_name, holds_for
from benchpost.render.figures import level
from benchpost.render.plots.canvas import MOST_LABELS, Canvas
from benchpost.render.plots.colours import GREY, mark_of
from benchpost.render.plots.scales import worded_axis


def forest(data: Ablated, ax: Axes | None) -> Figure:
    """Draw each effect, and under it, if there is room, the same at another ingredient's levels."""
    rows: list[tuple[str, Effect | JointGain, bool]] = []
    for effect in data.effects:
        rows.append((effect_name(effect), effect, True))
        rows += [
            (f"at {setting(one.given)}", one, False)
            for one in data.conditional
            if (one.ingredient, one.level) == (effect.ingredient, effect.level)
        ]
    rows += [(effect_name(one), one, True) for one in data.together if one.mean is not None]
    canvas = Canvas(ax, 1.7 + 0.28 * min(len(rows), MOST_LABELS))
    if len(rows) > canvas.room(MOST_LABELS):
        rows = [row for row in rows if row[2]]
    axes, seen = canvas.axes, set()
    for row, (_, one, main) in enumerate(rows):
        if one.mean is None:
            place, box = axes.get_yaxis_transform(), {"color": "white", "pad": 1}
            axes.text(
                0.5, row, "not identified", transform=place, ha="center", va="center", bbox=box
            )
            continue
        (colour, marker), name = mark_of(one.verdict), one.verdict
        if one.estimate:
            axes.hlines(row, one.estimate.lower, one.estimate.upper, colour, lw=2.2 if main else 1)
        label = name if name not in seen else None
        axes.plot(one.mean, row, marker, color=colour, markersize=7 if main else 4, label=label)
        seen.add(name)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    canvas.name_rows([name for name, _, _ in rows])
    worded_axis(axes.xaxis, data)
    if seen:
        canvas.legend()
    title = f"Each ingredient's effect {holds_for(data)}, with {level(data.interval)} intervals"
    return canvas.finish(title)
