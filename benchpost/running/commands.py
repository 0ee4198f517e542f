"""Run and time a command, and leave nothing of it running."""

import os
import shlex
import signal
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.running.environment import Place, users_environment
from benchpost.running.processes import Family
from benchpost.running.selection import selects, with_arguments
from benchpost.running.shell import Shell

OUTPUT = "{output}"
"""In a command, this stands for a new path to which it is to write its results."""

# A helper may outlive its program for a moment, but a server would do so for ever.
_SECONDS_TO_LINGER = 1
_TAIL_BYTES = 2000
_TAIL_LINES = 10
_SHELL_CODES = {126: "could not be executed", 127: "was not found"}


@dataclass(frozen=True)
class Command:
    name: str
    line: str

    def __str__(self) -> str:
        return f"{self.name} ({quote(self.line)})"


@dataclass(frozen=True)
class Run:
    """`printed` holds the standard output, and `written` is the path that `OUTPUT` stood for."""

    command: Command
    seconds: float
    printed: Path
    written: Path


def on_both_sides(given: Mapping[str, str | list[str]] | Sequence[str]) -> list[Command]:
    """Return one command, as it runs in the base and in the checkout."""
    if isinstance(given, Mapping) or len(given) != 1 or not given[0].strip() or "\0" in given[0]:
        raise InputError(
            "With --base, measure takes one command and no name, and runs it on both sides.\n"
            'Put it in quotes, as in --base main "./bench --json {output}".'
        )
    return [Command(name, given[0]) for name in ("base", "head")]


def parse_commands(given: Mapping[str, str | list[str]] | Sequence[str]) -> list[Command]:
    example = 'as in old="./bench-old" new="./bench-new", or give one with --base'
    pairs = given.items() if isinstance(given, Mapping) else [t.partition("=")[::2] for t in given]
    commands = [
        Command(name.strip(), line if isinstance(line, str) else shlex.join(line))
        for name, line in pairs
    ]
    for one in commands:
        if not one.name or not one.line.strip() or "\0" in one.line:
            raise InputError(
                f"{quote(one.name or one.line)} is not a name and a command.\n"
                f"Write NAME=COMMAND, with quotes around a command that has spaces, {example}."
            )
    if len(commands) != 2:
        raise InputError(
            f"measure takes two commands, but got {len(commands)}.\nName each, {example}."
        )
    if commands[0].name == commands[1].name:
        raise InputError(f"Both commands are named {quote(commands[0].name)}.\nRename one.")
    return commands


def scratch_folder(commands: Sequence[Command]) -> "tempfile.TemporaryDirectory[str]":
    """Return a new folder. If it is to replace `OUTPUT`, its name is safe in any quotes or none."""
    usual = tempfile.gettempdir()
    for parent in (usual, "/tmp", "/var/tmp"):
        is_safe = shlex.quote(parent) == parent or all(OUTPUT not in one.line for one in commands)
        if is_safe and os.access(parent, os.W_OK | os.X_OK):
            return tempfile.TemporaryDirectory(prefix="benchpost-", dir=parent)
    raise InputError(
        f"A shell would misread the temporary folder {quote(usual)} in place of {OUTPUT}.\n"
        "Set TMPDIR to a folder with only letters and digits in its name."
    )


class Runner:
    """Runs `commands` one at a time, with their output in `folder`."""

    def __init__(self, commands: Sequence[Command], folder: Path) -> None:
        if os.name != "posix":
            raise InputError("measure needs a POSIX shell.\nRun it on Linux, macOS or WSL.")
        self.here = Place(Path(), users_environment())
        self._shell = Shell.find(self.here)
        for command in commands:
            self._shell.check(with_arguments(command.line))
        self._folder = folder
        self._printed, self._errors = folder / "stdout", folder / "stderr"
        self._count = 0
        self._family: Family | None = None
        self._caught: int | None = None

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Let a signal end the command at once, but ourselves only after the block's clean-up."""

        def note(number: int, _: object) -> None:
            self._caught = number
            self._kill()

        before = {
            number: signal.signal(number, note)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
            if signal.getsignal(number) not in (signal.SIG_IGN, None)
            and threading.current_thread() is threading.main_thread()
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            if self._caught:
                signal.raise_signal(self._caught)
        self.heed_signal()

    def heed_signal(self) -> None:
        if self._caught:
            raise KeyboardInterrupt

    def run(self, command: Command, place: Place, limit: float, selection: Sequence[str]) -> Run:
        """Run a command for at most `limit` seconds."""
        self.heed_signal()
        self._count += 1
        written = self._folder / f"output-{self._count}"
        overdue = threading.Event()

        def stop() -> None:
            overdue.set()
            self._kill()

        # Waiting with a timeout polls, which would blur the time.
        watchdog = threading.Timer(max(limit, 0.1), stop)
        line = with_arguments(command.line).replace(OUTPUT, str(written))
        selection = selection if selects(command.line) else ()
        try:
            code, seconds, left = self._time(line, place, selection, watchdog)
        finally:
            watchdog.cancel()
            self._kill()  # whatever it left behind would disturb the next run
            self._family = None
        self.heed_signal()
        if fault := _fault(code, seconds, left, overdue.is_set()):
            tail = [f"  {line}" for line in _tail(self._printed) + _tail(self._errors)]
            said = "Its output ends:" if tail else "It printed nothing."
            on = f" on {listing(selection[1:], 3)}" * bool(selection[1:])
            raise InputError("\n".join([f"{command} {fault[0]}{on}. {said}", *tail, fault[1]]))
        return Run(command, seconds, self._printed, written)

    def _time(
        self, line: str, place: Place, selection: Sequence[str], watchdog: threading.Timer
    ) -> tuple[int, float, bool]:
        """Return the exit code, the time until all its processes ended, and whether any stay."""
        outputs = {os.path.realpath(path) for path in (self._printed, self._errors)}
        strangers = set(psutil.pids())
        # Files never fill up as pipes do, so nobody has to drain them while the clock runs.
        with self._printed.open("wb") as out, self._errors.open("wb") as err:
            watchdog.start()
            start = time.perf_counter()
            shell = self._shell.start(line, out, err, place, selection)
            self._family = Family(shell.pid, outputs, strangers)
            if self._caught or watchdog.finished.is_set():
                self._kill()
            code = shell.wait()
            end = time.perf_counter()
        last = end if code else self._family.ended(end, _SECONDS_TO_LINGER)
        return code, (last or end) - start, last is None

    def _kill(self) -> None:
        if family := self._family:
            family.kill()


def _fault(code: int, seconds: float, left: bool, overdue: bool) -> tuple[str, str] | None:
    """Return what went wrong with a run, and the way out."""
    way = "Check that it runs in a shell, from this folder."
    if overdue:
        return (
            f"was still running past the budget, and was stopped after {seconds:,.1f} s",
            "If it does not hang, raise --budget.",
        )
    if left:
        return (
            f"left work in the background, which was stopped {_SECONDS_TO_LINGER} s later",
            "Make it wait for that work, as with `wait $!`. If that is a server, start it before "
            "measuring.",
        )
    if code in (-signal.SIGPIPE, 128 + signal.SIGPIPE):
        return (
            "was cut short by a closed pipe (SIGPIPE), so its work may be unfinished",
            "If a part is meant to be cut short, allow that: { yes || true; } | head",
        )
    if code < 0:
        return f"was ended by signal {-code} ({signal.strsignal(-code)})", way
    if code:
        if code not in _SHELL_CODES:
            way += " If a part of it may fail, write that as { part || true; }."
        return f"{_SHELL_CODES.get(code, 'failed')} (exit code {code})", way
    return None


def _tail(path: Path) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        return file.read(_TAIL_BYTES).decode(errors="replace").rstrip().splitlines()[-_TAIL_LINES:]
