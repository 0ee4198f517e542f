"""A sequential gate on constructed timings that were measured in rounds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import benchpost as bp


def rounds(logs):
    side, process = np.indices(logs.shape).reshape(2, -1)
    methods = np.array(["old", "new"])[side]
    return pd.DataFrame({"method": methods, "process": process, "seconds": np.exp(logs).ravel()})


def gap(logs, **options):
    return bp.gate(rounds(logs), margin="5%", sequential=True, **options)["gap"]


@pytest.mark.parametrize("noisy", [0, 1])
def test_the_interval_reaches_further_where_the_noisy_side_could_be_slow(noisy):
    logs = np.random.default_rng(0).normal(0, 0.005, (2, 12))
    logs[noisy] *= 6
    found = gap(logs)
    down, up = found["mean"] - found["lower"], found["upper"] - found["mean"]
    assert (up / down if noisy else down / up) > 1.5
    rates = rounds(-logs).rename(columns={"seconds": "throughput"})
    assert bp.gate(rates, margin="5%", sequential=True)["gap"]["lower"] == pytest.approx(
        -found["upper"]
    )


def test_what_a_round_shares_cancels():
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 0.01, (2, 12)) + rng.normal(0, 0.3, 12)
    assert gap(logs)["sd"] == pytest.approx(stats.sem(logs[1] - logs[0]), rel=0.02)


def test_a_history_sharpens_the_first_rounds_unless_they_contradict_it(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "history.csv"
    for _ in range(16):
        bp.gate(rounds(rng.normal(0, 0.01, (2, 9))), margin="5%", record=path)
    logs = 0.01 * stats.zscore(rng.normal(size=(2, 4)), axis=1, ddof=1)
    alone, helped = gap(logs), gap(logs, history=path)
    assert helped["upper"] < 0.8 * alone["upper"]
    # Each build's mean was of nine runs, and must not pass for one run's noise.
    assert helped["sd"] == pytest.approx(0.01 * np.sqrt(2 / 4), rel=0.25)
    assert gap(10 * logs, history=path)["sd"] == pytest.approx(10 * alone["sd"], rel=0.05)
