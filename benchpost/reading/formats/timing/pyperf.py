"""pyperf and pyperformance: each run is a process, and its values are that process's iterations."""

import math
import re
from dataclasses import replace
from typing import Any

from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.calls import Calls
from benchpost.reading.formats.timing.fields import (
    has,
    listed,
    name_of,
    number,
    reports,
    stamp,
    starts_with,
)
from benchpost.reading.formats.timing.machines import machine_label
from benchpost.reading.formats.timing.rows import Labels, Rows
from benchpost.reading.formats.timing.settings import joined, text

_METRICS = {"second": ("time", "s"), "byte": ("memory", "bytes"), "integer": ("count", None)}
_ARCHITECTURE = re.compile(r"-(x86_64|amd64|i[3-6]86|aarch64|arm\w+|ppc\w*|s390x|riscv64)\b")
# The other options to CPython's `configure` are mostly paths.
_BUILD_OPTION = re.compile(
    r"--(?:with-(?:pydebug|lto|assertions|tail-call-interp)|disable-gil"
    r"|enable-(?:optimizations|bolt|experimental-jit|pystats|shared))[\w=-]*"
)
# The loops are doubled until a value takes 0.1 s.
_CALIBRATED = (0.05, 0.4)
_CPU_POLICY = re.compile(r"(?:governor|intel_pstate):([^,;]+)")


def read_pyperf(file: File, request: Request) -> Table | None:
    suites = reports(file, "benchmarks", _is_suite)
    if not suites:
        return None
    rows = Rows(file, request, "pyperf", None)
    entries = [(suite, entry) for suite in suites for entry in suite["benchmarks"]]
    for at, (suite, entry) in enumerate(entries, start=1):
        _add_benchmark(rows, at, entry, suite.get("metadata", {}) | entry.get("metadata", {}))
    suite, entry = entries[0]
    first: dict[str, Any] = {}
    for holder in (suite, entry, *entry["runs"][:1]):
        first |= holder.get("metadata", {})
    table = rows.table({"time": "lower", "memory": "lower"})
    # pyperformance notes the commit's own date, which orders builds that were measured later.
    date = stamp(first.get("commit_date") or first.get("date"))
    return replace(table, date=date, commit=stamp(first.get("commit_id")))


def _is_suite(value: Any) -> bool:
    return has(value, "version", "benchmarks") and starts_with(value["benchmarks"], "runs")


def _add_benchmark(rows: Rows, at: int, entry: Any, common: dict[str, Any]) -> None:
    runs = listed(entry["runs"])
    # A run without values only calibrated the number of loops or of warm-ups.
    measured = [run for run in runs if _values(run)]
    for run in measured or runs[:1] or [{}]:
        metadata = common | run.get("metadata", {})
        workload = name_of(metadata["name"])
        labels = {
            "workload": workload,
            "hardware": _machine(metadata),
            "process": rows.new_process(workload),
            **_settings(metadata, run),
        }
        unit = name_of(metadata.get("unit", "second"))
        scores = map(number, _values(run) or [None])
        rows.add(at, labels, *_METRICS.get(unit, (unit, None)), scores)
    if measured and unit == "second" and (loops := metadata.get("loops")):
        seconds = loops * metadata.get("inner_loops", 1) * number(_values(measured[-1])[0])
        usual = (0, math.inf) if len(measured) < len(runs) else _CALIBRATED
        rows.calls[workload] = Calls(int(loops), seconds, usual)


def _values(run: Any) -> list[Any]:
    # Files from before pyperf 0.9.6 call them samples.
    return listed(run.get("values", run.get("samples", [])))


def _settings(metadata: dict[str, Any], run: Any) -> Labels:
    version = metadata.get("python_version", "").partition(" revision ")[0]
    options = metadata.get("python_config_args")
    build = options and (joined(sorted(set(_BUILD_OPTION.findall(options)))) or "default")
    settings = {
        "python": joined([metadata.get("python_implementation"), version]),
        "python_build": build,
        "python_compiler": text(metadata.get("python_compiler")),
        "pyperformance": text(metadata.get("performance_version")),
        "timer": text(metadata.get("timer", "").partition(", resolution")[0]),
        "aslr": text(metadata.get("aslr")),
        "cpu_policy": joined(sorted(set(_CPU_POLICY.findall(metadata.get("cpu_config", ""))))),
        "cpu_quota": text(metadata.get("cpu_quota")),
    }
    # pyperf omits what is at its default, unless it collected no metadata at all.
    if "perf_version" not in metadata:
        return settings
    return settings | {
        "inner_loops": text(metadata.get("inner_loops", 1)),
        "disable_gc": text(metadata.get("python_gc") == "disabled"),
        "hooks": text(metadata.get("hooks", "none")),
        # With a JIT, the number of warm-ups is calibrated.
        "warmup": text(bool(run.get("warmups") or metadata.get("warmups"))),
        "pinned_cpus": _pinned_cpus(metadata.get("cpu_affinity")),
    }


def _pinned_cpus(affinity: str | None) -> str:
    """Count a list such as `0-1,11`. Which CPUs a job gets may change from run to run."""
    if affinity is None:
        return "none"
    spans = [part.split("-") for part in str(affinity).split(",")]
    return str(sum(int(span[-1]) - int(span[0]) + 1 for span in spans))


def _machine(metadata: dict[str, Any]) -> str | None:
    platform = metadata.get("platform", "")
    architecture = _ARCHITECTURE.search(platform)
    return machine_label(
        metadata.get("cpu_model_name"),
        metadata.get("cpu_count"),
        platform.partition("-")[0],
        architecture[1] if architecture else None,
    )
