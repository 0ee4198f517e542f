"""Does the gate's interval hold people's gap, when they label only some of the items?

HANNA's items are a population: each sample draws its 96 items anew, with replacement, and keeps
people's scores on some. ppi-python runs in the Python that BENCHPOST_PEERS names, or in this one.
"""

import itertools
import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import study
from benchmarks.calibration import student
from benchpost.measuring.judge import Judged
from benchpost.questions.gate.items import Sample

JUDGES = ("chatgpt", "beluga13b", "mistral7b", "llama13b")
LOOKS = range(30, 301, 30)
_PEER = """
import json, sys, numpy as np
from ppi_py import ppi_mean_ci
ends = [ppi_mean_ci(*map(np.array, one), alpha=0.05) for one in json.load(sys.stdin)]
print(json.dumps([[float(end[0]) for end in one] for one in ends]))
"""


def sample(judge, people, labelled, bounds=None, cluster=None) -> Sample:
    """Return the gate's sample of scores of shape (2, items), as `Sample` holds them."""
    labels, rows = pd.DataFrame({"item": range(judge.shape[1])}), np.arange(judge.shape[1])
    judged = Judged.fitted(judge, np.where(labelled, people, np.nan))
    return Sample(labels, rows, judge[1] - judge[0], judge, cluster, bounds, 1, judged=judged)


def judged(found: Sample, truth: float) -> dict[str, float]:
    ours, alone = (one.evidence().ends(0.95) for one in (found, found.labelled))
    lower, upper = student(found.gap)
    return {
        "coverage": 100.0 * (ours[0] <= truth <= ours[1]),
        "the judge's own": 100.0 * (lower <= truth <= upper),
        "width": np.ptp(ours),
        "labels alone": np.ptp(alone),
        "t on labels": np.ptp(student(found.labelled.gap)),
    }


def hanna(task: tuple) -> list[dict]:
    name, judge, people, repeats = task
    rng, truth, rows = study.generator(name), np.diff(people.mean(axis=1)).item(), []
    for labels, _ in itertools.product((24, 48), range(repeats)):
        items = rng.integers(96, size=96)
        found = sample(judge[:, items], people[:, items], np.arange(96) < labels)
        rows.append({"labels": labels, "judge": name[0]} | judged(found, truth))
    return rows


def hanna_tasks(repeats: int):
    for criterion, part in pd.read_csv(study.shared("data/hanna.csv")).groupby("criterion"):
        wide = part.pivot(index="item", columns="method", values=["human", *JUDGES])
        for pair, judge in itertools.product(itertools.combinations(wide["human"], 2), JUDGES):
            scores = (wide[rater][list(pair)].to_numpy().T for rater in (judge, "human"))
            yield (judge, criterion, pair), *scores, repeats


def constructed(kind: str, rng: np.random.Generator, items: int = 5000) -> tuple:
    """Return a good judge's scores, people's, their bounds and any clusters. The true gap is 0."""
    if kind == "pass/fail":
        people = 1.0 * (rng.random((2, items)) < 0.6)
        flipped = rng.random((2, items)) < np.where(people, 0.02, [[0.02], [0.08]])
        return np.abs(people - flipped), people, (0.0, 1.0), None
    people, cluster = rng.normal(0, 1, (2, items)), None
    if kind == "in 25 workloads":
        cluster = np.arange(items) * 25 // items
        people[1] += rng.normal(0, 0.3, 25)[cluster]
    return 0.8 * people + rng.normal([[0], [0.2]], 0.3, people.shape), people, None, cluster


def good_judge(task: tuple[str, int]) -> dict:
    rng = study.generator(*task)
    judge, people, bounds, cluster = constructed(task[0], rng)
    labelled = rng.permutation(judge.shape[1]) < 200
    found = sample(judge, people, labelled, bounds, cluster)
    parts = found.labelled.gap, found.gap[labelled], found.gap[~labelled]
    return {"scores": task[0], "peer": [part.tolist() for part in parts]} | judged(found, 0)


def looks(task: tuple[str, int]) -> dict:
    """Label 30 more items before each look, and count an interval that ever excludes the truth."""
    rng = study.generator("looks", *task)
    judge, people, bounds, cluster = constructed(task[0], rng, 1000)
    order = rng.permutation(judge.shape[1])
    each = (sample(judge, people, order < n, bounds, cluster).evidence() for n in LOOKS)
    ends = np.array([replace(one, sequential=True).ends(0.95) for one in each])
    return {"scores": task[0], "ever wrong": 100.0 * (ends[:, 0].max() > 0 or ends[:, 1].min() < 0)}


def peer_widths(samples: list) -> np.ndarray:
    command = [os.environ.get("BENCHPOST_PEERS", sys.executable), "-c", _PEER]
    done = subprocess.run(command, input=json.dumps(samples), capture_output=True, text=True)
    if done.returncode:
        print("Skipped ppi-python. Set BENCHPOST_PEERS to a Python that has it.")
        return np.full(len(samples), np.nan)
    return np.ptp(json.loads(done.stdout), axis=1)


def summary(rows: pd.DataFrame, *keys: str) -> pd.DataFrame:
    found = rows.groupby(list(keys), sort=False).mean(numeric_only=True)
    others = found.columns.intersection(["labels alone", "t on labels", "ppi-python"])
    return found.assign(**{name: found["width"] / found[name] for name in others})


def main() -> None:
    options = study.arguments(__doc__, repeats=500)
    tasks = list(
        itertools.product(("graded", "pass/fail", "in 25 workloads"), range(options.repeats))
    )
    with study.executor(options) as executor:
        real = executor.map(hanna, hanna_tasks(options.repeats // 50), chunksize=50)
        real = pd.DataFrame(itertools.chain.from_iterable(real))
        study.show("HANNA: coverage in %, and our width over others'", summary(real, "labels"))
        study.show("By judge", summary(real, "labels", "judge"))
        made = pd.DataFrame(executor.map(good_judge, tasks, chunksize=50))
        made["ppi-python"] = peer_widths(list(made.pop("peer")))
        study.show(
            "A good constructed judge, with 200 of 5,000 items labelled", summary(made, "scores")
        )
        seen = pd.DataFrame(executor.map(looks, tasks, chunksize=50))
        study.show("Ten sequential looks", seen.groupby("scores", sort=False).mean())


if __name__ == "__main__":
    main()
