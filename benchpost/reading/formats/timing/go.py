"""The output of `go test -bench`: a package's run is one process, whatever -count is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.fields import has, reports
from benchpost.reading.formats.timing.go_lines import (
    MACHINE_KEYS,
    PACKAGE_END,
    BenchmarkLine,
    Log,
    parse_result,
)
from benchpost.reading.formats.timing.machines import machine_label
from benchpost.reading.formats.timing.rows import Rows

BETTER = {"ns/op": "lower", "B/op": "lower", "allocs/op": "lower", "MB/s": "higher"}
# These change from run to run of the same code.
_RECORD_KEY = re.compile(r"(.*[-_])?(date|time|timestamp|runstamp|run|seed|host|hostname)")
_SUFFIX = re.compile(r"-([1-9]\d{0,3})$")
# As the end of a sub-benchmark's name, these are likelier its own number than a count of CPUs.
_MANY_CPUS = 64
_SIZED = re.compile(r"(?i)(.*[-_])?(n|len|length|size|count|bytes|items|depth|width|workers)")
# Any line that a program prints may pass for configuration, so only Go's own settings count.
_SETTING_KEYS = (
    "go goversion go-version goamd64 go386 goarm goarm64 goppc64 goriscv64 goexperiment gogc "
    "gomemlimit godebug cgo cgo_enabled gcflags tags race benchtime"
).split()


def read_go(file: File, request: Request) -> Table | None:
    if events := reports(file, "Action", _is_event):
        log = Log.of(_event_lines(events))
        log.failures += _failed_events(events)
    elif _is_go(file.start.splitlines()):
        log = Log.of(enumerate(file.text.split("\n"), start=1))
    else:
        return None
    if not log.results and "sec/op" in file.start:
        raise InputError(
            f"{file.name} is a summary by benchstat.\nGive the output of go test instead."
        )
    if not log.results and log.failures:
        raise InputError(_failure(log, file.name))
    rows = Rows(file, request, "go test", ("ns/op", "ns/op"), _caveats(log, file.name))
    columns = _columns(log)
    processes: dict[object, int] = {}
    for at, result in enumerate(log.results):
        labels: dict[str, Any] = {name: column[at] for name, column in columns.items()}
        series = labels["hardware"], labels["pkg"], labels["config"]
        if (series, result.process) not in processes:
            processes[series, result.process] = rows.new_process(series)
        labels["process"] = processes[series, result.process]
        for unit, value in result.values.items():
            rows.add(result.line, labels, unit, unit, [value])
        if not result.values:
            rows.fail(result.line, labels)
    table = rows.table(BETTER | log.better, "line", "config" if any(columns["config"]) else None)
    # A process that is known to have failed needs no second report.
    watched = () if log.failures else tuple(log.processes)
    return replace(table, exact=frozenset(log.exact), processes=watched)


def _is_go(lines: list[str]) -> bool:
    # A tab-separated table may list Go benchmarks under a header of its own.
    if len(lines) > 1 and lines[0].count("\t") == lines[1].count("\t") > 2:
        return parse_result(lines[0]) is not None
    return any(
        line.startswith(("goos: ", "=== RUN ", "--- FAIL: Benchmark"))
        or parse_result(line)
        or re.fullmatch(r"goroutine \d+ \[running]:|signal: killed", line)
        or (PACKAGE_END.match(line) and re.search(r"\t\d+\.\d+s$|\[\w+ failed]$", line))
        for line in lines
    )


def _is_event(value: Any) -> bool:
    return has(value, "Action") and (has(value, "Time", "Package") or has(value, "ImportPath"))


def _event_lines(events: list[Any]) -> Iterator[tuple[int, str]]:
    """Put together the lines that `go test -json` breaks into events, package by package."""
    line = ""
    for at, event in sorted(enumerate(events, start=1), key=lambda one: one[1].get("Package", "")):
        *whole, line = (line + event.get("Output", "")).split("\n")
        yield from ((at, one) for one in whole)
    yield len(events), line


def _failed_events(events: list[Any]) -> list[tuple[int, str]]:
    """Return the events that report a failure, and the last of each package that never ended."""
    failed = []
    running: dict[str, int] = {}
    for at, event in enumerate(events, start=1):
        action, package = event.get("Action"), event.get("Package") or event.get("ImportPath")
        if action == "build-fail" or (action == "fail" and "Test" not in event):
            failed.append((at, f"{action} {package}"))
        ends = action in ("pass", "fail", "skip") and "Test" not in event
        if ends or PACKAGE_END.match(event.get("Output", "")):
            running.pop(package, None)
        elif action == "start" or package in running:
            running[package] = at
    return failed + [(at, f"the events of {package} stop") for package, at in running.items()]


def _columns(log: Log) -> dict[str, list[str | None]]:
    """Return each result's workload, machine, package, configuration and settings."""
    results = log.results
    machines = [tuple(one.configuration.get(key) for key in MACHINE_KEYS) for one in results]
    cpus = _gomaxprocs(log, machines)
    packages = [one.configuration.get("pkg") or log.packages.get(one.process) for one in results]
    names = [_short(one.name, cpus.get(on)) for one, on in zip(results, machines, strict=True)]
    homes = defaultdict(set)
    for name, package in zip(names, packages, strict=True):
        homes[name].add(package)
    workloads: list[str | None] = [
        f"{package}.{name}" if package and len(homes[name]) > 1 else name
        for name, package in zip(names, packages, strict=True)
    ]
    labels = {on: machine_label(on[0], cpus.get(on), on[1], on[2]) for on in set(machines)}
    keys = _changing_keys(results, list(zip(workloads, machines, strict=True)))
    return {
        "workload": workloads,
        "hardware": [labels[on] for on in machines],
        "pkg": packages,
        "config": [
            " ".join(one.configuration.get(key) or f"no {key}" for key in keys) or None
            for one in results
        ],
        # It is part of the hardware, but still matters where the user names that.
        "gomaxprocs": [str(cpus[on] or 1) if on in cpus else None for on in machines],
        **{
            key: [one.configuration.get(key) or None for one in results]
            for key in _SETTING_KEYS
            if key not in keys and any(key in one.configuration for one in results)
        },
    }


def _gomaxprocs(log: Log, machines: list[Any]) -> dict[Any, int]:
    """Return GOMAXPROCS for each machine on which every name ends in the same one, or 0 if none.

    Otherwise the endings stay in the names: they come from -cpu, or are the benchmarks' own.
    """
    names = defaultdict(set)
    for result, machine in zip(log.results, machines, strict=True):
        # A benchmark that fails at once is named without the suffix.
        if result.values:
            names[machine].add(result.name)
    cpus = {}
    for machine, found in names.items():
        ending, *others = {int(end[1]) if (end := _SUFFIX.search(name)) else 0 for name in found}
        if not others:
            cpus[machine] = 0 if _is_own(ending, found, log.announced) else ending
    return cpus


def _is_own(ending: int, names: set[str], announced: set[str]) -> bool:
    """Tell whether a number that ends every name is part of them, as in `Size/len-64` on one CPU.

    Go appends nothing on one CPU. Only -v, or a function's name, which has no hyphen, can prove
    which it is. Without proof, sub-benchmarks of different names are unlikely to share a number.
    """
    stems = {name.removesuffix(f"-{ending}") for name in names}
    if stems <= announced or any("/" not in stem for stem in stems):
        return False
    label, *others = {stem.rpartition("/")[2] for stem in stems}
    unlike_cpus = not 1 < ending < _MANY_CPUS or bool(_SIZED.fullmatch(label))
    return names <= announced or (unlike_cpus and not others)


def _short(name: str, cpus: int | None) -> str:
    name = name.removesuffix(f"-{cpus}") if cpus else name
    return name.removeprefix("Benchmark") or name


def _changing_keys(results: list[BenchmarkLine], cells: list[Any]) -> list[str]:
    """Return the keys under several of whose values one benchmark ran on one machine."""
    values = defaultdict(set)
    for result, cell in zip(results, cells, strict=True):
        for key, value in result.configuration.items():
            values[key, cell].add(value)
    keys = dict.fromkeys(key for (key, _), found in values.items() if len(found) > 1)
    return [key for key in keys if key != "pkg" and not _RECORD_KEY.fullmatch(key)]


def _caveats(log: Log, source: str) -> list[Caveat]:
    caveats = []
    if log.unread:
        message = (
            f"Left out {count_of(len(log.unread), 'garbled result')} ({source}, line "
            f"{listing(log.unread, 3)}). Keep other output out of the file: in a benchmark, "
            "print with b.Log."
        )
        caveats.append(Caveat("lines-unread", message))
    if log.failures:
        caveats.append(Caveat("tool-failed", _failure(log, source)))
    return caveats


def _failure(log: Log, source: str) -> str:
    at, line = log.failures[0]
    return (
        f"go test failed in {source}, line {at} ({quote(line)}), so results may be missing. Fix "
        "the failure and run it again."
    )
