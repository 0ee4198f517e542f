"""Caveats of a gate and of an audit. Every input is constructed."""

import numpy as np
import pandas as pd

import benchpost as bp
from tests.caveats.pairs import around, both
from tests.support import codes, two

QUERIES = pd.DataFrame({"item": range(200), "score": [1, 0.5, 0.25, 0] * 50})


@both
def test_a_margin_in_units_that_was_probably_meant_as_a_share(raised):
    frame = two(around(100, 6), around(100, 6, seed=1), "replicate", "seconds")
    report = bp.gate(frame, baseline="A", margin=0.05 if raised else "5%")
    assert ("margin-small" in codes(report)) == raised


@both
def test_a_pass_that_another_reading_is_too_noisy_to_give(raised):
    frame = two(around(0.5, 40), around(0.5, 40, seed=1), "item")
    labelled = np.arange(80) % 40 < 12
    frame["human"] = np.where(labelled, around(0.5, 80, 0.15, seed=2), np.nan)
    frame.loc[40:51, "human"] += frame["human"][:12].mean() - frame["human"][40:52].mean()
    told = {} if raised else {"human": ""}
    report = bp.gate(frame, score="score", better="higher", baseline="A", margin=0.05, **told)
    assert ("guess-unsettled" in codes(report)) == raised
    assert (report["verdict"] == "pass") != raised


@both
def test_two_methods_that_fail_every_item(raised):
    scores = [0] * 30 if raised else [0, 1] * 15
    report = bp.gate(two(scores, scores, "item", "accuracy"), baseline="A", margin=0.2)
    assert ("all-worst" in codes(report)) == raised


@both
def test_an_audit_of_one_method(raised):
    pair = two(QUERIES["score"], QUERIES["score"][::-1], "item")
    report = bp.audit(QUERIES if raised else pair, better="higher", threshold=0.4)
    assert ("one-method" in codes(report)) == raised


@both
def test_a_noise_run_below_chance(raised):
    # One relevant document among 50 is in a random top 5 a tenth of the time.
    hits, noise = QUERIES.assign(score=[1, 1, 1, 0] * 50), 0.01 if raised else 0.1
    report = bp.audit(hits, measure="hit@5", candidates=50, relevant=1, noise=noise)
    assert ("noise-below-floor" in codes(report)) == raised


@both
def test_an_audit_whose_whole_runs_differ(raised):
    side, run, item = np.indices((2, 4, 30)).reshape(3, -1)
    noise = around(0, (2, 4, 30), 0.02)
    noise -= noise.mean(axis=2, keepdims=True)
    scores = 0.6 + noise.ravel() + raised * around(0, (2, 4), 0.05, seed=1)[side, run]
    frame = pd.DataFrame(
        {"method": np.array(["A", "B"])[side], "run": run, "item": item, "accuracy": scores}
    )
    assert ("run-noise" in codes(bp.audit(frame, baseline="A"))) == raised
