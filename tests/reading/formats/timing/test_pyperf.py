import math

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import FILES, levels, load, machine, values
from tests.support import analytic, codes


def test_runs_are_processes_without_their_warm_ups_or_calibration():
    calibration, *runs = load("pyperf_suite.json")["benchmarks"][0]["runs"]
    scores = bp.read(FILES / "pyperf_suite.json")
    assert "values" not in calibration
    assert values(scores, "sum100") == [value for run in runs for value in run["values"]]
    assert values(scores, "sum100", "process") == list("112233")
    assert scores.better == "lower"


def test_memory_is_not_compared_with_time():
    assert values(bp.read(FILES / "pyperf_memory.json", unit="bytes")) == [216707, 216528]
    with pytest.raises(bp.InputError, match=r'measures "time", but .* measures "memory"'):
        bp.read([FILES / "pyperf_suite.json", FILES / "pyperf_memory.json"])


def test_a_suite_of_two_units_asks_for_a_metric_and_a_count_has_no_direction(dump):
    suite = load("pyperf_suite.json")
    suite["benchmarks"][1]["metadata"]["unit"] = "integer"
    with pytest.raises(bp.InputError, match='"count" and "time"'):
        bp.read(dump(suite))
    counts = bp.read(dump(suite), metric="count")
    assert (levels(counts, "workload"), counts.better) == (["sum1000"], None)


def test_a_benchmark_that_was_only_calibrated_is_a_failed_run(dump):
    suite = load("pyperf_suite.json")
    del suite["benchmarks"][0]["runs"][1:]
    assert values(bp.read(dump(suite)), "sum100") == pytest.approx([math.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"hostname": "runner-7", "cpu_freq": "0-1=3100 MHz"}, True),
        ({"platform": "Linux-5.8.12-200.fc32.x86_64-x86_64-with-fedora-32-Thirty_Two"}, True),
        ({"platform": "Linux-6.1.0-aarch64-with-glibc2.36"}, False),
        ({"platform": "macOS-14.1-x86_64-i386-64bit"}, False),
        ({"cpu_model_name": "AMD EPYC 7763 64-Core Processor"}, False),
        ({"cpu_count": 4}, False),
    ],
)
def test_only_what_describes_the_machine_tells_machines_apart(dump, change, same):
    suite = load("pyperf_suite.json")
    suite["metadata"] |= change
    assert (machine(dump(suite)) == "AMD EPYC, 2 CPUs, linux/x86_64") == same


@pytest.mark.parametrize(("version", "ratio"), [("py37", 1.22), ("py38", 1 / 1.09)])
def test_the_geometric_mean_is_the_one_that_pyperf_prints(shared, version, ratio):
    report = analytic([shared(f"native/pyperf/mult_list_{v}.json") for v in ("py36", version)])
    assert math.exp(report["headline"]["mean"]) == pytest.approx(ratio, abs=0.007)
    assert report["scope"] == "this-hardware"
    assert "run-noise-assumed" not in codes(report)


def test_gzipped_files_are_read(shared):
    scores = bp.read([shared("native/pyperf/py2.json.gz"), shared("native/pyperf/py3.json.gz")])
    assert (scores.methods, len(scores)) == (("py2", "py3"), 2 * 20 * 3)
