"""Join several sources into one table, and say which method and machine each one holds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.file_names import files_as_methods, unnumbered, with_order
from benchpost.reading.formats import Input
from benchpost.reading.formats.evaluation import Evaluation
from benchpost.reading.formats.sources import group_labels, method_labels
from benchpost.reading.scores import SOURCE_STRIDE, Scores, source_name
from benchpost.reading.told import Told
from benchpost.reading.words.columns import LABEL_ROLES, find_column
from benchpost.reading.words.values import join_labels, to_labels


def combine(inputs: list[Input], parts: list[Scores], told: Told, caveats: list[Caveat]) -> Scores:
    parts = [
        _labelled(part, hardware=one.hardware) for one, part in zip(inputs, parts, strict=True)
    ]
    groups = _groups(inputs, parts)
    parts = files_as_methods(inputs, parts, groups, told)
    parts = _apart_by_build(inputs, _with_methods(inputs, parts, groups, caveats), caveats)
    parts = [with_order(inputs, parts, groups), *parts[1:]]
    if parts[1:]:
        native = all(one.table.tool for one in inputs)
        timed = native and not isinstance(inputs[0].table, Evaluation)
        if timed and not any("hardware" in (*p.frame, *p._others) for p in parts):
            message = (
                "These files record no machine, so they were taken to come from one. If not, label "
                "each as METHOD@HARDWARE=FILE. If so, say it with --hardware NAME."
            )
            caveats.append(Caveat("hardware-unrecorded", message))
        parts = _as_repeats(inputs, _reconciled(parts, caveats) if native else parts, caveats)
    for part in parts[1:]:
        check_alike(parts[0], part)
    caveats += [caveat for part in parts for caveat in part._caveats]
    return replace(
        parts[0],
        frame=stack([part.frame for part in parts]),
        _others=stack([part._others for part in parts]),
        _sources=tuple(part._sources[0] for part in parts),
        _caveats=tuple(dict.fromkeys(caveats)),
        _stated=_stack_stated(parts),
        _readings=tuple(
            {(r.subject, r.value, r.claim): r for p in parts for r in p._readings}.values()
        ),
    )


def _constant(label: str, rows: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([label], dtype=object))


def _labelled(part: Scores, **labels: str | None) -> Scores:
    """Give every row these labels. The source's columns for them stop playing those roles."""
    given = {role: _constant(label, len(part)) for role, label in labels.items() if label}
    columns = {role: names for role, names in part.columns.items() if role not in given}
    return replace(part, frame=part.frame.assign(**given), columns=columns) if given else part


def _with_methods(
    inputs: list[Input], parts: list[Scores], groups: list[str], caveats: list[Caveat]
) -> list[Scores]:
    pairs = list(zip(inputs, parts, strict=True))
    for one, part in pairs:
        if one.method and len(part.methods) > 1:
            raise InputError(
                f"{source_name(part)} holds several methods, so it cannot be labelled "
                f"{quote(one.method)}.\nChoose one with --where, or label it @HARDWARE alone."
            )
    labelled, several = any(one.method for one in inputs), len(set(groups)) > 1
    variants = not labelled and all(one.table.variant and not p.methods for one, p in pairs)
    if variants and (not several or _disjoint(parts)):
        return [_promoted(part, str(one.table.variant)) for one, part in pairs]
    own = Counter(method for part in parts for method in part.methods)
    tools = all(one.table.tool for one in inputs)
    # Two runs of one model, or two TREC runs with one tag, are told apart by their files.
    tagged = all(isinstance(i.table, Evaluation) and "workload" not in p.frame for i, p in pairs)
    clash = len(own) == 1 or (tagged and own.total() > len(own))
    by_file = not labelled and (not own or (tools and clash and not _disjoint(parts)))
    if not labelled and (not several or "gap" in parts[0].frame or not (by_file or tools)):
        return parts
    distinct = list(dict.fromkeys(groups))
    labels = group_labels(distinct)
    if by_file:
        labels = method_labels(labels, caveats)
    names = dict(zip(distinct, labels, strict=True))
    parts = [
        _labelled(p, method=one.method or (names[group] if by_file or not p.methods else None))
        for (one, p), group in zip(pairs, groups, strict=True)
    ]
    if inputs[0].ordered:
        return parts
    # As a column, the names are read for which is the baseline, and their order is doubted.
    return [replace(p, columns={"method": ("file name",)} | p.columns) for p in parts]


def _apart_by_build(
    inputs: list[Input], parts: list[Scores], caveats: list[Caveat]
) -> list[Scores]:
    """Two revisions of a model that ran the same task are two methods, unless labelled as one."""
    builds: dict[tuple[str, str], dict[int, Mapping[str, str]]] = {}
    for at, (one, part) in enumerate(zip(inputs, parts, strict=True)):
        if isinstance(one.table, Evaluation) and one.table.model and len(part.methods) == 1:
            builds.setdefault((part.methods[0], one.table.model), {})[at] = one.table.build
    parts = list(parts)
    for (method, _), own in builds.items():
        keys = sorted({key for build in own.values() for key in build})
        keys = [key for key in keys if len({build.get(key) for build in own.values()}) > 1]
        if not keys:
            continue
        names = {at: ", ".join(f"{k} {b.get(k, 'default')}" for k in keys) for at, b in own.items()}
        ran = {(w, names[at]) for at in own for w in parts[at].frame.get("workload", ["all"])}
        if any(inputs[at].method for at in own) or len(ran) == len(dict(ran)):
            message = (
                f"Took {listing(dict.fromkeys(names.values()), 3)} as the one method {method}. To "
                "keep them apart, give each its own label, as METHOD=FILE."
            )
            caveats.append(Caveat("revisions-pooled", message))
            continue
        for at, name in names.items():
            label = _constant(f"{method} ({name})", len(parts[at]))
            parts[at] = replace(parts[at], frame=parts[at].frame.assign(method=label))
    return parts


def _groups(inputs: list[Input], parts: list[Scores]) -> list[str]:
    """A shell turns `old/* new/*` into many arguments. Take their folders for the groups."""
    groups = [one.group for one in inputs]
    folders = [str(PurePath(group).parent) for group in groups]
    sizes = Counter(folders)
    if (
        len(sizes) < 2
        or len(sizes) == len(set(groups))
        or groups != [i.table.source for i in inputs]
    ):
        return groups
    runs = len({unnumbered(PurePath(group).name) for group in groups}) == 1
    within = ([p for p, own in zip(parts, folders, strict=True) if own == one] for one in sizes)
    return folders if runs or all(map(_disjoint, within)) else groups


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


def _as_repeats(inputs: list[Input], parts: list[Scores], caveats: list[Caveat]) -> list[Scores]:
    """Where files repeat a method's cells, run 1 of one file is not run 1 of the next."""
    keys = [_cells(part.frame) for part in parts]
    total = Counter(cell for cells in keys for cell in cells.categories)
    first: dict[str, str] = {}
    turns: Counter[str] = Counter()
    numbered, pooled = [], []
    for one, part, cells in zip(inputs, parts, keys, strict=True):
        frame, source = part.frame, one.table.source
        turn = 1 + max(turns[cell] for cell in cells.categories)
        earlier = {first.setdefault(cell, source) for cell in cells.categories}
        turns |= Counter(dict.fromkeys(cells.categories, turn))
        role = next((role for role in ("process", "replicate") if role in frame), None)
        if role and turn > 1:
            runs = join_labels([_constant(f"file {turn}", len(frame)), to_labels(frame[role])])
            frame = frame.assign(**{role: runs})
        if isinstance(one.table, Evaluation) and "se" in frame:
            # The error comes from the choice of examples, which another run repeats.
            frame = frame.assign(se=frame["se"] * np.sqrt([total[cell] for cell in cells]))
        if not one.method and (one.table.tool or not one.ordered):
            pooled += [(e, source) for e in sorted(earlier) if unnumbered(e) != unnumbered(source)]
        numbered.append(replace(part, frame=frame))
    if pooled and not any(caveat.code == "files-grouped" for caveat in caveats):
        message = (
            f"Took files that repeat a method's workloads as its repeated runs, such as "
            f"{listing(pooled[0])}. To say otherwise, label each as METHOD=FILE."
        )
        caveats.append(Caveat("files-pooled", message))
    return numbered


def _cells(frame: pd.DataFrame) -> pd.Categorical:
    roles = [to_labels(frame[role]) for role in ("method", "hardware", "workload") if role in frame]
    return join_labels([_constant("cell", len(frame)), *roles])


def check_alike(first: Scores, other: Scores) -> None:
    ours, theirs = (sorted(set(part.frame) - {"unit"}) for part in (first, other))
    if ours != theirs:
        raise InputError(
            f"{source_name(first)} has {listing(ours, 20)}, but {source_name(other)} has "
            f"{listing(theirs, 20)}.\nGive files of one kind, with the same columns."
        )
    if other._metric.name.lower() != first._metric.name.lower():
        raise InputError(
            f"{source_name(first)} measures {quote(first._metric.name)}, but {source_name(other)} "
            f"measures {quote(other._metric.name)}.\nIf both files hold one of them, choose it "
            "with --metric. If they are the same metric, give both columns one name, and put "
            "differing units in a `unit` column."
        )


def _stack_stated(parts: list[Scores]) -> pd.DataFrame | None:
    stated = [
        part._stated.set_axis([at * SOURCE_STRIDE] * len(part._stated))
        for at, part in enumerate(parts)
        if part._stated is not None and len(part._stated)
    ]
    return pd.concat(stated) if stated else None


def stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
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
