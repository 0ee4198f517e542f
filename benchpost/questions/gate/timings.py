"""Repeated runs: the evidence on each cell, and on the suite's mean."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchpost.basics.arrays import SD_PER_MAD, Floats, Ints, Mask, root_mean_square
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.gaps import Gaps, exact_cells
from benchpost.measuring.noise import satterthwaite
from benchpost.measuring.runs import run_noise_share
from benchpost.questions.gate.evidence import Evidence
from benchpost.questions.gate.matching import label_names
from benchpost.questions.gate.rounds import Rounds

_FEWEST_TO_POOL = 5


@dataclass(frozen=True, eq=False)
class Runs:
    """Each cell's measured `variance` with its `dof`, and the assumed sd of a `shift` of the run.

    `flat` marks the cells whose runs all agree, and `count` is the number of runs of each method.
    A shift that the user `stated` stays, where more runs would replace the default by a measure.
    `lean` and `lent` are those of `Rounds`.
    """

    gaps: Gaps
    variance: Floats
    dof: Floats
    shift: Floats
    flat: Mask
    count: Floats
    stated: bool
    lean: Floats
    lent: int

    @classmethod
    def of(cls, gaps: Gaps, settings: Mapping[str, Any], caveats: list[Caveat]) -> "Runs":
        measured, run_noise = gaps.measurement, settings.get("run_noise")
        variance, dof = measured.variance, np.where(measured.source is None, np.inf, measured.dof)
        exact = exact_cells(gaps.pair, measured, run_noise)
        shift: Floats = np.zeros(len(variance))
        if gaps.luck.assumed or (measured.source is None and run_noise_share(run_noise)):
            shift = run_noise_share(run_noise) * _sizes(gaps) * ~exact
        if measured.source is None and not gaps.confounded and not exact.all():
            variance = np.maximum(_scatter(gaps, run_noise, caveats) ** 2 - shift**2, 0)
        flat = (variance == 0) & ((measured.source is not None) | (shift == 0))
        if (coarse := flat & ~exact).any():
            # A coarse timer hides its own noise.
            variance = np.where(coarse, gaps.rounding_variance(), variance)
            names = listing(label_names(gaps.labels[coarse].iloc[:3]), 3, int(coarse.sum()))
            message = (
                f"The runs show no spread ({names}). That is not certainty, so the scores' "
                "resolution stands in for the noise."
            )
            caveats.append(Caveat("zero-spread", message))
        dof = np.where(flat, np.inf, dof)
        count = np.ones(len(variance)) if measured.single_process else measured.repeats
        rounds = Rounds(variance, dof, np.zeros((2, len(dof))))
        if settings.get("sequential") and not measured.single_process:
            rounds = Rounds.of(gaps, variance, dof, settings.get("history"))
        stated = run_noise is not None
        return cls(
            gaps, rounds.variance, rounds.dof, shift, flat, count, stated, rounds.lean, rounds.lent
        )

    def cells(self) -> list[Evidence]:
        losses = self._losses
        levels = self.gaps.measurement.levels
        total = self.variance + self.shift**2
        dof = satterthwaite(
            np.array([self.variance, self.shift**2]),
            np.array([self.dof, np.inf + self.dof]),
            axis=0,
        )
        return [
            Evidence(
                round(self.count[at]),
                "run",
                float(gap),
                float(np.sqrt(total[at])),
                float(dof[at]),
                None if levels is None else float(levels[0, at]),
                losses=bool(losses[at]),
                stated_sd=float(self.shift[at]) * self.stated,
                lean=(*self.lean[:, at],),
            )
            for at, gap in enumerate(self.gaps.values)
        ]

    def overall(self, cells: Ints | slice = slice(None)) -> Evidence:
        """Return the evidence on the mean of these very cells."""
        gaps, own, shift = self.gaps, self.variance[cells], float(self.shift[cells].mean())
        # A run's luck is shared by all that it measured.
        variances = np.r_[own / len(own) ** 2, shift**2 + gaps.luck.measured**2]
        variance, dof = variances.sum(), satterthwaite(variances, np.r_[self.dof[cells], np.inf])
        levels = gaps.measurement.levels
        return Evidence(
            round(self.count[cells].min()),
            "run",
            float(gaps.values[cells].mean()),
            float(np.sqrt(variance)),
            float(dof),
            None if levels is None else float(levels[0, cells].mean()),
            losses=bool(self._losses[cells].any()),
            stated_sd=shift * self.stated,
            lean=(*(self.lean[:, cells] @ own / len(own) ** 3 / (variance or 1.0)),),
        )

    @property
    def _losses(self) -> Mask:
        worse = self.gaps.values * (1 if self.gaps.pair.better == "lower" else -1) > 1e-12
        tied = (self.gaps.values == 0) & (self.gaps.measurement.source is None)
        # Scores that are too coarse to show a loss of a fifth cannot show that there was none.
        levels = self.gaps.measurement.levels
        sizes = 0 if levels is None else _sizes(self.gaps)
        coarse = (10 * np.sqrt(self.variance) > sizes) & (sizes > 0)
        return worse | coarse | ~(self.flat | tied)


def _sizes(gaps: Gaps) -> Floats:
    """Return what turns a share of each cell's score into a gap."""
    if gaps.pair.gap_scale == "log-ratio":
        return np.ones(len(gaps.values))
    if gaps.measurement.levels is None:
        raise InputError(
            "These gaps have no measure of their noise.\nAdd an se column, or repeated runs."
        )
    return np.abs(gaps.measurement.levels).mean(axis=0)


def _scatter(gaps: Gaps, run_noise: float | str | None, caveats: list[Caveat]) -> Floats:
    """Return the noise of single runs, judged by how the typical cells scatter."""
    pair, sizes = gaps.pair, _sizes(gaps)
    timed = pair.gap_scale == "log-ratio" or pair.metric.is_multiplicative
    if run_noise is None and not timed and (pair.metric.quantity or pair.better == "higher"):
        raise InputError(
            f"One {pair.metric.name} for each method has no measure of its "
            "noise.\nGive each item's "
            "score, repeated runs, an se column, or the test set's size with --total."
        )
    shares = gaps.values[sizes > 0] / sizes[sizes > 0]
    share, source = run_noise_share(run_noise), "--run-noise"
    if run_noise is None and len(shares) >= _FEWEST_TO_POOL:
        scatter = SD_PER_MAD * float(np.median(np.abs(shares - np.median(shares))))
        # Noise goes both ways, so slowdowns alone cannot show that it is large.
        gains = shares[shares * (1 if pair.better == "higher" else -1) >= 0]
        scatter = min(scatter, 2 * root_mean_square(gains)) if len(gains) else 0.0
        if scatter > share:
            share, source = scatter, f"the scatter of {count_of(len(shares), 'cell')}"
    message = (
        f"Each method ran once, so the noise is unmeasured. Assumed {round(100 * share, 1):g}% "
        f"(sd), from {source}. To measure it, run each method three or more times, interleaved."
        + " If the scores are exact counts, pass --run-noise 0."
        * bool(
            pair.metric.quantity in (None, "size") and exact_cells(pair, gaps.measurement, 0).all()
        )
    )
    caveats[:] = [one for one in caveats if one.code != "run-noise-assumed"]
    caveats.append(Caveat("run-noise-assumed", message))
    return share * sizes
