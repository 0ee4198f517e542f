"""Only what is unsettled runs again. The suites here are constructed."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchpost as bp
from benchpost.running.selection import arguments, with_arguments
from tests.support import codes, run

ODD = "a b'$(touch owned)\"`touch owned`;[x]*"
SUITE = """
import csv, json, random, re, sys

side, pattern, *names = sys.argv[1:]
with open("asked", "a+") as log:
    print(json.dumps([pattern, names]), file=log)
    random.seed(log.tell())
out = csv.writer(sys.stdout)
out.writerow(["workload", "ms"])
for name, noise in json.load(open("suite.json")).items():
    if re.search(pattern, name) and (side != "deaf" or not names):
        slow = 1.2 if side == "slow" and noise > 0.01 else 1
        out.writerow([name, 100 * slow * random.gauss(1, noise)])
"""
NAMES = st.lists(st.text(" ab.[]\\()*+?{}|^$'\"`;&/#é", min_size=1, max_size=6), min_size=1)


@pytest.fixture(autouse=True)
def _in_a_suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite.py").write_text(SUITE)
    Path("suite.json").write_text(json.dumps({"quiet": 0.001, "quieter": 0.001, ODD: 0.03}))


def commands(old="old", new="new"):
    line = sys.executable + " -S suite.py {} {{filter}} {{workloads}}"
    return {"old": line.format(old), "new": line.format(new)}


def asked():
    return [json.loads(line) for line in Path("asked").read_text().splitlines()]


@pytest.mark.parametrize(("side", "verdict"), [("new", "pass"), ("slow", "regression")])
def test_a_settled_workload_stops_costing_time(side, verdict, capsys):
    report = bp.measure(commands(new=side), margin="5%", save="runs.csv")
    runs = {one["name"]: one["n"] for one in report["workloads"]}
    assert report["verdict"] == verdict
    assert runs["quiet"] == runs["quieter"] == 4 < runs[ODD]
    assert (asked()[0], asked()[-1][1]) == ([".*", []], [ODD])
    assert not Path("owned").exists()
    assert "1 of 3 workloads left" in capsys.readouterr().err
    again = run("gate", "runs.csv", "--margin", "5%", "--sequential", "--json").json
    assert again["workloads"] == report["workloads"]


def test_a_mean_is_never_taken_over_the_suspects():
    bp.measure(commands(), margin="2%", per="overall")
    assert all(one == [".*", []] for one in asked())


def test_commands_that_cannot_be_narrowed_run_the_whole_suite():
    report = bp.measure(commands("deaf", "deaf"), margin="5%")
    assert (report["verdict"], len({one["n"] for one in report["workloads"]})) == ("pass", 1)
    assert "selection-missed" in codes(report)


def test_a_workload_that_one_side_loses_is_not_run_again_in_silence():
    with pytest.raises(bp.InputError, match="only one of the commands"):
        bp.measure(commands(new="deaf"), margin="5%", save="runs.csv")


@given(NAMES, NAMES)
def test_names_stay_text_in_the_shell_and_in_the_pattern(names, others):
    line = with_arguments("printf '%s\\n' '--only={filter}' \"{workloads}\"")
    printed = subprocess.check_output(["sh", "-c", line, "sh", *arguments(names, None)], text=True)
    pattern, *shown = printed.removeprefix("--only=").splitlines()
    assert shown == names
    lines = "".join(f"{name}\n" for name in names + others)
    wanted = [name for name in names + others if name in names]
    assert [name for name in names + others if re.search(pattern, name)] == wanted
    # Google Benchmark uses POSIX's dialect.
    assert (
        subprocess.check_output(["grep", "-E", pattern], input=lines, text=True).splitlines()
        == wanted
    )


def test_go_gets_a_pattern_for_each_level():
    pattern = arguments(["x.org/a.Sort/n=1.5/in_(place)", "Hash-8"], {"x.org/a"})[0]
    assert pattern == r"^BenchmarkSort$/^n=1\.5$/^in_\(place\)$|^BenchmarkHash(-8)?$"


def test_a_name_that_looks_like_a_flag_is_not_handed_over():
    assert arguments(["parse", "--delete"], None) == [".*"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('sh -c "run {filter}"', "run {filter}", "inside quotes"),
        ("run {workloads}", "run", "both commands"),
    ],
)
def test_a_placeholder_in_the_wrong_place_is_refused(old, new, message):
    with pytest.raises(bp.InputError, match=message):
        bp.measure({"old": old, "new": new}, margin="5%")
