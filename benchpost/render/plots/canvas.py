"""The figure, labels and gap axis that every plot shares."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import figure, ticker
from matplotlib.axes import Axes

from benchpost.questions.audit.result import Audit
from benchpost.questions.result import Findings, PairFindings
from benchpost.text import visible

MOST_LABELS = 40


class Figure(figure.Figure):
    """Shows itself once in Jupyter, whether or not pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=100, metadata={"Software": None})
        return image.getvalue()


def canvas(title: str, height: float = 3.6, **grid: Any) -> tuple[Figure, Any]:
    """Return a figure and its axes. `title` may hold users' names."""
    drawn = Figure((8, height), layout="constrained")
    drawn.suptitle(label(title, 85), x=0.01, ha="left", fontsize=11, fontweight="bold")
    axes = drawn.subplots(**grid)
    for one in drawn.axes:
        one.spines[["top", "right"]].set_visible(False)
    return drawn, axes


def label(name: str, most: int = 36) -> str:
    """Return a name as plain text, keeping both ends of a long one, where names differ."""
    text = visible(name)
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    return text.replace("$", r"\$")


def pair_name(data: PairFindings | Audit) -> str:
    return f"{data.candidate} vs {data.baseline}"


def legend(drawn: Figure) -> None:
    drawn.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label rows 0, 1, ... from the top. Of many, an even spread is labelled."""
    at = np.unique(np.linspace(0, len(names) - 1, min(len(names), MOST_LABELS)).round().astype(int))
    axes.set_yticks(at, [label(names[row]) for row in at], fontsize=8 if len(at) > 12 else 9)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


class _RoundRatios(ticker.Locator):
    def __call__(self) -> Any:
        assert self.axis is not None
        low, high = np.exp(np.clip(np.sort(self.axis.get_view_interval()), -300, 300))
        if high < 5 * low:
            ratios = np.asarray(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
        else:
            subs = (1, 2, 5) if high < 500 * low else (1,)
            ratios = np.asarray(ticker.LogLocator(subs=subs, numticks=9).tick_values(low, high))
        return np.log(ratios[(low <= ratios) & (ratios <= high)])


def gap_axis(axis: Any, data: Findings, titled: bool = True) -> None:
    """Show log-ratios as ratios, and say which way is better."""
    log = data.scale == "log-ratio"
    if log:
        axis.set_major_locator(_RoundRatios())
        axis.set_major_formatter(ticker.FuncFormatter(lambda gap, _: f"{np.exp(gap):.5g}×"))
    if titled:
        kind = "ratio of" if log else "difference in"
        axis.set_label_text(f"{kind} {label(data.metric.name)} ({data.better} is better)")
