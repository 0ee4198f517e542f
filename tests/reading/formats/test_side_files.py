import json

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import caveats

RESULT = json.dumps({"results": [{"command": "a", "mean": 1, "times": [1, 1.1, 0.9]}]})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("about.json", '{"commit": "abc", "flags": ["-O2"]}'),
        ("config.json", '{"a": 1, // a comment\n}'),
        ("stderr.txt", ""),
        ("console.txt", "[1/2] Benchmark 1: a\n  Time (mean): 1 s\n"),
        ("run1.csv", "command,mean\na,1\n"),
        ("environment.csv", "key,value\nos,linux\n"),
    ],
)
def test_a_file_beside_a_tools_results_is_passed_over_by_name(write, name, content):
    write(content, f"runs/{name}")
    scores = bp.read(write(RESULT, "runs/run1.json").parent)
    assert len(scores) == 3
    assert name in caveats(scores)["files-passed-over"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("other.json", ""),
        ("other.json", RESULT[:-9]),
        ("run2.json", '{"error": "timeout"}'),
        ("times.csv", "method,seconds\na,1\n"),
        ("go.txt", "FAIL\ta/b [build failed]\n"),
    ],
)
def test_what_may_be_a_result_is_never_passed_over(write, name, content):
    write(content, f"runs/{name}")
    with pytest.raises(bp.InputError, match=name):
        bp.read(write(RESULT, "runs/run1.json").parent)
