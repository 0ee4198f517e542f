import json
import math
import statistics

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import FILES, caveats, levels, load, machine, values
from tests.support import run

REPEATED = FILES / "google_repetitions.json"


def times(name):
    return [one["real_time"] for one in load(REPEATED.name)["benchmarks"] if one["name"] == name]


def report(*entries):
    fields = {"iterations": 1000, "cpu_time": 1.0, "time_unit": "ns"}
    return {"context": {"num_cpus": 2}, "benchmarks": [fields | entry for entry in entries]}


def test_repetitions_are_iterations_of_one_process_in_one_unit():
    scores = bp.read(REPEATED, unit="ns")
    assert levels(scores, "workload") == ["Sum/100", "Sum/1000", "Fill", "Broken"]
    assert levels(scores, "process") == ["1"]
    assert values(scores, "Sum/100") == pytest.approx(times("Sum/100"))
    assert values(scores, "Fill") == pytest.approx([1000 * time for time in times("Fill")])
    assert values(scores, "Broken") == pytest.approx([math.nan] * 3, nan_ok=True)


def test_aggregates_alone_give_the_mean_and_its_standard_error(dump):
    content = load(REPEATED.name)
    content["benchmarks"] = [e for e in content["benchmarks"] if e["run_type"] == "aggregate"]
    scores, raw = bp.read(dump(content), unit="ns"), times("Sum/100")
    assert values(scores, "Sum/100") == pytest.approx([statistics.mean(raw)])
    assert values(scores, "Sum/100", "se") == pytest.approx([statistics.stdev(raw) / 3**0.5])


def test_aggregates_combine_with_repetitions():
    frame = bp.read([REPEATED, FILES / "google_aggregates.json"]).frame
    assert list(frame[frame["workload"] == "Fill"]["se"].notna()) == [False] * 3 + [True]


def test_counters_are_metrics_and_benchmarks_without_one_are_named():
    scores = bp.read(REPEATED, metric="items_per_second")
    assert scores.better == "higher"
    assert "Fill" in caveats(scores)["metric-absent"]
    assert all(map(math.isnan, values(bp.read(REPEATED, metric="ratio"))))
    with pytest.raises(bp.InputError, match="Valid choices") as error:
        bp.read(REPEATED, metric="wall")
    assert "cpu_time" in str(error.value)
    assert "iterations" not in str(error.value)


def test_a_skipped_run_has_no_score_whatever_its_time(dump):
    content = report({"name": "A", "real_time": 5}, {"name": "B", "real_time": 3, "skipped": True})
    assert values(bp.read(dump(content))) == pytest.approx([5, math.nan], nan_ok=True)


def test_old_versions_mark_aggregates_only_by_name(dump):
    found = [
        ("A", 1),
        ("A", 3),
        ("A_mean", 2),
        ("A_stddev", 1.4),
        ("A_RMS", 0),
        ("rolling_mean", 9),
    ]
    scores = bp.read(dump(report(*({"name": name, "real_time": time} for name, time in found))))
    assert values(scores) == [1, 3, 9]
    assert levels(scores, "workload") == ["A", "rolling_mean"]


def test_two_benchmarks_of_one_name_stay_apart(dump):
    content = report(*({"name": "A", "family_index": at, "real_time": 5} for at in (0, 1)))
    assert levels(bp.read(dump(content)), "workload") == ["A", "A #2"]


def test_appended_reports_are_separate_processes(write):
    text = "\n".join(json.dumps(report({"name": "A", "real_time": time})) for time in (5, 6, 7))
    assert levels(bp.read(write(text)), "process") == ["1", "2", "3"]


def test_the_machine_is_its_cores_and_caches(dump):
    content = load(REPEATED.name)
    content["context"] |= {"host_name": "runner-4", "mhz_per_cpu": 3244}
    for cache in content["context"]["caches"]:
        cache["size"] = cache["size"] // 1024 * 1000
    assert machine(dump(content)) == machine(REPEATED) == "2 CPUs, L1d 32K, L1i 32K, L2 1M, L3 32M"


@pytest.mark.parametrize("folder", ["windows-i5", "linux-amd-r5"])
def test_libraries_are_compared_only_on_one_machine(shared, folder):
    names = "linux-amd-r5/entt.json", f"{folder}/flecs.json"
    files = [shared(f"native/google-benchmark/{name}") for name in names]
    compared = run("compare", *files, "--engine", "analytic", "--json").json
    gated = run("gate", *files, "--margin", "5%", "--json").json
    apart = folder == "windows-i5"
    assert (compared["local"] is None, gated["verdict"] == "not-identified") == (apart, apart)
    assert compared["status"] == "not-identified"
