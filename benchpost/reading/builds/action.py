"""github-action-benchmark's data.js, or the JSON file that it can keep in its place."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.builds.action_tools import CUSTOM, measurements
from benchpost.reading.builds.alike import lacking, metrics_of
from benchpost.reading.builds.stamps import SHORT_HASH, utc_date
from benchpost.reading.formats import Table
from benchpost.reading.formats.files import File
from benchpost.reading.formats.registry import opened, reading_as
from benchpost.reading.formats.timing.fields import has, listed, name_of, number
from benchpost.reading.formats.timing.rows import numbered
from benchpost.reading.named_values import commonest, of_metric
from benchpost.reading.readings import as_flags
from benchpost.reading.scores import Scores
from benchpost.reading.words.same_metric import same_metric, unit_factor

ACTION = "github-action-benchmark"
_SCRIPT = re.compile(r"\s*window\.BENCHMARK_DATA\s*=")
# What the tools' own files call the time that the action keeps.
_TIMES = ("ns/op", "real_time", "sample_time", "single_shot_time")
_COLUMNS = "at suite tool build commit date workload metric unit score better derived".split()


def action_file(sources: list[str]) -> File | None:
    """Return the action's file, if that is the source or is in the folder."""
    path = Path(os.path.expanduser(sources[0]))
    path = path / "data.js" if os.path.isdir(path) else path
    if sources[1:] or not os.path.isfile(path):
        return None
    file = opened(path)
    kept = _SCRIPT.match(file.start) or ('"lastUpdate"' in file.start and has(file.json, "entries"))
    return file if kept else None


def read_action(file: File) -> Table:
    """Return every suite's rows, in every metric."""
    script = _SCRIPT.match(file.start)
    with reading_as(f"the data of {ACTION}", file.name):
        data = json.loads(file.text[script.end() :].rstrip("; \t\r\n")) if script else file.json
        frame = pd.DataFrame(_rows(data["entries"]), columns=_COLUMNS).set_index("at")
    if frame.empty:
        raise InputError(f"{file.name} holds no benchmark.\nCheck that the action has stored some.")
    return Table(frame.rename_axis(None), file.name, "entry", ACTION)


def narrowed(table: Table, asked: str | None, like: Scores | None) -> Table:
    """Keep the metric that was asked for, or that of the gated build, or else the commonest."""
    frame = table.frame
    asked = "time" if asked in _TIMES and not (frame["metric"] == asked).any() else asked
    if like is None:
        metric = asked or commonest(frame["metric"][~frame["derived"]])
    else:
        metric = _gated_metric(table, like, asked if "metric" in like._idle else None)
    table = of_metric(table, metric)
    if not (table.frame["metric"] == metric).any():
        return table
    gated = set() if like is None else set(like.frame.get("workload", ()))
    return _apart_by_suite(_with_modes_named(_with_direction(table, metric), gated), gated)


def _rows(suites: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    at = 0
    for suite, entries in suites.items():
        commits = [name_of(entry["commit"]["id"]) for entry in listed(entries)]
        # A commit that was measured again is another build.
        builds = numbered(commit[:SHORT_HASH] for commit in commits)
        for entry, build, commit in zip(entries, builds, commits, strict=True):
            # The date is that of the run, and not of the commit.
            at, date = at + 1, utc_date(number(entry["date"]) / 1000)
            for one in measurements(entry["tool"], listed(entry["benches"])):
                yield at, suite, entry["tool"], build, commit, date, *one


def _gated_metric(table: Table, like: Scores, asked: str | None) -> str:
    """The action keeps a tool's main result, and of a custom one it knows only the unit."""
    metrics, ours = metrics_of(table, "metric"), like._metric
    ours = replace(ours, name="time") if ours.name in _TIMES and like._tool else ours
    found = [one for one in metrics if one.name == like._metric.name]
    found += [one for one in metrics if same_metric(one, ours)]
    if not like._tool:
        custom = set(table.frame["metric"][table.frame["tool"].isin(CUSTOM)])
        found += [one for one in metrics if one.name in custom and unit_factor(one, ours)]
    if not (found := [one for one in found if asked in (None, one.name)]):
        raise lacking(table.source, ACTION, metrics, like)
    return found[0].name


def _with_direction(table: Table, metric: str) -> Table:
    frame = table.frame
    if len(ways := frame["better"].dropna().unique()) > 1:
        raise InputError(
            f"{table.source}: its suites disagree on whether more {quote(metric)} is better.\n"
            f"Choose one with --where suite=NAME: {listing(map(quote, frame['suite'].unique()))}."
        )
    frame = frame.drop(columns=["better", "derived"])
    return replace(table, frame=frame, better={metric: ways[0]} if len(ways) else {})


def _with_modes_named(table: Table, gated: set[str]) -> Table:
    workloads = table.frame["workload"][table.frame["tool"] == "jmh"].unique()
    if not (names := [name.removesuffix(" #2") for name in workloads if name.endswith(" #2")]):
        return table
    if unclear := [name for name in names if name in gated]:
        raise InputError(
            f"{table.source} holds {listing(unclear, 3)} in several of JMH's modes, and the action "
            "does not keep which is which.\nKeep the history with --record instead, or give the "
            "baseline's own file and leave out --history."
        )
    message = (
        f"The action does not keep JMH's modes, so those of {listing(names, 3)} are numbered in "
        "the order in which they ran. To have them named, keep the history with --record."
    )
    return replace(table, caveats=(*table.caveats, Caveat("jmh-unrecorded", message)))


def _apart_by_suite(table: Table, gated: set[str]) -> Table:
    frame = table.frame
    if len(suites := frame["suite"].unique()) < 2:
        return table
    shared = frame.groupby("workload")["suite"].transform("nunique").to_numpy() > 1
    if len(unclear := frame[shared & frame["workload"].isin(gated)]):
        homes = unclear["suite"].unique()
        raise InputError(
            f"{table.source} has {quote(unclear['workload'].iloc[0])} in several suites "
            f"({listing(map(quote, homes))}).\nChoose the build's own, for example with "
            f"{as_flags({'where': f'suite={homes[0]}'})}."
        )
    workload = frame["workload"].mask(shared, (frame["suite"] + ": " + frame["workload"]).array)
    message = (
        f"Took the results of {len(suites)} suites ({listing(suites, 2)}) for one build at each "
        "commit. If they ran as separate jobs, choose one with --where suite=NAME."
    )
    caveats = (*table.caveats, Caveat("suites-joined", message))
    return replace(table, frame=frame.assign(workload=workload.array), caveats=caveats)
