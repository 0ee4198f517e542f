"""What `show` says of constructed files, and what is refused or doubted once they are read."""

import json

import pytest

import benchpost as bp
from tests.support import analytic, caveat, codes, prose, run, two


def test_it_prints_roles_levels_direction_coverage_and_failures(write):
    path = write(
        "impl,benchmark,gpu,ms\nA,w1,t4,1\nA,w2,t4,OOM\nB,w1,t4,2\nB,w2,t4,3\nB,w1,a10,4\n"
    )
    shown = prose(run("show", path).out)
    for part in (
        "5 rows, 1 left out",
        "lower is better",
        "hardware = gpu",
        "t4 a10 A 1* - B 2 1",
        "line 3",
    ):
        assert part in shown


def test_a_lone_file_with_a_failed_run_needs_no_method(write):
    assert run("show", write("benchmark,ms\nw1,1\nw2,timeout\n"), "--json").json["failed"] == 1


def test_a_method_that_fails_more_often_is_said_to_be_flattered():
    report = analytic(two([1, 2, 3, 4], [1, "OOM", 2, "OOM"], "workload", "ms"))
    assert "flatters B" in caveat(report, "uneven-failures")


def test_a_condition_need_hold_in_only_some_files(write):
    files = [write(f"method,split,score\nA,{s},1\nB,{s},2\n", f"{s}.csv") for s in ("dev", "test")]
    assert len(bp.read(files, where="split=test")) == 2


def test_timing_files_without_a_machine_are_doubted_until_it_is_named(write):
    text = json.dumps({"results": [{"command": "a", "mean": 1, "times": [1, 1.1, 0.9]}]})
    files = [write(text, name) for name in ("old.json", "new.json")]
    assert "hardware-unrecorded" in codes(bp.gate(files, margin="5%"))
    assert "hardware-unrecorded" not in codes(bp.gate(files, margin="5%", hardware="ci"))


def test_one_accuracy_a_side_cannot_be_gated():
    with pytest.raises(bp.InputError, match="no measure of its noise"):
        bp.gate(two([0.7], [0.71], score="accuracy"), margin=0.05)
