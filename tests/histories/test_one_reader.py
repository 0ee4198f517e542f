"""A build and its history are read alike."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchpost as bp
from benchpost.api.histories import read_history
from tests.histories.constructed import (
    benches,
    build,
    data_js,
    gate,
    jmh,
    levels,
    lined,
    past,
    table,
)
from tests.support import codes

PAST = [[10, 20], [11, 22], [12, 24]]
GO = "BenchmarkA-4\t1000\t1300 ns/op\nPASS\n"


@pytest.mark.parametrize(
    ("ours", "theirs", "factor"),
    [
        ("ms", "seconds", 1000),
        ("time_s", "time_ms", 0.001),
        ("cpu_ms", "CPU time (us)", 0.001),
        ("latency_ms", "ms", 1),
        ("ops_per_sec", "ops_per_minute", 1 / 60),
        ("memory_kb", "mb", 1000),
    ],
)
def test_one_metric_in_other_units_is_converted(ours, theirs, factor):
    history = past().rename(columns={"ms": theirs})
    assert_allclose(levels(lined(build(ours), history)) / factor, PAST)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("cpu_ms", "wall_ms"),
        ("ms", "compile_ms"),
        ("p99_ms", "p50_ms"),
        ("min_ms", "ms"),
        ("recall", "precision"),
        ("tokens_per_sec", "requests_per_sec"),
    ],
)
@pytest.mark.parametrize("flag", [None, "score", "metric"])
def test_another_metric_is_refused(ours, theirs, flag):
    with pytest.raises(bp.InputError, match=f'history of "{theirs}"'):
        gate(build(ours), past(theirs), **({flag: ours} if flag else {}))


def test_the_builds_metric_is_found_among_columns_or_rows():
    assert_allclose(levels(lined(build("cpu_ms"), past("cpu_ms", wall_ms=1.5))), PAST)
    long = pd.concat([past("value", metric="cpu_ms"), past("value", metric="mb").assign(value=1)])
    assert_allclose(levels(lined(build("cpu_ms"), long, score=["cpu_ms"])), PAST)


def test_a_unit_that_one_side_lacks_must_be_given():
    with pytest.raises(bp.InputError, match="not stated"):
        gate(build("ms"), past("time"))
    assert_allclose(levels(lined(build("ms"), past("time"), unit="ms")), PAST)
    assert_allclose(levels(lined(build("time"), past("ms"), unit="s")) * 1000, PAST)


def test_the_action_keeps_only_a_tools_main_time(write):
    entry = {"name": "A", "iterations": 9, "real_time": 8, "cpu_time": 4, "time_unit": "us"}
    new = write(json.dumps({"context": {"num_cpus": 4}, "benchmarks": [entry]}), "new.json")
    history = data_js(write, "googlecpp", S=[[("A", 7000, "ns/iter")]])
    assert_allclose(levels(lined(new, history, unit="us")), [[7]])
    with pytest.raises(bp.InputError, match="cpu_time"):
        gate(new, history, metric="cpu_time")


def test_a_new_metric_starts_only_where_it_is_recorded(tmp_path):
    path = tmp_path / "h.csv"
    gate(build("wall_ms"), path, record=path)
    with pytest.raises(bp.InputError, match="history of"):
        gate(build("cpu_ms"), path)
    assert "history-empty" in codes(gate(build("cpu_ms"), path, record=path))
    assert set(pd.read_csv(path)["metric"]) == {"wall_ms", "cpu_ms"}


def test_a_recorded_metric_keeps_its_past_in_other_units(tmp_path):
    path = tmp_path / "h.csv"
    for name, value in (("ms", 2000.0), ("seconds", 3.0)):
        gate(table(f"workload {name}", ("a", value)), path, record=path)
    assert_allclose(levels(lined(table("workload seconds", ("a", 9.0)), path)), [[2], [3]])


def test_a_condition_applies_to_the_source_that_has_its_column(write):
    rows = {"Linux": [[("BenchmarkA", 1000, "ns/op")]], "Mac": [[("BenchmarkA", 5, "ns/op")]]}
    new, history = write(GO, "new.txt"), data_js(write, "go", **rows)
    assert_allclose(levels(lined(new, history, where=["suite=Linux"])), [[1000]])
    with pytest.raises(bp.InputError, match="suite=Linux"):
        gate(new, history)
    with pytest.raises(bp.InputError, match="Nor does the history"):
        gate(new, history, where="suit=Linux")
    assert_allclose(levels(lined(build(size=1), past(), where=["size=1"])), PAST)
    assert_allclose(levels(lined(build()[:1], past(), where=["workload!=b"])), [[10], [11], [12]])


def test_a_flag_needs_a_history_to_apply_to(tmp_path):
    path = tmp_path / "h.csv"
    for history in (path, None):
        with pytest.raises(bp.InputError, match="unknown column"):
            gate(build(), history, record=path, where="suite=Linux")


def test_roles_apply_to_the_source_that_has_their_columns(write, tmp_path):
    flags = {"workload": ["what"], "score": ["took_ms"]}
    new = table("what took_ms other_ms", ("a", 5.5, 1.0))
    history = data_js(write, "customSmallerIsBetter", S=[[("a", 2, "s")]])
    assert_allclose(levels(lined(new, history, **flags)), [[2000]])
    gate(new, path := tmp_path / "h.csv", record=path, **flags)
    assert_allclose(levels(lined(new.assign(took_ms=6.5), path, **flags)), [[5.5]])
    history = table("build what t u", (1, "A", 900.0, 3.0))
    found = lined(write(GO, "new.txt"), history.rename(columns={"t": "ns"}), workload=["what"])
    assert_allclose(levels(found), [[900]])


def with_total(totals):
    rows = [(n, w, v) for n, t in enumerate(totals) for w, v in (("a", 1), ("b", 3), ("total", t))]
    return table("build workload ms", *rows)


def test_a_label_is_a_summary_on_both_sides_or_neither():
    new = table("workload ms", ("a", 1.5), ("b", 3.0), ("total", 9.0))
    assert_allclose(levels(lined(new, with_total([4, 4])))[:, 2], [4, 4])
    summed = new.assign(ms=[1.5, 3, 4.5])
    assert lined(summed, with_total([4, 4])).history.labels["workload"].tolist() == ["a", "b"]
    with pytest.raises(bp.InputError, match='summary="total"'):
        gate(summed, with_total([0.5, 0.5]))
    assert levels(lined(summed, with_total([0.5, 0.5]), summary=[])).shape == (2, 3)
    for data in (summed, summed[:2]):
        assert levels(lined(data, with_total([0.5, 0.5]), summary=["total"])).shape == (2, 2)
    with pytest.raises(bp.InputError, match="no row is labelled"):
        gate(new, with_total([4]), summary="sum")


def test_a_summary_in_data_js_is_left_out_with_the_builds(write):
    rows = [("a", 1, "ms"), ("b", 3, "ms"), ("total", 4, "ms")]
    new = table("workload ms", ("a", 1.5), ("b", 3.0), ("total", 4.5))
    history = data_js(write, "customSmallerIsBetter", S=[rows, rows])
    assert_allclose(levels(lined(new, history)), [[1, 3], [1, 3]])


def test_jmh_modes_are_never_averaged(write):
    history = data_js(write, "jmh", S=[[("x.insert", 1, "ms/op"), ("x.insert", 9, "ms/op")]])
    assert_allclose(read_history(history, {}).values[0, 0], [0, 2.1972246])
    with pytest.raises(bp.InputError, match="modes"):
        gate(jmh(write, ("avgt", 1, [2, 2.1]), ("ss", 1, [9, 9.1])), history, metric="time")


def test_jmh_batches_are_divided_out_of_both_sides(write):
    history = data_js(write, "jmh", S=[[("x.insert", 100, "ms/op")], [("x.insert", 205, "ms/op")]])
    found = lined(jmh(write, ("ss", 100, [200, 210])), history)
    assert_allclose(levels(found), [[1]])
    assert (found.own, found.history.runs) == (1, None)


@pytest.mark.parametrize("flags", [{}, {"workload": ["name"], "score": ["value"]}])
def test_the_actions_custom_layout_is_a_build(write, flags):
    builds = [[("a", 1, "ms"), ("b", 300, "us"), ("heap", 2, "MB")], [("a", 900, "us")]]
    history = data_js(write, "customSmallerIsBetter", S=builds)
    rows = [("a", 1.1, "ms"), ("b", 0.0012, "s"), ("heap", 2500, "KB")]
    new = write(json.dumps(benches(rows)), "new.json")
    assert_allclose(levels(lined(new, history, **flags)), [[1e-3, 3e-4], [9e-4, float("nan")]])
    assert_allclose(levels(lined(new, history, metric=["size"], **flags)), [[2000]])


def test_names_label_the_series_of_a_table():
    new, history = (one.rename(columns={"workload": "name"}) for one in (build(), past()))
    assert_allclose(levels(lined(new, history)), PAST)


def test_luau_units_lose_the_digit_that_the_action_leaves(write):
    history = data_js(write, "benchmarkluau", S=[[("a", 9.5, "9ms")], [("a", 10.5, "ms")]])
    assert_allclose(levels(lined(table("workload ms", ("a", 3.5)), history)), [[9.5], [10.5]])
