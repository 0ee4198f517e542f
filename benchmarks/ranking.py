"""A ranking's speed, and how often it names a winner among equal, constructed methods."""

import itertools
import time

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import study

ANALYTIC = {"engine": "analytic", "better": "higher"}
DESIGNS = {
    "5 methods, 20 items": {"method": 5, "item": 20},
    "5 methods, 20 pass/fail items": {"method": 5, "item": 20},
    "5 methods, 3 runs": {"method": 5, "replicate": 3},
    "5 methods, 8 workloads × 3 machines": {"method": 5, "workload": 8, "hardware": 3},
    "5 methods, 30 items, one noisy": {"method": 5, "item": 30},
    "6 methods, 30 items, two clans": {"method": 6, "item": 30},
    "30 methods, 50 items": {"method": 30, "item": 50},
}


def equal_methods(name: str, rng: np.random.Generator, **sizes: int) -> pd.DataFrame:
    table = pd.DataFrame(itertools.product(*map(range, sizes.values())), columns=list(sizes))
    method, score = table["method"].to_numpy(), rng.standard_normal(len(table))
    if "noisy" in name:
        score *= np.where(method == 0, 4, 1)
    for role in (role for role in ("workload", "hardware", "item") if role in sizes):
        score += rng.normal(0, 2, sizes[role])[table[role]]
        if role != "item" or "clans" in name:
            owner = method % 2 if "clans" in name else method
            score += rng.normal(0, 1 + 2 * ("clans" in name), (sizes["method"], sizes[role]))[
                owner, table[role]
            ]
    return table.assign(score=score > 0 if "pass/fail" in name else score)


def false_winners(task: tuple[str, int]) -> float:
    name, repeats = task
    tables = (
        equal_methods(name, study.generator(name, n), **DESIGNS[name]) for n in range(repeats)
    )
    reports = (bp.rank(table, **ANALYTIC) for table in tables)
    return np.mean([any(pair["verdict"] == "better" for pair in r["pairs"]) for r in reports])


def seconds(table: pd.DataFrame, each_pair: bool, **options: str) -> dict[str, float]:
    scores, found = bp.read(table), {}
    bp.rank(scores, **ANALYTIC | options)
    start = time.perf_counter()
    bp.rank(scores, **ANALYTIC | options)
    found["rank"], start = time.perf_counter() - start, time.perf_counter()
    for first, second in itertools.combinations(scores.methods, 2) if each_pair else ():
        bp.compare(scores, baseline=first, candidate=second, **ANALYTIC | options).report()
        found["every pair"] = time.perf_counter() - start
    return found


def main() -> None:
    options = study.arguments(__doc__, repeats=500)
    times = {
        "LiveBench": seconds(pd.read_csv(study.shared("data/livebench_items.csv")), True),
        "KernelBench": seconds(
            pd.read_csv(study.shared("data/kernelbench.csv")), True, scale="log-ratio"
        ),
        "100 methods × 50 items": seconds(
            equal_methods("", study.generator(), method=100, item=50), False
        ),
        "All of Squash": seconds(
            pd.read_csv(study.shared("data/squash_all.csv.gz")), False, scale="log-ratio"
        ),
    }
    study.show("Seconds", pd.DataFrame(times).T)
    with study.executor(options) as executor:
        rates = executor.map(false_winners, [(name, options.repeats) for name in DESIGNS])
        study.show("Equal methods", pd.DataFrame({"any false winner": rates}, list(DESIGNS)))


if __name__ == "__main__":
    main()
