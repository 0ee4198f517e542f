"""The noise of runs that were measured in rounds, for a gate that is looked at after each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, group_rows
from benchpost.measuring.gaps import Gaps
from benchpost.measuring.noise import excess_weight
from benchpost.questions.gate.past import Past
from benchpost.questions.history.expected import FEWEST_BUILDS, Expected

# A timing's rare slow runs are taken to skew it this much. An exponential's skewness is 2.
_SKEWNESS = 3.0
# However long a history is, it counts for no more rounds than this.
_MOST_LENT = 20.0


@dataclass(frozen=True, eq=False)
class Rounds:
    """Each cell's `variance` and `dof`, and its `lean` down and up, of shape (2, cells).

    A lean is the third cumulant that one method's unseen slow runs would give the gap, over the
    gap's variance. `lent` counts the builds of a history that had a say.
    """

    variance: Floats
    dof: Floats
    lean: Floats
    lent: int = 0

    @classmethod
    def of(cls, gaps: Gaps, variance: Floats, dof: Floats, past: Past | None) -> "Rounds":
        pair, cells = gaps.pair, range(len(variance))
        if pair.side is None or gaps.measurement.source != "replicates":
            return cls(variance, dof, np.zeros((2, len(variance))))
        runs = _runs(gaps)
        each, both = runs.groupby(level=0), (runs[1] - runs[0]).groupby(level=0)
        count, spread = (one.reindex(cells).to_numpy().T for one in (each.count(), each.var()))
        rounds, within = (one.reindex(cells).to_numpy() for one in (both.count(), both.var()))
        parts = np.nan_to_num(spread / count.clip(1))
        lean = leans(parts, count)[:: 1 if pair.better == "lower" else -1]
        lean = lean * (pair.metric.is_multiplicative or pair.gap_scale == "log-ratio")

        # What a round's runs share, such as a busy spell, cancels as far as it is likely there.
        paired, spare = np.nan_to_num(within / rounds.clip(1)), (rounds - 1.0).clip(1)
        whole = (rounds == count.max(axis=0)) & (paired > 1e-12 * variance) & (rounds > 2)
        shared = _weight(2 * parts.sum(axis=0) - paired, paired, spare, spare) * whole
        left = np.divide(paired, variance, out=np.ones_like(paired), where=whole) ** shared
        variance, lean = left * variance, np.sqrt(left) * lean
        dof = np.where(whole, 1 / (shared / spare + (1 - shared) / dof).clip(1e-9), dof)
        found = cls(variance, dof, lean)
        return found._with(past, gaps, count.min(axis=0)) if past else found

    def _with(self, past: Past, gaps: Gaps, count: Floats) -> "Rounds":
        """Pool each variance with a history's, as far as the two agree."""
        series = past.series(gaps.labels.astype(object))
        builds = past.builds_of(series)
        if builds < FEWEST_BUILDS or count.min() < 2 or past.exact or past.alone:
            return self
        errors = np.where(series >= 0, past.errors[:, series], np.nan)
        own, suite = Expected.of(errors, np.ones(len(series))).sds
        # Separate jobs differ by their runners too, which the rounds of one job share.
        single = (own**2 + suite**2 * (past.two_sided and len(own) > 1)) * past.usual_runs(series)
        told, dof = np.nan_to_num(single / count), self.dof.clip(max=1e9)
        lent = np.minimum(np.isfinite(errors).sum(axis=0) / 2, _MOST_LENT) * (told > 0)
        most = lent.clip(1)
        lent = lent * (1 - _weight(self.variance, told, dof, most))
        lent = lent * (1 - _weight(told, self.variance, most, dof))
        share = dof / (dof + lent)
        variance = share * self.variance + (1 - share) * told
        return Rounds(variance, dof + lent, share * self.lean, builds)


def leans(parts: Floats, count: Floats) -> Floats:
    """Return each method's lean, from the variance of its mean and its number of runs."""
    return _SKEWNESS * parts**1.5 / np.sqrt(count.clip(1)) / parts.sum(axis=0).clip(1e-300)


def _weight(larger: Floats, smaller: Floats, dof: Floats, other_dof: Floats) -> Floats:
    ratio = np.divide(larger, smaller, out=np.ones_like(larger), where=smaller > 0).clip(0, 1e12)
    return excess_weight(ratio, dof, other_dof[:, None])


def _runs(gaps: Gaps) -> pd.DataFrame:
    """Return each method's mean in a column, with a row for each cell and process."""
    pair, labels = gaps.pair, gaps.labels
    frame, known = pair.scores.frame, len(labels)
    codes = [
        np.r_[labels[role].cat.codes, pair.codes(role)].astype(np.int64) + 1 for role in labels
    ]
    group, member = group_rows(codes, known + len(frame))
    cell = np.full(len(member), -1)
    cell[group[:known]] = np.arange(known)
    run = pair.codes("process") if "process" in frame else np.arange(len(frame))
    means = pd.Series(pair.values).groupby([cell[group[known:]], run, pair.side]).mean()
    return means.unstack().reindex(columns=[0, 1])
