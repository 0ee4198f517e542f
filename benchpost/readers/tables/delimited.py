"""CSV files."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import pandas as pd

from benchpost.errors import InputError, quote
from benchpost.readers.files import File
from benchpost.readers.table import MAX_ROWS, Request, Table

_SAMPLE_ROWS = 2000


def read_csv(file: File, request: Request) -> Table:
    path, is_label = Path(file.name), request.is_label
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            header, *sample = list(islice(csv.reader(stream), _SAMPLE_ROWS)) or [[]]
        names = _column_names(header, path)
        _check_widths(sample, len(names), path)
        measured = _measured_columns(names, sample, is_label)
        try:
            frame = _parse(path, names, measured)
        except ValueError:
            # Some value is not a number: keep the text, so that the error can quote it.
            frame = _parse(path, names, [])
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as a UTF-8 CSV file.") from None
    except (csv.Error, pd.errors.ParserError) as error:
        raise _malformed(path, str(error)) from None
    frame.index += 2
    return Table(frame, str(path))


def _column_names(header: list[str], path: Path) -> list[str]:
    names = [name.strip() or f"column {at + 1}" for at, name in enumerate(header)]
    if not names:
        raise InputError(
            f"{path} is empty or starts with a blank line. It needs a header such as "
            "method,workload,hardware,score and one row for each measurement."
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path}, line 1: column {quote(name)} appears twice. Rename one.")
    return names


def _check_widths(sample: list[list[str]], width: int, path: Path) -> None:
    for line, row in enumerate(sample, start=2):
        if len(row) > width:
            raise _malformed(path, f"Expected {width} fields in line {line}, saw {len(row)}")


def _measured_columns(
    names: list[str], sample: list[list[str]], is_label: Callable[[str], bool]
) -> list[str]:
    """Return the columns of many distinct numbers, which are slow to hold as text."""
    measured = []
    for at, name in enumerate(names):
        values = {row[at] for row in sample if at < len(row)} - {""}
        if len(values) > _SAMPLE_ROWS // 4 and not is_label(name):
            numbers = pd.to_numeric(pd.Series(list(values)), errors="coerce")
            measured += [name] * bool(numbers.notna().all())
    return measured


def _parse(path: Path, names: list[str], measured: list[str]) -> pd.DataFrame:
    return pd.read_csv(
        path,
        header=0,
        names=names,
        dtype={name: float if name in measured else "category" for name in names},
        encoding="utf-8-sig",
        compression=None,
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        nrows=MAX_ROWS + 1,
    )


def _malformed(path: Path, detail: str) -> InputError:
    if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", detail):
        expected, line, seen = found.groups()
        return InputError(
            f"{path}, line {line}: {seen} fields, but the header has {expected}.\n"
            "Put quotes around values that contain a comma."
        )
    return InputError(f"{path} is not a readable CSV file: {detail.strip()}")
