"""Read a TOML file that a user wrote, with errors that name the place."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchpost.basics.errors import InputError, check_choice
from benchpost.files.decoding import decode
from benchpost.files.storage import note_input

_MAX_BYTES = 1_000_000


def read_text(path: Path) -> str:
    note_input(path)
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > _MAX_BYTES:
        raise InputError(f"{path} is over 1 MB, so it is not a settings file. Check the path.")
    return decode(content, str(path))


def load(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from None


def parse(text: str, source: str, newest_format: int) -> dict[str, Any]:
    """Return the document without its `format` key, having checked that."""
    return parse_with_format(text, source, newest_format)[0]


def parse_with_format(text: str, source: str, newest_format: int) -> tuple[dict[str, Any], int]:
    """Return the document and its format, which is 1 if it names none."""
    document = load(text, source)
    version = document.pop("format", 1)
    if version not in range(1, newest_format + 1):
        raise InputError(
            f"{source} has format {version!r}, and this benchpost reads up to format "
            f"{newest_format}. Upgrade benchpost."
        )
    return document, int(version)


def check_table(value: object, keys: Sequence[str] | None, place: str) -> dict[str, Any]:
    """Return `value` if it is a table with no key outside `keys`."""
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a table of keys and values, not {value!r}.")
    for key in value if keys is not None else ():
        check_choice("key", key, keys or (), place)
    return value


def check_tables(value: object, place: str) -> list[object]:
    """Return the entries of `[[name]]`, or the one of `[name]`."""
    if not isinstance(value, list | dict):
        raise InputError(f"{place}: expected a table of keys and values, not {value!r}.")
    return value if isinstance(value, list) else [value]


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put `place` in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
