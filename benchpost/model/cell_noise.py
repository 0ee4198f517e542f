"""The noise variance that the likelihood takes as known for each cell."""

from dataclasses import dataclass

import numpy as np

from benchpost.arrays import Floats, root_mean_square
from benchpost.caveats import Caveat
from benchpost.errors import InputError, listing
from benchpost.model.least_squares import EXACT
from benchpost.model.priors import Prior
from benchpost.model.terms import Scale
from benchpost.scores.gaps import Gaps
from benchpost.scores.noise import moderate, satterthwaite, widening


@dataclass(frozen=True)
class CellNoise:
    """`variance` goes into the likelihood. `source` is None where nothing measures the noise.

    `mean_variance` is the variance of the mean gap, estimated with `mean_dof` degrees of freedom.
    """

    variance: Floats
    source: str | None
    mean_variance: float = 0.0
    mean_dof: float = np.inf


def cell_noise(gaps: Gaps, declared: Scale, caveats: list[Caveat]) -> CellNoise:
    measured, cells = gaps.measurement, len(gaps.values)
    if isinstance(declared, float):
        return _known(declared**2 / measured.repeats, "the model")
    if measured.source is None:
        return CellNoise(np.zeros(cells), None)
    if isinstance(declared, Prior):
        raise InputError(
            f"The model gives the noise a prior, but the table's {measured.source} measure it.\n"
            "Remove the prior, or give a number to override the table."
        )
    if measured.source == "se":
        return _known(measured.variance, "se")
    if (flat := measured.variance == 0).all():
        caveats.append(no_spread(f"The {measured.source} of every cell agree exactly"))
        return _known(rounding_floor(gaps), "rounding")
    if flat.any():
        names = [" on ".join(row) for row in gaps.labels[flat].iloc[:3].to_numpy()]
        message = (
            f"The {measured.source} of {listing(names, 3, int(flat.sum()))} show no spread, which "
            "is not certainty, so the other cells' noise stands in. Record more digits or more "
            f"{measured.source}."
        )
        caveats.append(Caveat("zero-spread", message))
    # The likelihood cannot know that these are estimates, so they carry Student's widening.
    dof = float(satterthwaite(measured.variance, measured.dof))
    repeats = measured.repeats
    variance = moderate(measured.variance * repeats, measured.dof) / repeats
    total = np.where(flat, variance, measured.variance).sum() + measured.covariance
    return CellNoise(variance * widening(dof), measured.source, float(total) / cells**2, dof)


def _known(variance: Floats, source: str) -> CellNoise:
    return CellNoise(variance, source, float(variance.mean()) / len(variance))


def rounding_floor(gaps: Gaps) -> Floats:
    return np.maximum(gaps.rounding_variance(), (EXACT * root_mean_square(gaps.values)) ** 2)


def no_spread(what: str) -> Caveat:
    return Caveat(
        "zero-spread",
        f"{what}. No spread is not certainty, so the scores' resolution stands in for the noise. "
        "Check that the runs are really separate, and record more digits.",
    )
