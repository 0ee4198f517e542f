"""Build `Scores` whose rows each have a build: from a table of builds, or a file for each."""

import os
import re
from collections import Counter
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from benchpost.caveats import Caveat
from benchpost.errors import InputError, listing, quote
from benchpost.options import flag, unused
from benchpost.reading.builds.action import read_action
from benchpost.reading.builds.asv import read_asv_folder
from benchpost.reading.builds.recorded import RECORDED, for_recorded, recorded
from benchpost.reading.builds.stamps import STAMPS, in_order, is_stamp_name, stamp_columns
from benchpost.reading.combining import check_alike, stack
from benchpost.reading.conditions import matching, parse_conditions
from benchpost.reading.formats import Data, Input, Request, read_inputs
from benchpost.reading.formats.sources import group_labels
from benchpost.reading.read import check_labels, name_machines, single_valued, unheeded
from benchpost.reading.roles.artefacts import without_crashed
from benchpost.reading.roles.assign import assign_roles
from benchpost.reading.roles.cleaning import in_one_unit
from benchpost.reading.roles.counts import with_exactness
from benchpost.reading.roles.score_column import without_idle_rivals
from benchpost.reading.scores import Scores, source_name
from benchpost.reading.told import Told
from benchpost.reading.words.columns import LABEL_ROLES, is_label_name
from benchpost.reading.words.headings import name_two_sides
from benchpost.reading.words.values import to_labels

# What a file holds in a role that only other builds' files fill.
_FILLERS = {"hardware": "an unrecorded machine", "process": "1", "replicate": "1"}


def read_builds(data: Data, told: Told, build: str | None = None) -> Scores:
    """The frame has `build`, with its categories in order, and any `commit` and `date`."""
    given, caveats = single_valued(told.keywords), list[Caveat]()
    told, conditions = replace(told, keywords=given), parse_conditions(given.get("where", {}))
    named = {name for role in LABEL_ROLES for name in told.chosen.get(role, ())} | {build}
    named |= {name for name, sign in conditions if sign in ("=", "!=")}
    request = Request(
        told, lambda name: name in named or is_label_name(name) or is_stamp_name(name)
    )
    paths = _paths(data)
    if own := paths and (read_action(paths, request) or read_asv_folder(paths, request)):
        inputs = [Input(own, own.source)]
        given = given | {"metric": own.metric} if own.metric else given
        given = {name: value for name, value in given.items() if name != "where"}
    else:
        inputs = [
            replace(one, table=recorded(one.table)) for one in read_inputs(data, request, caveats)
        ]
        if all(one.table.tool == RECORDED for one in inputs):
            given, build = for_recorded(given, inputs[0].table), None
    inputs = matching(name_machines(inputs, given), parse_conditions(given.get("where", {})))
    told = replace(told, keywords=given, several=bool(inputs[1:]))
    if not inputs[0].ordered:
        inputs.sort(key=lambda one: _natural(one.table.source))
    parts = [_with_stamps(one, told, build) for one in inputs]
    folder = any(map(os.path.isdir, paths))
    scores = _joined(_with_builds(inputs, parts, folder, caveats), caveats)
    check_labels(scores)
    last = inputs[-1].table
    better = told.get("better") or last.better.get(scores._metric.name)
    scores = without_idle_rivals(in_one_unit(scores, told.get("unit"), better))
    scores = in_order(without_crashed(with_exactness(scores, last.exact)))
    idle = [
        unused(flag(name), "a history learns the noise from its builds")
        for name in ("se", "total", "folds")
        if given.get(name)
    ]
    return replace(scores, _caveats=(*scores._caveats, *unheeded(told, source_name(scores)), *idle))


def _paths(data: Data) -> list[str]:
    """Return the files, folders and patterns that were given, if nothing else was."""
    sources = data if isinstance(data, list | tuple) else [data]
    paths = [os.fspath(one) for one in sources if isinstance(one, str | os.PathLike)]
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
    readings = {(r.subject, r.value, r.claim): r for part in parts for r in part._readings}
    return replace(
        parts[0],
        frame=frame.assign(**{name: to_labels(frame[name]) for name in STAMPS if name in frame}),
        _others=stack([part._others for part in parts]),
        _sources=tuple(part._sources[0] for part in parts),
        _caveats=tuple(dict.fromkeys([*caveats, *(c for part in parts for c in part._caveats)])),
        _readings=tuple(readings.values()),
    )
