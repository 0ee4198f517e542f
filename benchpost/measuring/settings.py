"""Notice settings, in columns that the analysis does not use, that make a comparison unfair."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Ints, Mask, group_rows
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import BLOCKS, QUALIFIES, Caveat
from benchpost.measuring.cells import Cells
from benchpost.measuring.failures import is_outcome
from benchpost.measuring.pair import Pair
from benchpost.reading.readings import as_flags
from benchpost.reading.words.columns import HEADINGS
from benchpost.reading.words.headings import is_record, sets_the_task
from benchpost.reading.words.metric import Metric
from benchpost.reading.words.training import (
    is_plain_budget,
    names_family,
    names_model,
    names_setting,
)
from benchpost.reading.words.values import to_labels, to_numbers

_MOST_NUMERIC_LEVELS = 64
_COUNTED = "Its effect is counted as the algorithm's."


def setting_caveats(pair: Pair, cells: Cells, used: Sequence[str] | None = None) -> list[Caveat]:
    """`used` are a model's own columns. None means that no model will be fitted."""
    in_roles = {name for found in pair.scores.columns.values() for name in found}
    # Items may differ in their own properties; only one item's rows must agree.
    unit, _ = group_rows(
        [cells.cell, *([] if cells.item is None else [cells.item])], len(cells.cell)
    )
    caveats = []
    for name, column in pair.scores._others.items():
        if name in (used or ()) or name in in_roles:
            continue
        # Once models are compared at a budget, what else describes them is their method.
        if pair.scores._runs and (is_plain_budget(name) or names_family(name) or names_model(name)):
            continue
        if not pair.scores._tool and (
            not _is_setting(name, column) or is_outcome(pair.scores, name)
        ):
            continue
        labels = _levels(column)
        if len(labels.categories) > 1 and not _restates_method(pair, labels):
            caveats += _differences(pair, name, labels, unit, used is not None)
    return caveats


def aliased_settings(pair: Pair, caveats: Sequence[Caveat]) -> tuple[list[str], tuple[Caveat, ...]]:
    """Return the evaluation's settings that differ beside the method, and the caveats reworded.

    Where one model was evaluated in two ways, or the user has said so, the setting is the method.
    """
    scores, differing = pair.scores, dict[Caveat, str]()
    for name in filter(names_setting, scores._others):
        said = (one for one in caveats if one.message.startswith(f"{name} differs between"))
        differing |= {
            one: name for one in said if not _spelt_out(pair, _levels(scores._others[name]))
        }
    models = (_levels(scores._others[name]) for name in filter(names_model, scores._others))
    same = any(len(one.categories) == 1 for one in models)
    if same or pair.metric.is_multiplicative or "setting-differs" in scores._allowed:
        differing = {}
    unknown = "Its effect cannot be told from the algorithm's."
    reworded = (
        replace(one, message=one.message.replace(_COUNTED, unknown)) if one in differing else one
        for one in caveats
    )
    return [*differing.values()], (*reworded,)


def _spelt_out(pair: Pair, labels: pd.Categorical) -> bool:
    """Tell whether the methods' names are one name, but for their values of a setting."""
    rest = set()
    for side, name in enumerate(pair.names):
        values = labels.categories[np.unique(labels.codes[pair.side == side])]
        start, value, end = name.lower().rpartition(values[0].lower())
        rest |= {(start, end) if value and len(values) == 1 else name}
    return len(rest) == 1


def _levels(column: pd.Series) -> pd.Categorical:
    """A file may write one whole number as both 512 and 512.0."""
    labels = to_labels(column)
    whole = labels.categories.str.fullmatch(r"\d+(\.0)?")
    return to_labels(pd.Series(labels).str.removesuffix(".0")) if whole.all() else labels


def _is_setting(name: str, column: pd.Series) -> bool:
    if is_record(name):
        return False
    distinct = pd.Series(column.dropna().unique())
    numbers = to_numbers(distinct.iloc[:100])
    if numbers.invalid.any():
        return True
    whole = bool(np.all(np.nan_to_num(numbers.values) % 1 == 0))
    if quantity := Metric.infer(name).quantity:
        # A rate that never varies is the load that was offered.
        return quantity == "rate" and whole and len(distinct) == 2 < len(column)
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


def _differences(
    pair: Pair, name: str, labels: pd.Categorical, unit: Ints, modelled: bool
) -> list[Caveat]:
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

    apart = _apart(pair, name, modelled)
    caveats = []
    if (mixed := counts.max(axis=0) > 1).any():
        finding = (
            f"{name} varies within {count_of(int(mixed.sum()), 'cell')} (such as "
            f"{values(mixed, (0, 1))}), and those rows were averaged."
        )
        keep = f"Keep one value with {as_flags({'where': f'{name}=VALUE'})}"
        caveats.append(
            Caveat.advising("setting-varies", finding, f"{keep}{apart and ', or '}{apart}.")
        )
    if (unlike := (counts.min(axis=0) > 0) & (union > counts.min(axis=0))).any():
        remedy = apart if apart and (union < counts.sum(axis=0)).any() else ""
        finding = (
            f"{name} differs between the methods on {count_of(int(unlike.sum()), 'cell')} (such "
            f"as {values(unlike, (0,))} for {pair.baseline}, {values(unlike, (1,))} for "
            f"{pair.candidate}). {_COUNTED}"
        )
        remedy = remedy or f"run both methods with one {name}"
        remedy = f"Unless that is the change under test, {remedy}."
        # What varies from run to run, or is seldom the same twice, was observed and not set.
        levels = len(np.unique(codes[unlike[unit]]))
        fixed = not mixed[unlike].any() and levels <= max(2, unlike.sum() / 2)
        severity = BLOCKS if fixed and sets_the_task(name, pair.better == "higher") else QUALIFIES
        caveats.append(Caveat.advising("setting-differs", finding, remedy, severity))
    return caveats


def _apart(pair: Pair, name: str, modelled: bool) -> str:
    """Say how to tell a column's values apart, without counting a workload once for each."""
    frame = pair.scores.frame
    # A second --workload replaces the table's own, so the advice names them all.
    workload = [*pair.scores.columns.get("workload", ()), name]
    if modelled and frame.columns.isin(["workload", "item"]).any():
        keywords = {"group": [name]}
    elif "item" in frame and not pair.metric.is_multiplicative:
        keywords = {"slice": [name]}
    elif "workload" in frame and pair.gap_scale != "log-ratio":
        keywords = {"item": [name]}
    elif HEADINGS in workload:
        return f"put {name} in the workloads' names"
    else:
        keywords = {"workload": workload}
    return f"tell them apart with {as_flags(keywords)}"
