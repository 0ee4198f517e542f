"""How often do methods with no true gap get a verdict, when each seed was scored many times?

Each method has three seeds. The constructed ones are scored on six workloads and some machines. A
seed's luck is `large` or `small` beside its luck on one workload, and a machine adds little. The
real ones are six of a hundred seeds of one recipe, on eight of their benchmarks.
"""

import itertools

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import study

LUCK = {"large": 1.5, "small": 0.2}


def constructed(rng: np.random.Generator, luck: float, machines: int) -> pd.DataFrame:
    method, seed, workload, machine = np.indices((2, 3, 6, machines)).reshape(4, -1)
    scores = rng.normal(70, 4, 6)[workload] + rng.normal(0, luck, (2, 3))[method, seed]
    scores += rng.normal(0, 0.3, (2, 3, 6))[method, seed, workload]
    labels = {"method": method, "seed": seed, "workload": workload, "hardware": machine}
    return pd.DataFrame(labels).assign(accuracy=rng.normal(scores, 0.05))


def real(rng: np.random.Generator) -> pd.DataFrame:
    table = pd.read_csv(study.shared("data/models/bert_seeds.csv")).drop(columns="n_items")
    seeds, names = (rng.permutation(table[name].unique()) for name in ("seed", "benchmark"))
    table = table[table["seed"].isin(seeds[:6]) & table["benchmark"].isin(names[:8])]
    return table.assign(method=table["seed"].isin(seeds[:3]).astype(int))


def one_table(task: tuple[str, int, int]) -> dict:
    name, machines, _ = task
    rng = study.generator(*task)
    table = constructed(rng, LUCK[name], machines) if name in LUCK else real(rng)
    report = bp.compare(table, engine="analytic").report()
    wrong = bool({report["verdict"], report["training"]["verdict"]} & {"better", "worse"})
    return {"luck": name, "machines": machines, "algorithm": 100.0 * wrong}


def main() -> None:
    options = study.arguments(__doc__, repeats=200)
    designs = [*itertools.product(LUCK, (1, 3, 6)), ("real", 0)]
    tasks = [(*design, n) for design in designs for n in range(options.repeats)]
    with study.executor(options) as executor:
        rows = pd.DataFrame(executor.map(one_table, tasks, chunksize=20))
    study.show("False verdicts, %", rows.groupby(["luck", "machines"], sort=False).mean())


if __name__ == "__main__":
    main()
