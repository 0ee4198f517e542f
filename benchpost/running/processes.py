"""Find the processes that a run has started, wait for them, and end them."""

import os
import signal
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import psutil

_POLL_SECONDS = 0.001
_SECONDS_TO_DIE = 2
# A process can start another and end between a listing and a look at it.
_LISTINGS = 3


@dataclass(frozen=True)
class Family:
    """A shell's session, whatever still prints to its `outputs`, and their descendants.

    A process group is not enough, since `timeout` and job control make their own. The
    `strangers` were running before the shell.
    """

    session: int
    outputs: Collection[str]
    strangers: Collection[int]

    def living(self) -> list[psutil.Process]:
        found: dict[int, psutil.Process] = {}
        seen: set[int] = set()
        for _ in range(_LISTINGS):
            for pid in sorted(set(psutil.pids()) - seen):
                seen.add(pid)
                with suppress(psutil.Error, OSError):
                    if self._has(pid):
                        found[pid] = (process := psutil.Process(pid))
                        found |= {one.pid: one for one in process.children(recursive=True)}
        return [process for process in found.values() if _is_alive(process)]

    def _has(self, pid: int) -> bool:
        if pid and os.getsid(pid) == self.session:
            return True
        return pid not in self.strangers and any(
            file.fd in (1, 2) and file.path in self.outputs
            for file in psutil.Process(pid).open_files()
        )

    def ended(self, since: float, patience: float) -> float | None:
        """Return when the last process ended: `since` if none is left, and None if one stays."""
        end = since
        while left := self.living():
            while any(map(_is_alive, left)):
                if time.perf_counter() > since + patience:
                    return None
                time.sleep(_POLL_SECONDS)
            end = time.perf_counter()
        return end

    def kill(self) -> None:
        deadline = time.monotonic() + _SECONDS_TO_DIE
        while (left := self.living()) and time.monotonic() < deadline:
            # The shell goes first, so that it starts nothing more.
            with suppress(OSError):
                os.killpg(self.session, signal.SIGKILL)
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(_POLL_SECONDS)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        # In a container, nothing may ever collect a zombie.
        return process.status() != psutil.STATUS_ZOMBIE
    return False
