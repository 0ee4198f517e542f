"""Fit the default prior's four weights to six real suites, and to each five of them."""

from functools import cache

import pandas as pd

import benchpost as bp
from benchmarks import study, suites
from benchpost.model.learned import WEIGHTS
from benchpost.questions.learn import Experience, best_weights

# So wide that the start has no say, yet no weight can run off to 0.
_DOUBT = 10.0


@cache
def experiences(suite: str) -> list[Experience]:
    fits = (suites.fit(grid.to_numpy()) for grid in suites.grids(suite).values())
    return [Experience.of(fit._analysis.resolved.gaps) for fit in fits]


@cache
def fitted(without: str | None = None) -> bp.LearnedPrior:
    seen = [experiences(suite) for suite in suites.FILES if suite != without]
    return best_weights(seen, bp.LearnedPrior(**dict.fromkeys(WEIGHTS, 1.0)), _DOUBT)


def main() -> None:
    priors = {"all six": fitted()} | {f"without {one}": fitted(one) for one in suites.FILES}
    study.show("Weights", pd.DataFrame(map(vars, priors.values()), priors)[list(WEIGHTS)])


if __name__ == "__main__":
    main()
