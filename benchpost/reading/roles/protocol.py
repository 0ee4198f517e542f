"""What a table says about how its scores were made: on which items, folds or number of trials."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.caveats import Caveat
from benchpost.reading.repeats import share_error
from benchpost.reading.scores import Scores, column_of, places, source_name
from benchpost.reading.words.headings import counts_trials, names_test_size
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.notation import Notation
from benchpost.reading.words.values import to_numbers

_COUNTS = {"correct", "passed", "successes", "solved", "k", "wins"}
_SHARES = {"accuracy", "acc", "pass", "success", "em", "exact"}
_UNNAMED = {"score", "value", "result", "performance"}
_FEWEST_ITEMS = 10


def with_folds(scores: Scores, folds: int | None) -> Scores:
    """Mark the replicates as cross-validation folds, if the user or a `fold` column says so."""
    names = scores.columns.get("replicate", ())
    named = [name for name in names if words_of(name) == ["fold"]]
    if folds is None:
        if (
            not named
            or "item" in scores.frame
            or (count := column_of(scores, named[0]).nunique()) < 2
        ):
            return scores
        message = (
            f"Took the {count} values of {named[0]} as the folds of one cross-validation, whose "
            "training sets overlap. Pass --folds K to give another number, or 0 for plain repeats."
        )
        return replace(
            scores, _folds=count, _caveats=(*scores._caveats, Caveat("folds-assumed", message))
        )
    if folds == 0:
        return replace(scores, _folds=0)
    if "replicate" not in scores.frame or "item" in scores.frame:
        raise InputError(
            f"{source_name(scores)}: cross-validation needs one score for each fold, and no items."
            "\nName the folds' column with --replicate."
        )
    return replace(scores, _folds=folds)


def with_totals(scores: Scores, column: str | None, reserved: Sequence[str] = ()) -> Scores:
    """Read each score as a share of `column`'s trials, which also gives its standard error."""
    words = set(words_of(scores._metric.name))
    if column is None and not {"se", "item", "gap"} & set(scores.frame):
        column = _size_column(
            replace(scores, _others=scores._others.drop(columns=[*reserved], errors="ignore")),
            words,
        )
    if not column:
        return scores
    if "score" not in scores.frame or "item" in scores.frame:
        raise InputError("--total needs each method's score on a whole test set, without items.")
    source = column_of(scores, column)
    total, values = to_numbers(source, (), Notation(".")).values, scores.frame["score"].to_numpy()
    measured = np.isfinite(values)
    if (bad := measured & ~((total >= 1) & (total % 1 == 0))).any():
        raise InputError(
            f"{places(scores, bad)}: {column} is not a whole number of trials.\nFill it in, or "
            'ignore it with --total "".'
        )
    whole = _whole(scores, values[measured], total[measured], words)
    shares = values / (total if whole is None else whole)
    if (bad := measured & ~((shares >= 0) & (shares <= 1))).any():
        raise InputError(
            f"{places(scores, bad)}: {values[bad][0]:g} is not a share or a count of {column}.\n"
            'Correct it, or ignore the column with --total "".'
        )
    top = whole or 1.0
    se = top * share_error(shares, total)
    metric = replace(scores._metric, unit="%" if top == 100 else scores._metric.unit)
    if whole is None:
        metric = replace(metric, name=f"share {metric.name}")
    return replace(
        scores,
        frame=scores.frame.assign(score=top * shares, se=se, total=total),
        columns={**scores.columns, "total": (str(source.name),)},
        _others=scores._others.drop(columns=source.name, errors="ignore"),
        _metric=metric,
    )


def _size_column(scores: Scores, words: set[str]) -> str | None:
    if words & (_COUNTS | _SHARES):
        named = (
            name for name in scores._others if counts_trials(name) or words_of(name) == ["total"]
        )
        return next(named, None)
    # A score with no name of its own is a proportion if it lies within a proportion's range.
    values = scores.frame["score"].dropna()
    if not words <= _UNNAMED or scores._metric.unit not in (None, "%"):
        return None
    for name in filter(counts_trials, scores._others):
        total = to_numbers(scores._others[name], (), Notation(".")).values[
            scores.frame["score"].notna()
        ]
        percents = (values % 1).any() or scores._metric.unit == "%"
        within = values.between(0, 100 if percents and names_test_size(name) else 1).all()
        if within and ((total >= _FEWEST_ITEMS) & (total % 1 == 0)).all():
            return name if names_test_size(name) or _whole_counts(values, total) else None
    return None


def _whole_counts(shares: pd.Series, total: Floats) -> bool:
    """Tell whether the shares, to four decimals, are counts out of their totals."""
    counts = shares.to_numpy() * total
    return bool((np.abs(counts - counts.round()) <= 5e-5 * total).all() and total.min() < 2000)


def _whole(scores: Scores, values: Floats, total: Floats, words: set[str]) -> float | None:
    """Return the score that means all trials: 1 or 100, or None for counts."""
    if scores._metric.unit == "%":
        return 100.0
    counts = bool((values % 1 == 0).all() and (values <= total).all())
    if counts and words & _COUNTS:
        return None
    if values.max(initial=0) <= 1:
        return 1.0
    if counts and not words & _SHARES:
        if values.max() > 100:
            return None
        raise InputError(
            f"{source_name(scores)}: {quote(scores._metric.name)} could be counts or percentages."
            "\nCall the column `correct` for counts, or pass --unit % for percentages."
        )
    return 100.0
