"""Find the reader of a file, by its content."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.files.storage import note_input
from benchpost.reading.formats import evaluation, tables, timing
from benchpost.reading.formats.buffers import is_stream, pasted_file, stream_file
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Reader, Request, Table

OwnReader = Callable[[Path], Any]
_TOOLS = timing.READERS | evaluation.READERS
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
            return _read_own(path, request) or _read_known(File.of(path), request)
        if path not in request.held:
            request.held[path] = File.of(path)
        return _read_known(request.held[path], request)
    except OSError as error:
        raise _unreadable(path, error) from None


def read_tool_file(path: Path, request: Request) -> Table | None:
    """Return None for a file that no tool wrote, and leave its faults to `read_file`."""
    try:
        if not path.is_file():
            return None
        if table := _read_own(path, request):
            return table
        file = File.of(path)
        try:
            _ = file.documents
        except InputError:
            return None
        return _first_table(_TOOLS, file, request)
    except OSError as error:
        raise _unreadable(path, error) from None


def read_unnamed(source: Any, name: str, request: Request) -> Table:
    """Read a source that is no path. `name` is what errors call it."""
    if isinstance(source, str):
        return _read_known(pasted_file(source, name), request)
    if not is_stream(source):
        return tables.read_object(source, name, request)
    if id(source) not in request.held:
        request.held[id(source)] = stream_file(source, name)
    file = request.held[id(source)]
    try:
        return (file.path and _read_own(file.path, request)) or _read_known(file, request)
    except OSError as error:
        raise _unreadable(file.name, error) from None


def _read_own(path: Path, request: Request) -> Table | None:
    note_input(path)
    for reader in (_installed() | _registered).values():
        if isinstance(found := reader(path), pd.DataFrame):
            return tables.read_object(found, str(path), request)
    return None


def opened(path: Path) -> File:
    try:
        return File.of(path)
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path | str, error: OSError) -> InputError:
    name = str(path) if str(path).isprintable() else repr(str(path))
    name = name if len(name) <= 300 else f"{name[:100]}..."
    return InputError(f"Cannot read {name}: {error.strerror or error}. Check the path.")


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
    if table := _first_table(_TOOLS | tables.READERS, file, request):
        return table
    raise InputError(
        f"{file.name} is not in a format that benchpost reads.\nSave the results as a CSV file "
        "with the columns method, workload and score."
    )


def _first_table(readers: dict[str, Reader], file: File, request: Request) -> Table | None:
    for name, reader in readers.items():
        with reading_as(name, file.name):
            if (table := reader(file, request)) is not None:
                return table
    return None
