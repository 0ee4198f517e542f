"""Reduce each run's requests to one statistic, and to the share of them that failed.

Requests that wait in one queue are not independent, so only whole runs count as repeats.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of
from benchpost.caveats import Caveat
from benchpost.reading.repeats import STRETCHES
from benchpost.reading.roles.failed import failures_in
from benchpost.reading.scores import SOURCE_STRIDE, Scores, cell_codes, source_name
from benchpost.reading.words.metric import Metric
from benchpost.reading.words.values import to_labels

FAILURE_SHARE = "failure_share"
# With fewer requests beyond a percentile, it is little more than the slowest one.
_FEWEST = 2


def by_run(scores: Scores, statistic: str) -> Scores:
    if "score" not in scores.frame or "human" in scores.frame:
        raise InputError("--statistic needs each request's score.\nLeave out --gap and --human.")
    level = None if statistic == "mean" else 50.0 if statistic == "median" else float(statistic[1:])
    run, member = _runs(scores)
    _check_length(scores, statistic, level, int(np.median(np.bincount(run))))
    failed, sent = _outcomes(scores)
    values = np.where(failed < sent, scores.frame["score"], np.nan)
    order, ends = np.argsort(run, kind="stable"), np.cumsum(np.bincount(run))[:-1]
    each = np.split(values[order], ends)
    score, se = np.array([_summary(one[~np.isnan(one)], level) for one in each]).T

    frame = scores.frame.iloc[member].filter(["method", "workload", "hardware"])
    cell = cell_codes(scores, "method")[member]
    frame["process"] = to_labels(pd.Series(cell).groupby(cell).cumcount() + 1)
    others = scores._others.loc[:, [n for n in scores._others if _is_fixed(scores, n, run, member)]]
    name = scores._metric.name
    # A throughput belongs to the whole run.
    whole = scores._metric.quantity == "rate" and len(member) == len(scores)
    named = whole or name.startswith(statistic)
    message = f"Higher {name} is better, so its {statistic} is of the best requests."
    remedy = f"For the worst, pass --statistic p{100 - (level or 0):g}."
    flattering = scores.better == "higher" and (level or 0) > 50 and not whole
    runs = replace(
        scores,
        frame=frame.assign(score=score, se=se),
        columns={r: found for r, found in scores.columns.items() if r not in ("item", "se")},
        _others=others.iloc[member],
        _metric=replace(scores._metric, name=name if named else f"{statistic} {name}"),
        _caveats=(*scores._caveats, *[Caveat.advising("fast-tail", message, remedy)] * flattering),
    )
    counts = pd.DataFrame({"failed": np.bincount(run, failed), "requests": np.bincount(run, sent)})
    bursts = np.nan_to_num(
        [_stretched(one, None) for one in np.split((failed / sent)[order], ends)]
    )
    shares = replace(
        runs,
        frame=frame.assign(score=(counts["failed"] / counts["requests"]).to_numpy(), se=bursts),
        _others=counts.set_axis(frame.index),
        _metric=Metric(FAILURE_SHARE, None, "loss", "lower"),
        _caveats=(),
        _readings=(),
        _tool=False,
    )
    return replace(runs, _failed=shares)


def most_failed(metrics: Iterable[Scores]) -> Scores | None:
    """A request may lack one metric alone. Return the shares of the one that lacks the most."""
    shares = [one._failed for one in metrics if one._failed is not None]
    return max(shares, key=lambda one: one.frame["score"].sum(), default=None)


def _runs(scores: Scores) -> tuple[Ints, Ints]:
    """Number the runs in the order in which they come. No run spans two files."""
    files = scores.frame.index.to_numpy() // SOURCE_STRIDE
    labels = cell_codes(scores, "method", "process" if "process" in scores.frame else "replicate")
    run = pd.factorize(group_rows([labels, files], len(scores))[0])[0]
    return run, np.unique(run, return_index=True)[1]


def _check_length(scores: Scores, statistic: str, level: float | None, rows: int) -> None:
    needed = max(2, 50 / min(level, 100 - level) if level else 0)
    if rows < needed and not (scores._tool and rows == 1):
        raise InputError(
            f"{source_name(scores)}: a typical run has {count_of(rows, 'row')}, which is too few "
            f"requests for a {statistic}.\nGive a row for each request, or choose another "
            "--statistic or none. If the column that was taken for the run numbers the requests, "
            'pass --replicate "".'
        )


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
