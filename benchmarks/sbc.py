"""Simulation-based calibration of both engines.

Truths are drawn from the priors, and gaps from the model. If an engine is right, the truth's rank
among its draws is uniform. A small p says that it is not.
"""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

import benchpost as bp
from benchmarks import study
from benchpost.engines.fitting import analyse
from benchpost.engines.sampler import Sampler
from benchpost.model.defaults import Defaults

WIDTHS = {"algorithm": 1.0, "workload_scale": 0.5, "hardware_scale": 0.3, "cell_scale": 0.2}
MODEL = bp.Model(
    bp.Algorithm(bp.Prior("Normal", sigma=1.0)),
    bp.Workload(scale=bp.Prior("HalfNormal", sigma=0.5)),
    bp.Hardware(scale=bp.Prior("HalfNormal", sigma=0.3)),
    bp.Interaction("workload", "hardware", scale=bp.Prior("HalfNormal", sigma=0.2)),
)


# The default's ties follow the gaps' size and spread. Here they are fixed, so as to be a prior.
SIZE, SPREAD, LEARNED = 0.5, 0.4, bp.LearnedPrior()


def tied_scale(name: str, cell: float, rng: np.random.Generator) -> float:
    per_cell, per_gap = (getattr(LEARNED, f"{name}_per_{what}") for what in ("cell", "gap"))
    unlike = rng.random() < LEARNED.unlike
    width = 0.9 * SPREAD if unlike else np.hypot(per_cell * cell, per_gap * SIZE)
    return abs(width * rng.standard_t(3))


def simulate(engine: str, repeat: int, tied: bool = False) -> tuple[dict[str, float], bp.Fit]:
    """Return truths and their fit, on 6 × 3 cells of which three are missing."""
    rng = study.generator("sbc", repeat)
    truth = {name: abs(rng.normal(0, width)) for name, width in WIDTHS.items()}
    truth["algorithm"] *= rng.choice([-1, 1])
    for name in ("workload", "hardware") * tied:
        truth[f"{name}_scale"] = tied_scale(name, truth["cell_scale"], rng)
    w, h = np.indices((6, 3)).reshape(2, -1)[:, rng.permutation(18)[3:]]
    se = rng.uniform(0.02, 0.2, len(w))
    gap = truth["algorithm"] + rng.normal(0, np.hypot(se, truth["cell_scale"]))
    gap += (
        rng.normal(0, truth["workload_scale"], 6)[w] + rng.normal(0, truth["hardware_scale"], 3)[h]
    )
    table = pd.DataFrame({"workload": w, "hardware": h, "gap": gap, "se": se})
    if not tied:
        return truth, MODEL.fit(table, engine=engine, seed=repeat, progress=False)
    start = MODEL.fit(table, engine="analytic")
    resolved = start._analysis.resolved
    problem = replace(resolved.problem, ties=LEARNED.ties(Defaults(1, SPREAD, SIZE, 3)))
    sampler = Sampler(seed=repeat, progress=False)
    analysis = analyse(replace(resolved, problem=problem), engine, sampler)
    return truth, bp.Fit(MODEL, analysis, start._question)


def ranks(task: tuple[str, int, bool]) -> dict[str, float]:
    """Return the share of draws below each truth."""
    truth, fit = simulate(*task)
    found = {
        name: float((fit.idata["posterior"][name] < value).mean()) for name, value in truth.items()
    }
    return found | {"withheld": fit.report()["verdict"] == "withheld"}


def main() -> None:
    options = study.arguments(__doc__, repeats=500)
    with study.executor(options) as executor:
        for tied, engine in itertools.product((True, False), ("analytic", "mcmc")):
            tasks = [(engine, n, tied) for n in range(options.repeats)]
            found = pd.DataFrame(executor.map(ranks, tasks))
            summary = {
                "uniform, p": found[list(WIDTHS)].apply(
                    lambda r: stats.kstest(r, "uniform").pvalue
                ),
                "coverage": found[list(WIDTHS)].apply(lambda r: r.between(0.025, 0.975).mean()),
            }
            title = f"{'learned' if tied else 'independent'} prior, {engine}"
            study.show(f"{title}: {found['withheld'].sum()} withheld", pd.DataFrame(summary))


if __name__ == "__main__":
    main()
