"""How often a gate that is looked at again and again gives a false verdict.

The data are constructed so that the true drop equals the margin, which makes a pass and a
regression equally false. Each sample grows until the first of either. `no-losses` claims nothing
about the margin, so it is counted apart: the share of samples that show it at some look.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import study
from benchpost.measuring.noise import satterthwaite
from benchpost.questions.gate.decision import Rule
from benchpost.questions.gate.evidence import Evidence
from benchpost.questions.gate.items import Sample
from benchpost.questions.gate.rounds import leans

MARGIN = 0.05
LOOKS = {"ten looks": range(3, 31, 3), "every run": range(2, 301)}
# Items come in larger numbers than runs.
ITEM_LOOKS = {"ten looks": range(30, 301, 30), "every run": range(2, 301)}
NOISE = {
    "normal": lambda rng, size: rng.standard_normal(size),
    "skewed": lambda rng, size: rng.exponential(size=size) - 1,
    "spikes": lambda rng, size: rng.standard_normal(size) + 10 * ((rng.random(size) < 0.05) - 0.05),
}

Looks = Iterator[list[Evidence]]


def welch(scores: np.ndarray) -> Evidence:
    """Return the evidence of log rates of shape (2, runs), as the gate finds it."""
    n = scores.shape[1]
    parts, means = scores.var(axis=1, ddof=1) / n, scores.mean(axis=1)
    dof = float(satterthwaite(parts, np.full(2, n - 1.0)))
    sd, lean = float(np.sqrt(parts.sum())), (*leans(parts, np.array(n))[::-1],)
    return Evidence(n, "run", means[1] - means[0], sd, dof, means[0], lean=lean)


def timings(
    rng: np.random.Generator, sizes: range, noise: str, ratio: float = 1, workloads: int = 1
) -> Looks:
    """The candidate's noise is `ratio` times the baseline's."""
    scores = -0.03 * NOISE[noise](rng, (workloads, 2, sizes[-1])) * [[1], [ratio]]
    scores[:, 1] -= MARGIN
    return ([welch(one[:, :n]) for one in scores] for n in sizes)


def items(rng: np.random.Generator, sizes: range, draw: Callable, each: int = 1) -> Looks:
    """With several items for `each` workload, whole workloads are added."""
    gaps, labels = draw(rng, sizes[-1] * each), pd.DataFrame(columns=["item"])
    for n in sizes:
        cluster = np.arange(n).repeat(each) if each > 1 else None
        sample = Sample(labels, np.empty(0, int), gaps[: n * each], None, cluster, (0.0, 1.0), 1)
        yield [sample.evidence()]


def pass_fail(rng: np.random.Generator, n: int, gains: float) -> np.ndarray:
    return rng.choice([-1.0, 1.0, 0.0], n, p=[gains + MARGIN, gains, 1 - 2 * gains - MARGIN])


def graded(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.beta(4, 2, n) * (1 - 1.5 * MARGIN) - rng.beta(4, 2, n)


def clustered(rng: np.random.Generator, n: int) -> np.ndarray:
    return graded(rng, n) * 0.8 - 0.2 * MARGIN + rng.uniform(-0.15, 0.15, n // 10).repeat(10)


CASES = {
    "timings, normal": (partial(timings, noise="normal"), LOOKS),
    "timings, skewed": (partial(timings, noise="skewed"), LOOKS),
    "timings, 5% spikes": (partial(timings, noise="spikes"), LOOKS),
    "timings, skewed, one side 4× as noisy": (partial(timings, noise="skewed", ratio=4), LOOKS),
    "timings, spikes, one side 4× as noisy": (partial(timings, noise="spikes", ratio=4), LOOKS),
    "timings, skewed, 5 workloads": (partial(timings, noise="skewed", workloads=5), LOOKS),
    "pass/fail, 25% move": (partial(items, draw=partial(pass_fail, gains=0.1)), ITEM_LOOKS),
    "pass/fail, only losses": (partial(items, draw=partial(pass_fail, gains=0)), ITEM_LOOKS),
    "graded": (partial(items, draw=graded), ITEM_LOOKS),
    "graded, workloads of 10": (partial(items, draw=clustered, each=10), LOOKS),
}


def verdicts(parts: list[Evidence]) -> set[str]:
    """Return the verdicts on the workloads, and a regression if their mean shows one."""
    rule = Rule(0.95, 1, len(parts), True)
    found = {rule.verdict(one, MARGIN) for one in parts}
    if parts[1:]:
        variances = np.array([one.sd**2 for one in parts]) / len(parts) ** 2
        dof = float(satterthwaite(variances, np.array([one.dof for one in parts])))
        mean = np.mean([one.mean for one in parts])
        lean = variances @ [one.lean for one in parts] / len(parts) / variances.sum()
        whole = replace(parts[0], mean=mean, sd=np.sqrt(variances.sum()), dof=dof, lean=(*lean,))
        found |= {rule.verdict(whole, MARGIN)} & {"regression"}
    return found


def one_sample(task: tuple[str, str, int]) -> dict:
    case, looks, _ = task
    make, sizes = CASES[case]
    row = {"fixed": False, "sequential": False, "no-losses": False, "width": np.nan}
    for n, fixed in zip(sizes[looks], make(study.generator(*task), sizes[looks]), strict=True):
        both = {
            "fixed": [replace(one, lean=(0, 0)) for one in fixed],
            "sequential": [replace(one, sequential=True) for one in fixed],
        }
        for name, parts in both.items():
            if not row[name]:
                found = verdicts(parts)
                row[name] = "regression" in found or found == {"pass"}
                row["no-losses"] |= name == "sequential" and found == {"no-losses"}
        if n == 30:
            row["width"] = np.divide(*(np.ptp(both[k][0].ends(0.95)) for k in reversed(both)))
    return {"case": case, "looks": looks, **row}


def run(looks: str, repeats: int, executor: Executor) -> pd.DataFrame:
    tasks = [(case, looks, at) for case in CASES for at in range(repeats)]
    return pd.DataFrame(executor.map(one_sample, tasks, chunksize=50))


def main() -> None:
    options = study.arguments(__doc__, repeats=1000)
    summary = dict.fromkeys(["fixed", "sequential", "no-losses"], "mean") | {"width": "median"}
    with study.executor(options) as executor:
        # Looking after every run costs thirty times as much.
        for looks, repeats in zip(LOOKS, (options.repeats, options.repeats // 5), strict=True):
            table = run(looks, repeats, executor).groupby("case", sort=False).agg(summary)
            study.show(f"False verdicts in {repeats} samples, and width at 30: {looks}", table)


if __name__ == "__main__":
    main()
