"""Do the ingredients' intervals hold, and does the mean over workloads when noise follows the gap?

The designs are constructed. The check against lme4 uses real agents' returns.
"""

import itertools
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import study
from benchmarks.calibration import student

NAMES = ["a", "b", "c"]
RECIPES = {
    "full factorial": np.array([*itertools.product((0, 1), repeat=3)]),
    "leave one out": 1 - np.eye(4, 3, -1, dtype=int),
    "add one at a time": np.tri(4, 3, -1, dtype=int),
}
# The last two ingredients are null. The first of those helps on some workloads and hurts on others.
EFFECTS, SCALES = np.array([0.15, 0, 0]), np.array([0.2, 0.1, 0.01])
OPTIONS = {"better": "higher", "engine": "analytic"}


def constructed(recipes: np.ndarray, workloads: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return three runs of each recipe on each workload."""
    method, workload, run = np.indices((len(recipes), workloads, 3)).reshape(3, -1)
    means = recipes @ rng.normal(EFFECTS, SCALES, (workloads, 3)).T + rng.normal(0, 1, workloads)
    means += rng.normal(0, 0.03, means.shape)
    table = pd.DataFrame(recipes[method], columns=NAMES).assign(workload=workload, replicate=run)
    return table.assign(score=rng.normal(means[method, workload], 0.05))


def ingredients(task: tuple[str, int, int]) -> list[dict]:
    kind, workloads, _ = task
    table = constructed(RECIPES[kind], workloads, study.generator(*task))
    rows = []
    for one, size in zip(
        bp.ablate(table, ingredient=NAMES, **OPTIONS)["effects"], EFFECTS, strict=True
    ):
        truth, clear = size * (1 if one["level"] == "1" else -1), one["verdict"] != "inconclusive"
        found = {
            "coverage": one["lower"] <= truth <= one["upper"],
            "found" if size else "false": clear,
        }
        rows.append(
            {"design": kind, "workloads": workloads} | {n: 100.0 * v for n, v in found.items()}
        )
    return rows


def noisy_gaps(task: tuple[str, int, int]) -> dict:
    """Each workload's noise is proportional to its gap. The gaps are normal, or skewed."""
    shape, workloads, _ = task
    rng = study.generator(*task)
    gaps = rng.normal(1, 1, workloads) if shape == "normal" else rng.exponential(1, workloads)
    runs = rng.normal(gaps[:, None], 0.02 + np.abs(gaps)[:, None], (workloads, 4))
    table = pd.DataFrame({"workload": np.repeat(range(workloads), 4), "gap": runs.ravel()})
    found = bp.compare(table, **OPTIONS).report()["algorithm"]
    ends = {"benchpost": (found["lower"], found["upper"]), "t": student(runs.mean(axis=1))}
    covered = {name: 100.0 * (lower <= 1 <= upper) for name, (lower, upper) in ends.items()}
    return {"gaps": shape, "workloads": workloads, "mean estimate": found["mean"]} | covered


def against_lme4() -> pd.DataFrame:
    path = study.shared("data/atari.csv")
    options = {"normalise": "range", "baseline": "DQN+CNN"} | OPTIONS
    effects = bp.ablate(path, ingredient=["agent", "encoder"], **options)["effects"]
    ours = pd.DataFrame(effects).set_index("level")[["mean", "sd"]]
    with tempfile.TemporaryDirectory() as folder:
        script, out = Path(__file__).with_name("lme4_ablation.R"), Path(folder) / "effects.csv"
        subprocess.run(["Rscript", script, path, out], check=True, capture_output=True)
        return ours.join(pd.read_csv(out, index_col=0))


def main() -> None:
    options = study.arguments(__doc__, repeats=200)
    repeats = range(options.repeats)
    with study.executor(options) as executor:
        tasks = itertools.product(RECIPES, (6, 20), repeats)
        rows = pd.DataFrame(itertools.chain(*executor.map(ingredients, tasks, chunksize=20)))
        study.show("Ingredients, %", rows.groupby(["design", "workloads"], sort=False).mean())
        study.show("Over both sizes", rows.groupby("design", sort=False).mean())
        tasks = itertools.product(("normal", "skewed"), (10, 40), range(2 * options.repeats))
        rows = pd.DataFrame(executor.map(noisy_gaps, tasks, chunksize=20))
        study.show("Coverage of a mean of 1, %", rows.groupby(["gaps", "workloads"]).mean())
    if shutil.which("Rscript"):
        study.show("Atari, normalised by range", against_lme4())


if __name__ == "__main__":
    main()
