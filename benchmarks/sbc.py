"""Simulation-based calibration of both engines.

Truths are drawn from the priors, and gaps from the model. If an engine is right, the truth's rank
among its draws is uniform. A small p says that it is not.
"""

import numpy as np
import pandas as pd
from scipy import stats

import benchpost as bp
from benchmarks import study

WIDTHS = {"algorithm": 1.0, "workload_scale": 0.5, "hardware_scale": 0.3, "cell_scale": 0.2}
MODEL = bp.Model(
    bp.Algorithm(bp.Prior("Normal", sigma=1.0)),
    bp.Workload(scale=bp.Prior("HalfNormal", sigma=0.5)),
    bp.Hardware(scale=bp.Prior("HalfNormal", sigma=0.3)),
    bp.Interaction("workload", "hardware", scale=bp.Prior("HalfNormal", sigma=0.2)),
)


def simulate(engine: str, repeat: int) -> tuple[dict[str, float], bp.Fit]:
    """Return truths and their fit, on 6 × 3 cells of which three are missing."""
    rng = study.generator("sbc", repeat)
    truth = {name: abs(rng.normal(0, width)) for name, width in WIDTHS.items()}
    truth["algorithm"] *= rng.choice([-1, 1])
    w, h = np.indices((6, 3)).reshape(2, -1)[:, rng.permutation(18)[3:]]
    se = rng.uniform(0.02, 0.2, len(w))
    gap = truth["algorithm"] + rng.normal(0, np.hypot(se, truth["cell_scale"]))
    gap += (
        rng.normal(0, truth["workload_scale"], 6)[w] + rng.normal(0, truth["hardware_scale"], 3)[h]
    )
    table = pd.DataFrame({"workload": w, "hardware": h, "gap": gap, "se": se})
    return truth, MODEL.fit(table, engine=engine, seed=repeat, progress=False)


def ranks(task: tuple[str, int]) -> dict[str, float]:
    """Return the share of draws below each truth."""
    truth, fit = simulate(*task)
    found = {
        name: float((fit.idata["posterior"][name] < value).mean()) for name, value in truth.items()
    }
    return found | {"withheld": fit.report()["verdict"] == "withheld"}


def main() -> None:
    options = study.arguments(__doc__, repeats=500)
    with study.executor(options) as executor:
        for engine in ("analytic", "mcmc"):
            found = pd.DataFrame(executor.map(ranks, [(engine, n) for n in range(options.repeats)]))
            summary = {
                "uniform, p": found[list(WIDTHS)].apply(
                    lambda r: stats.kstest(r, "uniform").pvalue
                ),
                "coverage": found[list(WIDTHS)].apply(lambda r: r.between(0.025, 0.975).mean()),
            }
            study.show(f"{engine}: {found['withheld'].sum()} withheld", pd.DataFrame(summary))


if __name__ == "__main__":
    main()
