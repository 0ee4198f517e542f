"""The table that `gate --record` keeps: its columns, its version, and how it guards text."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchpost.errors import InputError, listing, quote
from benchpost.reading.conditions import parse_conditions
from benchpost.reading.formats import Table
from benchpost.reading.words.values import to_labels

RECORDED = "benchpost"
FORMAT = 1
MARK = f"{RECORDED}-{FORMAT}"
COLUMNS = "format build commit date method workload hardware metric score unit better".split()
SIDES = "baseline", "candidate"
TEXTS = ("build", "commit", "workload", "hardware", "metric", "unit")
UNNAMED = {"workload": "overall", "hardware": "an unrecorded machine"}

_MARK = re.compile(rf"{RECORDED}-(\d{{1,9}})")
# A spreadsheet runs a cell that starts with one of these as a formula. The apostrophe is the guard.
_GUARDED = re.compile(r"'*[-=+@]")
# The other keywords describe the gate's own data, whose columns are not the history's.
_KEYWORDS = ("metric", "better", "unit", "decimal")


def guarded(text: str) -> str:
    return f"'{text}" if _GUARDED.match(text) else text


def unguarded(text: str) -> str:
    return text.removeprefix("'") if _GUARDED.match(text) else text


def recorded(table: Table) -> Table:
    """Return a recorded history as a tool's own table, and any other table as it is."""
    frame = table.frame
    if table.tool or "format" not in frame:
        return table
    marks = to_labels(frame["format"])
    if not (versions := [int(m[1]) for m in map(_MARK.fullmatch, marks.categories) if m]):
        return table
    if max(versions) > FORMAT:
        raise InputError(
            f"{table.source} is a history in format {max(versions)}, and this benchpost reads up "
            f"to format {FORMAT}.\nUpgrade benchpost."
        )
    if absent := [name for name in ("build", "method", "metric") if name not in frame]:
        raise InputError(
            f"{table.source} is a recorded history, but lacks {listing(map(quote, absent))}.\n"
            "Restore the file."
        )
    names = [name for name in (*TEXTS, "method", "better") if name in frame]
    labels = {name: _plain(to_labels(frame[name]), UNNAMED.get(name)) for name in names}
    if (odd := (marks != MARK) | ~labels["method"].isin(SIDES) | labels["metric"].isna()).any():
        raise InputError(
            f"{table.source}, {table.position} {frame.index[np.argmax(odd)]}: this is not a row "
            f"of a recorded history, which has the format {MARK}, a metric, and the method "
            "baseline or candidate.\nCorrect it, or remove it."
        )
    frame = frame.assign(score=frame.get("score", np.nan)).assign(**labels)
    frame = frame.drop(columns=[n for n in names if labels[n].isna().all()] + ["format"])
    ways = frame.groupby("metric", observed=True)["better"].last() if "better" in frame else {}
    better = {name: way for name, way in ways.items() if way in ("higher", "lower")}
    return replace(table, frame=frame, tool=RECORDED, better=better)


def _plain(labels: pd.Categorical, unnamed: str | None) -> pd.Categorical:
    blank = unnamed if len(labels.categories) else None
    names = to_labels(pd.Series([*map(unguarded, labels.categories), blank], dtype=object))
    return names.take(labels.codes)


def for_recorded(keywords: dict[str, Any], table: Table) -> dict[str, Any]:
    """Keep the keywords that apply to a recorded history."""
    kept = {name: value for name, value in keywords.items() if name in _KEYWORDS}
    if "metric" not in kept and (score := keywords.get("score", [""])[:1]):
        kept |= {"metric": score[0]} if (table.frame["metric"] == score[0]).any() else {}
    kept |= {"hardware": []} if keywords.get("hardware") == [] else {}
    where = [
        f"{column}{sign}{value}"
        for (column, sign), values in parse_conditions(keywords.get("where", {})).items()
        for value in values
        if column in table.frame
    ]
    return kept | {"where": where}
