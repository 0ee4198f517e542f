"""What it costs to gate 59 workloads by measuring the unsettled ones again, and how often it errs.

The suite is constructed, with the noise of Django's history. With `independent` noise, each run
takes a random build's gaps, over the root of two. With `shared` noise, each round takes both sides
of a random build, so rounds differ as Django's runners do. Either way the sign is random, which
makes Django's real changes a part of the noise. The `history` is forty more builds of one round.
The cost is in runs of the whole suite a side, and a trial stops as inconclusive at 40.
"""

from functools import cache

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import study

MOST_COST = 40
DESIGNS = [
    ("independent", 0.0, False),
    ("independent", 0.1, False),
    ("shared", 0.0, False),
    ("shared", 0.1, False),
    ("independent", 0.0, True),
    ("independent", 0.1, True),
]


@cache
def builds() -> np.ndarray:
    """Return log times of shape (builds, 2, workloads), from the builds that have them all."""
    table = pd.read_csv(study.shared("data/histories/django_same_job.csv"))
    wide = np.log(table.pivot_table("score", "build", ["method", "workload"])).dropna()
    return wide.to_numpy().reshape(len(wide), 2, -1)


def one_round(rng: np.random.Generator, noise: str, slowdowns: np.ndarray) -> pd.DataFrame:
    drawn = rng.permuted(builds()[rng.integers(len(builds()), size=2)].T, axis=1).T
    if noise == "shared":
        logs = builds()[rng.integers(len(builds())), rng.permutation(2)]
    else:
        logs = np.diff(drawn, axis=1)[:, 0] / np.sqrt(2)
    side, workload = np.indices(logs.shape).reshape(2, -1)
    seconds = np.exp(logs).ravel() * (1 + side * slowdowns[workload])
    methods = np.array(["base", "head"])[side]
    return pd.DataFrame({"method": methods, "workload": workload.astype(str), "seconds": seconds})


def one_change(task: tuple[str, float, bool, int]) -> dict:
    noise, slowdown, with_history, _ = task
    rng, count = study.generator(*task), builds().shape[2]
    slowdowns, options = slowdown * (np.arange(count) == rng.integers(count)), {}
    if with_history:
        past = (one_round(rng, noise, 0 * slowdowns).assign(build=n) for n in range(40))
        options["history"] = pd.concat(past, ignore_index=True)
    rounds, left, looked, verdict = [], [], 0, "inconclusive"
    while verdict == "inconclusive" and sum(map(len, rounds)) < 2 * count * MOST_COST:
        rows = one_round(rng, noise, slowdowns).assign(process=len(rounds))
        rounds.append(rows[rows["workload"].isin(left)] if left else rows)
        if len(rounds) >= max(3, 1.125 * looked):
            table, looked = pd.concat(rounds, ignore_index=True), len(rounds)
            report = bp.gate(table, margin="5%", sequential=True, **options)
            verdict, left = report["verdict"], report["unsettled"]
    return {
        "noise": noise,
        "slowdown": slowdown,
        "history": with_history,
        "exit 0": 100.0 * (verdict == "pass"),
        "exit 1": 100.0 * (verdict == "regression"),
        "cost": sum(map(len, rounds)) / 2 / count,
        "rounds": len(rounds),
    }


def main() -> None:
    options = study.arguments(__doc__, repeats=200)
    with study.executor(options) as executor:
        for design in DESIGNS:
            tasks = [(*design, n) for n in range(options.repeats // (4 if design[2] else 1))]
            rows = pd.DataFrame(executor.map(one_change, tasks, chunksize=10))
            study.show("Verdicts, %", rows.groupby(["noise", "slowdown", "history"]).mean())


if __name__ == "__main__":
    main()
