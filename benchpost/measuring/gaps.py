"""Reduce a pair's rows to one gap for each cell, with its measurement noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchpost.basics.amounts import Amount
from benchpost.basics.arrays import Floats, Ints, Mask, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.cells import Cells, Measured, Needs, cell_frame, lay_out
from benchpost.measuring.measurement import Measurement, measure
from benchpost.measuring.outcomes import Outcomes, count_outcomes
from benchpost.measuring.pair import Pair
from benchpost.measuring.runs import (
    Luck,
    assumed_shift,
    measured_luck,
    paired_replicates,
    run_noise_share,
)
from benchpost.measuring.settings import setting_caveats
from benchpost.reading.repeats import resolution
from benchpost.reading.roles.counts import is_exact
from benchpost.reading.scores import source_name


@dataclass(frozen=True, eq=False)
class Gaps(Measured):
    """Candidate minus baseline on each cell that has both. `run_noise` is as the user gave it."""

    descriptors: Sequence[str]
    measurement: Measurement
    outcomes: Outcomes | None
    run_noise: float | str | None

    @property
    def values(self) -> Floats:
        return self.measurement.gap

    @property
    def baseline_level(self) -> float | None:
        """The baseline's mean score over cells, on the gap's scale."""
        levels = self.measurement.levels
        return None if levels is None else float(levels[0].mean())

    def size_of(self, name: str, given: float | str | None) -> float | None:
        """Return a number, or a share of the baseline such as `2%`, on the gap's scale."""
        if given is None:
            return None
        amount, log = Amount.parse(name, given), self.pair.gap_scale == "log-ratio"
        self.pair.check_amount(amount)
        if not amount.relative:
            if amount.size >= 1 and log and self.pair.side is not None and name == "equivalence":
                raise InputError(
                    f"An equivalence of {amount} is a log-ratio, which is a factor of e^{amount}.\n"
                    f"For a share of the baseline, write {amount}%."
                )
            return amount.size
        if log:
            return float(np.log1p(amount.size))
        if not self.baseline_level:
            raise InputError(
                f"The {name} {given} is relative to the baseline's mean score, which is unknown or "
                "0 here.\nGive a number in the score's units."
            )
        return amount.size * abs(self.baseline_level)

    def rounding_variance(self) -> Floats:
        """Return the variance that rounding the scores to their resolution adds to each gap."""
        levels, frame = self.measurement.levels, self.pair.scores.frame
        step = resolution(frame["gap" if levels is None else "score"].to_numpy())
        if "rounded_to" in frame and "workload" in self.labels:
            steps = frame.groupby("workload", observed=True)["rounded_to"].first()
            step = steps[self.labels["workload"]].to_numpy()
        if levels is not None and self.pair.gap_scale == "log-ratio":
            return step**2 / 12 * np.exp(-2 * levels).sum(axis=0)
        return np.full(len(self.values), step**2 / (12 if levels is None else 6))


def cell_gaps(
    pair: Pair,
    needs: Needs | None = None,
    run_noise: float | str | None = None,
    saved: Measurement | None = None,
) -> Gaps:
    """Return the gaps on cells defined by workload, hardware and any further groups.

    A fit that is opened again keeps the measurement that it `saved`.
    """
    used = needs and [*needs.groups, *needs.descriptors]
    groups, descriptors, _ = needs = needs or Needs()
    caveats = list(pair.caveats)
    cells = lay_out(pair, groups)
    measurement = saved or measure(pair, cells, caveats)
    if not len(measurement.cells):
        raise InputError(
            f"{source_name(pair.scores)}: {pair.baseline} and {pair.candidate} have no "
            f"{'item' if cells.item is not None else 'cell'} in common, so there is no gap to "
            "analyse.\nRun both methods on the same ones, and check that their labels are spelt "
            "alike."
        )
    caveats += _unpaired_cells(pair, cells, measurement.cells)
    caveats += setting_caveats(pair, cells, used)
    caveats += paired_replicates(pair, cells.cell)
    lucky = measurement.single_process and not exact_cells(pair, measurement, run_noise).all()
    # A tail with no requests behind it may be far noisier than a run is by default.
    lucky = lucky and not (pair.metric.is_tail and measurement.source is None)
    assumed = assumed_shift(pair, measurement.levels, lucky, run_noise, caveats)
    luck = Luck(assumed) if cells.confounded or measurement.judged else measured_luck(pair, assumed)
    return Gaps(
        pair,
        cells.labels.iloc[measurement.cells].reset_index(drop=True),
        cell_frame(pair, cells, needs).iloc[measurement.cells].reset_index(drop=True),
        cells.confounded,
        luck,
        tuple(caveats),
        descriptors,
        measurement,
        count_outcomes(pair, cells, measurement.cells),
        run_noise,
    )


def exact_cells(pair: Pair, measurement: Measurement, run_noise: float | str | None) -> Mask:
    """Mark the cells that hold exact counts. The user's word on the noise comes first."""
    if run_noise is None:
        counted = is_exact(pair.scores)
    else:
        whole = "score" in pair.scores.frame and not (pair.scores.frame["score"] % 1).any()
        counted = whole and not run_noise_share(run_noise)
    return (measurement.variance == 0) & counted


def _unpaired_cells(pair: Pair, cells: Cells, paired: Ints) -> list[Caveat]:
    unpaired = np.setdiff1d(np.arange(len(cells.labels)), paired, assume_unique=True)
    names, total = cells.names(unpaired[:3]), len(unpaired)
    if len(pair.failed) and not cells.confounded and len(cells.labels.columns):
        lost = _cells_with_only_failures(pair, cells)
        names, total = names + lost, total + len(lost)
    if not total:
        return []
    message = (
        f"Used {count_of(len(paired), 'cell')}. Left out {total:,} that "
        f"{'lacks' if total == 1 else 'lack'} a score from one method or both: "
        f"{listing(names, 3, total)}. If a method fails on its hardest cells, this flatters it."
    )
    return [Caveat("unpaired-cells", message)]


def _cells_with_only_failures(pair: Pair, cells: Cells) -> list[str]:
    roles = [role for role in cells.labels if role in pair.failed.frame]
    if not roles:
        return []
    failed = pair.failed.frame[roles].drop_duplicates()
    codes = [np.r_[cells.labels[role].cat.codes, failed[role].cat.codes] for role in roles]
    group, _ = group_rows(codes, len(cells.labels) + len(failed))
    lost = failed[~np.isin(group[len(cells.labels) :], group[: len(cells.labels)])]
    return [" on ".join(row) for row in lost.itertuples(index=False)]
