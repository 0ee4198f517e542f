"""Build `Scores` from files and data frames."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from benchpost.caveats import Caveat
from benchpost.errors import InputError, check_choice, listing, quote
from benchpost.readers import Data, Input, Request, example_path, read_inputs
from benchpost.scores.cleaning import in_one_unit
from benchpost.scores.columns import (
    LABEL_ROLES,
    is_label_name,
)
from benchpost.scores.combining import combine
from benchpost.scores.layout import NAMED_METHODS, SEVERAL_INPUTS, WIDE
from benchpost.scores.measurements import PLUS_MINUS
from benchpost.scores.metric import BETTER
    scores = in_one_unit(scores, given.get("unit"), better)
    return with_folds(with_totals(scores, given.get("total")), given.get("folds"))


def _already_read(scores: Scores, given: dict[str, Any]) -> Scores:
    if late := sorted(given.keys() - {"better"}):
        raise InputError(f"These scores are already read. Pass {listing(late)} to `read` instead.")
    return replace(scores, _metric=replace(scores._metric, **given))


def as_names(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple | set) else [value]
    return [str(name) for name in values if name != ""]


def _conditions(where: Mapping[str, Any] | Names) -> dict[str, list[str]]:
    if isinstance(where, Mapping):
        return {column: as_names(values) for column, values in where.items()}
    conditions: dict[str, list[str]] = {}
    for text in as_names(where):
        column, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--where takes column=value, not {quote(text)}.")
        conditions.setdefault(column.strip(), []).append(value.strip())
    return conditions


def _name_machines(inputs: list[Input], chosen: dict[str, list[str]]) -> list[Input]:
    """With tools' own files, a `hardware` that is no column names the machine, or each file's."""
    names = chosen.get("hardware", [])
    columns = {name for one in inputs for name in one.table.frame}
    if not names or columns & set(names) or not all(one.table.tool for one in inputs):
        return inputs
    groups = list(dict.fromkeys(one.group for one in inputs))
    if len(names) not in (1, len(groups)):
        raise InputError(f"Give --hardware once, or once for each of the {len(groups)} inputs.")
    chosen["hardware"] = []
    return [replace(one, hardware=names[groups.index(one.group) % len(names)]) for one in inputs]


def _check_labels(scores: Scores) -> None:
    for role in scores.frame.columns.intersection(
        ["method", "workload", "hardware", "item", "process"]
    ):
        if (blank := scores.frame[role].isna().to_numpy()).any():
            raise InputError(
                f"{places(scores, blank)}: the {role} is blank.\nFill it in, or remove the row."
            )
