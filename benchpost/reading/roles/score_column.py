"""Choose the column of scores, where the user did not."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError, Unchosen
from benchpost.basics.wording import listing, quote
from benchpost.reading.formats.tables.marks import is_numeric
from benchpost.reading.readings import Reading
from benchpost.reading.scores import Scores, cell_codes
from benchpost.reading.told import Told
from benchpost.reading.words.columns import Columns, is_row_number
from benchpost.reading.words.headings import is_record, kind_of, label_and_unit
from benchpost.reading.words.metric import Metric, unit_size, words_of
from benchpost.reading.words.notation import Notation
from benchpost.reading.words.training import budget_kind
from benchpost.reading.words.values import sample_numbers, to_numbers

_CENTRES = ("mean", "avg", "average", "median")
_DEVIATIONS = (["sd"], ["std"], ["stdev"], ["stddev"], ["std", "dev"])


def choose_score(frame: pd.DataFrame, columns: Columns, told: Told, source: str) -> Reading:
    """`columns` holds the score already if the user named it, or if it is named for the role."""
    name = columns.get("score", ("",))[0]
    if name and ("score" in told or words_of(name) == ["score"]):
        return Reading("score", name, "told")
    taken = {name for found in columns.values() for name in found}
    free = [name for name in frame if name not in taken and not is_row_number(name)]
    missing = told.get("missing", ())
    numeric = [one for one in free if _mostly_numbers(frame[one], missing, outcomes=False)]
    # Beside a model's quality, its FLOPs or its cost are a budget and no result.
    budgets = [one for one in numeric if budget_kind(one) is not None or one in told.reserved]
    rest = [
        one for one in [*numeric, name] if one and one not in budgets and kind_of(one) != "aside"
    ]
    if rest and not any(Metric.infer(one).is_multiplicative for one in rest):
        free, numeric = ([one for one in names if one not in budgets] for names in (free, numeric))
    named = [one for one in numeric if kind_of(one) == "metric"]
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
    # Beside a time, large whole numbers under an unknown name are counts of what was done.
    timed = Metric.infer(name).is_multiplicative
    rivals = [
        one
        for one in free
        if one in named
        or (
            kind_of(one) == "plain"
            and not is_record(one)
            and _mostly_numbers(frame[one], missing, outcomes=True)
            and not (timed and _are_counts(frame[one]))
        )
    ]
    return _among(name, rivals)


def _among(name: str, rivals: list[str]) -> Reading:
    if not (rivals := [one for one in rivals if one != name]):
        return Reading("score", name, "certain")
    claim = f"Took {quote(name)} for the score, though other columns hold results too."
    keywords = tuple({"score": [one]} for one in rivals)
    guess = Reading("score", name, "guessed", claim, confirm={"score": [name]}, rivals=keywords)
    # A metric's own verdict stands unless it hides a regression. An `Error` may be no metric.
    return guess if _is_error(name) else replace(guess, heeded=("regression",))


def without_idle_rivals(scores: Scores) -> Scores:
    """A column that holds the same values under every method is a setting, and not a score."""

    def differs(name: str) -> bool:
        if name not in scores._others or "method" not in scores.frame:
            return False
        values = pd.Series(to_numbers(scores._others[name], (), Notation(outcomes=True)).values)
        cell = cell_codes(scores)
        if cell.max() and values.groupby(cell).nunique().max() < 2:
            return False
        by_method = values.groupby(scores.frame["method"].array, observed=True)
        return len({np.sort(part.dropna()).tobytes() for _, part in by_method}) > 1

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
        level = _sample(frame[centre])
        between = (others.min(axis=1) <= level) & (level <= others.max(axis=1))
        return None if between.all() else centre
    return centre


def is_spread(frame: pd.DataFrame, name: str, centre: str) -> bool:
    """Tell whether a column such as `Error` is the uncertainty of `centre`."""
    if not _is_error(name):
        return kind_of(name) == "spread"
    spread, level = _sample(frame[name]), _sample(frame[centre])
    return bool(np.mean((spread < 0) | (spread > np.abs(level))) < 0.5)


def stated_spread(frame: pd.DataFrame, centre: str) -> tuple[str, Floats] | None:
    """Return the column that gives a `Mean` its spread, and that as a share of each mean."""
    if label_and_unit(centre)[0].lower() not in _CENTRES:
        return None
    deviations = [n for n in frame if words_of(label_and_unit(n)[0]) in _DEVIATIONS]
    for name in deviations or [n for n in frame if _is_error(n) and is_spread(frame, n, centre)]:
        spread, level = (_in_base_unit(frame[one]) for one in (name, centre))
        if (spread >= 0)[np.isfinite(level)].all() and level.all():
            return name, spread / np.abs(level)
    return None


def _sample(column: pd.Series) -> Floats:
    return _in_base_unit(column.iloc[:2000])


def _in_base_unit(column: pd.Series) -> Floats:
    numbers = to_numbers(column)
    if numbers.units is None:
        return numbers.values
    sizes = [unit_size(unit)[1] for unit in numbers.units.categories]
    return numbers.values * np.array([*sizes, 1.0])[numbers.units.codes]


def _is_error(name: str) -> bool:
    return words_of(label_and_unit(name)[0]) in (["error"], ["err"], ["errors"])


def _are_counts(column: pd.Series) -> bool:
    values = sample_numbers(column, outcomes=True)[0]
    return not (values % 1).any() and values.max() > 10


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
