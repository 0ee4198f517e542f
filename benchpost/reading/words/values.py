"""A column's cells as labels or as numbers."""

import datetime
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from benchpost.basics.arrays import Floats, Ints, Mask, group_rows
from benchpost.reading.formats.tables.marks import is_failure
from benchpost.reading.words.notation import (
    Notation,
    decimal_mark,
    duration,
    evaluate,
    split,
    undecorated,
)

_PASSES = set("pass passed ok success correct yes solved ✓ ✔ ✅".split())
_FAILS = set("fail failed failure incorrect wrong no unsolved ✗ ✘ ❌".split())
_PLAIN = Notation()
_MANY_LABELS = 20_000


def to_labels(column: pd.Series) -> pd.Categorical:
    """Return the cells as stripped text, in sorted categories. A blank cell has code -1."""
    cells = column.array
    many = isinstance(cells, pd.Categorical) and _MANY_LABELS < len(cells.categories) <= len(cells)
    if many and (labels := _many_plain_labels(cells)) is not None:
        return labels
    codes, distinct = _distinct(column)
    texts = [v.strip() if type(v) is str and v.isascii() else _label(v) for v in distinct]
    return _from_codes(codes, texts)


def _many_plain_labels(cells: pd.Categorical) -> pd.Categorical | None:
    """Sort categories that need no cleaning, without a loop over a million identifiers."""
    if cells.categories.inferred_type != "string":
        return None
    texts = pa.array(cells.categories, pa.large_string())
    plain = compute.match_substring_regex(texts, r"^[!-~]([ -~]*[!-~])?$")
    used = np.zeros(len(texts) + 1, dtype=bool)
    used[cells.codes] = True
    if not (compute.all(plain).as_py() and used[:-1].all()):
        return None
    order = compute.sort_indices(texts).to_numpy().astype(np.int64)
    recode = np.full(len(order) + 1, -1, dtype=np.int32)
    recode[order] = np.arange(len(order))
    levels = pd.Index(texts.take(order).to_numpy(zero_copy_only=False), dtype=object)
    return pd.Categorical.from_codes(recode[cells.codes], levels, validate=False)


def _distinct(column: pd.Series) -> tuple[Ints, list[Any]]:
    cells = column.array
    if isinstance(cells, pd.Categorical) and len(cells.categories) <= len(cells):
        return cells.codes, cells.categories.to_numpy(object).tolist()
    codes, distinct = pd.factorize(column)
    return codes, distinct.tolist()


def _label(value: object) -> str:
    # One blank cell turns a data frame's whole numbers into floats.
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return f"{value:.0f}"
    text = (value if isinstance(value, bytes) else str(value).encode(errors="replace")).decode(
        errors="replace"
    )
    # macOS writes é as two characters, and it must match the é of other systems.
    return unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b")


def _from_codes(codes: Ints, texts: list[str]) -> pd.Categorical:
    used = np.zeros(len(texts) + 1, dtype=bool)
    used[codes] = True
    if not used[:-1].all():
        texts = [text if seen else "" for text, seen in zip(texts, used.tolist(), strict=False)]
    levels = sorted(set(texts) - {""})
    number = {level: at for at, level in enumerate(levels)}
    recode = np.array(
        [*(number.get(text, -1) for text in texts), -1], np.min_scalar_type(-len(levels) - 2)
    )
    return pd.Categorical.from_codes(recode[codes], pd.Index(levels, dtype=object), validate=False)


def join_labels(parts: list[pd.Categorical]) -> pd.Categorical:
    """Return one label for each combination, as in `a | b`. It is blank if every part is."""
    if len(parts) == 1:
        return parts[0]
    group, member = group_rows([part.codes.astype(np.int64) + 1 for part in parts], len(parts[0]))
    columns = [np.append(part.categories.to_numpy(), "")[part.codes[member]] for part in parts]
    texts = [" | ".join(row) if any(row) else "" for row in zip(*columns, strict=True)]
    return _from_codes(group, texts)


@dataclass(frozen=True)
class Numbers:
    """A parsed column. `values` is NaN where a cell is blank, a failed run or `invalid`.

    `spreads` follow a ±. `unclear` marks the invalid cells that a decimal mark would settle, and
    `assumed` is a number whose separator was taken for one of thousands. `marked` holds those of
    the user's marks of a failed run that occur.
    """

    values: Floats
    invalid: Mask
    units: pd.Categorical | None = None
    spreads: Floats | None = None
    unclear: Mask | None = None
    assumed: str | None = None
    marked: frozenset[str] = frozenset()


def to_numbers(
    column: pd.Series, missing: Collection[str] = (), notation: Notation = _PLAIN
) -> Numbers:
    """Parse numbers as people write them, with any unit (`12 ms`). Infinity is invalid."""
    if column.dtype.kind in "biuf":
        values = column.to_numpy(dtype=float, na_value=np.nan)
        numbers = Numbers(values, np.zeros(len(values), dtype=bool))
    elif column.dtype.kind == "m":
        values = column.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
        seconds = _from_codes(np.zeros(len(values), dtype=int), ["s"])
        numbers = Numbers(values, np.zeros(len(values), dtype=bool), seconds)
    else:
        numbers = _parse_cells(*_distinct(column), missing, notation)
    values, marked = numbers.values, numbers.marked
    for mark in missing:
        if (number := _float(mark)) is not None:
            hit = np.isnan(numbers.values) if np.isnan(number) else values == number
            values, marked = (
                np.where(hit, np.nan, values),
                marked | ({mark} if hit.any() else set()),
            )
    return replace(
        numbers, values=values, invalid=numbers.invalid | np.isinf(values), marked=marked
    )


def _float(value: Any) -> float | None:
    try:
        return None if isinstance(value, str) and "_" in value else float(value)
    except OverflowError:
        return np.inf
    except ValueError:
        return None


def _parse_cells(
    codes: Ints, cells: list[Any], missing: Collection[str], notation: Notation
) -> Numbers:
    size = len(cells) + 1
    values, spreads = np.full(size, np.nan), np.full(size, np.nan)
    invalid, unclear, units = np.zeros(size, bool), np.zeros(size, bool), [""] * len(cells)
    # Rows that were filtered out must not decide how the others are read.
    used = np.flatnonzero(np.bincount(codes.astype(np.int64) + 1, minlength=size)[1:]).tolist()
    commas = any(type(cells[at]) is str and "," in cells[at] for at in used)
    points = notation.decimal == "." or not (notation.decimal or notation.doubts_points or commas)
    texts, marked = {}, set()
    for at in used:
        cell = cells[at]
        if isinstance(cell, datetime.timedelta):
            values[at], units[at] = cell.total_seconds(), "s"
        elif (
            points if isinstance(cell, str) else isinstance(cell, Real | Decimal | np.bool_)
        ) and (value := _float(cell)) is not None:
            values[at] = value
        elif (text := _label(cell)) not in missing:
            texts[at] = undecorated(text)
            if notation.outcomes and (seconds := duration(texts[at])) is not None:
                values[at], units[at] = seconds, "s"
                del texts[at]
        else:
            marked.add(text)
    written = {at: parts for at, text in texts.items() if (parts := split(text))}
    numbers = [number for one in written.values() for number in (one.number, one.spread) if number]
    marking = decimal_mark(numbers, Notation(".") if points else notation)
    for at, parts in written.items():
        unclear[at] = parts.number in marking.unclear or parts.spread in marking.unclear
        if unclear[at] or (found := evaluate(parts, marking.mark)) is None:
            invalid[at] = True
        else:
            values[at], units[at], spreads[at] = found
    words = {at: text.lower() for at, text in texts.items() if at not in written}
    _read_words(words, values, invalid, notation.outcomes)
    return Numbers(
        values[codes],
        invalid[codes],
        _from_codes(codes, units) if any(units) else None,
        None if np.isnan(spreads).all() else spreads[codes],
        unclear[codes] if unclear.any() else None,
        marking.assumed,
        frozenset(marked),
    )


def _read_words(words: dict[int, str], values: Floats, invalid: Mask, outcomes: bool) -> None:
    """Fill in the cells that hold a word: a truth value, an outcome or a failed run."""
    known = {"true": 1.0, "false": 0.0}
    numbers = values[~np.isnan(values)]
    binary = outcomes and bool(np.isin(numbers, (0, 1)).all())
    if binary and not _PASSES.isdisjoint(words.values()):
        known |= dict.fromkeys(_PASSES, 1.0) | dict.fromkeys(_FAILS, 0.0)
    # Among ones and zeros, "fail" may be a wrong answer or a crash, so the user must say.
    doubtful = binary and (len(numbers) > 0 or not known.keys().isdisjoint(words.values()))
    for at, word in words.items():
        if word in known:
            values[at] = known[word]
        elif word.lstrip("+-") in ("inf", "infinity", "∞"):
            values[at] = -np.inf if word.startswith("-") else np.inf
        else:
            invalid[at] = not is_failure(word) or (doubtful and word in _FAILS)


def sample_numbers(
    column: pd.Series, outcomes: bool = False, missing: Collection[str] = ()
) -> tuple[Floats, int]:
    """Return the numbers in the first rows, with 0.5 for an unclear one, and how much is text."""
    cells = with_lists_opened(column.iloc[:2000])
    numbers = to_numbers(cells, missing, Notation(outcomes=outcomes))
    unclear = 0 if numbers.unclear is None else int(numbers.unclear.sum())
    values = np.r_[numbers.values[np.isfinite(numbers.values)], np.full(unclear, 0.5)]
    return values, int((numbers.invalid & ~np.isinf(numbers.values)).sum()) - unclear


def has_lists(column: pd.Series) -> bool:
    return column.dtype == object and any(type(cell) is tuple for cell in column.to_numpy())


def with_lists_opened(column: pd.Series) -> pd.Series:
    return column.explode() if has_lists(column) else column
