"""Tables that are already in memory."""

import numpy as np
import pandas as pd

from benchpost.errors import InputError, quote
from benchpost.readers.table import Request, Table


def read_object(data: object, source: str, request: Request) -> Table:
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            f"Cannot read a {type(data).__name__}. Pass a path, a list of paths or a data frame."
        )
    return _read_frame(data, source)


def _read_frame(frame: pd.DataFrame, source: str) -> Table:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(level=named) if named else frame
    names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    frame = frame.reset_index(drop=True).set_axis([name.strip() for name in names], axis=1)
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{source}: column {quote(name)} appears twice. Rename one.")
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        if pd.api.types.infer_dtype(frame[name]).startswith("mixed"):
            frame[name] = frame[name].map(str, na_action="ignore")  # lists cannot be hashed
    return Table(frame, source, position="row")
