"""What a metric's name and unit say about its direction and its natural scale."""

import re
from dataclasses import dataclass

# unit: (quantity, size in that quantity's base unit)
_UNITS: dict[str, tuple[str, float]] = {
    **dict.fromkeys(["ns", "nsec", "nanosecond", "nanoseconds"], ("time", 1e-9)),
    **dict.fromkeys(["us", "µs", "μs", "usec", "microsecond", "microseconds"], ("time", 1e-6)),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], ("time", 1e-3)),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], ("time", 1.0)),
    **dict.fromkeys(["min", "minute", "minutes"], ("time", 60.0)),
    **dict.fromkeys(["h", "hour", "hours"], ("time", 3600.0)),
    **dict.fromkeys(["b", "byte", "bytes"], ("size", 1.0)),
    **{f"{prefix}b": ("size", 1000.0**power) for power, prefix in enumerate("kmgt", start=1)},
    **{f"{prefix}ib": ("size", 1024.0**power) for power, prefix in enumerate("kmgt", start=1)},
}
# As a word of a column's name these are too often something else: `min`, `model_b`.
_AMBIGUOUS_UNITS = {"min", "h", "b"}

_WORDS = {
    "rate": "throughput qps rps fps tps iops flops gflops tflops bandwidth speed",
    "time": "time times latency duration runtime elapsed walltime timing",
    "size": "memory mem rss allocs allocations instructions cycles",
    "loss": "loss error errors err perplexity ppl wer cer mse rmse mae nll regret cost "
    "price failure failures ter der eer mer mape smape rmsle brier ece bpb bpc fid lpips",
    "quality": "accuracy acc f1 auc auroc bleu rouge precision recall ndcg mrr map ap rr "
    "reciprocal correct pass passed success reward em hit hits",
}
_DIRECTION = re.compile(
    r"[(\[]?\$?(?:(?P<higher>[↑⬆▲]|\\uparrow|(?:higher|more|larger) is better)"
    r"|[↓⬇▼]|\\downarrow|(?:lower|less|smaller) is better)\ufe0f?\$?[)\]]?",
    re.IGNORECASE,
)
_TAIL = re.compile(
    r"\b(tail|max (latency|ms|us|ns)|latency max|t?p ?9\d+|9\dth|"
    r"9\d( \d+)?(th)? (percentile|pct|pctl)|percentile 9\d)\b"
)
USUAL_DIRECTION = {"rate": "higher", "quality": "higher"} | dict.fromkeys(
    ["time", "size", "loss"], "lower"
)
# The unit of normalised scores is this, and then "range", "baseline" or "table".
NORMALISED = "normalised by "


@dataclass(frozen=True)
class Metric:
    """What the scores measure. `better` is None where neither the user nor the name tells."""

    name: str
    unit: str | None
    quantity: str | None
    better: str | None

    @classmethod
    def infer(cls, name: str, unit: str | None = None) -> "Metric":
        quantity = (unit and unit_size(unit)[0]) or None
        if quantity not in USUAL_DIRECTION:
            quantity = _quantity_of_name(name)
        elif quantity == "rate" and any(map(is_loss_word, words_of(f"{name} {unit}"))):
            quantity = "loss"
        return cls(name, unit, quantity, None)

    @property
    def label(self) -> str:
        return metric_label(self.name, self.unit)

    @property
    def normalised(self) -> str | None:
        return (self.unit or "").partition(NORMALISED)[2] or None

    @property
    def is_multiplicative(self) -> bool:
        return self.quantity in ("time", "rate", "size")

    @property
    def is_tail(self) -> bool:
        return self.quantity in ("time", None) and names_tail(self.name)


def names_tail(name: str) -> bool:
    return bool(_TAIL.search(" ".join(words_of(name))))


def stated_direction(name: str) -> str | None:
    """Return the direction that an arrow, or a phrase such as `lower is better`, gives."""
    found = _DIRECTION.search(name)
    return None if found is None else "higher" if found["higher"] else "lower"


def without_direction(name: str) -> str:
    """Return a name without its direction. A bracket that also holds something else stays."""

    def rest(found: re.Match[str]) -> str:
        opens, closes = found[0][0] in "([", found[0][-1] in ")]"
        return "" if opens == closes else found[0][0] if opens else found[0][-1]

    shorter = _DIRECTION.sub(rest, name)
    return name if shorter == name else re.sub(r"[, ]{1,3}(?=[)\]])", "", shorter).strip(" ,")


def is_metric_word(word: str) -> bool:
    return word in _UNITS or any(word in known.split() for known in _WORDS.values())


def is_loss_word(word: str) -> bool:
    return word in _WORDS["loss"].split()


def metric_label(name: str, unit: str | None) -> str:
    return name if unit in (None, name) else f"{name} ({unit})"


def unit_in_name(name: str) -> str | None:
    """Return the unit that a name such as `latency_ms` ends in."""
    words = words_of(name)
    return (
        words[-1]
        if words and "per" not in words and words[-1] in _UNITS.keys() - _AMBIGUOUS_UNITS - {"s"}
        else None
    )


def unit_size(unit: str) -> tuple[str, float]:
    """Return a unit's quantity and its size in the base unit. An unknown unit is its own."""
    top, _, bottom = (part.strip() for part in unit.lower().partition("/"))
    quantity, size = _UNITS.get(top, (top, 1.0))
    per_quantity, per_size = _UNITS.get(bottom, ("", 1.0))
    if per_quantity == "time" and quantity != "time":
        return "rate", size / per_size
    return (quantity, size) if top in _UNITS else (unit.strip(), 1.0)


def unit_dimension(unit: str) -> str:
    """Return a key that two units share when one converts to the other."""
    parts = (part.strip() for part in unit.lower().split("/"))
    return "/".join(_UNITS.get(part, (part,))[0] for part in parts)


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).replace("/", " per ")
    return re.findall(r"[^\W_]+", spaced.lower())


def _quantity_of_name(name: str) -> str | None:
    """Return the quantity that a name tells, or None if it tells none or two opposite ones."""
    words = words_of(name)
    if "per" in words[:-1] and _UNITS.get(words[words.index("per") + 1], ("",))[0] == "time":
        return "loss" if any(map(is_loss_word, words)) else "rate"
    if set(words) & {"speedup", "reduction", "saved", "savings", "gain", "improvement", "free"}:
        return None
    found = [quantity for quantity, known in _WORDS.items() if set(words) & set(known.split())]
    # A bare `s` after a noun may mean "per second", as in `tokens_s`.
    units = [word for word in words if word not in _AMBIGUOUS_UNITS and (word != "s" or found)]
    found += [_UNITS[word][0] for word in units if word in _UNITS]
    return found[0] if len({USUAL_DIRECTION[quantity] for quantity in found}) == 1 else None
