"""A workload that was run at several values of a smooth's column is a series of workloads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from benchpost.basics.arrays import group_rows
from benchpost.model.declaration import Declaration, needs_of
from benchpost.model.smooth import ANY, Smooth
from benchpost.model.terms import Group, Term
from benchpost.reading.scores import Scores, column_of
from benchpost.reading.words.values import join_labels, to_labels

SERIES = "series"
_FEW = 12


def smooths_of(declaration: Declaration) -> list[Smooth]:
    return [term for term in declaration.terms if isinstance(term, Smooth)]


def with_series(declaration: Declaration, scores: Scores) -> tuple[Declaration, Scores]:
    """Return both with one workload for each value, and each former workload as a group."""
    if not smooths_of(declaration):
        return declaration, scores
    roles = {names[0]: role for role, names in scores.columns.items() if len(names) == 1}
    roles = {name: role for name, role in roles.items() if role in ("workload", "hardware")}
    terms = _with_by(declaration.terms, roles)
    groups = [*dict.fromkeys(needs_of(Declaration(*terms)).groups)]
    swept = [one.column for one in smooths_of(declaration) if _varies(scores, groups, one.column)]
    machines = scores.frame["hardware"].nunique() if "hardware" in scores.frame else 0
    several = bool(swept) and "workload" in scores.frame and scores.frame["workload"].nunique() > 1
    terms = _with_by(terms, {ANY: "hardware" if 1 < machines <= _FEW and not several else None})
    if not swept:
        return Declaration(*terms), scores
    others = scores._others
    if "workload" not in scores.frame:
        names = [one.by for one in terms if isinstance(one, Smooth) and one.by in groups]
    elif scores.frame["workload"].nunique() == 1:
        names, terms = [], _with_by(terms, {"workload": None})
    else:
        source = scores.columns.get("workload", ())
        series = source[0] if len(source) == 1 and source[0] != "workload" else SERIES
        names, others = [series], others.assign(**{series: scores.frame["workload"]})
        terms = _with_by(terms, {"workload": series, None: series})
        terms += [Group(series)] * (series not in needs_of(Declaration(*terms)).groups)
    scores, parts = replace(scores, _others=others), (*dict.fromkeys(names), *swept)
    joined = join_labels([to_labels(column_of(scores, str(name))) for name in parts])
    frame, columns = scores.frame.assign(workload=joined), {**scores.columns, "workload": parts}
    return Declaration(*terms), replace(scores, frame=frame, columns=columns)


def _with_by(terms: Sequence[Term], new: Mapping[Any, str | None]) -> list[Term]:
    return [
        replace(term, by=new.get(term.by, term.by)) if isinstance(term, Smooth) else term
        for term in terms
    ]


def _varies(scores: Scores, groups: list[str], column: str) -> bool:
    """Tell whether the column has several values in one cell."""
    names = [role for role in ("workload", "hardware") if role in scores.frame]
    names += [name for name in groups if name in scores._others]
    *labels, values = (
        to_labels(column_of(scores, name)).codes.astype(np.int64) + 1 for name in [*names, column]
    )
    cell, member = group_rows(labels, len(scores))
    # A blank is a fault of its own, which is reported with its line.
    return bool(((values != values[member][cell]) & (values * values[member][cell] > 0)).any())
