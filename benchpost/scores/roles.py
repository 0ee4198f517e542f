"""Bring one raw table to the standard columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from benchpost.errors import InputError, listing, quote, unknown
from benchpost.readers import Table
from benchpost.scores.columns import LABEL_ROLES, find_column, map_columns, split_iterations
from benchpost.scores.metric import Metric
from benchpost.scores.scores import Scores
from benchpost.scores.values import join_labels, to_labels


def _filter(frame: pd.DataFrame, name: str, values: list[str], source: str) -> pd.DataFrame:
    labels = to_labels(frame[find_column(name, list(frame.columns), source)])
    for value in values:
        if value not in labels.categories:
            raise unknown(f"{name} value", value, list(labels.categories), source)
    return frame[labels.isin(values)]


def assign_roles(
    table: Table,
    chosen: dict[str, list[str]],
    where: dict[str, list[str]],
    options: Mapping[str, Any],
) -> Scores:
    """Return one table under the standard names, its measurements not yet parsed."""
    frame, source = table.frame.dropna(how="all"), table.source
    metric = options.get("metric")
    if frame.empty:
        raise InputError(
            f"{source} has no rows. It needs one row for each measurement, under a header such "
            "as method,workload,hardware,score."
        )
    for name, values in where.items():
        frame = _filter(frame, name, values, source)
    if table.tool:
        metric = metric or table.metric
        standard_names = (*LABEL_ROLES, "se", "unit")
        taken = {name for names in chosen.values() for name in names}
        chosen = {
            role: [role] * (role in frame and role not in taken) for role in standard_names
        } | chosen
    elif metric is not None and metric in frame.columns:
        chosen, metric = chosen | {"score": [metric]}, None
    columns = map_columns(frame, chosen, source)
    if columns.keys() >= {"score", "gap"}:
        raise InputError(f"{source}: choose either --score or --gap, not both.")
    name = columns["gap" if "gap" in columns else "score"][0]
    if "metric" in columns:
        frame, name = _one_metric(frame, columns["metric"][0], metric, source)
    elif metric is not None:
        raise unknown("metric", metric, list(frame.columns), source)

    iterated = Metric.infer(name).is_multiplicative and not chosen.keys() & {"process", "replicate"}
    one_process = iterated and split_iterations(columns)

    standard = pd.DataFrame(
        {
            role: frame[found[0]]
            if role in ("score", "gap", "se")
            else join_labels([to_labels(frame[name]) for name in found])
            for role, found in columns.items()
            if role != "metric"
        },
        index=frame.index,
        copy=False,
    )
    if one_process:
        standard["process"] = pd.Categorical.from_codes(np.zeros(len(frame), int), ["1"])
    others = frame.drop(columns=list({found[0] for found in columns.values() if not found[1:]}))
    measured = Metric.infer(name, better=table.better.get(name))
    return Scores(standard, columns, others, measured, ((source, table.position),), table.caveats)


def _one_metric(
    frame: pd.DataFrame, column: str, metric: str | None, source: str
) -> tuple[pd.DataFrame, str]:
    metrics = list(to_labels(frame[column]).categories)
    if metric is not None:
        return _filter(frame, column, [metric], source), metric
    if len(metrics) > 1:
        raise InputError(
            f"{source} holds several metrics: {listing(map(quote, metrics), 30)}.\n"
            "Choose one with --metric."
        )
    return frame, (metrics or ["score"])[0]
