"""Notice settings, in columns that the analysis does not use, that make a comparison unfair."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, Mask, group_rows
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import BLOCKS, QUALIFIES, Caveat
from benchpost.measuring.cells import Cells
from benchpost.measuring.failures import is_outcome
from benchpost.measuring.pair import Pair
from benchpost.reading.readings import as_flags
from benchpost.reading.scores import cell_codes
from benchpost.reading.words.columns import HEADINGS
from benchpost.reading.words.headings import is_record, sets_the_task
from benchpost.reading.words.metric import Metric
from benchpost.reading.words.training import (
    budget_kind,
    is_plain_budget,
    names_family,
    names_model,
    names_setting,
)
from benchpost.reading.words.values import to_labels, to_numbers

_MOST_NUMERIC_LEVELS = 64
_COUNTED = "Its effect is counted as the algorithm's."
_UNTOLD = "Its effect cannot be told from the algorithm's."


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


@dataclass(frozen=True, eq=False)
class EvaluationSettings:
    """How each method was evaluated: for each setting, its `values` as (methods, units) codes.

    A code is -1 where it is unknown. Methods of one `stem` differ by name in that setting alone, so
    it is their method. That is so too if all their names hold their values.
    """

    values: dict[str, Ints]
    stems: dict[str, np.ndarray]

    @classmethod
    def of(cls, pair: Pair, used: Sequence[str] = ()) -> "EvaluationSettings":
        """Nothing differs where one model was evaluated in several ways, or the user allows it."""
        scores, found = pair.scores, cls({}, {})
        models = (_levels(scores._others[name]) for name in filter(names_model, scores._others))
        same = any(len(one.categories) == 1 for one in models)
        if same or pair.metric.is_multiplicative or "setting-differs" in scores._allowed:
            return found
        taken = {*used, *(name for names in scores.columns.values() for name in names)}
        for name, column in scores._others.items():
            if pair.side is None or name in taken or not names_setting(name):
                continue
            if scores._tool or _is_setting(name, column):
                labels, unit = _levels(column), cell_codes(scores, "item")
                names = pair.names if pair.side.max() < 2 else scores.methods
                found.values[name] = _value_sets(labels, pair.side, unit)
                own = (labels[pair.side == at].dropna().unique() for at in range(len(names)))
                found.stems[name] = np.array([*map(_stem, names, own)], dtype=object)
        return found

    def aliases(self, weights: Floats) -> list[str]:
        """Return the settings that do not cancel in this weighted sum of the methods."""
        used = np.flatnonzero(weights)

        def stays(values: Ints) -> bool:
            values = values[:, (values >= 0).all(axis=0)]
            return any((np.abs(weights[used] @ (values == row)) > 1e-9).any() for row in values)

        return [
            name
            for name, values in self.values.items()
            if not _one_stem(*self.stems[name][used].T) and stays(values[used])
        ]

    def apart(self, name: str) -> Mask:
        """Mark the pairs of methods that differ in a setting."""
        values = np.unique(self.values[name], axis=1)
        differ = np.array([((values != r) & (values >= 0) & (r >= 0)).any(axis=1) for r in values])
        stems, spelt = self.stems[name].T
        return differ & (stems[:, None] != stems) & ~np.outer(spelt, spelt).astype(bool)


def _value_sets(labels: pd.Categorical, method: Ints, unit: Ints) -> Ints:
    """Number the sets of values that the methods have on each unit, by their first and last."""
    known, units = labels.codes >= 0, int(unit.max()) + 1
    slot = method[known].astype(np.int64) * units + unit[known]
    ends = pd.Series(labels.codes[known]).groupby(slot).agg(["min", "max"])
    found = np.full((int(method.max()) + 1) * units, -1, dtype=np.int32)
    found[ends.index] = group_rows([*ends.to_numpy(np.int64).T], len(ends))[0]
    return found.reshape(-1, units)


def _stem(method: str, values: Sequence[str]) -> tuple[str, bool]:
    """Return a method's name without its one value of a setting, and whether it spells that out."""
    if len(values) != 1:
        return method, False
    start, value, end = method.lower().rpartition(values[0].lower())
    return f"{start}\0{end}" if value else method, _holds(method, values[0])


def _one_stem(stems: np.ndarray, spelt: np.ndarray) -> bool:
    return len(set(stems)) == 1 or all(spelt)


def _holds(method: str, value: str) -> bool:
    # A short number is in many a name by accident.
    whole = re.search(rf"(?<![a-z\d]){re.escape(value.lower())}(?![a-z\d])", method.lower())
    return bool(whole) and not (value.isdigit() and len(value) < 3)


def as_aliases(caveats: Sequence[Caveat], settings: Sequence[str]) -> tuple[Caveat, ...]:
    """Reword the caveats on settings that the model holds as aliases of the algorithm."""
    starts = tuple(f"{name} differs between" for name in settings)
    return tuple(
        replace(one, message=one.message.replace(_COUNTED, _UNTOLD))
        if one.message.startswith(starts)
        else one
        for one in caveats
    )


def unlike_caveat(name: str, methods: str) -> Caveat:
    finding = f"{name} differs between {methods}. {_UNTOLD}"
    remedy = (
        f"Run the methods with one {name}, or pass --allow setting-differs if it is the change."
    )
    return Caveat.advising("setting-differs", finding, remedy, BLOCKS)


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
        value = labels.categories[codes[0]]
        if not _holds(name, value) or (value.isdigit() and pair.scores._tool):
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
    if modelled and budget_kind(name) is not None and not pair.metric.is_multiplicative:
        group, equal = as_flags({"group": [name]}), as_flags({"at_equal": [name]})
        return f"tell them apart with {group}, or with {equal} if each is a trained model"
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
