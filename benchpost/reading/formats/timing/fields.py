"""The values in a tool's JSON. One of the wrong type raises, which marks the file as damaged."""

import math
from collections.abc import Callable
from typing import Any

from benchpost.reading.formats.files import File


def reports(file: File, key: str, is_report: Callable[[Any], bool]) -> list[Any]:
    """Return a tool's reports: one, or several that were appended. Another file has none."""
    # Looking for the key first spares parsing a large file of another kind.
    if f'"{key}"' not in file.start or not file.documents or not is_report(file.documents[0]):
        return []
    if not all(map(is_report, file.documents)):
        raise ValueError("other JSON follows the report")
    return file.documents


def has(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def starts_with(entries: Any, *keys: str) -> bool:
    """Tell whether `entries` is a list whose first entry has these keys."""
    return isinstance(entries, list) and bool(entries) and has(entries[0], *keys)


def listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError(f"{value!r:.40} is not a list")
    return value


def name_of(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise TypeError(f"{value!r:.40} is not a name")
    return value.strip()


def number(value: Any) -> float:
    """Return a finite number, or NaN for any of the ways to write that there is none."""
    if value is None or value in ("NaN", "+INF", "-INF"):
        return math.nan
    if not is_number(value):
        raise TypeError(f"{value!r:.40} is not a number")
    return float(value) if math.isfinite(value) else math.nan


def stamp(value: Any) -> str | None:
    """Return a date or a commit. Only a history needs it, so an odd one spoils no file."""
    return value.strip() or None if isinstance(value, str) else None


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def standard_error(sd: Any, count: float) -> float:
    return abs(number(sd)) / math.sqrt(count) if count > 1 else math.nan
