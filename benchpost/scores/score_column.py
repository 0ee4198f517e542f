"""Choose the column of scores, where the user did not."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.arrays import Floats
from benchpost.errors import InputError, Unchosen, listing, quote
from benchpost.readers.tables.marks import is_numeric
from benchpost.scores.columns import Columns, is_row_number
from benchpost.scores.headings import is_record, kind_of, label_and_unit
from benchpost.scores.metric import Metric, unit_size, words_of
from benchpost.scores.readings import Reading
from benchpost.scores.scores import Scores
from benchpost.scores.told import Told
from benchpost.scores.values import sample_numbers, to_numbers

_CENTRES = ("mean", "avg", "average", "median")


def choose_score(frame: pd.DataFrame, columns: Columns, told: Told, source: str) -> Reading:
    """`columns` holds the score already if the user named it, or if it is named for the role."""
    name = columns.get("score", ("",))[0]
    if name and ("score" in told or words_of(name) == ["score"]):
        return Reading("score", name, "told")
    taken = {name for found in columns.values() for name in found}
    free = [name for name in frame if name not in taken and not is_row_number(name)]
    missing = told.get("missing", ())
    numeric = [one for one in free if _mostly_numbers(frame[one], missing, outcomes=False)]
    named = [one for one in numeric if _is_metric(one)]
    if name:
        return _among(name, named)
    # A column of pass and fail, or of clock times, beside numbers is only a note on them.
    numeric = numeric or [one for one in free if _mostly_numbers(frame[one], missing, True)]
    if centre := centre_column(frame, numeric):
        return _among(centre, [one for one in named if not is_spread(frame, one, centre)])
    known = [one for one in numeric if Metric.infer(one).quantity]
    if len(numeric) != 1 and len(known) != 1:
        raise _no_choice(frame, numeric, source)
    name = (known or numeric)[0]
    if is_numeric(name):
        raise InputError(
            f"{source} seems to have no header: its scores are under {quote(name)}.\n"
            "Add a first line such as method,workload,score, or name the column with --score."
        )
    # Beside a time, whole numbers under an unknown name are counts of what was done.
    timed = Metric.infer(name).is_multiplicative
    rivals = [
        one
        for one in numeric
        if one in named
        or (kind_of(one) == "plain" and not is_record(one) and not (timed and _whole(frame[one])))
    ]
    return _among(name, rivals)


def _among(name: str, rivals: list[str]) -> Reading:
    if not (rivals := [one for one in rivals if one != name]):
        return Reading("score", name, "certain")
    claim = f"Took {quote(name)} for the score, though other columns hold results too."
    keywords = tuple({"score": [one]} for one in rivals)
    return Reading("score", name, "guessed", claim, confirm={"score": [name]}, rivals=keywords)


def without_idle_rivals(scores: Scores) -> Scores:
    """A column that holds the same values under every method is a setting, and not a score."""

    def differs(name: str) -> bool:
        if name not in scores._others or "method" not in scores.frame:
            return False
        values = pd.Series(to_numbers(scores._others[name]).values)
        by_method = values.groupby(scores.frame["method"].array, observed=True)
        return len({np.unique(part.dropna()).tobytes() for _, part in by_method}) > 1

    readings = [
        _among(one.value, [k["score"][0] for k in one.rivals if differs(k["score"][0])])
        if one.subject == "score" and one.rivals and "wide" not in one.confirm
        else one
        for one in scores._readings
    ]
    return replace(scores, _readings=tuple(readings))


def centre_column(frame: pd.DataFrame, numeric: list[str]) -> str | None:
    """Return a column such as `Mean`, unless it is the mean of the other columns."""
    bare = {label_and_unit(name)[0].lower(): name for name in numeric}
    centre = next((bare[word] for word in _CENTRES if word in bare), None)
    plain = [name for name in numeric if kind_of(name) == "plain"]
    if centre and plain[1:]:
        others = np.column_stack([_sample(frame[name]) for name in plain])
        between = (others.min(axis=1) <= _sample(frame[centre])) & (
            _sample(frame[centre]) <= others.max(axis=1)
        )
        return None if between.all() else centre
    return centre


def is_spread(frame: pd.DataFrame, name: str, centre: str) -> bool:
    """Tell whether a column such as `Error` is the uncertainty of `centre`."""
    if words_of(label_and_unit(name)[0]) not in (["error"], ["err"]):
        return kind_of(name) == "spread"
    spread, level = _sample(frame[name]), _sample(frame[centre])
    return bool(np.mean((spread < 0) | (spread > np.abs(level))) < 0.5)


def _sample(column: pd.Series) -> Floats:
    """Return the first rows' numbers, each in its unit's base."""
    numbers = to_numbers(column.iloc[:2000])
    if numbers.units is None:
        return numbers.values
    sizes = [unit_size(unit)[1] for unit in numbers.units.categories]
    return numbers.values * np.array([*sizes, 1.0])[numbers.units.codes]


def _is_metric(name: str) -> bool:
    return kind_of(name) == "metric"


def _whole(column: pd.Series) -> bool:
    return not (sample_numbers(column)[0] % 1).any()


def _mostly_numbers(column: pd.Series, missing: list[str], outcomes: bool) -> bool:
    numbers, text = sample_numbers(column, outcomes, missing)
    return len(numbers) > text


def _no_choice(frame: pd.DataFrame, numeric: list[str], source: str) -> InputError:
    if numeric:
        return Unchosen(
            f"{source}: several columns could be the score: {listing(map(quote, numeric), 20)}.\n"
            "Choose one with --score."
        )
    return Unchosen(
        f"{source}: no score column. Its columns are {listing(map(quote, frame.columns), 20)}.\n"
        "Add a column of numbers called `score`, or choose one with --score."
    )
