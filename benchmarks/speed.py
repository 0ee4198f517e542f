"""Both engines' speed, beside lme4 and Bambi where they are installed. Imports are not timed.

Each fit starts from a data frame in memory. benchpost's time includes its report, and for MCMC the
cross-check. Bambi runs nutpie in 4 chains, each of 1,000 warm-up steps and 1,000 draws.
"""

import argparse
import importlib.util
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
from benchpost.engines.mcmc import sampling

TABLES = {
    "60×4×20": partial(grids.constructed, 60, 4, 20),
    "KernelBench": grids.kernelbench,
    "timm": grids.timm,
    "1,000×8×10": partial(grids.constructed, 1000, 8, 10),
}
# Bambi would take most of an hour on this table.
CAPPED = {"1,000×8×10": {"tune": 150, "draws": 100, "chains": 2}}


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def formula(gaps: pd.DataFrame) -> str:
    cell = " + (1|workload:hardware)" * ("replicate" in gaps)
    return f"gap ~ 1 + (1|workload) + (1|hardware){cell}"


def ours(table: pd.DataFrame, engine: str) -> float:
    """Return the effective draws. The analytic engine's are judged by its interval's ends."""
    report = bp.compare(table, engine=engine, progress=False, **grids.OPTIONS).report()
    found = report["diagnostics"]
    assert report["verdict"] != "withheld"
    return found["ess"]


def lme4(gaps: pd.DataFrame) -> float:
    if not shutil.which("Rscript"):
        return np.nan
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        gaps.to_csv(file.name, index=False)
        script = Path(__file__).with_name("lme4.R")
        return float(subprocess.check_output(["Rscript", script, file.name, formula(gaps)]))


def bambi(gaps: pd.DataFrame, **settings: int) -> float:
    import arviz
    import bambi

    labels = gaps.astype({"workload": str, "hardware": str})
    settings = {"chains": 4, "random_seed": 0, "progressbar": False} | settings
    idata = bambi.Model(formula(gaps), labels).fit(inference_method="nutpie", **settings)
    return float(arviz.ess(idata, var_names=["Intercept"])["Intercept"])


def one_table(name: str, with_bambi: bool) -> dict[str, float]:
    table = TABLES[name]()
    gaps, row = grids.log_gaps(table), {}
    for engine, rounds in (("analytic", 7), ("mcmc", 3)):
        runs = [timed(partial(ours, table, engine)) for _ in range(rounds)]
        row[f"{engine} s"], row[f"{engine} ESS"] = np.median(runs, axis=0)
    # The stricter measure: it counts each point as one draw, though it carries a whole normal.
    fit = bp.compare(table, engine="analytic", **grids.OPTIONS)
    row["analytic points"] = fit._analysis.posterior.effective_points
    row["lme4 s"] = lme4(gaps)
    row["analytic / lme4"] = row["analytic s"] / row["lme4 s"]
    if with_bambi:
        bambi(gaps, tune=5, draws=5, chains=2)  # warms its cache
        row["Bambi s"], row["Bambi ESS"] = timed(partial(bambi, gaps, **CAPPED.get(name, {})))
        for measure in ("analytic ESS", "analytic points", "mcmc ESS"):
            rate = row[measure] / row[f"{measure.split()[0]} s"]
            row[f"{measure}/s over Bambi's"] = rate * row["Bambi s"] / row["Bambi ESS"]
    return row


def cold(tool: str) -> float:
    """Return the seconds that a first fit of the example takes with empty caches."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {"PYTENSOR_FLAGS": f"base_compiledir={folder}", "NUMBA_CACHE_DIR": folder}
        command = [sys.executable, "-m", "benchmarks.speed", "--cold", tool]
        return float(subprocess.check_output(command, env=os.environ | caches).split()[-1])


def first_fit(tool: str) -> float:
    table = bp.read(example="sorting").frame.astype({"method": str})
    table["method"] = table["method"].map({"stable": "A", "quicksort": "B"})
    importlib.import_module("bambi" if tool == "Bambi" else "arviz")
    fit = partial(bambi, grids.log_gaps(table)) if tool == "Bambi" else partial(ours, table, "mcmc")
    return timed(fit)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-bambi", action="store_true")
    parser.add_argument("--cold", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.cold:
        return print(first_fit(options.cold))
    with_bambi = not options.no_bambi and importlib.util.find_spec("bambi") is not None
    rows = {name: one_table(name, with_bambi) for name in TABLES}
    study.show(f"Warm. Bambi's runs are capped on {CAPPED}", pd.DataFrame(rows))
    print(f"\nGraphs compiled for all {len(TABLES)} tables: {len(sampling._compiled)}")
    tools = ["benchpost", *["Bambi"] * with_bambi]
    study.show("Cold, on the sorting example", pd.DataFrame({"seconds": map(cold, tools)}, tools))


if __name__ == "__main__":
    main()
