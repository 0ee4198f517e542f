"""Each cell's counts of passes and failures."""

from dataclasses import dataclass

import numpy as np

from benchpost.basics.arrays import Floats, group_rows
from benchpost.measuring.cells import Cells
from benchpost.measuring.pair import Pair


@dataclass(frozen=True, eq=False)
class Outcomes:
    """`hits` of `trials`, each of shape (2, cells). A pass scores `top`.

    With `paired` items, the hits are the items that only the baseline, or only the candidate,
    passed.
    """

    hits: Floats
    trials: Floats
    paired: bool
    top: float

    @property
    def variance(self) -> Floats:
        """Each gap's variance, with one hit added to every count so that none is zero."""
        shares, size = (self.hits + 1) / (self.trials + 2), self.trials + 2
        variance = (shares * (1 - shares) / size).sum(axis=0)
        return self.top**2 * (variance + self.paired * 2 * shares.prod(axis=0) / size[0])

    @property
    def fewest(self) -> float:
        """The smallest count that the normal approximation rests on, in a typical cell."""
        if self.paired:
            return float(np.median(self.hits.sum(axis=0)))
        return float(np.median(np.minimum(self.hits, self.trials - self.hits).min(axis=0)))


def count_outcomes(pair: Pair, cells: Cells, kept: np.ndarray) -> Outcomes | None:
    """Return the `kept` cells' outcomes, or None if the scores are not passes and failures."""
    frame, count = pair.scores.frame, len(cells.labels)
    if pair.side is None or pair.gap_scale != "difference" or "human" in frame:
        return None
    slot = cells.cell + count * pair.side.astype(np.int64)

    def sums(slots: np.ndarray, values: Floats) -> Floats:
        return np.bincount(slots, values, 2 * count).reshape(2, count)[:, kept].astype(float)

    if "total" in frame:
        top, total = 100.0 if pair.metric.unit == "%" else 1.0, frame["total"].to_numpy()
        return Outcomes(sums(slot, pair.values / top * total), sums(slot, total), False, top)
    top = 100.0 if pair.values.max() == 100 else 1.0
    if not ((pair.values == 0) | (pair.values == top)).all():
        return None
    passed = pair.values / top
    if cells.item is None:
        trials = sums(slot, np.ones(len(slot)))
        return (
            Outcomes(sums(slot, passed), trials, False, top) if trials.max(initial=0) > 1 else None
        )
    item, member = group_rows([cells.cell, cells.item], len(slot))
    runs = np.bincount(2 * item + pair.side, minlength=2 * len(member)).reshape(-1, 2)
    if runs.max() > 1:
        return None
    matched = runs.all(axis=1)
    gap, cell = (
        np.bincount(item, passed * (2.0 * pair.side - 1))[matched],
        cells.cell[member][matched],
    )
    hits = sums(cell + count * (gap > 0), np.abs(gap))
    return Outcomes(hits, np.tile(sums(cell, np.ones(len(cell)))[0], (2, 1)), True, top)
