"""Both engines' speed, side by side with lme4 and Bambi where they are installed.

Whole commands fit the sorting example, with empty caches and then with warm ones. The tools take
turns, and each figure is a median. A fit in one process starts from a data frame. benchpost's time
includes its report, and for MCMC the cross-check. Bambi runs nutpie in 4 chains, each of 1,000
warm-up steps and 1,000 draws, and only on the small tables, since the others would take hours.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import grids, study

HERE = Path(__file__).parent


def sorting() -> pd.DataFrame:
    table = bp.read(example="sorting").frame.astype({"method": str})
    return table.assign(method=table["method"].map({"stable": "A", "quicksort": "B"}))


def tenfold(table: pd.DataFrame) -> pd.DataFrame:
    """Return ten copies of each workload, each with a constructed shift of its gap."""
    names = table["workload"].astype(str)
    table = pd.concat(
        [table.assign(workload=names + f" {n}") for n in range(10)], ignore_index=True
    )
    codes = pd.factorize(table["workload"])[0]
    shifts = study.generator("tenfold").normal(0, 0.05, codes.max() + 1)
    return table.assign(score=table["score"] * np.exp(shifts[codes] * (table["method"] == "B")))


TABLES = {
    "sorting": sorting,
    "sorting × 10": lambda: tenfold(sorting()),
    "timm": grids.timm,
    "timm × 10": lambda: tenfold(grids.timm()),
}


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def written(table: pd.DataFrame, folder: str) -> list[str]:
    """Return the file and the formula that lme4 and Bambi take."""
    gaps, path = grids.log_gaps(table), os.path.join(folder, "gaps.csv")
    gaps.to_csv(path, index=False)
    cell = " + (1|workload:hardware)" * ("replicate" in gaps)
    return [path, f"gap ~ 1 + (1|workload) + (1|hardware){cell}"]


def output(command: list[Any], caches: str | None = None) -> list[str]:
    moved = {"PYTENSOR_FLAGS": f"base_compiledir={caches}", "NUMBA_CACHE_DIR": str(caches)}
    env = os.environ | (moved if caches else {})
    return subprocess.check_output(command, env=env, stderr=subprocess.DEVNULL, text=True).split()


def ours(table: pd.DataFrame, engine: str) -> float:
    """Return the effective draws. The analytic engine's are judged by its interval's ends."""
    report = bp.compare(table, engine=engine, progress=False, **grids.OPTIONS).report()
    assert report["verdict"] != "withheld"
    return report["diagnostics"]["ess"]


def commands(bambi: str | None, rounds: int, folder: str) -> pd.DataFrame:
    compare = [sys.executable, "-m", "benchpost", "compare", "--example", "sorting"]
    tools = {"analytic": [*compare, "--engine", "analytic"], "default": compare}
    if bambi:
        tools["Bambi"] = [bambi, HERE / "bambi_fit.py", *written(sorting(), folder)]
    rows = []
    for _ in range(rounds):
        for name, command in tools.items():
            with tempfile.TemporaryDirectory() as caches:
                rows.append([name, *(timed(partial(output, command, caches))[0] for _ in "ab")])
    found = pd.DataFrame(rows, columns=["seconds", "empty caches", "warm"])
    return found.groupby("seconds", sort=False).median()


def fits(name: str, bambi: str | None, rounds: int, folder: str) -> pd.Series:
    table, rows = TABLES[name](), []
    arguments = written(table, folder)
    for _ in range(rounds):
        row = {
            "analytic s": np.median([timed(partial(ours, table, "analytic"))[0] for _ in "abcde"])
        }
        if shutil.which("Rscript"):
            row["lme4 s"] = float(output(["Rscript", HERE / "lme4.R", *arguments])[-1])
            row["analytic / lme4"] = row["analytic s"] / row["lme4 s"]
        row["default s"], draws = timed(partial(ours, table, "mcmc"))
        rows.append(row | {"default draws/s": draws / row["default s"]})
    found = pd.DataFrame(rows).median()
    if bambi and name.startswith("sorting"):
        version, seconds, draws = output([bambi, HERE / "bambi_fit.py", *arguments])[-3:]
        found[f"Bambi {version} s"] = float(seconds)
        found["Bambi draws/s"] = float(draws) / float(seconds)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bambi", metavar="PYTHON", help="a Python that has Bambi and nutpie")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        given = options.bambi, options.rounds, folder
        study.show("Whole commands", commands(*given))
        ours(grids.constructed(6, 2, 2), "mcmc")
        study.show("Later fits", pd.DataFrame({name: fits(name, *given) for name in TABLES}))


if __name__ == "__main__":
    main()
