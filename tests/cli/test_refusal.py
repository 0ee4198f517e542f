"""A gate without a verdict says why in each --output. All scores are constructed."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import benchpost as bp
from tests.support import ROOT, prose, run

ENDINGS = [".txt", ".md", ".json", ".tex", ".html"]
OUTPUTS = [word for ending in ENDINGS for word in ("--output", f"out{ending}")]
GATE = ["gate", "runs", "--margin", "5%"]
TIMES = "method,workload,ms\n" + "".join(
    f"{method},a,{100 + run / 10}\n" for method in ("old", "new") for run in range(5)
)


@pytest.fixture(autouse=True)
def _in_a_folder_with_results(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    write(TIMES, "runs/times.csv")


def text(name):
    return Path(name).read_text(encoding="utf-8")


def passed(name="out.json"):
    assert run(*GATE, "--output", name).code == 0
    return text(name)


@pytest.mark.parametrize("printed", [[], ["--json"], ["--markdown"]])
def test_every_format_gets_the_cause_and_the_way_out_and_is_replaced_in_turn(printed, write):
    bad = write(TIMES + "new,a,oops\n")
    done = run("gate", bad, "--margin", "5%", *printed, *OUTPUTS)
    assert (done.code, done.out) == (2, "")
    assert json.loads(text("out.json")) == {
        "schema": 1,
        "report": "refusal",
        "passed": False,
        "verdict": None,
        "error": done.err.removeprefix("Error: ").removesuffix("\n"),
    }
    for name in ("out.txt", "out.md", "out.tex", "out.html"):
        for words in ("This blocks the merge", "No verdict.", "is not a number", "-missing oops"):
            assert words in prose(text(name)), name
    assert run(*GATE, *OUTPUTS[: None if not printed else -2]).code == 0
    assert "No verdict" not in text("out.txt")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([*GATE, "--per", "item"], "--per"),
        ([*GATE, "--seed", "x"], "--seed"),
        ([*GATE, "--margin", "9%"], "Keep one"),
        ([*GATE, "--histroy", "h.csv"], "--histroy"),
        ([*GATE, "--json=yes"], "--json"),
        ([*GATE, "--json", "--markdown"], "Choose --json or"),
        ([*GATE, "--output", "out.pdf"], ".pdf"),
        ([*GATE, "--output", "absent/out.md"], "no folder"),
        ([*GATE, "--output", "runs"], "ending"),
        ([*GATE, "--config", "runs/times.csv"], "TOML"),
        (["gate", "runs"], "margin"),
        (["measure", "a=true", "b=false", "--margin", "5%"], "It printed nothing"),
        (["measure", "a=true", "b=true", "--warmup", "x"], "--warmup"),
    ],
    ids=str,
)
def test_any_refusal_takes_the_place_of_an_earlier_pass(arguments, words):
    passed()
    done = run(*arguments, "--output", "out.json")
    assert (done.code, done.out) == (2, "")
    assert words in done.err
    assert words in json.loads(text("out.json"))["error"]


def test_a_flag_without_its_value_is_reported_and_help_writes_nothing():
    before = passed()
    assert run(*GATE, "--output", "out.json", "--help").code == 0
    assert text("out.json") == before
    assert run(*GATE, "--output=out.json", "--history").code == 2
    assert "--history" in json.loads(text("out.json"))["error"]


def test_a_build_that_is_recorded_twice_is_told_why():
    arguments = [*GATE, "--record", "h.csv", "--build-name", "x", "--output", "out.md"]
    assert run(*arguments).code == 0
    before = text("h.csv")
    assert run(*arguments).code == 2
    assert "already holds" in text("out.md")
    assert text("h.csv") == before


@pytest.mark.parametrize("state", ["report", "empty", "absent"])
@pytest.mark.parametrize(
    "naming",
    [
        ["out.json"],
        ["pr=out.json"],
        ["link.json"],
        ["--history", "out.json"],
        ["--record", "out.json"],
        ["--qrels", "out.json"],
        ["--config", "gate.toml"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("fault", [["--per", "item"], ["--interval", "7"]], ids=" ".join)
def test_an_input_is_kept_though_the_refusal_came_before_it_was_read(fault, naming, state, write):
    os.symlink("out.json", "link.json")
    write('history = "out.json"\n', "gate.toml")
    before = {"report": passed, "empty": lambda: text(write("", "out.json"))}.get(state, bool)()
    assert run(*GATE, *fault, *naming, "--output", "out.json", "--output", "out.md").code == 2
    assert (os.path.exists("out.json") and text("out.json")) == before
    assert "No verdict" in text("out.md")


@pytest.mark.parametrize("source", ["runs", "runs/*"])
def test_an_empty_result_in_a_folder_is_an_input(source, write):
    crashed = write("", "runs/new.json")
    assert run("gate", source, "--per", "item", "--output", crashed).code == 2
    assert text(crashed) == ""


@pytest.mark.parametrize("ending", ENDINGS[:3])
def test_a_folder_of_results_takes_no_report_for_data(ending):
    name = f"runs/out{ending}"
    assert run("gate", "runs", "--output", name).code == 2
    assert run(*GATE).code == 0
    assert passed(name) != ""
    assert run("gate", "runs", "--output", name).code == 2
    assert "margin" in text(name)
    assert "verdict" in text(name)


@pytest.mark.parametrize("filler", ["@a", "\u2028", "<b>\n", "a\n", "😀"])
def test_a_comment_holds_text_as_text_and_fits(filler, monkeypatch):
    def refuse(*_, **__):
        raise bp.InputError(f"<img src=x> @team {filler * 100_000}\n    # Do this.")

    monkeypatch.setattr(bp, "gate", refuse)
    assert run(*GATE, "--output", "out.md", "--output", "out.html").code == 2
    assert len(text("out.md").encode()) < 60_000
    assert "\\<img src=x\\> @<!-- -->team" in text("out.md")
    assert text("out.md").endswith("\n\n\\# Do this.\n")
    assert "<img" not in text("out.html")


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        (MemoryError, 2, "memory"),
        (KeyError, 70, "cut short"),
        (KeyboardInterrupt, 130, "cut short"),
    ],
)
def test_a_run_that_breaks_leaves_no_earlier_verdict(fault, code, words, monkeypatch):
    def break_down(*_, **__):
        raise fault

    passed()
    monkeypatch.setattr(bp, "gate", break_down)
    assert run(*GATE, "--output", "out.json").code == code
    assert words in json.loads(text("out.json"))["error"]


def test_a_run_that_is_killed_leaves_no_earlier_verdict():
    passed()
    os.mkfifo("slow.csv")
    words = [sys.executable, "-m", "benchpost", *GATE, "slow.csv", "--output", "out.json"]
    with subprocess.Popen(words) as job, open("slow.csv", "w"):
        job.kill()
    assert job.returncode == -signal.SIGKILL
    assert json.loads(text("out.json"))["passed"] is False


def test_a_full_disk_keeps_no_earlier_verdict(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    passed()
    monkeypatch.setattr(os, "fsync", full)
    assert run("gate", "runs", "--output", "out.json").code == 2
    assert os.listdir() == ["runs"]


def test_an_earlier_verdict_that_cannot_be_removed_is_named(monkeypatch):
    passed()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert "not this run's report" in run(*GATE, "--output", "out.json").err
