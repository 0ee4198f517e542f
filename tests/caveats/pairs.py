"""Each test runs on an input that calls for a caveat, and on a near twin that does not."""

import numpy as np
import pytest

both = pytest.mark.parametrize("raised", [True, False], ids=["raised", "absent"])


def around(level, count, sd=0.01, seed=0):
    """Return constructed scores that scatter about a level."""
    return np.random.default_rng(seed).normal(level, sd, count)
