"""pyperf and pyperformance: each run is a process, and its values are that process's iterations."""

import re
from typing import Any

from benchpost.readers.files import File
from benchpost.readers.table import Request, Table
from benchpost.readers.timing.fields import has, listed, name_of, number, reports, starts_with
from benchpost.readers.timing.machines import machine_label
from benchpost.readers.timing.rows import Rows

_METRICS = {"second": ("time", "s"), "byte": ("memory", "bytes"), "integer": ("count", None)}
_ARCHITECTURE = re.compile(r"-(x86_64|amd64|i[3-6]86|aarch64|arm\w+|ppc\w*|s390x|riscv64)\b")


def read_pyperf(file: File, request: Request) -> Table | None:
    suites = reports(file, "benchmarks", _is_suite)
    if not suites:
        return None
    rows = Rows(file, request, "pyperf", None)
    entries = [(suite, entry) for suite in suites for entry in suite["benchmarks"]]
    for at, (suite, entry) in enumerate(entries, start=1):
        _add_benchmark(rows, at, entry, suite.get("metadata", {}) | entry.get("metadata", {}))
    return rows.table({"time": "lower", "memory": "lower"})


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
        }
        unit = name_of(metadata.get("unit", "second"))
        scores = map(number, _values(run) or [None])
        rows.add(at, labels, *_METRICS.get(unit, (unit, None)), scores)


def _values(run: Any) -> list[Any]:
    # Files from before pyperf 0.9.6 call them samples.
    return listed(run.get("values", run.get("samples", [])))


def _machine(metadata: dict[str, Any]) -> str | None:
    platform = metadata.get("platform", "")
    architecture = _ARCHITECTURE.search(platform)
    return machine_label(
        metadata.get("cpu_model_name"),
        metadata.get("cpu_count"),
        platform.partition("-")[0],
        architecture[1] if architecture else None,
    )
