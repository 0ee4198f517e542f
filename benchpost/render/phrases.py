"""Gaps in the reader's units and words, and the parts that every report shares."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from benchpost.basics.estimate import Estimate
from benchpost.basics.wording import count_of, listing
from benchpost.questions.result import Findings, PairFindings
from benchpost.reading.words.metric import NORMALISED, metric_label, unit_in_name
from benchpost.render.document import Title
from benchpost.render.figures import alike, level, significant

if TYPE_CHECKING:  # a gate's report needs no model
    from benchpost.questions.compare.result import Comparison
    from benchpost.questions.describe import GapFindings

WITHHELD = "Verdict withheld."
TONES = {"better": "good", "worse": "bad", "equivalent": "good"}
# A ratio of scores with one of these names is nearly always one of speeds.
_UNNAMED = ("score", "value", "result", "gap")


@dataclass(frozen=True)
class Voice:
    """`down` and `up` are the words for a negative and a positive gap."""

    log: bool
    down: str
    up: str
    unit: str

    @classmethod
    def of(cls, data: Findings) -> "Voice":
        metric, log = data.metric, data.scale == "log-ratio"
        quantity, words = metric.quantity, ("lower", "higher")
        unnamed = log and quantity is None and metric.name.lower() in _UNNAMED
        if (quantity, data.better) in (("time", "lower"), ("rate", "higher")) or unnamed:
            rate = quantity == "rate" or (unnamed and data.better == "higher")
            words = ("slower", "faster") if rate else ("faster", "slower")
        unit = metric.unit or unit_in_name(metric.name)
        if unit and unit.startswith(NORMALISED):
            return cls(log, "lower", "higher", "")
        unit = "points" if unit == "%" else unit
        return cls(log, *words, f" {unit}" if unit and not log else "")

    @property
    def measure(self) -> str:
        return "ratio" if self.log else "difference"

    def figure(self, gap: float) -> str:
        return self._write([gap])[0]

    def cells(self, estimate: Estimate) -> list[str]:
        """Return the mean and the interval, as ratios or differences."""
        mean, *ends = self._write(_values(estimate))
        if estimate.sd == 0 and estimate.lower == estimate.upper:
            return [mean, "exact"]
        return [mean, " to ".join(ends) or "none: noise not measured"]

    def gap(self, estimate: Estimate) -> str:
        """Return `1.15× slower` or `0.031 lower`."""
        return self._words(estimate)[0]

    def span(self, estimate: Estimate) -> str:
        """Return `1.06× to 1.25× slower` or `1.2× faster to 1.1× slower`."""
        _, lower, upper = self._words(estimate)
        _, low, high = _values(estimate)
        if low <= 0 <= high:
            return f"{lower} to {upper}"
        near, far = (lower, upper) if low > 0 else (upper, lower)
        return f"{near.split()[0]} to {far}"

    def size(self, gap: float, digits: int = 3) -> str:
        """Return a tolerance such as `5%` or `0.01 ms`."""
        if self.log:
            return f"{significant(100 * math.expm1(min(gap, 600)), digits, trim=digits > 2)}%"
        return significant(gap, digits, trim=digits > 2) + self.unit

    def _words(self, estimate: Estimate) -> list[str]:
        values = _values(estimate)
        width = max(values) - min(values)
        texts = self._write([abs(value) for value in values], width)
        for at, end in enumerate(values[1:], start=1):
            # "0.0 lower" would hide the side of zero, which decides the verdict.
            if not texts[at].strip("0.") and abs(end) > 1e-6 * width:
                texts[at] = significant(abs(end), 1)
        mark = "×" if self.log else self.unit
        return [
            f"{text}{mark} {self.up if value > 0 else self.down}"
            for value, text in zip(values, texts, strict=True)
        ]

    def _write(self, values: list[float], width: float | None = None) -> list[str]:
        width = max(values) - min(values) if width is None else width
        if not self.log:
            return alike(values, width)
        ratios = [math.exp(max(min(value, 600), -600)) for value in values]
        if width > 1:
            return [significant(ratio, 3 if 0.95 < ratio < 1.5 else 2) for ratio in ratios]
        return alike(ratios, width * ratios[0])


def _values(estimate: Estimate) -> list[float]:
    return [x for x in (estimate.mean, estimate.lower, estimate.upper) if x is not None]


def gap_sentence(data: "Comparison", verdict: str, estimate: Estimate, where: str) -> str:
    voice, candidate, baseline = Voice.of(data), data.candidate, data.baseline
    span = f" ({level(data.interval)} interval: {voice.span(estimate)})" if estimate.sd else ""
    if verdict == "equivalent" and data.equivalence:
        return f"{candidate} is within {voice.size(data.equivalence)} of {baseline} {where}{span}."
    if verdict == "inconclusive":
        return f"The data cannot say whether {candidate} or {baseline} is better {where}{span}."
    return f"{candidate} is {voice.gap(estimate)} than {baseline} {where}{span}."


def direction(data: Findings) -> str:
    metric = data.metric
    return f"{metric_label(metric.name, metric.unit)}, {data.better} is better"


def pair_title(data: PairFindings, size: str) -> Title:
    return Title(f"{data.candidate} vs {data.baseline}", f"{direction(data)} · {size}")


def cells_title(data: "GapFindings") -> Title:
    return pair_title(data, layout(data.levels, data.cells, data.items))


def layout(levels: dict[str, int], cells: int, items: int | None = None) -> str:
    parts = [" × ".join(count_of(count, name) for name, count in levels.items())]
    parts += [count_of(cells, "cell")] * (math.prod(levels.values()) != cells)
    parts += [count_of(items, "paired item")] if items else []
    return ", ".join(filter(None, parts)) or "1 cell"


def at_point(reference: dict[str, float], most: int = 5) -> str:
    return "at " + listing((f"{name} = {value:g}" for name, value in reference.items()), most)


def column_mapping(data: Findings) -> list[tuple[str, str]]:
    """Return the line that shows any column whose role was not its name."""
    renamed = [
        f"{role} = {' + '.join(names)}" for role, names in data.columns.items() if names != [role]
    ]
    return [("Columns", " · ".join(renamed))] if renamed else []
