"""Singular values and ranks against the dense matrices."""

import numpy as np
import pytest
from hypothesis import given, settings

from tests.engines.cases import cases


def design_of(case):
    return case.model().design(case.frame, better="higher")["design"]


def coefficients(dense):
    return [name for name, term in dense.terms.items() if term.columns.shape[1] == 1]


@settings(max_examples=60)
@given(cases())
def test_singular_values_are_those_of_the_whitened_design(case):
    design, dense = design_of(case), case.dense()
    expected = dense.singular_values(*coefficients(dense))
    assert design["singular_values"] == pytest.approx(expected, rel=1e-6, abs=1e-9 * expected[0])
    full = expected[-1] > 1e-9 * expected[0]
    condition = pytest.approx(expected[0] / expected[-1], rel=1e-6) if full else None
    assert design["condition_number"] == condition


@settings(max_examples=60)
@given(cases())
def test_ranks_and_estimability_are_those_of_the_written_out_design(case):
    design, dense = design_of(case), case.dense()
    fixed = np.hstack([dense.terms[name].columns for name in coefficients(dense)])
    whole = np.hstack([term.columns for term in dense.terms.values()])
    rank = np.linalg.matrix_rank
    assert (design["rank"], design["columns"]) == (rank(fixed), fixed.shape[1])
    assert (design["latent_rank"], design["latent_columns"]) == (rank(whole), whole.shape[1])
    estimable = rank(np.vstack([fixed, np.eye(fixed.shape[1])[0]])) == rank(fixed)
    assert (design["aliased_with"] == []) == estimable
