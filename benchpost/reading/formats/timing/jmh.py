"""JMH: each fork is a process, and its measurement iterations are that process's iterations."""

import math
import re
from typing import Any

from scipy import special

from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.fields import listed, name_of, number, reports, starts_with
from benchpost.reading.formats.timing.rows import Labels, Rows, stopped_early
from benchpost.reading.formats.timing.settings import is_record, joined, text

_MODES = {"thrpt": "throughput", "avgt": "time", "sample": "sample_time", "ss": "single_shot_time"}
_COUNTING_MODES = ("thrpt", "avgt")
# `scoreError` is half the width of a 99.9% interval.
_QUANTILE = 0.9995
_REPEATABLE = ("-XX:CompileCommand", "--add-modules")
_AGENT = re.compile(r"(-(?:javaagent|agentlib|agentpath):)(?:[^=]*[/\\])?([^=]*)")


def read_jmh(file: File, request: Request) -> Table | None:
    runs = reports(file, "primaryMetric", lambda value: starts_with(value, "primaryMetric", "mode"))
    if not runs:
        return None
    entries = [entry for run in runs for entry in run]
    modes = {_mode(entry): name_of(entry["primaryMetric"]["scoreUnit"]) for entry in entries}
    rows = Rows(file, request, "JMH", next(iter(modes.items())) if len(modes) == 1 else None)
    named = list(zip(entries, _workloads(entries), strict=True))
    short = [name for entry, name in named if _is_short(entry)]
    rows.caveats += stopped_early(file.name, short, "forks")
    for at, (entry, name) in enumerate(named, start=1):
        labels = {"workload": name, **_settings(entry)}
        _add_entry(rows, at, labels, entry, several_modes=len(modes) > 1)
    return rows.table({mode: "higher" if mode == "throughput" else "lower" for mode in modes})


def _mode(entry: Any) -> str:
    return _MODES[entry["mode"]]


def _workloads(entries: list[Any]) -> list[str]:
    names = []
    threads: dict[str, set[int]] = {}
    for entry in entries:
        params = [f"{key}={value}" for key, value in sorted(entry.get("params", {}).items())]
        names.append("/".join([name_of(entry["benchmark"]), *params]))
        threads.setdefault(names[-1], set()).add(entry["threads"])
    return [
        f"{name}/threads={entry['threads']}" if len(threads[name]) > 1 else name
        for name, entry in zip(names, entries, strict=True)
    ]


def _settings(entry: Any) -> Labels:
    jdk, arguments = entry.get("jdkVersion"), entry.get("jvmArgs")
    return {
        "threads": int(entry["threads"]),
        "jdk": jdk and f"JDK {jdk}",
        "vm": text(entry.get("vmName")),
        "jvm_args": None if arguments is None else _jvm_arguments(listed(arguments)),
        "jmh_version": text(entry.get("jmhVersion")),
        "forked": text(entry["forks"] != 0) if "forks" in entry else None,
        "warmup": _warmup(entry),
        "batch_size": text(entry.get("measurementBatchSize")),
    }


def _jvm_arguments(arguments: list[Any]) -> str:
    """Forks inherit the launcher's arguments, with the paths and ports of an IDE or build tool."""
    kept = {}
    for argument in map(str, arguments):
        name, _, value = argument.partition("=")
        if agent := _AGENT.match(argument):
            kept[agent[1] + agent[2]] = agent[1] + agent[2]
        elif name.startswith("-D"):
            if not is_record(name[2:], value):
                kept[name] = argument
        elif name in _REPEATABLE:
            kept[argument] = argument
        elif not re.search(r"[/\\]|^-Xlog|(File|Path|Recording)=", argument):
            # Of two values for one option the last counts. Otherwise their order does not matter.
            kept[re.sub(r"(?<=^-XX:)[-+]|(?<=^-X..)\d.*", "", name)] = argument
    return joined(sorted(kept.values())) or "none"


def _warmup(entry: Any) -> str | None:
    count = entry.get("warmupIterations")
    if not count:
        return "none" if count == 0 else None
    if entry["mode"] == "ss":
        return f"{count} x batch of {entry.get('warmupBatchSize', 1)}"
    return joined([count, "x", entry.get("warmupTime")])


def _add_entry(rows: Rows, at: int, labels: Labels, entry: Any, several_modes: bool) -> None:
    mode, primary = _mode(entry), entry["primaryMetric"]
    results = {mode: primary}
    for key, result in entry.get("secondaryMetrics", {}).items():
        # JMH dropped the dot in version 1.37.
        name = name_of(key.lstrip("·"))
        # Without iterations or an error, the score may be a sum over them and not a mean.
        if not any(_forks(result)) and math.isnan(number(result["scoreError"])):
            name += ".overall"
        # A secondary result may be a time in one mode and a rate in another.
        results[f"{mode}:{name}" if several_modes or name in _MODES.values() else name] = result
    forks = {metric: _forks(result) for metric, result in results.items()}
    count = max(1, *map(len, forks.values()))
    processes = [rows.new_process((labels["workload"], mode)) for _ in range(count)]
    for metric, result in results.items():
        unit, factor = _unit(metric, result), _per_call(entry, result)
        # A total such as gc.count grows with the iteration's length.
        length = None if "/" in result["scoreUnit"] else text(entry.get("measurementTime"))
        own = {**labels, "iteration_time": length}
        for process, scores in zip(processes, forks[metric], strict=False):
            rows.add(at, own | {"process": process}, metric, unit, [factor * s for s in scores])
        if not any(forks[metric]):
            score, se = factor * number(result["score"]), factor * _standard_error(entry, result)
            rows.add(at, own | {"process": processes[0]}, metric, unit, [score], se)


def _per_call(entry: Any, result: Any) -> float:
    """Return the factor that undoes batching: in every mode, JMH's `op` is a whole batch."""
    size, unit = number(entry.get("measurementBatchSize", 1)), result["scoreUnit"]
    if not size >= 1:
        raise ValueError(f"the batch size is {size:g}")
    primary = entry["primaryMetric"]
    # These modes' @AuxCounters share the primary unit, but count their own operations. The file
    # does not tell them from the methods of a @Group, so both stay as they are.
    if result is not primary and unit == primary["scoreUnit"] and entry["mode"] in _COUNTING_MODES:
        return 1.0
    return 1 / size if unit.endswith("/op") else size if unit.startswith("ops/") else 1.0


def _forks(result: Any) -> list[list[float]]:
    """Return each fork's iterations. There are none if the file was written without raw data."""
    key, score = ("rawData", number) if "rawData" in result else ("rawDataHistogram", _mean)
    return [[score(one) for one in listed(fork)] for fork in listed(result.get(key, []))]


def _is_short(entry: Any) -> bool:
    """JMH leaves out a fork that exited without a result."""
    forks = _forks(entry["primaryMetric"])
    return any(forks) and len(forks) < number(entry.get("forks"))


def _mean(histogram: Any) -> float:
    bins = [(number(value), number(count)) for value, count in listed(histogram)]
    total = sum(count for _, count in bins)
    return sum(value * count for value, count in bins) / total if total else math.nan


def _standard_error(entry: Any, result: Any) -> float:
    iterations = max(number(entry["forks"]), 1) * number(entry["measurementIterations"])
    # In sample mode the interval is over single calls, of which there are many.
    dof = 1e9 if entry["mode"] == "sample" else iterations - 1
    return abs(number(result["scoreError"])) / float(special.stdtrit(dof, _QUANTILE))


def _unit(metric: str, result: Any) -> str | None:
    unit = str(result["scoreUnit"]).strip()
    # Faster code allocates faster, so more is neither better nor worse. With a slash, the unit
    # would pass for a throughput.
    is_allocation = metric.rpartition(":")[2].startswith("gc.")
    return (unit.replace("/sec", " per sec") if is_allocation else unit) or None
