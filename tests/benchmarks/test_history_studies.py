"""The studies of histories measure what they claim to."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import replay, steps
from benchmarks.steps import Step


def rates(log_times):
    builds = {"build": range(len(log_times)), "workload": "a", "unit": "iter/sec"}
    return pd.DataFrame(builds | {"score": np.exp(-np.array(log_times))})


def test_a_replay_sees_only_earlier_builds_and_a_slowdown_lowers_a_rate():
    trial = replay.Trial("constructed", 25, "last 10", 0.25)
    past, build, names = replay.inputs(rates([0.0] * 40), trial)
    assert past["build"].tolist() == list(range(15, 25))
    assert (names, build["score"].tolist()) == (["a"], [pytest.approx(0.8)])


@pytest.mark.parametrize(("now", "blocked"), [(0.175, False), (0.176, True)])
def test_the_prediction_limit_is_the_textbook_one_from_the_last_30_builds(now, blocked):
    # The sd is 0.1 √(30/29) and t(29) is 1.699, so the limit is 0.1699 √(31/29) = 0.1757.
    table = rates([9.0] + [-0.1, 0.1] * 15 + [now])
    assert replay.prediction_limit(table[:-1], table[-1:]).blocked == blocked


def test_a_step_is_hit_once_and_only_on_its_own_workload_within_two_builds():
    truth = [Step("a", 50, 0.1), Step("b", 20, 0.1), Step("c", 70, 0.1)]
    found = [Step("a", 52, 0.2, 0.15, 0.25), Step("a", 49, 0.1, 0.05, 0.15), Step("b", 23, 0.1)]
    found += [Step(None, 70, 0.1), Step("d", 70, 0.1), Step("c", None, 0.1)]
    expected = {"true": 3, "found": 6, "hits": 1, "covered": 1, "drifts": 1, "suite": 1}
    assert steps.tally(truth, found) == expected
