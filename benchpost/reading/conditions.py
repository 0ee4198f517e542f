"""Keep the rows that meet the user's conditions, such as `batch=32` or `size>=100`."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Mask
from benchpost.basics.errors import InputError, unknown
from benchpost.basics.wording import listing, quote
from benchpost.reading.formats import Input, Table
from benchpost.reading.words.columns import find_column
from benchpost.reading.words.values import to_labels, to_numbers

Conditions = dict[tuple[str, str], list[str]]
"""The values that go with each column and operator."""

_CONDITION = re.compile(r"(.+?)(==|!=|<>|<=|>=|=|<|>)(.*)", re.DOTALL)
_SPELLINGS = {"==": "=", "<>": "!="}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def parse_conditions(where: Mapping[str, list[str]] | Sequence[str]) -> Conditions:
    if isinstance(where, Mapping):
        return {(column, "="): values for column, values in where.items()}
    conditions: Conditions = {}
    for text in filter(None, where):
        if not (found := _CONDITION.fullmatch(text)):
            raise InputError(
                f"--where takes a condition such as batch=32, not {quote(text)}.\n"
                "The comparisons are =, !=, <, <=, > and >=."
            )
        column, sign, value = (part.strip() for part in found.groups())
        conditions.setdefault((column, _SPELLINGS.get(sign, sign)), []).append(value)
    return conditions


def matching(inputs: list[Input], conditions: Conditions) -> list[Input]:
    """Several values of `=` are alternatives. A value need be in only one of the sources."""
    tables = [one.table for one in inputs]
    kept = [np.ones(len(table.frame), dtype=bool) for table in tables]
    sources = listing([table.source for table in tables], 3)
    for (name, sign), values in conditions.items():
        columns = [t.frame[find_column(name, [*t.frame], t.source)] for t in tables]
        if sign in _ORDER:
            for rows, table, column in zip(kept, tables, columns, strict=True):
                rows &= _in_order(table, column, sign, values, rows)
            continue
        labels = [to_labels(column) for column in columns]
        known = sorted({value for found in labels for value in found.categories})
        for value in values:
            if value not in known:
                raise unknown(f"{name} value", value, known, sources)
        for rows, found in zip(kept, labels, strict=True):
            rows &= found.isin(values) == (sign == "=")
    if not conditions:
        return inputs
    if not any(rows.any() for rows in kept):
        raise InputError(f"{sources}: no row meets every --where.\nLoosen one, or leave it out.")
    return [
        replace(one, table=replace(one.table, frame=one.table.frame[rows]))
        for one, rows in zip(inputs, kept, strict=True)
        if rows.any()
    ]


def _in_order(table: Table, column: pd.Series, sign: str, values: list[str], rows: Mask) -> Mask:
    numbers, limits = to_numbers(column), to_numbers(pd.Series(values))
    if limits.units is not None or not np.isfinite(limits.values).all():
        raise InputError(
            f"--where {column.name}{sign} takes a plain number, not {listing(map(quote, values))}."
            "\nFor text, use = or !=."
        )
    bad = np.isnan(numbers.values) if numbers.units is None else numbers.units.codes >= 0
    if (bad := bad & rows).any():
        row = int(np.argmax(bad))
        raise InputError(
            f"{table.source}, {table.position} {column.index[row]}: {column.name} is not a plain "
            f"number, so --where cannot tell whether it is {sign} {values[0]}.\nFill it in, or "
            "choose its values with = or !=."
        )
    return _ORDER[sign](numbers.values[:, None], limits.values).all(axis=1)
