"""How far a new build can lie from the levels by noise alone. The gate and `history` share this."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from benchpost.basics.arrays import SD_PER_MAD, Floats, Mask
from benchpost.basics.estimate import POWER
from benchpost.measuring.history import History
from benchpost.questions.history.levels import RECENT_BUILDS, Levels, changes_of
from benchpost.questions.history.noise import Runner, Spread, median_of

FEWEST_BUILDS = 10
FEWEST_OF_A_SERIES = 3
# Of the false alarms allowed, the share that goes to the mean of the whole suite.
_SUITE_SHARE = 0.2
# Noise has heavy tails, so only a gap of so many of its series' sds may be taken for the code's.
_FAR = 5


@dataclass(frozen=True, eq=False)
class Expected:
    """The `runner`, each series' `own` noise beyond it in units of `sizes`, and the `suite`'s."""

    runner: Runner
    own: Spread
    suite: Spread
    sizes: Floats

    @classmethod
    def of(cls, errors: Floats, sizes: Floats) -> "Expected":
        """`errors` are earlier builds' alone, so that a commit's gaps never count as noise."""
        runner = Runner.of(errors / sizes)
        rest = errors / sizes - runner.loadings * runner.shifts(errors / sizes)[1]
        means = np.ma.masked_invalid(errors).mean(axis=1).filled(np.nan)
        return cls(runner, Spread.of(rest), Spread.of(means[:, None]), sizes)

    def reaches(self, interval: float, metrics: int = 1) -> tuple[Floats, float]:
        """Return the half-widths of intervals that all hold together: the series', the suite's."""
        chance, count = (1 - interval) / 2 / metrics, len(self.sizes)
        share = _SUITE_SHARE * (count > 1)
        own = self.sizes * self.own.reach((1 - share) * chance / count)
        return own, float(self.suite.reach((share or 1) * chance)[0])

    @property
    def sds(self) -> tuple[Floats, float]:
        return self.sizes * self.own.sd, float(self.suite.sd[0])

    def explained(self, gaps: Floats, most: float) -> Floats:
        """Return what the runner added to each gap, going by the other gaps.

        The further a shift is past the `most` that the runner does, the less of it is the runner's.
        """
        shifts, most = self.runner.shifts((gaps / self.sizes)[None])[1][0], most / self.sizes.mean()
        kept = np.minimum(np.abs(shifts), 2 * most - np.abs(shifts)).clip(0)
        return self.sizes * self.runner.loadings * np.sign(shifts) * kept


def past_errors(history: History, levels: Levels | None) -> Floats:
    """Return the gaps that earlier builds would have shown, against `levels` or a second side."""
    if levels:
        return levels.errors()
    values = history.values[:, -RECENT_BUILDS:]
    if len(values) == 1:
        return changes_of(values[0])
    builds = pd.Series(history.builds[-RECENT_BUILDS:])
    gaps = pd.DataFrame(values[1] - values[0])
    real = builds.isin(history.accepted).to_numpy()[:, None] | _borne_out(*values)
    # Every run of a commit repeats its own change, so later runs count by how they differ.
    again = gaps.groupby(np.array(history.revisions[-RECENT_BUILDS:])).diff() / np.sqrt(2)
    return again.fillna(gaps.mask(real)).to_numpy()


def _borne_out(base: Floats, head: Floats) -> Mask:
    """Mark the large gaps whose two sides the builds before and after measured much the same."""
    gaps, again = np.abs(head - base), base[1:] - head[:-1]
    again = np.abs(again - median_of(again, axis=1)[:, None] * (base.shape[1] > 2))
    again = np.pad(again, ((1, 1), (0, 0)), constant_values=np.nan)
    usual = SD_PER_MAD * median_of(gaps, axis=0)
    return (gaps > _FAR * usual) & (np.fmax(again[:-1], again[1:]) < gaps / 3)


def sizes_of(levels: Floats, log: bool) -> Floats:
    """Return what makes the series' errors alike: ratios are already, and differences as shares."""
    sizes = np.abs(np.nan_to_num(levels))
    return np.ones(len(levels)) if log else np.where(sizes > 0, sizes, sizes.max(initial=0) or 1)


def detectable(reach: float, sd: float) -> float:
    return float(reach + special.ndtri(POWER) * sd)
