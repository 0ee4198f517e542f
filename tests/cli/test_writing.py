"""A write that fails leaves things as they were, and what is written is UTF-8."""

import json
import os
import resource
import signal
import subprocess
import sys

import pytest

import benchpost as bp
from tests.support import ROOT, run

FIT = ["compare", "--example", "sorting", "--engine", "analytic"]
SLOWER = "method,workload,seconds\n" + "".join(
    f"{method},排序,{time + run / 100}\n"
    for method, time in (("old", 1), ("new", 2))
    for run in range(5)
)


def command(*arguments, most_bytes=resource.RLIM_INFINITY, stdout=subprocess.PIPE, **environment):
    return subprocess.run(
        [sys.executable, "-m", "benchpost", *arguments],
        cwd=ROOT,
        env=os.environ | environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes)),
        check=False,
    )


@pytest.mark.parametrize(("flag", "name"), [("--save", "keep.nc"), ("--output", "keep.json")])
def test_a_file_that_does_not_fit_leaves_the_old_one(flag, name, write, tmp_path):
    old = write("\n", name)
    result = command(*FIT, flag, old, most_bytes=2000)
    assert result.returncode == 2
    assert f"Cannot write {old}".encode() in result.stderr
    assert b"Make room" in result.stderr
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "\n")


@pytest.mark.slow
@pytest.mark.parametrize("model", ["default", "heavy-tails"])
def test_a_compile_cache_that_does_not_fit_is_named(tmp_path, model):
    caches = {"PYTENSOR_FLAGS": f"base_compiledir={tmp_path}", "NUMBA_CACHE_DIR": str(tmp_path)}
    (tmp_path / "m.toml").write_text(bp.Model(bp.Likelihood("student-t")).to_toml())
    flags = ["--model", tmp_path / "m.toml"] * (model != "default")
    result = command("compare", "--example", "sorting", *flags, most_bytes=200, **caches)
    assert result.returncode == 2
    assert b"Compiling" in result.stderr
    assert (b"base_compiledir=FOLDER" if flags else b"NUMBA_CACHE_DIR=FOLDER") in result.stderr


def test_a_report_that_does_not_fit_on_stdout_is_no_verdict(write, tmp_path):
    with (tmp_path / "log").open("w") as log:
        result = command("gate", write(SLOWER), "--margin", "5%", stdout=log, most_bytes=10)
    assert result.returncode == 2
    assert b"Cannot write standard output" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_during_a_write_leaves_the_old_file(number, write, tmp_path):
    old = write("old", "keep.txt")
    script = f"""
import pathlib, signal
from benchpost.files.storage import Kind, replacing
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
with replacing(pathlib.Path({str(old)!r}), Kind("any file", bool)) as draft:
    draft.write_text("half")
    signal.raise_signal({int(number)})
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False)
    assert result.returncode == -number
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(mode, write):
    old = write("", "keep.md")
    old.chmod(mode)
    assert run(*FIT, "--output", old).code == 0
    assert old.stat().st_mode & 0o777 == mode
    assert "quicksort" in old.read_text(encoding="utf-8")


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    assert run(*FIT, "--save", pipe).code == 2
    assert pipe.is_fifo()


@pytest.mark.slow
@pytest.mark.parametrize(
    "environment",
    [
        {"PYTHONIOENCODING": "cp1252"},
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ],
)
def test_both_streams_are_utf8_in_any_locale(environment, write):
    gate = ["gate", write(SLOWER), "--margin", "5%"]
    assert "❌" in command(*gate, "--markdown", **environment).stdout.decode()
    assert "×" in command(*gate, **environment).stdout.decode()
    assert json.loads(command(*gate, "--json", **environment).stdout)["verdict"] == "regression"
    assert "排序" in command(*gate, "--where", "workload=x", **environment).stderr.decode()
