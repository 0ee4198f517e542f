"""The table that `gate --record` keeps: its columns, its version, and how it guards text."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Mask
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.reading.conditions import parse_conditions
from benchpost.reading.formats import Table
from benchpost.reading.scores import Scores
from benchpost.reading.words.values import to_labels

RECORDED = "benchpost"
FORMAT = 2
# A row bears the oldest format that can hold it, so that earlier releases read what they can.
SCORE_MARK, ACCEPTED_MARK = f"{RECORDED}-1", f"{RECORDED}-2"
ACCEPTED = "accepted"
COLUMNS = "format build commit date method workload hardware metric score unit better".split()
# A history gains these columns with the first build that has a value for one.
SETUP = {"environment": "environment", "version": "benchmark_version"}
ITEM_COUNT, RUN_COUNT = "item_count", "run_count"
SIDES = "baseline", "candidate"
TEXTS = ("build", "commit", "workload", "hardware", "metric", "unit", *SETUP.values())
UNNAMED = {"workload": "overall", "hardware": "an unrecorded machine"}

_MARK = re.compile(rf"{RECORDED}-(\d{{1,9}})")
# Headings are stripped as they are read, so no user's column has this name.
_IS_ACCEPTED = " accepted"
# A spreadsheet runs a cell that starts with one of these as a formula. The apostrophe is the guard.
_GUARDED = re.compile(r"'*[-=+@]")
# The other keywords describe the gate's own data, whose columns are not the history's.
_KEYWORDS = ("metric", "better", "unit", "decimal")
_REWRITTEN = ("format", "method", "hardware", "metric", "score", "unit", "better")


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
    accepts = _acceptances(table, marks)
    keys = pd.MultiIndex.from_arrays([to_labels(frame[name]) for name in ("build", "metric")])
    frame = frame.assign(**{_IS_ACCEPTED: keys.isin(keys[accepts])}) if accepts.any() else frame
    frame = frame[~accepts]
    names = [name for name in (*TEXTS, "method", "better") if name in frame]
    labels = {name: _plain(to_labels(frame[name]), UNNAMED.get(name)) for name in names}
    frame = frame.assign(score=frame.get("score", np.nan)).assign(**labels)
    if "environment" in frame:
        # Builds from before it was recorded are taken to have had the first that was.
        frame = frame.assign(environment=frame["environment"].bfill())
    frame = frame.drop(columns=[n for n in names if labels[n].isna().all()] + ["format"])
    ways = frame.groupby("metric", observed=True)["better"].last() if "better" in frame else {}
    better = {name: way for name, way in ways.items() if way in ("higher", "lower")}
    return replace(table, frame=frame, tool=RECORDED, better=better)


def _acceptances(table: Table, marks: pd.Categorical) -> Mask:
    """Return the rows that accept a build, having checked that all others hold scores."""
    build, method, metric = (to_labels(table.frame[n]) for n in ("build", "method", "metric"))
    accepts = marks.isin([ACCEPTED_MARK]) & method.isin([ACCEPTED]) & ~build.isna()
    scored = marks.isin([SCORE_MARK, ACCEPTED_MARK]) & method.isin(SIDES)
    if (odd := ~(accepts | scored) | metric.isna()).any():
        raise InputError(
            f"{table.source}, {table.position} {table.frame.index[np.argmax(odd)]}: this is not a "
            f"row of a recorded history, which has a build, a metric, and either the format "
            f"{SCORE_MARK} with the method baseline or candidate, or {ACCEPTED_MARK} with "
            f"{ACCEPTED}.\nCorrect it, or remove it."
        )
    return accepts


def accepted_builds(scores: Scores) -> tuple[str, ...]:
    """Return the builds that were accepted for the metric of `scores`, oldest first."""
    if _IS_ACCEPTED not in scores._others:
        return ()
    builds = scores.frame["build"][scores._others[_IS_ACCEPTED].eq(True).to_numpy()]
    return tuple(builds.cat.remove_unused_categories().cat.categories)


def _plain(labels: pd.Categorical, unnamed: str | None) -> pd.Categorical:
    blank = unnamed if len(labels.categories) else None
    names = to_labels(pd.Series([*map(unguarded, labels.categories), blank], dtype=object))
    return names.take(labels.codes)


def for_recorded(
    keywords: dict[str, Any], table: Table, idle: Collection[str] | None
) -> dict[str, Any]:
    """Keep the keywords that apply to a recorded history. A gated build had no use for `idle`."""
    kept = {name: value for name, value in keywords.items() if name in _KEYWORDS}
    if "metric" not in kept and (score := keywords.get("score", [""])[:1]):
        kept |= {"metric": score[0]} if (table.frame["metric"] == score[0]).any() else {}
    kept |= {"hardware": []} if keywords.get("hardware") == [] else {}
    where = [
        f"{column}{sign}{value}"
        for (column, sign), values in parse_conditions(keywords.get("where", {})).items()
        for value in values
        # A build's own `method` or `unit` is not the one that was recorded for it.
        if idle is None or column not in _REWRITTEN or f"where {column}{sign}{value}" in idle
    ]
    return kept | {"where": where}
