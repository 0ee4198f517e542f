"""Build `Scores` from files and data frames."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from benchpost.errors import InputError, check_choice, listing, quote, unknown
from benchpost.readers import Data, Table, example_path, read_tables
from benchpost.scores.cleaning import parse_measurements
from benchpost.scores.columns import (
    LABEL_ROLES,
    Columns,
    find_column,
    is_label_name,
    map_columns,
    split_iterations,
)
from benchpost.scores.metric import BETTER, Metric
from benchpost.scores.scores import SOURCE_STRIDE, Scores, places, source_name
from benchpost.scores.values import join_labels, to_labels

Names = str | Sequence[str]


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`, which every function that takes data accepts too."""

    example: str | None
    method: str | None
    workload: Names | None
    hardware: Names | None
    item: Names | None
    process: Names | None
    replicate: Names | None
    score: str | None
    gap: str | None
    se: str | None
    metric: Names | None
    unit: str | None
    better: str | None
    where: Mapping[str, Any] | Names | None
    missing: Names | None


_ROLES = (*LABEL_ROLES, "score", "gap", "se")


def read(data: Data | Scores | None = None, **options: Unpack[ReadOptions]) -> Scores:
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if "better" in given:
        check_choice("direction", given["better"], BETTER, "better")
    if isinstance(metrics := given.get("metric"), list | tuple):
        if len(metrics) != 1:
            raise InputError("Only a gate takes several metrics at once.\nGive --metric once.")
        given["metric"] = metrics[0]
    if isinstance(data, Scores):
        return _already_read(data, given)
    if (data is None) == ("example" not in given):
        raise InputError("Give either data or an example, such as --example sorting.")

    chosen = {role: as_names(given[role]) for role in _ROLES if role in given}
    where = _conditions(given.get("where", {}))
    named = {name for role in LABEL_ROLES for name in chosen.get(role, ())} | set(where)
    tables = read_tables(
        example_path(given["example"]) if data is None else data,
        lambda name: name in named or is_label_name(name),
    )
    if data is None:
        tables = [replace(tables[0], source=f"the {given['example']} example")]
    parts = [_assign_roles(table, chosen, where, given.get("metric")) for table in tables]
    scores = _concatenate(parts)
    _check_labels(scores)
    return parse_measurements(
        scores, as_names(given.get("missing", ())), given.get("unit"), given.get("better")
    )


def _already_read(scores: Scores, given: dict[str, Any]) -> Scores:
    if late := sorted(given.keys() - {"better"}):
        raise InputError(f"These scores are already read. Pass {listing(late)} to `read` instead.")
    return replace(scores, _metric=replace(scores._metric, **given))


def as_names(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple | set) else [value]
    return [str(name) for name in values if name != ""]


def _conditions(where: Mapping[str, Any] | Names) -> dict[str, list[str]]:
    if isinstance(where, Mapping):
        return {column: as_names(values) for column, values in where.items()}
    conditions: dict[str, list[str]] = {}
    for text in as_names(where):
        column, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--where takes column=value, not {quote(text)}.")
        conditions.setdefault(column.strip(), []).append(value.strip())
    return conditions


def _filter(frame: pd.DataFrame, name: str, values: list[str], source: str) -> pd.DataFrame:
    labels = to_labels(frame[find_column(name, list(frame.columns), source)])
    for value in values:
        if value not in labels.categories:
            raise unknown(f"{name} value", value, list(labels.categories), source)
    return frame[labels.isin(values)]


def _assign_roles(
    table: Table, chosen: dict[str, list[str]], where: dict[str, list[str]], metric: str | None
) -> Scores:
    """Return one table under the standard names, its measurements not yet parsed."""
    frame, source = table.frame.dropna(how="all"), table.source
    if frame.empty:
        raise InputError(
            f"{source} has no rows. It needs one row for each measurement, under a header such "
            "as method,workload,hardware,score."
        )
    for name, values in where.items():
        frame = _filter(frame, name, values, source)
    if metric is not None and metric in frame.columns:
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
    return Scores(standard, columns, others, Metric.infer(name), ((source, table.position),))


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


def _concatenate(parts: list[Scores]) -> Scores:
    first = parts[0]
    if len(parts) == 1:
        return first
    for part in parts[1:]:
        _check_alike(first, part)
    sources = tuple(part._sources[0] for part in parts)
    frames = [part.frame for part in parts]
    if not first.columns.keys() & {"method", "gap"}:
        frames = [
            frame.assign(method=pd.Categorical.from_codes(np.zeros(len(frame), int), [label]))
            for frame, label in zip(frames, _source_labels([s for s, _ in sources]), strict=True)
        ]
    frame, others = _stack(frames), _stack([part._others for part in parts])
    return replace(first, frame=frame, _others=others, _sources=sources)


def _check_alike(first: Scores, other: Scores) -> None:
    def describe(columns: Columns) -> str:
        return listing(sorted(columns), 20)

    if other.columns.keys() != first.columns.keys():
        raise InputError(
            f"{source_name(first)} has {describe(first.columns)}, but {source_name(other)} has "
            f"{describe(other.columns)}.\nGive the files the same columns."
        )
    if other._metric.name.lower() != first._metric.name.lower():
        raise InputError(
            f"{source_name(first)} measures {quote(first._metric.name)}, but {source_name(other)} "
            f"measures {quote(other._metric.name)}.\nIf they are the same metric, give both "
            "columns one name, and put differing units in a `unit` column."
        )


def _source_labels(sources: list[str]) -> list[str]:
    """Name each source by the shortest part of its path that tells it from the others."""
    paths = [PurePath(source) for source in sources]
    for labels in ([p.stem for p in paths], [p.parent.name for p in paths], sources):
        if len(set(labels) - {""}) == len(labels):
            return labels
    return [f"{path.stem} ({number})" for number, path in enumerate(paths, start=1)]


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    stacked = pd.concat(
        [frame.set_axis(frame.index + at * SOURCE_STRIDE) for at, frame in enumerate(frames)]
    )
    for name in stacked.columns.intersection([*LABEL_ROLES, "unit"]):
        if all(name in frame for frame in frames):
            labels = [to_labels(frame[name]) for frame in frames]
            stacked[name] = union_categoricals(labels, sort_categories=True)
    return stacked


def _check_labels(scores: Scores) -> None:
    for role in scores.frame.columns.intersection(
        ["method", "workload", "hardware", "item", "process"]
    ):
        if (blank := scores.frame[role].isna().to_numpy()).any():
            raise InputError(
                f"{places(scores, blank)}: the {role} is blank.\nFill it in, or remove the row."
            )
