"""What a table says about how its scores were made: on which items, folds or number of trials."""

from dataclasses import replace

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.caveats import Caveat
from benchpost.reading.scores import Scores, column_of, places, source_name
from benchpost.reading.words.headings import counts_trials
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.notation import Notation
from benchpost.reading.words.values import to_numbers

_COUNTS = {"correct", "passed", "successes", "solved", "k", "wins"}
_SHARES = {"accuracy", "acc", "pass", "success", "em", "exact"}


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


def with_totals(scores: Scores, column: str | None) -> Scores:
    """Read each score as a share of `column`'s trials, which also gives its standard error."""
    words = set(words_of(scores._metric.name))
    if (
        column is None
        and words & (_COUNTS | _SHARES)
        and not {"se", "item", "gap"} & set(scores.frame)
    ):
        column = next(
            (name for name in scores._others if counts_trials(name) or words_of(name) == ["total"]),
            None,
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
    # One more pass and one more failure keep 0% and 100% from looking certain (Agresti and Caffo).
    smoothed, top = (shares * total + 1) / (total + 2), whole or 1.0
    se = top * np.sqrt(smoothed * (1 - smoothed) / (total + 2))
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
