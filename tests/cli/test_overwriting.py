"""No output may replace a file that was read, however it was named."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import benchpost as bp
from tests.support import ROOT, run

GATE = ["gate", "--margin", "5%"]
COMPARE = ["compare", "--engine", "analytic"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    os.mkdir("runs")
    for name, factor in (("old", 1.0), ("new", 2.0)):
        rows = [(f"w{w}", factor * (w + 1 + r / 100)) for w in range(4) for r in range(5)]
        pd.DataFrame(rows, columns=["workload", "seconds"]).to_json(
            f"{name}.json", orient="records"
        )
        shutil.copy(f"{name}.json", "runs")
    os.symlink("new.json", "soft.json")
    os.link("new.json", "hard.json")
    (tmp_path / "settings.txt").write_text("format = 1\n")
    (tmp_path / "cells.txt").write_text("workload\nw9\n")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def command(*arguments, **streams):
    return subprocess.run([sys.executable, "-m", "benchpost", *arguments], check=False, **streams)


@pytest.mark.parametrize(
    "arguments",
    [
        [*GATE, "main=old.json", "pr=new.json", "--output", "new.json"],
        [*GATE, "old.json", "ne*.json", "--output", "runs/../new.json"],
        [*GATE, "runs", "--output", "runs/new.json"],
        [*GATE, "old.json", "pr=soft.json", "--output", "new.json"],
        [*GATE, "old.json", "pr=new.json", "--output", "soft.json"],
        [*GATE, "old.json", "pr=new.json", "--output", "hard.json"],
        [*GATE, "old.json", "new.json", "--config", "settings.txt", "--output", "settings.txt"],
        [*COMPARE, "a=old.json", "b=new.json", "--save", "old.json"],
        [*COMPARE, "old.json", "new.json", "--model", "settings.txt", "--save", "settings.txt"],
        ["plan", "old.json", "new.json", "--candidates", "cells.txt", "--output", "cells.txt"],
        ["audit", "--example", "retrieval", "--noise", "cells.txt", "--output", "cells.txt"],
    ],
    ids=" ".join,
)
def test_an_output_that_is_an_input_is_refused(arguments, folder):
    before = contents(folder)
    result = run(*arguments)
    assert (result.code, result.out) == (2, "")
    assert f"Cannot write {arguments[-1]}" in result.err
    assert contents(folder) == before


def test_files_read_beside_the_data_are_kept(folder):
    samples = next((ROOT / "tests").rglob("samples_*.jsonl"))
    shutil.copytree(samples.parent, "harness")
    results = next((folder / "harness").glob("results_*.json"))
    assert "Cannot write" in run("show", f"harness/{samples.name}", "--output", results).err
    (folder / "bm25.run").write_text("q1 Q0 a 1 2 bm25\n")
    (folder / "qrels.txt").write_text("q1 0 a 1\n")
    refused = run(
        "show", "bm25.run", "--metric", "AP", "--qrels", "qrels.txt", "--output", "qrels.txt"
    )
    assert "Cannot write" in refused.err


def test_redirected_streams_count_as_files(folder):
    before = contents(folder)
    with open("new.json") as source:
        assert command(*GATE, "old.json", "-", "--output", "new.json", stdin=source).returncode == 2
    with open("new.json", "a") as sink:
        assert command(*GATE, "old.json", "new.json", stdout=sink).returncode == 2
    assert contents(folder) == before


@pytest.mark.parametrize("other", ["out.json", "runs/../out.json", "link.json"])
def test_two_outputs_cannot_be_one_file(other):
    os.symlink("out.json", "link.json")
    result = run(*COMPARE, "old.json", "new.json", "--save", other, "--output", "out.json")
    assert result.code == 2
    assert "are one file" in result.err
    assert not os.path.exists("out.json")


@pytest.mark.parametrize("name", ["report.json", "runs/report.md", "runs/report.json"])
def test_an_earlier_report_is_replaced(name):
    for _ in range(2):
        assert run(*GATE, "runs", "--baseline", "old", "--output", name).code == 1


def test_python_keeps_the_data_too_but_a_loaded_fit_may_replace_itself(folder):
    before = contents(folder)
    fit = bp.compare(["old.json", "new.json"], engine="analytic")
    for result in (fit, fit.report()):
        with pytest.raises(bp.InputError, match="would overwrite"):
            result.save("hard.json")
    assert contents(folder) == before
    fit.save("fit.nc")
    bp.load("fit.nc").save("fit.nc")
    assert bp.load("fit.nc").report().to_dict() == fit.report().to_dict()
    os.symlink("fit.nc", "plan.json")
    assert "Cannot write" in run("plan", "fit.nc", "--output", "plan.json").err


def test_an_input_is_kept_even_from_an_output_of_its_kind(folder):
    bp.Model().save("model.toml")
    before = contents(folder)
    fit = ROOT / "tests" / "fitfiles" / "fab1dcb" / "learned.nc"
    result = run("learn", fit, "--model", "model.toml", "--output", "model.toml")
    assert "would overwrite" in result.err
    assert contents(folder) == before
