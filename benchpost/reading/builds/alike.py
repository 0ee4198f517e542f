"""Read a history as the gated build was read: the same metric, columns, summaries and batches."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.builds.recorded import RECORDED
from benchpost.reading.formats import Table
from benchpost.reading.readings import as_flags
from benchpost.reading.scores import Scores, select, source_name
from benchpost.reading.shared_flags import ROLES, metric_column
from benchpost.reading.words.metric import Metric, unit_dimension
from benchpost.reading.words.same_metric import same_metric, unit_factor, unit_of
from benchpost.reading.words.values import to_labels, to_numbers

_ROUNDING = 0.01


class Unrecorded(InputError):
    """A history that `--record` wrote lacks the gated metric."""


def own_keywords(given: dict[str, Any], table: Table, like: Scores) -> dict[str, Any]:
    """Return the keywords under which the history's `table` is read like the gated build."""
    given = dict(given)
    if table.tool and not like._tool:
        # These name the columns of the build's table, and a tool has its own.
        given = {k: v for k, v in given.items() if k not in ROLES or not v or k in like._idle}
    if not table.tool and not like._tool:
        for role in ("workload", "hardware", "item"):
            if (names := like.columns.get(role)) and {*names} <= {*table.frame}:
                given.setdefault(role, [*names])
    if "metric" in like._idle and "metric" in given:
        return given
    given.pop("metric", None)
    if column := metric_column(table):
        return given | _among_labels(table, column, like)
    return given if table.tool or "score" in given else given | _among_columns(table, like)


def metrics_of(table: Table, column: str) -> list[Metric]:
    labels = to_labels(table.frame[column])
    units = (
        table.frame["unit"].groupby(labels, observed=True).last() if "unit" in table.frame else {}
    )
    return [
        Metric.infer(name, unit if isinstance(unit := units.get(name), str) else None)
        for name in labels.categories
    ]


def under_one_name(table: Table, like: Scores) -> Table:
    """A recorded metric keeps its past when a column `ms` becomes `seconds`."""
    frame, ours = table.frame, like._metric
    alike = [one for one in metrics_of(table, "metric") if same_metric(one, ours)]
    units = {one.name: unit_of(one) for one in alike if unit_factor(one, ours)}
    rows = frame[frame["metric"].isin(units)]
    # Names that one build recorded side by side are different metrics.
    if len(units) < 2 or rows.groupby("build", observed=True)["metric"].nunique().max() > 1:
        return table
    unit = rows["metric"].astype(object).map(units)
    if "unit" in rows:
        unit = rows["unit"].astype(object).where(rows["unit"].notna(), unit)
    if len({unit_dimension(one) for one in unit.fillna("").unique()}) > 1:
        return table
    return replace(table, frame=rows.assign(metric=ours.name, unit=unit))


def _among_labels(table: Table, column: str, like: Scores) -> dict[str, str]:
    metrics = metrics_of(table, column)
    names = [one.name for one in metrics if same_metric(one, like._metric)]
    for name in (like._metric.name, table.metric, *names[: len(names) == 1]):
        if name in names:
            return {"metric": str(name)}
    if metrics[1:]:
        raise lacking(table.source, table.tool, metrics, like)
    return {}


def _among_columns(table: Table, like: Scores) -> dict[str, list[str]]:
    own = () if "metric" in like.columns else like.columns.get("score", ())
    names = [name for name in (*own, like._metric.name) if name in table.frame][:1]
    # A bare `time` may be the time of day.
    names = names or [
        metric.name
        for metric in map(Metric.infer, table.frame)
        if unit_of(metric) and same_metric(metric, like._metric)
    ]
    return {"score": names} if len(names) == 1 else {}


def check_metric(scores: Scores, tool: str | None, like: Scores) -> None:
    if not same_metric(scores._metric, like._metric):
        raise lacking(source_name(scores), tool, [scores._metric], like)


def lacking(source: str, tool: str | None, held: list[Metric], like: Scores) -> InputError:
    return (Unrecorded if tool == RECORDED else InputError)(
        f"{source} is a history of {listing((quote(one.label) for one in held), 10)}, and "
        f"{source_name(like)} has {quote(like._metric.label)}.\nChoose a metric that both have "
        "with --metric, or start a history of this one with --record. If they are the same "
        "metric, give it the same name in both."
    )


def told_unit(scores: Scores, unit: str | None, like: Scores) -> str | None:
    """`--unit` never renames a unit that only the history states, which is converted later."""
    stated = "unit" in scores.frame and scores.frame["unit"].notna().any()
    named = scores._metric.name != like._metric.name and unit_of(scores._metric)
    return None if stated or named else unit


def conversion(scores: Scores, like: Scores) -> float:
    """Return what brings the history's scores to the build's unit."""
    theirs, ours = scores._metric, like._metric
    if (factor := unit_factor(theirs, ours)) is not None:
        return factor
    units = [unit_of(theirs), unit_of(ours)]
    raise InputError(
        f"{source_name(scores)} is a history of {quote(theirs.name)} in {units[0] or 'no unit'}, "
        f"and {source_name(like)} has {quote(ours.name)} in {units[1] or 'no unit'}.\n"
        + (
            "Choose a metric that both have with --metric."
            if all(units)
            else "Give the unit that is not stated with --unit."
        )
    )


def with_same_summaries(scores: Scores, like: Scores, told: list[str]) -> Scores:
    """Leave out what the build left out as a summary, unless the history shows it to be none."""
    if "workload" not in scores.frame:
        return scores
    values = [r.value for r in like._readings if r.subject == "summary" and r.value != "none"]
    labels = {*told, *values, *(label for value in values for label in value.split(" + "))}
    labels -= {*like.frame["workload"].unique()} if "workload" in like.frame else set()
    if not (rows := scores.frame["workload"].isin(labels).to_numpy()).any():
        return scores
    names = list(scores.frame["workload"][rows].unique())
    for name in names:
        if name not in told and not _summarises(scores.frame, name, rows):
            raise InputError(
                f"{quote(name)} looks like a summary in {source_name(like)}, but is a workload in "
                f"{source_name(scores)}.\nTo leave it out of both, pass "
                f'{as_flags({"summary": names})}. To gate it, pass --summary "".'
            )
    message = f"Left out {listing(map(quote, names))} as a summary, as in the gated build."
    caveats = (*scores._caveats, Caveat("summary-left-out", message, "note"))
    return replace(select(scores, ~rows), _caveats=caveats)


def _summarises(frame: pd.DataFrame, name: str, summaries: np.ndarray) -> bool:
    keys = [role for role in ("build", "method", "hardware") if role in frame]
    own = frame[frame["workload"] == name].groupby(keys, observed=True)["score"].mean()
    means = frame[~summaries].groupby([*keys, "workload"], observed=True)["score"].mean()
    found = means.groupby(keys, observed=True).agg(["sum", "mean", "median", "min", "max"])
    found["geomean"] = np.exp(np.log(means[means > 0]).groupby(keys, observed=True).mean())
    close = found.sub(own, axis=0).abs().le(_ROUNDING * own.abs().reindex(found.index), axis=0)
    return bool((close.sum() > len(own) / 2).any())


def per_call(scores: Scores, like: Scores, batched: np.ndarray) -> Scores:
    """Divide the `batched` rows by the build's batch sizes, as JMH's own reader does."""
    if not (like._tool and "batch_size" in like._others and batched.any()):
        return scores
    sizes = pd.Series(to_numbers(like._others["batch_size"]).values)
    sizes = sizes.groupby(like.frame["workload"].to_numpy(object)).last()
    if (sizes := sizes[sizes > 1]).empty:
        return scores
    size = sizes.reindex(scores.frame["workload"].to_numpy(object)).fillna(1).to_numpy()
    factor = np.where(batched, size if scores._metric.quantity == "rate" else 1 / size, 1)
    message = (
        f"The action keeps no batch size, so {listing(sizes.index, 3)} were taken to have always "
        "had the gated build's. If it changed, start a new history with --record."
    )
    return replace(
        scores,
        frame=scores.frame.assign(score=scores.frame["score"] * factor),
        _caveats=(*scores._caveats, Caveat("jmh-unrecorded", message)),
    )
