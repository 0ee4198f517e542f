"""Build `Scores` whose rows each have a build: from a table of builds, or a file for each."""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.options.checks import flag, unused
from benchpost.reading.builds.action import ACTION, action_file, narrowed, read_action
from benchpost.reading.builds.alike import (
    check_metric,
    own_keywords,
    per_call,
    told_unit,
    under_one_name,
    with_same_summaries,
)
from benchpost.reading.builds.asv import read_asv_folder
from benchpost.reading.builds.order import FILES, KEPT, ROWS, has_hash
from benchpost.reading.builds.recorded import RECORDED, for_recorded, recorded
from benchpost.reading.builds.stamps import STAMPS, in_order, is_stamp_name, stamp_columns
from benchpost.reading.combining import check_alike, stack
from benchpost.reading.conditions import matching, parse_conditions
from benchpost.reading.formats import Data, Input, Request, read_inputs
from benchpost.reading.formats.sources import group_labels, is_path
from benchpost.reading.formats.table import Held
from benchpost.reading.named_values import as_custom, with_named_rows
from benchpost.reading.read import (
    absent_summaries,
    check_labels,
    name_machines,
    single_valued,
    unheeded,
    with_direction,
)
from benchpost.reading.roles.artefacts import without_crashed
from benchpost.reading.roles.assign import assign_roles
from benchpost.reading.roles.cleaning import in_one_unit
from benchpost.reading.roles.counts import with_exactness
from benchpost.reading.roles.score_column import without_idle_rivals
from benchpost.reading.scores import Scores, source_name
from benchpost.reading.shared_flags import Idle, applicable, check_heeded
from benchpost.reading.told import Told
from benchpost.reading.words.columns import LABEL_ROLES, is_label_name
from benchpost.reading.words.headings import name_two_sides
from benchpost.reading.words.values import to_labels

# What a file holds in a role that only other builds' files fill.
_FILLERS = {"hardware": "an unrecorded machine", "process": "1", "replicate": "1"}


@dataclass(frozen=True, eq=False)
class Builds:
    """The frame of `scores` has `build`, with its categories in order, and any `commit` and `date`.

    That order is only assumed unless they are `ordered`. `averaged` rows each stand for an unknown
    number of runs.
    """

    scores: Scores
    ordered: bool
    averaged: bool


def read_builds(
    data: Data,
    told: Told,
    build: str | None = None,
    like: Scores | None = None,
    held: Held | None = None,
) -> Builds:
    """`like` is the gated build, which was read under the same keywords."""
    given, caveats = single_valued(told.keywords), list[Caveat]()
    summaries = given.get("summary", [])
    if like is not None and like._tool:
        given.setdefault("metric", like._metric.name)
    told = replace(told, keywords=given, shared=like is not None)
    inputs, listed = _inputs(data, told, build, {} if held is None else held, caveats)
    inputs, given = _chosen(inputs, given, like)
    last = inputs[-1].table
    gated = set() if like is None else set(like.frame.get("workload", ()))
    told = replace(told, keywords=given, several=bool(inputs[1:]), workloads=gated)
    parts = [_with_stamps(one, told, None if last.tool == RECORDED else build) for one in inputs]
    folder = any(map(os.path.isdir, paths_of(data)))
    scores = _joined(_with_builds(inputs, parts, folder, caveats), caveats)
    check_labels(scores)
    unit = told.get("unit") if like is None else told_unit(scores, told.get("unit"), like)
    stated = last.better.get(scores._metric.name)
    scores = without_idle_rivals(in_one_unit(scores, unit, told.get("better"), stated))
    batched = (scores._others["tool"] == "jmh").to_numpy() if last.tool == ACTION else np.zeros(0)
    if like is None:
        scores = replace(scores, _caveats=(*scores._caveats, *_unheeded(told, scores)))
    else:
        if last.tool != ACTION:
            check_metric(scores, last.tool, like)
        check_heeded(like._idle, _idle_summaries(summaries, told, scores))
        scores = with_same_summaries(per_call(scores, like, batched), like, summaries)
        if like.better and not scores.better:
            scores = with_direction(scores, like.better)
    scores, ordered = in_order(without_crashed(with_exactness(scores, last.exact)), listed)
    scores = replace(scores, _allowed=(*told.get("allow", ()),))
    return Builds(scores, ordered, last.tool == RECORDED or bool(batched.any()))


def _inputs(
    data: Data, told: Told, build: str | None, held: Held, caveats: list[Caveat]
) -> tuple[list[Input], str]:
    """Return the tables, and what the order of their builds is worth."""
    named = {name for role in LABEL_ROLES for name in told.chosen.get(role, ())} | {build}
    conditions = parse_conditions(told.get("where", {}))
    named |= {name for name, sign in conditions if sign in ("=", "!=")}
    request = Request(
        told, lambda name: name in named or is_label_name(name) or is_stamp_name(name), held
    )
    if paths := paths_of(data):
        file = action_file(paths)
        if own := read_action(file) if file else read_asv_folder(paths, request):
            return [Input(own, own.source)], KEPT
    inputs = [
        replace(one, table=as_custom(recorded(one.table), told))
        for one in read_inputs(data, request, caveats)
    ]
    names = [one.table.source for one in inputs]
    if not inputs[0].ordered:
        inputs.sort(key=lambda one: _natural(one.table.source))
    if all(one.table.tool == RECORDED for one in inputs):
        return inputs, KEPT
    # A shell's pattern lists files by the alphabet, and nobody types hashes in order.
    chosen = inputs[0].ordered and not _alphabetical(names) and not any(map(has_hash, names))
    return inputs, ROWS if chosen or not inputs[1:] else FILES


def _chosen(
    inputs: list[Input], given: dict[str, Any], like: Scores | None
) -> tuple[list[Input], dict[str, Any]]:
    """Return the rows to read, and the keywords that apply to them."""
    given, idle, table = dict(given), Idle(), inputs[-1].table
    if table.tool != RECORDED and (like is None or _takes_machine_name(inputs, given, like)):
        inputs = name_machines(inputs, given)
    if table.tool == RECORDED:
        idle = {} if like is None else applicable(inputs, given)[1]
        given = for_recorded(given, table, None if like is None else like._idle)
    if like is not None:
        given, more = applicable(inputs, given)
        check_heeded(like._idle, idle | more)
    inputs = matching(inputs, parse_conditions(given.get("where", {})))
    if table.tool == ACTION:
        inputs = [replace(inputs[0], table=narrowed(inputs[0].table, given.get("metric"), like))]
    if like is not None and table.tool == RECORDED:
        inputs = [replace(one, table=under_one_name(one.table, like)) for one in inputs]
    if like is not None:
        given = own_keywords(given, inputs[-1].table, like)
    if table.tool == ACTION:
        given["metric"] = inputs[0].table.metric
    return inputs, given


def _takes_machine_name(inputs: list[Input], given: dict[str, Any], like: Scores) -> bool:
    """`--hardware NAME` names the build's machine. A history that has that name keeps its own."""
    names = given.get("hardware", [])
    frames = (one.table.frame for one in inputs if "hardware" in one.table.frame)
    named = like._tool and "hardware" not in like.columns and len(names) == 1
    return named and not any((frame["hardware"] == names[0]).any() for frame in frames)


def _idle_summaries(labels: list[str], told: Told, scores: Scores) -> Idle:
    """A tool's rows are not searched for summaries, so the labels may still be among them."""
    left = [label for label in labels if label not in set(scores.frame.get("workload", ()))]
    return absent_summaries(replace(told, keywords={"summary": left}), source_name(scores))


def _unheeded(told: Told, scores: Scores) -> list[Caveat]:
    return unheeded(told, source_name(scores)) + [
        unused(flag(name), "a history learns the noise from its builds")
        for name in ("se", "total", "folds")
        if told.get(name)
    ]


def _alphabetical(names: list[str]) -> bool:
    """Shells differ in whether case and punctuation count."""
    spellings = (str, str.casefold, lambda name: re.sub(r"[\W_]", "", name.casefold()))
    return any(names == sorted(names, key=spelling) for spelling in spellings)


def paths_of(data: Data) -> list[str]:
    """Return the files, folders and patterns that were given, if nothing else was."""
    sources = data if isinstance(data, list | tuple) else [data]
    paths = [os.fspath(one) for one in sources if is_path(one)]
    return paths if len(paths) == len(sources) else []


def _natural(name: str) -> list[str | int]:
    """Return a key by which `build2` comes before `build10`."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def _with_stamps(one: Input, told: Told, build: str | None) -> Scores:
    """Give one table's columns their roles, with the stamps set aside so that they get none."""
    table, frame = one.table, one.table.frame
    columns = stamp_columns(table, build, {name for own in told.chosen.values() for name in own})
    if table.tool:
        part = assign_roles(table, told)
        stamps = part._others
    else:
        stamps = frame = (
            frame if frame.index.is_unique else frame.set_axis(range(1, len(frame) + 1))
        )
        rest = frame.drop(columns=list(columns.values()))
        sides = name_two_sides([*rest]) or set(told.methods) & set(rest)
        long = bool(columns.keys() - {"date"}) and not sides and "wide" not in told.keywords
        part = assign_roles(replace(table, frame=rest), replace(told, long=long))
        part = with_named_rows(part, told)
        if not part.frame.index.equals(frame.index):
            stamps = frame.loc[part.frame.index]
    if "gap" in part.frame:
        raise InputError(
            f"{table.source} holds ready gaps, but a history needs scores.\nGive each side's "
            "scores, or choose their column with --score."
        )
    own = {"method": one.method, "hardware": one.hardware, "commit": table.commit}
    # Old versions of some tools write dates in the machine's own style, which has no sure order.
    dated = re.match(r"\d{4}-\d\d-\d\d", table.date or "")
    part = _labelled(part, **own, date=table.date if dated else None)
    labels = {stamp: to_labels(stamps[name]) for stamp, name in columns.items()}
    return replace(
        part,
        frame=part.frame.drop(columns="se", errors="ignore").assign(**labels),
        columns={role: names for role, names in part.columns.items() if role != "se"}
        | {stamp: (name,) for stamp, name in columns.items()},
        _caveats=tuple(c for c in part._caveats if not c.code.startswith("sd-")),
    )


def _labelled(part: Scores, **labels: str | None) -> Scores:
    given = {
        role: pd.Categorical.from_codes([0] * len(part), pd.Index([label], dtype=object))
        for role, label in labels.items()
        if label
    }
    return replace(part, frame=part.frame.assign(**given)) if given else part


def _with_builds(
    inputs: list[Input], parts: list[Scores], folder: bool, caveats: list[Caveat]
) -> list[Scores]:
    """A table without builds has them from its commits, or else is itself one build."""
    sizes = Counter(one.group for one in inputs)
    names = dict(zip(sizes, group_labels(list(sizes)), strict=True))
    files = [PurePath(one.table.source).name.partition(".")[0] for one in inputs]
    sided = len(set(files)) == 2 < len(files) and name_two_sides(list(set(files)))
    found, grouped = [], []
    for one, part, file in zip(inputs, parts, files, strict=True):
        frame = part.frame
        if "build" in frame:
            found.append(part)
        elif "commit" in part.columns and (not inputs[1:] or frame["commit"].nunique() > 1):
            found.append(replace(part, frame=frame.assign(build=frame["commit"])))
        elif inputs[1:] or one.table.tool or folder:
            method = file if sided and "method" not in frame else None
            found.append(_labelled(part, build=names[one.group], method=method))
            grouped += [one.group] * (sizes[one.group] > 1)
        else:
            raise InputError(
                f"{one.table.source} has no column `build` or `commit`, so it is no history. Its "
                f"columns are {listing(map(quote, one.table.frame), 20)}.\nName the column that "
                "tells the builds apart with --build, or give a folder with a file for each build."
            )
    if grouped:
        message = (
            f"Took the files of each folder, such as {grouped[0]}, for one build. If each file is "
            "a build, give one of the folders alone."
        )
        caveats.append(Caveat("files-grouped", message))
    return found


def _joined(parts: list[Scores], caveats: list[Caveat]) -> Scores:
    roles = {role for part in parts for role in part.frame}
    parts = [
        _labelled(part, **{r: v for r, v in _FILLERS.items() if r in roles - {*part.frame}})
        for part in parts
    ]
    for part in parts[1:]:
        check_alike(*(replace(p, frame=p.frame.filter(LABEL_ROLES)) for p in (parts[0], part)))
    frame = stack([part.frame for part in parts])
    if parts[1:]:
        frame = frame.assign(**{name: to_labels(frame[name]) for name in STAMPS if name in frame})
    readings = {(r.subject, r.value, r.claim): r for part in parts for r in part._readings}
    return replace(
        parts[0],
        frame=frame,
        _others=stack([part._others for part in parts]),
        _sources=tuple(part._sources[0] for part in parts),
        _caveats=tuple(dict.fromkeys([*caveats, *(c for part in parts for c in part._caveats)])),
        _readings=tuple(readings.values()),
    )
