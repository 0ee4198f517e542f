"""Decide which of a table's columns plays which role."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import pandas as pd

from benchpost.basics.errors import InputError, unknown
from benchpost.basics.wording import listing, quote
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.spellings import suggested_role

LABEL_ROLES = ("method", "workload", "hardware", "item", "process", "replicate")
# The columns that a wide table gains when it is made long.
HEADINGS, CELLS, HEADING_UNITS = "column names", "cells", "units in column names"

# Each role's own name wins; then the synonyms, in order of the groups.
_SYNONYMS = {
    "method": [
        "algorithm algo system approach variant implementation impl framework",
        "model model_name config configuration version outer_key",
    ],
    "workload": [
        "benchmark bench dataset data_set task problem test testcase test_case case",
        "benchmark_name test_name task_name dataset_name inner_key",
    ],
    "hardware": ["machine host device gpu cpu platform accelerator hw"],
    "item": ["query query_id qid question question_id topic item_id example example_id doc_id"],
    "process": ["fork pid process_id"],
    "replicate": ["run run_id rep repeat repetition trial seed random_state iteration iter fold"],
    "unit": ["units"],
    "metric": ["measure"],
    "se": ["stderr std_err sem standard_error std_error"],
    "gap": [],
    "score": ["value result"],
}
_COMBINABLE = ("workload", "hardware", "item", "process", "replicate")
_LABEL_NAMES = {
    name
    for role in (*LABEL_ROLES, "unit", "metric")
    for name in [role, *" ".join(_SYNONYMS[role]).split()]
}

Columns = dict[str, tuple[str, ...]]
"""For each role that a table fills, the columns that fill it."""


def is_label_name(name: str) -> bool:
    return _key(name) in _LABEL_NAMES or suggested_role(name) is not None


@lru_cache(4096)
def _key(name: str) -> str:
    return "_".join(words_of(name[:200]))


def find_column(name: str, names: Sequence[str], source: str) -> str:
    """Return the column that a user means by `name`, forgiving case and spacing but no sign."""
    signs = set(re.sub(r"[\w\s]|(?<=\w)[-.](?=\w)", "", name))
    alike = [one for one in names if _key(one) == _key(name) and signs <= set(one)]
    matches = [name] if name in names else alike
    if len(matches) != 1:
        raise unknown("column", name, names, source)
    return matches[0]


def map_columns(frame: pd.DataFrame, chosen: Mapping[str, Sequence[str]], source: str) -> Columns:
    """Return the roles' columns: those the user chose, then those recognised by name."""
    names = list(frame.columns)
    columns: Columns = {
        role: tuple(find_column(name, names, source) for name in wanted)
        for role, wanted in chosen.items()
    }
    for role, groups in _SYNONYMS.items():
        if role in columns or (role in ("score", "gap") and columns.keys() & {"score", "gap"}):
            continue
        if role == "gap" and "method" in columns and "score" in map(_key, names):
            continue
        free = [name for name in names if not any(name in taken for taken in columns.values())]
        if found := _recognise(role, [role, *groups], free, source):
            columns[role] = found
    return {role: found for role, found in columns.items() if found}


def split_iterations(columns: Columns) -> bool:
    """Make runs of `iteration`s the processes. Return True if the table records no such runs."""
    names = columns.get("replicate", ())
    runs = tuple(name for name in names if _key(name) not in ("iteration", "iter"))
    if len(runs) == len(names) or "process" in columns:
        return False
    if runs:
        columns.update(process=runs, replicate=tuple(name for name in names if name not in runs))
    return not runs


def _recognise(role: str, groups: list[str], free: list[str], source: str) -> tuple[str, ...]:
    for group in groups:
        found = tuple(name for name in free if _key(name) in group.split())
        if len(found) > 1 and role not in _COMBINABLE:
            raise InputError(
                f"{source}: {listing(map(quote, found))} could each be the {role}.\n"
                f"Choose one with --{role}."
            )
        if found:
            return found
    return ()


def is_row_number(name: str) -> bool:
    return bool(re.fullmatch(r"#|index|column 1|Unnamed: 0", name))
