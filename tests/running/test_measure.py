"""Two commands measured in turn. What the commands here print is constructed."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from benchpost.basics.amounts import as_seconds
from tests.support import ROOT, codes, run

FILES = ROOT / "tests" / "reading" / "formats" / "timing" / "files"
TABLE = "workload,ms\nparse,{0}\nrender,{1}\n"
GO = "BenchmarkParse-2 \t1000\t{0} ns/op\t64 B/op\nBenchmarkParse-2 \t1000\t{1} ns/op\t64 B/op\n"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def replay(name, level, text=TABLE):
    """Return a command that logs its turn, and prints its next score, which is near `level`."""
    noise = np.random.default_rng(list(name.encode())).normal(1, 0.005, (200, 2))
    for number, scores in enumerate(level * noise, start=1):
        Path(f"{name}.{number}").write_text(text.format(*scores.round(3)))
    return f"echo {name} >> turns; cat {name}.$(grep -c {name} turns)"


def pair(ratio, text=TABLE, then=""):
    return {"old": replay("old", 100, text) + then, "new": replay("new", 100 * ratio, text) + then}


def words(commands):
    return [f"{name}={line}" for name, line in commands.items()]


@pytest.mark.parametrize(("ratio", "verdict", "code"), [(1, "pass", 0), (1.3, "regression", 1)])
def test_it_stops_at_a_verdict_that_the_saved_table_gives_again(ratio, verdict, code):
    result = run("measure", *words(pair(ratio)), "--margin", "5%", "--save", "t.csv", "--json")
    assert (result.json["verdict"], result.code) == (verdict, code)
    assert np.exp(result.json["gap"]["mean"]) == pytest.approx(ratio, rel=0.01)
    assert f"read from stdout: {verdict}" in result.err
    assert run("gate", "t.csv", "--margin", "5%", "--sequential", "--json").json == result.json


def test_blocks_are_shuffled_by_the_seed_and_the_warm_up_is_discarded():
    orders = []
    for seed in (0, 0, 2):
        bp.measure(pair(1), margin="5%", seed=seed, warmup=2, save=f"{len(orders)}.csv")
        turns = Path("turns").read_text().split()
        Path("turns").unlink()
        assert all({*turns[at : at + 2]} == {"old", "new"} for at in range(0, len(turns), 2))
        orders.append(turns[4:12])
    assert orders[0] == orders[1] != orders[2]
    assert pd.read_csv("0.csv")["score"][0] == pd.read_csv("old.3")["ms"][0]


def test_the_iterations_of_a_run_count_as_one_process():
    report = bp.measure(pair(1, GO), margin="5%", warmup=0)
    assert report["n"] == Path("turns").read_text().count("old")


def test_a_gate_file_chooses_several_metrics(write):
    config = write('format = 1\nmargin = "5%"\n[metrics."B/op"]\nmargin = 0\n', "gate.toml")
    report = bp.measure(pair(1.3, GO), config=config, save="t.csv")
    assert [one["verdict"] for one in report["metrics"]] == ["regression", "pass"]
    assert bp.gate("t.csv", config=config, sequential=True)["metrics"] == report["metrics"]


@pytest.mark.parametrize(("then", "read"), [(" > {output}", None), (" > out.csv", "out.csv")])
def test_it_reads_what_a_command_writes(then, read):
    assert bp.measure(pair(1.3, then=then), margin="5%", read=read)["verdict"] == "regression"


ROUGH = ["tool-failed", "lines-unread"]


@pytest.mark.parametrize("name", ["pytest_raw.json", "google_repetitions.json", "go_rough.txt"])
def test_a_tools_own_output_is_recognised(name):
    command = ["cat", FILES / name]
    assert bp.measure(dict.fromkeys("ab", command), margin="5%", allow=ROUGH)["workloads"][1:]


@pytest.mark.parametrize("line", ["echo done", "seq 5", "printf 'name,size\\na,1\\n'", "ls -l /"])
def test_a_command_that_prints_something_else_is_timed(line):
    report = bp.measure({"old": line, "new": line}, margin="100000%")
    assert report["metric"]["name"] == "seconds"
    assert "output-ignored" in codes(report)


def test_items_that_never_change_are_not_run_for_the_whole_budget():
    for name, scores in (("old", [1, 0, 1, 1] * 5), ("new", [0, 1, 1, 1] * 5)):
        pd.DataFrame({"item": range(20), "accuracy": scores}).to_csv(name, index=False)
    result = run("measure", "old=cat old", "new=cat new", "--margin", "0.02", "--json")
    assert (result.code, result.json["n"]) == (3, 20)
    assert "runs-identical" in codes(result.json)


class Clock:
    """Stands in for the time, which moves only when it is told to."""

    now = 0.0

    def monotonic(self):
        turns = Path("turns")
        return self.now + (len(turns.read_text().split()) if turns.exists() else 0)


def test_the_budget_ends_it_and_slow_looks_are_spaced_out(monkeypatch):
    from benchpost.api import measure
    from benchpost.running import blocks

    clock, judge = Clock(), measure._Judge.__call__

    def slowly(*arguments):
        clock.now += 4
        return judge(*arguments)

    monkeypatch.setattr(blocks, "time", clock)
    monkeypatch.setattr(measure._Judge, "__call__", slowly)
    result = run("measure", *words(pair(1.05)), "--margin", "5%", "--budget", "1m", "--json")
    assert result.code == 3
    assert "budget-spent" in codes(result.json)
    # Of 60 s, the warm-up takes 2 and two looks take 8. Each run takes 1.
    assert result.json["n"] == 24


@pytest.mark.parametrize(
    ("commands", "flags", "message"),
    [
        (["old=true"], [], "two commands, but got 1"),
        (["true", "new=true"], [], "NAME=COMMAND"),
        (["a=true", "a=false"], [], "Both commands are named"),
        (["a=true", "b=no-such-program"], [], r'b \("no-such-program"\) was not found'),
        (["a=true", "b=echo last words; exit 7"], [], r"exit code 7\).*\n  last words"),
        (["a=true", "b=echo hung; sleep 60"], ["--budget", "0.5"], "past the budget.*\n  hung"),
        (["a=true", "b=true"], ["--budget", "soon"], "such as 90s"),
        (["a=true", "b=true"], ["--budget", "1e-9"], "Raise --budget"),
        (["a=true", "b=true"], ["--save", "no/t.csv"], "no folder"),
        (["a=true", "b=true"], ["--baseline", "c"], "Unknown command"),
        (["a=true {output}", "b=true"], [], "in both commands"),
        (["a=true {output}", "b=true {output}"], [], "did not write"),
        (["a=echo hi", "b=echo hi"], ["--read", "stdout"], "the output of a"),
        (["a=printf 'ms\\n1\\n'", "b=true"], [], "only one prints"),
        (["a=printf 'ms,rank\\n1,2\\n'", "b=true"], [], "--read stdout.*--read time"),
        (["a=printf 'ms\\n1\\n' > f", "b=true"], ["--read", "f"], r'b \("true"\) did not write'),
        (["a=printf 'ms\\n1\\n' > f", "b=echo 2 >> f"], ["--read", "f"], "count twice"),
    ],
)
def test_a_fault_is_named(commands, flags, message):
    result = run("measure", *commands, "--margin", "5%", *flags)
    assert (result.code, result.out) == (2, "")
    assert re.search(message, result.err)


def test_a_failure_keeps_what_was_measured():
    commands = pair(1)
    Path("new.4").unlink()
    with pytest.raises(bp.InputError, match=r"new\.4") as error:
        bp.measure(commands, margin="5%")
    kept = pd.read_csv(re.search(r"Kept \d+ runs in (.*)", str(error.value))[1])
    assert (kept["method"] == "new").sum() == 2 * 2


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
@pytest.mark.parametrize("wrap", ["", "timeout 600"])
def test_a_signal_ends_every_process_and_keeps_what_was_measured(number, code, wrap, tmp_path):
    if wrap and not shutil.which("timeout"):
        pytest.skip("timeout is not installed")
    os.mkfifo("alive")
    # Its third run leaves a grandchild, which holds the pipe open for as long as it lives.
    hangs = f"echo >> n; if [ $(wc -l < n) = 3 ]; then {wrap} sleep 600 > alive & wait; fi"
    arguments = ["measure", "old=true", f"new={hangs}", "--margin=5%", "--inconclusive=pass"]
    with subprocess.Popen(
        [sys.executable, "-m", "benchpost", *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        with Path("alive").open() as pipe:
            process.send_signal(number)
            assert pipe.read() == ""
        said = process.communicate()[1]
    assert process.returncode == code
    assert set(pd.read_csv(re.search(r"Kept \d+ runs in (.*)", said)[1])["method"]) == {
        "old",
        "new",
    }


def test_a_budget_is_a_time_only_here():
    assert [*map(as_seconds, ["90", "10m", "1h30m", "1.5s", "500ms"])] == [90, 600, 5400, 1.5, 0.5]
    with pytest.raises(bp.InputError, match="budget must be a number"):
        bp.plan(example="sorting", budget="10m")


@pytest.mark.parametrize(
    ("column", "old", "new", "code"),
    [("errors", 0, 900, "more-failures"), ("threads", 8, 16, "setting-differs")],
)
def test_what_a_run_says_beside_its_score_is_heeded(column, old, new, code):
    text = f"workload,{column},ms\nparse,VALUE,{{0}}\n"
    commands = {
        name: replay(name, 100, text.replace("VALUE", str(value)))
        for name, value in (("old", old), ("new", new))
    }
    with pytest.raises(bp.InputError, match=code):
        bp.measure(commands, margin="5%", score="ms", save="runs.csv")


def test_a_runs_own_devices_are_gated_apart():
    text = "device,ms\ncpu,{0}\ngpu,{1}\n"
    commands = {"old": replay("old", 100, text), "new": replay("new", np.array([60, 130]), text)}
    assert bp.measure(commands, margin="5%")["verdict"] == "regression"
