"""Steps and drift injected into real noise, as found by `history`, apache-otava and asv.

The noise is a stretch of a real table less each workload's running median, with its builds then
shuffled, singly or in blocks. A finding is a hit if it names the right workload within 2 builds,
and a step is hit only once. Any other finding is false, as is each drift or whole-suite finding.
The peers run in the Python that BENCHPOST_PEERS names, or else in this one.
"""

import itertools
import json
import os
import subprocess
import sys
from concurrent.futures import Executor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import replay, study

STRETCHES = {"django_same_job": (200, 399), "msal": (160, 434), "pyo3": (105, 273)}
SIZES, BLOCKS = (0, 0.05, 0.1, 0.2, 0.5), (1, 5)
BUILDS, EDGE, NEAR, WINDOW = 100, 10, 2, 41
LEAST = 0.03
BEFORE_DRIFT, DRIFT, LONGEST_DRIFT = 60, 0.01, 30
PEERS = ("apache-otava", "asv")


class Case(NamedTuple):
    table: str
    block: int
    size: float
    repeat: int


class Step(NamedTuple):
    """`gap` is a log-ratio. `workload` is None for the whole suite, and `build` for a drift."""

    workload: str | None
    build: int | None
    gap: float
    lower: float = np.nan
    upper: float = np.nan


@cache
def levelled(name: str) -> pd.DataFrame:
    """Return log times, builds × workloads, with lasting changes taken out."""
    wide = replay.log_times(replay.read(name)).loc[slice(*STRETCHES[name])].dropna(axis=1)
    # The ends are left out, since a median over part of a window does not follow a step there.
    return (wide - wide.rolling(WINDOW, center=True).median() + wide.median()).dropna()


def shuffled(wide: pd.DataFrame, block: int, rng: np.random.Generator) -> pd.DataFrame:
    starts = rng.permutation(len(wide) // block) * block
    return wide.iloc[(starts[:, None] + np.arange(block)).ravel()[:BUILDS]].reset_index(drop=True)


def injected(case: Case) -> tuple[pd.DataFrame, list[Step]]:
    """Step a tenth of the workloads, each once, up or down, at a build of its own."""
    rng = study.generator(*case)
    wide, steps = shuffled(levelled(case.table), case.block, rng), []
    count = max(round(wide.shape[1] / 10), 1) if case.size else 0
    for name in rng.choice(wide.columns, count, replace=False):
        build, gap = rng.integers(EDGE, BUILDS - EDGE), rng.choice([-1, 1]) * np.log1p(case.size)
        wide.loc[build:, name] += gap
        steps.append(Step(name, build, gap))
    return wide, steps


def ours(wide: pd.DataFrame) -> list[Step]:
    times = np.exp(wide).rename_axis(index="build", columns="workload")
    report = bp.history(times.stack().rename("seconds").reset_index())
    return [
        Step(
            one["workload"],
            int(one["build"]) if "build" in one else None,
            *(one["gap"][key] for key in ("mean", "lower", "upper")),
        )
        for one in (*report["changes"], *report["drift"])
    ]


def theirs(peer: str, histories: list[pd.DataFrame]) -> list[list[Step]] | None:
    python = os.environ.get("BENCHPOST_PEERS", sys.executable)
    command = [python, Path(__file__).with_name("step_peers.py"), peer]
    given = json.dumps([np.exp(wide).to_dict("list") for wide in histories])
    found = json.loads(subprocess.check_output(command, input=given, text=True))
    if found is None:
        print(f"Skipped: {peer} is not installed. Set BENCHPOST_PEERS to a Python that has it.")
        return None
    print(peer, found["version"])
    return [[Step(name, at, np.log(ratio)) for name, at, ratio in one] for one in found["steps"]]


def tally(truth: list[Step], found: list[Step]) -> dict[str, int]:
    steps, hits = [one for one in found if one.build is not None], []
    for true in truth:
        own = [one for one in steps if one.workload == true.workload]
        nearest = min(own, key=lambda one: abs(one.build - true.build), default=None)
        if nearest and abs(nearest.build - true.build) <= NEAR:
            hits.append(nearest.lower <= true.gap <= nearest.upper)
    return {
        "true": len(truth),
        "found": len(found),
        "hits": len(hits),
        "covered": sum(hits),
        "drifts": len(found) - len(steps),
        "suite": sum(one.workload is None for one in steps),
    }


def run(repeats: int, executor: Executor) -> pd.DataFrame:
    # A table with four workloads has only one step a history, so it gets more histories.
    cases = [
        Case(name, block, size, repeat)
        for name, block, size in itertools.product(STRETCHES, BLOCKS, SIZES)
        for repeat in range(repeats * (2 if name == "msal" else 1))
    ]
    histories, truths = zip(*map(injected, cases), strict=True)
    answers = {"benchpost": list(executor.map(ours, histories))}
    for peer in PEERS:
        if found := theirs(peer, list(histories)):
            answers[peer] = found
            answers[f"{peer}, 3%"] = [
                [step for step in one if abs(step.gap) >= np.log1p(LEAST)] for one in found
            ]
    return pd.DataFrame(
        case._asdict() | {"detector": detector} | tally(truth, one)
        for detector, found in answers.items()
        for case, truth, one in zip(cases, truths, found, strict=True)
    )


def first_reports(repeat: int) -> dict[str, float]:
    """Return the builds of drift after which its workload is first reported, and how."""
    rng = study.generator("drift", repeat)
    wide = shuffled(levelled("django_same_job"), BLOCKS[-1], rng)
    name = rng.choice(wide.columns)
    wide[name] += np.log1p(DRIFT) * (np.arange(BUILDS) + 1 - BEFORE_DRIFT).clip(0)

    def kinds(builds: int) -> set[str]:
        found = ours(wide[: BEFORE_DRIFT + builds])
        own = [one for one in found if one.workload == name and one.gap > 0]
        return {"drift" if one.build is None else "step" for one in own}

    first = {"drift": np.inf, "step": np.inf}
    for builds in range(1, LONGEST_DRIFT + 1):
        for kind in kinds(builds):
            first[kind] = min(first[kind], builds)
        if first["drift"] == builds:
            break
    return {
        "as drift": first["drift"],
        "as drift or a step": min(first.values()),
        "drift at 30": "drift" in kinds(LONGEST_DRIFT),
    }


def rates(found: pd.DataFrame, *keys: str) -> pd.DataFrame:
    sums = found.groupby(list(keys), sort=False)[["true", "found", "hits", "covered"]].sum()
    return sums.assign(
        precision=sums["hits"] / sums["found"],
        recall=sums["hits"] / sums["true"],
        coverage=sums["covered"] / sums["hits"],
    )


def report(found: pd.DataFrame) -> None:
    stepped, clean = found[found["size"] > 0], found[found["size"] == 0]
    study.show("All steps", rates(stepped, "detector").drop(columns=["covered", "coverage"]))
    for keys in (["table"], ["block"], ["table", "size"]):
        table = rates(stepped, *keys, "detector")[["precision", "recall"]].unstack(sort=False)
        study.show(f"By {' and '.join(keys)}", table)
    for key in ("block", "table", "size"):
        study.show(f"Ours by {key}", rates(stepped[stepped["detector"] == "benchpost"], key))
    false = clean.groupby(["block", "table", "detector"], sort=False)[["found", "drifts", "suite"]]
    study.show(f"Findings in {BUILDS} builds with nothing injected", false.mean())


def report_drift(found: pd.DataFrame) -> None:
    first = found.drop(columns="drift at 30").apply(pd.Series.value_counts).fillna(0)
    study.show("Drifts by the build of their first report", first.sort_index().astype(int).T)
    print(f"Reported as drift at build 30: {found['drift at 30'].sum()} of {len(found)}")


def main() -> None:
    options = study.arguments(__doc__, repeats=6)
    with study.executor(options) as executor:
        report(run(options.repeats, executor))
        report_drift(pd.DataFrame(executor.map(first_reports, range(3 * options.repeats))))


if __name__ == "__main__":
    main()
