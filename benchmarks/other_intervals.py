"""Coverage of `new` on held-out cells, `headline` under unequal noise, and `local`."""

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import grids, study
from benchmarks.calibration import fit


def inside(found: dict, truth: np.ndarray | float) -> float:
    return float(np.mean((found["lower"] <= truth) & (truth <= found["upper"])))


def new(rng: np.random.Generator, gaps: np.ndarray, workloads: int, machines: int) -> float:
    """Predict the cells that share neither workload nor machine with those fitted."""
    rows, columns = map(rng.permutation, gaps.shape)
    report = fit(gaps[np.ix_(rows[:workloads], columns[:machines])])
    return inside(report["new"], gaps[np.ix_(rows[workloads:], columns[machines:])])


def headline(rng: np.random.Generator, workloads: int, runs: int) -> float:
    """The constructed noise differs between workloads by a factor of up to 1,000."""
    truth, sd = rng.normal(0.1, 0.2, (workloads, 2)), 10 ** rng.uniform(-3, 0, workloads)
    side, w, h, _ = np.indices((2, workloads, 2, runs)).reshape(4, -1)
    times = np.exp(side * truth[w, h] + sd[w] * rng.standard_normal(len(w)))
    table = pd.DataFrame({"method": np.array(["A", "B"])[side], "workload": w, "hardware": h})
    report = bp.compare(table.assign(score=times), engine="analytic", **grids.OPTIONS).report()
    return inside(report["headline"], truth.mean())


def local(rng: np.random.Generator, gaps: np.ndarray, workloads: int) -> float:
    machine = gaps[:, rng.integers(gaps.shape[1])]
    return inside(fit(rng.choice(machine, (workloads, 1)))["local"], machine.mean())


def one_case(task: tuple) -> float:
    name, repeats, check, *arguments = task
    return np.mean([check(study.generator(name, n), *arguments) for n in range(repeats)])


def main() -> None:
    options = study.arguments(__doc__, repeats=400)
    kernelbench, timm = grids.matrix(grids.kernelbench()), grids.matrix(grids.timm())
    cases = {
        f"new, KernelBench {w}×{h}": (new, kernelbench, w, h)
        for w, h in ((5, 2), (30, 3), (150, 6))
    }
    cases["new, timm 30×2"] = (new, timm, 30, 2)
    cases |= {f"headline, {w}×2, {r} runs": (headline, w, r) for w, r in ((5, 2), (5, 3), (20, 10))}
    cases |= {f"local, KernelBench {w}×1": (local, kernelbench, w) for w in (2, 3, 5, 30)}
    with study.executor(options) as executor:
        tasks = [(name, options.repeats, *case) for name, case in cases.items()]
        study.show(
            "95% intervals", pd.DataFrame({"coverage": executor.map(one_case, tasks)}, cases)
        )


if __name__ == "__main__":
    main()
