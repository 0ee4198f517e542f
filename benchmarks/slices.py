"""How often slices block a release, and items are named, rightly and wrongly. Data are constructed.

python -m benchmarks.slices
"""

import numpy as np
import pandas as pd

from benchmarks import study
from benchpost.questions.gate.broken import FALSE_ALARMS, corrected_p
from benchpost.questions.gate.decision import Rule, worst
from benchpost.questions.gate.items import Sample

MARGIN = 0.05
# The scores, the slices, the items in each, and the true drop in the first slice and in the rest.
SLICED = [
    *(
        (kind, k, n, MARGIN, MARGIN)
        for kind in ("pass/fail", "graded")
        for k, n in [(4, 400), (20, 40)]
    ),
    ("pass/fail", 8, 400, 0.0, 0.0),
    ("pass/fail", 8, 40, 0.0, 0.0),
    ("pass/fail", 8, 200, 0.2, 0.0),
    ("pass/fail", 20, 20, 0.12, 0.12),
]
# The scores, the items, and the runs of each method.
REPEATED = [
    *((kind, items, 10) for kind in ("mostly steady", "flaky", "graded") for items in (100, 2000)),
    ("five grades", 100, 10),
    ("mostly steady", 100, 5),
]


def draw(kind: str, drop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return both methods' scores, (2, items). Of pass/fail items, 4% flip each way anyway."""
    if kind == "graded":
        old = rng.uniform(0.3, 0.7, len(drop))
        return np.array([old, old - drop + (rng.beta(4, 1.5, len(drop)) - 4 / 5.5) / 4])
    luck = rng.random(len(drop))
    lost, won = luck < 0.04 + drop, luck > 0.96
    old = np.where(lost | won, lost, rng.random(len(drop)) < 0.8)
    return np.array([old, old ^ (lost | won)], dtype=float)


def verdicts(levels: np.ndarray, slices: int) -> tuple[str, str]:
    """Return the gate's verdict without slices, and with that many equal ones."""
    items = np.arange(levels.shape[1])
    sample = Sample(
        pd.DataFrame({"item": items}), items, levels[1] - levels[0], levels, None, (0, 1), 1
    )
    whole, rule = (
        Rule(0.95, 1, 1, True).verdict(sample.evidence(), MARGIN),
        Rule(0.95, 1, slices + 1, True),
    )
    each = [
        rule.verdict(sample.subset(part).evidence(), MARGIN) for part in np.split(items, slices)
    ]
    return whole, worst([whole, *each])


def sliced(case: tuple[str, int, int, float, float], repeats: int) -> dict[str, float]:
    kind, slices, size, first, rest = case
    rng, drop = study.generator(case), np.repeat([first] + [rest] * (slices - 1), size)
    whole, both = np.array([verdicts(draw(kind, drop, rng), slices) for _ in range(repeats)]).T
    return {
        "regression without": np.mean(whole == "regression"),
        "regression with": np.mean(both == "regression"),
        "inconclusive without": np.mean(whole == "inconclusive"),
        "inconclusive with": np.mean(both == "inconclusive"),
    }


def repeated(case: tuple[str, int, int], repeats: int) -> dict[str, float]:
    """The first item falls from always to never passing or from 90% to 20%, or by 5 or 2.5 sd."""
    kind, items, runs = case
    rng, found = study.generator(case), []
    for _ in range(repeats):
        named = []
        for old, new, shift in ((None, None, 0), (1, 0, 5), (0.9, 0.2, 2.5)):
            if kind in ("graded", "five grades"):
                values = rng.normal(size=(items, 2, runs))
                values[0] += [[shift / 2], [-shift / 2]]
                values = values.round().clip(-2, 2) if kind == "five grades" else values
            else:
                steady = rng.random(items) < 0.9 * (kind == "mostly steady")
                rate = np.where(steady, 1, rng.random(items))[:, None].repeat(2, axis=1)
                rate[0] = rate[0] if old is None else (old, new)
                values = 1.0 * (rng.random((items, 2, runs)) < rate[..., None])
            p = corrected_p(values.ravel(), np.full((items, 2), runs))
            named.append((p[0] if shift else p.min()) <= FALSE_ALARMS)
        found.append(named)
    return dict(
        zip(
            ["false alarm", "full fall named", "part fall named"],
            np.mean(found, axis=0),
            strict=True,
        )
    )


def main() -> None:
    options = study.arguments(__doc__, 1000)
    with study.executor(options) as pool:
        for title, run, cases, names in (
            (
                f"Slices, at a margin of {MARGIN}",
                sliced,
                SLICED,
                ["scores", "slices", "items each", "first drop", "other drops"],
            ),
            ("Items named", repeated, REPEATED, ["scores", "items", "runs"]),
        ):
            rows = list(pool.map(run, cases, [options.repeats] * len(cases)))
            study.show(title, pd.DataFrame(rows, pd.MultiIndex.from_tuples(cases, names=names)))


if __name__ == "__main__":
    main()
