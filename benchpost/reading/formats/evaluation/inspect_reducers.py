"""Inspect's reducers, which make one score of a sample's epochs."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from benchpost.reading.formats.evaluation.common import section
from benchpost.reading.formats.evaluation.inspect_log import Log, reductions_of

MEAN = "mean"
Reducer = Callable[[Sequence[float]], float]
"""Takes a score for each epoch, in order. At least one is not NaN."""


def reducers_of(log: Log, scorer: str) -> list[str]:
    """Return a scorer's reducers. The first gives the figure that Inspect leads with."""
    # The results follow a log that was scored again, and the configuration may not.
    entries = [*(section(log, "results").get("scores") or []), *reductions_of(log)]
    used = [one.get("reducer") for one in entries if is_of(one, scorer)]
    names = [*filter(None, used)] or section(log, "eval", "config").get("epochs_reducer") or [MEAN]
    lead = section(log, "results", "headline").get("reducer")
    return sorted(dict.fromkeys(map(str, names)), key=lambda name: name != lead)


def is_of(entry: dict[str, Any], name: str) -> bool:
    """Tell whether a result or a reduction belongs to a scorer, or to `scorer/key`."""
    return f"{name}/".startswith(f"{entry.get('scorer') or entry.get('name')}/")


def recorded(log: Log, scorer: str, reducer: str) -> dict[str, dict[str, Any]] | None:
    """Return each sample as the log reduced it. Only this shows a reducer's own threshold."""
    for reduction in reductions_of(log):
        own = reduction.get("reducer") or reducers_of(log, scorer)[0]
        if is_of(reduction, scorer) and own == reducer:
            return {
                str(one["sample_id"]): {"scores": {reduction["scorer"]: one}}
                for one in reduction["samples"]
            }
    return None


def built_in(name: str) -> Reducer | None:
    if counted := re.fullmatch(r"(at_least|pass_at|pass_k)_(\d{1,4})", name):
        return lambda scores: _by_count(counted[1], int(counted[2]), _scored(scores))
    if name == "majority":
        return _majority
    statistic = _STATISTICS.get(name)
    return statistic and (lambda scores: statistic(_scored(scores)))


def _scored(scores: Sequence[float]) -> list[float]:
    return [one for one in scores if not math.isnan(one)]


def _by_count(kind: str, k: int, scores: list[float]) -> float:
    n, right = len(scores), sum(one >= 1 for one in scores)
    if kind == "at_least":
        return float(right >= k)
    if n < k:
        return math.nan
    if kind == "pass_k":
        return math.comb(right, k) / math.comb(n, k)
    return 1 - math.comb(n - right, k) / math.comb(n, k)


def _majority(scores: Sequence[float]) -> float:
    value, count = Counter(_scored(scores)).most_common(1)[0]
    return value if 2 * count > len(scores) else math.nan


_STATISTICS: dict[str, Reducer] = {
    MEAN: statistics.fmean,
    "median": statistics.median,
    "mode": statistics.mode,
    "max": max,
    "min": min,
}
