"""Notice a method that fails more often than another. What failed has no honest score."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from benchpost.basics.arrays import Floats, Mask
from benchpost.caveats import BLOCKS, QUALIFIES, Caveat
from benchpost.reading.formats.tables.marks import BLANKS
from benchpost.reading.scores import Scores, cell_codes
from benchpost.reading.words.columns import HEADINGS
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.notation import Notation
from benchpost.reading.words.outcomes import (
    counts_attempts,
    ends_badly,
    is_percent,
    is_share,
    outcome_of,
)
from benchpost.reading.words.values import to_labels, to_numbers

# An excess of this share of the runs matters, however few they are.
_LARGE = 0.05
# A share that comes without its count is trusted to this much.
_ROUNDED = 0.01
_CHANCE = 0.05


def uneven_failures(frame: pd.DataFrame, failed: Mask) -> list[Caveat]:
    """Name the methods that failed most and least often, if their shares of failed runs differ."""
    if "method" not in frame or not failed.any():
        return []
    runs = pd.Series(failed).groupby(frame["method"].array, observed=True).agg(["sum", "size"])
    shares = runs["sum"] / runs["size"]
    if shares.max() == shares.min():
        return []
    most, least = (
        f"{name} failed {runs.at[name, 'sum']:,} of {runs.at[name, 'size']:,}"
        for name in (shares.idxmax(), shares.idxmin())
    )
    message = (
        f"{most} runs, and {least}. Leaving out failed runs flatters {shares.idxmax()}, since they "
        "may be its worst. Run them again, or give each a score such as the time limit."
    )
    return [Caveat("uneven-failures", message, BLOCKS if np.ptp(shares) >= _LARGE else QUALIFIES)]


class _Failures(NamedTuple):
    """Each row's `failed` of its `trials`, which may be unknown. A `share` is of one trial."""

    failed: Floats
    trials: Floats | None
    share: bool = False


def is_outcome(scores: Scores, name: str) -> bool:
    return _failures(scores, name) is not None


def more_failures(scores: Scores, spared: str | None = None) -> list[Caveat]:
    """Read the columns that count failures. Those of the method `spared` do not block."""
    if "method" not in scores.frame or scores._tool:
        return []
    scores = _with_own_columns(scores)
    found = (_excess(scores, name, spared) for name in scores._others)
    return sorted(filter(None, found), key=lambda one: one.severity != BLOCKS)[:1]


def _with_own_columns(scores: Scores) -> Scores:
    """Where each method has a column of scores, it may have one such as `new_errors` too."""
    if scores.columns.get("method") != (HEADINGS,):
        return scores
    words, others = {m: set(words_of(m)) for m in scores.methods}, scores._others
    shared, joined = set.intersection(*words.values()), dict[str, Floats]()
    for name, method in product(others, words):
        rest = " ".join(word for word in words_of(name) if word not in words[method] - shared)
        if rest != " ".join(words_of(name)) and outcome_of(rest, scores._metric.is_multiplicative):
            own = (scores.frame["method"] == method).to_numpy()
            joined[rest] = np.where(own, to_numbers(others[name]).values, joined.get(rest, np.nan))
    return replace(scores, _others=pd.DataFrame(joined, others.index)) if joined else scores


def _failures(scores: Scores, name: str) -> _Failures | None:
    if not (outcome := outcome_of(name, scores._metric.is_multiplicative)):
        return None
    column, once = scores._others[name], np.ones(len(scores))
    numbers, labels = to_numbers(column, (), Notation(outcomes=True)), to_labels(column)
    values, said = numbers.values, ~labels.isin([*filter(_is_blank, labels.categories)])
    if outcome == "status":
        named = labels.isin([*filter(ends_badly, labels.categories)])
        return _Failures(1.0 * (named | ((values >= 400) & (values < 600))), once)
    if outcome == "exit" or (outcome == "failures" and "code" in name.lower()):
        return _Failures(1.0 * (np.nan_to_num(values) != 0), once)
    if not np.isfinite(values).any():
        # An error's text marks its row.
        text = said & (labels.codes >= 0)
        return _Failures(1.0 * text, once) if outcome == "failures" else None
    # A lone `Error` is a mean's uncertainty, unless it only says yes or no.
    whole = not (np.nan_to_num(values) % 1).any()
    if name.lower() in ("error", "err") and not (whole and np.nanmax(values) <= 1):
        return None
    if is_share(name) or (not whole and np.nanmax(values) <= 1):
        percent = is_percent(name) or np.nanmax(values) > 1
        shares = values / (100 if percent or numbers.units is not None else 1)
        return _Failures(np.nan_to_num(shares if outcome == "failures" else 1 - shares), once, True)
    if numbers.units is not None or (outcome == "successes" and not whole):
        return None
    return _counted(scores, name, values, outcome)


def _is_blank(label: str) -> bool:
    return label.lower() in BLANKS or not any(map(str.isalnum, label))


def _counted(scores: Scores, name: str, counts: Floats, outcome: str) -> _Failures | None:
    total = next(filter(counts_attempts, scores._others), None)
    trials = None if total is None else to_numbers(scores._others[total]).values
    if trials is None or not (trials >= np.nan_to_num(counts)).all():
        trials = np.ones(len(counts)) if np.nanmax(counts) <= 1 else None
    if outcome == "failures":
        # A `timeout` of 30 is a setting.
        limit = name.lower().endswith("timeout") and np.nanmin(counts) > 0
        return None if limit else _Failures(np.nan_to_num(counts), trials)
    if trials is not None:
        return _Failures(np.nan_to_num(trials - counts), trials)
    # A run of a fixed length completes a few more or fewer by chance.
    most = pd.Series(counts).groupby(cell_codes(scores)).transform("max").to_numpy()
    return _Failures(np.where(counts < 0.9 * most, most - counts, 0), np.nan_to_num(most))


def _excess(scores: Scores, name: str, spared: str | None) -> Caveat | None:
    if (found := _failures(scores, name)) is None or not found.failed.any():
        return None
    frame = scores.frame.filter(["method", "workload"]).assign(
        failed=found.failed, trials=1.0 if found.trials is None else found.trials
    )
    # Failures on one workload would be lost in the sum over many.
    parts = [("", frame)]
    if "workload" in frame and 1 < frame["workload"].nunique() <= 1000:
        parts += [(f" on {w}", part) for w, part in frame.groupby("workload", observed=True)]
    caveats = []
    for where, part in parts:
        sums = part.groupby("method", observed=True)[["failed", "trials"]].sum()
        shares = (sums["failed"] / sums["trials"]).dropna()
        if len(shares) < 2 or shares.max() == shares.min():
            continue
        worst, best = shares.idxmax(), shares.idxmin()
        (many, of), (few, among) = sums.loc[worst], sums.loc[best]
        luck = special.betainc(many, few + 1, of / (of + among)) * (len(parts) if where else 1)
        if found.share:
            clear = np.ptp(shares) >= _ROUNDED * (5 if where else 1)
        else:
            large = not few if found.trials is None else np.ptp(shares) >= _LARGE
            clear = luck < _CHANCE or (large and not where)
        told = [
            f"{shares[one]:,.3g} a run" if found.trials is None else f"{shares[one]:.1%}"
            for one in (worst, best)
        ]
        message = (
            f"By the column {name}, {worst} failed more often than {best}{where}: {told[0]} "
            f"against {told[1]}. What fails is often quick or goes unscored, which flatters "
            f"{worst}. Mend the failures, and measure again."
        )
        if clear or not where:
            severity = BLOCKS if clear and worst != spared else QUALIFIES
            caveats.append(Caveat("more-failures", message, severity))
    return min(caveats, key=lambda one: one.severity != BLOCKS, default=None)
