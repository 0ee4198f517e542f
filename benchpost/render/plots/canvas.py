"""Where a plot is drawn: a figure of its own, or one Axes of the user's."""

import io
import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import figure, rcParams
from matplotlib.axes import Axes

from benchpost.basics.wording import visible
from benchpost.questions.audit.result import Audit
from benchpost.questions.result import PairFindings

MOST_LABELS = 40


class Figure(figure.Figure):
    """Shows itself once in Jupyter, whether or not pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=100, metadata={"Software": None})
        return image.getvalue()


class Canvas:
    """`size`, in inches, and `grid` shape a new figure. A `borrowed` Axes is the only panel.

    Type is sized relative to Matplotlib's settings, so that a paper's style applies.
    """

    def __init__(self, ax: Axes | None, height: float = 3.6, width: float = 8, **grid: Any) -> None:
        self.borrowed, self.figure = ax is not None, _figure_of(ax, (width, height))
        self.panels: list[Axes] = [ax] if ax else [*np.ravel(self.figure.subplots(**grid))]
        self.axes, self._longest = self.panels[0], 0
        for one in [] if ax else self.panels:
            one.spines[["top", "right"]].set_visible(False)

    def finish(self, title: str) -> figure.Figure:
        """Add the title, which may hold users' names, and return the figure."""
        letters = int(10.4 * self.figure.get_figwidth())
        if self.borrowed:
            # A layout engine will yet narrow the Axes, to make room for its rows' names.
            letters = int(1.6 * self.ems[0] - 0.4 * self._longest)
        lines = textwrap.wrap(_short(title, 170), max(letters, 20))
        text = "\n".join(label(line, 170) for line in lines)
        if self.borrowed:
            # In the usual place, so that the user's own `set_title` replaces it.
            self.axes.set_title(text, fontsize="medium")
        else:
            self.figure.suptitle(text, x=0.01, ha="left", fontsize=11, fontweight="bold")
        return self.figure

    @property
    def ems(self) -> tuple[float, float]:
        """The first panel's width and height, in units of the type's size."""
        em = rcParams["font.size"] * self.figure.dpi / 72
        return self.axes.bbox.width / em, self.axes.bbox.height / em

    def room(self, most: int) -> int:
        """Return how many named rows fit, up to `most`. A figure of our own is made to fit."""
        return min(most, max(int(self.ems[1] / 1.15) - 3, 4)) if self.borrowed else most

    def name_rows(self, names: Sequence[str]) -> None:
        """Label rows 0, 1, ... from the top. Of too many, an even spread is labelled."""
        step = math.ceil(len(names) / self.room(MOST_LABELS))
        self.name(range(0, len(names), step), names)

    def name(self, rows: Iterable[int], names: Sequence[str]) -> None:
        most, rows = int(np.clip(self.ems[0], 16, 36)) if self.borrowed else 36, list(rows)
        shown = [label(names[row], most) for row in rows]
        self._longest = max(map(len, shown))
        self.axes.set_yticks(rows, shown, fontsize="small")
        self.axes.set_ylim(len(names) - 0.5, -0.5)
        self.axes.tick_params(axis="y", length=0)

    def legend(self, inside: bool = False) -> None:
        """Add the key: below our own figure, unless it belongs `inside`, or else in the Axes."""
        axes, style = self.axes, dict[str, Any](fontsize="small", edgecolor="none")
        if not (inside or self.borrowed):
            self.figure.legend(loc="outside lower center", ncols=5, **style)
        elif not axes.yaxis_inverted():
            style["edgecolor"] = "none" if inside else "0.8"  # or its marks could pass for data
            axes.legend(handlelength=1.6, handletextpad=0.5, **style)
        else:
            # Rows leave no empty corner, so the key gets blank rows of its own.
            names = axes.get_legend_handles_labels()[1]
            style |= {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 0.8}
            style |= {"borderaxespad": 0.2, "borderpad": 0.2, "labelspacing": 0.2, "framealpha": 1}
            columns = max(int(1.6 * self.ems[0] / (max(map(len, names)) + 4)), 1)
            key = axes.legend(loc="lower center", ncols=columns, **style)
            share = min(1.25 * key.get_window_extent().height / axes.bbox.height, 0.5)
            bottom, top = axes.get_ylim()
            axes.set_ylim(top + (bottom - top) / (1 - share), top)


def _figure_of(ax: Axes | None, size: tuple[float, float]) -> figure.Figure:
    """Return the whole figure, which can be saved, and not a subfigure."""
    if ax is None:
        return Figure(size, layout="constrained")
    assert ax.figure is not None
    return ax.figure.figure


def label(name: str, most: int = 36) -> str:
    """Return a name as plain text, keeping both ends of a long one, where names differ."""
    return _short(name, most).replace("$", r"\$")


def _short(name: str, most: int) -> str:
    text = visible(name)
    return f"{text[: most // 2]}…{text[1 - most // 2 :]}" if len(text) > most else text


def pair_name(data: PairFindings | Audit) -> str:
    return f"{_short(str(data.candidate), 40)} vs {_short(data.baseline, 40)}"
