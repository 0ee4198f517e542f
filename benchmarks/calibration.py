"""How often the algorithm effect's 95% interval holds the truth, on small designs.

A design draws its workloads and machines with replacement from a real grid, whose mean is the
truth, or from a constructed population. The interval score is the width plus 40 times any miss.
"""

import itertools
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

import benchpost as bp
from benchmarks import grids, study, suites

DESIGNS = ((3, 2), (5, 3), (10, 2), (30, 2), (30, 3))
BATCH = 50


@dataclass(frozen=True)
class Constructed:
    """Scales in units of the workload scale, 0.3. Finite `dof` makes every effect Student's."""

    hardware: float
    cell: float = 0.5
    dof: float = 1e9

    def draw(
        self, workloads: int, machines: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        shapes = {
            (workloads, 1): 1.0,
            (machines,): self.hardware,
            (workloads, machines, 1): self.cell,
        }
        u, v, e = (0.3 * scale * rng.standard_t(self.dof, shape) for shape, scale in shapes.items())
        return 0.1 + u + v + e[..., 0], 0.1


@dataclass(frozen=True)
class Real:
    gaps: np.ndarray

    def draw(
        self, workloads: int, machines: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        rows, columns = map(rng.choice, self.gaps.shape, (workloads, machines))
        return self.gaps[np.ix_(rows, columns)], self.gaps.mean()


def fit(gaps: np.ndarray) -> bp.Report:
    return suites.fit(gaps).report()


def student(values: np.ndarray) -> tuple[float, float]:
    reach = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return values.mean() - reach, values.mean() + reach


def satterthwaite(gaps: np.ndarray) -> tuple[float, float]:
    """Two-way random effects by mean squares, with negative variance components set to zero."""
    (workloads, machines), mean = gaps.shape, gaps.mean()
    u, v = gaps.mean(axis=1, keepdims=True) - mean, gaps.mean(axis=0) - mean
    dof = np.array([workloads - 1, machines - 1, (workloads - 1) * (machines - 1)])
    sums = [machines * (u**2).sum(), workloads * (v**2).sum(), ((gaps - mean - u - v) ** 2).sum()]
    squares = sums / dof
    kept = (squares[:2] > squares[2]).astype(float)
    parts = np.r_[kept, 1 - kept.sum()] * squares
    pooled = max(parts.sum() ** 2 / max((parts**2 / dof).sum(), 1e-300), 1)
    reach = stats.t.ppf(0.975, pooled) * np.sqrt(parts.sum() / gaps.size)
    return mean - reach, mean + reach


def one_batch(task: tuple[str, Constructed | Real, tuple[int, int], range]) -> list[dict]:
    name, population, design, repeats = task
    rows = []
    for repeat in repeats:
        gaps, truth = population.draw(*design, study.generator(name, design, repeat))
        found = fit(gaps)["algorithm"]
        intervals = {
            "benchpost": (found["lower"], found["upper"]),
            "Satterthwaite": satterthwaite(gaps),
            "t, workloads": student(gaps.mean(axis=1)),
            "t, cells": student(gaps.ravel()),
        }
        for interval, (lower, upper) in intervals.items():
            miss = max(lower - truth, truth - upper, 0)
            row = {"grid": name, "design": "{}×{}".format(*design), "interval": interval}
            rows.append(row | {"coverage": miss == 0, "score": upper - lower + 40 * miss})
    return rows


def run(populations: dict, repeats: int, executor: Executor) -> pd.DataFrame:
    tasks = [
        (name, population, design, range(start, min(start + BATCH, repeats)))
        for name, population in populations.items()
        for design in DESIGNS
        for start in range(0, repeats, BATCH)
    ]
    rows = pd.DataFrame(itertools.chain.from_iterable(executor.map(one_batch, tasks)))
    return rows.groupby(["grid", "design", "interval"], sort=False).mean()


def main() -> None:
    options = study.arguments(__doc__, repeats=400)
    targets = {"KernelBench": Real(grids.matrix(grids.kernelbench()))}
    targets |= {f"hardware {times:g}×": Constructed(times) for times in (0.5, 1, 2)}
    others = {
        "timm": Real(grids.matrix(grids.timm())),
        "no hardware effect": Constructed(0),
        "heavy tails": Constructed(1, dof=3),
        "hardware 5×": Constructed(5),
    }
    with study.executor(options) as executor:
        found = run(targets | others, options.repeats, executor)
    coverage, score = (found[key].unstack(sort=False) for key in ("coverage", "score"))
    study.show("benchpost's coverage", coverage["benchpost"].unstack(sort=False))
    study.show("Coverage in the worst design", coverage.groupby("grid", sort=False).min())
    totals = score.groupby("grid", sort=False).sum()
    totals.loc["the first four"] = totals.loc[list(targets)].sum()
    study.show("Total score over Satterthwaite's", totals.div(totals["Satterthwaite"], axis=0))


if __name__ == "__main__":
    main()
