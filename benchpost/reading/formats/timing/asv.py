"""asv: a result file holds one commit's medians, on one machine and in one environment."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.calls import Calls
from benchpost.reading.formats.timing.fields import has, is_number, listed, name_of, number
from benchpost.reading.formats.timing.rows import Labels, Rows
from benchpost.reading.formats.timing.settings import text

INDEX, MACHINE = "benchmarks.json", "machine.json"
_SAMPLE_TIME = 0.01
_NEWEST = 2
_METRICS = {
    "time": ("time", "s"),
    "memory": ("memory", "bytes"),
    "peakmemory": ("peak_memory", "bytes"),
}
# asv finds a benchmark by the start of its name, which also gives its type.
_TYPES = {
    "time": re.compile(r"time(raw)?_|Time(raw)?[A-Z_]"),
    "memory": re.compile(r"mem_|Mem[A-Z_]"),
    "peakmemory": re.compile(r"peakmem_|PeakMem[A-Z_]"),
}


def is_asv(file: File) -> bool:
    return '"results"' in file.start and has(file.json, "commit_hash", "params", "results")


def is_description(file: File) -> bool:
    """Recognise the list of benchmarks or a machine's record, which lie among the results."""
    if not isinstance(found := file.json, dict) or has(found, "results"):
        return False
    entries = [one for key, one in found.items() if key != "version"]
    if file.name.endswith(MACHINE):
        return has(found, "machine", "version")
    return is_number(found.get("version")) and all(
        has(one, "name") or has(one, "type") or has(one, "unit") for one in entries
    )


def read_asv(file: File, request: Request) -> Table | None:
    if not is_asv(file):
        return None
    results = AsvRows(file, request, "asv", ("time", "s"))
    results.add_file(file, read_index(file.path), {})
    return replace(results.finish(), commit=name_of(file.json["commit_hash"]))


def read_index(result: Path | None) -> dict[str, Any]:
    """Return each benchmark's description, which asv keeps above the machines' folders."""
    path = result and Path(os.path.abspath(result)).parent.parent / INDEX
    index = File.of(path).json if path and path.is_file() else None
    return (
        {k: v for k, v in index.items() if isinstance(v, dict)} if isinstance(index, dict) else {}
    )


@dataclass
class AsvRows(Rows):
    """Collects the results of one file, or of a whole folder."""

    unscored: dict[str, None] = field(default_factory=dict)

    def add_file(self, file: File, index: dict[str, Any], stamps: Labels) -> None:
        document = file.json
        shared = {
            "hardware": text(document["params"].get("machine")),
            "process": 1,
            "environment": text(document.get("env_name") or document.get("python")),
            **stamps,
        }
        for name, fields in _benchmarks(file):
            metric = _metric(name, index.get(name, {}))
            labels = {**shared, "benchmark_version": text(fields.get("version"))}
            cases = list(_unrolled(name, fields))
            if metric[0].startswith("track"):
                cases = list(self._tracked(cases))
            for (workload, value), count in zip(cases, _counts(fields), strict=False):
                if is_number(count) and number(value) > 0:
                    self.calls[workload] = _calls(int(count), value, index.get(name, {}))
            for workload, value in cases:
                # None is a failed run, and NaN a case that the benchmark chose to skip.
                skipped = isinstance(value, float) and math.isnan(value)
                own = {"workload": workload, **labels, "skipped": skipped}
                self.add(self.new_process("entries"), own, *metric, [number(value)])

    def _tracked(self, cases: list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
        """A `track_` benchmark may return anything. True and false count as 1 and 0."""
        for workload, value in cases:
            if value is None or isinstance(value, int | float):
                yield workload, float(value) if isinstance(value, bool) else value
            else:
                self.unscored[workload] = None

    def finish(self) -> Table:
        if self.unscored:
            message = (
                f"Left out what {listing(self.unscored, 3)} returned, since it is not a number."
            )
            self.caveats.append(Caveat("no-scores", message))
        table = self.table({metric: "lower" for metric, _ in _METRICS.values()})
        skipped = table.frame["skipped"]
        frame = table.frame[~skipped].drop(columns="skipped")
        if not len(names := table.frame["workload"][skipped].unique()):
            return replace(table, frame=frame)
        message = f"Left out {count_of(len(names), 'case')} that asv skipped ({listing(names, 3)})."
        return replace(table, frame=frame, caveats=(*table.caveats, Caveat("no-scores", message)))


def _benchmarks(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    document = file.json
    if (version := document.get("version", 1)) > _NEWEST:
        raise InputError(
            f"{file.name} is in asv's format {version}, and this benchpost reads up to {_NEWEST}."
            "\nUpgrade benchpost."
        )
    for name, value in document["results"].items():
        if version > 1:
            # A row ends at its last value.
            yield name, dict(zip(document["result_columns"], listed(value), strict=False))
        else:
            fields = value if isinstance(value, dict) else {"result": value}
            yield name, {**fields, "version": document.get("benchmark_version", {}).get(name)}


def _unrolled(name: str, fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Name each combination of parameters as `asv compare` does."""
    cases = list(product(*map(listed, fields.get("params") or [])))
    result = fields.get("result")
    values = (
        [None] * len(cases) if result is None else result if isinstance(result, list) else [result]
    )
    # In the first format, a list may be the one thing that a `track_` benchmark returned.
    values = [result] if cases == [()] and len(values) != 1 else values
    if len(values) != len(cases):
        raise ValueError(f"{name} has {len(values)} results for {len(cases)} cases")
    for case, value in zip(cases, values, strict=True):
        yield f"{name}({', '.join(case)})" if case else name, value


def _counts(fields: dict[str, Any]) -> list[Any]:
    """Return each case's `number`. The first format keeps it among a case's statistics."""
    if isinstance(stats := fields.get("stats") or fields.get("stats_number") or [], list):
        return [one.get("number") if isinstance(one, dict) else one for one in stats]
    return _counts({"stats": [stats]})


def _calls(count: int, seconds: float, described: dict[str, Any]) -> Calls:
    # The list describes only the latest run, and there may be none.
    target = number(described.get("sample_time", _SAMPLE_TIME))
    return Calls(
        count, count * seconds, (0.6 * target, 3 * target), described.get("number") == count
    )


def _metric(name: str, described: dict[str, Any]) -> tuple[str, str | None]:
    marked = (kind for kind, mark in _TYPES.items() if mark.match(name.rpartition(".")[2]))
    if (kind := described.get("type") or next(marked, "track")) in _METRICS:
        return _METRICS[kind]
    unit = described.get("unit", "unit")
    return ("track", None) if unit == "unit" else (f"track {unit}", unit)
