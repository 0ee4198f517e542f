"""Read a column that counts failures, or that tells how each run or request ended."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.reading.formats.tables.marks import BLANKS
from benchpost.reading.scores import Scores, cell_codes
from benchpost.reading.words.notation import Notation
from benchpost.reading.words.outcomes import (
    counts_attempts,
    ends_badly,
    is_percent,
    is_share,
    outcome_of,
)
from benchpost.reading.words.values import to_labels, to_numbers


class Failures(NamedTuple):
    """Each row's `failed` of its `trials`, which may be unknown. A `share` is of one trial."""

    failed: Floats
    trials: Floats | None
    share: bool = False


def failures_in(scores: Scores, name: str) -> Failures | None:
    if not (outcome := outcome_of(name, scores._metric.is_multiplicative)):
        return None
    column, once = scores._others[name], np.ones(len(scores))
    numbers, labels = to_numbers(column, (), Notation(outcomes=True)), to_labels(column)
    values, said = numbers.values, ~labels.isin([*filter(_is_blank, labels.categories)])
    if outcome == "status":
        named = labels.isin([*filter(ends_badly, labels.categories)])
        # Among HTTP's codes, a request that got no answer has 0, −1 or none.
        unanswered = ((values < 100) | (labels.codes < 0)) & (values == 200).any()
        return Failures(1.0 * (named | unanswered | ((values >= 400) & (values < 600))), once)
    if outcome == "exit" or (outcome == "failures" and "code" in name.lower()):
        return Failures(1.0 * (np.nan_to_num(values) != 0), once)
    if not np.isfinite(values).any():
        # An error's text marks its row.
        text = said & (labels.codes >= 0)
        return Failures(1.0 * text, once) if outcome == "failures" else None
    # A lone `Error` is a mean's uncertainty, unless it only says yes or no.
    whole = not (np.nan_to_num(values) % 1).any()
    if name.lower() in ("error", "err") and not (whole and np.nanmax(values) <= 1):
        return None
    if is_share(name) or (not whole and np.nanmax(values) <= 1):
        percent = is_percent(name) or np.nanmax(values) > 1
        shares = values / (100 if percent or numbers.units is not None else 1)
        return Failures(np.nan_to_num(shares if outcome == "failures" else 1 - shares), once, True)
    if numbers.units is not None or (outcome == "successes" and not whole):
        return None
    return _counted(scores, name, values, outcome)


def _is_blank(label: str) -> bool:
    return label.lower() in BLANKS or not any(map(str.isalnum, label))


def _counted(scores: Scores, name: str, counts: Floats, outcome: str) -> Failures | None:
    total = next(filter(counts_attempts, scores._others), None)
    trials = None if total is None else to_numbers(scores._others[total]).values
    if trials is None or not (trials >= np.nan_to_num(counts)).all():
        trials = np.ones(len(counts)) if np.nanmax(counts) <= 1 else None
    if outcome == "failures":
        # A `timeout` of 30 is a setting.
        limit = name.lower().endswith("timeout") and np.nanmin(counts) > 0
        return None if limit else Failures(np.nan_to_num(counts), trials)
    if trials is not None:
        return Failures(np.nan_to_num(trials - counts), trials)
    # A run of a fixed length completes a few more or fewer by chance.
    most = pd.Series(counts).groupby(cell_codes(scores)).transform("max").to_numpy()
    return Failures(np.where(counts < 0.9 * most, most - counts, 0), np.nan_to_num(most))
