"""Join several sources into one table, and say which method and machine each one holds."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from benchpost.caveats import Caveat
from benchpost.errors import InputError, listing, quote
from benchpost.readers import Input
from benchpost.scores.columns import LABEL_ROLES, find_column
from benchpost.scores.scores import SOURCE_STRIDE, Scores, source_name
from benchpost.scores.values import join_labels, to_labels


def combine(inputs: list[Input], parts: list[Scores], caveats: list[Caveat]) -> Scores:
    parts = [
        _labelled(part, hardware=one.hardware) for one, part in zip(inputs, parts, strict=True)
    ]
    parts = _with_methods(inputs, parts, caveats)
    if parts[1:]:
        native = all(one.table.tool for one in inputs)
        parts = _keep_runs_apart(_reconciled(parts, caveats) if native else parts)
    for part in parts[1:]:
        _check_alike(parts[0], part)
    caveats += [caveat for part in parts for caveat in part._caveats]
    return replace(
        parts[0],
        frame=_stack([part.frame for part in parts]),
        _others=_stack([part._others for part in parts]),
        _sources=tuple(part._sources[0] for part in parts),
        _caveats=tuple(dict.fromkeys(caveats)),
    )


def _constant(label: str, rows: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([label], dtype=object))


def _labelled(part: Scores, **labels: str | None) -> Scores:
    """Give every row these labels. The source's columns for them stop playing those roles."""
    given = {role: _constant(label, len(part)) for role, label in labels.items() if label}
    columns = {role: names for role, names in part.columns.items() if role not in given}
    return replace(part, frame=part.frame.assign(**given), columns=columns) if given else part


def _with_methods(inputs: list[Input], parts: list[Scores], caveats: list[Caveat]) -> list[Scores]:
    pairs = list(zip(inputs, parts, strict=True))
    for one, part in pairs:
        if one.method and len(part.methods) > 1:
            raise InputError(
                f"{source_name(part)} holds several methods, so it cannot be labelled "
                f"{quote(one.method)}.\nChoose one with --where, or label it @HARDWARE alone."
            )
    groups = list(dict.fromkeys(one.group for one in inputs))
    if any(one.method for one in inputs):
        names = dict(zip(groups, _group_labels(groups), strict=True))
        return [
            _labelled(p, method=one.method or (None if p.methods else names[one.group]))
            for one, p in pairs
        ]
    if all(one.table.variant and not p.methods for one, p in pairs) and (
        not groups[1:] or _disjoint(parts)
    ):
        return [_promoted(part, str(one.table.variant)) for one, part in pairs]
    own = {method for part in parts for method in part.methods}
    # Two runs of one model are told apart by their files.
    rerun = len(own) == 1 and inputs[0].table.tool is not None and not _disjoint(parts)
    if not groups[1:] or "gap" in parts[0].frame or (own and not rerun):
        return parts
    names = dict(zip(groups, _numbered_together(_group_labels(groups), caveats), strict=True))
    if len(groups) < len(inputs) and len({one.table.source for one in inputs}) < len(inputs):
        raise InputError("A file is given twice, so it would count twice.\nName each file once.")
    return [_labelled(part, method=names[one.group]) for one, part in pairs]


def _disjoint(parts: list[Scores]) -> bool:
    seen = Counter(w for part in parts for w in set(part.frame.get("workload", ["all"])))
    return max(seen.values()) == 1


def _promoted(part: Scores, column: str) -> Scores:
    """Make `column` the method."""
    frame, others = part.frame, part._others
    values = (
        frame[column]
        if column in frame
        else others[find_column(column, [*others], source_name(part))]
    )
    return replace(
        part,
        frame=frame.drop(columns=column, errors="ignore").assign(method=to_labels(values)),
        columns={role: names for role, names in part.columns.items() if role != column},
        _others=others.drop(columns=column, errors="ignore"),
    )


def _group_labels(groups: list[str]) -> list[str]:
    """Name each group by the shortest part of its path that tells it from the others."""
    paths = [PurePath(group.removesuffix(".gz")) for group in groups]
    stems = [re.sub(r"\.[A-Za-z]\w*$", "", path.name).strip("*?_- ") for path in paths]
    for labels in (stems, [path.parent.name for path in paths]):
        if len(set(labels) - {""}) == len(labels):
            return labels
    return groups


def _numbered_together(labels: list[str], caveats: list[Caveat]) -> list[str]:
    """Take old1, old2, new1 and new2 for two runs each of two methods."""
    stems = [re.sub(r"[-_. ]*(run)?[-_. ]*\d+$", "", label) for label in labels]
    counts = Counter(stems)
    if len(counts) != 2 or min(counts.values()) < 2 or "" in counts:
        return labels
    message = (
        f"Took the numbered files as repeated runs of {listing(counts)}. To say otherwise, label "
        "each as METHOD=FILE."
    )
    caveats.append(Caveat("files-grouped", message))
    return stems


def _reconciled(parts: list[Scores], caveats: list[Caveat]) -> list[Scores]:
    """Tools write different detail from file to file. Bring their files to the same columns."""
    if blind := [source_name(part) for part in parts if "hardware" not in part.frame]:
        if len(blind) < len(parts):
            message = (
                f"No machine is recorded in {listing(blind, 3)}, so hardware is ignored in all "
                "files. If they differ in it, label each as METHOD@HARDWARE=FILE."
            )
            caveats.append(Caveat("hardware-unrecorded", message))
        parts = [replace(p, frame=p.frame.drop(columns="hardware", errors="ignore")) for p in parts]
    roles = {role for part in parts for role in part.frame}
    fillers = {"replicate": "1", "process": "1"} | ({"se": np.nan} if "process" in roles else {})
    return [
        replace(
            p, frame=p.frame.assign(**{r: v for r, v in fillers.items() if r in roles - {*p.frame}})
        )
        for p in parts
    ]


def _keep_runs_apart(parts: list[Scores]) -> list[Scores]:
    """Where files repeat a method's cells, run 1 of one file is not run 1 of the next."""
    seen: Counter[object] = Counter()
    numbered = []
    for part in parts:
        frame = part.frame
        role = next((role for role in ("process", "replicate") if role in frame), None)
        key = tuple(frozenset(frame[r].unique()) for r in ("method", "hardware") if r in frame)
        seen[key] += 1
        if role and seen[key] > 1:
            labels = join_labels(
                [_constant(f"file {seen[key]}", len(frame)), to_labels(frame[role])]
            )
            part = replace(part, frame=frame.assign(**{role: labels}))
        numbered.append(part)
    return numbered


def _check_alike(first: Scores, other: Scores) -> None:
    ours, theirs = (sorted(set(part.frame) - {"unit"}) for part in (first, other))
    if ours != theirs:
        raise InputError(
            f"{source_name(first)} has {listing(ours, 20)}, but {source_name(other)} has "
            f"{listing(theirs, 20)}.\nGive files of one kind, with the same columns."
        )
    if other._metric.name.lower() != first._metric.name.lower():
        raise InputError(
            f"{source_name(first)} measures {quote(first._metric.name)}, but {source_name(other)} "
            f"measures {quote(other._metric.name)}.\nChoose one with --metric. If they are the "
            "same metric, give both columns one name, and put differing units in a `unit` column."
        )


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    if not frames[1:]:
        return frames[0]
    stacked = pd.concat(
        [frame.set_axis(frame.index + at * SOURCE_STRIDE) for at, frame in enumerate(frames)]
    )
    for name in stacked.columns.intersection([*LABEL_ROLES, "unit"]):
        if all(name in frame for frame in frames):
            labels = [to_labels(frame[name]) for frame in frames]
            stacked[name] = union_categoricals(labels, sort_categories=True)
    return stacked
