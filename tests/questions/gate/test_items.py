import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import benchpost as bp
from tests.support import REFERENCE, caveat, codes, prose, two


def gate(a, b, margin=0.05, **options):
    columns = {name: options.pop(name) for name in ["workload", "seed"] if name in options}
    return bp.gate(two(a, b, "item", "accuracy", **columns), margin=margin, **options)


def test_the_posts_27_queries_cannot_settle_a_margin_of_005():
    report = bp.gate(REFERENCE / "gate_27_queries.csv", margin=0.05)
    assert (report["verdict"], report["n"], report["passed"]) == ("inconclusive", 27, False)
    assert report["gap"]["mean"] == pytest.approx(0.318 - 0.349, abs=1e-3)
    assert report["mde"] == pytest.approx(0.080, abs=5e-4)
    assert "margin-below-mde" in codes(report)


def test_the_items_said_to_be_needed_do_settle_it():
    frame = pd.read_csv(REFERENCE / "gate_27_queries.csv")
    copies = -(-bp.gate(frame, margin=0.05)["needed"]["n"] // 27)

    def verdict(times):
        parts = [frame.assign(query=frame["query"] + f"-{n}") for n in range(times)]
        return bp.gate(pd.concat(parts), margin=0.05)["verdict"]

    assert (verdict(copies // 3), verdict(copies)) == ("inconclusive", "pass")


@pytest.mark.parametrize("last", [0, 1])
def test_a_harmless_commit_passes_with_an_honest_interval(last):
    report = gate([1] * 18 + [0] * 9, [1] * 18 + [0] * 8 + [last], margin=0.01)
    assert (report["verdict"], report["passed"]) == ("no-losses", True)
    assert report["gap"]["lower"] < -0.01
    assert "no-losses" in codes(report)


def test_identical_scores_follow_the_rule_of_three():
    scores = np.arange(300) % 2
    report = gate(scores, scores, margin=0.02)
    assert report["verdict"] == "pass"
    assert report["gap"]["lower"] == pytest.approx(-3 / 300, rel=0.01)


@pytest.mark.parametrize("margin", [0.05, 0.5])
def test_nothing_correct_for_both_is_inconclusive(margin):
    report = gate([0] * 20, [0] * 20, margin)
    assert report["verdict"] == "inconclusive"
    assert "harness may be broken" in prose(report)


@pytest.mark.parametrize("a", [[1] * 18 + [0] * 9, np.linspace(0.7, 0.9, 20)])
def test_a_candidate_that_scores_nothing_is_a_regression_and_may_not_have_run(a):
    report = gate(a, np.zeros(len(a)))
    assert report["verdict"] == "regression"
    assert "B has the worst score" in caveat(report, "method-all-worst")


def test_clusters_set_the_standard_error():
    scores, tasks = np.repeat([1, 0, 1, 0], 5), np.tile(np.repeat(range(4), 5), 2)
    assert gate(0 * scores, scores, workload=tasks)["gap"]["sd"] == pytest.approx(0.289, abs=5e-4)
    assert gate(0 * scores, scores)["gap"]["sd"] == pytest.approx(0.115, abs=5e-4)


@pytest.mark.parametrize("b", [[1, 1], [1, 1, None]])
def test_a_missing_item_is_refused_until_the_user_chooses(b):
    with pytest.raises(bp.InputError, match=r"B has a failed or missing score on 1 item \(i3\)"):
        gate([1, 1, 1], b)
    dropped, counted = (gate([1, 1, 1], b, unmatched=rule) for rule in ("drop", "worst"))
    assert (dropped["n"], dropped["gap"]["mean"]) == (2, 0)
    assert "i3" in caveat(dropped, "unmatched-items")
    assert (counted["n"], counted["gap"]["mean"]) == (3, pytest.approx(-1 / 3))
    assert "i3" in caveat(counted, "scored-as-worst")


def test_the_worst_error_rate_is_the_highest():
    frame = two([0, 0, 0, 0], [0, 0, 0], "item", "error")
    assert bp.gate(frame, margin=0.1, unmatched="worst")["gap"]["mean"] == 0.25


def test_an_unbounded_score_has_no_worst_value():
    with pytest.raises(bp.InputError, match="bounds="):
        bp.gate(two([3, 7, 4], [3, 8], "item", "loss"), margin=1, unmatched="worst")


def test_a_crash_in_one_of_an_items_runs_is_not_averaged_away():
    frame = two([1, 1, 1, 1], [1, None, 1, 1], score="accuracy", item=[1, 1, 2, 2] * 2)
    with pytest.raises(bp.InputError, match="unmatched="):
        bp.gate(frame, margin=0.1)
    assert bp.gate(frame, margin=0.1, unmatched="worst")["gap"]["mean"] == -0.25


def test_copies_of_items_add_no_evidence_and_are_reported():
    frame = pd.read_csv(REFERENCE / "gate_27_queries.csv")
    once, often = (bp.gate(pd.concat([frame] * n), margin=0.05) for n in (1, 30))
    assert often["gap"] == pytest.approx(once["gap"])
    assert "duplicate-rows" in codes(often)


def test_an_item_on_several_machines_counts_once():
    frame = pd.read_csv(REFERENCE / "gate_27_queries.csv")
    both = pd.concat([frame.assign(hardware="m1"), frame.assign(hardware="m2")])
    assert bp.gate(both, margin=0.05)["gap"] == pytest.approx(bp.gate(frame, margin=0.05)["gap"])


def test_a_pooled_pass_points_to_a_workload_that_regressed():
    a = np.r_[np.ones(30), np.tile([1.0, 0], 1485)]
    b, tasks = np.r_[np.zeros(30), a[30:]], np.tile(np.arange(3000) // 30, 2)
    pooled = gate(a, b, workload=tasks)
    assert pooled["verdict"] == "pass"
    assert "regression on 0" in caveat(pooled, "hidden-regression")
    assert gate(a, b, workload=tasks, per="workload")["verdict"] == "regression"


def test_a_score_outside_the_declared_bounds_is_refused():
    with pytest.raises(bp.InputError, match="7 is outside the bounds 1 to 5"):
        gate([1, 2], [3, 7], bounds="1,5")


def test_the_interval_covers_a_rare_loss_at_every_rate():
    """The exact coverage, summed over the binomial number of lost items."""
    n = 27
    ends = [gate(np.ones(n), np.arange(n) >= lost)["gap"] for lost in range(n + 1)]
    for rate in np.linspace(0.005, 0.5, 100):
        inside = [gap["lower"] <= -rate <= gap["upper"] for gap in ends]
        assert stats.binom.pmf(range(n + 1), n, rate) @ inside >= 0.92


def test_with_many_items_the_interval_is_students():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 5000))
    student, gap = stats.ttest_rel(b, a).confidence_interval(), gate(a, b)["gap"]
    assert (gap["lower"], gap["upper"]) == pytest.approx(tuple(student), abs=1e-4)


scores = st.lists(st.tuples(*[st.sampled_from([0, 0.1, 0.5, 1])] * 2), min_size=1, max_size=30)


@given(scores)
def test_swapping_the_methods_mirrors_the_interval(rows):
    a, b = np.array(rows).T
    one, other = gate(a, b)["gap"], gate(b, a)["gap"]
    assert one["lower"] <= one["mean"] <= one["upper"] > one["lower"]
    assert (one["lower"], one["upper"]) == pytest.approx((-other["upper"], -other["lower"]))


@given(scores)
def test_per_cent_and_shares_give_one_answer(rows):
    a, b = np.array(rows).T
    shares, percent = gate(a, b), gate(100 * a, 100 * b, margin=5, bounds=(0, 100))
    assert percent["verdict"] == shares["verdict"]
    assert percent["gap"]["lower"] == pytest.approx(100 * shares["gap"]["lower"])


@given(scores)
def test_a_wider_margin_never_fails_what_a_narrower_one_passed(rows):
    passed = [gate(*np.array(rows).T, margin)["passed"] for margin in (0.01, 0.2, 0.9)]
    assert all(wider or not narrower for narrower, wider in itertools.pairwise(passed))
