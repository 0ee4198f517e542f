"""How well a smooth fills in a size that it was not shown, beside a straight line in log size."""

import numpy as np
import pandas as pd

import benchpost as bp
from benchmarks import study
from benchmarks.held_out import OPTIONS, judged, pairs

SIZES = 2.0 ** np.arange(7, 14)


def line(shown: pd.DataFrame, sizes: pd.Series) -> np.ndarray:
    return np.polyval(np.polyfit(np.log(shown["size"]), shown["gap"], 1), np.log(sizes))


def left_out(task: tuple[pd.DataFrame, int, str | None]) -> pd.DataFrame:
    """Hide the size at one place of every curve that has it, and predict those."""
    gaps, place, by = task
    series = gaps.groupby(["curve", "hardware"])["size"]
    order, count = series.rank() - 1, series.transform("size")
    hidden = (order == place % count) & (count > 3) & ((place <= 0) | (order < count - 1))
    hidden &= place < count
    shown, held = gaps[~hidden], gaps[hidden]
    keys = ["workload", "size", *(["hardware", by] if by else [])]
    fit = bp.Model(bp.Smooth("size", log=True, by=by)).fit(shown[[*keys, "gap"]], **OPTIONS)
    straight = pd.concat(
        pd.Series(
            line(shown.query("curve == @curve and hardware == @machine"), one["size"]), one.index
        )
        for (curve, machine), one in held.groupby(["curve", "hardware"])
    )
    found = judged(fit.predict(held[keys]), held["gap"].to_numpy())
    return found.assign(line=(straight[held.index] - held["gap"]).to_numpy() ** 2)


def constructed(noise: float, repeat: int) -> pd.DataFrame:
    rng = study.generator("line", noise, repeat)
    gap = rng.normal(0, 0.3) + rng.normal(0, 0.2) * np.log(SIZES / 1024)
    table = {"workload": SIZES.astype(str), "size": SIZES, "gap": rng.normal(gap, noise)}
    return pd.DataFrame(table).assign(curve="line", hardware="one")


def main() -> None:
    options = study.arguments(__doc__, repeats=40)
    liger = pairs("liger", ("curve", "size"))["liger"]
    each = [one for _, one in liger.groupby(["curve", "hardware"]) if len(one) > 3]
    most = max(map(len, each))
    cases = {
        "Liger, inner sizes, a curve at a time": [
            (one, place, None) for one in each for place in range(1, len(one) - 1)
        ],
        "Liger, inner sizes, all curves pooled": [(liger, n, "curve") for n in range(1, most - 1)],
        "Liger, end sizes, a curve at a time": [
            (one, end, None) for one in each for end in (0, -1)
        ],
        "Liger, end sizes, all curves pooled": [(liger, end, "curve") for end in (0, -1)],
    }
    for noise in (0.02, 0.1):
        lines = [constructed(noise, repeat) for repeat in range(options.repeats)]
        inner = range(1, len(SIZES) - 1)
        cases[f"Constructed lines, noise {noise}"] = [
            (one, n, None) for one in lines for n in inner
        ]
    rows = {}
    with study.executor(options) as executor:
        for name, tasks in cases.items():
            found = pd.concat(executor.map(left_out, tasks))
            ratio = np.sqrt(found["squared error"].mean() / found["line"].mean())
            shares = found[["covered", "clear", "wrong"]].mean()
            rows[name] = {"sizes": len(found), "error ÷ line's": ratio, **shares}
    study.show("Root mean square error, and the 95% intervals", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
