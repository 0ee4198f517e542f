"""A label with a summary's word in it is a summary only if its scores say so."""

import pandas as pd
import pytest

import benchpost as bp

TASKS = {"arc": [61.5, 71.3], "gsm": [45.0, 52.2], "piqa": [80.2, 83.9]}
MEAN, OTHER = [62.2, 69.1], [55.1, 77.0]


def read(extra, at, wide):
    columns = [*TASKS.items()]
    columns[at:at] = extra.items()
    frame = pd.DataFrame({"model": ["small", "big"], **dict(columns)})
    scores = bp.read(frame if wide else frame.melt("model", var_name="task", value_name="score"))
    said = [(one.strength, one.claim) for one in scores._readings if one.subject == "summary"]
    return {*scores.frame["workload"]}, said


@pytest.mark.parametrize("wide", [True, False])
@pytest.mark.parametrize("at", [0, 1, 3])
@pytest.mark.parametrize(
    "label",
    [
        "Average perf. on 38 datasets",
        "Avg. (12 tasks)",
        "Mean accuracy over tasks",
        "MTEB average",
        "Overall ⬆️",
        "Mean accuracy",
        "Open LLM avg. score",
        "taskAvg",
        "mean_of_all",
    ],
)
def test_a_mean_of_the_others_is_left_out(label, at, wide):
    workloads, [(strength, claim)] = read({label: MEAN}, at, wide)
    assert (workloads, strength) == ({*TASKS}, "certain")
    assert claim.startswith(f'Left out "{label.removesuffix(" ⬆️")}')


@pytest.mark.parametrize("wide", [True, False])
@pytest.mark.parametrize("at", [0, 3])
@pytest.mark.parametrize("label", ["average_pool", "Mean Teacher", "moving average"])
def test_a_real_benchmark_is_kept_without_a_doubt(label, at, wide):
    assert read({label: OTHER}, at, wide) == ({*TASKS, label}, [])


@pytest.mark.parametrize("summary", ["Average", "MTEB average"])
def test_a_real_benchmark_counts_towards_the_summary(summary):
    workloads, _ = read({"moving average": OTHER, summary: [60.5, 71.1]}, 1, True)
    assert workloads == {*TASKS, "moving average"}


def test_two_summaries_do_not_hide_each_other():
    assert read({"Suite mean": MEAN, "Suite geomean": [60.5, 67.8]}, 0, True)[0] == {*TASKS}


def test_scores_that_are_all_alike_prove_nothing():
    frame = pd.DataFrame({"task": ["a", "avg_pool", "b", "c"], "score": [99, 100, 101, 100]})
    assert len(bp.read(frame.assign(method="m"))) == 4
