"""The steps by which one item can move a discrete metric's mean."""

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.questions.audit.measures import Measure
from benchpost.questions.audit.result import Lattice
from benchpost.reading.repeats import resolution

# With more steps than this, rounded scores of any metric would look like a lattice.
_MOST_DETECTED_STEPS = 20


def describe_lattice(
    scores: Floats, top: float, items: int, measure: Measure | None, declared: bool
) -> Lattice:
    """`top` is the best possible score. An undeclared `measure` is the metric's name's hint."""
    values = np.unique(scores) / top
    slack = min(resolution(scores) / top, 0.01) * 0.51 + 1e-7
    guesses = [Measure("accuracy", None), Measure("rr", None)]
    guesses += [Measure("precision", k) for k in range(2, _MOST_DETECTED_STEPS + 1)]
    if measure is not None:
        guesses = [g for g in guesses if g.kind != "rr" or measure.kind != "accuracy"]
        continuous = measure.kind in ("ndcg", "ap", "recall")
        guesses = guesses[:1] if continuous else [measure, *([] if declared else guesses)]
        declared = declared and not continuous
    for guess in guesses:
        if steps := _steps(guess, values, slack):
            return Lattice(str(guess), *(step * top / items for step in steps))
    if declared:
        raise InputError(
            f"The scores are not values that {measure} can take.\nCorrect --measure, or give "
            "single runs' scores in place of their averages."
        )
    return Lattice()


def _steps(measure: Measure, values: Floats, slack: float) -> tuple[float, float] | None:
    """Return one item's step at the top and its smallest, if `values` are on this lattice."""
    if values[0] < 0 or values[-1] > 1 + slack:
        return None
    if measure.kind == "rr":
        positive = values[values > 0]
        ranks = np.round(1 / positive)
        deepest = measure.depth or ranks.max(initial=1)
        if (np.abs(1 / ranks - positive) > slack).any() or (positive + slack < 1 / deepest).any():
            return None
        return (1.0, 1.0) if measure.depth == 1 else (0.5, 1 / max(deepest * (deepest - 1), 2))
    count = (measure.depth or 1) if measure.kind == "precision" else 1
    fits = (np.abs(np.round(values * count) / count - values) <= slack).all()
    return (1 / count, 1 / count) if fits else None
