"""Rust's criterion: a run is one process, and its samples are that process's iterations."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.fields import has, listed, name_of, number, reports
from benchpost.reading.formats.timing.printed import damaged, lines_of
from benchpost.reading.formats.timing.rows import Rows, numbered
from benchpost.reading.formats.timing.settings import parameters

TOOL, SAMPLES, DESCRIPTION = "criterion", "sample.json", "benchmark.json"
_NANOSECONDS = {"ps": 1e-3, "ns": 1.0, "us": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9}
_VALUE = r" *(\d+(?:\.\d+)?) ([^\s\]]+)"
_ESTIMATE = re.compile(rf"\[{_VALUE} {_VALUE} {_VALUE}\]")
_RESULT = re.compile(r"(|.* )time: +(\[.*)")
_CHANGE = re.compile(r"\[ *[-+−]?[\d.]+%")
_STARTED = re.compile(r"Benchmarking (.+?)(?:: (?:Warming up for|Collecting \d|Analyzing).*)?")
_FAILED = re.compile(r"error: (bench failed|could not compile)|.*thread '.*'.* panicked at ")
# The printed interval is of 95%, unless the benchmark chose otherwise.
_WIDTH = 2 * 1.96


def is_saved(names: Collection[str]) -> bool:
    """Tell whether a folder with these files is one run, or saved baseline, of one benchmark."""
    return "tukey.json" in names or len({SAMPLES, DESCRIPTION, "estimates.json"} & {*names}) > 1


def without_copies(folder: Path, names: list[str], named: bool) -> list[str]:
    """Return a folder's files without criterion's plots, and without its runs but the last.

    Folders are judged by their files, since a benchmark may itself be called `new` or `report`.
    A saved baseline counts if the user `named` it, or if it is all that was kept.
    """
    if is_saved(names):
        last = folder.name == "new" or not os.path.isfile(folder.parent / "new" / SAMPLES)
        return [SAMPLES] if named or last else []
    if folder.name == "change" and names == ["estimates.json"]:
        return []
    plots = (".svg", ".html") if "report" in folder.parts[-2:] else ()
    return [name for name in names if not name.endswith(plots)]


def is_samples(path: Path) -> bool:
    return path.name == SAMPLES and is_saved([one.name for one in path.parent.glob("*.json")])


def saved_benchmark(samples: File, description: File) -> tuple[Path, dict[str, Any]]:
    """Return a benchmark's run, as its folder or a baseline's pattern, and its fields."""
    about, saved = description.json, samples.json
    if not has(about, "full_id", "directory_name"):
        raise InputError(f"{description.name} names no benchmark.\nRun cargo bench again.")
    if not has(saved, "iters", "times") and not isinstance(saved, list):
        raise InputError(f"{samples.name} holds no samples.\nRun cargo bench again.")
    # Early versions saved a pair of lists.
    counts, times = saved if isinstance(saved, list) else (saved["iters"], saved["times"])
    return _run_of(Path(samples.name).parent, about["directory_name"].split("/")), {
        "name": name_of(about["full_id"]),
        "times": _per_iteration(counts, times),
        "throughput": parameters(about.get("throughput") or {}),
    }


def _run_of(folder: Path, own: list[str]) -> Path:
    *above, baseline = Path(os.path.abspath(folder)).parts
    # A folder that was copied out of its place stands alone.
    if above[-len(own) :] != own:
        return folder
    home = Path(os.path.normpath(folder.joinpath(*[".."] * (len(own) + 1))))
    return home if baseline == "new" else home / "**" / baseline


def read_saved(run: Path, benchmarks: list[dict[str, Any]], request: Request) -> Table:
    rows = Rows(File(str(run), None), request, TOOL, ("time", "ns"))
    names = numbered(one["name"] for one in benchmarks)
    for at, (name, one) in enumerate(zip(names, benchmarks, strict=True), start=1):
        labels = {"workload": name, "process": 1, "throughput": one["throughput"]}
        rows.add(at, labels, "time", "ns", one["times"])
    return rows.table({"time": "lower"}, "benchmark")


def _per_iteration(counts: Any, times: Any) -> list[float]:
    if not 0 < len(listed(counts)) == len(listed(times)):
        raise ValueError(f"it has {len(counts)} counts of iterations for {len(times)} times")
    return [number(time) / number(count) for count, time in zip(counts, times, strict=True)]


def read_criterion(file: File, request: Request) -> Table | None:
    """Read what `cargo bench` prints, or the messages of cargo-criterion."""
    rows = Rows(file, request, TOOL, ("time", "ns"))
    if messages := reports(file, "report_directory", lambda value: has(value, "reason")):
        for at, message in enumerate(messages, start=1):
            _add_message(rows, at, message)
    elif _is_printed(file.start):
        _add_printed(rows, file)
    else:
        return None
    return rows.table({"time": "lower"}, "line")


def _add_message(rows: Rows, at: int, message: Mapping[str, Any]) -> None:
    if message["reason"] == "benchmark-complete":
        name = name_of(message["id"])
        times = _per_iteration(message["iteration_count"], message["measured_values"])
        labels = {"workload": name, "process": rows.new_process(name)}
        rows.add(at, labels, "time", name_of(message["unit"]), times)


def _is_printed(start: str) -> bool:
    return ("time: " in start or "Warming up for" in start) and any(
        ((result := _RESULT.fullmatch(line)) and _ESTIMATE.fullmatch(result[2]))
        or re.match(r"Benchmarking .*: Warming up for ", line)
        for _, line in lines_of(start)
    )


def _add_printed(rows: Rows, file: File) -> None:
    faults: list[tuple[int, str]] = []
    unfinished: dict[str, int] = {}
    before, results = "", 0
    for at, line in lines_of(file.text):
        if (result := _RESULT.fullmatch(line)) and not _CHANGE.match(result[2]):
            # A long name has the line above to itself.
            name = result[1].strip() or before
            _add_estimate(rows, at, name, result[2])
            unfinished.pop(name, None)
            line, results = "", results + 1
        elif started := _STARTED.fullmatch(line):
            # A benchmark may print such a line itself, so only the stages count.
            unfinished |= {started[1].strip(): at} if started.end(1) < len(line) else {}
            line = ""
        elif _FAILED.match(line):
            faults.append((at, quote(line)))
        before = line
    faults += [(at, f"{quote(name)} has no result") for name, at in unfinished.items()]
    if faults:
        message = (
            f"cargo bench failed or was cut short in {file.name}, line {min(faults)[0]} "
            f"({min(faults)[1]}), so results may be missing. Fix the failure and run it again."
        )
        if not results:
            raise InputError(message)
        rows.caveats.append(Caveat("tool-failed", message))


def _add_estimate(rows: Rows, at: int, name: str, text: str) -> None:
    if not name or not (found := _ESTIMATE.fullmatch(text)):
        fault = f"{quote(text)} is not criterion's three times" if name else "a time has no name"
        raise damaged(rows.file.name, at, fault)
    pairs = zip(found.groups()[::2], found.groups()[1::2], strict=True)
    low, value, high = (float(size) * _NANOSECONDS.get(unit, 1) for size, unit in pairs)
    labels = {"workload": name, "process": rows.new_process(name)}
    unit = "ns" if found[4] in _NANOSECONDS else found[4]
    rows.add(at, labels, "time", unit, [value], abs(high - low) / _WIDTH)
