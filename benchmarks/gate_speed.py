"""The time and memory of `benchpost gate` and `benchpost audit`, on constructed items."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import study


def measure(*arguments: str) -> tuple[float, float]:
    """Return the seconds and peak megabytes of a new Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
        raise SystemExit(f"{' '.join(arguments)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def write_items(path: Path, n: int) -> None:
    rng = study.generator(n)
    base = rng.beta(2, 3, n)
    scores = np.r_[base, (base + rng.normal(0, 0.1, n) * (rng.random(n) < 0.3)).clip(0, 1)]
    table = {"method": np.repeat(["old", "new"], n), "item": np.tile(np.arange(n), 2)}
    table |= {"length": np.tile(rng.integers(1, 50, n), 2), "ndcg": scores.round(5)}
    pd.DataFrame(table).to_csv(path, index=False)


def main() -> None:
    # A child's peak memory starts at its parent's, so the tables are written elsewhere.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as elsewhere:
        commands = {"import pandas, scipy.stats": ["-c", "import pandas, scipy.stats"]}
        for n in (1000, 1_000_000):
            elsewhere.submit(write_items, path := Path(folder, f"{n}.csv"), n).result()
            for name, flag in (("gate", "--margin"), ("audit", "--effect")):
                commands[f"{name}, {n:,} items"] = [
                    "-m",
                    "benchpost",
                    name,
                    str(path),
                    flag,
                    "0.01",
                ]
        runs = [[measure(*command) for command in commands.values()] for _ in range(5)]
    table = pd.DataFrame(np.median(runs, axis=0), list(commands), ["seconds", "peak MB"])
    study.show("Medians of 5", table.assign(ratio=table["seconds"] / table["seconds"].iloc[0]))


if __name__ == "__main__":
    main()
