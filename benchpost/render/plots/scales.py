"""Axes that show gaps in the reader's units."""

from typing import Any

import numpy as np
from matplotlib import ticker

from benchpost.basics.arrays import Floats
from benchpost.questions.result import Findings
from benchpost.reading.words.metric import NORMALISED
from benchpost.render.figures import significant
from benchpost.render.phrases import Voice, direction
from benchpost.render.plots.canvas import label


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


class _RoundFactors(ticker.Locator):
    """Round factors on both sides of 1, such as 2× faster and 2× slower."""

    def __call__(self) -> Any:
        assert self.axis is not None
        low, high = np.clip(np.sort(self.axis.get_view_interval()), -300, 300)
        # Words are wide and lines are thin, so ticks need more room across than up.
        room = 1.2 if self.axis.axis_name == "x" else 0.7  # type: ignore[union-attr]
        least = (high - low) * max(room / max(self.axis.get_tick_space(), 3), 0.08)
        for factors in _ladders(max(low, -high, 0), max(-low, high)):
            gaps = np.log(factors[factors > 1 - 1e-12]).round(12)
            gaps = np.unique(np.r_[-gaps, gaps])
            gaps = gaps[(low <= gaps) & (gaps <= high)]
            if (np.diff(gaps) >= least).all():
                break
        return gaps


def _ladders(near: float, far: float) -> list[Floats]:
    """Return sets of factors from e^near to e^far, the finest first."""
    if far - near < np.log(2.5):
        even = (ticker.MaxNLocator(bins, steps=[1, 2, 5, 10]) for bins in (6, 4, 3, 2, 1))
        return [np.asarray(one.tick_values(np.exp(near), np.exp(far))) for one in even]
    decades = 10.0 ** np.arange(far / np.log(10) + 1)
    within = [np.outer(decades, subs).ravel() for subs in ((1, 2, 3, 5), (1, 2, 5), (1, 3))]
    return [np.r_[1.5, within[0]], *within, *(decades[::step] for step in (1, 2, 3, 6, 12, 50))]


def gap_axis(axis: Any, data: Findings) -> None:
    """Show log-ratios as ratios, and say which way is better."""
    log = data.scale == "log-ratio"
    if log:
        axis.set_major_locator(_RoundRatios())
        axis.set_major_formatter(ticker.FuncFormatter(lambda gap, _: f"{np.exp(gap):.5g}×"))
    kind = "ratio of" if log else "difference in"
    kind += " normalised" * (data.metric.unit or "").startswith(NORMALISED)
    axis.set_label_text(f"{kind} {label(data.metric.name)} ({data.better} is better)")


def worded_axis(axis: Any, data: Findings) -> None:
    """Name the ticks as a report would: 2× faster, equal, 2× slower."""
    voice, space = Voice.of(data), "\n" if axis.axis_name == "x" else " "

    def words(gap: float, _: int) -> str:
        zero = abs(gap) <= 1e-9 * np.ptp(axis.get_view_interval())
        return "equal" if zero else in_words(gap, voice, 6, space)

    even = ticker.MaxNLocator("auto", steps=[1, 2, 5, 10])
    axis.set_major_locator(_RoundFactors() if voice.log else even)
    axis.set_major_formatter(words)
    axis.set_tick_params(labelsize="small")
    axis.set_label_text(label(direction(data), 60))


def in_words(gap: float, voice: Voice, digits: int, space: str = " ") -> str:
    size = np.exp(min(abs(gap), 600)) if voice.log else abs(gap)
    figure = significant(size, digits, trim=digits > 3) + ("×" if voice.log else voice.unit)
    return label(figure) + space + (voice.up if gap > 0 else voice.down)
