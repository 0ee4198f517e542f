import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.support import REFERENCE, codes, prose, two

QUERIES = REFERENCE / "gate_27_queries.csv"


def test_the_posts_figures():
    report = bp.audit(QUERIES, threshold=0.357, effect=0.05).to_dict()
    assert report["n"] == 27
    assert report["means"] == pytest.approx({"baseline": 0.349, "candidate": 0.318}, abs=5e-4)
    assert report["sd"] == pytest.approx(0.1428, abs=5e-5)
    assert report["correlation"] == pytest.approx(0.917, abs=5e-4)
    assert report["bootstrap"] == pytest.approx({"lower": -0.091, "upper": 0.015}, abs=0.003)
    assert report["mde"] == pytest.approx({"normal": 0.077, "t": 0.080}, abs=5e-4)
    assert report["lattice"]["top_step"] == pytest.approx(0.0185, abs=5e-5)
    assert report["lattice"]["smallest_step"] == pytest.approx((1 / 9 - 1 / 10) / 27)
    movers = [report["movers"][key] for key in ("count", "lower", "upper")]
    assert movers == pytest.approx([8, 0.151, 0.482], abs=5e-4)
    assert {one["name"] for one in report["movers"]["largest"][:2]} == {"q03", "q05"}
    required = report["required"]
    assert required["normal"] == pytest.approx(64.04, abs=5e-3)
    assert required["lower"] < required["n"] == 66 < required["upper"]
    assert required["conservative"] == [133, 424]
    assert report["threshold"]["baseline_passes"] is False
    assert report["threshold"]["narrower_than_mde"] is True


def test_the_required_number_has_the_stated_power_on_normal_gaps():
    gaps = np.random.default_rng(0).normal(0, 1, 5000)
    report = bp.audit(two(0 * gaps, gaps / gaps.std(ddof=1), "item"), effect=0.5, power=0.9)
    # Tables of the one-sample t test give 44 for an effect of half an sd, and 10,000 draws ±0.003.
    assert report["required"]["n"] == 44
    assert report["required"]["simulated_power"] == pytest.approx(0.9, abs=0.015)


def test_an_unchanged_system_fails_a_threshold_at_the_binomial_rate():
    report = bp.audit(two([1, 1, 1, 0], [1, 1, 0, 0], "item", "accuracy"), threshold=0.75)
    assert report["threshold"]["baseline_passes"] is True
    expected = 1 - 0.75**4 - 4 * 0.75**3 * 0.25
    assert report["threshold"]["false_alarm"] == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("scores", "options", "measure", "step"),
    [
        ([1, 0, 0, 1], {}, "accuracy", 1 / 4),
        ([0.2, 0.6, 1, 0.8], {}, "precision@5", 1 / 20),
        ([0.2, 0.6, 1, 0.8], {"measure": "P@10"}, "precision@10", 1 / 40),
        ([0.3333, 0.0323, 1, 0], {}, "rr", 1 / 8),
        ([100, 0, 0, 100], {"bounds": "0,100"}, "accuracy", 25),
        ([0.3141, 0.2718, 0.5772, 0.9], {}, None, None),
    ],
)
def test_the_lattice_is_detected_or_declared(scores, options, measure, step):
    lattice = bp.audit(two(scores, scores[::-1], "item"), **options)["lattice"]
    assert (lattice["measure"], lattice["top_step"]) == (measure, pytest.approx(step))


def test_scores_off_the_declared_lattice_are_refused():
    with pytest.raises(bp.InputError, match="not values that rr@10 can take"):
        bp.audit(two([0.7, 1], [1, 0], "item"), measure="mrr@10")


def test_a_pair_without_movers_claims_no_resolution():
    report = bp.audit(two([1, 0, 1], [1, 0, 1], "item"), effect=0.05)
    assert (report["mde"]["t"], report["required"]) == (None, None)
    assert "zero-spread" in codes(report)
    assert "unknown" in prose(report)


def test_one_run_is_enough_to_audit_a_threshold():
    report = bp.audit(pd.read_csv(QUERIES).query("method == 'off'"), threshold=0.357)
    assert report["threshold"]["baseline_passes"] is False
    assert report["gap"] is None
    assert "fails its own gate" in prose(report)


def test_the_same_seed_gives_the_same_report():
    first, again, other = (bp.audit(QUERIES, effect=0.05, seed=s).to_dict() for s in (1, 1, 2))
    assert first == again
    assert first["bootstrap"] != other["bootstrap"]
