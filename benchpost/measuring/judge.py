"""Estimate the gap that people would give, from a few of their labels and a judge's scores.

    gap = mean(people's gaps) − weight × (the judge's mean on those items − its mean on all)

This is prediction-powered inference. The second term averages 0 over random choices of the labelled
items, so the judge can narrow the interval and cannot bias it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from benchpost.basics.arrays import Floats, Ints, Mask, group_means
from benchpost.basics.errors import InputError
from benchpost.measuring.noise import standard_error
from benchpost.measuring.pair import Pair
from benchpost.reading.scores import source_name

_FEWEST_LABELS = 2


@dataclass(frozen=True, eq=False)
class Judged:
    """Both methods' scores on each item, (2, items), by the `judge` and by `people` or NaN.

    `doubt` is the share that the `weight`'s own error adds to the variance, and `offset` is what
    people's mean gap has beyond the judge's, weighted.
    """

    judge: Floats
    people: Floats
    weight: float
    doubt: float
    offset: float

    @classmethod
    def of(cls, pair: Pair, item: Ints, judge: Floats) -> "Judged":
        """`item` numbers the pair's rows, with −1 for those left out."""
        human, count = pair.scores.frame["human"].to_numpy(), judge.shape[1]
        rows = np.isfinite(human) & (item >= 0)
        slot = (item + count * np.asarray(pair.side, dtype=np.int64))[rows]
        people = group_means(slot, human[rows], 2 * count).reshape(2, -1)
        if (labels := int(np.isfinite(people).all(axis=0).sum())) < _FEWEST_LABELS:
            raise InputError(
                f"{source_name(pair.scores)}: people scored both {pair.baseline} and "
                f"{pair.candidate} on {labels} of the items, which says nothing of their gap.\n"
                "Have people score both methods on a random sample of 20 or more."
            )
        return cls.fitted(judge, people)

    @classmethod
    def fitted(cls, judge: Floats, people: Floats) -> "Judged":
        found = cls(judge, people, 0.0, 0.0, 0.0)
        labelled = found.labelled
        weight, doubt = _weight(found.gap[labelled], found.human)
        offset = float(np.mean(found.human - weight * found.gap[labelled]))
        return cls(judge, people, weight, doubt * float(1 - labelled.mean()), offset)

    def __getitem__(self, items: Mask | Ints) -> "Judged":
        return replace(self, judge=self.judge[:, items], people=self.people[:, items])

    @cached_property
    def labelled(self) -> Mask:
        return np.isfinite(self.people.sum(axis=0))

    @cached_property
    def gap(self) -> Floats:
        return self.judge[1] - self.judge[0]

    @cached_property
    def human(self) -> Floats:
        """People's gaps, on the labelled items."""
        baseline, candidate = self.people[:, self.labelled]
        tied = np.abs(candidate - baseline) <= 1e-12 * np.abs(baseline)
        return np.where(tied, 0.0, candidate - baseline)

    @cached_property
    def adjusted(self) -> Floats:
        """The labelled items' gaps, less what the judge explains. Their mean is the estimate."""
        if not self.weight:
            return self.human
        found = self.human - self.weight * (self.gap[self.labelled] - self.gap.mean())
        return found.mean() + (found - found.mean()) * np.sqrt(1 + self.doubt)

    def unlabelled_variance(self, cluster: Ints | None = None) -> float:
        """Return what the estimate's variance has beyond that of the `adjusted` gaps' mean."""
        if not self.weight:
            return 0.0
        influence, adjusted = self.weight * self.gap, self.adjusted
        labels, items = len(adjusted), len(self.gap)
        # Each label stands for this many items, and few of them understate their own spread.
        stands_for = items / labels * np.sqrt(labels / max(labels - 1, 1) * (items - 1) / items)
        influence[self.labelled] += (adjusted - adjusted.mean()) * stands_for
        own = standard_error(adjusted, among(cluster, self.labelled))[0]
        return max(standard_error(influence, cluster)[0] ** 2 - own**2, 0.0)


def among(cluster: Ints | None, items: Mask | Ints) -> Ints | None:
    """Number the clusters of some items anew, if they have several."""
    codes = None if cluster is None else np.unique(cluster[items], return_inverse=True)[1]
    return codes if codes is not None and codes.any() else None


def _weight(judge: Floats, human: Floats) -> tuple[float, float]:
    """Return the slope of people's gaps on the judge's, shrunk by what chance would explain.

    It falls smoothly to 0, so a useless judge leaves the labels' own interval.
    """
    x, y, count = judge - judge.mean(), human - human.mean(), len(judge)
    if count < 5 or x @ x <= 1e-20 * (judge @ judge) or x @ y <= 0:
        return 0.0, 0.0
    explained = (x @ y) ** 2 / (x @ x)
    kept = max(1 - (y @ y - explained) / (count - 4) / explained, 0.0)
    return float(kept * (x @ y) / (x @ x)), float(2 * kept / (count - 3))
