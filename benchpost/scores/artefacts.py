"""Rows that look like evidence and are none: copies, and times too short to measure."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.arrays import Ints, Mask, group_rows
from benchpost.caveats import Caveat
from benchpost.errors import count_of
from benchpost.scores.counts import is_exact
from benchpost.scores.noise import Repeats, resolution
from benchpost.scores.scores import Scores, cell_codes, places, select

TOO_SHORT = "too-short"
# Scores with a finer step than this share of their size do not repeat by chance.
_FINE = 1e-3


def without_copies(scores: Scores) -> Scores:
    """Keep one of each row that was pasted several times."""
    frame = scores.frame
    if "score" not in frame or "item" in frame or is_exact(scores):
        return scores
    run = cell_codes(scores, "method", "process", "replicate")
    if run.max() + 1 == len(frame) or not frame["score"].iloc[:100_000].duplicated().any():
        return scores
    columns = [frame["score"], *(column for _, column in scores._others.items())]
    row, member = group_rows([run, *(pd.factorize(one)[0] + 1 for one in columns)], len(frame))
    times = np.bincount(row)
    # Rows with one run's number are that run, however often they come.
    copies = times if "replicate" in frame else _pasted(scores, run[member], times, member)
    extra = pd.Series(row).groupby(row).cumcount().to_numpy() >= (times // copies)[row]
    if not (extra := extra & frame["score"].notna().to_numpy()).any():
        return scores
    message = (
        f"Counted rows that repeat others exactly once, since copies are no evidence "
        f"({places(scores, extra)}). If they are separate runs, number them in a column `run`."
    )
    return replace(
        select(scores, ~extra), _caveats=(*scores._caveats, Caveat("duplicate-rows", message))
    )


def _pasted(scores: Scores, series: Ints, times: Ints, member: Ints) -> Ints:
    """Return how often each distinct row was pasted: as often as all of its series were."""
    values = scores.frame["score"].to_numpy()[member]
    measured = np.isfinite(values)
    if not measured.any():
        return np.ones_like(times)
    copies = np.gcd.reduceat(times, np.flatnonzero(np.diff(series, prepend=-1)))[series]
    fine = resolution(values[measured]) < _FINE * np.abs(values)
    if scores._metric.quantity in ("time", "rate"):
        # A coarse timer repeats itself here and there, but not everywhere alike.
        fine |= copies[measured].min() > 1
    return np.where(fine, copies, 1)


def without_clipped(scores: Scores) -> Scores:
    """Where some times are 0 and the rest barely above, those are only the slow runs."""
    frame = scores.frame
    if "score" not in frame or scores._metric.quantity != "time":
        return scores
    values = frame["score"].to_numpy()
    if not (zero := values == 0).any() or not (timed := values > 0).any():
        return scores
    series = cell_codes(scores, "method")
    count = int(series.max()) + 1
    least = np.full(count, np.inf)
    np.minimum.at(least, series[timed], values[timed])
    spread = np.sqrt(np.nan_to_num(Repeats.of(series[timed], values[timed], count).variance))
    step = min(resolution(values[timed]), 1.0)
    # A zero among times that lie far above it marks a skipped run instead.
    near = least <= np.maximum(2 * spread, 1.5 * step)
    clipped: Mask = (near & (np.bincount(series, zero) > 0))[series]
    if not clipped.any():
        return scores
    message = (
        f"Left out {count_of(int(clipped.sum()), 'run')} as too short to measure "
        f"({places(scores, clipped)}): {int((clipped & zero).sum()):,} of them took time 0, so the "
        "rest overstate the time. Give each run more work, or use a finer timer."
    )
    return replace(
        scores,
        frame=frame.assign(score=np.where(clipped, np.nan, values)),
        _caveats=(*scores._caveats, Caveat(TOO_SHORT, message)),
    )
