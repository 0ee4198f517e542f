"""`show` reads every kind of history."""

import pandas as pd
import pytest

import benchpost as bp
from benchpost.api.histories import read_history
from tests.histories.constructed import asv, build, data_js, gate, past, sha
from tests.support import codes, prose, run


def shown(data):
    return tuple(bp.read(data).report()["builds"].values())


def test_tables_and_folders_show_their_builds(write, tmp_path):
    assert shown(past()[::-1]) == (3, "0", "2")
    assert shown(past("points")) == (3, "0", "2")
    for n in (10, 9, 2):
        write(build().to_csv(index=False), f"h/run{n}.csv")
    assert shown(tmp_path / "h") == (3, "run2", "run10")
    assert "builds" not in bp.read(build(build=1)).report().to_dict()


def test_tools_histories_show_their_builds(write, tmp_path):
    path = data_js(write, "cargo", S=[[("a", n, "ns/iter")] for n in (1, 2, 3)])
    assert f"Builds 3: {sha(0)[:12]} (oldest) to {sha(2)[:12]}" in prose(run("show", path).out)
    for n in range(3):
        asv(write, n, {"time_a": 1}, machine=f"m{n % 2}")
    assert shown(tmp_path / "results") == (3, sha(0)[:12], sha(2)[:12])
    assert bp.read(tmp_path / "results").methods == ()


def test_a_recorded_history_shows_its_metric_and_builds(tmp_path):
    for _ in range(2):
        gate({"old": build(), "new": build()}, None, record=tmp_path / "h.csv")
    report = bp.read(tmp_path / "h.csv").report()
    assert (report["metric"]["name"], report["builds"]["count"]) == ("ms", 2)


def test_methods_beside_builds_are_read_as_compare_reads_them():
    both = pd.concat([past(method="old", se=0.5), past(method="new", se=0.5)])
    assert "se" in bp.read(both).frame
    assert shown(both) == (3, "0", "2")


@pytest.mark.parametrize("value", [True, "fast", [1, 2], {"a": 1}])
def test_a_tracked_value_of_any_type_leaves_a_folder_readable(write, tmp_path, value):
    for n in range(3):
        asv(write, n, {"time_a": 1.5, "track_b": value})
    assert read_history(tmp_path / "results", {}).values.shape == (1, 3, 1)
    assert ("no-scores" in codes(bp.read(tmp_path / "results").report())) == (value is not True)


@pytest.mark.parametrize(
    ("name", "count"),
    [("native/asv", 6), ("native/github-action-benchmark", 25), ("data/histories/msal.csv", 435)],
)
def test_real_histories_are_shown(shared, name, count):
    assert shown(shared(name))[0] == count
