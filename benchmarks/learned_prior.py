"""Judge the learned prior on each real suite, as fitted to the other five.

A design draws workloads and machines without replacement, and the grid's mean is the truth. A
finite grid flatters any interval, so each part of the error is divided by its share, √(1 − n/N).
"""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import fit_prior, study, suites
from benchmarks.calibration import satterthwaite
from benchpost.basics.estimate import Estimate
from benchpost.model.defaults import Defaults

DESIGNS = ((5, 2), (7, 3), (20, 2), (20, 3), (200, 2))
NARROWER = 0.15


def draw(grid: np.ndarray, design: tuple, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    rows, columns = (rng.permutation(n)[:size] for n, size in zip(grid.shape, design, strict=True))
    gaps, there = grid[np.ix_(rows, columns)], grid[:, columns].mean()
    shares = np.sqrt(1 - np.divide(design, grid.shape))
    return gaps, gaps.mean() - np.sum([gaps.mean() - there, there - grid.mean()] / shares)


def intervals(gaps: np.ndarray, priors: dict[str, bp.LearnedPrior]) -> dict[str, tuple]:
    """Fit with the learned prior, and weigh its points again for the others, which is faster."""
    analysis = suites.fit(gaps, bp.Model(priors["learned"]))._analysis
    problem, posterior = analysis.resolved.problem, analysis.posterior
    defaults, found = Defaults.of(analysis.resolved.gaps, problem.noise), {}
    for name, prior in priors.items():
        other = replace(problem, ties=prior.ties(defaults))
        new, old = (one.scale_prior().logpdf(posterior.scales) for one in (other, problem))
        weights = posterior.weights * np.exp(new - old)
        gap = Estimate.of(replace(posterior, weights=weights / weights.sum()).coefficient(0), 0.95)
        found[name] = gap.lower, gap.upper
    return found


def judged(lower: float, upper: float, truth: float) -> dict[str, float]:
    miss = max(lower - truth, truth - upper, 0)
    found = {"coverage": 100 * (miss == 0), "settled": 100 * (lower > 0 or upper < 0)}
    return found | {"width": upper - lower, "score": upper - lower + 40 * miss}


def algorithm(task: tuple) -> list[dict]:
    suite, design, grids, priors, repeats = task
    rows = []
    for repeat in range(repeats * bool(grids)):
        pair = repeat % len(grids)
        gaps, truth = draw(grids[pair], design, study.generator(suite, design, repeat))
        found = intervals(gaps, priors) | {"Satterthwaite": satterthwaite(gaps)}
        for name, ends in found.items():
            where = {"design": "{}×{}".format(*design), "suite": suite, "pair": pair}
            rows.append({"prior": name} | where | judged(*ends, truth))
    return rows


def elsewhere(task: tuple) -> dict:
    """Fit one machine, and judge the expectation against another's mean."""
    suite, workloads, grids, prior, repeats = task
    rows = []
    for repeat in range(repeats):
        grid, rng = grids[repeat % len(grids)], study.generator(suite, workloads, repeat)
        here, other = rng.permutation(grid.shape[1])[:2]
        gaps = grid[rng.permutation(len(grid))[:workloads], here]
        sampling = (gaps.mean() - grid[:, here].mean()) / np.sqrt(1 - workloads / len(grid))
        truth = gaps.mean() - sampling + (grid[:, other] - grid[:, here]).mean()
        found = suites.fit(gaps[:, None], bp.Model(prior)).report()["elsewhere"]
        rows.append(judged(found["lower"], found["upper"], truth))
    return {"suite": suite, "workloads": workloads, **pd.DataFrame(rows).mean()}


def own_prior(suite: str, repeats: int) -> list[tuple]:
    """Learn from the pairs among every other method, and judge on the pairs among the rest."""
    grids = suites.grids(suite, 20)
    methods = set(sorted({method for pair in grids for method in pair})[::2])
    seen = [suites.fit(grid.to_numpy()) for pair, grid in grids.items() if set(pair) <= methods]
    unseen = [grid.to_numpy() for pair, grid in grids.items() if not set(pair) & methods]
    priors = {
        "independent": bp.LearnedPrior(unlike=1),
        "learned": fit_prior.fitted(suite),
        f"from {len(seen)} own fits": bp.learn(seen).terms[-1],
    }
    return [(suite, (20, 2), unseen, priors, repeats)]


def summary(results: object) -> pd.DataFrame:
    """Return each suite's figures, with a pair's width and score over the independent prior's."""
    rows = pd.DataFrame(itertools.chain.from_iterable(results))
    pairs = rows.groupby(["prior", "design", "suite", "pair"], sort=False).mean()
    sizes = ["width", "score"]
    pairs[sizes] /= pairs.loc["independent", sizes].reindex(pairs.index.droplevel(0)).to_numpy()
    return pairs.groupby(["prior", "design", "suite"], sort=False).mean()


def main() -> None:
    options = study.arguments(__doc__, repeats=800)
    tasks, alone = [], []
    for suite in suites.FILES:
        learned = fit_prior.fitted(suite)
        priors = {"independent": bp.LearnedPrior(unlike=1), "learned": learned}
        priors["narrower"] = replace(learned, unlike=NARROWER)
        for design in DESIGNS:
            grids = suites.grids(suite, design[0]).values()
            larger = [grid.to_numpy() for grid in grids if grid.shape[1] > design[1]]
            tasks.append((suite, design, larger, priors, options.repeats))
        for workloads in (5, 20):
            grids = [grid.to_numpy() for grid in suites.grids(suite, workloads).values()]
            alone.append((suite, workloads, grids, learned, options.repeats // 4))
    with study.executor(options) as executor:
        others = pd.DataFrame(executor.map(elsewhere, alone)).set_index(["workloads", "suite"])
        study.show("elsewhere", others)
        study.show("Its mean over suites", others.groupby("workloads").mean())
        found = summary(executor.map(algorithm, tasks))
        study.show("Mean over suites", found.groupby(["prior", "design"], sort=False).mean())
        study.show("Coverage", found["coverage"].unstack(sort=False))
        own = [task for suite in ("Squash", "MLX") for task in own_prior(suite, options.repeats)]
        study.show("A prior of one's own", summary(executor.map(algorithm, own)))


if __name__ == "__main__":
    main()
