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
    """Keep one of each row, or of each process, that was pasted several times."""
    frame = scores.frame
    if "score" not in frame or "item" in frame or is_exact(scores):
        return scores
    if not frame["score"].iloc[:200_000].duplicated().any():
        return scores
    extra = _extra_processes(scores) if "process" in frame else _extra_rows(scores)
    if not (extra := extra & frame["score"].notna().to_numpy()).any():
        return scores
    message = (
        f"Counted rows that repeat others exactly once, since copies are no evidence "
        f"({places(scores, extra)})."
        + " If they are separate runs, number them in a column `run`."
        * ("process" not in frame)
    )
    caveat = Caveat("duplicate-rows", message)
    return replace(select(scores, ~extra), _caveats=(*scores._caveats, caveat))


def _extra_rows(scores: Scores) -> Mask:
    frame, run = scores.frame, cell_codes(scores, "method", "replicate")
    if run.max() + 1 == len(frame):
        return np.zeros(len(frame), dtype=bool)
    columns = [frame["score"], *(column for _, column in scores._others.items())]
    row, member = group_rows([run, *(pd.factorize(one)[0] + 1 for one in columns)], len(frame))
    times = np.bincount(row)
    # Rows with one run's number are that run, however often they come.
    copies = times if "replicate" in frame else _pasted(scores, run[member], times, member)
    return _beyond(row, times // copies)


def _extra_processes(scores: Scores) -> Mask:
    frame = scores.frame
    keys = [frame[role].cat.codes.to_numpy() for role in ("method", "hardware") if role in frame]
    series, _ = group_rows(keys, len(frame))
    process, first = group_rows([series, frame["process"].cat.codes.to_numpy()], len(frame))
    content = np.zeros(len(first), dtype=np.uint64)
    rows = pd.util.hash_pandas_object(frame.filter(["workload", "score"]), index=False)
    np.add.at(content, process, rows.to_numpy())
    alike, member = group_rows([series[first], pd.factorize(content)[0]], len(first))
    times = np.bincount(alike)
    copies = _pasted(scores, series[first[member]], times, first[member])
    return _beyond(alike, times // copies)[process]


def _beyond(group: Ints, kept: Ints) -> Mask:
    return pd.Series(group).groupby(group).cumcount().to_numpy() >= kept[group]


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
