import numpy as np
import pytest
from scipy import stats

import benchpost as bp
from tests.support import codes, two


def audit(moved, config=None, hypothesis=None, **columns):
    columns = {name: np.tile(values, 2) for name, values in columns.items()}
    frame = two(np.zeros(len(moved)), np.array(moved, float), "item", **columns)
    return bp.audit(frame, config=config, hypothesis=hypothesis)


def test_two_equal_groups_give_fishers_p():
    (found,) = audit([1] * 8 + [0] * 2 + [1] * 3 + [0] * 7, style=np.repeat(["k", "q"], 10))[
        "hypotheses"
    ]
    assert found["groups"] == [
        {"name": "k", "n": 10, "movers": 8},
        {"name": "q", "n": 10, "movers": 3},
    ]
    assert found["p"] == pytest.approx(stats.fisher_exact([[8, 2], [3, 7]]).pvalue, abs=0.01)


@pytest.mark.parametrize("n", [30, 6000])
def test_a_numeric_column_gives_mann_whitneys_p(n):
    rng = np.random.default_rng(0)
    moved = np.arange(n) % 3 == 0
    length = rng.normal(3 * moved / np.sqrt(n))
    expected = stats.mannwhitneyu(length[moved], length[~moved]).pvalue
    assert audit(moved, length=length)["hypotheses"][0]["p"] == pytest.approx(expected, abs=0.02)


def test_only_the_gate_file_states_a_hypothesis_and_exploring_does_not_weaken_it(write):
    rng = np.random.default_rng(0)
    moved = np.arange(60) < 25
    columns = {"length": rng.normal(moved), "x": rng.normal(0.8 * moved), "y": rng.random(60)}
    config = write('[hypotheses]\nlength = "Long queries move more"', "gate.toml")
    found = {one["column"]: one for one in audit(moved, config, **columns)["hypotheses"]}
    assert [one["label"] for one in found.values()] == ["stated", "exploratory", "exploratory"]
    assert found["length"]["p_corrected"] == found["length"]["p"]
    assert found["x"]["p_corrected"] >= 2 * found["x"]["p"]


def test_few_movers_and_small_groups_are_warned_of():
    report = audit([1] * 8 + [0] * 19, style=["keyword"] * 2 + ["question"] * 25)
    assert {"too-few-movers", "small-groups"} <= set(codes(report))


def test_a_property_of_whole_workloads_has_only_that_many_cases():
    tasks = np.repeat(range(4), 25)
    report = audit(tasks < 2, workload=tasks, kind=np.where(tasks < 2, "a", "b"))
    # Two of the six ways to split four workloads are this extreme.
    assert report["hypotheses"][0]["p"] == pytest.approx(1 / 3, abs=0.02)


def test_a_column_that_cannot_be_tested_is_refused_when_asked_for():
    with pytest.raises(bp.InputError, match="same for every item"):
        audit([1, 0, 1], hypothesis="style", style=["a"] * 3)
