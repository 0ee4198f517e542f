import numpy as np
import pytest
from scipy import stats

from benchpost.questions.gate.bootstrap import percentile_interval


@pytest.mark.parametrize("n", [40, 3000])
def test_the_interval_matches_scipys_on_skewed_values(n):
    values = np.random.default_rng(0).lognormal(0, 2, n)
    theirs = stats.bootstrap([values], np.mean, method="percentile", batch=500, rng=1)
    ours = percentile_interval(values, None, 0.95, seed=0)
    # Each end has a Monte Carlo error of about 0.04 standard errors, on both sides.
    tolerance = 0.2 * theirs.standard_error
    assert [ours.lower, ours.upper] == pytest.approx(
        list(theirs.confidence_interval), abs=tolerance
    )


def test_whole_workloads_are_resampled():
    ends = percentile_interval(np.repeat([0.0, 1], 50), np.repeat([0, 1], 50), 0.95, seed=0)
    assert (ends.lower, ends.upper) == (0, 1)
