"""How often the gate's 95% interval holds the true gap, beside three other intervals.

Each real pair of methods is a population: items are drawn from it with replacement, and the truth
is its mean gap. Pairs are chosen at random within a collection. evalstats is used if installed.
"""

import importlib.util
import itertools
from collections.abc import Iterator
from concurrent.futures import Executor

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks import study
from benchpost.questions.gate.items import Sample

SIZES = (10, 27, 100, 1000)
TABLES = ("trec_adhoc_rr", "trec_adhoc_ap", "livebench_items", "langchain_tool_use")
PAIRS = 40
RESAMPLES = 2000


def real_pairs(name: str) -> Iterator[np.ndarray]:
    """Yield two methods' scores on their common items, shape (2, items)."""
    table = pd.read_csv(study.shared(f"data/{name}.csv"))
    collections = [p for _, p in table.groupby("workload")] if "trec" in name else [table]
    for number, part in enumerate(collections):
        keys = [key for key in ("workload", "item") if key in part]
        wide = part.pivot_table(index=keys, columns="method", values="score")
        pairs = list(itertools.combinations(wide.columns, 2))
        for at in study.generator(name, number).permutation(len(pairs))[
            : PAIRS // len(collections)
        ]:
            yield wide[list(pairs[at])].dropna().to_numpy().T


def gate_interval(scores: np.ndarray) -> tuple[float, float]:
    labels = pd.DataFrame(columns=["item"])
    sample = Sample(labels, np.empty(0, int), scores[1] - scores[0], scores, None, (0.0, 1.0), 1)
    return sample.evidence().ends(0.95)


def evalstats_interval(scores: np.ndarray, binary: bool) -> tuple[float, float]:
    from evalstats.core.paired import pairwise_differences

    # These are the methods that its `compare` picks for binary and for bounded scores.
    chosen = {"method": "bonett_price"} if binary else {"method": "logit_t", "score_range": (0, 1)}
    found = pairwise_differences(scores, 1, 0, **chosen)
    return found.ci_low, found.ci_high


def one_pair(task: tuple[str, int, np.ndarray, int, int]) -> list[dict]:
    name, number, scores, n, repeats = task
    rng = study.generator(name, number, n)
    drawn = scores[:, rng.integers(scores.shape[1], size=(repeats, n))].swapaxes(0, 1)
    gaps, truth = drawn[:, 1] - drawn[:, 0], (scores[1] - scores[0]).mean()
    reach = stats.t.ppf(0.975, n - 1) * stats.sem(gaps, axis=1)
    weights = rng.multinomial(n, np.full(n, 1 / n), RESAMPLES) / n
    intervals = {
        "gate": np.array([gate_interval(sample) for sample in drawn]).T,
        "bootstrap": np.quantile(gaps @ weights.T, [0.025, 0.975], axis=1),
        "t": gaps.mean(axis=1) + np.outer([-1, 1], reach),
    }
    if importlib.util.find_spec("evalstats"):
        binary = bool(np.isin(scores, (0, 1)).all())
        intervals["evalstats"] = np.array([evalstats_interval(one, binary) for one in drawn]).T
    return [
        {
            "table": name,
            "items": n,
            "interval": interval,
            "coverage": np.mean((lower <= truth + 1e-12) & (truth - 1e-12 <= upper)),
            "width": np.median(upper - lower) / np.median(2 * reach)
            if np.median(reach)
            else np.nan,
        }
        for interval, (lower, upper) in intervals.items()
    ]


def run(pairs: dict[str, list[np.ndarray]], repeats: int, executor: Executor) -> pd.DataFrame:
    tasks = [
        (name, number, scores, n, repeats)
        for name in pairs
        for number, scores in enumerate(pairs[name])
        for n in SIZES
    ]
    return pd.DataFrame(itertools.chain.from_iterable(executor.map(one_pair, tasks)))


def main() -> None:
    options = study.arguments(__doc__, repeats=2000)
    pairs = {name: list(real_pairs(name)) for name in TABLES}
    with study.executor(options) as executor:
        found = run(pairs, options.repeats, executor)
    print(f"{sum(map(len, pairs.values()))} pairs, {options.repeats} samples of each size")
    summary = {
        "worst": ("coverage", "min"),
        "mean": ("coverage", "mean"),
        "width / t": ("width", "median"),
    }
    for keys in (["items"], ["table", "items"]):
        table = found.groupby([*keys, "interval"], sort=False).agg(**summary).unstack(sort=False)
        study.show(f"By {' and '.join(keys)}", table)


if __name__ == "__main__":
    main()
