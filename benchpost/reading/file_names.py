"""What it means that two files were given: that they are the methods, and in which order."""

import re
from dataclasses import replace

import pandas as pd

from benchpost.basics.wording import listing
from benchpost.reading.formats import Input
from benchpost.reading.formats.sources import group_labels
from benchpost.reading.readings import Reading, guessed_baseline
from benchpost.reading.scores import Scores, with_reading
from benchpost.reading.told import Told
from benchpost.reading.words.columns import LABEL_ROLES
from benchpost.reading.words.sides import hinted_order
from benchpost.reading.words.values import join_labels


def files_as_methods(
    inputs: list[Input], parts: list[Scores], groups: list[str], told: Told
) -> list[Scores]:
    """Two files that list the same "methods", such as Md5 and Sha256, are the things compared."""
    sides = [one.method or group for one, group in zip(inputs, groups, strict=True)]
    names, column = list(dict.fromkeys(sides)), parts[0].columns.get("method", ())
    if len(names) != 2 or "method" in told or any(p._tool or not p.methods for p in parts):
        return parts
    halves = [[p for p, side in zip(parts, sides, strict=True) if side == one] for one in names]
    ours, theirs = ({method for part in half for method in part.methods} for half in halves)
    labels, labelled = sorted(ours | theirs), all(one.method for one in inputs)
    if 2 * len(ours & theirs) < len(labels) or (labelled and not labels[1:]):
        return parts
    files = group_labels(names)
    # Two runs of one comparison may well be called a and b.
    named = hinted_order(*files) and min(map(len, files)) > 1
    sided = len(labels) == 2 and hinted_order(*labels)
    sure = labelled or not labels[1:] or (named and not sided)
    if not labelled and (
        {*told.methods} & {*labels}
        or (sided and not named)
        or unnumbered(names[0]) == unnumbered(names[1])
        or not (sure or named or (inputs[0].ordered and not told.many and _same_runs(*halves)))
    ):
        return parts
    reading = Reading("method", "file name", "certain")
    if not sure:
        claim = (
            f"Took the two files for the methods, since both hold {listing(labels, 3)} under "
            f"{listing(column)}."
        )
        confirm, rival = {"allow": "method-assumed"}, {"method": [*column]}
        reading = Reading(
            "method", "file name", "guessed", claim, "", confirm, (rival,), guards=True
        )
    return [with_reading(_demoted(part, bool(labels[1:])), reading) for part in parts]


def _same_runs(ours: list[Scores], theirs: list[Scores]) -> bool:
    """Tell whether two sets of files measured the same things, or else add to each other."""
    frames = [pd.concat([part.frame for part in half]) for half in (ours, theirs)]
    roles = [role for role in LABEL_ROLES if role in frames[0] and role in frames[1]]
    first, second = (frame[roles].drop_duplicates().astype(object) for frame in frames)
    return not first.merge(second).empty


def _demoted(part: Scores, as_workload: bool) -> Scores:
    """Take the role of the method from its column."""
    frame, columns = part.frame.drop(columns="method"), dict(part.columns)
    names = columns.pop("method", ())
    if not as_workload:
        return replace(part, frame=frame, columns=columns)
    labels = [part.frame[role].array for role in ("method", "workload") if role in part.frame]
    columns["workload"] = (*names, *columns.get("workload", ()))
    frame = frame.assign(workload=join_labels(labels))
    return replace(part, frame=frame, columns=columns, _stated=None)


def with_order(inputs: list[Input], parts: list[Scores], groups: list[str]) -> Scores:
    """Return the first part. Where the user gave two methods in turn, it is the baseline."""
    methods = list(dict.fromkeys(method for part in parts for method in part.methods))
    if len(methods) != 2 or not inputs[0].ordered or any(part.methods[1:] for part in parts):
        return parts[0]
    names = list(dict.fromkeys(groups))
    by_file = len(names) == 2 and not any(one.method for one in inputs)
    if hinted_order(*(group_labels(names) if by_file else methods)) >= 0:
        return with_reading(parts[0], Reading("baseline", methods[0], "told"))
    return with_reading(parts[0], replace(guessed_baseline(*methods), guards=True))


def unnumbered(name: str) -> str:
    """Drop a run's number, as in `run2.json` or `2.json`, but not the version in `py38.json`."""
    return re.sub(r"(?i)(^|[/\\]|(?:run|rep|trial|seed)[-_]?)\d+(?=[./\\]\D|$)", r"\1", name)
