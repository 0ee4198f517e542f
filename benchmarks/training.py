"""Comparisons of trained models at equal compute, on designs drawn from real tables.

One recipe's runs are split into two false families of 3 to 5, the second tilted towards more
compute, and scored on 6 to 8 benchmarks. They have no true gap. To plant a multiplier, the second
family's compute is stated as a half, or an eighth, of what it was. The width is set against least
squares on the runs' means, with the spread over benchmarks added and Satterthwaite's degrees of
freedom. The method was chosen on C4's and RedPajama's runs, and on OPT's.
"""

import numpy as np
import pandas as pd
from scipy import special, stats

import benchpost as bp
from benchmarks import study

RECIPES = {
    "C4 and RedPajama": ("overtraining", ["c4_original", "rpj"]),
    "OPT": ("pythia", ["opt"]),
    "RefinedWeb": ("overtraining", ["rw_original"]),
    "Pythia": ("pythia", ["pythia", "pythia-deduped"]),
}
OPTIONS = {"method": "family", "baseline": "A", "candidate": "B", "engine": "analytic"}


def runs_of(name: str) -> pd.DataFrame:
    table = pd.read_csv(study.shared(f"data/models/{name}.csv"))
    table["flops"] = 6.0 * table["params"] * table.get("tokens", 3e11)
    return table[["model", "family", "flops", "benchmark", "accuracy"]]


def on_some(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    chosen = rng.choice(table["benchmark"].unique(), rng.integers(6, 9), replace=False)
    return table[table["benchmark"].isin(chosen)]


def split(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    logs = np.log(table.groupby("model")["flops"].first())
    size = min(rng.integers(3, 6), len(logs) // 2)
    logs = logs.iloc[rng.choice(len(logs), 2 * size, replace=False)]
    order = (
        rng.choice([1.5, 5]) * (logs - logs.mean()) / logs.std() + rng.logistic(size=len(logs))
    ).rank()
    family = table["model"].map(order.gt(size).map({False: "A", True: "B"}))
    return on_some(table.assign(family=family).dropna(), rng)


def least_squares(table: pd.DataFrame) -> tuple[float, float]:
    """Return the reference interval's width, and whether a t test over benchmarks finds a gap."""
    wide = table.pivot_table("accuracy", ["family", "model", "flops"], "benchmark")
    runs = wide.index.to_frame()
    design = np.column_stack([np.ones(len(runs)), runs["family"] == "B", np.log(runs["flops"])])
    inverse, dof = np.linalg.pinv(design), np.array([len(runs) - 3, wide.shape[1] - 1])
    residual = wide.mean(axis=1) - design @ inverse @ wide.mean(axis=1)
    parts = np.array(
        [residual @ residual / dof[0] * inverse[1] @ inverse[1], stats.sem(inverse[1] @ wide) ** 2]
    )
    reach = special.stdtrit(parts.sum() ** 2 / (parts**2 / dof).sum(), 0.975)
    plain = stats.ttest_rel(wide.loc["A"].mean(), wide.loc["B"].mean()).pvalue < 0.05
    return 2 * reach * np.sqrt(parts.sum()), plain


def planted(table: pd.DataFrame, times: float) -> bp.Report:
    flops = table["flops"] / np.where(table["family"] == "B", times, 1)
    return bp.compare(table.assign(flops=flops), **OPTIONS).report()


def false_families(task: tuple[str, int]) -> dict[str, float]:
    name, repeats = task
    table, families = runs_of(RECIPES[name][0]), RECIPES[name][1]
    rows = []
    for n in range(repeats):
        rng = study.generator(name, n)
        part = split(table[table["family"] == families[n % len(families)]], rng)
        null, double, large = (planted(part, times) for times in (1, 2, 8))
        (width, plain), gap = least_squares(part), null["algorithm"]
        ends = double["multiplier"] or {}
        rows.append(
            {
                "t finds a gap": plain,
                "verdict": null["verdict"] in ("better", "worse"),
                "identified": null["status"] != "not-identified",
                "width": (gap["upper"] - gap["lower"]) / width,
                "2× covered": (ends.get("lower") or 0) <= 2 <= (ends.get("upper") or np.inf),
                "2× bounded": bool(ends.get("lower") and ends.get("upper")),
                "2× found": double["verdict"] == "better",
                "8× found": large["verdict"] == "better",
            }
        )
    found = pd.DataFrame(rows)
    return found.mean().to_dict() | {"width": found["width"].median()}


def saturating(task: tuple[float, int]) -> dict[str, float]:
    """Constructed scores that rise from chance to a ceiling, where the multiplier is 2."""
    luck, repeats = task
    rows = []
    for n in range(repeats):
        rng = study.generator(luck, n)
        logs = np.sort(rng.uniform(-3, 3, (2, 4))) + np.array([[-0.7], [0.7]])
        worth = logs + np.log([[1], [2]]) + rng.normal(0, luck, logs.shape)
        curves = rng.uniform(0.3, 1.2, 7) * (worth[..., None] - rng.uniform(-5, 5, 7))
        scores = 0.25 + 0.7 * special.expit(curves) + rng.normal(0, 0.008, curves.shape)
        side, run, benchmark = np.indices(scores.shape).reshape(3, -1)
        table = pd.DataFrame({"family": np.array([*"AB"])[side], "benchmark": benchmark})
        table = table.assign(flops=np.exp(logs[side, run]), accuracy=scores.ravel())
        found = planted(table, 1)
        ends = found["multiplier"] or {}
        covered = (ends.get("lower") or 0) <= 2 <= (ends.get("upper") or np.inf)
        rows.append([covered, found["verdict"] == "better"])
    return dict(zip(["2× covered", "2× found"], np.mean(rows, axis=0), strict=True))


def lucky(task: tuple[float, int]) -> dict[str, float]:
    """Constructed families with no gap, whose runs' luck is this multiple of a cell's noise."""
    luck, repeats = task
    rows = []
    for n in range(repeats):
        rng = study.generator("lucky", luck, n)
        logs = np.sort(rng.uniform(-2, 2, (2, rng.integers(3, 6)))) + np.array([[-0.7], [0.7]])
        scores = 0.5 + rng.uniform(0.015, 0.04, 7) * logs[..., None]
        scores += rng.normal(0, 0.002 * luck, (*logs.shape, 1)) + rng.normal(0, 0.002, scores.shape)
        side, run, benchmark = np.indices(scores.shape).reshape(3, -1)
        table = pd.DataFrame({"family": np.array([*"AB"])[side], "benchmark": benchmark})
        table = table.assign(flops=np.exp(logs[side, run]), accuracy=scores.ravel())
        rows.append(planted(table, 1)["verdict"] in ("better", "worse"))
    return {"verdict": float(np.mean(rows))}


def seed_splits(task: tuple[int, int]) -> dict[str, float]:
    seeds, repeats = task
    table, rows = pd.read_csv(study.shared("data/models/bert_seeds.csv")), []
    for n in range(repeats):
        rng = study.generator("BERT", seeds, n)
        chosen = rng.choice(100, 2 * seeds, replace=False)
        family = table["seed"].map(dict(zip(chosen, "AB" * seeds, strict=True)))
        part = table.assign(family=family).dropna()
        report = bp.compare(on_some(part, rng) if n % 2 else part, **OPTIONS).report()
        rows.append([report[key] in ("better", "worse") for key in ("verdict", "local_verdict")])
    return dict(zip(["the method", "the models"], np.mean(rows, axis=0), strict=True))


def real_gaps(task: tuple[str, int]) -> dict[str, float]:
    """Set 3 to 5 runs of two recipes against the verdict from all their runs and benchmarks."""
    name, repeats = task
    source, first, second = name.split()
    table = runs_of(source)
    table = table.assign(family=table["family"].map({first: "A", second: "B"})).dropna()
    whole, verdicts = bp.compare(table, **OPTIONS).report(), []
    for n in range(repeats):
        rng = study.generator(name, n)
        size, models = rng.integers(3, 6), table.groupby("family")["model"].unique()
        chosen = [rng.choice(one, size, replace=False) for one in models]
        part = on_some(table[table["model"].isin(np.concatenate(chosen))], rng)
        verdicts.append(bp.compare(part, **OPTIONS).report()["verdict"])
    shares = {side: verdicts.count(side) / repeats for side in ("better", "worse")}
    return {"whole": whole["verdict"], "multiplier": whole["multiplier"]["mean"]} | shares


def main() -> None:
    options = study.arguments(__doc__, repeats=150)
    pairs = ["pythia bloom pythia", "pythia bloom opt", "overtraining rpj rw_original"]
    with study.executor(options) as executor:
        for title, function, tasks in (
            ("False families", false_families, list(RECIPES)),
            ("Verdicts on splits of BERT's seeds, by seeds a side", seed_splits, [1, 2, 3]),
            ("Curves that saturate, by a run's luck in log compute", saturating, [0.05, 0.3]),
            ("False verdicts, by a run's luck over a cell's noise", lucky, [1, 3]),
            ("Real gaps", real_gaps, pairs),
        ):
            found = executor.map(function, [(task, options.repeats) for task in tasks])
            study.show(title, pd.DataFrame(found, tasks))


if __name__ == "__main__":
    main()
