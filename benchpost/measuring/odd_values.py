"""Notice numbers that are no scores: a mark for a failed run, or another method's unit."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Mask
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.unlike import cell_means
from benchpost.reading.readings import Keywords, Reading
from benchpost.reading.scores import Scores, places, select, with_reading
from benchpost.reading.words.metric import unit_in_name

ODD_VALUE = "odd-value"
_HIGH_MARK = re.compile(r"99+|100+|2147483647|4294967295|32767|65535")
_SAMPLE = 20_000
_MOST_MARKS = 3


def with_odd_value(scores: Scores) -> Scores:
    """Doubt a value that lies far outside the rest. `scores` are the measured rows."""
    if "score" not in scores.frame or scores._metric.normalised or not len(scores):
        return scores
    values = scores.frame["score"].to_numpy()
    # A harness may have a few codes for errors, all of them below 0.
    for rows in values == values.min(), values < 0, values == values.max():
        if not 0 < rows.mean() < 0.5 or len(marks := np.unique(values[rows])) > _MOST_MARKS:
            continue
        if _are_odd(scores, marks, values[~rows]) and _mixed_in(scores, rows):
            texts = [repr(float(mark)).removesuffix(".0") for mark in marks]
            claim = (
                f"Took {listing(texts)} for a real score in {count_of(int(rows.sum()), 'row')} "
                f"({places(scores, rows)}), though it lies far outside the rest, as a mark for a "
                "failed run would."
            )
            confirm, rivals = {"allow": ODD_VALUE}, ({"missing": texts},)
            doubt = Reading("mark", listing(texts), "guessed", claim, ODD_VALUE, confirm, rivals)
            return with_reading(scores, replace(doubt, guards=True))
    return scores


def _are_odd(scores: Scores, marks: Floats, rest: Floats) -> bool:
    value, low, high, metric = marks[-1], rest.min(), rest.max(), scores._metric
    sample = rest[:: 1 + len(rest) // _SAMPLE]
    distinct, whole = np.unique(sample), not (sample % 1).any()
    if value > high:
        far = value >= 5 * high > 0 and _HIGH_MARK.fullmatch(f"{value:.12g}")
        rating = value == 9 and whole and high <= 5 and not metric.is_multiplicative
        return len(distinct) > 2 and bool(far or rating)
    if metric.is_multiplicative:
        return False
    if value < 0 <= low and not (marks % 1).any():
        # Scales such as loss, tie and win lie evenly about 0.
        even = marks[0] == -high and whole and metric.quantity != "quality"
        coded = all(mark > -10 or _HIGH_MARK.fullmatch(f"{-mark:.12g}") for mark in marks)
        return len(distinct) > 1 and not even and (len(marks) == 1 or (coded and low - value > 1))
    if marks[1:].size or ("item" in scores.frame and high <= 1):
        return False
    if value == 0:
        return len(distinct) > 3 and low > max(np.median(sample) - low, np.diff(distinct).min())
    return (value < 0 or not value % 1) and len(distinct) > 7 and low - value > 2 * (high - low)


def without_marks(scores: Scores, rival: Keywords) -> Scores:
    """Return the scores as they would be read with the `missing` of this rival."""
    values = scores.frame["score"]
    values = values.mask(values.isin([*map(float, rival["missing"])]))
    return replace(scores, frame=scores.frame.assign(score=values))


def _mixed_in(scores: Scores, rows: Mask) -> bool:
    """A method that scores nothing else is simply far from the others."""
    methods = scores.frame.get("method", pd.Series(0, scores.frame.index))
    return not pd.Series(rows).groupby(methods.array, observed=True).all().any()


def check_mark(scores: Scores) -> None:
    """Refuse what looks like a mark for a failed run, if it makes much of the methods' gaps."""
    doubt = next((one for one in scores._readings if one.code == ODD_VALUE), None)
    if doubt is None or ODD_VALUE in scores._allowed or len(scores.methods) < 2:
        return
    value = float(doubt.rivals[0]["missing"][0])
    # A model can score 0, and nobody marks a failure with 0.173.
    if value % 1 or (not value and scores._metric.quantity):
        return
    unmarked = without_marks(scores, doubt.rivals[0]).frame["score"].notna().to_numpy()
    whole, rest = _standings(scores), _standings(select(scores, unmarked))
    if np.ptp((whole - rest).dropna()) > np.ptp(rest.dropna()) / 2:
        raise InputError(f"{doubt.claim} That decides the answer.\n{doubt.remedy}")


def _standings(scores: Scores) -> pd.Series:
    means = cell_means(scores, scores.frame["score"].to_numpy())
    if means.index.nlevels == 1:
        return means
    by_cell = means.groupby(means.index.names[:-1], observed=True)
    ahead = means - by_cell.transform("mean")
    return ahead.where(by_cell.transform("count") > 1, 0).groupby("method", observed=True).mean()


def mixed_units(scores: Scores) -> list[Caveat]:
    """Notice fractions beside percentages, and times that are hundreds of times apart."""
    frame, metric = scores.frame, scores._metric
    if not {"method", "score"} <= set(frame) or metric.normalised or scores._tool:
        return []
    each = frame["score"].abs().groupby(frame["method"], observed=True).agg(["max", "mean"])
    if len(each := each[each["max"] > 0]) < 2:
        return []
    # Unlike a score of 80 beside one of 0.8, a slowdown of that size does happen.
    code = "times-far-apart" if metric.is_multiplicative else "mixed-units"
    if not metric.is_multiplicative:
        small, large = each[each["max"] <= 1], each[each["max"].between(5, 100)]
        if small.empty or large.empty or len(small) + len(large) < len(each):
            return []
        ratio = large["mean"].median() / small["mean"].median()
        if not 25 < ratio < 400:
            return []
        finding = (
            f"The scores of {listing(small.index, 3)} look like fractions, and those of "
            f"{listing(large.index, 3)} like percentages, so the gap may be a change of unit."
        )
    else:
        ratio = each["mean"].max() / each["mean"].min()
        # The next unit is a thousand times as large, less whatever the method lost.
        if ratio < 250 or len(each) > 2 or "unit" in scores.columns:
            return []
        if metric.unit and not unit_in_name(metric.name):
            return []
        finding = (
            f"The scores of {each['mean'].idxmax()} are about {ratio:,.0f} times those of "
            f"{each['mean'].idxmin()}, so the gap may be a change of unit."
        )
    return [Caveat.advising(code, finding, "Give every method's scores in the same unit.")]


def doubts_in_own_units(scores: Scores) -> list[Caveat]:
    """Return what normalising would hide. A 0, or a low score, may be a workload's own."""
    doubts = [one for one in with_odd_value(scores)._readings if one.code == ODD_VALUE]
    marks = [one for one in doubts if re.fullmatch(r"-?[1-9]\d*", one.rivals[0]["missing"][0])]
    return [one.caveat for one in marks] + mixed_units(scores)
