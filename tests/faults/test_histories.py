"""A history neither forgives nor is mistaken for another. All inputs are constructed."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.support import command, prose, remedies

ALONE = "new.csv --margin 5% --history h.csv"
ASV = "new.json --margin 5% --history results"
ACTION = "new.json --margin 5% --history data.js"
# A folder's arguments, its exit code, and either the worst workload with its true ratio, or words.
CASES = {
    "mixed-commit": (f"old.csv {ALONE}", 1, ("w9", 2)),
    "three-times": (ALONE, 3, ("parse", 3)),
    "second-attempt": (ALONE, 3, ("save", 1.5)),
    "own-runs": ("runs.csv --margin 5% --history h.csv", 1, ("save", 1.3)),
    "exact-counts": ("old.csv new.csv --margin 0 --history h.csv", 1, ("save", 1.0083)),
    "ten-times": (ALONE, 1, ("parse", 10)),
    "five-items": ("new.csv --margin .03 --history h.csv", 3, "Measure more items"),
    "build-in-history": (
        ASV.replace("new.json", "results/box/bd307a3e-virtualenv-py3.12.json"),
        1,
        ("b.time_a", 3),
    ),
    "other-metric": (f"{ACTION} --metric cpu_time", 2, 'has "cpu_time (ns)"'),
    "other-column": (ALONE, 2, 'a history of "wall_ms"'),
    "other-machine": (ALONE, 3, "Not identified"),
    "two-machines": (ASV, 1, ("b.time_a", 1.4)),
    "jmh-modes": (f"{ACTION} --metric time", 2, "several of JMH's modes"),
    "workloads-gone": (ALONE, 2, "load, render and save"),
    "renamed": (ALONE, 2, "--removed save"),
    "named-total": (ALONE, 1, ("total", 2)),
    "newest-first": (ALONE, 1, ("save", 2)),
    "hashes": ("new.csv --margin 5% --history h", 2, "order of the builds is unknown"),
    "old-commits-again": ("new.csv --history history.csv --margin 10%", 1, ("merge", 2)),
    "benchmark-edited": (ASV, 2, 'the code of "b.time_a" changed'),
    "name-value-unit": ("new.json --history data.js --margin 10%", 1, ("hash", 4)),
    "suites": ("new.txt --margin 5% --history data.js --where suite=Linux", 1, ("A", 1.3)),
    "environments": (ASV, 1, ("b.time_a", 1.3)),
}
FOLDERS = Path(__file__).with_name("histories")


@pytest.fixture
def enter(tmp_path, monkeypatch):
    return lambda name: monkeypatch.chdir(shutil.copytree(FOLDERS / name, tmp_path / name))


def test_every_folder_has_a_case():
    assert {one.name for one in FOLDERS.iterdir() if one.is_dir()} == set(CASES)


@pytest.mark.parametrize("name", CASES)
def test_a_fault_gets_its_right_answer(name, enter):
    enter(name)
    line, code, truth = CASES[name]
    found = command(f"gate {line}" + " --json" * isinstance(truth, tuple))
    assert found.code == code
    if isinstance(truth, str):
        assert truth in prose(found.out + found.err)
    else:
        worst = found.json["workloads"][0]
        assert worst["name"] == truth[0]
        assert worst["gap"]["mean"] == pytest.approx(np.log(truth[1]), rel=0.1)


def test_the_interval_of_a_suite_ten_times_slower_holds_ten(enter):
    enter("ten-times")
    gap = command(f"gate {ALONE} --json").json["gap"]
    assert gap["lower"] < np.log(10) < gap["upper"]


@pytest.mark.parametrize(
    ("name", "exits"),
    [("workloads-gone", [0, 1, 0]), ("renamed", [0, 1, 0]), ("benchmark-edited", [0])],
)
def test_each_way_out_of_a_refusal_works(name, exits, enter):
    enter(name)
    line = f"gate {CASES[name][0]}"
    ways = remedies(command(line).err.split("\n")[1])
    assert [command(f"{line} {flags}").code for flags in ways] == exits


@pytest.mark.parametrize("name", ["other-machine", "renamed"])
def test_no_ratio_is_made_up(name, enter):
    enter(name)
    found = command(f"gate {ALONE} --json" + " --removed save" * (name == "renamed")).json
    assert not {one["name"] for one in found["workloads"]} & {"save", "Save"}
    assert (found["gap"] is None) == (name == "other-machine")
