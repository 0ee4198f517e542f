"""The lines of Go's benchmark format (go.dev/design/14313-benchmark-format), and of `go test`."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

# Other programs may write any name, but `go test` runs none that goes on in lower case.
_STARTED = re.compile(r"(Benchmark(?![a-z])\S*) *\t")
_FAILED = re.compile(r"--- FAIL: (Benchmark\S*)")
_CONFIGURATION = re.compile(r"([a-z][^\sA-Z:]*):(?:\s+(.*)|$)")
_NUMBER = re.compile(r"(?i)[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)")
# A program's log can pass for any number of configuration lines, and each result keeps them all.
_MOST_KEYS = 100
MACHINE_KEYS = ("cpu", "goos", "goarch")
PACKAGE_END = re.compile(r"(ok|FAIL) *\t(\S+)")


@dataclass(frozen=True)
class BenchmarkLine:
    """`values` holds a number for each unit, and is empty if the benchmark failed."""

    line: int
    name: str
    values: dict[str, float]
    configuration: dict[str, str]
    process: int


@dataclass
class Log:
    """What the lines say. `packages` names each process's package, where its last line does.

    `announced` holds the names that `go test -v` prints alone on a line, without GOMAXPROCS.
    """

    results: list[BenchmarkLine] = field(default_factory=list)
    better: dict[str, str] = field(default_factory=dict)
    exact: set[str] = field(default_factory=set)
    packages: dict[int, str] = field(default_factory=dict)
    failed_packages: list[str] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)
    announced: set[str] = field(default_factory=set)
    _configuration: dict[str, str] = field(default_factory=dict)
    _process: int = 0
    # A benchmark's own output comes between its name and its numbers.
    _started: tuple[int, str] | None = None

    @classmethod
    def of(cls, lines: Iterable[tuple[int, str]]) -> "Log":
        log = cls()
        for at, line in lines:
            log._read(at, line)
        log._abandon()
        return log

    def _read(self, at: int, line: str) -> None:
        if result := parse_result(line):
            self._abandon()
            self._record(at, *result)
            return
        if started := _STARTED.match(line):
            self._abandon()
            self._started = at, started[1]
        if failed := _FAILED.search(line):
            self._fail(at, failed[1])
        elif self._started and (values := _trailing_values(line)):
            self._record(at, self._started[1], values)
            self._started = None
        elif (end := PACKAGE_END.match(line)) or line.strip() in ("PASS", "FAIL"):
            self._end_process(end)
        elif found := _CONFIGURATION.match(line):
            self._configure(found[1], (found[2] or "").strip())
        elif line.startswith("Unit ") and len(fields := line.split()) > 2:
            self.exact |= {fields[1]} if "assume=exact" in fields[2:] else set()
            for direction in ("higher", "lower"):
                if f"better={direction}" in fields[2:]:
                    self.better[fields[1]] = direction
        elif line.startswith("Benchmark") and not started and len(line.split()) == 1:
            self.announced.add(line.strip())
        elif not started and _resembles_result(line):
            self.unread.append(at)

    def _record(self, at: int, name: str, values: dict[str, float]) -> None:
        self.results.append(BenchmarkLine(at, name, values, self._configuration, self._process))

    def _abandon(self) -> None:
        if self._started:
            self._record(*self._started, {})
        self._started = None

    def _fail(self, at: int, name: str) -> None:
        if self._started and self._started[1] == name:
            self._started = None
        self._abandon()
        last = self.results[-1] if self.results else None
        # A sub-benchmark's failure is reported again for each of its parents.
        if not (last and not last.values and last.name.startswith(f"{name}/")):
            self._record(at, name, {})

    def _end_process(self, end: re.Match[str] | None) -> None:
        self._abandon()
        if end:
            if self.results:
                self.packages.setdefault(self.results[-1].process, end[2])
            self.failed_packages += [end[2]] * (end[1] == "FAIL")
        self._process += 1

    def _configure(self, key: str, value: str) -> None:
        # A test binary prints `goos` once, whatever -count is.
        if key == "goos":
            self._end_process(None)
        known = key in self._configuration or key in (*MACHINE_KEYS, "pkg")
        if not self._started and (known or len(self._configuration) < _MOST_KEYS):
            self._configuration = {**self._configuration, key: value}


def parse_result(line: str) -> tuple[str, dict[str, float]] | None:
    """Parse `name iterations value unit [value unit]...`."""
    if not line.startswith("Benchmark"):
        return None
    name, *fields = line.split()
    values = _values(fields[1:]) if fields and fields[0].isdecimal() else None
    return (name, values) if values else None


def _values(fields: list[str]) -> dict[str, float] | None:
    numbers, units = fields[::2], fields[1::2]
    if len(fields) % 2 or not all(map(_NUMBER.fullmatch, numbers)):
        return None
    if any(map(_NUMBER.fullmatch, units)):
        return None
    pairs = zip(units, map(float, numbers), strict=True)
    return {unit: value if math.isfinite(value) else math.nan for unit, value in pairs}


def _trailing_values(line: str) -> dict[str, float] | None:
    """Parse the numbers of a result whose name was printed earlier."""
    found = re.search(r"\d\t *(\S+ ns/op(\t.*)?)$", line.rstrip())
    return _values(found[1].split()) if found else None


def _resembles_result(line: str) -> bool:
    return not line.startswith("#") and bool(re.search(r"^Benchmark\S* +\d|\d ns/op\b", line))
