"""The lines of Go's benchmark format (go.dev/design/14313-benchmark-format), and of `go test`."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from benchpost.reading.formats.timing.go_endings import Process

# Other programs may write any name, but `go test` runs none that goes on in lower case.
_STARTED = re.compile(r"(Benchmark(?![a-z])\S*) *\t")
_FAILED = re.compile(r"--- FAIL: (Benchmark\S*)")
_CONFIGURATION = re.compile(r"([a-z][^\sA-Z:]*):(?:\s+(.*)|$)")
_NUMBER = re.compile(r"(?i)[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)")
# A program's log can pass for any number of configuration lines, and each result keeps them all.
_MOST_KEYS = 100
MACHINE_KEYS = ("cpu", "goos", "goarch")
# The last words of the runtime, of `go test` and of a shell. A benchmark's name may precede them.
_CRASH = re.compile(
    r"(?:Benchmark\S* *\t)?(panic: .*|fatal error: .*|signal: [a-z].*|SIG[A-Z]+: .*|exit status \d+"
    r"|\*\*\* Test (?:killed|I/O).*|Killed|Terminated|Segmentation fault.*)\s*$"
)
_FAILURE = re.compile(r"\s*--- FAIL: \S+|FAIL\s*$|FAIL +\S+ +(\[\w+ failed]|[\d.]+s)\s*$")
_ENDING = re.compile(r"PASS\s*$|(ok|FAIL) *\t|ok +\S+ +([\d.]+s|\(cached\))")
_NAMED = re.compile(r"Benchmark(?![a-z])")
_LOGGED = re.compile(r"\s+\S+\.go:\d+: ")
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
    `failures` are the lines that show a run to have failed, with their numbers.
    """

    results: list[BenchmarkLine] = field(default_factory=list)
    better: dict[str, str] = field(default_factory=dict)
    exact: set[str] = field(default_factory=set)
    packages: dict[int, str] = field(default_factory=dict)
    failures: list[tuple[int, str]] = field(default_factory=list)
    processes: list[Process] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)
    announced: set[str] = field(default_factory=set)
    _configuration: dict[str, str] = field(default_factory=dict)
    _process: int = 0
    # A benchmark's own output comes between its name and its numbers.
    _started: tuple[int, str] | None = None
    # A program may log a panic that it recovers from, so this counts unless its package passes.
    _crash: tuple[int, str] | None = None

    @classmethod
    def of(cls, lines: Iterable[tuple[int, str]]) -> "Log":
        log = cls()
        for at, line in lines:
            log._read(at, line)
            log._follow(at, line)
        log._abandon()
        log._confirm_crash()
        return log

    def _follow(self, at: int, line: str) -> None:
        """Note how far the current process has come, and how it ends."""
        if line.startswith("goos: "):
            if self._running:
                self._confirm_crash()
            self.processes.append(Process())
        elif crash := _CRASH.match(line):
            self._crash = self._crash or (at, crash[1].strip())
        elif (end := _ENDING.match(line)) and end[0].startswith(("PASS", "ok")):
            self._crash = None
            self._close()
        elif end or _FAILURE.match(line) or _FAILED.search(line):
            self._confirm_crash()
            self.failures.append((at, " ".join(line.split())))
            if line.startswith("FAIL"):
                self._close()
        elif (running := self._running) and _NAMED.match(line):
            running.busy = bool(self._started) or len(line.split()) == 1

    @property
    def _running(self) -> Process | None:
        return self.processes[-1] if self.processes and not self.processes[-1].ended else None

    def _close(self) -> None:
        if running := self._running:
            running.ended = True

    def _confirm_crash(self) -> None:
        self.failures += [self._crash] if self._crash else []
        self._crash = None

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
        if running := self._running:
            running.package, running.busy = self._configuration.get("pkg"), not values
            running.runs[name] += 1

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
        if end and self.results:
            self.packages.setdefault(self.results[-1].process, end[2])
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
    if line.startswith("#") or _LOGGED.match(line):
        return False
    return bool(re.search(r"^Benchmark(?![a-z])\S+ +\d|\d ns/op\b", line))
