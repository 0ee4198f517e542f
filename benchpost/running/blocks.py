"""Measure two commands in randomised blocks, until a judge is satisfied or the time is spent."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, visible
from benchpost.caveats import Caveat
from benchpost.files.kinds import RUNS
from benchpost.files.storage import replacing
from benchpost.running.commands import Command, Runner, scratch_folder
from benchpost.running.outputs import TIME, Outputs, Row


class Judged(Protocol):
    @property
    def verdict(self) -> str: ...


_J = TypeVar("_J", bound=Judged)

# One block cannot show the noise, and two can agree by luck.
_FEWEST_TO_JUDGE, _FEWEST_TO_STOP = 2, 3
# A coarse timer repeats itself for a while.
_FEWEST_ALIKE = 10
# Measuring gets this many seconds for each one that goes to judging and saving.
_WORK_PER_LOOK = 9
# Past the budget, a run hangs once it has taken this many times as long as any before it.
_PATIENCE = 3
_SECONDS_PER_LINE = 5


@dataclass
class Blocks:
    """A block runs each command once. `rows` has each run's, by its block and command's place."""

    commands: list[Command]
    outputs: Outputs
    budget: float
    save: Path | None
    progress: bool
    rows: dict[tuple[int, int], list[Row]] = field(default_factory=dict)
    caveats: list[Caveat] = field(default_factory=list)
    _start: float = 0.0
    _next_line: float = 0.0
    _longest: dict[Command, float] = field(default_factory=dict)

    def measure(self, judge: Callable[[pd.DataFrame], _J], warmup: int, seed: int) -> _J:
        """Return what the `judge` made of the last table. If anything else ends it, keep that."""
        with scratch_folder(self.commands) as folder:
            runner = Runner(self.commands, Path(folder))
            with runner.guarding():
                try:
                    self._warm_up(runner, warmup)
                    found = self._repeat(runner, judge, seed)
                    runner.heed_signal()
                    return found
                except InputError as error:
                    raise InputError(f"{error}\n{self._keep()}".rstrip()) from None
                except BaseException:
                    _say(self._keep() or "Nothing was measured yet.")
                    raise
                finally:
                    # A fatal signal is passed on before the folder's own clean-up.
                    shutil.rmtree(folder, ignore_errors=True)

    def _warm_up(self, runner: Runner, warmup: int) -> None:
        self._start = time.monotonic()
        self._tell(f"Measuring for up to {_clock(self.budget)}.")
        for command in self.commands * warmup:
            if self._spent < self.budget:
                self._run(runner, command)

    def _repeat(self, runner: Runner, judge: Callable[[pd.DataFrame], _J], seed: int) -> _J:
        rng, count, began, next_look = np.random.default_rng(seed), 0, self._spent, 0.0
        # A block that would not end in time is not begun.
        while self._spent + (self._spent - began) / max(count, 1) < self.budget:
            count += 1
            for at in map(int, rng.permutation(2)):
                self.rows[count, at] = self._run(runner, self.commands[at])
            if count < _FEWEST_TO_STOP:
                self._saved()
                self._report(count, "no verdict yet")
            elif (looked := self._spent) >= next_look:
                found = judge(self._saved())
                done = found.verdict != "inconclusive" or self._is_idle(count)
                self._report(count, found.verdict, done)
                if done:
                    return found
                next_look = self._spent + _WORK_PER_LOOK * (self._spent - looked)
        if count < _FEWEST_TO_JUDGE:
            raise InputError(
                f"The budget of {_clock(self.budget)} left time for {count_of(count, 'run')} of "
                "each command, which cannot show the noise.\nRaise --budget, or lower --warmup."
            )
        found = judge(self._saved())
        self._report(count, found.verdict, last=True)
        if found.verdict == "inconclusive":
            message = f"Measuring stopped at the budget of {_clock(self.budget)} (--budget)."
            self.caveats.append(Caveat("budget-spent", message))
        return found

    def _run(self, runner: Runner, command: Command) -> list[Row]:
        longest = self._longest.get(command, 0.0)
        self.outputs.expect()
        run = runner.run(command, max(self.budget - self._spent, _PATIENCE * longest + 1))
        self._longest[command] = max(longest, run.seconds)
        return self.outputs.rows(run)

    def _is_idle(self, count: int) -> bool:
        """Tell whether the runs only repeat the same scores."""
        if "item" not in self.rows[1, 0][0] and count < _FEWEST_ALIKE:
            return False
        # As text, a failed score equals another.
        if any(str(rows) != str(self.rows[1, at]) for (_, at), rows in self.rows.items()):
            return False
        message = (
            "Every run gave the same scores, so more runs cannot help and measuring stopped. If "
            "they should vary, check that the commands do not reuse cached results."
        )
        self.caveats.append(Caveat("runs-identical", message))
        return True

    @property
    def _spent(self) -> float:
        return time.monotonic() - self._start

    def _saved(self) -> pd.DataFrame:
        # The first command's rows come first, since a gate may take the baseline from that.
        table = pd.DataFrame(
            {"method": self.commands[at].name, "process": block, **row}
            for (block, at), rows in sorted(self.rows.items())
            for row in rows
        )
        if self.save:
            with replacing(self.save, RUNS) as draft:
                table.to_csv(draft, index=False)
        return table

    def _keep(self) -> str:
        """Save the runs so far, in a new file if there is no other, and say where."""
        if not self.rows:
            return ""
        if self.save:
            with suppress(InputError):
                self._saved()
                return f"Kept {count_of(len(self.rows), 'run')} in {self.save}"
        try:
            handle, name = tempfile.mkstemp(".csv", "benchpost-measured-")
            os.close(handle)
            self.save = Path(name)
            self._saved()
        except (InputError, OSError) as error:
            return f"The runs so far could not be kept: {error}"
        return f"Kept {count_of(len(self.rows), 'run')} in {name}"

    def _report(self, count: int, verdict: str, last: bool = False) -> None:
        if last or self._spent >= self._next_line:
            how = "timed" if self.outputs.source == TIME else f"read from {self.outputs.source}"
            self._tell(f"{_clock(self._spent)}: {count_of(count, 'run')} each, {how}: {verdict}")
            self._next_line = self._spent + max(_SECONDS_PER_LINE, self.budget / 100)

    def _tell(self, text: str) -> None:
        if self.progress:
            _say(text)


def _say(text: str) -> None:
    with suppress(OSError):
        print(visible(text), file=sys.stderr, flush=True)


def _clock(seconds: float) -> str:
    if seconds < 60:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m" + f"{rest}s" * bool(rest)
