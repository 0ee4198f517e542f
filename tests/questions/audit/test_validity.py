import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import benchpost as bp
from tests.support import prose


def validity(measure, candidates, relevant, queries=28, **options):
    real = pd.DataFrame({"query": range(queries), "score": 1.0})
    return bp.audit(real, measure=measure, candidates=candidates, relevant=relevant, **options)[
        "validity"
    ]


@pytest.mark.parametrize(
    ("candidates", "relevant", "floor"),
    [(200, 10, 0.13179), (8, 5, 0.79315), (157, 1, sum(1 / r for r in range(1, 11)) / 157)],
)
def test_published_floors_of_mrr_at_10(candidates, relevant, floor):
    assert validity("mrr@10", candidates, relevant)["floor"] == pytest.approx(floor, abs=5e-6)


def by_definition(kind, hits, relevant, k):
    ranks = [rank for rank, hit in enumerate(hits[:k], start=1) if hit]
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(relevant, k) + 1))
    return {
        "rr": 1 / ranks[0] if ranks else 0,
        "hit": bool(ranks),
        "precision": len(ranks) / k,
        "recall": len(ranks) / relevant,
        "ndcg": sum(1 / math.log2(rank + 1) for rank in ranks) / ideal,
        "ap": sum(n / rank for n, rank in enumerate(ranks, start=1)) / relevant,
    }[kind]


@pytest.mark.parametrize("kind", ["rr", "hit", "precision", "recall", "ndcg", "ap"])
@given(st.integers(1, 3), st.integers(0, 3), st.integers(1, 8))
def test_a_floor_is_the_mean_over_every_ranking(kind, relevant, others, k):
    rankings = set(itertools.permutations([True] * relevant + [False] * others))
    expected = np.mean([by_definition(kind, hits, relevant, k) for hits in rankings])
    assert validity(f"{kind}@{k}", relevant + others, relevant, 2)["floor"] == pytest.approx(
        expected
    )


def test_each_query_has_its_own_floor():
    found = validity("hit@1", {0: 2, 1: 10}, 1, queries=2)
    assert found["floor"] == pytest.approx((1 / 2 + 1 / 10) / 2)


@pytest.mark.parametrize(
    ("pool", "noise", "ratios", "passed"),
    [((200, 10), 0.1299, (0.99, 7.7), True), ((8, 5), 0.8083, (1.02, 1.24), False)],
)
def test_the_published_checks(pool, noise, ratios, passed):
    found = validity("mrr@10", *pool, noise=noise)
    assert (found["leakage"]["passed"], found["signal_to_noise"]["passed"]) == (True, passed)
    found_ratios = found["leakage"]["ratio"], found["signal_to_noise"]["ratio"]
    assert found_ratios == pytest.approx(ratios, rel=5e-3)


def test_the_posts_benchmark_passes_both_checks_and_still_cannot_gate():
    from tests.questions.audit.test_resolution import QUERIES

    pools = {f"q{n:02}": 157 + n % 2 for n in range(1, 28)}
    report = bp.audit(
        QUERIES, measure="mrr@10", candidates=pools, relevant=1, noise=0.01524, threshold=0.357
    )
    found = report["validity"]
    assert found["floor"] == pytest.approx(0.0186, abs=5e-5)
    assert found["leakage"]["ratio"] == pytest.approx(0.82, abs=5e-3)
    assert found["signal_to_noise"]["ratio"] == pytest.approx(22.9, abs=0.05)
    # An honest harness lands anywhere from 0 to about 3.5.
    assert (found["leakage"]["lower"], found["leakage"]["upper"]) == pytest.approx(
        (0, 3.5), abs=0.2
    )
    assert "Not fit for this job" in prose(report)
    assert "does not say that it can gate" in prose(report)


@pytest.mark.parametrize("queries", [30, 3000])
def test_the_null_of_a_hit_rate_is_binomial(queries):
    leakage = validity("hit@5", 50, 1, queries, noise=0.1)["leakage"]
    expected = stats.binom.ppf(0.975, queries, 0.1)
    assert leakage["upper"] * 0.1 * queries == pytest.approx(expected, abs=1)


def test_a_scorer_is_fed_random_rankings_and_a_leak_is_caught():
    pool = [f"d{n}" for n in range(100)]

    def honest(query, ranking):
        rank = ranking.index("d7") + 1
        return 1 / rank if rank <= 10 else 0

    def leaky(query, ranking):
        return honest(query, sorted(ranking, key=lambda name: not name.endswith("7")))

    fair, unfair = (validity("rr@10", pool, 1, scorer=s)["leakage"] for s in (honest, leaky))
    assert (fair["passed"], unfair["passed"]) == (True, False)


def test_a_noise_run_may_be_a_method_a_column_or_a_file(write):
    real = pd.DataFrame({"method": "real", "query": list("abcd"), "score": 1.0})
    noise = real.assign(method="random", score=[0, 0, 0.5, 0])
    pools = {"measure": "rr@10", "candidates": 50, "relevant": 1}
    reports = [
        bp.audit(pd.concat([real, noise]), noise="random", **pools),
        bp.audit(real.assign(shuffled=noise["score"]), score="score", noise="shuffled", **pools),
        bp.audit(real, noise=write(noise.to_csv(index=False)), **pools),
    ]
    assert [report["validity"]["noise"] for report in reports] == [0.125] * 3
    with pytest.raises(bp.InputError, match="no score for d"):
        bp.audit(real, noise=noise.head(3), **pools)


def test_impossible_pools_are_refused():
    with pytest.raises(bp.InputError, match="no more relevant"):
        validity("rr@10", 5, 6)
    with pytest.raises(bp.InputError, match="`candidates=` and `relevant=`"):
        validity("rr@10", None, None, noise=0.1)
