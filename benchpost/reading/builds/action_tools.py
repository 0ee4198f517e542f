"""Give what github-action-benchmark kept of each tool the names of that tool's own reader."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchpost.reading.formats.timing.fields import name_of, number
from benchpost.reading.formats.timing.rows import numbered
from benchpost.reading.named_values import metric_of

Bench = tuple[str, float, str]
"""A name, a score and its unit."""

CUSTOM = {"customBiggerIsBetter": "higher", "customSmallerIsBetter": "lower"}
_GO_NAME = re.compile(r"(?:Benchmark(?=\S))?(\S+)(?: \((\S+)\))?(?: - \S+)?")
_JMH_NAME = re.compile(r"(.*?) \( (\{.*\}) \)", re.DOTALL)
_AGGREGATES = ("mean", "median", "stddev", "cv")


class Measured(NamedTuple):
    """A `derived` score was worked out from another."""

    workload: str
    metric: str
    unit: str | None
    score: float
    better: str | None
    derived: bool = False


def measurements(tool: str, benches: list[Any]) -> Iterator[Measured]:
    for name, score, unit in _READERS.get(tool, _plain)(benches):
        metric, better = metric_of(unit)
        yield Measured(name, metric, unit or None, score, CUSTOM.get(tool, better))
        if tool == "pytest":
            # The action keeps the inverse of the mean, which is the time that we read.
            yield Measured(name, "time", "s", 1 / score if score else math.nan, "lower", True)


def _plain(benches: list[Any]) -> list[Bench]:
    return [
        (name_of(one["name"]), _value(one.get("value")), str(one.get("unit") or "").strip())
        for one in benches
    ]


def _value(value: Any) -> float:
    # Early versions stored a custom tool's values as they came, even in quotes.
    return number(float(value) if isinstance(value, str) else value)


def _go(benches: list[Any]) -> Iterator[Bench]:
    plain = _plain(benches)
    names = [found.groups() if (found := _GO_NAME.fullmatch(n)) else (n, None) for n, _, _ in plain]
    cpus = ["".join(re.findall(r"(\d+) procs", one.get("extra") or "")) for one in benches]
    homes = Counter(name for name, _ in set(names))
    split = {name for name, (full, _, _) in zip(names, plain, strict=True) if " - " in full}
    for (name, package), cpu, (_, score, unit) in zip(names, cpus, plain, strict=True):
        # A line with several metrics is kept whole in `unit`, and from version 1.18 also split.
        fields = [score, *(unit.split() or [""])]
        if len(fields) > 2 and (name, package) in split:
            continue
        workload = f"{package}.{name}" if package and homes[name] > 1 else name
        workload += f"-{cpu}" if cpu and len(set(cpus)) > 1 else ""
        for value, own in zip(fields[::2], fields[1::2], strict=True):
            yield workload, _value(value), str(own)


def _google_benchmark(benches: list[Any]) -> Iterator[Bench]:
    """Aggregates are used only where the repetitions are absent, and complexity fits never."""
    plain = _plain(benches)
    names = {name for name, _, _ in plain}
    for name, score, unit in plain:
        stem, _, suffix = name.rpartition("_")
        if suffix in _AGGREGATES and {f"{stem}_mean", f"{stem}_stddev"} <= names:
            if suffix == "mean" and stem not in names:
                yield stem, score, unit.removesuffix("/iter")
        elif suffix not in ("BigO", "RMS"):
            yield name, score, unit.removesuffix("/iter")


def _jmh(benches: list[Any]) -> Iterator[Bench]:
    """The action keeps no mode, so a benchmark's modes can only be numbered."""
    plain, by_metric = _plain(benches), defaultdict(list)
    threads = ["".join(re.findall(r"threads: (\d+)", one.get("extra") or "")) for one in benches]
    counts = Counter(name for name, _ in {(b[0], n) for b, n in zip(plain, threads, strict=True)})
    for (name, score, unit), count in zip(plain, threads, strict=True):
        found = _JMH_NAME.fullmatch(name)
        params = sorted(json.loads(found[2]).items()) if found else []
        params += [("threads", count)] * (counts[name] > 1)
        parts = [found[1] if found else name, *(f"{key}={value}" for key, value in params)]
        by_metric[metric_of(unit)].append(("/".join(parts), score, unit))
    for own in by_metric.values():
        for name, (_, score, unit) in zip(numbered(one[0] for one in own), own, strict=True):
            yield name, score, unit


def _luau(benches: list[Any]) -> list[Bench]:
    """The action leaves the first digit of a score below 10 in its unit, as in `9ms`."""
    return [(name, score, unit.lstrip("0123456789")) for name, score, unit in _plain(benches)]


_READERS = {"go": _go, "googlecpp": _google_benchmark, "jmh": _jmh, "benchmarkluau": _luau}
