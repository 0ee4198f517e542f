"""The tables that the speed studies time."""

import numpy as np
import pandas as pd

from benchmarks import study

OPTIONS = {"baseline": "A", "candidate": "B", "better": "lower", "scale": "log-ratio"}


def constructed(workloads: int, machines: int, runs: int, missing: float = 0.0) -> pd.DataFrame:
    """Return times whose log gap follows the default model, with noise that varies by workload."""
    rng = study.generator(workloads, machines, runs)
    gap = 0.1 + rng.normal(0, 0.2, (workloads, 1)) + rng.normal(0, 0.1, machines)
    gap += rng.normal(0, 0.05, gap.shape)
    side, w, h, run = np.indices((2, workloads, machines, runs), dtype=np.int32).reshape(4, -1)
    noise = rng.lognormal(np.log(0.03), 0.5, workloads)[w] * rng.standard_normal(len(w))
    table = {
        "method": pd.Categorical.from_codes(side, ["A", "B"]),
        "workload": pd.Categorical.from_codes(w, [f"w{n}" for n in range(workloads)]),
        "hardware": pd.Categorical.from_codes(h, [f"m{n}" for n in range(machines)]),
        "replicate": run,
        "score": np.exp(rng.normal(0, 1, gap.shape)[w, h] + side * gap[w, h] + noise),
    }
    return pd.DataFrame(table)[(rng.random(gap.shape) >= missing)[w, h]]


def real(name: str, baseline: str, candidate: str) -> pd.DataFrame:
    table = pd.read_csv(study.shared(f"data/{name}.csv"))
    table["method"] = table["method"].map({baseline: "A", candidate: "B"})
    return table[["method", "workload", "hardware", "score"]].dropna()


def kernelbench() -> pd.DataFrame:
    return real("kernelbench", "eager", "inductor_default")


def timm() -> pd.DataFrame:
    return real("timm_compile_pt291", "eager", "compile")


def log_gaps(table: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each run's gap, which is the form that lme4 and Bambi take."""
    keys = [key for key in ("workload", "hardware", "replicate") if key in table]
    wide = np.log(table.pivot(index=keys, columns="method", values="score"))
    return (wide["B"] - wide["A"]).dropna().rename("gap").reset_index()


def matrix(table: pd.DataFrame) -> np.ndarray:
    """Return the log gaps of the workloads that ran on every machine: (workloads, machines)."""
    return (
        log_gaps(table)
        .pivot(index="workload", columns="hardware", values="gap")
        .dropna()
        .to_numpy()
    )
