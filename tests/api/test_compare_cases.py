"""Small inputs that trip other tools. A is the baseline and B the candidate."""

import math

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.support import REFERENCE, analytic, caveat, codes, grid, prose, two


def test_a_workload_without_spread_gives_a_finite_answer_and_is_named():
    gaps = pd.DataFrame({"workload": ["w1"] * 3 + ["w2"] * 3, "gap": [0, 0, 0, 0.01, 0.02, 0.03]})
    report = analytic(gaps)
    assert 0 < report["algorithm"]["sd"] < 1
    assert "w1" in caveat(report, "zero-spread")


@pytest.mark.parametrize("gap", [0, 0.25])
def test_equal_gaps_are_not_certainty(gap):
    report = analytic(two([1, 2, 3], np.add([1, 2, 3], gap), "workload"))
    assert report["algorithm"]["lower"] < gap < report["algorithm"]["upper"]
    assert "zero-spread" in codes(report)


def test_a_small_sure_gap_is_equivalent_everywhere_in_the_report():
    spread = np.linspace(-1, 1, 9)
    gaps = pd.DataFrame({"workload": range(9), "gap": 0.01 + 0.01 * spread / spread.std(ddof=1)})
    report = analytic(gaps, equivalence=1, better="higher")
    assert report["verdict"] == "equivalent"
    assert "Equivalent." in prose(report)
    assert "equivalent >99.9%" in prose(report)
    assert analytic(gaps, better="higher")["verdict"] != "equivalent"


def test_the_better_method_is_named_whichever_is_the_baseline():
    frame = two([0.90, 0.91, 0.92], [0.10, 0.12, 0.11], score="accuracy")
    assert analytic(frame, baseline="A")["verdict"] == "worse"
    assert analytic(frame, baseline="B")["verdict"] == "better"
    assert "Better. A is 0.800 higher than B" in prose(analytic(frame, baseline="B"))


def test_a_blank_cell_is_named():
    report = analytic(two([1, 2, 3, 4], [2, 4, None, 7], "workload"))
    assert report["cells"] == 3
    assert "w3" in caveat(report, "unpaired-cells")


def test_an_item_scored_for_one_method_is_named():
    assert "i3" in caveat(analytic(two([1, 0, 1], [1, 1], "item")), "unmatched-items")


def test_times_are_compared_as_ratios():
    frame = two([2, 8], [1, 4], "workload", "seconds")
    assert math.exp(analytic(frame)["headline"]["mean"]) == pytest.approx(0.5)
    assert "B is 2.00× faster" in prose(analytic(frame))
    assert "A is 2.00× slower" in prose(analytic(frame, baseline="B"))


def test_a_time_of_zero_is_a_skipped_run():
    report = analytic(two([2, 8, 5], [1, 4, 0], "workload", "seconds"))
    assert math.exp(report["headline"]["mean"]) == pytest.approx(0.5)
    assert "1 of B" in caveat(report, "skipped-runs")


def test_a_count_of_zero_is_real_and_compared_as_a_difference():
    report = analytic(two([2, 8, 5], [1, 4, 0], "workload", "allocations"))
    assert (report["scale"], report["cells"]) == ("difference", 3)
    assert report["headline"]["mean"] == pytest.approx(-10 / 3)


@pytest.mark.parametrize("frame", [two(["2 s"], ["500 ms"]), two([2], [500], unit=["s", "ms"])])
def test_units_are_converted(frame):
    assert math.exp(analytic(frame)["headline"]["mean"]) == pytest.approx(0.25)


def test_seconds_against_bytes_is_an_error():
    with pytest.raises(bp.InputError, match="cannot compare"):
        analytic(two([2], [500], unit=["s", "bytes"]))


def test_methods_that_never_share_hardware_are_not_identified():
    frame = two([2, 8, 4], [1, 3, 2], "workload", "seconds", hardware=["m1"] * 3 + ["m2"] * 3)
    report = analytic(frame)
    assert (report["status"], report["verdict"]) == ("not-identified", "not-identified")
    assert report["design"]["aliased_with"] == ["hardware"]
    assert report["local"] is None
    assert "Run A on m2, or B on m1" in caveat(report, "confounded-hardware")


def test_iterations_of_one_process_do_not_prove_a_small_change():
    jitter = np.linspace(-0.5, 0.5, 100)
    report = analytic(two(100 + jitter, 103 + jitter, score="seconds", process=1))
    assert report["verdict"] == report["headline_verdict"] == "inconclusive"
    assert "interleaved" in caveat(report, "run-noise-assumed")


def test_clusters_count_as_the_sample():
    clusters = np.repeat([1, 0, 1, 0], 5)
    frame = two(0 * clusters, clusters, "item", workload=np.tile(np.repeat(range(4), 5), 2))
    # Treating the twenty items as independent gives 0.115.
    assert analytic(frame)["algorithm"]["sd"] >= 0.289


def test_a_missing_cluster_is_an_error():
    with pytest.raises(bp.InputError, match="the workload is blank"):
        analytic(two([1, 0], [1, 1], "item", workload=["a", None, "a", "b"]))


def test_one_gap_cannot_separate_three_effects():
    first = pd.read_csv(REFERENCE / "phase_transition.csv").head(1)
    report = analytic(first, model="linear-gaussian")
    assert "1 of 3" in prose(report)
    assert "the prior drives the answer" in prose(report)


def test_one_machine_leads_with_the_answer_for_that_machine():
    report = analytic(grid(20, 1, 3, gap=-0.5))
    assert (report["status"], report["scope"]) == ("not-identified", "this-hardware")
    assert report["local_verdict"] == "better"
    assert prose(report).index("On m0: better.") < prose(report).index("Other hardware is unknown")


def test_deepspeed_never_shared_hardware_with_vllm(shared):
    path = shared("data/llm_inference_bench.csv")
    report = analytic(path, baseline="vLLM", candidate="Deepspeed", better="higher")
    assert (report["verdict"], report["design"]["aliased_with"]) == ("not-identified", ["hardware"])
    assert "Run vLLM on Habana Gaudi2" in caveat(report, "confounded-hardware")


def test_two_torch_versions_on_one_gpu_get_a_local_answer(shared):
    path, names = shared("data/timm_versions_rtx3090.csv"), ["torch2.1.0-nchw", "torch2.1.0-nhwc"]
    report = analytic(
        path, baseline=names[0], candidate=names[1], scale="log-ratio", better="higher"
    )
    logs = np.log(pd.read_csv(path).pivot_table("score", "workload", "method")[names].dropna())
    gaps = logs[names[1]] - logs[names[0]]
    assert (report["status"], report["scope"]) == ("not-identified", "this-hardware")
    assert report["local"]["mean"] == pytest.approx(gaps.mean(), abs=0.05 * gaps.sem())
    assert report["local"]["sd"] == pytest.approx(gaps.sem(), rel=0.02)
    assert "On rtx3090:" in str(report).splitlines()[2]
