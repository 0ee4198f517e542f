"""Status, verdict and probabilities, on a posterior simple enough to work out by hand."""

import pandas as pd
import pytest
from scipy import stats

import benchpost as bp
from tests.support import analytic, caveat, codes, prose


def measured(gap, se, prior_sd=1000.0, better="higher", **options):
    """Report on one gap. Its posterior has precision 1/se² + 1/prior_sd²."""
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal", mu=0, sigma=prior_sd)),
        without=["workload", "hardware", "cell"],
    )
    frame = pd.DataFrame({"gap": [gap], "se": [se]})
    return analytic(frame, model=model, better=better, **options)


@pytest.mark.parametrize(
    ("gap", "options", "verdict"),
    [
        (1.97, {}, "better"),
        (1.95, {}, "inconclusive"),
        (-1.97, {}, "worse"),
        (1.97, {"better": "lower"}, "worse"),
        (-1.97, {"better": "lower"}, "better"),
        (1.7, {"interval": 0.9}, "better"),
        (0.0, {}, "inconclusive"),
        (0.0, {"equivalence": 1.97}, "equivalent"),
        (0.0, {"equivalence": 1.95}, "inconclusive"),
        (3.0, {"equivalence": 5}, "equivalent"),
        (-3.0, {"equivalence": 4.9}, "worse"),
    ],
)
def test_the_verdict_reads_the_interval(gap, options, verdict):
    assert measured(gap, 1.0, **options)["verdict"] == verdict


@pytest.mark.parametrize(
    ("better", "above", "below"), [("higher", "better", "worse"), ("lower", "worse", "better")]
)
def test_probabilities_are_the_areas_around_the_equivalence_band(better, above, below):
    low, high = stats.norm(0.5, 1).cdf([-1, 1])
    found = measured(0.5, 1.0, better=better, equivalence=1)["probability"]
    assert found == pytest.approx({below: low, "equivalent": high - low, above: 1 - high}, abs=1e-5)


@pytest.mark.parametrize(("se", "status"), [(0.57, "identified"), (0.58, "weak")])
def test_contraction_under_a_half_is_weak(se, status):
    report = measured(0.0, se, prior_sd=1)
    assert report["algorithm"]["contraction"] == pytest.approx(1 - (1 + se**-2) ** -0.5)
    assert report["status"] == status
    assert ("low-contraction" in codes(report)) == (status == "weak")
    assert "prior-sensitive" not in codes(report)


def test_a_verdict_that_a_narrower_prior_overturns_is_weak():
    # The mean is 2.2/√(1 + 1/3²) = 2.09 sds from 0, and 1.83 under a prior half as wide.
    report = measured(2.2, 1.0, prior_sd=3)
    assert (report["status"], report["verdict"]) == ("weak", "better")
    assert "low-contraction" not in codes(report)
    assert "better to inconclusive when their widths are halved" in caveat(
        report, "prior-sensitive"
    )
    assert "Better, but weakly identified." in prose(report)


def test_a_verdict_that_a_wider_prior_overturns_is_weak():
    # The mean is 1.93 sds from 0, and 2.01 under a prior twice as wide.
    report = measured(2.035, 1.0, prior_sd=3)
    assert (report["status"], report["verdict"]) == ("weak", "inconclusive")
    assert "to better when their widths are doubled" in caveat(report, "prior-sensitive")


def test_a_verdict_that_stands_under_both_priors_is_identified():
    report = measured(4.0, 1.0, prior_sd=3)
    assert (report["status"], report["verdict"]) == ("identified", "better")


def test_contraction_alone_does_not_identify():
    frame = pd.DataFrame({"workload": ["w"], "gap": [5.0], "se": [0.01]})
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal", sigma=100)),
        bp.Workload(scale=0.1),
        without=["hardware", "cell"],
    )
    report = analytic(frame, model=model, better="higher")
    assert report["algorithm"]["contraction"] > 0.99
    assert (report["status"], report["verdict"]) == ("not-identified", "not-identified")
