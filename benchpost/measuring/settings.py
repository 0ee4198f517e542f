"""Notice settings, in columns that the analysis does not use, that make a comparison unfair."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchpost.arrays import Ints, Mask, group_rows
from benchpost.caveats import Caveat
from benchpost.errors import count_of, listing
from benchpost.measuring.cells import Cells
from benchpost.measuring.pair import Pair
from benchpost.reading.readings import as_flags
from benchpost.reading.words.columns import HEADINGS
from benchpost.reading.words.headings import is_record
from benchpost.reading.words.metric import Metric
from benchpost.reading.words.values import to_labels, to_numbers

_MOST_NUMERIC_LEVELS = 64


def setting_caveats(pair: Pair, cells: Cells, used: Sequence[str]) -> list[Caveat]:
    in_roles = {name for found in pair.scores.columns.values() for name in found}
    # Items may differ in their own properties; only one item's rows must agree.
    unit, _ = group_rows(
        [cells.cell, *([] if cells.item is None else [cells.item])], len(cells.cell)
    )
    caveats = []
    for name, column in pair.scores._others.items():
        if name in used or name in in_roles or not (pair.scores._tool or _is_setting(name, column)):
            continue
        labels = to_labels(column)
        if len(labels.categories) > 1 and not _restates_method(pair, labels):
            caveats += _differences(pair, name, labels, unit)
    return caveats


def _is_setting(name: str, column: pd.Series) -> bool:
    if is_record(name):
        return False
    distinct = pd.Series(column.dropna().unique())
    numbers = to_numbers(distinct.iloc[:100])
    if numbers.invalid.any():
        return True
    if Metric.infer(name).quantity is not None:
        return False
    whole = bool(np.all(np.nan_to_num(numbers.values) % 1 == 0))
    return len(distinct) <= (_MOST_NUMERIC_LEVELS if whole else min(8, len(column) // 2))


def _restates_method(pair: Pair, labels: pd.Categorical) -> bool:
    """Tell whether the column only spells out part of each method's name."""
    if pair.side is None or len(labels.categories) != 2:
        return False
    for side, name in enumerate(pair.names):
        codes = labels.codes[pair.side == side]
        if not codes.min() == codes.max() >= 0:
            return False
        value = labels.categories[codes[0]].lower()
        # A short number is in many a name by accident.
        whole = re.search(rf"(?<![a-z\d]){re.escape(value)}(?![a-z\d])", name.lower())
        if not whole or (value.isdigit() and (len(value) < 3 or pair.scores._tool)):
            return False
    return True


def _differences(pair: Pair, name: str, labels: pd.Categorical, unit: Ints) -> list[Caveat]:
    side = np.zeros(len(unit), dtype=np.int8) if pair.side is None else pair.side
    known = labels.codes >= 0
    unit, side, codes = unit[known], side[known], labels.codes[known]
    _, member = group_rows([unit, side, codes], len(unit))
    unit, side, codes = unit[member], side[member], codes[member]
    counts = np.zeros((2, int(unit.max()) + 1), dtype=np.int64)
    np.add.at(counts, (side, unit), 1)
    union = np.bincount(unit[group_rows([unit, codes], len(unit))[1]])

    def values(where: Mask, sides: tuple[int, ...]) -> str:
        shown = np.unique(codes[(unit == np.argmax(where)) & np.isin(side, sides)])
        return listing(labels.categories[shown], 4)

    # A second --workload replaces the table's own, so the advice names them all.
    workload = [*pair.scores.columns.get("workload", ()), name]
    apart = f"tell them apart with {as_flags({'workload': workload})}"
    apart = f"put {name} in the workloads' names" if HEADINGS in workload else apart
    caveats = []
    if (mixed := counts.max(axis=0) > 1).any():
        message = (
            f"{name} varies within {count_of(int(mixed.sum()), 'cell')} (such as "
            f"{values(mixed, (0, 1))}), and those rows were averaged. Keep one value with "
            f"{as_flags({'where': f'{name}=VALUE'})}, or {apart}."
        )
        caveats.append(Caveat("setting-varies", message))
    if (unlike := (counts.min(axis=0) > 0) & (union > counts.min(axis=0))).any():
        remedy = apart
        if not (union < counts.sum(axis=0)).any():
            remedy = f"run both methods with one {name}"
        message = (
            f"{name} differs between the methods on {count_of(int(unlike.sum()), 'cell')} (such "
            f"as {values(unlike, (0,))} for {pair.baseline}, {values(unlike, (1,))} for "
            f"{pair.candidate}). Its effect is counted as the algorithm's. Unless that is the "
            f"change under test, {remedy}."
        )
        caveats.append(Caveat("setting-differs", message))
    return caveats
