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
from benchpost.scores.metric import BETTER
from benchpost.scores.notation import MARKS
from benchpost.scores.parsing import PLUS_MINUS
from benchpost.scores.protocol import with_folds, with_item_ids, with_totals
from benchpost.scores.roles import assign_roles, matching
from benchpost.scores.scores import Scores, places

Names = str | Sequence[str]


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`, which every function that takes data accepts too."""

    example: str | None
    method: str | None
    workload: Names | None
    hardware: Names | None
    item: Names | None
    process: Names | None
    replicate: Names | None
    score: str | None
    gap: str | None
    se: str | None
    total: str | None
    folds: int | None
    metric: Names | None
    unit: str | None
    better: str | None
    where: Mapping[str, Any] | Names | None
    missing: Names | None
    sheet: str | None
    decimal: str | None
    plus_minus: str | None
    wide: str | None
    qrels: str | os.PathLike[str] | None


_ROLES = (*LABEL_ROLES, "score", "gap", "se")


def read(
    data: Data | Scores | None = None,
    methods: Sequence[str] = (),
    /,
    **options: Unpack[ReadOptions],
) -> Scores:
    """`methods` are those that the user asked to compare. They tell which way a wide table runs."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if "better" in given:
        check_choice("direction", given["better"], BETTER, "better")
    for name, choices in (("wide", WIDE), ("plus_minus", PLUS_MINUS), ("decimal", MARKS)):
        check_choice(f"{name} option", given.get(name, choices[0]), choices)
    if isinstance(metrics := given.get("metric"), list | tuple):
        if len(metrics) != 1:
            raise InputError("Only a gate takes several metrics at once.\nGive --metric once.")
        given["metric"] = metrics[0]
    if isinstance(data, Scores):
        return _already_read(data, given)
    if (data is None) == ("example" not in given):
        raise InputError("Give either data or an example, such as --example sorting.")

    chosen = {role: as_names(given[role]) for role in _ROLES if role in given}
    where = _conditions(given.get("where", {}))
    named = {name for role in LABEL_ROLES for name in chosen.get(role, ())} | set(where)
    caveats: list[Caveat] = []
    request = Request(given, lambda name: name in named or is_label_name(name))
    inputs = read_inputs(example_path(given["example"]) if data is None else data, request, caveats)
    if data is None:
        inputs = [
            replace(
                inputs[0], table=replace(inputs[0].table, source=f"the {given['example']} example")
            )
        ]
    inputs = matching(_name_machines(inputs, chosen), where)
    given |= {
        "missing": as_names(given.get("missing", ())),
        NAMED_METHODS: methods,
        SEVERAL_INPUTS: len({one.group for one in inputs}) > 1 or any(one.method for one in inputs),
    }
    scores = combine(inputs, [assign_roles(one.table, chosen, given) for one in inputs], caveats)
    _check_labels(scores)
    better = given.get("better") or inputs[0].table.better.get(scores._metric.name)
    scores = with_item_ids(in_one_unit(scores, given.get("unit"), better), chosen)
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
