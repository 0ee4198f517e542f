"""Find the reader of a file, by its content."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pandas as pd

from benchpost.errors import InputError
from benchpost.reading.formats import evaluation, tables, timing
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.storage import note_input

OwnReader = Callable[[Path], Any]
_registered: dict[str, OwnReader] = {}
# What a reader raises when a file has a format's marks but not its structure.
_MALFORMED = (AttributeError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError)


def register_reader(name: str, reader: OwnReader) -> None:
    """Teach benchpost a format of your own. It is tried before the built-in ones.

    Parameters
    ----------
    name
        The format's name. Registering it again replaces the reader.
    reader
        A function from a file's path to a data frame, or to None if the file is not in its format.
    """
    if not callable(reader):
        raise InputError(f"A reader is a function of a file's path, not {reader!r}.")
    _registered[name] = reader


@cache
def _installed() -> dict[str, OwnReader]:
    return {entry.name: entry.load() for entry in entry_points(group="benchpost.readers")}


def read_file(path: Path, request: Request) -> Table:
    try:
        if path.is_file():
            note_input(path)
            for reader in (_installed() | _registered).values():
                if isinstance(found := reader(path), pd.DataFrame):
                    return tables.read_object(found, str(path), request)
            return _read_known(File.of(path), request)
        if path not in request.held:
            request.held[path] = File.of(path)
        return _read_known(request.held[path], request)
    except OSError as error:
        raise _unreadable(path, error) from None


def opened(path: Path) -> File:
    try:
        return File.of(path)
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.")


@contextmanager
def reading_as(kind: str, name: str) -> Iterator[None]:
    """Turn a reader's stumble over a damaged file into an error that names the file."""
    try:
        yield
    except InputError:
        raise
    except _MALFORMED as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(
            f"{name} looks like {kind}, but cannot be read as that ({fault}).\n"
            "If it was edited or cut short, write it again."
        ) from error


def _read_known(file: File, request: Request) -> Table:
    if not (file.start or file.head).strip():
        raise InputError(
            f"{file.name} is empty. Check that the benchmark ran. A table needs a header such as "
            "method,workload,hardware,score and one row for each measurement."
        )
    if file.head.startswith(b"\x89HDF"):
        raise InputError(
            f"{file.name} is a netCDF file, not a table of results.\nOpen a saved fit with "
            "benchpost.load in Python, or pass it to benchpost plan."
        )
    for name, reader in (timing.READERS | evaluation.READERS | tables.READERS).items():
        with reading_as(name, file.name):
            if (table := reader(file, request)) is not None:
                return table
    raise InputError(
        f"{file.name} is not in a format that benchpost reads.\nSave the results as a CSV file "
        "with the columns method, workload and score."
    )
