"""A crash is reported though no benchmark is missing, and a harmless file raises nothing."""

import json
from contextlib import suppress

import pytest

import benchpost as bp
from benchpost.basics.errors import Unchosen
from tests.reading.formats.timing.support import caveats, load

HEADER = "goos: linux\ngoarch: amd64\npkg: a/b\n"
END = "PASS\nok  \ta/b\t1.2s\n"
STOPPING = {"tool-failed", "run-unfinished", "samples-incomplete", "samples-invalidated"}
STOPPING |= {"lines-unread", "summary-differs"}


def runs(**counts):
    lines = (
        f"Benchmark{name}-2 \t 100\t {5 + at} ns/op\n"
        for name, n in counts.items()
        for at in range(n)
    )
    return HEADER + "".join(lines)


WHOLE = runs(A=4, B=4)


@pytest.mark.parametrize(
    "text",
    [
        WHOLE + "panic: runtime error: index out of range\n",
        WHOLE + "panic: test timed out after 10m0s\n",
        WHOLE + "fatal error: concurrent map writes\n",
        WHOLE + "BenchmarkB-2 \tsignal: killed\n",
        WHOLE + "SIGSEGV: segmentation violation\n",
        WHOLE + "*** Test killed with quit: ran too long (11m0s).\n",
        WHOLE + "exit status 2\n",
        WHOLE + "FAIL\n",
        WHOLE + "--- FAIL: BenchmarkB-2\n" + END,
        WHOLE + END + "FAIL\ta/c [build failed]\n",
        WHOLE + END + "FAIL    a/c    0.5s\n",
        WHOLE + "panic: boom\n" + WHOLE + END,
        WHOLE + END + runs(A=4),
        WHOLE + END + HEADER,
        WHOLE + "BenchmarkC\n",
        WHOLE + "BenchmarkC-2 \t",
        runs(A=4, B=2),
    ],
    ids=lambda text: text[-30:],
)
def test_go_shows_a_failure(write, text):
    assert "new.txt" in caveats(bp.read(write(text, "new.txt")))["tool-failed"]


@pytest.mark.parametrize(
    "text",
    [
        WHOLE,
        runs(A=2, B=2),
        WHOLE + WHOLE,
        runs(A=4, B=2) + END,
        WHOLE + "panic: recovered, and logged\nexit status 1\n" + END,
        WHOLE + "BenchmarkC\n--- SKIP: BenchmarkC\n" + END + "?   \ta/c\t[no test files]\n",
        WHOLE + "--- BENCH: BenchmarkB-2\n    b_test.go:9: was 7 ns/op\n" + END,
        "Benchmarking 2 packages\n" + WHOLE + END,
    ],
    ids=lambda text: text[-30:],
)
def test_go_shows_none(write, text):
    files = [write(WHOLE + END, "old.txt"), write(text, "new.txt")]
    assert not STOPPING & {*caveats(bp.read(files))}


@pytest.mark.parametrize(("old", "new"), [(runs(A=6), runs(A=3)), (WHOLE, runs(A=4))])
def test_a_side_that_stops_short_of_one_that_passed_was_cut_off(write, old, new):
    files = [write(old + END, "old.txt"), write(new, "new.txt")]
    assert "new.txt stops after BenchmarkA-2" in caveats(bp.read(files))["tool-failed"]


@pytest.mark.parametrize(
    ("last", "failed"),
    [
        ([{"Action": "pass"}], False),
        ([{"Action": "fail"}], True),
        ([{"Action": "pass"}, {"Action": "build-fail", "ImportPath": "a/c"}], True),
        ([], True),
    ],
)
def test_go_events(write, last, failed):
    output = [{"Action": "output", "Output": line} for line in WHOLE.splitlines(keepends=True)]
    events = [{"Action": "start"}, *output, *last]
    text = "\n".join(json.dumps({"Time": "t", "Package": "a/b"} | one) for one in events)
    assert ("tool-failed" in caveats(bp.read(write(text, "events.json")))) == failed


@pytest.mark.parametrize(("code", "failed"), [(None, True), (137, True), (124, True), (1, False)])
def test_hyperfine_shows_a_killed_run(dump, code, failed):
    result = {"command": "a", "mean": 1, "times": [1, 2, 3], "exit_codes": [0, code, 0]}
    assert ("tool-failed" in caveats(bp.read(dump({"results": [result]})))) == failed


def test_jmh_shows_a_lost_fork(dump):
    entries = load("jmh_forks.json")
    entries[0]["primaryMetric"]["rawData"].pop()
    assert "fewer forks" in caveats(bp.read(dump(entries)))["tool-failed"]


def test_google_benchmark_shows_lost_repetitions(dump):
    entry = {"name": "A", "run_type": "iteration", "repetitions": 3, "real_time": 5, "cpu_time": 5}
    report = {"context": {"num_cpus": 2}, "benchmarks": [entry, entry]}
    assert "fewer repetitions of A" in caveats(bp.read(dump(report)))["tool-failed"]


@pytest.mark.parametrize(
    "pattern",
    ["go-bench/*.txt", "jmh/**/*.json", "google-benchmark/**/*.json", "hyperfine/*", "inspect"],
)
def test_no_real_file_shows_a_failure(shared, pattern):
    for path in shared("native").glob(pattern):
        # A file with several of JMH's modes needs a choice.
        with suppress(Unchosen):
            assert not STOPPING & {*caveats(bp.read(path))}, path
