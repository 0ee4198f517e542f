"""Google Benchmark: a file is one process, and repetitions are its iterations."""

from dataclasses import replace
from typing import Any

from benchpost.caveats import Caveat
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.fields import (
    has,
    is_number,
    listed,
    name_of,
    number,
    reports,
    stamp,
    standard_error,
    starts_with,
)
from benchpost.reading.formats.timing.machines import machine_label
from benchpost.reading.formats.timing.rows import Labels, Rows, numbered, stopped_early
from benchpost.reading.formats.timing.settings import text

_TIMES = ("real_time", "cpu_time")
_BOOKKEEPING = set(
    "family_index per_family_instance_index repetitions repetition_index threads iterations".split()
)
_COMPLEXITY_FITS = ("BigO", "RMS")
_UNMARKED_AGGREGATES = ("mean", "median", "stddev")
# Threads, the clock and fixed iterations need no column: they are part of a benchmark's name.
_SETTINGS = {
    "library_build": "library_build_type",
    "library_version": "library_version",
    "cpu_scaling": "cpu_scaling_enabled",
    "aslr": "aslr_enabled",
}

Entries = list[tuple[int, str | None, Any]]
"""One benchmark's entries: the position, the aggregate's name if it is one, and the fields."""


def read_google_benchmark(file: File, request: Request) -> Table | None:
    runs = reports(file, "context", _is_report)
    if not runs:
        return None
    rows = Rows(file, request, "Google Benchmark", ("real_time", "ns"))
    before = 0
    for process, run in enumerate(runs, start=1):
        context, entries = run["context"], listed(run["benchmarks"])
        shared = {
            "hardware": _machine(context),
            "process": process,
            **{name: text(context.get(key)) for name, key in _SETTINGS.items()},
        }
        groups = _by_benchmark(entries, before)
        rows.caveats += _cut_short(groups, file.name)
        for name, found in zip(numbered(key[0] for key in groups), groups.values(), strict=True):
            _add_benchmark(rows, {"workload": name, **shared}, found)
        before += len(entries)
    date = stamp(runs[0]["context"].get("date"))
    return replace(rows.table(dict.fromkeys(_TIMES, "lower")), date=date)


def _is_report(value: Any) -> bool:
    return has(value, "context", "benchmarks") and (
        has(value["context"], "num_cpus") or starts_with(value["benchmarks"], "real_time")
    )


def _by_benchmark(entries: list[Any], before: int) -> dict[tuple[str, Any, Any], Entries]:
    names = {name_of(entry["name"]) for entry in entries}
    groups: dict[tuple[str, Any, Any], Entries] = {}
    for at, entry in enumerate(entries, start=before + 1):
        name, aggregate = _identify(entry, names)
        if aggregate not in _COMPLEXITY_FITS:
            # Two benchmarks may be registered under one name.
            key = name, entry.get("family_index"), entry.get("per_family_instance_index")
            groups.setdefault(key, []).append((at, aggregate, entry))
    return groups


def _cut_short(groups: dict[tuple[str, Any, Any], Entries], source: str) -> list[Caveat]:
    """Each repetition has an entry, even one that failed, unless only aggregates are reported."""
    short = []
    for (name, *_), entries in groups.items():
        raw = [entry for _, aggregate, entry in entries if aggregate is None]
        whole = len(raw) < len(entries) or any(map(_failed, raw))
        short += [name] if not whole and len(raw) < number(raw[0].get("repetitions")) else []
    return stopped_early(source, short, "repetitions")


def _identify(entry: Any, names: set[str]) -> tuple[str, str | None]:
    """Return the benchmark's name, and the aggregate's if the entry is one."""
    name = name_of(entry["name"])
    stem, _, suffix = name.rpartition("_")
    if entry.get("run_type") == "aggregate":
        return name_of(entry.get("run_name", stem)), entry.get("aggregate_name", suffix)
    # Before version 1.5, only its name marked an aggregate.
    summarised = suffix in _UNMARKED_AGGREGATES and {f"{stem}_mean", f"{stem}_stddev"} <= names
    if "run_type" not in entry and (summarised or suffix in _COMPLEXITY_FITS):
        return stem, suffix
    return name, None


def _add_benchmark(rows: Rows, labels: Labels, entries: Entries) -> None:
    raw = [(at, entry) for at, aggregate, entry in entries if aggregate is None]
    for at, entry in raw:
        if _failed(entry):
            rows.fail(at, labels)
            continue
        for metric, unit in _metrics(entry).items():
            rows.add(at, labels, metric, unit, [number(entry[metric])])
    aggregates = {aggregate: (at, entry) for at, aggregate, entry in entries if aggregate}
    if aggregates and all(_failed(entry) for _, entry in raw):
        _add_summary(rows, labels, *aggregates["mean"], aggregates.get("stddev", (0, {}))[1])


def _add_summary(rows: Rows, labels: Labels, at: int, mean: Any, stddev: Any) -> None:
    # An aggregate's `iterations` counts the repetitions that succeeded. Where the file does not
    # say how many there were, the fewest possible gives the widest error.
    count = min(number(mean.get("repetitions") or 2), number(mean["iterations"]))
    for metric, unit in _metrics(mean).items():
        se = standard_error(stddev.get(metric), count)
        rows.add(at, labels, metric, unit, [number(mean[metric])], se)


def _failed(entry: Any) -> bool:
    return bool(entry.get("error_occurred") or entry.get("skipped"))


def _metrics(entry: Any) -> dict[str, str | None]:
    """Return the unit of each measured field. Any number that is not bookkeeping is a counter."""
    counters = [key for key, value in entry.items() if is_number(value) and key not in _BOOKKEEPING]
    units: dict[str, str | None] = dict.fromkeys(_TIMES, name_of(entry.get("time_unit", "ns")))
    return units | {key: None for key in counters if key not in _TIMES}


def _machine(context: Any) -> str | None:
    """The file names no processor, so its caches stand for it."""
    parts = [machine_label(cpus=context.get("num_cpus"))]
    for cache in context.get("caches", []):
        size, kind = cache["size"], {"Data": "d", "Instruction": "i"}.get(cache["type"], "")
        # Early versions multiplied the number of kibibytes by 1,000.
        kib = size // (1024 if size % 1000 else 1000)
        amount = f"{kib}K" if kib % 1024 else f"{kib // 1024}M"
        parts.append(f"L{cache['level']}{kind} {amount}")
    return ", ".join(filter(None, parts)) or None
