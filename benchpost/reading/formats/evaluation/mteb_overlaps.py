"""What an MTEB folder holds beside a model's own tasks: their aggregates, and experiments."""

import math
import os
import re
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.reading.formats.evaluation.common import Tables
from benchpost.reading.formats.evaluation.mteb import MtebEvaluation, Task

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z][a-z]+|\d+")


def without_experiments(tables: Tables, caveats: list[Caveat]) -> Tables:
    """Where a folder stands for one method, that method is the model and not its experiments."""
    results = {at: one for at, one in tables.items() if isinstance(one, MtebEvaluation)}
    several = len({table.argument for table in tables.values()}) > 1
    plain = {(one.argument, one.model) for one in results.values() if not one.experiment}
    extra = {
        at: one
        for at, one in results.items()
        if one.experiment and (several or one.label) and (one.argument, one.model) in plain
    }
    if extra:
        names = dict.fromkeys(f"{one.experiment} of {one.model}" for one in extra.values())
        folder = os.path.dirname(next(iter(extra.values())).source)
        message = (
            f"Left out the experiments ({listing(names, 3)}), which are other methods. To compare "
            f"one, give its folder with a label: experiment={folder}"
        )
        caveats.append(Caveat("experiments-left-out", message))
    return {at: table for at, table in tables.items() if at not in extra}


def each_task_once(tables: Tables, caveats: list[Caveat]) -> Tables:
    """Leave out an aggregate task, or its parts if some model has nothing but the aggregate."""
    results = {at: one for at, one in tables.items() if isinstance(one, MtebEvaluation)}
    folders: dict[tuple[str, str], dict[str, Task]] = defaultdict(dict)
    for one in results.values():
        folders[one.label, os.path.dirname(one.source)] |= one.tasks
    parts: dict[str, set[str]] = defaultdict(set)
    for tasks in folders.values():
        for name in tasks:
            if found := _parts(name, tasks):
                parts[name] |= found
    left_out: set[str] = set()
    for name, found in parts.items():
        if all(found & tasks.keys() for tasks in folders.values() if name in tasks):
            left_out.add(name)
            message = f"Left out {name}, which averages {listing(sorted(found), 3)}."
        else:
            left_out |= found
            message = (
                f"Left out {listing(sorted(found), 3)}, since {name} averages them, and is all "
                "that some model has."
            )
        caveats.append(Caveat("summary-rows", message))
    kept = tables | {
        at: replace(one, frame=one.frame[~one.frame["workload"].isin(left_out)])
        for at, one in results.items()
        if left_out & one.tasks.keys()
    }
    return {at: table for at, table in kept.items() if len(table.frame)}


def _parts(name: str, tasks: dict[str, Task]) -> set[str]:
    """Return the tasks that `name` averages. MTEB's files do not list them."""
    whole, words = tasks[name], set(_WORD.findall(name))
    if not whole.bare:
        return set()
    others = {
        other: set(_WORD.findall(other))
        for other, task in tasks.items()
        if other != name
        and (task.languages & whole.languages or not (task.languages and whole.languages))
    }
    least = max(2, len(words) - 1)
    found = {one for one, own in others.items() if len(words & own) >= least}
    if whole.derived and (found := {one for one in found if not tasks[one].derived}):
        return found
    # Without MTEB's mark, both the names and the scores must say so.
    found = {one for one, own in others.items() if words and words < own}
    averaged = len(found) > 1 and all(
        abs(score - fmean(tasks[one].scores.get(split, math.nan) for one in found)) < 2e-5
        for split, score in whole.scores.items()
    )
    return found if averaged else set()
