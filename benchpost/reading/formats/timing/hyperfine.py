"""hyperfine: every run of a command is a process of its own."""

import re
from collections import Counter
from typing import Any

from benchpost.basics.wording import count_of, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.fields import (
    has,
    listed,
    name_of,
    number,
    reports,
    starts_with,
)
from benchpost.reading.formats.timing.machines import machine_label
from benchpost.reading.formats.timing.rows import Labels, Rows, numbered
from benchpost.reading.formats.timing.settings import parameters

_UNITS = {"second": "s", "byte": "bytes"}
# A shell adds 128 to the number of a signal, and `timeout` exits with 124.
_KILLED = (None, 124, *range(129, 144))
_BETTER = dict.fromkeys(["time", "cache_misses", "branch_misses"], "lower")


def read_hyperfine(file: File, request: Request) -> Table | None:
    exports = reports(file, "results", _is_export)
    if not exports:
        return None
    rows = Rows(file, request, "hyperfine", ("time", "s"))
    by_command = request.options.get("method") == ["command"]
    at = 0
    for export in exports:
        results, platform = export["results"], export.get("metadata", {}).get("platform", {})
        machine = machine_label(None, None, platform.get("os"), platform.get("architecture"))
        settings = {"parameters": _hidden_parameters(results)}
        for result, labels in zip(results, _labels(results, by_command), strict=True):
            at += 1
            _add_result(rows, at, {**labels, "hardware": machine}, settings, result)
    return rows.table(_BETTER, variant=None if by_command else "workload")


def _is_export(value: Any) -> bool:
    return has(value, "results") and (
        starts_with(value["results"], "command", "mean", "times")
        or starts_with(value["results"], "command", "measurements", "summary")
    )


def _runs(result: Any) -> list[Any]:
    """Return a command's runs as version 2 writes them."""
    if "measurements" in result:
        return listed(result["measurements"])
    times = listed(result["times"])
    # Early versions wrote no exit codes.
    codes = listed(result.get("exit_codes", [0] * len(times)))
    if len(codes) != len(times):
        raise ValueError(f"{len(times)} times have {len(codes)} exit codes")
    return [
        {"time_wall_clock": {"value": time, "unit": "second"}, "exit_code": code}
        for time, code in zip(times, codes, strict=True)
    ]


def _add_result(rows: Rows, at: int, labels: Labels, settings: Labels, result: Any) -> None:
    runs = _runs(result)
    for run in runs or [{"exit_code": None}]:
        process = {**labels, **settings, "process": rows.new_process(tuple(labels.values()))}
        # The code is null if a signal ended the run.
        if run["exit_code"] != 0:
            rows.fail(at, process)
            continue
        for key, measured in run.items():
            if has(measured, "value"):
                metric, unit = "time" if key == "time_wall_clock" else key, measured.get("unit")
                rows.add(at, process, metric, _UNITS.get(unit, unit), [number(measured["value"])])
    if killed := sum(run["exit_code"] in _KILLED for run in runs):
        message = (
            f"{quote(_command(result))} crashed or was killed in {count_of(killed, 'run')} in "
            f"{rows.file.name}. Fix that and run it again."
        )
        rows.caveats.append(Caveat("tool-failed", message))
    if any(run["time_wall_clock"]["value"] == 0 for run in runs):
        message = (
            f"Some runs of {quote(_command(result))} were quicker than the shell's start, so "
            "hyperfine wrote 0, and the rest overstate the time. Run hyperfine with -N, and put a "
            "command that needs a shell in sh -c '...'."
        )
        rows.caveats.append(Caveat("below-resolution", message))


def _command(result: Any) -> str:
    return name_of(result.get("name") or result["command"])


def _labels(results: list[Any], by_command: bool) -> list[dict[str, str]]:
    """Label each result with its command: as the workload, or as a method run on parameters."""
    names = _names(results)
    if not by_command:
        return [{"workload": name} for name in names]
    # A scan runs each command once on each set of values, in the order of the command line.
    seen: Counter[str] = Counter()
    scans: dict[int, list[int]] = {}
    for at, values in enumerate(map(_parameters, results)):
        seen[values] += 1
        scans.setdefault(seen[values], []).append(at)
    if len(scans) == 1 or "" in seen:
        return [{"command": name} for name in names]
    labels: dict[int, dict[str, str]] = {}
    commands = numbered(_template([results[at] for at in scan]) for scan in scans.values())
    for command, scan in zip(commands, scans.values(), strict=True):
        labels |= {at: {"command": command, "workload": _parameters(results[at])} for at in scan}
    return [labels[at] for at in range(len(results))]


def _names(results: list[Any]) -> list[str]:
    """Tell equal commands apart, since each may have had its own --prepare."""
    commands = [_command(result) for result in results]
    counts = Counter(commands)
    names = (
        f"{command} ({values})" if values and counts[command] > 1 else command
        for command, values in zip(commands, map(_parameters, results), strict=True)
    )
    return list(numbered(names))


def _hidden_parameters(results: list[Any]) -> str | None:
    """Return the parameters that no name shows. One that is scanned is what the file compares."""
    fixed = dict(set.intersection(*(set(_values(result).items()) for result in results)))
    words = {word for result in results for word in re.findall(r"[^\W_]+", _command(result))}
    return parameters(
        {key: one for key, one in fixed.items() if not words >= set(re.findall(r"[^\W_]+", one))}
    )


def _parameters(result: Any) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(_values(result).items()))


def _values(result: Any) -> dict[str, str]:
    parameters = (result.get("parameters") or {}).items()
    return {key: str(one["value"] if has(one, "value") else one) for key, one in parameters}


def _template(scan: list[Any]) -> str:
    """Return the command as it was typed, such as `sort {file}`, or else its first instance."""
    for example in scan[:10]:
        template = _command(example)
        for key, value in _values(example).items():
            template = template.replace(value, f"{{{key}}}") if value else template
        if all(_filled(template, result) == _command(result) for result in scan):
            return template
    return _command(scan[0])


def _filled(template: str, result: Any) -> str:
    for key, value in _values(result).items():
        template = template.replace(f"{{{key}}}", value)
    return template
