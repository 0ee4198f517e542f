"""A build meets only its own series, and never itself."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchpost as bp
from benchpost.api.histories import read_history
from tests.histories.constructed import (
    asv,
    build,
    data_js,
    gate,
    levels,
    lined,
    past,
    pytest_file,
    sha,
    table,
)
from tests.support import caveat


def labels(found):
    return found.history.labels.to_numpy().tolist()


def test_only_the_builds_own_machine_counts():
    history = past(builds=4, gpu=["t4"] * 4 + ["a100"] * 4)
    found = lined(build(gpu="t4")[:1], history)
    assert (labels(found), found.history.builds) == ([["a", "t4"], ["b", "t4"]], ["0", "1"])
    assert_allclose(levels(found), [[10, 20], [11, 22]])
    found = lined(build(gpu="h100"), history)
    assert (sorted(found.elsewhere), found.history.values.shape) == (["a100", "t4"], (1, 0, 0))
    assert lined(build(gpu="a100"), past(gpu="t4")).elsewhere == ["t4"]


def test_a_build_that_names_no_machine_must_choose():
    history = past(builds=4, gpu=["t4"] * 4 + ["a100"] * 4)
    with pytest.raises(bp.InputError, match="several machines") as error:
        gate(build(), history)
    assert 'where="gpu=t4"' in str(error.value)
    assert labels(lined(build(), history, where=["gpu=t4"])) == [["a"], ["b"]]
    with pytest.raises(bp.InputError, match="several machines"):
        gate(pd.concat([build(gpu="t4"), build(gpu="a100")]), past())


@pytest.mark.parametrize("builds", [1, 2, 12])
def test_throwaway_hosts_are_one_runner_under_the_builds_name(builds):
    history = past(builds=builds, host=lambda t: "fv-az" + t["build"].astype(str))
    found = lined(build(host="fv-az99"), history)
    assert (labels(found), found.elsewhere) == ([["a", "fv-az99"], ["b", "fv-az99"]], [])
    assert len(found.history.builds) == builds


def test_only_the_builds_own_environment_counts(write, tmp_path):
    for n in range(2):
        asv(write, n, {"time_a": 1 + n}, env="py3.11")
        asv(write, n, {"time_a": 5 + n}, env="py3.12")
        asv(write, n, {"time_a": 9 + n}, machine="other")
    new = asv(write, 9, {"time_a": 7}, folder="new")
    found = lined(new, tmp_path / "results")
    assert labels(found) == [["time_a", "box"]]
    assert_allclose(levels(found), [[5], [6]])
    new = asv(write, 9, {"time_a": 7}, env="pypy", folder="new")
    assert lined(new, tmp_path / "results").elsewhere == ["py3.11", "py3.12"]


def test_a_release_of_python_is_an_environment_and_a_patch_is_none(write, tmp_path):
    for n, python in enumerate(["3.11.1", "3.11.2", "3.12.0", "3.12.1"], start=1):
        pytest_file(write, f"h/{n}.json", n, sha(n), python=python, day=n)
    new = pytest_file(write, "new.json", 9, sha(9), python="3.11.9")
    assert_allclose(levels(lined(new, tmp_path / "h")), [[1], [2]])


def test_an_edited_benchmark_has_no_past(write, tmp_path):
    asv(write, 0, {"time_a": 1, "time_b": 2})
    asv(write, 1, {"time_a": 3}, version="v2")
    found = lined(asv(write, 9, {"time_a": 7, "time_b": 8}, folder="new"), tmp_path / "results")
    assert (found.edited, labels(found)) == (["time_a"], [["time_b", "box"]])
    found = lined(asv(write, 9, {"time_a": 7}, version="v2", folder="new"), tmp_path / "results")
    assert found.edited == []
    assert_allclose(levels(found), [[np.nan, 2], [3, np.nan]])


def test_the_gated_commit_and_those_after_it_are_left_out(write, tmp_path):
    files = [asv(write, n, {"time_a": 1 + n}) for n in range(4)]
    found = lined(files[2], tmp_path / "results")
    assert (found.own, found.history.commits) == (2, [sha(0), sha(1)])
    both = lined([files[3], files[1]], tmp_path / "results", baseline=files[1].stem)
    assert both.history.commits == [sha(0), sha(1), sha(2)]


def test_the_commit_comes_from_a_column_or_else_from_github(monkeypatch):
    history = past(commit=lambda t: [sha(n)[:7] for n in t["build"]])
    monkeypatch.setenv("GITHUB_SHA", sha(2))
    assert lined(build(), history).history.builds == ["0", "1"]
    assert lined(build(git_sha=sha(1)), history).history.builds == ["0"]
    assert lined(build(commit=sha(1)[:7] + "-dirty"), history).own == 0


def test_a_dirty_tree_has_no_commit(write, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_SHA", sha(1))
    pytest_file(write, "h/1.json", 1, sha(1))
    assert lined(pytest_file(write, "new.json", 2, sha(1), dirty=True), tmp_path / "h").own == 0
    assert lined(pytest_file(write, "new.json", 2, sha(1)), tmp_path / "h").own == 1


def test_a_last_build_of_the_same_values_is_the_gated_one(write):
    history = data_js(write, "cargo", S=[[("a", 7, "ns/iter")], [("a", 50.5e6, "ns/iter")]])
    assert lined(build(), history).own == 1
    assert lined(build(), pd.concat([build(build=1), past().assign(build=2)])).own == 0
    counts = table("build workload instructions", (1, "a", 1000), (2, "a", 1200))
    assert lined(counts[1:].drop(columns="build"), counts).own == 0


def test_rows_of_unknown_order_lose_only_the_gated_commit():
    history = past(commit=lambda t: [sha(n) for n in t["build"]]).drop(columns="build")
    assert lined(build(commit=sha(0)), history).history.builds == [sha(1), sha(2)]


def test_runs_behind_a_value(tmp_path):
    assert read_history(past(), {}).runs == 1
    assert read_history(pd.concat([past(run=n) for n in range(3)]), {}).runs == 3
    forks = pd.concat([past(fork=n % 2, iteration=n) for n in range(6)])
    assert read_history(forks, {}).runs == 2
    gate(build(), path := tmp_path / "h.csv", record=path)
    assert read_history(path, {}).runs is None


@pytest.mark.parametrize(
    ("key", "code"),
    [("machine", "setup-changed"), ("env", "setup-changed"), ("version", "benchmark-changed")],
)
def test_a_change_of_set_up_is_named_and_is_no_step(write, tmp_path, key, code):
    noise = np.random.default_rng(0).normal(1, 0.005, (30, 4))
    for n, row in enumerate(noise):
        results = {f"time_{w}": (1 + (n >= 15)) * value for w, value in enumerate(row)}
        asv(write, n, results, **{key: "new" if n >= 15 else "old"})
    report = bp.history(tmp_path / "results")
    assert (report["changes"], report["drift"]) == ([], [])
    assert f"build {sha(15)[:12]}" in caveat(report, code)
