"""How often a gate's interval holds the true gap in a statistic of queued requests.

The requests are constructed: 2,000 a run, with random arrivals and exponential service at one
server, which is busy for the given share of the time. Both methods are the same, so the true gap is
none. `naive` takes every request for an independent run. To see what is found, the candidate's
times are then doubled.
"""

import itertools

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import study

REQUESTS = 2000


def latencies(rng: np.random.Generator, load: float) -> np.ndarray:
    service, apart = rng.exponential([[load], [1]], (2, 2 * REQUESTS))
    walk = np.r_[0, np.cumsum(service - apart)[:-1]]
    return (walk - np.minimum.accumulate(walk) + service)[REQUESTS:]


def one_table(task: tuple[float, int, str, int]) -> dict:
    load, runs, statistic, _ = task
    rng = study.generator(*task)
    table = pd.concat(
        pd.DataFrame({"method": name, "run": run, "latency_ms": latencies(rng, load)})
        for name, run in itertools.product(("old", "new"), range(runs))
    )
    slower = table.assign(latency_ms=table["latency_ms"] * (1 + (table["method"] == "new")))
    null, double = (bp.gate(one, margin="5%", statistic=statistic) for one in (table, slower))
    naive = bp.gate(table.drop(columns="run"), margin="5%")
    return {"load": load, "runs": runs, "statistic": statistic} | {
        "covered": 100.0 * (null["gap"]["lower"] <= 0 <= null["gap"]["upper"]),
        "naive": 100.0 * (naive["gap"]["lower"] <= 0 <= naive["gap"]["upper"]),
        "false regression": 100.0 * (null["verdict"] == "regression"),
        "doubling found": 100.0 * (double["verdict"] == "regression"),
    }


def main() -> None:
    options = study.arguments(__doc__, repeats=200)
    designs = itertools.product((0.5, 0.9), (1, 5), ("median", "p99"), range(options.repeats))
    with study.executor(options) as executor:
        rows = pd.DataFrame(executor.map(one_table, list(designs), chunksize=20))
    study.show("%", rows.groupby(["load", "runs", "statistic"]).mean())


if __name__ == "__main__":
    main()
