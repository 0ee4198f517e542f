import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import benchpost as bp
from tests.support import caveat, codes, prose, two


def suite(slow, runs=5, noise=0.005, name="seconds", seed=0):
    """Return constructed times, where B takes `slow[w]` times as long on workload w."""
    rng = np.random.default_rng(seed)
    side, w, run = np.indices((2, len(slow), runs)).reshape(3, -1)
    times = (w + 1) * np.take(slow, w) ** side * np.exp(rng.normal(0, noise, len(w)))
    names = {"method": np.array(["A", "B"])[side], "workload": [f"w{n}" for n in w]}
    return pd.DataFrame({**names, "replicate": run, name: times})


def test_a_clear_slowdown_is_a_regression_by_welchs_interval():
    a, b = [100, 101, 99], [120, 121, 119]
    report = bp.gate(two(a, b, score="seconds"), margin="5%")
    welch = stats.ttest_ind(np.log(b), np.log(a), equal_var=False).confidence_interval()
    assert (report["verdict"], report["n"]) == ("regression", 3)
    assert (report["gap"]["lower"], report["gap"]["upper"]) == pytest.approx(tuple(welch))


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("name", ["seconds", "score"])
def test_one_doubled_timing_among_fifty_is_named(runs, name):
    frame = suite([1] * 17 + [2] + [1] * 32, runs, name=name)
    report = bp.gate(frame, margin="5%", better="lower")
    blocked = [one["name"] for one in report["workloads"] if one["verdict"] == "regression"]
    assert (report["verdict"], blocked) == ("regression", ["w17"])
    assert "On w17" in prose(report)


def test_the_same_slowdown_hides_in_the_overall_mean():
    report = bp.gate(suite([2] + [1] * 49), margin="5%", per="overall")
    assert report["verdict"] == "pass"
    assert report["gap"]["mean"] == pytest.approx(math.log(2) / 50, abs=0.002)
    assert "w0" in caveat(report, "hidden-regression")


def test_fifty_workloads_right_on_the_margin_are_rarely_blocked():
    verdicts = [
        bp.gate(suite([1.05] * 50, noise=0.02, seed=seed), margin="5%")["verdict"]
        for seed in range(40)
    ]
    # Without the correction, seven in ten would be.
    assert verdicts.count("regression") <= 4


@pytest.mark.parametrize(
    ("name", "margin", "expected"),
    [
        ("seconds", "5%", math.log(1.05)),
        ("throughput", "5%", -math.log(0.95)),
        ("seconds", 10, math.log(110 / 100)),
        ("accuracy", "5%", 5),
    ],
)
def test_a_margin_is_a_drop_from_the_baseline(name, margin, expected):
    report = bp.gate(two([99.9, 100.1], [100, 100.1], score=name), margin=margin)
    assert report["margin"] == pytest.approx(expected, rel=1e-4)


def test_a_bare_margin_that_dwarfs_the_times_is_questioned():
    times = two([3.9, 4.1], [8, 8.1], score="ms")
    with pytest.raises(bp.InputError, match="write it like 5%"):
        bp.gate(times, margin=5)
    assert "5%" in caveat(bp.gate(times, margin=5, allow="margin-large"), "margin-large")
    with pytest.raises(bp.InputError, match="write it like 5%"):
        bp.gate(times, margin=50)


def test_the_runs_needed_are_those_that_would_show_the_likely_regression():
    times = two([100, 130, 75] * 2, [200, 150, 290, 101, 131, 76], score="ms")
    report = bp.gate(times.assign(workload=[*"aaabbb"] * 2), margin="5%")
    assert report["needed"] == report["workloads"][0]["needed"]
    assert report["needed"]["outcome"] == "regression"


def test_one_process_each_does_not_prove_a_small_change():
    jitter = np.linspace(-0.5, 0.5, 100)
    frame = two(100 + jitter, 103 + jitter, score="seconds", process=1)
    report = bp.gate(frame, margin="1%")
    assert (report["verdict"], report["needed"]["unit"]) == ("inconclusive", "run")
    assert "run-noise-assumed" in codes(report)
    assert bp.gate(frame, margin="1%", run_noise=0)["verdict"] == "regression"


def test_single_runs_that_scatter_widely_are_not_taken_at_two_per_cent():
    report = bp.gate(suite([1] * 50, runs=1, noise=0.1), margin="5%")
    assert report["verdict"] == "inconclusive"
    assert "scatter of 50 cells" in caveat(report, "run-noise-assumed")


def test_a_run_that_is_slow_throughout_widens_the_overall_interval():
    frame = suite([1] * 50, runs=3)
    frame["seconds"] *= np.where(frame["replicate"] == 0, 1.1, 1)
    assert bp.gate(frame, margin="5%", per="overall")["verdict"] == "inconclusive"


def test_methods_on_different_machines_are_not_identified():
    frame = suite([1, 1])
    frame["hardware"] = frame["method"].map({"A": "m1", "B": "m2"})
    report = bp.gate(frame, margin="5%", inconclusive="pass")
    assert (report["verdict"], report["passed"]) == ("not-identified", False)


def test_a_workload_that_the_candidate_lost_needs_a_choice():
    frame = suite([1, 1, 1]).query("not (method == 'B' and workload == 'w1')")
    with pytest.raises(bp.InputError, match=r"1 workload \(w1\)"):
        bp.gate(frame, margin="5%")
    assert bp.gate(frame, margin="5%", unmatched="drop")["verdict"] == "pass"
    for per in ("workload", "overall"):
        report = bp.gate(frame, margin="5%", unmatched="worst", per=per)
        assert report["verdict"] == "regression"
        assert "did not run on w1" in prose(report)


def test_a_new_workload_is_only_reported():
    report = bp.gate(suite([1, 1]).query("not (method == 'A' and workload == 'w1')"), margin="5%")
    assert report["verdict"] == "pass"
    assert "w1" in caveat(report, "unpaired-cells")


@pytest.mark.parametrize(
    ("before", "after", "verdict"), [(0, 0, "pass"), (5, 5, "pass"), (5, 6, "regression")]
)
def test_exact_counts_are_gated(before, after, verdict):
    frame = two([before] * 3, [after] * 3, score="allocations")
    assert bp.gate(frame, margin="5%")["verdict"] == verdict


def test_a_table_of_task_accuracies_is_gated_on_its_mean():
    report = bp.gate(two([0.8, 0.7, 0.6], [0.8, 0.6, 0.6], "workload", "accuracy"), margin=0.05)
    assert (report["per"], report["unit"], report["n"]) == ("overall", "workload", 3)
