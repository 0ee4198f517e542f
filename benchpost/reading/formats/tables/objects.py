"""Tables that are already in memory, and JSON, which decodes to the same."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.tables.frames import read_frame
from benchpost.reading.formats.tables.grid import check_size, read_grid
from benchpost.reading.formats.tables.marks import Cell
from benchpost.reading.formats.tables.nested import nested_frame


def read_object(data: object, source: str, request: Request) -> Table:
    library = type(data).__module__.partition(".")[0]
    if isinstance(data, pd.Series):
        data = data.to_frame("score" if data.name is None else data.name)
    elif library == "xarray" and hasattr(data, "to_dataframe"):
        data = _from_xarray(data, source)
    elif library in ("polars", "pyarrow") and hasattr(type(data), "columns"):
        data = _from_arrow(data)
    if isinstance(data, pd.DataFrame):
        return read_frame(data, source, request)
    if isinstance(data, Mapping | list | tuple):
        return _read_nested(data, source, request, first=0)
    raise InputError(
        f"Cannot read a {type(data).__name__}. Pass a path, a list of paths, a data frame, an "
        "xarray object or a list of records."
    )


def read_json(file: File, request: Request) -> Table | None:
    if not (documents := file.documents):
        return None
    if not documents[1:]:
        return _read_nested(documents[0], file.name, request, first=1)
    if all(isinstance(one, list) and one and isinstance(one[0], dict) for one in documents):
        documents = [record for one in documents for record in one]
    table = _read_nested(documents, file.name, request, first=1)
    lines = [
        at
        for at, line in enumerate(file.text.split("\n"), start=1)
        if line.lstrip().startswith("{")
    ]
    if len(lines) != len(table.frame):
        return table
    return replace(table, frame=table.frame.set_axis(lines), position="line")


def _read_nested(data: Any, source: str, request: Request, first: int) -> Table:
    if isinstance(data, list | tuple) and all(isinstance(row, list | tuple) for row in data):
        if data and not any(isinstance(cell, str) and request.is_label(cell) for cell in data[0]):
            raise InputError(
                f"{source} is a list of rows that does not start with a header.\nPut the "
                'columns\' names first, such as ["method", "workload", "score"].'
            )
        rows = ((at, [*map(_cell, row)]) for at, row in enumerate(data, first))
        return read_grid(rows, source, "row", request)
    return read_frame(
        nested_frame(data, source, request.is_label), source, request, first, "record"
    )


def _cell(value: Any) -> Cell:
    return value if type(value) is float else "" if value is None else str(value).strip()


def _from_arrow(data: Any) -> pd.DataFrame:
    return (data.collect() if hasattr(data, "collect") else data).to_pandas()


def _from_xarray(data: Any, source: str) -> pd.DataFrame:
    if not hasattr(data, "data_vars"):
        data = data.to_dataset(name="score" if data.name is None else data.name)
    check_size(source, math.prod(data.sizes.values()), len(data.variables))
    frame = (data if data.sizes else data.expand_dims("replicate")).to_dataframe()
    units = {variable.attrs.get("units") for variable in data.data_vars.values()}
    if len(units) == 1 and None not in units and "unit" not in frame:
        frame["unit"] = str(units.pop())
    return frame
