"""Lists and mappings, from JSON or from Python, to a data frame."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.reading.formats.tables.grid import check_size
from benchpost.reading.formats.tables.header import IsLabel
from benchpost.reading.formats.tables.marks import is_failure, is_numeric

OUTER_KEY, INNER_KEY = "outer key", "inner key"
_DEEPEST = 8
_LISTS = (list, tuple, range, np.ndarray, pd.Series)


def nested_frame(data: Any, source: str, is_label: IsLabel) -> pd.DataFrame:
    if isinstance(data, Mapping):
        return _from_mapping({str(key): value for key, value in data.items()}, source, is_label)
    if _are_records(data):
        return _from_records(data, source)
    if isinstance(data, _LISTS) and all(map(pd.api.types.is_scalar, data)):
        return pd.DataFrame({"score": pd.Series(list(data), dtype=object)})
    raise InputError(
        f"{source} is not a table.\nGive a list of records such as "
        '{"method": "A", "workload": "w1", "score": 1.5}.'
    )


def _are_records(value: Any) -> bool:
    return (
        isinstance(value, list | tuple)
        and len(value) > 0
        and all(isinstance(one, Mapping) for one in value)
    )


def _from_mapping(data: dict[str, Any], source: str, is_label: IsLabel) -> pd.DataFrame:
    if {"columns", "data"} <= data.keys() <= {"columns", "data", "index"}:
        return _from_split(data, source)
    if data.keys() == {"schema", "data"}:
        frame = nested_frame(data["data"], source, is_label)
        counted = "index" in frame and all(isinstance(one, int) for one in frame["index"])
        return frame.drop(columns=["index"] * counted)
    if lists := [key for key, value in data.items() if _are_records(value)]:
        return _from_wrapper(data, lists, source, is_label)
    if data and all(isinstance(value, Mapping) for value in data.values()):
        return _from_mappings(data, source, is_label)
    lengths = {key: len(value) for key, value in data.items() if isinstance(value, _LISTS)}
    if not any(map(is_label, lengths)) and len(set(lengths.values())) != 1:
        return _from_records([data], source)
    if len(set(lengths.values())) > 1:
        sizes = listing(f"{length:,} in {quote(key)}" for key, length in lengths.items())
        raise InputError(f"{source}: the columns differ in length: {sizes}.\nMake them equal.")
    rows = max(lengths.values())
    check_size(source, rows, len(data))
    return pd.DataFrame(
        {
            key: pd.Series(list(value) if key in lengths else [value] * rows, dtype=object)
            for key, value in data.items()
        }
    )


def _from_split(data: dict[str, Any], source: str) -> pd.DataFrame:
    """Read pandas' `split` orient."""
    names, rows, index = data["columns"], data["data"], data.get("index")
    if not (
        isinstance(names, _LISTS)
        and isinstance(rows, _LISTS)
        and all(isinstance(row, _LISTS) and len(row) == len(names) for row in rows)
        and (index is None or (isinstance(index, _LISTS) and len(index) == len(rows)))
    ):
        raise InputError(
            f'{source}: "data" does not match "columns" and "index" in size. Write it again.'
        )
    numbered = index is None or all(isinstance(one, int) for one in index)
    labels = None if numbered else [*map(_joined, data["index"])]
    return pd.DataFrame(list(rows), labels, [*map(_joined, names)], dtype=object)


def _joined(name: Any) -> str:
    return " ".join(map(str, name)) if isinstance(name, list | tuple) else str(name)


def _from_wrapper(
    data: dict[str, Any], lists: list[str], source: str, is_label: IsLabel
) -> pd.DataFrame:
    """Read `{"results": [...], "machine": ...}`, or a list of records for each method."""
    if not lists[1:]:
        labels = {k: v for k, v in data.items() if is_label(k) and pd.api.types.is_scalar(v)}
        return _from_records([{**labels, **record} for record in data[lists[0]]], source)
    if len(lists) < len(data):
        raise InputError(
            f"{source} holds several lists of records: {listing(map(quote, lists))}.\n"
            "Save the results alone."
        )
    return _from_records([{OUTER_KEY: key, **one} for key in lists for one in data[key]], source)


def _from_mappings(data: dict[str, Any], source: str, is_label: IsLabel) -> pd.DataFrame:
    """Read pandas' `columns` and `index` orients, or scores under a method and a workload."""
    inner = list(dict.fromkeys(key for value in data.values() for key in value))
    check_size(source, len(data), min(len(inner), 100))
    named = any(is_label(key) and any(map(_is_name, data[key].values())) for key in data)
    if named or (_are_row_numbers(inner) and not _are_row_numbers(list(data))):
        check_size(source, len(inner), len(data))
        columns = {key: [value.get(row) for row in inner] for key, value in data.items()}
        numbered = all(str(key).isdigit() for key in inner)
        return pd.DataFrame(columns, None if numbered else inner, dtype=object)
    if all(isinstance(one, Mapping) for value in data.values() for one in value.values()):
        if len(data) == 1 and not is_label(next(iter(data))):
            return nested_frame(next(iter(data.values())), source, is_label)
        records = [
            {OUTER_KEY: outer, INNER_KEY: key, **leaf}
            for outer, value in data.items()
            for key, leaf in value.items()
        ]
        return _from_records(records, source)
    labelled = any(is_label(str(key)) for key in inner) and all(map(str.isdigit, data))
    if labelled or _are_row_numbers(list(data)):
        return _from_records(list(data.values()), source)
    return _from_records([{OUTER_KEY: key, **value} for key, value in data.items()], source)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and not is_numeric(value) and not is_failure(value)


def _are_row_numbers(keys: list[Any]) -> bool:
    return {*map(str, keys)} == {*map(str, range(len(keys)))}


def _from_records(records: Any, source: str) -> pd.DataFrame:
    if any(isinstance(value, dict) for record in records for value in record.values()):
        flat = [dict(_leaves(record, (), source)) for record in records]
        paths = dict.fromkeys(path for record in flat for path in record)
        counts = Counter(path[-1] for path in paths)
        names = {path: ".".join(path) if counts[path[-1]] > 1 else path[-1] for path in paths}
        records = [{names[path]: value for path, value in record.items()} for record in flat]
    keys = dict.fromkeys(key for record in records for key in record)
    check_size(source, len(records), len(keys))
    # Inferring types would round long identifiers once one of them is missing.
    return pd.DataFrame(
        {key: pd.Series([record.get(key) for record in records], dtype=object) for key in keys}
    )


def _leaves(
    record: Mapping[Any, Any], path: tuple[str, ...], source: str
) -> Iterator[tuple[tuple[str, ...], Any]]:
    if len(path) > _DEEPEST:
        raise InputError(f"{source} is nested too deeply to be a table. Flatten its records.")
    for key, value in record.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, (*path, str(key)), source)
        else:
            yield (*path, str(key)), value
