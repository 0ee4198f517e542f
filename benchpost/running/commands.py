"""Run a command in a process group of its own, which ends with it or with us."""

import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchpost.errors import InputError, quote

OUTPUT = "{output}"
"""In a command, this stands for a new path to which it is to write its results."""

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


def parse_commands(given: Mapping[str, str | list[str]] | Sequence[str]) -> list[Command]:
    example = 'as in old="./bench-old" new="./bench-new"'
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


class Runner:
    """Runs commands one at a time, with their output in `folder`."""

    def __init__(self, folder: Path) -> None:
        if os.name != "posix":
            raise InputError("measure needs process groups.\nRun it on Linux, macOS or WSL.")
        self._folder = folder
        self._count = 0
        self._group: int | None = None
        self._caught: int | None = None

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Let a signal end the command at once, but ourselves only after the block's clean-up."""

        def note(number: int, _: object) -> None:
            self._caught = number
            self._kill()

        before = {
            number: signal.signal(number, note)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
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

    def run(self, command: Command, limit: float) -> Run:
        """Run a command for at most `limit` seconds."""
        self.heed_signal()
        self._count += 1
        printed, errors = self._folder / "stdout", self._folder / "stderr"
        written = self._folder / f"output-{self._count}"
        line = command.line.replace(OUTPUT, shlex.quote(str(written)))
        # Waiting with a timeout polls, which would blur the time.
        watchdog = threading.Timer(max(limit, 0.1), self._kill)
        # Files never fill up as pipes do, so nobody has to drain them while the clock runs.
        with printed.open("wb") as out, errors.open("wb") as err:
            watchdog.start()
            try:
                start = time.perf_counter()
                code = self._wait(line, out.fileno(), err.fileno())
                seconds = time.perf_counter() - start
            finally:
                watchdog.cancel()
                self._kill()  # whatever it left behind would disturb the next run
                self._group = None
        self.heed_signal()
        if code:
            raise _failure(command, code, seconds, limit, _tail(printed) + _tail(errors))
        return Run(command, seconds, printed, written)

    def _wait(self, line: str, out: int, err: int) -> int:
        try:
            child = subprocess.Popen(
                line, shell=True, stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                start_new_session=True,
            )  # fmt: skip
        except OSError as error:
            raise InputError(
                f"Cannot start {quote(line)}: {error.strerror}.\nCheck that it runs in a shell."
            ) from None
        self._group = child.pid
        if self._caught:
            self._kill()
        return child.wait()

    def _kill(self) -> None:
        if group := self._group:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)


def _failure(
    command: Command, code: int, seconds: float, limit: float, tail: list[str]
) -> InputError:
    way = "Check that it runs in a shell, from this folder."
    if code < 0 and seconds >= limit - 0.05:
        what = f"was still running past the budget, and was stopped after {seconds:,.1f} s"
        way = "If it does not hang, raise --budget."
    elif code < 0:
        what = f"was ended by signal {-code} ({signal.strsignal(-code)})"
    else:
        what = f"{_SHELL_CODES.get(code, 'failed')} (exit code {code})"
    said = "Its output ends:" if tail else "It printed nothing."
    return InputError("\n".join([f"{command} {what}. {said}", *(f"  {t}" for t in tail), way]))


def _tail(path: Path) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        return file.read(_TAIL_BYTES).decode(errors="replace").rstrip().splitlines()[-_TAIL_LINES:]
