"""Notice a method that fails more often than another. What failed has no honest score."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from benchpost.basics.arrays import Floats, Mask
from benchpost.caveats import BLOCKS, QUALIFIES, Caveat
from benchpost.reading.roles.failed import failures_in
from benchpost.reading.scores import Scores, select
from benchpost.reading.words.columns import HEADINGS
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.outcomes import (
    outcome_of,
)
from benchpost.reading.words.values import to_numbers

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


def is_outcome(scores: Scores, name: str) -> bool:
    return failures_in(scores, name) is not None


def more_failures(scores: Scores, spared: str | None = None) -> list[Caveat]:
    """Read the columns that count failures. Those of the method `spared` do not block."""
    if (shares := scores._failed) is not None and "method" in shares.frame:
        scores = select(shares, shares.frame["method"].isin(scores.methods).to_numpy())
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


def _excess(scores: Scores, name: str, spared: str | None) -> Caveat | None:
    if (found := failures_in(scores, name)) is None or not found.failed.any():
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
