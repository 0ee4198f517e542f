"""Jobs that record at once, or are killed, as real processes. All scores are constructed."""

import errno
import fcntl
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

import benchpost as bp
from benchpost.store import history
from benchpost.store.locking import locked
from tests.support import ROOT

JOB = """
import os, pathlib, signal, sys
import pandas as pd
import benchpost as bp
from benchpost.store.history import record

path, scores = pathlib.Path(sys.argv[1]), bp.read(pd.DataFrame({"workload": ["a"], "ms": 2.0}))
def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    monkeypatch.delenv("GITHUB_RUN_ID", raising=False)


@pytest.fixture
def path(tmp_path):
    add(tmp_path / "h.csv")
    return tmp_path / "h.csv"


def add(path):
    return history.record(path, [bp.read(pd.DataFrame({"workload": ["a"], "ms": 2.0}))])


def job(path, script):
    words = [sys.executable, "-c", JOB + script, path]
    return subprocess.Popen(words, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_processes_that_record_at_once_lose_nothing_and_leave_nothing(tmp_path):
    script = "print(flush=True)\nsys.stdin.read()\nfor _ in range(8): record(path, [scores])"
    jobs = [job(tmp_path / "h.csv", script) for _ in range(3)]
    for one in jobs:
        one.stdout.readline()
    for one in jobs:
        one.stdin.close()
    assert [one.wait() for one in jobs] == [0, 0, 0]
    assert pd.read_csv(tmp_path / "h.csv")["build"].tolist() == [*range(1, 25)]
    assert os.listdir(tmp_path) == ["h.csv"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
def test_a_kill_while_writing_leaves_only_the_old_history(path):
    before = path.read_bytes()
    assert job(path, "os.fsync = die\nrecord(path, [scores])").wait() == -signal.SIGKILL
    assert (os.listdir(path.parent), path.read_bytes()) == (["h.csv"], before)
    assert add(path) == "2"


def test_the_next_record_removes_the_draft_of_a_killed_one_and_no_other(path):
    assert job(path, "os.replace = die\nrecord(path, [scores])").wait() == -signal.SIGKILL
    assert len(os.listdir(path.parent)) == 2
    (reports := path.with_name(".benchpost-00000000.part")).touch()
    assert add(path) == "2"
    assert sorted(path.parent.iterdir()) == [reports, path]


def test_a_job_that_holds_on_is_waited_for_only_so_long(path, monkeypatch):
    monkeypatch.setattr(history, "_PATIENCE", 0.1)
    (link := path.parent / "elsewhere" / "link.csv").parent.mkdir()
    link.symlink_to(path)
    with locked(path, 1), pytest.raises(bp.InputError, match="another job"):
        add(link)
    assert add(link) == "2"


def refuse(*_, **__):
    raise OSError(errno.ENOTSUP, "Operation not supported")


def test_a_disk_without_unnamed_files_gets_a_named_draft(path, monkeypatch):
    monkeypatch.setattr(os, "link", refuse)
    path.chmod(0o640)
    assert add(path) == "2"
    assert (os.listdir(path.parent), path.stat().st_mode & 0o777) == (["h.csv"], 0o640)


@pytest.mark.parametrize("disk", ["shared", "without locks on folders"])
def test_some_disks_take_a_lock_file(disk, path, monkeypatch):
    if disk == "shared":
        mounts = [("/", "ext4"), (os.path.realpath(path.parent), "nfs4")]
        disks = [SimpleNamespace(mountpoint=at, fstype=system) for at, system in mounts]
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: disks)
    else:
        flock = fcntl.flock
        monkeypatch.setattr(
            fcntl, "flock", lambda file, how: (refuse if os.path.isdir(file) else flock)(file, how)
        )
    monkeypatch.setattr(history, "_PATIENCE", 0.1)
    with locked(path, 1):
        assert Path(path.parent, ".h.csv.lock").exists()
        with pytest.raises(bp.InputError, match="another job"):
            add(path)
    assert add(path) == "2"
