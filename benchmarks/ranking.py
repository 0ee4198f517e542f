"""How much a ranking settles, how often it is wrong, and how long it takes.

Equal methods are constructed. From each real table of models, eight models and six benchmarks are
drawn, and from each suite of timings five methods, twelve workloads and four machines. An interval
should hold the pair's mean gap over the whole table, corrected for the share of its workloads that
was drawn. A table is contradicted if the other workloads reverse a settled pair by two errors.
"""

import itertools
import time

import numpy as np
import pandas as pd
from scipy import stats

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
    "8 methods, 6 workloads": {"method": 8, "workload": 6},
    "8 methods, 6 workloads, one noisy": {"method": 8, "workload": 6},
    "60 methods, 6 workloads, uneven": {"method": 60, "workload": 6},
    "4 methods beside a fifth far ahead": {"method": 5, "workload": 6},
}
REAL = ["open_llms", "overtraining", "pythia", "squash", "mlx"]


def equal_methods(name: str, rng: np.random.Generator, **sizes: int) -> pd.DataFrame:
    table = pd.DataFrame(itertools.product(*map(range, sizes.values())), columns=list(sizes))
    method, score = table["method"].to_numpy(), rng.standard_normal(len(table))
    if "noisy" in name:
        score *= np.where(method == 0, 4, 1)
    if "uneven" in name:
        score *= np.exp(rng.normal(0, 0.5, sizes["method"]))[method]
    score += 20 * (method == 4) * ("far ahead" in name)
    for role in (role for role in ("workload", "hardware", "item") if role in sizes):
        score += rng.normal(0, 2, sizes[role])[table[role]]
        if "hardware" in sizes or "clans" in name:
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
    ahead = "4" if "far ahead" in name else None
    return np.mean(
        [
            any(pair["verdict"] == "better" and pair["candidate"] != ahead for pair in r["pairs"])
            for r in reports
        ]
    )


def real_table(name: str) -> pd.DataFrame:
    """Return a column for each method, and a row for each benchmark or cell."""
    timings = name in ("squash", "mlx")
    table = pd.read_csv(study.shared(f"data/{'models/' * (not timings)}{name}.csv"))
    if timings:
        wide = table.query("score > 0").pivot_table("score", ["workload", "hardware"], "method")
        return -np.log(wide)
    if name == "open_llms":
        return table.set_index("Model").iloc[:, 4:].T.rename_axis("workload")
    return table.pivot_table("accuracy", "benchmark", "model").rename_axis("workload")


def drawn(whole: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    crossed = whole.index.nlevels > 1
    sizes, methods = ({"workload": 12, "hardware": 4}, 5) if crossed else ({"workload": 6}, 8)
    while True:
        part = whole
        for role, size in sizes.items():
            labels = part.index.get_level_values(role)
            part = part[labels.isin(rng.choice(labels.unique(), size, replace=False))]
        if (part := part.dropna(axis=1)).shape[1] >= methods:
            return part[rng.choice(part.columns, methods, replace=False)]


def settled(task: tuple[str, int]) -> dict[str, float]:
    name, repeats = task
    whole, found = real_table(name), []
    for n in range(repeats):
        part = drawn(whole, study.generator(name, n))
        table = part.rename_axis(columns="method").stack().reset_index(name="accuracy")
        pairs = pd.json_normalize(bp.rank(table, scale="difference", **ANALYTIC)["pairs"])
        gaps = whole[pairs["candidate"]].to_numpy() - whole[pairs["baseline"]].to_numpy()
        gaps, clear = pd.DataFrame(gaps, whole.index), pairs["verdict"] == "better"
        used = gaps.index.get_level_values("workload").isin(table["workload"])
        share = table["workload"].nunique() / gaps.groupby("workload").mean().count()
        truth = pairs["gap.mean"] + (gaps.mean() - pairs["gap.mean"]) / np.sqrt(1 - share)
        inside = ((pairs["gap.lower"] <= truth) & (truth <= pairs["gap.upper"]))[share < 1]
        means = gaps.loc[part.index].groupby("workload").mean()
        reach = stats.t.ppf(0.975, len(means) - 1) * means.sem()
        by_t = ((truth - means.mean()).abs() <= reach)[share < 1]
        rest = gaps[~used].groupby("workload").mean()
        against = rest.mean() + 2 * rest.sem() < 0
        found.append([clear.mean(), inside.mean(), by_t.mean(), (clear & against).any()])
    return dict(
        zip(["settled", "coverage", "by t", "contradicted"], np.nanmean(found, 0), strict=True)
    )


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
    options = study.arguments(__doc__, repeats=200)
    times = {
        "LiveBench": seconds(pd.read_csv(study.shared("data/livebench_items.csv")), True),
        "KernelBench": seconds(
            pd.read_csv(study.shared("data/kernelbench.csv")), True, scale="log-ratio"
        ),
        "100 methods × 50 items": seconds(
            equal_methods("", study.generator(), method=100, item=50), False
        ),
        "300 methods × 50 items, a tenth absent": seconds(
            equal_methods("", study.generator(), method=300, item=50).sample(
                frac=0.9, random_state=0
            ),
            False,
        ),
        "All of Squash": seconds(
            pd.read_csv(study.shared("data/squash_all.csv.gz")), False, scale="log-ratio"
        ),
    }
    study.show("Seconds", pd.DataFrame(times).T)
    with study.executor(options) as executor:
        rates = executor.map(false_winners, [(name, options.repeats) for name in DESIGNS])
        real = executor.map(settled, [(name, options.repeats) for name in REAL])
        study.show("Real tables", pd.DataFrame(real, REAL))
        study.show("Equal methods", pd.DataFrame({"any false winner": rates}, list(DESIGNS)))


if __name__ == "__main__":
    main()
