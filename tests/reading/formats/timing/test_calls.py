"""A count of calls that the benchmark fixed is a setting, and one that was calibrated is not."""

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import load
from tests.support import caveat, codes


def asv(dump, side, number, seconds, declared=None):
    """Write a results folder, with a list of benchmarks if it `declared` a number."""
    if declared is not None:
        entry = {"name": "time_a", "type": "time", "number": declared, "sample_time": 0.01}
        dump({"version": 2, "time_a": entry}, f"{side}/benchmarks.json")
    dump({"machine": "box", "version": 1}, f"{side}/box/machine.json")
    result = {"commit_hash": side, "params": {"machine": "box"}, "version": 2}
    result["result_columns"] = ["result", "params", "stats_number"]
    result["results"] = {"time_a": [[seconds], [], [number]]}
    return dump(result, f"{side}/box/{side}-py3.json").parents[1]


def named(files):
    report = bp.gate(files, margin="10%", allow="setting-differs")
    return caveat(report, "setting-differs") if "setting-differs" in codes(report) else ""


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ((10, 0.0014, 10), (1, 0.005, 1), True),
        ((10, 0.001, 0), (9, 0.001, 9), True),
        ((10, 0.0014), (1, 0.005), True),
        ((1000, 1e-5, 0), (1, 3e-5, 0), True),
        ((10, 0.001, 10), (10, 0.004, 10), False),
        ((10, 0.001, 0), (2, 0.005, 0), False),
        ((10, 0.001), (1, 0.5), False),
        ((2, 0.0055), (1, 0.0056), False),
    ],
)
def test_asv(dump, old, new, differs):
    message = named([asv(dump, "old", *old), asv(dump, "new", *new)])
    assert message.startswith("calls_per_sample differs") == differs
    assert (f"{old[0]} for old, {new[0]} for new" in message) == differs


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [((10, 1e-3), (1, 8e-3), True), ((100, 1e-7), (11, 5e-7), False), ((3, 2e-6), (1, 1), False)],
)
def test_pytest_benchmark(dump, old, new, differs):
    def session(name, iterations, mean):
        report = load("pytest_summary.json")
        stats = {"iterations": iterations, "mean": mean, "stddev": mean / 50, "rounds": 20}
        return dump(report | {"benchmarks": [{"name": "a", "stats": stats}]}, name)

    message = named([session("old.json", *old), session("new.json", *new)])
    assert ("calls_per_sample" in message) == differs


@pytest.mark.parametrize(("loops", "seconds", "differs"), [(1, 2e-3, True), (16, 8e-3, False)])
def test_pyperf(dump, loops, seconds, differs):
    def suite(name, loops, seconds):
        runs = [{"values": [seconds * scale]} for scale in (1, 1.01, 0.99)]
        entry = {"metadata": {"name": "a", "loops": loops}, "runs": runs}
        return dump({"version": "1.0", "benchmarks": [entry]}, name)

    message = named([suite("old.json", 128, 1e-3), suite("new.json", loops, seconds)])
    assert ("calls_per_sample" in message) == differs


def test_asv_folders_are_read_without_their_descriptions(dump, tmp_path):
    old, new = asv(dump, "old", 10, 0.001, 0), asv(dump, "new", 5, 0.002, 0)
    expanded = sorted(map(str, tmp_path.glob("*/box/*.json")), reverse=True)
    for data in ([old, new], [old / "box", new / "box"], expanded):
        report = bp.gate(data, margin="10%")
        assert (report["verdict"], "files-passed-over" in codes(report)) == ("regression", False)
    with pytest.raises(bp.InputError, match="only describes asv's"):
        bp.read(old / "benchmarks.json")


def test_asvs_environments_and_site_are_not_searched(dump, tmp_path):
    asv(dump, "results", 10, 0.001, 0)
    for name in ("env/a/lib/data.csv", "html/index.json", "asv.conf.json"):
        dump({"a": 1}, name)
    assert len(bp.read(tmp_path)) == 1


@pytest.mark.parametrize(
    "pattern", ["asv/results/*/*-py3*.json", "pytest-benchmark/00*", "pyperf/mult*", "pyperf/py?.*"]
)
def test_real_counts_are_no_setting(shared, pattern):
    files = sorted(shared("native").glob(pattern))
    assert "calls_per_sample" not in bp.read(dict(enumerate(files, 1)))._others
