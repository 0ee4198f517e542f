"""Decide which of a table's columns plays which role."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import pandas as pd

from benchpost.errors import InputError, listing, quote, unknown
from benchpost.readers.tables.marks import is_numeric
from benchpost.scores.metric import Metric, words_of
from benchpost.scores.values import sample_numbers

LABEL_ROLES = ("method", "workload", "hardware", "item", "process", "replicate")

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
    "replicate": ["run run_id rep repeat repetition trial seed iteration iter fold"],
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
    return _key(name) in _LABEL_NAMES


@lru_cache(4096)
def _key(name: str) -> str:
    return "_".join(words_of(name[:200]))


def find_column(name: str, names: Sequence[str], source: str) -> str:
    """Return the column that a user means by `name`, forgiving case and spacing."""
    matches = [name] if name in names else [n for n in names if _key(n) == _key(name)]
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


def lone_number_column(frame: pd.DataFrame, columns: Columns, source: str) -> str:
    """Return the column of scores, where no column is named for that role."""
    taken = {name for found in columns.values() for name in found}
    free = [name for name in frame if name not in taken and not is_row_number(name)]
    numeric = [name for name in free if _mostly_numbers(frame[name], outcomes=False)]
    # A column of pass and fail beside numbers is only their status.
    numeric = numeric or [name for name in free if _mostly_numbers(frame[name], outcomes=True)]
    named = [name for name in numeric if Metric.infer(name).quantity]
    for candidates in (numeric, named):
        if len(candidates) == 1 and is_numeric(candidates[0]):
            raise InputError(
                f"{source} seems to have no header: its scores are under {quote(candidates[0])}.\n"
                "Add a first line such as method,workload,score, or name the column with --score."
            )
        if len(candidates) == 1:
            return candidates[0]
    if numeric:
        raise InputError(
            f"{source}: several columns could be the score: {listing(map(quote, numeric), 20)}.\n"
            "Choose one with --score."
        )
    raise InputError(
        f"{source}: no score column. Its columns are {listing(map(quote, frame.columns), 20)}.\n"
        "Add a column of numbers called `score`, or choose one with --score."
    )


def _mostly_numbers(column: pd.Series, outcomes: bool) -> bool:
    numbers, text = sample_numbers(column, outcomes)
    return len(numbers) > text
