"""Coverage of the binomial model's 95% interval at 20 items, summed exactly over all outcomes.

The posterior of one cell is integrated on a grid here, since an MCMC fit of each of the 672
outcomes would take hours. A test checks that the two agree.
"""

import itertools

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks import study
from benchpost.measuring.outcomes import Outcomes
from benchpost.model.likelihoods import PassFail

ITEMS = 20
_GAPS, _SHARES = np.linspace(-2.5, 2.5, 1001), (np.arange(200) + 0.5) / 200


def log_chance(hits: np.ndarray, first: np.ndarray, second: np.ndarray, paired: bool) -> np.ndarray:
    if not paired:
        return stats.binom.logpmf(hits[0], ITEMS, first) + stats.binom.logpmf(
            hits[1], ITEMS, second
        )
    counts, chances = (
        (*hits, ITEMS - hits[0] - hits[1]),
        (first, second, np.maximum(1 - first - second, 0)),
    )
    terms = (
        special.xlogy(k, p) - special.gammaln(k + 1) for k, p in zip(counts, chances, strict=True)
    )
    return sum(terms) + special.gammaln(ITEMS + 1)


def interval(hits: tuple[int, int], paired: bool) -> np.ndarray:
    model = PassFail(Outcomes(np.empty(0), np.empty(0), paired, 1.0))
    chances = np.clip(model.chances(_GAPS[:, None], _SHARES), 1e-14, 1 - 1e-14)
    mass = np.exp(log_chance(np.array(hits), *chances, paired)).sum(axis=1) * stats.norm.pdf(
        _GAPS, 0, 0.5
    )
    mass *= model.slope(_GAPS)
    return model.bounded(
        np.interp([0.025, 0.975], (np.cumsum(mass) - mass / 2) / mass.sum(), _GAPS)
    )


def main() -> None:
    rows = {}
    for name, paired in (("paired items", True), ("totals", False)):
        outcomes = [
            o
            for o in itertools.product(range(ITEMS + 1), repeat=2)
            if not paired or sum(o) <= ITEMS
        ]
        lower, upper = np.transpose([interval(hits, paired) for hits in outcomes])
        truths = [
            t
            for t in itertools.product(np.arange(0, 0.96, 0.05), repeat=2)
            if not paired or sum(t) <= 1
        ]
        coverage = [
            np.exp(log_chance(np.transpose(outcomes), a, b, paired))
            @ ((lower <= b - a) & (b - a <= upper))
            for a, b in truths
        ]
        rows[name] = {"worst": min(coverage), "mean": np.mean(coverage)}
    study.show("Over true rates from 0 to 95%, in steps of 5 points", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
