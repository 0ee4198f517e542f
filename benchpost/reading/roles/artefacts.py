"""Rows that look like evidence and are none: copies, and the times of clipped or crashed runs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, Mask, group_rows
from benchpost.basics.wording import count_of, listing, quote
from benchpost.caveats import NOTE, Caveat
from benchpost.reading.formats.tables.marks import BLANKS, is_failure
from benchpost.reading.repeats import Repeats, resolution
from benchpost.reading.roles.counts import is_exact
from benchpost.reading.scores import Scores, cell_codes, places, select
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.values import to_labels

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
    caveat = Caveat("duplicate-rows", message, NOTE)
    return replace(select(scores, ~extra), _caveats=(*scores._caveats, caveat))


def _extra_rows(scores: Scores) -> Mask:
    frame, run = scores.frame, cell_codes(scores, "method", "replicate")
    if run.max() + 1 == len(frame):
        return np.zeros(len(frame), dtype=bool)
    # A copy may bear a new date. Other columns part the rows, unless no fine score ever varies.
    values = frame["score"].dropna().to_numpy()
    flat = frame["score"].groupby(run).nunique().max() == 1
    stamped = flat and resolution(values) < _FINE * np.abs(values).max()
    columns = [frame["score"], *(one for _, one in scores._others.items() if not stamped)]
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
    for one in np.unique(series[first[member]][copies > 1]):
        if _agree_by_chance(frame["score"].to_numpy()[series == one], process[series == one]):
            copies[series[first[member]] == one] = 1
    return _beyond(alike, times // copies)[process]


def _agree_by_chance(values: Floats, process: Ints) -> bool:
    """Return whether no process has, in all its distinct values, the digits of one fine score."""
    runs = pd.DataFrame({"process": process, "value": values})[np.isfinite(values)]
    if runs.empty:
        return True
    runs = runs.drop_duplicates()
    steps = runs["value"].abs() / resolution(runs["value"].to_numpy())
    digits = np.bincount(runs["process"], np.log10(np.maximum(steps, 1)))
    return bool(digits.max() <= -np.log10(_FINE))


def _beyond(group: Ints, kept: Ints) -> Mask:
    return pd.Series(group).groupby(group).cumcount().to_numpy() >= kept[group]


def _pasted(scores: Scores, series: Ints, times: Ints, member: Ints) -> Ints:
    """Return how often each distinct row was pasted: as often as all of its series were."""
    values = scores.frame["score"].to_numpy()[member]
    measured = np.isfinite(values)
    if not measured.any():
        return np.ones_like(times)
    copies = np.gcd.reduceat(times, np.flatnonzero(np.diff(series, prepend=-1)))[series]
    fine = resolution(values[measured]) < _FINE * np.abs(values[measured]).max()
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
    return _as_failed(scores, clipped, Caveat(TOO_SHORT, message))


def without_crashed(scores: Scores) -> Scores:
    """A run that crashed has a time too, and often a short one."""
    names = [name for name in scores._others if words_of(name)[-1:] in (["status"], ["state"])]
    if not names or "score" not in scores.frame or not scores._metric.is_multiplicative:
        return scores
    labels, values = to_labels(scores._others[names[0]]), scores.frame["score"].to_numpy()
    marks = [one for one in labels.categories if is_failure(one) and one.lower() not in BLANKS]
    marks = [one for one in marks if any(map(str.isalpha, one))]
    if not (crashed := labels.isin(marks) & np.isfinite(values)).any():
        return scores
    message = (
        f"Took the rows whose {names[0]} is {listing(map(quote, marks))} for failed runs "
        f"({places(scores, crashed)}). If their scores count, rename that column."
    )
    return _as_failed(scores, crashed, Caveat("failed-runs", message))


def without_zero_ratios(scores: Scores) -> Scores:
    """Nothing that ran has a speed-up of 0."""
    words = {*words_of(scores._metric.name.lower().replace("speed-up", "speedup"))}
    if "score" not in scores.frame or not words & {"speedup", "speedups", "slowdown"}:
        return scores
    values = scores.frame["score"].to_numpy()
    # A speed-up may also be a change in percent.
    if not (zero := values == 0).any() or (values < 0).any() or scores._metric.unit == "%":
        return scores
    message = (
        f"Took {scores._metric.name} 0 for a failed run in {count_of(int(zero.sum()), 'row')} "
        f"({places(scores, zero)}). If it is a real score, rename the column."
    )
    return _as_failed(scores, zero, Caveat("failed-runs", message))


def _as_failed(scores: Scores, rows: Mask, caveat: Caveat) -> Scores:
    frame = scores.frame.assign(score=scores.frame["score"].mask(rows))
    return replace(scores, frame=frame, _caveats=(*scores._caveats, caveat))
