import math

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import FILES, caveats, levels, load, machine, values
from tests.support import analytic, codes, run

COMMANDS, SCAN = FILES / "hyperfine_commands.json", FILES / "hyperfine_scan.json"


def export(*results):
    return {"results": [{"command": name, "mean": 1, "times": times} for name, times in results]}


def test_the_commands_of_one_file_are_its_methods_and_each_run_is_a_process():
    scores = bp.read(COMMANDS)
    assert scores.methods == ("sleep 0.01", "sleep 0.02")
    assert values(scores) == [
        t for result in load(COMMANDS.name)["results"] for t in result["times"]
    ]
    assert values(scores, column="process") == list("12341234")
    assert "hardware" not in scores.frame


def test_files_of_the_same_commands_are_the_methods(dump):
    scores = bp.read([dump(load(COMMANDS.name), name) for name in ("old.json", "new.json")])
    assert scores.methods == ("old", "new")
    assert levels(scores, "workload") == ["sleep 0.01", "sleep 0.02"]


def test_commands_can_be_the_methods_across_repeated_files(dump):
    again = load(COMMANDS.name)
    for result in again["results"]:
        result["times"] = [1.01 * time for time in result["times"]]
    files = [dump(load(COMMANDS.name), "run1.json"), dump(again, "run2.json")]
    scores = bp.read(files, method="command")
    assert scores.methods == ("sleep 0.01", "sleep 0.02")
    assert len(levels(scores, "process")) == 8


def test_a_copied_file_counts_once(dump):
    files = [dump(load(COMMANDS.name), f"run{at}.json") for at in (1, 2)]
    scores = bp.read(files, method="command")
    assert values(scores) == [t for one in load(COMMANDS.name)["results"] for t in one["times"]]
    assert "duplicate-rows" in caveats(scores)


def test_a_scan_of_two_commands_has_its_parameters_for_workloads():
    scores = bp.read(SCAN, method="command")
    assert scores.methods == ("sleep 0.0{t}", "sleep 0.0{t}5")
    rows = scores.frame.query("method == 'sleep 0.0{t}' and workload == 't=2'")
    assert list(rows["score"]) == load(SCAN.name)["results"][2]["times"]
    assert len(bp.read(SCAN).methods) == 4


def test_equal_commands_stay_apart(dump):
    content = export(("make", [1, 2]), ("make", [3, 4]))
    assert bp.read(dump(content)).methods == ("make", "make #2")
    for result, cache in zip(content["results"], ("cold", "warm"), strict=True):
        result["parameters"] = {"cache": cache}
    assert bp.read(dump(content)).methods == ("make (cache=cold)", "make (cache=warm)")


def test_a_run_with_a_non_zero_exit_code_failed():
    path = FILES / "hyperfine_failing.json"
    assert list(map(math.isnan, values(bp.read(path))[4:])) == [False, True, False, True]
    assert "failed-runs" in codes(analytic(path))


def test_times_lost_in_the_start_of_the_shell_get_a_caveat(dump):
    assert "-N" in caveats(bp.read(dump(export(("true", [0.0, 0.0002])))))["below-resolution"]


def test_version_2_gives_names_more_metrics_and_the_platform():
    path = FILES / "hyperfine_version_2.json"
    scores = bp.read(path)
    assert (scores.methods, machine(path)) == (("old", "new"), "linux/arm64")
    assert values(scores) == pytest.approx([0.5, 0.52, 0.25, 0.26, math.nan], nan_ok=True)
    memory = bp.read(path, metric="memory_peak_resident", unit="KiB")
    assert (values(memory)[:4], memory.better) == ([4, 4, 8, 8], "lower")


def test_the_ratio_is_that_of_the_means_in_the_file(shared):
    report = run("gate", shared("native/hyperfine/two.json"), "--margin", "5%", "--json").json
    assert report["verdict"] == "regression"
    assert math.exp(report["gap"]["mean"]) == pytest.approx(0.208514 / 0.107534, rel=1e-3)
    assert "run-noise-assumed" not in codes(report)
