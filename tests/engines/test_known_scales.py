"""With known scales, the report's numbers are the dense solver's."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engines.cases import cases


def normal(mean, sd):
    ends = {"lower": mean - 1.959963985 * sd, "upper": mean + 1.959963985 * sd}
    return pytest.approx({"mean": mean, "sd": sd} | ends, abs=1e-6 * sd)


def estimate(found):
    return {key: found[key] for key in ("mean", "sd", "lower", "upper")}


@settings(max_examples=60)
@given(cases())
def test_algorithm_and_slopes_match_the_dense_posterior(case):
    report, dense = case.report(), case.dense()
    assert estimate(report["algorithm"]) == normal(*dense.sum_of("algorithm"))
    assert report["descriptors"] == {name: normal(*dense.sum_of(name)) for name in case.descriptors}


@given(cases())
def test_contraction_is_that_of_each_terms_median_level(case):
    dense = case.dense()
    found = {latent["term"]: latent["contraction"] for latent in case.report()["inventory"]}
    for name, term in dense.terms.items():
        assert found[name] == pytest.approx(1 - np.median(dense.sds(name)) / term.sd, abs=1e-6)


@given(cases().filter(lambda case: len(case.frame) > 1))
def test_a_new_set_up_adds_every_factors_variance(case):
    mean, sd = case.dense().sum_of("algorithm")
    assert case.report()["new"] == normal(mean, np.linalg.norm([sd, *case.scales.values()]))


@given(cases())
def test_the_local_gap_adds_the_one_machines_own_effects(case):
    frame = case.frame[case.frame["hardware"] == case.frame["hardware"][0]]
    case = replace(case, frame=frame)
    dense = case.dense()
    names = [name for name in ("algorithm", "hardware", "cores") if name in dense.terms]
    weights = np.array([dense.terms[name].columns[0, 0] for name in names])
    mean, covariance = dense.posterior(*names)
    assert case.report()["local"] == normal(weights @ mean, np.sqrt(weights @ covariance @ weights))


@given(cases().filter(lambda case: len(case.frame) > 1), st.data())
def test_more_data_never_widens_the_posterior(case, data):
    rows = data.draw(st.integers(1, len(case.frame) - 1))
    fewer, more = replace(case, frame=case.frame[:rows]).report(), case.report()
    assert more["algorithm"]["sd"] <= fewer["algorithm"]["sd"] * (1 + 1e-9)
    for name in case.descriptors:
        assert more["descriptors"][name]["sd"] <= fewer["descriptors"][name]["sd"] * (1 + 1e-9)
