"""A build and its history take the same flags, and each flag need mean something to only one."""

from collections.abc import Mapping
from typing import Any

from benchpost.basics.errors import InputError, unknown
from benchpost.basics.wording import listing
from benchpost.reading.conditions import parse_conditions
from benchpost.reading.formats import Input, Table
from benchpost.reading.words.columns import LABEL_ROLES, find_column
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.spellings import suggested_role
from benchpost.reading.words.values import to_labels

ROLES = (*LABEL_ROLES, "score", "se")
Idle = dict[str, str]
"""The flags that mean nothing to one source, each with the error that it would be there."""


def applicable(inputs: list[Input], given: Mapping[str, Any]) -> tuple[dict[str, Any], Idle]:
    """Return the keywords that these inputs have the columns for, and the others."""
    tables, kept, idle = [one.table for one in inputs], dict(given), Idle()
    names = list(dict.fromkeys(name for table in tables for name in table.frame))
    source = listing([table.source for table in tables], 3)
    for role in ROLES:
        if given.get(role) and not any(column_named(name, names) for name in given[role]):
            idle[role] = str(unknown("column", kept.pop(role)[0], names, source))
    metric = given.get("metric")
    if metric and metric not in names and not any(map(metric_column, tables)):
        idle["metric"] = str(unknown("metric", kept.pop("metric"), names, source))
    kept["where"] = []
    for (name, sign), values in parse_conditions(given.get("where", {})).items():
        column, absent = column_named(name, names), {}
        if column is None:
            absent = {value: unknown("column", name, names, source) for value in values}
        elif sign in ("=", "!="):
            labels = [to_labels(t.frame[column]) for t in tables if column in t.frame]
            known = sorted({value for found in labels for value in found.categories})
            # With none of the wanted values no row is left, which stays an error.
            if sign == "!=" or set(values) & set(known):
                lacking = [value for value in values if value not in known]
                absent = {v: unknown(f"{name} value", v, known, source) for v in lacking}
        kept["where"] += [f"{name}{sign}{value}" for value in values if value not in absent]
        idle |= {f"where {name}{sign}{value}": str(error) for value, error in absent.items()}
    return kept, idle


def check_heeded(build: Mapping[str, str], history: Mapping[str, str] | None) -> None:
    """Refuse a flag that is idle on both sides. `history` is None if there is none yet."""
    for key, error in build.items():
        if history is None:
            raise InputError(error)
        if key in history:
            raise InputError(f"{error}\nNor does the history have it. {history[key]}")


def column_named(name: str, names: list[str]) -> str | None:
    try:
        return find_column(name, names, "")
    except InputError:
        return None


def metric_column(table: Table) -> str | None:
    """Return the column that names each row's metric."""
    if table.tool:
        return "metric" if "metric" in table.frame else None
    named = [name for name in table.frame if words_of(name) in (["metric"], ["measure"])]
    named += [name for name in table.frame if suggested_role(name) == "metric"]
    return next(iter(named), None)
