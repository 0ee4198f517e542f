"""Histories as tables, folders and other tools' files. What is written here is constructed."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchpost as bp
from benchpost.api.histories import read_history

NAN = np.nan


def read(data, **options):
    return read_history(data, options)


def levels(history):
    return np.exp(history.values)


def codes(history):
    return [caveat.code for caveat in history.caveats]


def table(header, *rows):
    return pd.DataFrame(rows, columns=header.split())


@pytest.mark.parametrize("name", ["django_same_job", "fibonacci", "metpy", "msal", "pyo3"])
def test_real_tables_agree_with_a_pivot(shared, name):
    path = shared(f"data/histories/{name}.csv")
    frame, history = pd.read_csv(path), read(path)
    frame = frame[frame["method"] == "head"] if "method" in frame else frame
    logs = np.log(frame["score"].where(frame["score"] > 0))
    pivot = logs.groupby([frame["build"].astype(str), frame["workload"]]).mean().unstack()
    pivot = pivot.reindex(index=history.builds, columns=history.labels["workload"])
    assert_allclose(history.values[-1], pivot)
    assert history.better == ("higher" if name in ("fibonacci", "msal") else "lower")


def test_dates_order_the_builds_and_failures_leave_gaps(write):
    text = """commit,date,benchmark,time
    1e3,2024-01-02T01:00:00+05:00,a,2 s
    007,2024-01-01T23:00:00Z,a,2000 ms
    007,2024-01-01T23:00:00Z,b,OOM
    c,2023-12-31,a,0 s
    c,2023-12-31,b,3 s
    """
    history = read(write(text))
    assert history.builds == history.commits == ["c", "1e3", "007"]
    assert_allclose(levels(history), [[[NAN, 3], [2, NAN], [2, NAN]]])
    assert {"failed-runs", "skipped-runs", "units-converted"} == {*codes(history)}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("head base head base", [[2, 8], [1, 4]]),
        ("c1 c2 c3 c2", [[1, 8], [2, 4]]),
        ("v1 v1 v2 v2", [[2**0.5, 32**0.5]]),
    ],
)
def test_sides(names, expected):
    frame = pd.DataFrame({"build": [1, 1, 2, 2], "method": names.split(), "ms": [1, 2, 4, 8]})
    assert_allclose(levels(read(frame))[..., 0], expected)


def test_named_machines_split_a_series_and_throwaway_names_do_not():
    named = table("build host ms", (1, "x", 1), (2, "y", 2), (3, "x", 3))
    assert_allclose(levels(read(named)), [[[1, NAN], [NAN, 2], [3, NAN]]])
    runners = table("build host ms", *((n, f"fv-az{n % 9}", 1) for n in range(10)))
    assert (read(runners).values.shape, codes(read(runners))) == ((1, 10, 1), ["hardware-changes"])
    both = table("build host ms", (1, "x", 1), (1, "y", 2), (2, "x", 3), (2, "y", 4))
    assert_allclose(levels(read(both)), [[[1, 2], [3, 4]]])


def test_a_column_that_parts_averaged_rows_is_named():
    frame = table("build size ms", *((b, n, n + b) for b in (1, 2, 3) for n in (10, 20)))
    assert codes(read(frame)) == ["rows-averaged"]
    assert read(frame, workload=["size"]).values.shape == (1, 3, 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("workload,ms\na,1\n", "no column `build`"),
        ("build,ms\n1,1\n,2\n", "line 3: the build is blank"),
        ("build,date,ms\n1,01/02/2024,1\n", "line 2: the date"),
        ("build,points\n1,1\n", "--better"),
        ("build,method,ms\n1,a,1\n1,b,1\n1,c,1\n", "Choose two"),
        ("build,gap\n1,1\n", "ready gaps"),
        ('window.BENCHMARK_DATA = {"entries": {"a": [', "cut short"),
    ],
)
def test_bad_histories_are_explained(write, text, words):
    with pytest.raises(bp.InputError, match=words):
        read(write(text))


def test_files_are_builds_in_natural_order(write, tmp_path):
    for number in (10, 9, 2):
        write(f"workload,ms\na,{number}\n", f"flat/run{number}.csv")
        write(f"workload,ms\na,{number}\n", f"deep/{number}/old.csv")
        write("workload,ms\na,1\n", f"deep/{number}/new.csv")
    assert read(tmp_path / "flat").builds == ["run2", "run9", "run10"]
    assert_allclose(levels(read(tmp_path / "deep"))[..., 0], [[2, 9, 10], [1, 1, 1]])


def pytest_file(seconds, date="2024-01-01T00:00:00"):
    entry = {"fullname": "t.py::a", "stats": {"mean": seconds, "stddev": 0.001, "rounds": 9}}
    return json.dumps({"machine_info": {}, "benchmarks": [entry], "datetime": date})


def test_files_own_dates_beat_their_names(write, tmp_path):
    write(pytest_file(1, "2024-02-01T00:00:00"), "a.json")
    write(pytest_file(2, "2024-01-01T00:00:00"), "b.json")
    assert read(tmp_path).builds == ["b", "a"]


def asv(write, commit, results, environment="py3", version=2):
    document = {
        "commit_hash": commit,
        "date": 1000 * int(commit, 16),
        "env_name": environment,
        "params": {"machine": "m"},
        "result_columns": ["result", "params", "version"],
        "results": results,
        "version": version,
    }
    return write(json.dumps(document), f"results/m/{commit}-{environment}.json")


def test_asv_parameters_failures_and_versions(write, tmp_path):
    params = [["1", "2"], ["'x'", "'y'"]]
    asv(write, "a", {"s.time_a": {"result": [1, 2, None, NAN], "params": params}}, version=1)
    asv(write, "b", {"s.time_b": [[5], [], "old"], "s.peakmem_c": [[9], []]})
    asv(write, "c", {"s.time_b": [[6], [], "new"], "s.time_a": [None, [["1"], ["'x'"]]]})
    history = read(tmp_path / "results")
    names = ["a(1, 'x')", "a(1, 'y')", "a(2, 'x')", "b", "b [version old]"]
    assert history.labels["workload"].tolist() == [f"s.time_{name}" for name in names]
    expected = [[1, 2, NAN, NAN, NAN], [NAN, NAN, NAN, NAN, 5], [NAN, NAN, NAN, 6, NAN]]
    assert_allclose(levels(history)[0], expected)
    assert {*codes(history)} == {"benchmark-changed", "failed-runs", "metric-absent", "no-scores"}
    assert_allclose(levels(read(tmp_path / "results", metric=["peak_memory"])), [[[9]]])


def test_asv_environments_are_series_and_a_file_is_a_side(write, tmp_path):
    files = [asv(write, "a", {"time_a": [[s]]}, name) for s, name in ((1, "py3"), (2, "pypy"))]
    assert read(tmp_path / "results").labels["hardware"].tolist() == ["m/py3", "m/pypy"]
    assert bp.gate(files, margin="5%")["verdict"] == "regression"
    asv(write, "b", {}, version=3)
    with pytest.raises(bp.InputError, match="format 3"):
        read(tmp_path / "results")


def test_real_asv_results(shared):
    history = read(shared("native/asv"))
    at = history.labels["workload"].str.endswith("time_multi_value_dict").argmax()
    assert history.values.shape == (1, 6, 66)
    assert_allclose(levels(history)[0, history.builds.index("504d1f12cd58"), at], 0.2363036105)


def test_real_data_js(shared):
    path = shared("native/github-action-benchmark/data.js")
    rust = read(path, where=["suite=Rust Benchmark"])
    assert_allclose(levels(rust)[0, 0], [148.75, 18806.94])
    assert read(path, where=["suite=JMH Benchmark"]).better == "higher"
    assert read(path.parent).values.shape == (1, 25, 23)


def data_js(write, tool, benches, builds=1):
    benches = [dict(zip(("name", "value", "unit"), one, strict=True)) for one in benches]
    entries = [
        {"commit": {"id": "c"}, "date": 1000 * n, "tool": tool, "benches": benches}
        for n in range(builds)
    ]
    return write("window.BENCHMARK_DATA = " + json.dumps({"entries": {"S": entries}}), "data.js")


@pytest.mark.parametrize(
    ("tool", "benches", "name", "better"),
    [
        ("go", [("BenchmarkA/n=1 (x/y)", 2, "ns/op\t 8 B/op")], "A/n=1", "lower"),
        ("jmh", [('p.A.b ( {"n":"1","k":"x"} )', 2, "ops/s")], "p.A.b/k=x/n=1", "higher"),
        ("googlecpp", [("A_mean", 2, "ns/iter"), ("A_stddev", 1, "ns/iter")], "A", "lower"),
        ("customBiggerIsBetter", [("uptime", 2, "s")], "uptime", "higher"),
    ],
)
def test_data_js_names_workloads_as_the_tools_readers_do(write, tool, benches, name, better):
    history = read(data_js(write, tool, benches, builds=2))
    assert (history.labels["workload"].tolist(), history.better) == ([name], better)
    assert history.builds == ["c", "c #2"]
    assert_allclose(levels(history), [[[2], [2]]])


def test_a_pytest_file_is_gated_against_the_rates_in_data_js(write):
    past = data_js(write, "pytest", [("t.py::a", 4, "iter/sec")], builds=3)
    report = bp.gate(write(pytest_file(0.5), "new.json"), history=past, margin="5%")
    assert not report["passed"]
