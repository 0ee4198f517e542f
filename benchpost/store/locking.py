"""Make the jobs that add to one file take turns."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from filelock import FileLock

# On these, other machines may not see a lock on a folder.
_SHARED = tuple("nfs cifs smb afs ceph lustre gpfs beegfs fuse 9p virtiofs".split())


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    """Wait for other writers of `path`, or raise `TimeoutError` after `patience` seconds.

    The file is about to be replaced, so its folder is locked. That leaves nothing, even on a kill.
    """
    target = Path(os.path.realpath(path))
    with ExitStack() as held:
        if _is_shared(target.parent) or not _lock_folder(target.parent, patience, held):
            # On Windows, filelock removes this file as it lets go.
            held.enter_context(FileLock(target.with_name(f".{target.name}.lock"), patience))
        yield


def _is_shared(folder: Path) -> bool:
    try:
        disks = {Path(one.mountpoint): one.fstype for one in psutil.disk_partitions(all=True)}
    except OSError:
        return False
    system = next((disks[at] for at in (folder, *folder.parents) if at in disks), "")
    return system.startswith(_SHARED)


def _lock_folder(folder: Path, patience: float, held: ExitStack) -> bool:
    """Hold the lock until `held` closes. Return False where a folder cannot be locked."""
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor, deadline = os.open(folder, os.O_RDONLY), time.monotonic() + patience
    held.callback(os.close, descriptor)
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise TimeoutError from None
            time.sleep(0.05)
        except OSError:
            return False
        else:
            return True
