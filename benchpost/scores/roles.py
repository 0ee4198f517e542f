"""Bring one raw table to the standard columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchpost.caveats import Caveat
from benchpost.errors import InputError, listing, quote, unknown
from benchpost.readers import Input, Table
from benchpost.readers.tables.grid import Typed, check_size
from benchpost.readers.tables.nested import OUTER_KEY
from benchpost.scores import parsing
from benchpost.scores.columns import (
    LABEL_ROLES,
    Columns,
    find_column,
    lone_number_column,
    map_columns,
    split_iterations,
)
from benchpost.scores.layout import NAMED_METHODS, SEVERAL_INPUTS, wide_layout
from benchpost.scores.metric import Metric
from benchpost.scores.notation import Notation
from benchpost.scores.scores import Scores
from benchpost.scores.summaries import summary_rows
from benchpost.scores.values import has_lists, join_labels, to_labels, to_numbers
from benchpost.scores.wide import CELLS, HEADINGS, lengthen


def matching(inputs: list[Input], where: dict[str, list[str]]) -> list[Input]:
    """Keep the rows that meet the conditions. A value need be in only one of the sources."""
    for name, values in where.items():
        tables = [one.table for one in inputs]
        labels = [to_labels(t.frame[find_column(name, [*t.frame], t.source)]) for t in tables]
        known = sorted({value for found in labels for value in found.categories})
        for value in values:
            if value not in known:
                raise unknown(f"{name} value", value, known, listing([t.source for t in tables], 3))
        inputs = [
            replace(one, table=replace(one.table, frame=one.table.frame[rows]))
            for one, found in zip(inputs, labels, strict=True)
            if (rows := found.isin(values)).any()
        ]
    return inputs


def assign_roles(
    table: Table,
    chosen: dict[str, list[str]],
    options: Mapping[str, Any],
) -> Scores:
    """Return one table under the standard names. Its scores are numbers, each in its own unit."""
    frame, source = table.frame, table.source
    if all(frame[name].hasnans for name in frame):
        frame = frame.dropna(how="all")
    metric, caveats = options.get("metric"), list(table.caveats)
    if frame.empty:
        raise InputError(
            f"{source} has no rows. It needs one row for each measurement, under a header such "
            "as method,workload,hardware,score."
        )
    if table.tool:
        metric = metric or table.metric
        standard_names = (*LABEL_ROLES, "se", "unit")
        taken = {name for names in chosen.values() for name in names}
        chosen = {
            role: [role] * (role in frame and role not in taken) for role in standard_names
        } | chosen
    elif metric is not None and metric in frame.columns:
        chosen, metric = chosen | {"score": [metric]}, None
    frame, columns, name = _long_form(replace(table, frame=frame), chosen, options, caveats)
    if "metric" in columns:
        frame, name = _one_metric(frame, columns["metric"][0], metric, source)
    elif metric is not None:
        raise unknown("metric", metric, list(table.frame.columns), source)

    iterated = Metric.infer(name).is_multiplicative and not chosen.keys() & {"process", "replicate"}
    one_process = iterated and split_iterations(columns)

    if chosen.get("se") == [] and not table.tool:
        options = {**options, "se": []}
    standard, others = _standardise(replace(table, frame=frame), columns, options, caveats)
    if one_process:
        standard["process"] = pd.Categorical.from_codes(np.zeros(len(standard), int), ["1"])
    measured = Metric.infer(name, better=table.better.get(name))
    return Scores(standard, columns, others, measured, ((source, table.position),), (*caveats,))


def _long_form(
    table: Table, chosen: dict[str, list[str]], options: Mapping[str, Any], caveats: list[Caveat]
) -> tuple[pd.DataFrame, Columns, str]:
    """Return the table with one score in each row, its roles and the name of its metric."""
    frame, source = table.frame, table.source
    columns = map_columns(frame, chosen, source)
    if columns.keys() >= {"score", "gap"}:
        raise InputError(f"{source}: choose either --score or --gap, not both.")
    if not table.tool and (layout := wide_layout(frame, columns, chosen, options, source)):
        check_size(source, len(frame) * len(layout.scores), 1)
        named = options.get(NAMED_METHODS, ())
        frame, columns, name = lengthen(frame, layout, named, options.get("total"), source, caveats)
    else:
        if not columns.keys() & {"score", "gap"}:
            columns["score"] = (lone_number_column(frame, columns, source),)
        name = columns["gap" if "gap" in columns else "score"][0]
        keyed = columns.get("method") == (OUTER_KEY,) and "method" not in chosen
        if keyed and options.get(SEVERAL_INPUTS) and not columns.keys() & {"workload", "item"}:
            columns["workload"] = columns.pop("method")
    cells = columns["gap" if "gap" in columns else "score"][0]
    return frame.explode(cells) if has_lists(frame[cells]) else frame, columns, name


def _standardise(
    table: Table, columns: Columns, options: Mapping[str, Any], caveats: list[Caveat]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the standard columns and the others, without the rows that are summaries."""
    frame, source = table.frame, table.source
    missing, role = options.get("missing", ()), "gap" if "gap" in columns else "score"
    cells = frame[columns[role][0]]
    notation = Notation(options.get("decimal"), isinstance(table, Typed) and table.doubts_points)
    numbers = to_numbers(cells, missing, replace(notation, outcomes=True))
    roles = {name: one for one in LABEL_ROLES for name in columns.get(one, ())}
    labels = {name: to_labels(frame[name]) for name in (*roles, *columns.get("unit", ()))}
    others = frame.drop(columns=list({found[0] for found in columns.values() if not found[1:]}))

    def place(row: int) -> str:
        heading = f", column {quote(frame[HEADINGS].iloc[row])}" if cells.name == CELLS else ""
        return f"{source}, {table.position} {frame.index[row]}{heading}"

    kept = np.ones(len(frame), dtype=bool)
    if not table.tool:
        searched = {name: labels[name] for name in roles}
        if (first := frame.columns[0]) in others and frame[first].dtype.kind == "O":
            searched.setdefault(
                first, labels[first] if first in labels else to_labels(frame[first])
            )
        named = options.get(NAMED_METHODS, ())
        kept = ~summary_rows(searched, roles, numbers.values, named, source, caveats)
        if not kept.any():
            raise InputError(f"{source} holds only summaries. Give the rows that they summarise.")
    parsing.check_numbers(numbers, cells, kept, role, place)
    caveats += parsing.thousands_caveats(numbers, source)
    standard: dict[str, Any] = {
        one: join_labels([labels[name] for name in found]) if found[0] in labels else None
        for one, found in columns.items()
        if one != "metric"
    }
    standard[role] = numbers.values
    if numbers.units is not None:
        standard["unit"] = parsing.merged_units(numbers.units, standard.get("unit"))
    if "se" in columns:
        errors = frame[columns["se"][0]]
        standard["se"] = parsing.column_errors(errors, numbers, kept, missing, notation, place)
    elif numbers.spreads is not None and options.get("se") != []:
        spreads = np.where(kept, numbers.spreads, np.nan)
        if np.isfinite(spreads).any():
            standard["se"] = parsing.spread_errors(spreads, cells, others, options, place, caveats)
    result = pd.DataFrame(standard, index=frame.index, copy=False)
    if notation.decimal:
        others = parsing.with_decimal_mark(others, roles, notation)
    if kept.all():
        return result, others
    result = result[kept]
    used = {one: to_labels(result[one]) for one in result if one not in (role, "se")}
    return result.assign(**used), others[kept]


def _one_metric(
    frame: pd.DataFrame, column: str, metric: str | None, source: str
) -> tuple[pd.DataFrame, str]:
    labels = to_labels(frame[column])
    metrics = list(labels.categories)
    if metric is not None:
        if metric not in metrics:
            raise unknown(f"{column} value", metric, metrics, source)
        return frame[labels == metric], metric
    if len(metrics) > 1:
        raise InputError(
            f"{source} holds several metrics: {listing(map(quote, metrics), 30)}.\n"
            "Choose one with --metric."
        )
    return frame, (metrics or ["score"])[0]
