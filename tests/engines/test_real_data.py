"""Other people's results, against answers from lme4 and posteriordb."""

import numpy as np
import pytest

import benchpost as bp
from tests.engines.monte_carlo import (
    assert_meets_the_standards,
    assert_within_monte_carlo_error,
    sampled,
)
from tests.support import analytic

KERNELBENCH = {"baseline": "eager", "candidate": "inductor_default", "better": "lower"}
TIMM = {"baseline": "eager", "candidate": "compile", "better": "higher"}
PENICILLIN = {"gap": "diameter", "workload": "plate", "hardware": "sample", "better": "higher"}
SCHOOLS = {"gap": "y", "se": "sigma", "workload": "school", "better": "higher"}

# lme4's mean, its standard error, and REML's workload, hardware and residual scales.
lme4 = pytest.mark.parametrize(
    ("name", "options", "mean", "se", "scales"),
    [
        (
            "kernelbench",
            KERNELBENCH | {"scale": "log-ratio"},
            0.1408,
            0.0381,
            (0.537, 0.049, 0.277),
        ),
        (
            "timm_compile_pt291",
            TIMM | {"scale": "log-ratio"},
            0.5063,
            0.0206,
            (0.259, 0.034, 0.069),
        ),
        ("lme4_penicillin", PENICILLIN, 22.972, 0.809, (0.847, 1.932, 0.550)),
    ],
    ids=["kernelbench", "timm", "penicillin"],
)


def crossed(sd, workload, hardware, cell):
    return bp.Model(
        bp.Algorithm(bp.Prior("Normal", mu=0, sigma=sd)),
        bp.Workload(scale=workload),
        bp.Hardware(scale=hardware),
        bp.Interaction("workload", "hardware", scale=cell),
    )


@pytest.mark.slow
@lme4
def test_the_default_fit_converges_and_agrees_with_lme4(shared, name, options, mean, se, scales):
    report = sampled(shared(f"data/{name}.csv"), **options)
    assert_meets_the_standards(report)
    found = report["algorithm"]
    assert_within_monte_carlo_error(found, {"mean": mean, "sd": found["sd"]})
    # REML takes its scales as known, so a posterior can only be wider.
    assert found["sd"] > se
    for term, scale in zip(("workload", "hardware", "cell"), scales, strict=True):
        assert report["scales"][term]["lower"] < scale < report["scales"][term]["upper"]


@lme4
def test_at_remls_scales_the_posterior_is_lme4s_answer(shared, name, options, mean, se, scales):
    found = analytic(shared(f"data/{name}.csv"), model=crossed(1000, *scales), **options)
    # The scales are published to three decimals, and 0.034 is thus known to 1.5%.
    assert found["algorithm"]["sd"] == pytest.approx(se, rel=0.015)
    assert found["algorithm"]["mean"] == pytest.approx(mean, abs=0.01 * se)


def test_inductor_is_slower_than_eager_on_kernelbench(shared):
    report = sampled(shared("data/kernelbench.csv"), scale="log-ratio", **KERNELBENCH)
    assert round(report["algorithm"]["mean"], 2) == 0.14
    assert round(report["algorithm"]["sd"], 2) == 0.04
    assert (report["status"], report["verdict"]) == ("identified", "worse")


@pytest.mark.slow
def test_kernelbench_matches_the_outside_posterior(shared):
    path, model = (
        shared("data/kernelbench.csv"),
        crossed(1, *[bp.Prior("HalfNormal", sigma=0.5)] * 3),
    )
    options = KERNELBENCH | {"scale": "log-ratio", "model": model}
    outside = {"mean": 0.140, "sd": 0.040, "lower": 0.061, "upper": 0.220}
    exact, report = analytic(path, **options)["algorithm"], sampled(path, **options)
    assert {key: exact[key] for key in outside} == pytest.approx(outside, abs=0.001)
    assert_within_monte_carlo_error(report["algorithm"], outside)
    assert_meets_the_standards(report)


def test_eight_schools_matches_posteriordb(shared):
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal", mu=0, sigma=5)),
        bp.Workload(scale=bp.Prior("HalfCauchy", beta=5)),
        without=["hardware", "cell"],
    )
    path, outside_error = shared("data/eight_schools.csv"), 0.03
    exact, report = analytic(path, model=model, **SCHOOLS), sampled(path, model=model, **SCHOOLS)
    found = (
        exact["algorithm"]["mean"],
        exact["algorithm"]["sd"],
        exact["scales"]["workload"]["mean"],
    )
    assert found == pytest.approx((4.41, 3.31, 3.60), abs=2 * outside_error)
    assert_within_monte_carlo_error(report["algorithm"], {"mean": 4.41, "sd": 3.31})
    scale = report["scales"]["workload"]
    assert scale["mean"] == pytest.approx(3.60, abs=4 * np.hypot(outside_error, 3.2 / 1000**0.5))
    assert_meets_the_standards(report)
