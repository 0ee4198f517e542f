import pandas as pd
import pytest

import benchpost as bp
from tests.support import analytic, caveat, two


def test_synonyms_are_recognised_and_the_mapping_is_printed(write):
    path = write("algo,benchmark,gpu,latency\nA,w1,m,2\nB,w1,m,1\nA,w2,m,8\nB,w2,m,5\n")
    report = analytic(path)
    assert report["columns"] == {
        "method": ["algo"],
        "workload": ["benchmark"],
        "hardware": ["gpu"],
        "score": ["latency"],
    }
    assert "method = algo" in str(report)


def test_several_columns_make_one_workload():
    frame = two([1, 2, 3], [2, 3, 5], size=[1, 1, 2] * 2, dtype=list("aba") * 2)
    workloads = bp.read(frame, workload=["size", "dtype"]).frame["workload"]
    assert sorted(set(workloads)) == ["1 | a", "1 | b", "2 | a"]


def test_where_keeps_only_matching_rows():
    frame = two([1, 2], [3, 4], batch=[8, 16, 8, 16])
    assert list(bp.read(frame, where="batch=16").frame["score"]) == [2, 4]
    assert list(bp.read(frame, where={"batch": 8}).frame["score"]) == [1, 3]
    with pytest.raises(bp.InputError, match='Valid choices: "16" and "8"'):
        bp.read(frame, where="batch=32")


def test_two_files_without_a_method_column_are_baseline_then_candidate(write):
    first = write("workload,score\nw1,1\nw2,2\n", "zeta.csv")
    second = write("workload,score\nw1,2\nw2,4\n", "alpha.csv")
    report = analytic([first, second])
    assert (report["baseline"], report["candidate"]) == ("zeta", "alpha")
    assert report["headline"]["mean"] == pytest.approx(1.5)


def test_an_error_in_the_second_file_names_that_file(write):
    files = [write("score\n1\n2\n", "old.csv"), write("score\n1\nsoon\n", "new.csv")]
    with pytest.raises(bp.InputError, match=r"new\.csv, line 3"):
        bp.read(files)


def test_a_declared_failure_is_left_out_and_reported():
    report = analytic(two([1, 2, 3], [2, "gave up", 5], "workload"), missing="gave up")
    assert report["cells"] == 2
    assert "1 of B" in caveat(report, "failed-runs")


def test_two_possible_score_columns_are_not_guessed_between():
    with pytest.raises(bp.InputError, match='"x" and "y"'):
        bp.read(pd.DataFrame({"method": ["A", "B"], "x": [1, 2], "y": [3, 4]}))


def test_several_metrics_must_be_chosen_from():
    frame = two([1, 2], [3, 4], metric=["accuracy", "loss"] * 2)
    with pytest.raises(bp.InputError, match='"accuracy" and "loss"'):
        bp.read(frame)
    assert bp.read(frame, metric="loss").better == "lower"


@pytest.mark.parametrize(
    ("name", "better"),
    [
        ("latency_ms", "lower"),
        ("seconds", "lower"),
        ("tokens_per_second", "higher"),
        ("images/s", "higher"),
        ("errorRate", "lower"),
        ("accuracy", "higher"),
        ("time_saved", None),
        ("score", None),
    ],
)
def test_the_direction_comes_from_the_name_only_where_that_tells(name, better):
    assert bp.read(two([1], [2], score=name)).better == better


def test_a_misspelt_keyword_is_an_error():
    with pytest.raises(bp.InputError, match='Did you mean "baseline"'):
        bp.compare(two([1], [2]), basline="A")


def test_a_method_spelt_in_another_case_is_not_dropped_silently():
    frame = pd.DataFrame({"method": list("ABABab"), "workload": list("xxyyzz"), "score": range(6)})
    assert '"a" and "b"' in caveat(analytic(frame, baseline="A", candidate="B"), "similar-methods")


def test_ratios_are_not_taken_for_gaps():
    with pytest.raises(bp.InputError, match="looks like ratios"):
        analytic(pd.DataFrame({"speedup": [1.1, 0.8, 0.9]}), gap="speedup")


def test_a_grouped_data_frame_and_a_column_of_lists_are_read():
    frame = two([1, 2, 3], [2, 3, 7], score="seconds")
    grouped = frame.groupby("method").agg({"seconds": ["mean", "sem"]})
    report = analytic(grouped, score="seconds mean", se="seconds sem", scale="difference")
    assert report["headline"]["mean"] == pytest.approx(2)
    assert analytic(frame.assign(tags=[["x"]] * 6))["cells"] == 1


def test_scores_do_not_follow_later_changes_to_the_data_frame():
    frame = pd.DataFrame({"method": list("ABAB"), "item": list("xxyy"), "score": [1.0, 2, 3, 5]})
    scores = bp.read(frame)
    frame.loc[0, "score"] = 9.0
    assert scores.frame["score"].tolist() == [1, 2, 3, 5]
