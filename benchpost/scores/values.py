"""A column's cells as labels or as numbers."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchpost.arrays import Floats, Ints, Mask, group_rows

_BLANKS = {"", "na", "n/a", "nan", "null", "none", "<na>"}
_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\W\d_][\w/]*)")


def to_labels(column: pd.Series) -> pd.Categorical:
    """Return the cells as stripped text, in sorted categories. A blank cell has code -1."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, distinct = pd.factorize(column)
    return _from_codes(codes, [_label(value) for value in distinct.tolist()])


def _label(value: object) -> str:
    # One blank cell turns a data frame's whole numbers into floats.
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return f"{value:.0f}" if whole else str(value).strip()


def _from_codes(codes: Ints, texts: list[str]) -> pd.Categorical:
    used = np.zeros(len(texts) + 1, dtype=bool)
    used[codes] = True
    levels = sorted({text for text, seen in zip(texts, used, strict=False) if seen} - {""})
    number = {level: at for at, level in enumerate(levels)}
    recode = np.array([*(number.get(text, -1) for text in texts), -1], dtype=np.int32)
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
    """A parsed column. `values` is NaN where a cell is blank, marked as missing or `invalid`."""

    values: Floats
    invalid: Mask
    units: pd.Categorical | None = None


def to_numbers(column: pd.Series, missing: Collection[str] = ()) -> Numbers:
    """Parse plain numbers and numbers with a unit (`12 ms`). Infinity is invalid."""
    marked = [number for number, _ in map(_parse, missing) if number is not None]
    if pd.api.types.is_numeric_dtype(column.dtype):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        invalid, units = np.zeros(len(values), dtype=bool), None
    else:
        labels = to_labels(column)
        parsed = [(np.nan, "") if text in missing else _parse(text) for text in labels.categories]
        parsed.append((np.nan, ""))
        invalid = np.array([number is None for number, _ in parsed])[labels.codes]
        values = np.array([number for number, _ in parsed], dtype=float)[labels.codes]
        names = [unit for _, unit in parsed]
        units = _from_codes(labels.codes, names[:-1]) if any(names) else None
    if marked:
        values = np.where(np.isin(values, marked), np.nan, values)
    return Numbers(values, invalid | np.isinf(values), units)


def _parse(text: str) -> tuple[float | None, str]:
    lower = text.lower()
    if lower in _BLANKS:
        return np.nan, ""
    if lower in ("true", "false"):
        return float(lower == "true"), ""
    try:
        return (None if "_" in text else float(text)), ""
    except ValueError:
        found = _NUMBER_AND_UNIT.fullmatch(text)
        return (float(found[1]), found[2]) if found else (None, "")
