"""Replay real CI histories through the gate, which sees only earlier builds, beside three rules.

Every harmless build with 20 builds before it is judged as it stands. An even sample of `--repeats`
of them is judged again with one random workload, or all, slowed. In a `mixed` commit a third of the
workloads, and at least one, take two thirds of their time instead. Nothing is ever accepted, and a
workload that leaves the suite is dropped. The method was chosen on Django, MSAL and MetPy.
"""

import itertools
import tempfile
import time
from concurrent.futures import Executor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import benchpost as bp
from benchmarks import study

TABLES = ("django_same_job", "msal", "pyo3", "fibonacci", "metpy")
FIRST, RECENT = 20, 30
MARGIN, THRESHOLD, FASTER = 0.05, 0.10, -1 / 3


class Trial(NamedTuple):
    table: str
    build: int
    variant: str
    slowdown: float
    mixed: bool = False


class Outcome(NamedTuple):
    """A build that is `held` exits with 1 or 3, and one that is `blocked` with 1."""

    held: bool
    blocked: bool
    regressed: set[str]


@cache
def read(name: str) -> pd.DataFrame:
    return pd.read_csv(study.shared(f"data/histories/{name}.csv"))


def harmless(table: pd.DataFrame) -> np.ndarray:
    known = table[table["touches_code"] == 0] if "touches_code" in table else table
    return known.loc[known["build"] >= FIRST, "build"].unique()


def evenly(builds: np.ndarray, count: int) -> np.ndarray:
    return builds[np.unique(np.linspace(0, len(builds) - 1, count).round().astype(int))]


def worse(table: pd.DataFrame) -> int:
    """Return 1 for times, and −1 for rates."""
    return -1 if table["unit"].iloc[0] == "iter/sec" else 1


def log_times(table: pd.DataFrame, method: str = "head") -> pd.DataFrame:
    """Return one side as builds × workloads."""
    side = table[table["method"] == method] if "method" in table else table
    wide = side.pivot(index="build", columns="workload", values="score")
    return worse(table) * np.log(wide.where(wide > 0))


def slowed(build: pd.DataFrame, workloads: list[str], share: float) -> pd.DataFrame:
    """Make the candidate take `share` longer on `workloads`."""
    hit = build["workload"].isin(workloads) & (build.get("method", "head") == "head")
    return build.assign(score=build["score"] * np.where(hit, (1 + share) ** worse(build), 1))


def with_baseline(past: pd.DataFrame, build: pd.DataFrame) -> pd.DataFrame:
    """Give a build that has one side the previous build as its other, on the workloads of both."""
    if "method" in build:
        return build
    last = past[past["build"] == past["build"].max()]
    both = pd.concat([last.assign(method="base"), build.assign(method="head")])
    return both[both["workload"].duplicated(keep=False)].assign(build=build["build"].iloc[0])


def gate(build: pd.DataFrame, past: pd.DataFrame | None = None) -> Outcome:
    scores = build.filter(["method", "workload", "score", "unit"])
    report = bp.gate(scores, margin=f"{MARGIN:.0%}", history=past, unmatched="drop")
    names = {one["name"] for one in report["workloads"] if one["verdict"].endswith("regression")}
    return Outcome(not report["passed"], report["verdict"].endswith("regression"), names)


def _flagged(over: pd.Series) -> Outcome:
    return Outcome(bool(over.any()), bool(over.any()), set(over.index[over]))


def fixed_threshold(past: pd.DataFrame, build: pd.DataFrame) -> Outcome:
    both = with_baseline(past, build)
    return _flagged((log_times(both) - log_times(both, "base")).iloc[0] > np.log1p(THRESHOLD))


def prediction_limit(past: pd.DataFrame, build: pd.DataFrame) -> Outcome:
    """A one-sided t limit at 5% ÷ workloads, on gaps where there are two sides, else on levels."""
    table = pd.concat([past, build])
    values = log_times(table) - (log_times(table, "base") if "method" in table else 0)
    recent, now = values.iloc[-RECENT - 1 : -1], values.iloc[-1]
    n, excess = recent.count(), now - recent.mean()
    limit = stats.t.isf(0.05 / now.count(), n - 1) * recent.std() * np.sqrt(1 + 1 / n)
    return _flagged((excess > limit) & (excess > np.log1p(MARGIN)))


def inputs(table: pd.DataFrame, trial: Trial) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the earlier builds, the build on trial, and the workloads that were slowed in it."""
    table = table.drop(columns="touches_code", errors="ignore")
    kept = {"last 10": 10, "last 20": 20}.get(trial.variant, trial.build)
    past = table[table["build"].between(trial.build - kept, trial.build - 1)]
    build = table[table["build"] == trial.build]
    names = [*study.generator(trial.table, trial.build).permutation(sorted(set(build["workload"])))]
    rest = len(names) - max(len(names) // 3, 1) * trial.mixed
    slow = names[: rest if trial.variant == "whole suite" else 1]
    return past, slowed(slowed(build, slow, trial.slowdown), names[rest:], FASTER), slow


def one_trial(trial: Trial) -> list[dict]:
    past, build, names = inputs(read(trial.table), trial)
    both = with_baseline(past, build)
    found = {"history": gate(both if trial.variant == "previous as OLD" else build, past)}
    if trial.variant == "all" and not trial.mixed:
        found["fixed 10%"] = fixed_threshold(past, build)
        found["last 30"] = prediction_limit(past, build)
        found["no history"] = gate(both)
    return [
        trial._asdict()
        | {"rule": rule, "held": held, "blocked": blocked, "caught": names[0] in regressed}
        for rule, (held, blocked, regressed) in found.items()
    ]


def trials(name: str, repeats: int) -> list[Trial]:
    builds = harmless(read(name))
    sample = evenly(builds, repeats)
    thin = evenly(sample, max(repeats // 2, 1))
    plan = [("all", builds, [0], False), ("all", sample, [0.2, 0.5, 1], False)]
    plan += [("all", sample, [0, 0.5, 1], True), ("whole suite", sample, [1], True)]
    plan += [("whole suite", sample, [0.2, 1], False), ("last 10", thin, [0, 0.5], False)]
    plan += [("previous as OLD", thin, [0, 0.5], False)] * ("method" not in read(name))
    return [
        Trial(name, int(build), variant, slowdown, mixed)
        for variant, chosen, slowdowns, mixed in plan
        for build, slowdown in itertools.product(chosen, slowdowns)
    ]


def run(repeats: int, executor: Executor) -> pd.DataFrame:
    tasks = [trial for name in TABLES for trial in trials(name, repeats)]
    return pd.DataFrame(itertools.chain.from_iterable(executor.map(one_trial, tasks)))


def shares(found: pd.DataFrame, value: str, *rows: str) -> pd.DataFrame:
    """Return percentages by table, and their mean over those with one job a build."""
    table = 100 * found.pivot_table(value, list(rows), "table", sort=False).astype(float)
    return table.assign(separate=table.drop(columns=TABLES[0], errors="ignore").mean(axis=1))


def report(found: pd.DataFrame) -> None:
    keys = "variant", "mixed", "slowdown", "rule"
    clean, slow = found[found["slowdown"] == 0], found[found["slowdown"] > 0]
    study.show(
        "Builds", found[found["rule"] == "history"].groupby([*keys, "table"]).size().unstack()
    )
    study.show("Harmless builds that exit 1", shares(clean, "blocked", *keys))
    study.show("Harmless builds that exit 1 or 3", shares(clean, "held", *keys))
    study.show("Slowdowns that exit 0", 100 - shares(slow, "held", *keys))
    study.show("The slowed workload is called a regression", shares(slow, "caught", *keys))


def added_time(builds: int = 1000, workloads: int = 200) -> pd.DataFrame:
    """Return a gate's CPU seconds with and without a constructed history, both read from CSV."""
    index = pd.MultiIndex.from_product(
        [range(builds + 1), ["base", "head"], [f"w{at}" for at in range(workloads)]],
        names=["build", "method", "workload"],
    )
    seconds = study.generator("time").lognormal(0, 0.02, len(index)).round(6)
    table = pd.DataFrame({"seconds": seconds}, index).reset_index()
    histories = {"one side": table[table["method"] == "head"].drop(columns="method")}
    histories["two sides"], times = table, {}
    with tempfile.TemporaryDirectory() as folder:
        new, paths = Path(folder, "new.csv"), {"none": None}
        table[table["build"] == builds].drop(columns="build").to_csv(new, index=False)
        for name, past in histories.items():
            paths[name] = Path(folder, f"{len(paths)}.csv")
            past[past["build"] < builds].to_csv(paths[name], index=False)
        for _, (name, path) in itertools.product(range(5), paths.items()):
            start = time.process_time()
            str(bp.gate(new, margin="5%", history=path))
            times.setdefault(name, []).append(time.process_time() - start)
    found = pd.DataFrame(times).median().to_frame("seconds")
    return found.assign(added=found["seconds"] - found["seconds"]["none"])


def main() -> None:
    options = study.arguments(__doc__, repeats=60)
    study.show("CPU time by history, of 1,000 builds × 200 workloads: medians of 5", added_time())
    with study.executor(options) as executor:
        report(run(options.repeats, executor))


if __name__ == "__main__":
    main()
