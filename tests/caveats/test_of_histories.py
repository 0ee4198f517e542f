"""Caveats about a history of builds. Every input is constructed."""

import json

import numpy as np
import pandas as pd

import benchpost as bp
from tests.caveats.pairs import around, both
from tests.support import codes

BUILDS = 8
COMMITS = [f"{n}abcdef" for n in range(BUILDS)]


def builds(**columns):
    frame = pd.DataFrame({"build": range(BUILDS), "workload": "w", "seconds": around(1, BUILDS)})
    return frame.assign(**columns)


def action(tool, suites):
    """Return a github-action-benchmark file, given the names of each suite's benchmarks."""
    entries = {
        suite: [
            {
                "commit": {"id": commit},
                "date": 1.7e12 + n * 1e8,
                "tool": tool,
                "benches": [
                    {"name": name, "value": value, "unit": "ms/op"}
                    for name, value in zip(names, around(1, len(names), seed=n), strict=True)
                ],
            }
            for n, commit in enumerate(COMMITS)
        ]
        for suite, names in suites.items()
    }
    return f"window.BENCHMARK_DATA = {json.dumps({'lastUpdate': 0, 'entries': entries})}"


@both
def test_a_method_whose_name_changes(raised):
    frame = builds(method=["v1"] * 4 + ["v2" if raised else "v1"] * 4)
    assert ("method-changes" in codes(bp.history(frame))) == raised


@both
def test_a_build_without_a_date(raised):
    dates = [None if raised and n == 3 else f"2024-01-1{n}" for n in range(BUILDS)]
    assert ("builds-undated" in codes(bp.history(builds(date=dates)))) == raised


@both
def test_an_old_commit_measured_again(raised):
    frame = builds(commit=[*COMMITS[:-1], COMMITS[2 if raised else -1]])
    assert ("measured-again" in codes(bp.history(frame))) == raised


@both
def test_jmh_modes_that_the_action_does_not_name(raised, write):
    path = write(action("jmh", {"all": ["a.sort", "a.sort" if raised else "a.find"]}), "data.js")
    assert ("jmh-unrecorded" in codes(bp.history(path))) == raised


@both
def test_two_suites_taken_for_one_build(raised, write):
    suites = {"core": ["sort"], "extra": ["find"]} if raised else {"core": ["sort", "find"]}
    path = write(action("customSmallerIsBetter", suites), "data.js")
    assert ("suites-joined" in codes(bp.history(path))) == raised


@both
def test_a_build_on_a_machine_that_the_history_lacks(raised):
    build = pd.DataFrame({"workload": ["w"], "hardware": "new" if raised else "old", "seconds": 1})
    report = bp.gate(build, history=builds(hardware="old"), margin="10%")
    assert ("history-elsewhere" in codes(report)) == raised


@both
def test_a_build_that_scored_fewer_items(raised):
    build, item = np.indices((BUILDS + 1, 30)).reshape(2, -1)
    frame = pd.DataFrame({"build": build, "item": item, "accuracy": around(0.7, len(item), 0.05)})
    last = frame[build == BUILDS].drop(columns="build")[: 25 if raised else 30]
    report = bp.gate(last, history=frame[build < BUILDS], margin=0.1, allow="items-fewer")
    assert ("items-fewer" in codes(report)) == raised
