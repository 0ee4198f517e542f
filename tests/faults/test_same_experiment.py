"""What looks like a gap between methods, and is a fault of the measurement. All is constructed."""

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.support import analytic, caveat, codes, command, two


def test_a_batch_size_is_undone_and_named():
    report = command("gate batch-1000.json batch-100.json --margin 5% --json").json
    assert report["verdict"] == "regression"
    assert "batch_size" in caveat(report, "setting-differs")


def test_the_shots_are_named_whatever_digits_the_models_have():
    report = analytic(["zero-shot.json", "five-shot.json"])
    assert "few_shot differs" in caveat(report, "setting-differs")


@pytest.mark.parametrize(
    ("methods", "values", "named"),
    [
        (["llama-3", "qwen-2"], [3, 2], True),
        (["small", "large"], ["a", "e"], True),
        (["v1-int8", "v1-fp16"], ["int8", "fp16"], False),
    ],
)
def test_only_a_setting_that_the_names_spell_out_goes_unmentioned(methods, values, named):
    table = two([1, 2], [2, 4], "workload", threads=np.repeat(values, 2))
    report = analytic(table.assign(method=np.repeat(methods, 2)))
    assert ("setting-differs" in codes(report)) == named


def test_a_machine_that_warms_up_is_no_regression():
    report = command("gate warming-up.json --margin 3% --json").json
    assert (report["verdict"], report["needed"]) == ("inconclusive", None)
    assert "drift" in codes(report)


def drifting(slope, factor=1.0, seed=0):
    times = 100 * np.exp(slope * np.arange(60) + np.random.default_rng(seed).normal(0, 0.004, 60))
    return two(times[:30], times[30:] * factor, score="ms")


def test_a_drift_is_allowed_for_in_tables_and_in_comparisons():
    assert bp.gate(drifting(0.003), margin="3%")["verdict"] == "inconclusive"
    report = analytic(drifting(0.003))
    assert (report["headline_verdict"], "drift" in codes(report)) == ("inconclusive", True)


def test_a_drift_neither_hides_a_regression_nor_excuses_a_large_one():
    assert bp.gate(drifting(-0.003, 1.1), margin="3%")["verdict"] == "inconclusive"
    assert bp.gate(drifting(0.003, 1.5), margin="3%")["verdict"] == "regression"


def test_running_in_turn_cancels_a_drift():
    report = bp.gate(drifting(0.001).assign(method=list("AB") * 30), margin="3%")
    assert (report["verdict"], "drift" in codes(report)) == ("pass", False)


def test_a_table_sorted_by_its_scores_does_not_drift():
    table = drifting(0, 1.01)
    ordered = bp.gate(table.sort_values(["method", "ms"]), margin="3%")
    assert ordered["gap"] == pytest.approx(bp.gate(table, margin="3%")["gap"])


def test_no_ratio_comes_from_the_runs_that_were_slow_enough_to_time():
    result = command("compare clipped-at-zero.json")
    assert (result.code, "too short to measure" in result.err) == (2, True)


@pytest.mark.parametrize("short", [[0, 0.01, 0, 0.01], [0, 0, 0, 1], [0, 0.002, 0.03, 0.011]])
def test_a_gate_stops_at_a_workload_that_is_too_short(short):
    names = ["a"] * 4 + ["b"] * 4
    table = two(
        [*short, 50, 51, 49, 50], [9, 8, 9, 7, 50, 49, 51, 50], score="ms", workload=names * 2
    )
    with pytest.raises(bp.InputError, match=r"(?s)too short to measure.*unmatched=.drop"):
        bp.gate(table, margin="5%")
    assert bp.gate(table, margin="5%", unmatched="drop")["verdict"] == "pass"


def test_a_zero_among_long_times_is_a_skipped_run():
    report = bp.gate(two([100, 0, 101, 99], [120, 121, 119], score="ms"), margin="5%")
    assert (report["verdict"], "skipped-runs" in codes(report)) == ("regression", True)


def test_repeated_rows_are_no_evidence():
    report = command("gate pasted-twice.csv --margin 2% --json").json
    assert (report["verdict"], report["n"]) == ("inconclusive", 1)


@pytest.mark.parametrize(
    ("once", "again"),
    [
        (two([100], [103], score="ms"), "A B A B"),
        (two([100.31, 101.52, 99.17], [103.12, 104.9, 102.2], score="ms"), "B"),
        (two([0.91, 0.93, 0.90], [0.88, 0.90, 0.87], score="accuracy", seed=[1, 2, 3] * 2), "A B"),
    ],
)
def test_pasting_rows_again_changes_nothing(once, again):
    pasted = pd.concat([once, *(once[once["method"] == name] for name in again.split())])
    report = bp.gate(pasted, margin="2%")
    assert report["gap"] == pytest.approx(bp.gate(once, margin="2%")["gap"])
    assert "duplicate-rows" in codes(report)


def test_a_tools_file_that_was_copied_counts_once(write):
    line = "goos: linux\nBenchmarkA-8 1000 {} ns/op\nPASS\n"
    for name, time in (("old", 100.31), ("new", 103.12)):
        for number in (1, 2, 3):
            write(line.format(time), f"{name}/run{number}.txt")
        write(line.format(time) * 2, f"{name}.txt")
    assert bp.gate(["old", "new"], margin="2%")["verdict"] == "inconclusive"
    assert bp.gate(["old.txt", "new.txt"], margin="2%")["verdict"] == "inconclusive"


def test_numbered_runs_that_agree_are_runs():
    assert bp.gate(two([100] * 3, [103] * 3, score="ms", run=[1, 2, 3] * 2), margin="2%")["n"] == 3


def test_passes_and_failures_are_never_copies():
    assert len(bp.read(two([1, 0] * 10, [1, 1, 1, 0] * 4, score="correct"))) == 36


def test_a_warm_up_that_each_method_repeats_does_not_excuse_a_regression():
    times = 100 * np.exp(-0.01 * np.arange(20) + np.random.default_rng(0).normal(0, 0.01, (2, 20)))
    assert (
        bp.gate(two(times[0], 1.3 * times[1], score="ms"), margin="5%")["verdict"] == "regression"
    )


def test_copies_with_a_new_date_are_copies():
    table = two([100.31] * 2, [103.12] * 2, score="ms", exported=["Monday", "Friday"] * 2)
    assert bp.gate(table, margin="2%")["verdict"] == "inconclusive"


def test_equal_coarse_times_let_a_harmless_change_through():
    assert bp.gate(two([120] * 5, [120] * 5, score="ms"), margin="2%")["verdict"] == "no-losses"
