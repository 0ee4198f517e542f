"""Choose the reader for whatever the user passed as data."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from benchpost.errors import InputError, check_choice, quote
from benchpost.readers.delimited import read_csv
from benchpost.readers.table import MAX_ROWS, IsLabel, Table

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Data: TypeAlias = Source | Sequence[Source]

EXAMPLES = ("sorting", "retrieval")


def example_path(name: str) -> Path:
    check_choice("example", name, EXAMPLES)
    return Path(__file__).parent.parent / "examples" / f"{name}.csv"


def read_tables(data: Data, is_label: IsLabel) -> list[Table]:
    sources: list[object] = list(data) if isinstance(data, list | tuple) else [data]
    if not sources:
        raise InputError("No data given. Pass a CSV file or a data frame.")
    tables = []
    for number, source in enumerate(sources, start=1):
        if isinstance(source, pd.DataFrame):
            table = _read_frame(source, f"data frame {number}" if sources[1:] else "data frame")
        elif isinstance(source, str | os.PathLike):
            table = _read_file(Path(source), is_label)
        else:
            raise InputError(
                f"Cannot read a {type(source).__name__}. Pass a path, a list of paths or a "
                "pandas data frame."
            )
        tables.append(table)
        if sum(len(table.frame) for table in tables) > MAX_ROWS:
            raise InputError(
                f"{table.source}: more than {MAX_ROWS:,} rows. Average the replicates of each "
                "cell first, and give the standard error in an `se` column."
            )
    return tables


def _read_file(path: Path, is_label: IsLabel) -> Table:
    try:
        return read_csv(path, is_label)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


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
