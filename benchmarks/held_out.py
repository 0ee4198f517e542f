"""Do `by` and `predict` hold the gaps that they were not shown?

Every figure is for 95% intervals of log-ratios, with one run a cell and the default model.
"""

import shutil
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import study

OPTIONS = {"better": "lower", "scale": "log-ratio", "engine": "analytic"}
BASELINES = {"squash": "zlib:gzip:6", "mlx": "mps", "kernelbench": "eager", "liger": "ref"}
FOLDS = 5


def pairs(name: str, more: tuple[str, ...] = ()) -> dict[str, pd.DataFrame]:
    """Return each method's gaps to the suite's baseline, if they share three machines."""
    table = pd.read_csv(study.shared(f"data/{name}.csv")).query("score > 0")
    keys = ["workload", "hardware", *more]
    wide = np.log(table.pivot_table(index=keys, columns="method", values="score"))
    gaps = wide.drop(columns=BASELINES[name]).sub(wide[BASELINES[name]], axis=0)
    found = {method: gap.dropna().rename("gap").reset_index() for method, gap in gaps.items()}
    return {method: one for method, one in found.items() if one["hardware"].nunique() >= 3}


def fit(gaps: pd.DataFrame) -> bp.Fit:
    return bp.compare(gaps[["workload", "hardware", "gap"]], **OPTIONS)


def judged(found: pd.DataFrame, truth: np.ndarray, shrink: object = 1.0) -> pd.DataFrame:
    """`shrink` is the share of its error that a truth from the same finite grid would show."""
    error = (truth - found["mean"].to_numpy()) / shrink
    truth = found["mean"].to_numpy() + error
    covered = (found["lower"].to_numpy() <= truth) & (truth <= found["upper"].to_numpy())
    clear = found["verdict"].isin(["better", "worse"]).to_numpy()
    wrong = clear & (np.sign(truth) != np.sign(found["mean"].to_numpy()))
    far = np.abs(error) > 4 * found["sd"].to_numpy()
    parts = {"covered": covered, "clear": clear, "wrong": wrong, "beyond 4 sd": far}
    return pd.DataFrame(parts | {"squared error": error**2})


def predicted(gaps: pd.DataFrame, fold: np.ndarray) -> pd.DataFrame:
    parts = []
    for one in np.unique(fold):
        held = gaps[fold == one]
        found = fit(gaps[fold != one]).predict(held[["workload", "hardware"]])
        parts.append(judged(found, held["gap"].to_numpy()))
    return pd.concat(parts)


def lme4_squared_error(gaps: pd.DataFrame, fold: np.ndarray) -> float:
    if not shutil.which("Rscript"):
        return np.nan
    with tempfile.TemporaryDirectory() as folder:
        gaps.assign(fold=fold).to_csv(path := Path(folder, "gaps.csv"), index=False)
        script = Path(__file__).with_name("lme4_predict.R")
        found = subprocess.check_output(["Rscript", script, path], text=True).split()
    return float(((np.array(found, dtype=float) - gaps["gap"]) ** 2).mean())


def by_level(gaps: pd.DataFrame, column: str, rng: np.random.Generator) -> pd.DataFrame:
    """Fit half of the workloads, or of the cells, and take the whole table's means as the truth."""
    if column == "hardware":
        names = gaps["workload"].unique()
        shown = gaps[gaps["workload"].isin(rng.choice(names, len(names) // 2, replace=False))]
    else:
        shown = gaps[rng.random(len(gaps)) < 0.5]
    found, whole = fit(shown).by(column), gaps.groupby(column)["gap"]
    left = 1 - (shown.groupby(column).size() / whole.size())[found.index]
    found, left = found[left > 0], left[left > 0]
    return judged(found, whole.mean()[found.index].to_numpy(), np.sqrt(left.to_numpy()))


def trial(task: tuple[str, str, pd.DataFrame, int]) -> pd.DataFrame:
    name, method, gaps, repeats = task
    rng = study.generator(name, method)
    workloads, machines = (pd.factorize(gaps[role])[0] for role in ("workload", "hardware"))
    cells = rng.permutation(len(gaps)) % FOLDS
    found = {
        "predict: cells": predicted(gaps, cells).assign(lme4=lme4_squared_error(gaps, cells)),
        "predict: workloads": predicted(
            gaps, rng.permutation(workloads.max() + 1)[workloads] % FOLDS
        ),
        "predict: machines": predicted(gaps, machines),
    }
    full = gaps[gaps.groupby("workload")["gap"].transform("size") == machines.max() + 1]
    if full.empty:
        # No kernel of Liger's ran on every machine, so the largest grid that it has is used.
        sets = gaps.groupby("workload")["hardware"].transform(lambda names: "|".join(sorted(names)))
        full = gaps[sets == sets[sets.str.contains("|", regex=False)].mode()[0]]
    for column in ("hardware", "workload"):
        found[f"by: {column}"] = pd.concat(by_level(full, column, rng) for _ in range(repeats))
    table = pd.DataFrame({key: one.mean() for key, one in found.items()}).T
    return table.rename_axis("held out").assign(suite=name, method=method).reset_index()


def time_shares(gaps: pd.DataFrame) -> dict[str, float]:
    """Return the best time of a fit with its report, and what each first call adds to a new fit."""

    def best(call: str) -> float:
        names = {"fit": fit, "gaps": gaps, "rows": gaps[["workload", "hardware"]].sample(100)}
        return min(timeit.repeat(call, "one = fit(gaps)", number=1, repeat=9, globals=names))

    calls = {"hardware": "one.by('hardware')", "workload": "one.by('workload')"}
    calls |= {"predict": "one.predict(rows)"}
    calls |= {"all three": "; ".join(calls.values())}
    alone = best("fit(gaps)")
    times = {"fit, s": alone, "with report, s": best("fit(gaps).report()")}
    return times | {f"{name} ÷ fit": best(call) / alone for name, call in calls.items()}


def main() -> None:
    options = study.arguments(__doc__, repeats=20)
    suites = {name: pairs(name) for name in BASELINES}
    tasks = [
        (name, method, gaps, options.repeats)
        for name, found in suites.items()
        for method, gaps in found.items()
    ]
    with study.executor(options) as executor:
        found = pd.concat(executor.map(trial, tasks))
    groups = found.drop(columns="method").groupby(["held out", "suite"])
    table = groups.mean().assign(worst=groups["covered"].min(), pairs=groups.size())
    table["error ÷ lme4's"] = np.sqrt(table.pop("squared error") / table.pop("lme4"))
    study.show("Shares, averaged over each suite's pairs of methods", table)
    times = {name: time_shares(max(found.values(), key=len)) for name, found in suites.items()}
    study.show("Time", pd.DataFrame(times).T)


if __name__ == "__main__":
    main()
