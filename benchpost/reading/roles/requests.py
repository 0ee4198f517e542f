"""Reduce each run's requests to one statistic, and to the share of them that failed.

Requests that wait in one queue are not independent, so only whole runs count as repeats.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_rows
from benchpost.basics.errors import InputError
from benchpost.reading.repeats import STRETCHES, share_error
from benchpost.reading.roles.failed import failures_in
from benchpost.reading.scores import SOURCE_STRIDE, Scores, cell_codes, source_name
from benchpost.reading.words.metric import Metric
from benchpost.reading.words.values import to_labels

FAILED_SHARE = "failed_share"
# With fewer requests beyond a percentile, it is little more than the slowest one.
_FEWEST = 2


def by_run(scores: Scores, statistic: str) -> Scores:
    if "score" not in scores.frame or "human" in scores.frame:
        raise InputError(
            "--statistic needs each request's own score.\nLeave out --gap and --human."
        )
    run, member = _runs(scores)
    failed, sent = _outcomes(scores)
    if len(member) == len(scores) and not scores._tool:
        raise InputError(
            f"{source_name(scores)}: each run has one row, so there are no requests to take the "
            f"{statistic} of.\nGive a row for each request, or leave out --statistic. If the "
            'column that was taken for the run numbers the requests, pass --replicate "".'
        )
    values = np.where(failed < sent, scores.frame["score"], np.nan)
    order, ends = np.argsort(run, kind="stable"), np.cumsum(np.bincount(run))[:-1]
    level = None if statistic == "mean" else 50.0 if statistic == "median" else float(statistic[1:])
    found = np.array(
        [_summary(one[~np.isnan(one)], level) for one in np.split(values[order], ends)]
    )

    frame = scores.frame.iloc[member].filter(["method", "workload", "hardware"])
    cell = cell_codes(scores, "method")[member]
    frame["process"] = to_labels(pd.Series(cell).groupby(cell).cumcount() + 1)
    others = scores._others.loc[:, [n for n in scores._others if _is_fixed(scores, n, run, member)]]
    name = scores._metric.name
    # A throughput belongs to the whole run.
    whole = scores._metric.quantity == "rate" and len(member) == len(scores)
    named = whole or name.startswith(statistic)
    runs = replace(
        scores,
        frame=frame.assign(score=found[:, 0], se=found[:, 1]),
        columns={r: found for r, found in scores.columns.items() if r not in ("item", "se")},
        _others=others.iloc[member],
        _metric=replace(scores._metric, name=name if named else f"{statistic} {name}"),
    )
    counts = pd.DataFrame({"failed": np.bincount(run, failed), "requests": np.bincount(run, sent)})
    share = (counts["failed"] / counts["requests"]).to_numpy()
    bursts = [_stretched(one, None) for one in np.split((failed / sent)[order], ends)]
    shares = replace(
        runs,
        frame=frame.assign(
            score=share, se=np.fmax(share_error(share, counts["requests"].to_numpy()), bursts)
        ),
        _others=counts.set_axis(frame.index),
        _metric=Metric(FAILED_SHARE, None, "loss", "lower"),
        _caveats=(),
        _readings=(),
        _tool=False,
    )
    return replace(runs, _failed=shares)


def _runs(scores: Scores) -> tuple[Ints, Ints]:
    """Number the runs in the order in which they come. No run spans two files."""
    files = scores.frame.index.to_numpy() // SOURCE_STRIDE
    keys = [cell_codes(scores, "method", "process", "replicate"), files]
    if "process" in scores.frame and len(group_rows(keys, len(scores))[1]) == len(scores):
        keys[0] = cell_codes(scores, "method", "process")
    run = pd.factorize(group_rows(keys, len(scores))[0])[0]
    return run, np.unique(run, return_index=True)[1]


def _outcomes(scores: Scores) -> tuple[Floats, Floats]:
    """Return how many requests failed in each row, and how many the row stands for."""
    failed, sent = np.zeros(len(scores)), np.ones(len(scores))
    for found in filter(None, (failures_in(scores, name) for name in scores._others)):
        if found.trials is not None:
            failed, sent = np.fmax(failed, found.failed), np.fmax(sent, found.trials)
    return np.where(scores.frame["score"].isna(), sent, failed), sent


def _is_fixed(scores: Scores, name: str, run: Ints, member: Ints) -> bool:
    """Tell a run's setting from what belongs to its requests."""
    codes = to_labels(scores._others[name]).codes
    counted = failures_in(scores, name) is not None or name == "requests"
    return not counted and bool((codes == codes[member][run]).all())


def _statistic(values: Floats, level: float | None) -> float:
    return float(values.mean() if level is None else np.percentile(values, level))


def _summary(values: Floats, level: float | None) -> tuple[float, float]:
    """Return the mean or the percentile, and its standard error if the requests can show that."""
    if not len(values):
        return np.nan, np.nan
    beyond = len(values) * (1 if level is None else min(level, 100 - level) / 100)
    return _statistic(values, level), _stretched(values, level) if beyond >= _FEWEST else np.nan


def _stretched(values: Floats, level: float | None) -> float:
    """Return the standard error that consecutive stretches of a run show."""
    if len(values) < STRETCHES:
        return np.nan
    whole, stretches = _statistic(values, level), np.array_split(values, STRETCHES)
    apart = np.array([_statistic(one, level) for one in stretches]) - whole
    count, own = float(STRETCHES - 1), apart - apart.mean()
    if level is not None:
        # A tail that one jam has filled rests on that one event.
        slow = np.array([(one >= whole).sum() for one in stretches])
        count = min(count, slow.sum() ** 2 / (slow**2).sum())
    # A long queue outlasts a stretch. So few stretches understate their correlation by 1/n.
    alike = np.clip(own[1:] @ own[:-1] / (own @ own or 1) + 1 / STRETCHES, 0, 0.8)
    return float(np.sqrt((apart**2).mean() / max(count * (1 - alike) / (1 + alike), 1)))
