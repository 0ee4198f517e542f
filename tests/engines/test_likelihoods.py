"""Student's and binomial likelihoods. Tables are constructed unless shared."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import benchpost as bp
from benchmarks import pass_fail
from tests.support import analytic, caveat, prose, two


def fit(data, model, **options):
    found = bp.compare(data, model=model, progress=False, **options)
    checks = found.report()["diagnostics"]
    assert checks["rhat"] <= 1.01
    assert checks["ess"] >= 1000
    assert checks["divergences"] < 0.005 * checks["draws"]
    return found


@pytest.mark.slow
def test_students_posterior_is_the_one_that_quadrature_gives():
    w, h = np.indices((5, 3)).reshape(2, -1)
    gaps = np.array([0.1, 0.2, 0.0, 0.15, 3.0])[w] + 0.1 * np.sin(7 * w + h) + (w + h == 0)
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal")),
        bp.Workload(scale=bp.Prior("HalfNormal", sigma=0.5)),
        bp.Hardware(scale=0),
        bp.Likelihood("student-t", nu=3),
        without="cell",
    )
    found = fit(
        pd.DataFrame({"workload": w, "hardware": h, "gap": gaps, "se": 0.1}), model
    ).report()["algorithm"]
    centre, scale, level = (
        np.linspace(-1.5, 2, 176),
        np.linspace(0.01, 2.5, 125),
        np.linspace(-2, 4, 601),
    )
    cells = stats.t.pdf(gaps.reshape(5, 3, 1), 3, level, 0.1).prod(axis=1)
    workloads = stats.t.pdf(level, 3, centre[:, None, None], scale[:, None]) @ cells.T
    mass = workloads.prod(axis=2) @ stats.norm.pdf(scale, 0, 0.5) * stats.norm.pdf(centre)
    mean = np.average(centre, weights=mass)
    assert found["mean"] == pytest.approx(mean, abs=0.1 * found["sd"])
    assert found["sd"] == pytest.approx(
        np.sqrt(np.average((centre - mean) ** 2, weights=mass)), rel=0.1
    )


@pytest.mark.slow
def test_heavy_tails_recover_the_truth_past_a_wild_workload(tmp_path):
    rng, (w, h) = np.random.default_rng(0), np.indices((45, 4)).reshape(2, -1)
    gaps = (
        0.1
        + 0.05 * rng.standard_t(4, 45)[w]
        + 0.01 * rng.standard_t(4, 4)[h]
        + 0.03 * rng.standard_t(4, 180)
    )
    table = pd.DataFrame(
        {"workload": w, "hardware": h, "family": w // 3, "gap": gaps - 8 * (w == 0)}
    )
    fit(table, "robust", group="family").save(tmp_path / "fit.nc")
    loaded = bp.load(tmp_path / "fit.nc")
    report = loaded.report(interval=0.99)
    assert 0 < report["algorithm"]["lower"] < 0.1 < report["algorithm"]["upper"]
    assert report["gaussian"]["lower"] < 0
    assert "Gaussian approximation" in prose(report)
    assert "Student-t" in report["cross_check"]["reason"]
    assert loaded.add_predictive()["posterior_predictive"]["gap"].median() == pytest.approx(
        0.1, abs=0.03
    )
    assert loaded.add_log_likelihood()["log_likelihood"]["gap"].mean() == pytest.approx(
        -stats.t.entropy(4, scale=0.03), abs=0.4
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("a", "b", "hits"), [([0] * 20, [0] * 20, (0, 0)), ([0] * 20, [1] * 20, (0, 20))]
)
def test_twenty_items_at_the_extremes_give_the_integrated_interval(a, b, hits):
    found = fit(two(a, b, "item", "correct"), "pass-fail").report()["algorithm"]
    assert [found["lower"], found["upper"]] == pytest.approx(
        pass_fail.interval(hits, paired=True), abs=0.03
    )
    assert -1 <= found["lower"] < found["upper"] - 0.1 < found["upper"] <= 1


def test_large_totals_give_the_textbook_interval_in_points():
    table = pd.DataFrame({"method": ["A", "B"], "accuracy": [70.0, 74.0], "n": 5000})
    expected = 100 * np.sqrt((0.7 * 0.3 + 0.74 * 0.26) / 5000)
    for report in (fit(table, "pass-fail").report(), analytic(table)):
        assert report["algorithm"]["mean"] == pytest.approx(4, abs=0.1)
        assert report["algorithm"]["sd"] == pytest.approx(expected, rel=0.06)


@pytest.mark.slow
def test_many_small_tasks_with_shared_item_effects_recover_their_mean_gap():
    rng = np.random.default_rng(0)
    logits = rng.normal(1, 1, (40, 1)) + rng.normal(0, 2, (40, 15))
    chances = 1 / (1 + np.exp(-np.array([logits, logits + rng.normal(0.6, 0.2, (40, 1))])))
    side, w, item = np.indices(chances.shape).reshape(3, -1)
    table = pd.DataFrame({"method": np.array(["A", "B"])[side], "workload": w, "item": item})
    table["correct"] = (rng.random(chances.shape) < chances).ravel()
    found = fit(table, "pass-fail")
    assert (
        found.report()["algorithm"]["lower"]
        < np.diff(chances, axis=0).mean()
        < found.report()["algorithm"]["upper"]
    )
    assert found.add_predictive()["posterior_predictive"]["gap"].mean() == pytest.approx(
        found.report()["headline"]["mean"], abs=0.01
    )
    assert "--model pass-fail" in caveat(analytic(table), "few-outcomes")


@pytest.mark.slow
def test_real_pass_fail_items_meet_the_samplers_standards(shared):
    table = pd.read_csv(shared("data/livebench_items.csv"))
    binary = table[
        table.groupby("workload")["score"].transform(lambda scores: scores.isin([0, 1]).all())
    ]
    report = fit(
        binary, "pass-fail", baseline="gpt-3.5-turbo-0125", candidate="gpt-4o-2024-08-06"
    ).report()
    assert report["algorithm"]["mean"] == pytest.approx(
        report["gaussian"]["mean"], abs=0.5 * report["gaussian"]["sd"]
    )


@pytest.mark.slow
def test_kernelbench_with_heavy_tails_meets_the_samplers_standards(shared):
    options = {
        "baseline": "eager",
        "candidate": "inductor_default",
        "better": "lower",
        "scale": "log-ratio",
    }
    assert fit(shared("data/kernelbench.csv"), "robust", **options).report()["verdict"] == "worse"


@pytest.mark.parametrize("model", ["robust", "pass-fail"])
def test_the_analytic_engine_says_that_it_cannot_serve(model):
    with pytest.raises(bp.InputError, match=r"Use engine=.mcmc"):
        analytic(two([0, 1, 1], [1, 1, 0], "item"), model=model)


def test_partial_credit_is_not_binomial():
    with pytest.raises(bp.InputError, match="partial credit"):
        bp.compare(two([0, 0.5, 1], [1, 1, 0], "item"), model="pass-fail")


@pytest.mark.parametrize(("column", "values"), [("correct", [35, 40]), ("accuracy", [0.7, 0.8])])
def test_counts_and_shares_are_the_same_totals(column, values):
    frame = bp.read(pd.DataFrame({"method": ["A", "B"], column: values, "total": 50})).frame
    assert list(frame["score"]) == [0.7, 0.8]


def test_scores_that_could_be_counts_or_percentages_are_refused():
    with pytest.raises(bp.InputError, match="counts or percentages"):
        bp.read(pd.DataFrame({"method": ["A", "B"], "score": [35, 40], "size": 50}), total="size")
