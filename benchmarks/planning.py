"""Planned measurements against random ones: on constructed pools, and replaying KernelBench."""

import math
import time
from functools import partial

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import grids, study

DESCRIPTORS = ["size", "sparsity", "depth", "width"]
SCALE, NOISE = 0.02, 0.03
MODEL = bp.Model(
    bp.Algorithm(bp.Prior("Normal")),
    bp.Workload(scale=SCALE, descriptors=DESCRIPTORS, descriptor_prior=bp.Prior("Normal")),
    without=["hardware", "cell"],
)
ANALYTIC = {"engine": "analytic", "better": "lower", "scale": "log-ratio"}
ROUNDS, STEPS = 4, 10


def pool(count: int, centre: float, rng: np.random.Generator) -> pd.DataFrame:
    """Return candidates whose descriptors have sd 1, around `centre`. The reference point is 0."""
    table = pd.DataFrame(rng.normal(centre, 1, (count, len(DESCRIPTORS))), columns=DESCRIPTORS)
    return table.assign(workload=[f"w{n}" for n in range(count)], se=NOISE)


def on_a_pool(task: tuple[float, int]) -> dict[str, float]:
    """Count the measurements, after the first five, that bring the sd to 0.02."""
    centre, repeat = task
    table, target = pool(500, centre, study.generator("pool", repeat)), 0.02
    fit = MODEL.fit(table[:5].assign(gap=0.0), **ANALYTIC)
    planned = bp.plan(fit, candidates=table[5:], width=2 * 1.959964 * target)["steps"]
    rows = np.column_stack([np.ones(len(table)), table[DESCRIPTORS]])
    precisions = np.eye(5) + np.cumsum(rows[:, :, None] * rows[:, None], 0) / (SCALE**2 + NOISE**2)
    at_random = int(np.argmax(np.linalg.inv(precisions)[4:, 0, 0] <= target**2))
    return {"centre": centre, "planned": len(planned), "random": at_random}


def replay(gaps: np.ndarray, repeat: int) -> list[dict]:
    """From 5 × 2 cells, add 40 in rounds of 10. The truth is the whole grid's mean."""
    rng = study.generator("replay", repeat)
    gaps = gaps[np.ix_(*map(rng.permutation, gaps.shape))]
    start = [(w, h) for w in range(5) for h in range(2)]
    rest = [cell for cell in np.ndindex(gaps.shape) if cell not in start]
    designs = {
        "start": start,
        "random cells": start + [rest[at] for at in rng.permutation(len(rest))[: ROUNDS * STEPS]],
        "more workloads": [(w, h) for w in range(5 + ROUNDS * STEPS // 2) for h in range(2)],
        "planned": list(start),
    }

    def fit(cells: list[tuple[int, int]]) -> bp.Fit:
        w, h = np.transpose(cells)
        return bp.compare(
            pd.DataFrame({"workload": w, "hardware": h, "gap": gaps[w, h]}), **ANALYTIC
        )

    planned = designs["planned"]
    for _ in range(ROUNDS):
        left = pd.DataFrame(
            [c for c in rest if c not in planned and c[0] < 50], columns=["workload", "hardware"]
        )
        steps = bp.plan(fit(planned), candidates=left, budget=STEPS)["steps"]
        planned += [(int(step["workload"]), int(step["hardware"])) for step in steps]
    rows = []
    for name, cells in designs.items():
        found = fit(cells).report()["algorithm"]
        covered = found["lower"] <= gaps.mean() <= found["upper"]
        row = {"design": name, "squared error": (found["mean"] - gaps.mean()) ** 2}
        rows.append(row | {"coverage": covered, "width": found["upper"] - found["lower"]})
    return rows


def ranking_time() -> pd.DataFrame:
    candidates, table = pool(10_005, 1, study.generator("speed")), grids.kernelbench()
    fit = bp.Model(bp.Workload(descriptors=DESCRIPTORS), without=["hardware", "cell"]).fit(
        pool(30, 1, study.generator("fit")).assign(gap=np.sin(np.arange(30))), **ANALYTIC
    )
    jobs = {
        "analytic fit of KernelBench": lambda: bp.compare(
            table, engine="analytic", **grids.OPTIONS
        ).report(),
        "plan among 10,000 candidates": lambda: bp.plan(fit, candidates=candidates[5:]),
    }
    seconds = dict.fromkeys(jobs, math.inf)
    for name, job in [*jobs.items()] * 5:
        start = time.perf_counter()
        job()
        seconds[name] = min(seconds[name], time.perf_counter() - start)
    return pd.DataFrame({"seconds": seconds})


def main() -> None:
    options = study.arguments(__doc__, repeats=200)
    study.show("Speed, best of 5", ranking_time())
    gaps = grids.matrix(grids.kernelbench())
    with study.executor(options) as executor:
        tasks = [(centre, n) for centre in (0.5, 1, 2) for n in range(options.repeats // 4)]
        pools = pd.DataFrame(executor.map(on_a_pool, tasks)).query("random > 0")
        replays = executor.map(partial(replay, gaps), range(options.repeats))
        found = (
            pd.DataFrame([row for rows in replays for row in rows])
            .groupby("design", sort=False)
            .mean()
        )
    study.show(
        "Pools: medians",
        pools.assign(ratio=pools["planned"] / pools["random"]).groupby("centre").median(),
    )
    study.show("KernelBench", found.assign(error=np.sqrt(found.pop("squared error"))))


if __name__ == "__main__":
    main()
