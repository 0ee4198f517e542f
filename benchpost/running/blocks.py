"""Measure two commands in randomised blocks, until a judge is satisfied or the time is spent."""

import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing, visible
from benchpost.caveats import Caveat
from benchpost.files.kinds import RUNS
from benchpost.files.storage import replacing
from benchpost.running.checkouts import Base
from benchpost.running.commands import Command, Runner, scratch_folder
from benchpost.running.environment import Place
from benchpost.running.outputs import TIME, Outputs, Row
from benchpost.running.selection import arguments, selects


class Judged(Protocol):
    @property
    def verdict(self) -> str: ...

    @property
    def to_repeat(self) -> list[str]: ...


_J = TypeVar("_J", bound=Judged)

# One block cannot show the noise, and two can agree by luck.
_FEWEST_TO_JUDGE, _FEWEST_TO_STOP = 2, 3
# A coarse timer repeats itself for a while.
_FEWEST_ALIKE = 10
# Measuring gets this many seconds for each one that goes to judging and saving.
_WORK_PER_LOOK = 9
# Where a look can drop workloads, the rounds never grow by more than this between two.
_GROWTH_PER_LOOK = 1.125
_MISSED = "selection-missed"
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
    base: Base | None = None
    setup: str | None = None
    rows: dict[tuple[int, int], list[Row]] = field(default_factory=dict)
    caveats: list[Caveat] = field(default_factory=list)
    _places: list[Place] = field(default_factory=list)
    _start: float = 0.0
    _next_line: float = 0.0
    _told: str = ""
    _longest: dict[int, float] = field(default_factory=dict)

    def measure(self, judge: Callable[[pd.DataFrame], _J], warmup: int, seed: int) -> _J:
        """Return what the `judge` made of the last table. If anything else ends it, keep that."""
        setups = [Command("The setup", line) for line in filter(None, [self.setup])]
        with scratch_folder(self.commands) as folder:
            runner = Runner([*self.commands, *setups], Path(folder))
            with runner.guarding():
                try:
                    with self._prepared(runner, Path(folder) / "base"):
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

    @contextmanager
    def _prepared(self, runner: Runner, tree: Path) -> Iterator[None]:
        if not (base := self.base):
            self._places = [runner.here] * 2
            self._set_up(runner, {"both": runner.here})
            yield
            return
        self.caveats += base.caveats()
        with base.checked_out(tree):
            for line in (self.commands[0].line, self.setup or ""):
                base.check(line, tree)
            # The checkout comes last, so that whatever the setup installs is left pointing at it.
            self._set_up(runner, dict(zip(("base", "head"), base.places(tree), strict=True)))
            self._places = base.places(tree)
            yield

    def _set_up(self, runner: Runner, places: dict[str, Place]) -> None:
        for name, place in places.items() if self.setup else ():
            self._tell(f"Setting up {name}.")
            setup = Command(f"The setup of {name}", str(self.setup))
            runner.run(setup, place, threading.TIMEOUT_MAX, arguments([], None))

    def _warm_up(self, runner: Runner, warmup: int) -> None:
        self._start = time.monotonic()
        self._tell(f"Measuring for up to {_clock(self.budget)}.")
        for at in [0, 1] * warmup:
            if self._spent < self.budget:
                self._run(runner, at, [])

    def _repeat(self, runner: Runner, judge: Callable[[pd.DataFrame], _J], seed: int) -> _J:
        rng, count, judged, next_look = np.random.default_rng(seed), 0, 0, 0.0
        growth = _GROWTH_PER_LOOK if selects(self.commands[0].line) else np.inf
        left, lengths = list[str](), list[float]()
        # A block that would not end in time is not begun.
        while (began := self._spent) + np.mean(lengths[-3:] or 0) < self.budget:
            count += 1
            self._block(runner, count, rng.permutation(2).tolist(), left)
            lengths.append(self._spent - began)
            if count < _FEWEST_TO_STOP:
                self._saved()
                self._report(count, "no verdict yet")
            elif (looked := self._spent) >= next_look or count >= growth * judged:
                found, judged = judge(self._saved()), count
                done = found.verdict != "inconclusive" or self._is_idle(count)
                # A suite can be seen to be slower a round before any of its workloads can.
                done = done and not (count == _FEWEST_TO_STOP and found.verdict == "regression")
                left = found.to_repeat
                self._report(count, found.verdict + self._left(left) * (not done), done)
                if done:
                    return found
                next_look = self._spent + _WORK_PER_LOOK * (self._spent - looked)
        if count < _FEWEST_TO_JUDGE:
            raise InputError(
                f"The budget of {_clock(self.budget)} left time for {count_of(count, 'run')} of "
                "each command, which cannot show the noise.\nRaise --budget, or lower --warmup."
            )
        found = judge(self._saved())
        self._report(count, found.verdict + self._left(found.to_repeat), last=True)
        if found.verdict == "inconclusive":
            message = f"Measuring stopped at the budget of {_clock(self.budget)} (--budget)."
            if not selects(self.commands[0].line) and found.to_repeat:
                message += " With {workloads} or {filter}, only what is unsettled would run again."
            self.caveats.append(Caveat("budget-spent", message))
        return found

    def _block(self, runner: Runner, count: int, order: list[int], left: list[str]) -> None:
        """Run both commands on what is `left`, or on everything if they cannot be narrowed."""
        missed = any(one.code == _MISSED for one in self.caveats)
        known = left and {*left} <= _workloads(self.rows[1, 0])
        if known and selects(self.commands[0].line) and not missed:
            rows = {(count, at): self._run(runner, at, left) for at in order}
            old, new = ([n for n in left if n not in _workloads(rows[count, at])] for at in (0, 1))
            if old != new:
                lost = [n for n in left if (n in old) != (n in new)]
                raise InputError(
                    f"Asked for {listing(lost, 3)}, only one of the commands gave a result.\nRun "
                    "that by itself on both sides, and see why it fails."
                )
            if not old:
                self.rows |= rows
                return
            message = (
                f"Asked for {listing(old, 3)}, the commands gave no such result. "
                "That round was run again, and it and all later ones ran the whole suite."
            )
            self.caveats.append(Caveat(_MISSED, message))
        for at in order:
            self.rows[count, at] = self._run(runner, at, [])

    def _run(self, runner: Runner, at: int, names: list[str]) -> list[Row]:
        longest, place = self._longest.get(at, 0.0), self._places[at]
        self.outputs.expect(place.folder)
        limit = max(self.budget - self._spent, _PATIENCE * longest + 1)
        run = runner.run(
            self.commands[at], place, limit, arguments(names, self.outputs.go_packages)
        )
        self._longest[at] = max(longest, run.seconds)
        try:
            return self.outputs.rows(run)
        except InputError:
            if names:
                return []  # many tools write nothing when their filter matches nothing
            raise

    def _left(self, names: list[str]) -> str:
        total = len(_workloads(self.rows[1, 0]))
        return f", {len(names):,} of {total:,} workloads left ({listing(names, 3)})" * bool(names)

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
        left = verdict.partition(", ")[2]
        if last or self._spent >= self._next_line or (left and left != self._told):
            how = "timed" if self.outputs.source == TIME else f"read from {self.outputs.source}"
            self._tell(f"{_clock(self._spent)}: {count_of(count, 'round')}, {how}: {verdict}")
            self._told = left
            self._next_line = self._spent + max(_SECONDS_PER_LINE, self.budget / 100)

    def _tell(self, text: str) -> None:
        if self.progress:
            _say(text)


def _workloads(rows: list[Row]) -> set[str]:
    return {row["workload"] for row in rows if "workload" in row}


def _say(text: str) -> None:
    with suppress(OSError):
        print(visible(text), file=sys.stderr, flush=True)


def _clock(seconds: float) -> str:
    if seconds < 60:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m" + f"{rest}s" * bool(rest)
