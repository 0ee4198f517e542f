"""Each cell's noise variance, and how well it is known."""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.basics.arrays import Floats, root_mean_square
from benchpost.basics.errors import InputError
from benchpost.caveats import Caveat
from benchpost.measuring.gaps import Gaps
from benchpost.measuring.noise import moderate, room_for_three, satterthwaite
from benchpost.model.effects import Scale
from benchpost.model.least_squares import EXACT
from benchpost.model.priors import Prior


@dataclass(frozen=True)
class CellNoise:
    """`variance` is each cell's own. `source` is None where nothing measures the noise.

    `mean_variance` is the variance of the mean gap, estimated with `mean_dof` degrees of freedom.
    """

    variance: Floats
    source: str | None
    mean_variance: float = 0.0
    mean_dof: float = np.inf


def cell_noise(gaps: Gaps, declared: Scale, caveats: list[Caveat]) -> CellNoise:
    measured, cells = gaps.measurement, len(gaps.values)
    if isinstance(declared, float):
        return known_noise(declared**2 / measured.repeats, "the model")
    if measured.source is None:
        return CellNoise(np.zeros(cells), None)
    check_unmeasured(declared, measured.source)
    if measured.source == "se":
        dof = float(satterthwaite(measured.variance, measured.dof))
        return replace(known_noise(measured.variance, "se"), mean_dof=dof)
    if measured.source == "items":
        return _of_items(gaps, caveats)
    if (flat := measured.variance == 0).all():
        caveats.append(no_spread(f"The {measured.source} of every cell agree exactly"))
        return known_noise(rounding_floor(gaps), "rounding")
    if flat.any():
        message = (
            f"The {measured.source} of {gaps.name_cells(flat)} show no spread, which "
            "is not certainty, so the other cells' noise stands in. Record more digits or more "
            f"{measured.source}."
        )
        caveats.append(Caveat("zero-spread", message))
    dof = float(satterthwaite(measured.variance, measured.dof))
    repeats = measured.repeats
    own = measured.variance * (gaps.luck.own if measured.source == "replicates" else 1)
    variance = moderate(own * repeats, measured.dof) / repeats
    total = np.where(flat, variance, own).sum()
    return CellNoise(variance, measured.source, float(total) / cells**2, dof)


def check_unmeasured(declared: Scale, source: str | None) -> None:
    if source and isinstance(declared, Prior):
        raise InputError(
            f"The model gives the noise a prior, but the table's {source} measure it.\n"
            "Remove the prior, or give a number to override the table."
        )


def _of_items(gaps: Gaps, caveats: list[Caveat]) -> CellNoise:
    """Pool the items' variance. A cell's own rises with its gap, so it would bias the weights."""
    measured = gaps.measurement
    each = float((measured.variance * measured.repeats**2).sum() / measured.repeats.sum())
    if each == 0:
        scores = gaps.values if measured.levels is None else gaps.pair.values
        step = max(float(np.ptp(scores)), float(np.sqrt(6 * rounding_floor(gaps).mean())))
        each = room_for_three(step, measured.repeats.sum(), caveats)
        return known_noise(each / measured.repeats, "items")
    dof = float(satterthwaite(measured.variance, measured.dof))
    total = float(measured.variance.sum() + measured.covariance) / len(gaps.values) ** 2
    return CellNoise(each / measured.repeats, "items", total, dof)


def known_noise(variance: Floats, source: str) -> CellNoise:
    return CellNoise(variance, source, float(variance.mean()) / len(variance))


def rounding_floor(gaps: Gaps) -> Floats:
    return np.maximum(gaps.rounding_variance(), (EXACT * root_mean_square(gaps.values)) ** 2)


def no_spread(what: str) -> Caveat:
    return Caveat(
        "zero-spread",
        f"{what}. No spread is not certainty, so the scores' resolution stands in for the noise. "
        "Check that the runs are really separate, and record more digits.",
    )
