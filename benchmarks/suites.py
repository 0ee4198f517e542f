"""Six real suites as full grids of log-ratios, one for each pair of methods."""

import itertools
from functools import cache

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import study

FILES = {
    "KernelBench": "kernelbench",
    "timm": "timm_compile_pt291",
    "Squash": "squash",
    "MLX": "mlx",
    "LLM inference": "llm_inference_bench",
    "GPU precision": "torch_gpu_precision",
}
FEWEST_MACHINES = 3


@cache
def grids(suite: str, workloads: int = 10) -> dict[tuple[str, str], pd.DataFrame]:
    """Return each pair's gaps on more than this many `workloads`, with no cell missing."""
    table = pd.read_csv(study.shared(f"data/{FILES[suite]}.csv")).query("score > 0")
    if "n_devices" in table:
        # Throughput on more devices is another workload.
        table["workload"] += "|" + table["n_devices"].astype(str)
    logs = table.assign(score=np.log(table["score"]))
    wide = logs.pivot_table(index=["workload", "hardware"], columns="method", values="score")
    found = {
        (first, second): _largest((wide[second] - wide[first]).dropna().unstack(), workloads)
        for first, second in itertools.combinations(wide.columns, 2)
    }
    return {pair: grid for pair, grid in found.items() if grid is not None}


def _largest(gaps: pd.DataFrame, workloads: int) -> pd.DataFrame | None:
    """Keep as many of the fullest machines as leave enough workloads in common."""
    order = gaps.count().sort_values(ascending=False, kind="stable").index
    for count in range(len(order), FEWEST_MACHINES - 1, -1):
        if len(grid := gaps[order[:count]].dropna()) > workloads:
            return grid
    return None


def fit(gaps: np.ndarray, model: bp.Model | str | None = None) -> bp.Fit:
    w, h = np.indices(gaps.shape).reshape(2, -1)
    table = pd.DataFrame({"workload": w, "hardware": h, "gap": gaps.ravel()})
    return bp.compare(table, scale="log-ratio", better="lower", engine="analytic", model=model)
