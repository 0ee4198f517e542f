"""Numbers as people write them: `1.234,5`, `**71.3%**`, `12 ms ± 300 µs`."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

from benchpost.reading.words.metric import unit_dimension, unit_size

MARKS = (".", ",")
_SPELLING = str.maketrans("−–‐‑－＋．％’\u00a0\u202f\u2009", "-----+.%'   ")
_DECORATION = re.compile(r"\\(?:textbf|mathbf|underline|bf|(?=%))|[{}$`†‡↑↓]")
_PLUS_MINUS = re.compile(r"\+/?-|\\pm")
_NOTE = re.compile(r"(?<=[.,]\d)[¹²³⁰⁴-⁹]+$|(?<=[.,]\d\d)[¹²³⁰⁴-⁹]+$| ?\[\^?\w{1,2}\]$")
# The change from another row, as in `86.1 (+1.5)`.
_CHANGE = re.compile(r"(?<=[\d%*]) ?\([-+]\d[\d.,]*%?\)$")
_NUMBER = r"[-+]?(?:\d+(?:[.,' ]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?"
_LETTERS = r"[^\W\d_¹²³⁰⁴-⁹]+"
_UNIT = rf"[%×]|{_LETTERS}(?:/{_LETTERS})*"
_CELL = re.compile(
    rf"({_NUMBER}) ?({_UNIT})?(?: ?\(?± ?(?![-+])({_NUMBER}) ?({_UNIT})?\)? ?({_UNIT})?)?"
)
_WRITTEN = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other}' ])\d{{3}}(\2\d{{3}})*)([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, other in (MARKS, MARKS[::-1])
}
_LONGEST = 120
_CLOCK = re.compile(r"(?:(\d+)(?:-| days?,? ))?(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_PART = r"(\d+(?:[.,]\d+)?) ?(h|min|ms|m|sec|s)"
_PARTS = re.compile(rf"(?:PT)?(?:{_PART} ?)+", re.IGNORECASE)


@dataclass(frozen=True)
class Notation:
    """What is known of a column beforehand.

    With `outcomes`, it may hold scores that are no numbers: pass and fail, and clock times.
    """

    decimal: str | None = None
    doubts_points: bool = False
    outcomes: bool = False


class Written(NamedTuple):
    """A cell's parts, still as text."""

    number: str
    unit: str
    spread: str
    spread_unit: str


def undecorated(text: str) -> str:
    """Return a cell without bold, LaTeX and footnote marks, and with one spelling of each sign."""
    text = _PLUS_MINUS.sub("±", _DECORATION.sub("", text[: _LONGEST + 1].translate(_SPELLING)))
    return _NOTE.sub("", _CHANGE.sub("", " ".join(text.replace("**", "").strip("*_ ").split())))


def split(text: str) -> Written | None:
    if len(text) > _LONGEST or not (found := _CELL.fullmatch(text)):
        return None
    number, unit, spread, spread_unit, last = (part or "" for part in found.groups())
    return Written(number, unit, spread, spread_unit or last)


def duration(text: str) -> float | None:
    """Return the seconds in `1:05`, `1:02:03` or `1m5.2s`. `5s` is a number with a unit."""
    if clock := _CLOCK.fullmatch(text):
        parts = list(zip(clock.groups("0"), (86400.0, 3600.0, 60.0, 1.0), strict=True))
    elif _PARTS.fullmatch(text):
        found = re.findall(_PART, text.lower())
        parts = [(size, unit_size("min" if unit == "m" else unit)[1]) for size, unit in found]
        parts *= len(parts) > 1 or text.startswith("PT")
    else:
        return None
    return sum(float(size.replace(",", ".")) * unit for size, unit in parts) if parts else None


def value_of(number: str, mark: str) -> float | None:
    """Return the number if it can be written so with this decimal mark."""
    if not _WRITTEN[mark].fullmatch(number):
        return None
    return float(re.sub(rf"[^-+\deE{mark}]", "", number).replace(",", "."))


def evaluate(cell: Written, mark: str) -> tuple[float, str, float] | None:
    """Return the value, its unit, and what follows the ± in that unit, or NaN."""
    value = value_of(cell.number, mark)
    spread = value_of(cell.spread, mark) if cell.spread else nan
    if value is None or spread is None:
        return None
    unit, other = cell.unit, cell.spread_unit
    if other == "%" and unit != "%" and (unit or abs(value) > 100):
        return value, unit, abs(value) * spread / 100
    if not unit or not other:
        return value, unit or other, spread
    if unit_dimension(unit) != unit_dimension(other):
        return None
    return value, unit, spread * unit_size(other)[1] / unit_size(unit)[1]


@dataclass(frozen=True)
class Marking:
    """A column's decimal mark. It leaves the `unclear` numbers open, and infers the `assumed`."""

    mark: str
    unclear: frozenset[str] = frozenset()
    assumed: str | None = None


def decimal_mark(numbers: Collection[str], notation: Notation) -> Marking:
    """Let the numbers that can be read only one way decide for those that can be read two ways."""
    if notation.decimal:
        return Marking(notation.decimal)
    only: dict[str, list[str]] = {mark: [] for mark in MARKS}
    either = []
    for number in numbers:
        point, comma = (value_of(number, mark) for mark in MARKS)
        if (point is None) != (comma is None):
            only["," if point is None else "."].append(number)
        elif point != comma:
            either.append(number)
    mark, other = sorted(MARKS, key=lambda mark: -len(only[mark]))
    if not only[mark]:
        return Marking(".", frozenset(n for n in either if "," in n or notation.doubts_points))
    grouped = [number for number in either if other in number]
    shown = any(other in number for number in only[mark])
    return Marking(mark, frozenset(only[other]), grouped[0] if grouped and not shown else None)
