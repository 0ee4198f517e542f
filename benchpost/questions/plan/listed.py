"""Read tables of cells that have no scores: the user's candidates, and planned experiments."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.measuring.cells import numbers_if_plain
from benchpost.model.series import SERIES
from benchpost.questions.plan.layout import CellLayout
from benchpost.questions.plan.menus import MAX_NEW_MACHINES
from benchpost.reading.formats import Request, read_inputs
from benchpost.reading.words.columns import is_label_name
from benchpost.reading.words.values import join_labels, to_labels, to_numbers

MAX_CANDIDATES, _MAX_WITH_CURVES = 200_000, 5000


def read_cells(data: Any, blanks: bool = False) -> tuple[pd.DataFrame, str, str]:
    """Return the rows, their source's name, and its word for a row. `blanks` keeps empty rows."""
    if blanks and isinstance(data, pd.DataFrame) and len(data):
        return data.rename(columns=str), "the data frame", "row"
    inputs = read_inputs(data, Request({}, is_label_name, blank_rows=blanks), [])
    if inputs[1:] or inputs[0].table.frame.dropna(how="all").empty:
        raise InputError("Give one table, with a row for each cell that could be measured.")
    table = inputs[0].table
    return table.frame if blanks else table.frame.dropna(how="all"), table.source, table.position


def read_candidates(
    data: Any, layout: CellLayout, columns: Mapping[str, tuple[str, ...]]
) -> pd.DataFrame:
    """Return the candidates under standard names. `columns` are those of the fitted table."""
    frame, source, position = read_cells(data)
    if len(frame) > (most := _MAX_WITH_CURVES if layout.smooths else MAX_CANDIDATES):
        raise InputError(f"{source} has over {most:,} candidates. Keep the likely ones.")
    frame = frame.rename(columns=lambda name: name.strip().lower())
    values = [smooth.column for smooth in layout.smooths]
    made = bool(set(values) & set(columns.get("workload", ())))
    if made and SERIES in layout.families and SERIES not in frame and "workload" in frame:
        # The results' workloads were run at several values, and became the series.
        frame = frame.rename(columns={"workload": SERIES})

    def refuse(rows: Any, fault: str) -> InputError:
        return InputError(f"{source}, {position} {frame.index[np.argmax(rows)]}: {fault}")

    def labels_of(key: str) -> pd.Series:
        names = [name.lower() for name in ((key,) if key in frame else columns.get(key, (key,)))]
        if not all(name in frame for name in names):
            raise InputError(
                f"{source} has no column {quote(key)}.\nSay where each candidate runs."
            )
        labels = join_labels([to_labels(frame[name]) for name in names])
        if (labels.codes < 0).any():
            raise refuse(labels.codes < 0, f"the {key} is blank.\nFill it in.")
        return pd.Series(np.asarray(labels, dtype=object), frame.index)

    def numbers_of(name: str, default: float | None = None) -> Any:
        if name.lower() not in frame and default is None:
            raise InputError(
                f"{source} has no column {quote(name)}.\nGive each candidate's descriptors."
            )
        if name.lower() not in frame:
            return default
        found = to_numbers(frame[name.lower()]).values
        if (bad := ~np.isfinite(found) | ((found <= 0) & (default is not None))).any():
            kind = "number" if default is None else "positive number"
            raise refuse(bad, f"{name} is not a {kind}.\nCorrect it.")
        return found

    listed = pd.DataFrame({name: numbers_of(name) for name in values}, index=frame.index)
    workload = ["workload"] * (layout.workload_names != ["all"])
    placed = bool(workload and set(values) & set(layout.marks("workload")))
    if placed:
        named = "workload" in frame or all(n.lower() in frame for n in columns["workload"])
        listed = _on_curves(listed, layout, named and not made, labels_of, refuse)
    for role, keys, known, closed in (
        ("workload", workload, layout.workload_names, bool(layout.families)),
        (
            "hardware",
            layout.setting_keys,
            layout.setting_names,
            layout.setting_keys != ["hardware"],
        ),
    ):
        if role in listed:
            continue
        if not keys and role in frame:
            raise InputError(
                f"{source} names the {role}, but the results record none.\nRemove that column."
            )
        if keys and (known[1:] or role in frame):
            listed[role] = reduce(lambda left, right: left + " on " + right, map(labels_of, keys))
        else:
            listed[role] = pd.Series([known[0]] * len(frame), frame.index, dtype=object)
        if closed and keys and (new := ~listed[role].isin(known)).any():
            raise refuse(
                new,
                "with a group in the model, candidates can only use levels already measured.\n"
                "Plan without the candidates, or without the group.",
            )
    if (again := listed.duplicated(["workload", "hardware"])).any():
        raise refuse(again, "this cell is listed twice.\nKeep one row; a plan may still repeat it.")
    if len(set(listed["hardware"]) - set(layout.setting_names)) > MAX_NEW_MACHINES:
        raise InputError(
            f"{source} has over {MAX_NEW_MACHINES} new machines. Keep the likely ones."
        )
    for name, default in {"cost": 1.0, "se": np.nan, **dict.fromkeys(layout.descriptors)}.items():
        listed[name] = numbers_of(name, default)
    for name in (name for name in layout.cells if name not in listed and name.lower() in frame):
        listed[name] = numbers_if_plain(frame[name.lower()])
    return listed


def _on_curves(
    listed: pd.DataFrame,
    layout: CellLayout,
    named: bool,
    labels_of: Callable[[str], pd.Series],
    refuse: Callable[[Any, str], InputError],
) -> pd.DataFrame:
    """Add each candidate's groups and workload. Unless it is `named`, its values say which."""
    known, names = layout.cells.groupby("workload", observed=True).first(), None
    if named:
        names = labels_of("workload")
        known = known.reindex(names).set_axis(listed.index)
    for key in layout.families:
        levels = layout.cells[key].unique()
        if named and known[key].notna().all():
            listed[key] = known[key].astype(object)
        else:
            listed[key] = labels_of(key) if len(levels) > 1 else levels[0]
        if (new := ~listed[key].isin(levels)).any():
            raise refuse(new, f"this {key} was never measured.\nUse one that was.")
    if not named:
        return layout.named(listed, "workload")
    for name in (name for name in layout.marks("workload") if layout.follows(name, "workload")):
        if (other := known[name].notna() & (known[name].astype(object) != listed[name])).any():
            fault = f"this workload was measured with another {name}.\nGive it a new name."
            raise refuse(other, fault)
    return listed.assign(workload=names)
