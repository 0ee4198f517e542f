"""Gaps in the reader's units and words, and the parts that every report shares."""

import math
from dataclasses import dataclass

from benchpost.errors import count_of
from benchpost.reading.words.metric import metric_label, unit_in_name
from benchpost.render.document import Data, Document, Notes, Paragraph, Title
from benchpost.render.figures import alike, significant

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
    def of(cls, data: Data) -> "Voice":
        metric, log = data["metric"], data["scale"] == "log-ratio"
        quantity, words = metric["quantity"], ("lower", "higher")
        unnamed = log and quantity is None and metric["name"].lower() in _UNNAMED
        if (quantity, data["better"]) in (("time", "lower"), ("rate", "higher")) or unnamed:
            rate = quantity == "rate" or (unnamed and data["better"] == "higher")
            words = ("slower", "faster") if rate else ("faster", "slower")
        unit = metric["unit"] or unit_in_name(metric["name"])
        unit = "points" if unit == "%" else unit
        return cls(log, *words, f" {unit}" if unit and not log else "")

    @property
    def measure(self) -> str:
        return "ratio" if self.log else "difference"

    def figures(self, estimate: Data) -> list[str]:
        """Return the mean, and the interval's ends if it has them, as ratios or differences."""
        return self._write(
            [estimate[k] for k in ("mean", "lower", "upper") if estimate.get(k) is not None]
        )

    def cells(self, estimate: Data) -> list[str]:
        mean, *ends = self.figures(estimate)
        if estimate.get("sd") == 0 and estimate["lower"] == estimate["upper"]:
            return [mean, "exact"]
        return [mean, " to ".join(ends) or "none: noise not measured"]

    def gap(self, estimate: Data) -> str:
        """Return `1.15× slower` or `0.031 lower`."""
        return self._words(estimate)[0]

    def span(self, estimate: Data) -> str:
        """Return `1.06× to 1.25× slower` or `1.2× faster to 1.1× slower`."""
        _, lower, upper = self._words(estimate)
        if estimate["lower"] <= 0 <= estimate["upper"]:
            return f"{lower} to {upper}"
        near, far = (lower, upper) if estimate["lower"] > 0 else (upper, lower)
        return f"{near.split()[0]} to {far}"

    def size(self, gap: float, digits: int = 3) -> str:
        """Return a tolerance such as `5%` or `0.01 ms`."""
        if self.log:
            return f"{significant(100 * math.expm1(min(gap, 600)), digits, trim=digits > 2)}%"
        return significant(gap, digits, trim=digits > 2) + self.unit

    def _words(self, estimate: Data) -> list[str]:
        values = [estimate[key] for key in ("mean", "lower", "upper") if estimate[key] is not None]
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


def direction(data: Data) -> str:
    metric = data["metric"]
    return f"{metric_label(metric['name'], metric['unit'])}, {data['better']} is better"


def pair_title(data: Data, size: str) -> Title:
    return Title(f"{data['candidate']} vs {data['baseline']}", f"{direction(data)} · {size}")


def layout(data: Data) -> str:
    counts = [count_of(count, name) for name, count in data["levels"].items()]
    parts = [" × ".join(counts)]
    if math.prod(data["levels"].values()) != data["cells"]:
        parts.append(count_of(data["cells"], "cell"))
    if data["items"]:
        parts.append(count_of(data["items"], "paired item"))
    return ", ".join(filter(None, parts)) or "1 cell"


def column_mapping(data: Data) -> list[tuple[str, str]]:
    """Return the line that shows any column whose role was not its name."""
    renamed = [
        f"{role} = {' + '.join(names)}"
        for role, names in data["columns"].items()
        if names != [role]
    ]
    return [("Columns", " · ".join(renamed))] if renamed else []


def with_doubts(document: Document, data: Data) -> Document:
    """Put the guesses that could change the answer before it."""
    doubts = [Paragraph(text, "Check this first.", "unsure") for text in _doubts(data)]
    at = int(isinstance(document[0], Title))
    return [*document[:at], *doubts, *document[at:]]


def _doubts(data: Data) -> list[str]:
    # Fits that an earlier release saved have no readings.
    return [one["doubt"] for one in data.get("readings", ()) if one["doubt"]]


def _noted(data: Data) -> list[Data]:
    first = _doubts(data)
    return [caveat for caveat in data["caveats"] if caveat["message"] not in first]


def footnotes(data: Data) -> Document:
    return [Notes([caveat["message"] for caveat in noted])] if (noted := _noted(data)) else []


def marks(data: Data, *starts: str) -> str:
    """Return ` [1][3]` for the caveats whose codes begin with any of `starts`."""
    found = [n for n, c in enumerate(_noted(data), start=1) if c["code"].startswith(starts)]
    return " " + "".join(f"[{number}]" for number in found) if found else ""
