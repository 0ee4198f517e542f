"""github-action-benchmark's data.js, or the JSON file that it can keep in its place."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from benchpost.caveats import Caveat
from benchpost.errors import InputError, count_of, listing, quote
from benchpost.reading.builds.action_tools import measurements
from benchpost.reading.builds.stamps import SHORT_HASH, utc_date
from benchpost.reading.conditions import matching, parse_conditions
from benchpost.reading.formats import Input, Request, Table
from benchpost.reading.formats.registry import opened, reading_as
from benchpost.reading.formats.timing.fields import has, listed, name_of, number
from benchpost.reading.formats.timing.rows import numbered
from benchpost.reading.words.metric import unit_dimension

_TOOL = "github-action-benchmark"
_SCRIPT = re.compile(r"\s*window\.BENCHMARK_DATA\s*=")
# What the tools' own files call the time that the action keeps.
_TIMES = ("ns/op", "real_time", "sample_time", "single_shot_time")
_COLUMNS = "at suite build commit date workload metric unit score better derived".split()


def read_action(sources: list[str], request: Request) -> Table | None:
    """Return the rows that meet `where`, or None if the source is not the action's file."""
    path = Path(sources[0]).expanduser()
    path = path / "data.js" if path.is_dir() else path
    if sources[1:] or not path.is_file():
        return None
    file = opened(path)
    script = _SCRIPT.match(file.start)
    if not script and not ('"lastUpdate"' in file.start and has(file.json, "entries")):
        return None
    with reading_as(f"the data of {_TOOL}", file.name):
        data = json.loads(file.text[script.end() :].rstrip("; \t\r\n")) if script else file.json
        frame = pd.DataFrame(_rows(data["entries"]), columns=_COLUMNS).set_index("at")
    if frame.empty:
        raise InputError(f"{file.name} holds no benchmark.\nCheck that the action has stored some.")
    whole = Input(Table(frame.rename_axis(None), file.name, "entry", _TOOL), file.name)
    table = matching([whole], parse_conditions(request.options.get("where", {})))[0].table
    return _apart_by_suite(_one_metric(table, request.options.get("metric")))


def _rows(suites: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    at = 0
    for suite, entries in suites.items():
        commits = [name_of(entry["commit"]["id"]) for entry in listed(entries)]
        # A commit that was measured again is another build.
        builds = numbered(commit[:SHORT_HASH] for commit in commits)
        for entry, build, commit in zip(entries, builds, commits, strict=True):
            at, date = at + 1, utc_date(number(entry["date"]) / 1000)
            for one in measurements(entry["tool"], listed(entry["benches"])):
                yield at, suite, build, commit, date, *one


def _one_metric(table: Table, wanted: str | None) -> Table:
    """Keep the metric that was asked for, or else the commonest, which time is in a tie."""
    frame, caveats = table.frame, []
    counts = Counter(frame["metric"][~frame["derived"]])
    metric = "time" if wanted in _TIMES and wanted not in counts else wanted
    metric = metric or max(counts, key=lambda name: (counts[name], name == "time"))
    if not (kept := frame["metric"] == metric).any():
        return replace(table, metric=metric)
    if len(others := frame[~frame["workload"].isin(frame["workload"][kept])]):
        names = others["workload"].unique()
        message = (
            f"Left out {count_of(len(names), 'benchmark')} without {metric} ({listing(names, 3)}). "
            f"To read them, choose another --metric: {listing(others['metric'].unique(), 3)}."
        )
        caveats.append(Caveat("metric-absent", message))
    frame = frame[kept]
    if len(ways := frame["better"].dropna().unique()) > 1:
        raise InputError(
            f"{table.source}: its suites disagree on whether more {quote(metric)} is better.\n"
            f"Choose one with --where suite=NAME: {listing(map(quote, frame['suite'].unique()))}."
        )
    if len({unit_dimension(unit) for unit in frame["unit"].dropna().unique()}) > 1:
        # Tools call one run an op, an iter, or nothing.
        spelt = (r"/.*", "") if metric == "time" else (r"^[^/]*/", "ops/")
        frame = frame.assign(unit=frame["unit"].str.replace(*spelt, regex=True))
    frame = frame.drop(columns=["better", "derived"])
    better = {metric: ways[0]} if len(ways) else {}
    return replace(table, frame=frame, metric=metric, better=better, caveats=tuple(caveats))


def _apart_by_suite(table: Table) -> Table:
    frame = table.frame
    if len(suites := frame["suite"].unique()) < 2:
        return table
    shared = frame.groupby("workload")["suite"].transform("nunique").to_numpy() > 1
    workload = frame["workload"].mask(shared, (frame["suite"] + ": " + frame["workload"]).array)
    message = (
        f"Took the results of {len(suites)} suites ({listing(suites, 2)}) for one build at each "
        "commit. If they ran as separate jobs, choose one with --where suite=NAME."
    )
    caveats = (*table.caveats, Caveat("suites-joined", message))
    return replace(table, frame=frame.assign(workload=workload.array), caveats=caveats)
