"""pytest-benchmark: a file is one process, with each benchmark's rounds summarised."""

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
    standard_error,
)
from benchpost.reading.formats.timing.machines import machine_label
from benchpost.reading.formats.timing.rows import Labels, Rows, numbered
from benchpost.reading.formats.timing.settings import joined, parameters, text

_ORDER_STATISTICS = {"median_time": "median", "min_time": "min"}
_MIN_TIME = 5e-6
_NO_COMMIT = ("unversioned", "unknown")


def read_pytest_benchmark(file: File, request: Request) -> Table | None:
    sessions = reports(file, "benchmarks", lambda value: has(value, "machine_info", "benchmarks"))
    if not sessions:
        return None
    rows = Rows(file, request, "pytest-benchmark", ("time", "s"))
    at = 0
    for process, session in enumerate(sessions, start=1):
        info = session["machine_info"]
        shared = {
            "hardware": _machine(info),
            "process": process,
            "python": _python(info),
            "python_compiler": text(info.get("python_compiler")),
        }
        entries = listed(session["benchmarks"])
        names = numbered(name_of(entry.get("fullname") or entry["name"]) for entry in entries)
        for entry, name in zip(entries, names, strict=True):
            at += 1
            labels = {"workload": name, **shared, **_settings(entry)}
            _add_statistics(rows, at, labels, entry["stats"])
            if entry["stats"].get("iterations"):
                rows.calls[name] = _calls(entry["stats"], entry.get("options", {}))
    table = rows.table(dict.fromkeys(["time", *_ORDER_STATISTICS], "lower"))
    return replace(
        table,
        date=stamp(sessions[0].get("datetime")),
        commit=_commit(sessions[0].get("commit_info")),
    )


def _commit(info: Any) -> str | None:
    """A working tree with changes is marked as `git describe` marks it."""
    commit = stamp(info["id"]) if has(info, "id") and info["id"] not in _NO_COMMIT else None
    return commit and commit + "-dirty" * bool(info.get("dirty"))


def _python(info: Any) -> str | None:
    # PyPy has a version of its own, beside that of the language.
    version, own = info.get("python_version"), info.get("python_implementation_version")
    is_pypy = (name := info.get("python_implementation")) == "PyPy"
    return joined([name, version, f"({own})" if is_pypy and own else None])


def _settings(entry: Any) -> Labels:
    options = entry.get("options", {})
    # A test's id may hide its parameters. Any but numbers may be written with their addresses.
    given = (entry.get("params") or {}).items()
    return {
        "timer": text(options.get("timer")),
        "disable_gc": text(options.get("disable_gc")),
        "warmup": text(options.get("warmup")),
        "min_round_time": f"{number(options['min_time']):g} s" if "min_time" in options else None,
        "parameters": parameters({key: one for key, one in given if isinstance(one, int | float)}),
    }


def _calls(stats: Any, options: Any) -> Calls:
    """The file does not say which benchmarks are pedantic, but calibration has its limits."""
    count, target = int(stats["iterations"]), number(options.get("min_time", _MIN_TIME))
    seconds = count * number(stats["mean"])
    # It overshoots at most tenfold, but aims higher if the timer is as coarse as `time.time`.
    precise = options.get("timer", "perf_counter") == "perf_counter"
    too_long = precise and count > 1 and seconds > 100 * max(target, _MIN_TIME)
    too_few = number(stats["rounds"]) < number(options.get("min_rounds"))
    return Calls(count, seconds, (target / 10, 20 * target), too_long or too_few)


def _add_statistics(rows: Rows, at: int, labels: Labels, stats: Any) -> None:
    # Raw rounds would be compared by their mean logarithm. Rounds are so skewed that this lies
    # well below the mean, so a file that has them would beat a saved summary of the same run.
    se = standard_error(stats["stddev"], number(stats["rounds"]))
    rows.add(at, labels, "time", "s", [number(stats["mean"])], se)
    for metric, key in _ORDER_STATISTICS.items():
        if key in stats:
            rows.add(at, labels, metric, "s", [number(stats[key])])


def _machine(info: Any) -> str | None:
    cpu = info.get("cpu") or {}
    model = cpu.get("brand_raw") or cpu.get("brand") or ""
    model = "" if model == "unknown" else model
    # A hypervisor may give every generation of a processor the same bare name.
    if model and not any(map(str.isdigit, model)) and has(cpu, "family", "model"):
        model += f" family {cpu['family']} model {cpu['model']}"
    return machine_label(model, cpu.get("count"), info.get("system"), info.get("machine"))
