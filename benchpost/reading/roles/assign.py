"""Bring one raw table to the standard columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import group_rows
from benchpost.basics.errors import InputError, Unchosen, unknown
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats import Table
from benchpost.reading.formats.tables.grid import check_size
from benchpost.reading.formats.tables.nested import OUTER_KEY
from benchpost.reading.readings import Reading, as_flags
from benchpost.reading.roles.ingredients import beside, set_aside, with_methods
from benchpost.reading.roles.layout import wide_layout
from benchpost.reading.roles.raters import People, people_unused
from benchpost.reading.roles.score_column import choose_score, stated_spread
from benchpost.reading.roles.suggested import check_unmixed, with_suggested, with_unit
from benchpost.reading.roles.summaries import summary_rows
from benchpost.reading.roles.wide import lengthen, read_columns
from benchpost.reading.scores import Scores
from benchpost.reading.told import Told
from benchpost.reading.words import parsing
from benchpost.reading.words.columns import (
    CELLS,
    HEADING_UNITS,
    HEADINGS,
    LABEL_ROLES,
    Columns,
    map_columns,
    split_iterations,
)
from benchpost.reading.words.metric import Metric
from benchpost.reading.words.notation import Notation
from benchpost.reading.words.outcomes import outcome_of
from benchpost.reading.words.spellings import suggested_role
from benchpost.reading.words.summaries import is_average
from benchpost.reading.words.values import has_lists, join_labels, to_labels, to_numbers


def assign_roles(table: Table, told: Told) -> Scores:
    """Return one table under the standard names. Its scores are numbers, each in its own unit."""
    frame, source, chosen = table.frame, table.source, told.chosen
    if all(frame[name].hasnans for name in frame):
        frame = frame.dropna(how="all")
    metric, caveats = told.get("metric"), list(table.caveats)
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
        if chosen.get("score", [metric]) != [metric]:
            raise InputError(
                f"{source}: --metric and --score cannot be different columns.\nKeep one."
            )
        told, metric = replace(told, keywords={**told.keywords, "score": [metric]}), None
        chosen = told.chosen
    frame = frame.drop(columns=[name for name in told.other_metrics if name in frame])
    people = None
    if told.get("human"):
        frame, people = People.set_aside(frame, table, told)
    if told.ingredients:
        frame, levels = set_aside(frame, told.ingredients, source)
    columns = map_columns(frame, chosen, source)
    if told.ingredients:
        frame, columns = with_methods(frame, columns, levels)
    open_roles = (
        [] if table.tool else [r for r in ("metric", "hardware", "workload") if r not in chosen]
    )
    columns = with_suggested(frame, columns, open_roles, told.reserved)
    if metric is not None and "metric" not in columns:
        raise unknown("metric", metric, list(frame.columns), source)
    frame, columns, name, readings = _long_form(replace(table, frame=frame), columns, told, caveats)
    if "metric" in columns:
        whole = frame
        frame, label = _one_metric(frame, columns["metric"][0], metric, told, source)
        frame = frame if table.tool else _with_outcomes(frame, whole, columns, label)
        # A constant `eval_metric` does not rename a column that is called `accuracy`.
        aside = suggested_role(columns["metric"][0]) and not metric and Metric.infer(name).quantity
        name = name if aside else label
    if not table.tool:
        check_unmixed(frame, columns, source)
        columns = columns if HEADING_UNITS in frame else with_unit(frame, columns)
        # Otherwise the files, the builds or the gaps themselves stand for the methods.
        if not (told.several or told.long or "method" in chosen or "gap" in columns):
            columns = with_suggested(frame, columns, ["method"], told.reserved)

    iterated = Metric.infer(name).is_multiplicative and not chosen.keys() & {"process", "replicate"}
    one_process = iterated and split_iterations(columns)
    standard, others, stated = _standardise(
        replace(table, frame=frame), columns, told, caveats, readings
    )
    if table.stated is not None:
        stated = table.stated[table.stated["metric"] == name]
    if people:
        standard, others = people.beside(standard, others, source, caveats)
        columns = columns | {"human": (*people.names,)}
    elif "item" in standard and not table.tool and "human" not in told:
        readings += people_unused(standard, others, source)
    summarised = "se" not in {*standard, *told} and "replicate" not in standard and name in frame
    summarised = summarised and "score" in standard and frame.index.is_unique
    if summarised and (spread := stated_spread(frame.loc[standard.index], name)):
        message = (
            f"Took {quote(spread[0])} as the noise of one run, which overstates the noise of a "
            'mean. If it is a standard error, name it with --se; to ignore it, pass --se "".'
        )
        caveats.append(Caveat("sd-of-one-run", message))
        standard["se"] = spread[1] * np.abs(standard["score"])
        one_process = "process" not in standard and ("unit" in standard or iterated)
    if one_process:
        standard["process"] = pd.Categorical.from_codes(np.zeros(len(standard), int), ["1"])
    return Scores(
        standard,
        columns,
        beside(others, levels) if told.ingredients else others,
        Metric.infer(name),
        ((source, table.position),),
        (*caveats,),
        _tool=bool(table.tool),
        _readings=(*readings,),
        _stated=stated,
    )


def _long_form(
    table: Table, columns: Columns, told: Told, caveats: list[Caveat]
) -> tuple[pd.DataFrame, Columns, str, list[Reading]]:
    """Return the table with one score in each row, its roles and the name of its metric."""
    frame, source, readings = table.frame, table.source, []
    if columns.keys() >= {"score", "gap"}:
        raise InputError(f"{source}: choose either --score or --gap, not both.")
    if not (table.tool or told.long) and (layout := wide_layout(frame, columns, told, source)):
        check_size(source, len(frame) * len(layout.scores), 1)
        readings.append(read_columns(frame, layout, told.get("total"), source))
        frame, columns, name = lengthen(frame, layout, told.methods, source, caveats)
    else:
        if columns.get("score", ())[1:]:
            raise InputError(
                f"{source}: --score names several columns.\nGive one, or pass --wide if each is a "
                "method or a workload. To compare or gate several metrics, pass "
                f"{as_flags({'metric': [*columns['score']]})}."
            )
        if "gap" not in columns:
            readings.append(choose_score(frame, columns, told, source))
            columns["score"] = (readings[0].value,)
        name = columns["gap" if "gap" in columns else "score"][0]
        keyed = columns.get("method") == (OUTER_KEY,) and "method" not in told
        if keyed and told.several and not columns.keys() & {"workload", "item"}:
            columns["workload"] = columns.pop("method")
    cells = columns["gap" if "gap" in columns else "score"][0]
    return frame.explode(cells) if has_lists(frame[cells]) else frame, columns, name, readings


def _standardise(
    table: Table, columns: Columns, options: Told, caveats: list[Caveat], readings: list[Reading]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame | None]:
    """Return the standard columns and the others, and apart from them any rows of averages."""
    frame, source = table.frame, table.source
    missing, role = options.get("missing", ()), "gap" if "gap" in columns else "score"
    cells = frame[columns[role][0]]
    notation = Notation(options.get("decimal"), table.doubts_points)
    numbers = to_numbers(cells, missing, replace(notation, outcomes=True))
    options.heeded.update(("missing", mark) for mark in numbers.marked)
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
            searched[first] = labels[first] if first in labels else to_labels(frame[first])
        kept = ~summary_rows(searched, roles, numbers.values, options, readings)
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
        return result, others, None
    result, stated = result[kept], _averages(result[~kept])
    used = {one: to_labels(result[one]) for one in result if one not in (role, "se")}
    return result.assign(**used), others[kept], stated


def _averages(summaries: pd.DataFrame) -> pd.DataFrame | None:
    if not {"workload", "score"} <= set(summaries):
        return None
    rows = summaries.filter(["method", "workload", "score"]).astype({"workload": object})
    rows = rows[[is_average(str(label)) for label in rows["workload"]]]
    return rows.rename(columns={"workload": "label"}).assign(plain=np.nan)


def _with_outcomes(
    kept: pd.DataFrame, whole: pd.DataFrame, columns: Columns, metric: str
) -> pd.DataFrame:
    """Give the rows of one metric a column for each other one that counts failures."""
    labels, timed = to_labels(whole[columns["metric"][0]]), Metric.infer(metric).is_multiplicative
    names = [
        n for n in labels.categories if n != metric and n not in whole and outcome_of(n, timed)
    ]
    if not names or "score" not in columns:
        return kept
    roles = [name for role in ("method", "workload", "hardware") for name in columns.get(role, ())]
    cell = group_rows(
        [to_labels(whole[name]).codes.astype(np.int64) + 1 for name in roles], len(whole)
    )[0]
    values = pd.Series(to_numbers(whole[columns["score"][0]]).values)
    means = {name: values.where(labels == name).groupby(cell).transform("mean") for name in names}
    return kept.assign(**{n: mean.to_numpy()[labels == metric] for n, mean in means.items()})


def _one_metric(
    frame: pd.DataFrame, column: str, metric: str | None, told: Told, source: str
) -> tuple[pd.DataFrame, str]:
    labels = to_labels(frame[column])
    metrics = list(labels.categories)
    left = [name for name in metrics if name not in told.other_metrics]
    if metric is None and metrics and len(left) != 1:
        raise Unchosen(
            f"{source} holds several metrics: {listing(map(quote, metrics), 30)}.\n"
            "Choose one with --metric. compare and gate take several, as in "
            f"{as_flags({'metric': metrics[:4]})}."
        )
    if metric is None and not metrics[1:]:
        return frame, (metrics or ["score"])[0]
    if (metric := metric or left[0]) not in metrics:
        raise unknown(f"{column} value", metric, metrics, source)
    return frame[labels == metric], metric
