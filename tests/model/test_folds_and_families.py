"""Cross-validation, nested workloads and wild ones. Tables are constructed unless shared."""

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.support import analytic, caveat, codes, two


def folds(column):
    gaps = np.tile([1, -1], 5) * 0.03 * np.sqrt(0.9) + 0.02
    base = np.linspace(0.5, 0.9, 10)
    return two(base, base + gaps, score="accuracy", **{column: np.tile(np.arange(10), 2)})


def test_ten_folds_with_sd_three_points_have_the_corrected_error():
    assert bp.gate(folds("fold"), margin=0.01)["gap"]["sd"] == pytest.approx(0.0138, abs=5e-5)
    for column, options in (
        ("fold", {}),
        ("replicate", {"folds": 10}),
        ("replicate", {"model": "cross-validation"}),
    ):
        assert analytic(folds(column), **options)["headline"]["sd"] == pytest.approx(
            0.0138, abs=5e-5
        )


def test_correlated_folds_recover_their_truth():
    rng, hits = np.random.default_rng(0), []
    for _ in range(60):
        gaps = (
            0.02
            + rng.normal(0, 0.01, (6, 1))
            + 0.03 * (rng.normal(0, 0.1**0.5, (6, 1)) + rng.normal(0, 0.9**0.5, (6, 50)))
        )
        w, fold = np.indices(gaps.shape).reshape(2, -1)
        found = analytic(
            pd.DataFrame({"workload": w, "replicate": fold, "gap": gaps.ravel()}), folds=10
        )["algorithm"]
        hits.append(found["lower"] < 0.02 < found["upper"])
    assert np.mean(hits) > 0.88


def test_the_uci_conclusions_hold(shared):
    options = {"data": shared("data/benavoli_uci.csv"), "better": "higher", "equivalence": 1}
    assert analytic(baseline="nbc", candidate="hnb", folds=10, **options)["verdict"] == "better"
    report = analytic(baseline="j48", candidate="j48gr", folds=10, **options)
    assert (report["verdict"], report["cells"]) == ("equivalent", 54)
    assert "--folds" in caveat(
        analytic(baseline="j48", candidate="j48gr", **options), "replicates-paired"
    )


def test_pastes_agrees_with_lme4(shared):
    options = {"gap": "strength", "workload": "sample", "progress": False}
    report = bp.compare(shared("data/lme4_pastes.csv"), group="batch", **options).report()
    assert report["cross_check"]["passed"]
    for term, variance in (("batch", 1.657), ("workload", 8.434)):
        assert report["scales"][term]["lower"] < variance**0.5 < report["scales"][term]["upper"]
    wide = bp.Algorithm(bp.Prior("Normal", sigma=1e4))
    at_reml = bp.Model(
        wide,
        bp.Workload(scale=8.434**0.5),
        bp.Group("batch", 1.657**0.5),
        bp.Noise(0.678**0.5),
        without=["hardware", "cell"],
    )
    found = analytic(shared("data/lme4_pastes.csv"), model=at_reml, **options)["algorithm"]
    assert (found["mean"], found["sd"]) == pytest.approx((60.053, 0.677), abs=1e-3)


def test_families_are_noticed_and_recovered():
    rng, family = np.random.default_rng(0), np.repeat(np.arange(20), 8)
    gaps = 0.1 + rng.normal(0, 0.3, 20)[family] + rng.normal(0, 0.1, 160)
    table = pd.DataFrame(
        {"workload": [f"{chr(97 + f)}net{n}" for n, f in enumerate(family)], "gap": gaps}
    )
    plain, grouped = analytic(table), analytic(table, group="prefix")
    assert "--group prefix" in caveat(plain, "workload-families")
    assert "workload-families" not in codes(analytic(table.assign(gap=rng.permutation(gaps))))
    assert grouped["scales"]["prefix"]["lower"] < 0.3 < grouped["scales"]["prefix"]["upper"]
    assert grouped["algorithm"]["sd"] > 2 * plain["algorithm"]["sd"]
    assert analytic(table.assign(family=family), model="nested")["algorithm"] == pytest.approx(
        grouped["algorithm"], abs=2e-3
    )


def test_a_workload_that_decides_the_verdict_is_named():
    table = pd.DataFrame(
        {"workload": range(9), "gap": [0.1, 0.12, 0.08, 0.11, 0.09, 0.1, 0.13, 0.07, -2]}
    )
    report, without = analytic(table), analytic(table[:8])
    assert (report["verdict"], without["verdict"]) == ("inconclusive", "better")
    assert "Without 8, the verdict turns from inconclusive to better" in caveat(
        report, "influential-workload"
    )
    assert report["influence"][0]["without"]["mean"] == pytest.approx(
        without["algorithm"]["mean"], abs=1e-3
    )
    assert "--model robust" in caveat(report, "heavy-tails")
    assert not {"heavy-tails", "influential-workload"} & set(codes(without))


def test_a_shift_at_known_scales_is_the_refits():
    table = pd.DataFrame(
        {"workload": range(6), "gap": [5, 5.1, 4.9, 5.2, 5, 5.6], "se": [0.1, 0.2] * 3}
    )
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal", sigma=9)),
        bp.Workload(scale=0.2),
        without=["hardware", "cell"],
    )
    whole, part = analytic(table, model=model), analytic(table[:5], model=model)
    assert whole["influence"][0] == {
        "workload": "5",
        "without": None,
        "shift": pytest.approx(part["algorithm"]["mean"] - whole["algorithm"]["mean"]),
    }
