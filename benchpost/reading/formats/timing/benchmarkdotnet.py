"""BenchmarkDotNet's CSV and Markdown reports: each row is the summary of one process."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePath

import numpy as np
from scipy import special

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.machines import machine_label
from benchpost.reading.formats.timing.printed import (
    Cells,
    compared,
    damaged,
    header_in,
    lines_of,
    table_lines,
    told_apart,
)
from benchpost.reading.formats.timing.rows import Rows, numbered
from benchpost.reading.formats.timing.together import Timing

_TOOL = "BenchmarkDotNet"
_NAME = ("Namespace", "Type", "Method")
_SETTINGS = """Runtime Job Platform Jit Server Concurrent Toolchain BuildConfiguration RunStrategy
    InvocationCount UnrollFactor""".split()
# Any other column before the mean is a parameter.
_JOB = (
    _SETTINGS
    + """AnalyzeLaunchVariance EvaluateOverhead MaxAbsoluteError MaxRelativeError MinInvokeCount
    MinIterationTime OutlierMode Affinity EnvironmentVariables LargeAddressAware PowerPlanMode
    AllowVeryLargeObjects CpuGroups Force HeapAffinitizeMask HeapCount NoAffinitize RetainVm
    Arguments Clock EngineFactory NuGetReferences IsMutator IterationCount IterationTime LaunchCount
    MaxIterationCount MaxWarmupIterationCount MemoryRandomization MinIterationCount
    MinWarmupIterationCount WarmupCount Categories""".split()
)
_ROLES = set("method workload hardware item process replicate score se metric unit at".split())
_TIMES = {"ns": 1.0, "us": 1e3, "μs": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9, "m": 6e10}
_SIZES = {"B": 1.0, "KB": 2.0**10, "MB": 2.0**20, "GB": 2.0**30}
_UNITS = dict.fromkeys(["Mean", "Error", "StdDev"], _TIMES) | {"Allocated": _SIZES}
_HEADING = re.compile(r"(\w+) \[(\S+)\]")
_AMOUNT = re.compile(r"(\d[\d.,'’\s]*?)\s*([^\W\d]+)")
_CPU = re.compile(r"(.+?),(?: \d+ CPUs?,)? (\d+) logical .*cores?")
_CLASS = re.compile(r"(?:results[/\\]|\w\.)[A-Z]\w*-report[^/\\]*$")
# `Error` is half the width of a 99.9% interval.
_QUANTILE = 0.9995


def read_benchmarkdotnet(file: File, request: Request) -> Table | None:
    if "Mean" not in file.start or not _is_report(file.start):
        return None
    found: list[tuple[int, Cells, Cells]] = []
    about: Cells = {}
    for at, row in table_lines(file.text, file.name, _is_header):
        if isinstance(row, str):
            about = ({} if row.startswith(_TOOL) else about) | _environment(row)
        else:
            found.append((at, about, _with_units(row)))
    rows = Rows(file, request, _TOOL, ("time", "ns"))
    mark = request.options.get("decimal") or _decimal_mark([row for *_, row in found], file.name)
    described = [_description(row) for *_, row in found]
    names = _workloads(described, compared(request))
    for (at, about, row), own, name in zip(found, described, names, strict=True):
        settings = {
            key: value
            for key, value in (about | own).items()
            if key in _SETTINGS or key not in _JOB or request.is_label(key)
            if key not in _ROLES
        }
        labels = settings | {"workload": name, "hardware": about.get("hardware"), "process": 1}
        values = {key: _amount(row, key, mark, file.name, at) for key in _UNITS}
        if math.isnan(values["Mean"]):
            rows.fail(at, labels)
            continue
        rows.add(at, labels, "time", "ns", [values["Mean"]], _standard_error(values))
        if "Allocated" in row:
            rows.add(at, labels, "allocated", "B", [values["Allocated"]])
    return rows.table({"time": "lower", "allocated": "lower"}, "line")


def _is_header(cells: list[str]) -> bool:
    return {"Method", "Mean"} <= {cell.partition(" [")[0] for cell in cells}


def _is_report(start: str) -> bool:
    """Anyone's table may have a Method and a Mean, so look for the tool's own marks."""
    signed = False
    for _, line in lines_of(start):
        signed = signed or bool(re.match(r"BenchmarkDotNet[= ]v\d", line))
        if "Mean" in line and (header := header_in(line, _is_header)):
            return signed or "AnalyzeLaunchVariance" in header[1]
    return False


def _environment(line: str) -> Cells:
    """Return what a line above the table says of the machine, or of every row's job."""
    if cpu := _CPU.fullmatch(line):
        # Recent versions give the clock's speed of the moment.
        model = re.sub(r" \d[\d.,]*GHz| \(Max: .*?\)", "", cpu[1])
        return {"hardware": machine_label(model, int(cpu[2])) or ""}
    if host := re.match(r"\[Host\] *: ([^(,]+)", line):
        return {"host_runtime": host[1].strip()}
    pairs = (pair.partition("=") for pair in line.split("  "))
    return _description({key: value for key, _, value in pairs if key in _SETTINGS and value})


def _with_units(row: Cells) -> Cells:
    """Move a unit from a heading such as `Mean [ns]` to its cell."""
    moved = {}
    for key, cell in row.items():
        heading = _HEADING.fullmatch(key)
        bare = heading and cell[-1:].isdigit()
        moved[heading[1] if heading else key] = f"{cell} {heading[2]}" if heading and bare else cell
    return moved


def _description(row: Cells) -> Cells:
    """Return the cells before the mean, but for absent parameters and a job's random name."""
    keys = [*row, "Mean"]
    return {
        key: row[key]
        for key in keys[: keys.index("Mean")]
        if row[key] != "?" and not (key == "Job" and re.fullmatch(r"Job-[A-Z]{6}", row[key]))
    }


def _workloads(rows: list[Cells], fixed: set[str]) -> list[str]:
    names = []
    for row in rows:
        own = {key: value for key, value in row.items() if key.lower() not in fixed}
        parameters = [f"{key}={own[key]}" for key in own if key not in (*_NAME, *_JOB)]
        name = ".".join(own[key] for key in _NAME if key in own)
        names.append("/".join(filter(None, [name, *parameters])) or "all")
    names = told_apart(names, rows, _JOB, fixed)
    # Long values of a parameter are shortened, and may then look alike.
    return names if fixed else list(numbered(names))


def _decimal_mark(rows: list[Cells], source: str) -> str:
    """A report is written in one culture, so any one number can settle it."""
    cells = " | ".join(row[key] for row in rows for key in _UNITS if key in row)
    if re.search(r"\.\d+,|,(\d\d?|\d{4,})(?!\d)|(?<![\d.,])0,", cells):
        return ","
    if "," in cells and "." not in cells:
        raise InputError(
            f"{source} does not show whether its commas mark decimals or thousands.\nPass "
            "--decimal , or --decimal . to say which is the decimal mark."
        )
    return "."


def _amount(row: Cells, key: str, mark: str, source: str, at: int) -> float:
    """Return nanoseconds or bytes."""
    if (cell := row.get(key, "NA")) in ("NA", "?"):
        return math.nan
    if cell == "-" and key == "Allocated":
        return 0.0
    written = rf"\d+([^\d{mark}]\d{{3}})*([{mark}]\d+)?"
    found = _AMOUNT.fullmatch(cell)
    if not found or found[2] not in _UNITS[key] or not re.fullmatch(written, found[1]):
        raise damaged(source, at, f"{key} {quote(cell)} is not a number with a unit")
    return float(re.sub(rf"[^\d{mark}]", "", found[1]).replace(",", ".")) * _UNITS[key][found[2]]


def _standard_error(values: dict[str, float]) -> float:
    """The report omits the number of iterations n, but Error / StdDev = t(n − 1) / √n gives it."""
    error, sd = values["Error"], values["StdDev"]
    counts = np.arange(2, 1001)
    quantiles = special.stdtrit(counts - 1, _QUANTILE)
    best = np.argmin(np.abs(quantiles / np.sqrt(counts) - error / sd)) if sd > 0 else -1
    return error / float(quantiles[best]) or math.nan


def with_classes(tables: dict[int, Timing]) -> dict[int, Timing]:
    """Each class has a report, and only its file's name tells two classes' `Parse` apart."""
    classes = {
        at: PurePath(one.source).name.rpartition("-report")[0]
        for at, one in tables.items()
        if one.tool == _TOOL and _CLASS.search(one.source)
    }
    homes = defaultdict(set)
    for at, name in classes.items():
        for workload in tables[at].frame["workload"]:
            homes[workload].add(name)
    named = {}
    for at, name in classes.items():
        frame = tables[at].frame
        full = [f"{name}.{one}" if len(homes[one]) > 1 else one for one in frame["workload"]]
        named[at] = replace(tables[at], frame=frame.assign(workload=full))
    return tables | named
