"""The least and greatest value that a score can take."""

from typing import Any

import numpy as np

from benchpost.basics.errors import InputError
from benchpost.reading.scores import Scores, by_people, places

Bounds = tuple[float, float]


def score_bounds(scores: Scores, declared: Any) -> Bounds | None:
    """Return the declared bounds, or those that the scores suggest. None means unbounded."""
    # Without any label there is nothing to bound, and the gate will say so.
    scores = by_people(scores) or scores
    if declared is None:
        return _detect(scores)
    if declared == "none":
        return None
    low, high = declared
    values = scores.frame.get("score", scores.frame.get("gap")).to_numpy()
    least, most = (low, high) if "score" in scores.frame else (low - high, high - low)
    if (outside := (values < least) | (values > most)).any():
        raise InputError(
            f"{places(scores, outside)}: {values[outside][0]:g} is outside the bounds {low:g} to "
            f"{high:g}.\nCorrect the score, or --bounds."
        )
    return low, high


def _detect(scores: Scores) -> Bounds | None:
    metric = scores._metric
    if "score" not in scores.frame or metric.is_multiplicative or metric.normalised:
        return None
    values = scores.frame["score"].to_numpy()
    # Rounding can put a perfect nDCG a hair above 1.
    least, most = np.nanmin(values), np.nanmax(values) / (1 + 1e-9)
    if least < 0 or most > 100:
        return None
    if most <= 1 and metric.unit != "%":
        return 0.0, 1.0
    return (
        (0.0, 100.0) if metric.unit == "%" or (metric.quantity == "quality" and most > 10) else None
    )
