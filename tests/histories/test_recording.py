"""`gate --record`. All scores are constructed, and format-*.csv are never rewritten."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchpost as bp
from benchpost.api.histories import read_history
from benchpost.store.history import record
from tests.support import run

FORMAT_1 = Path(__file__).with_name("format-1.csv")
FORMAT_2 = Path(__file__).with_name("format-2.csv")
TIMES = "method,workload,ms\nold,a,1\nold,a,4\nnew,a,400\nnew,a,900\n"


def one_side(*names):
    return bp.read(pd.DataFrame({"workload": names, "ms": 2.0}), summary=[])


def test_format_1_is_still_read_and_added_to(write):
    history = read_history(FORMAT_1, {"metric": ["time"]})
    assert history.labels["workload"].tolist() == ["=1+1", "a, b"]
    assert_allclose(np.exp(history.values[..., 0]), [[2, np.nan], [3, 4]])
    assert read_history(FORMAT_1, {"metric": ["points"]}).better == "higher"
    path = write(FORMAT_1.read_bytes().rstrip())
    assert record(path, [one_side("a")]) == "3"
    assert path.read_bytes().startswith(FORMAT_1.read_bytes())


@pytest.mark.parametrize(
    ("metric", "accepted", "scores"),
    [("time", ("=2", "3"), [2, 4, 8]), ("points", ("3",), [7, 7, 5])],
)
def test_format_2_names_each_metrics_accepted_builds(metric, accepted, scores, write):
    options = {"metric": [metric], "scale": "difference"}
    history = read_history(FORMAT_2, options)
    assert (history.accepted, history.values.ravel().tolist()) == (accepted, scores)
    lines = FORMAT_2.read_text().splitlines(keepends=True)
    plain = read_history(write("".join(one for one in lines if "accepted" not in one)), options)
    assert (plain.accepted, plain.builds) == ((), history.builds)
    assert [one.code for one in history.caveats] == [one.code for one in plain.caveats]


def test_accepting_adds_a_row_for_each_metric_and_changes_no_other(write, monkeypatch):
    monkeypatch.setenv("GITHUB_SHA", "abc")
    path = write(FORMAT_1.read_bytes())
    size = bp.read(pd.DataFrame({"workload": ["a"], "bytes": 9.0}))
    record(path, [one_side("a", "b"), size], "x", None, accept=True)
    record(path, [one_side("c")], "x")
    record(path, [one_side("a")], "y")
    assert path.read_bytes().startswith(FORMAT_1.read_bytes())
    rows = pd.read_csv(path, keep_default_na=False)
    assert rows["date"].str.endswith("Z").all()
    assert rows[rows["format"] != "benchpost-1"].drop(columns="date").to_numpy().tolist() == [
        ["benchpost-2", "x", "abc", "accepted", "", "", metric, "", "", ""]
        for metric in ("ms", "bytes")
    ]
    assert read_history(path, {"metric": ["ms"]}).accepted == ("x",)
    assert read_history(path, {"metric": ["ms"], "where": ["workload=c"]}).accepted == ("x",)
    assert read_history(path, {"metric": ["time"]}).accepted == ()


@pytest.mark.parametrize("column", ["accepted", " accepted"])
def test_a_column_of_the_users_accepts_nothing(column, write):
    rows = pd.read_csv(FORMAT_1).assign(**{column: True})
    for source in (rows, write(rows.to_csv(index=False))):
        assert read_history(source, {"metric": ["time"]}).accepted == ()


def test_builds_are_accepted_across_files_and_without_workloads(tmp_path):
    scores = bp.read(pd.DataFrame({"ms": [2.0]}))
    for name in "abc":
        record(tmp_path / f"{name}.csv", [scores], name, accept=name == "b")
    history = read_history(tmp_path, {})
    assert (history.accepted, history.values.shape) == (("b",), (1, 3, 1))


def test_a_project_starts_with_nothing(write, tmp_path):
    path = tmp_path / "h.csv"
    for _ in range(2):
        done = run("gate", write(TIMES), "--margin", "5%", "--history", path, "--record", path)
        assert done.code in (1, 3), done.err
    rows = pd.read_csv(path)
    assert rows["build"].tolist() == [1, 1, 2, 2]
    assert_allclose(rows["score"], [2, 600, 2, 600])


def test_a_baseline_from_the_history_is_not_recorded(write, tmp_path):
    path = tmp_path / "h.csv"
    for ms in (1, 2):
        bp.gate(write(f"workload,ms\na,{ms}\n"), margin="5%", history=path, record=path)
    assert pd.read_csv(path)[["method", "score"]].to_numpy().tolist() == [
        ["candidate", 1],
        ["candidate", 2],
    ]


def test_text_stays_text(tmp_path):
    names = ["=1+1", "'=1", "'a", "-x", "@a", "3.10", "NA", 'a,"b"', "a\nb", "Average", "é", "#1"]
    record(path := tmp_path / "h.csv", [one_side(*names)], "=2")
    history = read_history(path, {})
    assert (history.builds, sorted(history.labels["workload"])) == (["=2"], sorted(names))
    assert not pd.read_csv(path)["workload"].str.match("[-=+@]", na=False).any()


def test_a_build_takes_other_workloads_but_none_twice(tmp_path):
    for name in "ab":
        record(path := tmp_path / "h.csv", [one_side(name)], "x")
    with pytest.raises(bp.InputError, match="--build-name"):
        record(path, [one_side("c", "a")], "x")
    assert pd.read_csv(path)["workload"].tolist() == ["a", "b"]


def test_jobs_that_record_at_once_lose_nothing(tmp_path):
    path, scores = tmp_path / "h.csv", one_side("a", "b")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: record(path, [scores]), range(12)))
    assert pd.read_csv(path)["build"].tolist() == np.repeat(range(1, 13), 2).tolist()


def test_a_full_disk_changes_nothing(write, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = write(FORMAT_1.read_bytes())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(bp.InputError, match="Nothing was changed"):
        record(path, [one_side("a")])
    assert path.read_bytes() == FORMAT_1.read_bytes()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("build,ms\n1,2\n", "not a history that --record wrote"),
        (FORMAT_1.read_text().replace("benchpost-1", "benchpost-3"), "Upgrade"),
        (FORMAT_2.read_text().replace("benchpost-2", "benchpost-1"), "line 6: this is not a row"),
        (FORMAT_2.read_text().replace("benchpost-2,3,", "benchpost-2,,"), "line 9: this is not"),
        (FORMAT_1.read_text().replace(",time,", ",ms,"), "same unit"),
    ],
)
def test_other_files_are_left_alone(write, content, words):
    with pytest.raises(bp.InputError, match=words):
        record(path := write(content), [one_side("a")])
    assert path.read_text() == content


def test_neither_the_data_nor_an_output_can_be_the_history(write, tmp_path):
    data, path = write(TIMES), tmp_path / "h.md"
    assert "not a history" in run("gate", data, "--margin", "5%", "--record", data).err
    assert "one file" in run("gate", data, "--margin", "5%", "--record", path, "--output", path).err
    assert (data.read_text(), path.exists()) == (TIMES, False)
