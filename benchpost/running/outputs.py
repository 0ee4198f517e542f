"""A run's scores: its time, or the results that it prints or writes."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats import Request
from benchpost.reading.formats.registry import read_file, read_tool_file
from benchpost.reading.roles.requests import most_failed
from benchpost.reading.scores import Scores
from benchpost.reading.words.columns import is_label_name
from benchpost.reading.words.metric import USUAL_DIRECTION, Metric, stated_direction
from benchpost.reading.words.values import sample_numbers
from benchpost.running.commands import OUTPUT, Command, Run

TIME, STDOUT = "time", "stdout"
Row = dict[str, Any]
Reader = Callable[[Path], Sequence[tuple[Scores, Mapping[str, Any]]]]
"""Returns each metric in a file, with its settings."""

_OWN_COLUMNS = ("method", "process", "replicate", "hardware", "metric", "unit")
_MOST_BYTES_TO_RECOGNISE = 16 << 20


@dataclass
class Outputs:
    """`source` is `TIME`, `STDOUT`, `OUTPUT` or a file's path. If None, the first block decides.

    `metrics` has the settings of each metric that was read, by its name in the rows. They came
    `by_tool` if in a benchmark tool's own format, and only Go's has `go_packages`.
    """

    source: str | None
    read: Reader
    metrics: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    caveats: list[Caveat] = field(default_factory=list)
    by_tool: bool = False
    go_packages: set[str] | None = None
    _first: tuple[Command, str] | None = None
    _before: tuple[int, bytes] | None = None
    _folder: Path = Path()

    def expect(self, folder: Path) -> None:
        """Note the state of the file that the next run, in this folder, is to write."""
        self._folder = folder
        if self.source not in (None, TIME, STDOUT, OUTPUT):
            self._before = _state(folder / str(self.source))

    def rows(self, run: Run) -> list[Row]:
        source = self.source or self._choose(run)
        if source == TIME:
            return [{"seconds": run.seconds}]
        path = {STDOUT: run.printed, OUTPUT: run.written}.get(source) or self._folder / source
        place = f"the output of {run.command.name}"
        if not path.exists() or source not in (STDOUT, OUTPUT):
            self._check_written(run, path, source)
        try:
            found = [*self.read(path)]
            if not self.metrics:
                self._note_tool(path, found[0][0])
            if (shares := most_failed(one for one, _ in found)) is not None:
                found.append((shares, {"better": "lower"}))
            return [row for one in found for row in self._rows_of(*one, place)]
        except InputError as error:
            # A temporary file's name would tell the user nothing.
            own = source in (STDOUT, OUTPUT)
            told = str(error).replace(str(path), place) if own else error
            way = "\nTo time the commands instead, pass --read time." * (source == STDOUT)
            raise InputError(f"Cannot read the results of {run.command}: {told}{way}") from None
        finally:
            shutil.rmtree(run.written, ignore_errors=True)
            run.written.unlink(missing_ok=True)

    def _note_tool(self, path: Path, scores: Scores) -> None:
        self.by_tool = scores._tool
        table = read_tool_file(path, Request({}, is_label_name)) if scores._tool else None
        if table and table.tool == "go test":
            self.go_packages = {*table.frame.get("pkg", pd.Series()).dropna()}

    def _choose(self, run: Run) -> str:
        """Read what is printed only if it is certain to be results, and both commands agree."""
        source = STDOUT if _resembles_results(run.printed) else TIME
        if source == STDOUT and self._is_doubtful(run.printed):
            raise InputError(
                f"{run.command} prints a table that may or may not be its results, and a gate "
                "never guesses.\nPass --read stdout to read it, or --read time to time the command."
            )
        if self._first is None:
            self._first = run.command, source
        elif self._first[1] != source:
            raise InputError(
                f"Of {self._first[0]} and {run.command}, only one prints results.\n"
                "Make both print them, or pass --read time to time the commands."
            )
        else:
            self.source = source
        if source == TIME and run.printed.stat().st_size and not self.caveats:
            message = "Timed the commands. To gate on what they print, pass --read stdout."
            self.caveats.append(Caveat("output-ignored", message))
        return source

    def _is_doubtful(self, path: Path) -> bool:
        try:
            found = [scores for scores, _ in self.read(path)]
        except InputError:
            return False  # reading it for its rows names the fault
        return any(not one._tool and len(one._others.columns) for one in found)

    def _check_written(self, run: Run, path: Path, source: str) -> None:
        before, now = self._before, _state(path)
        way = f"Write to {OUTPUT} in both commands, which stands for a new path in each run."
        if now is None or now == before:
            way = "Check its arguments." if source == OUTPUT else f"Correct --read. Or: {way}"
            raise InputError(f"{run.command} did not write the file {source}.\n{way}")
        if before and before[1].strip() and now[1] != before[1] and now[1].startswith(before[1]):
            raise InputError(f"{run.command} added to {source}, so runs would count twice.\n{way}")

    def _rows_of(self, scores: Scores, settings: Mapping[str, Any], place: str) -> list[Row]:
        for one in scores._readings:
            if one.rivals and one.subject != "direction":
                raise InputError(f"a gate never guesses. {one.message}")
        if "score" not in scores.frame:
            raise InputError(f"{place} has ready gaps.\nPrint each command's own scores.")
        if scores.methods[1:]:
            raise InputError(
                f"{place} has several methods: {listing(map(quote, scores.methods))}.\n"
                "Keep one with --where, or name their column with --workload."
            )
        metric = scores._metric
        name = metric.name
        # The saved table has to carry a direction that only the tool's own file gave.
        usual = stated_direction(name) or USUAL_DIRECTION.get(metric.quantity or "")
        if scores.better not in (None, usual, settings.get("better")):
            name += f" ({scores.better} is better)"
        self.metrics[name] = settings
        for caveat in scores._caveats:
            if all(caveat.code != known.code for known in self.caveats):
                message = caveat.message.replace(scores._sources[0][0], place)
                self.caveats.append(replace(caveat, message=message))
        # The run is one process, and a tool's record of the machine says only that it is this one.
        roles = ["workload", *["hardware"] * (not scores._tool), "item", "score", "se"]
        taken = {*_OWN_COLUMNS, *roles, *sum(scores.columns.values(), ())}
        others = scores._others.drop(columns=[*taken], errors="ignore")
        kept = scores.frame.filter(roles)
        units = {"unit": metric.unit} if metric.unit else {}
        more = {column: others[column].to_numpy() for column in others}
        return kept.assign(metric=name, **units, **more).to_dict("records")


def _state(path: Path) -> tuple[int, bytes] | None:
    try:
        return (path.stat().st_ctime_ns, path.read_bytes()) if path.is_file() else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.\nCorrect --read.") from None


def _resembles_results(path: Path) -> bool:
    """Tell whether a file is a tool's own, or a table with numbers under a benchmark's heading."""
    if not 0 < path.stat().st_size <= _MOST_BYTES_TO_RECOGNISE:
        return False
    try:
        table = read_file(path, Request({}, is_label_name))
    except InputError:
        return False
    frame, printed = table.frame, path.read_bytes()
    scores = ("score", *["value"] * ("metric" in frame or "unit" in frame))
    return bool(table.tool) or any(
        (name.lower() in scores or Metric.infer(name).quantity in ("time", "rate", "quality"))
        and len(sample_numbers(frame[name])[0]) > 0
        for name in frame
        # A reader gives bare numbers a heading of its own, but they may be anything.
        if name.encode() in printed
    )
