"""A pandas data frame, whatever it came from, to a table."""

from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.tables.grid import check_size, without_padding


def read_frame(
    frame: pd.DataFrame, source: str, request: Request, first: int = 0, position: str = "row"
) -> Table:
    """Number the rows from `first`. A cell that lists numbers becomes a tuple of them."""
    check_size(source, *frame.shape)
    frame = _unpivoted(frame, request)
    names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    frame = frame.set_axis([name.strip() for name in names], axis=1)
    frame = _with_index(frame, request)
    frame.index = pd.RangeIndex(first, first + len(frame))
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{source}: column {quote(name)} appears twice. Rename one.")
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        if pd.api.types.infer_dtype(frame[name]).startswith(("mixed", "unknown", "integer")):
            frame[name] = pd.Series([*map(_hashable, frame[name])], frame.index, object)
    return Table(without_padding(frame, request.is_label), source, position)


def _unpivoted(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Undo `pivot`, which leaves the name of what the columns are."""
    across = frame.columns.name
    if (
        not isinstance(across, str)
        or not request.is_label(across)
        or across in frame.index.names
        or None in frame.index.names
        or {*request.options} & {"score", "gap", "wide"}
        or not all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
    ):
        return frame
    return frame.melt(value_name="score", ignore_index=False)


def _with_index(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Make columns of the index, unless it only numbers the rows."""
    index = frame.index
    if named := [name for name in index.names if name is not None and name not in frame.columns]:
        return frame.reset_index(level=named).rename(columns=str)
    spare = pd.api.types.is_numeric_dtype(index.dtype) or any(index.names) or "index" in frame
    if spare or any(map(request.is_label, frame.columns)):
        return frame
    labels = [" | ".join(map(str, one)) if isinstance(one, tuple) else one for one in index]
    return frame.assign(index=labels)[["index", *frame.columns.unique()]]


def _hashable(cell: object) -> object:
    # pandas 2 overflows on an integer that no float can hold.
    if isinstance(cell, int) and cell.bit_length() > 1023:
        return Decimal(cell)
    if pd.api.types.is_scalar(cell):
        return cell
    if isinstance(cell, list | tuple | np.ndarray) and getattr(cell, "ndim", 1) == 1:
        numbers = [isinstance(one, Real) for one in cell]
        if any(numbers) and all(map(pd.api.types.is_scalar, cell)):
            return tuple(cell.tolist() if isinstance(cell, np.ndarray) else map(_hashable, cell))
    return str(cell)
