"""The posterior covariance as measurements are added, and what each possible one would gain.

A measurement is one more row x in a workload. Less what that workload's other rows predict, it is
x̃ with variance ν, and takes (c'Cx̃)² / (x̃'Cx̃ + ν) from the variance of the contrast c. More runs
of a cell are such a row too, with the precision that they add to the cell. With several
contrasts, as for the points of a curve, the variances and the gains are summed over them.
"""

import numpy as np

from benchpost.basics.arrays import Floats, Ints
from benchpost.model.grouped import pieces
from benchpost.questions.plan.layout import CellLayout


def summed_variance(covariance: Floats, contrast: Floats) -> Floats:
    """Return each scenario's variance of a contrast of the first columns, or the sum of several."""
    size, contrast = len(contrast), contrast.reshape(len(contrast), -1)
    return np.einsum("sij,ij->s", covariance[:, :size, :size], contrast @ contrast.T)


class Knowledge:
    """Arrays have the scenario as their first axis. An *offer* is a cell that could be measured."""

    def __init__(
        self, layout: CellLayout, weights: Floats, contrast: Floats, workloads: Ints
    ) -> None:
        """Only the existing `workloads` given can have offers. They are numbered in that order.

        `contrast` is one, or has a column for each of several.
        """
        self._weights, self._own = weights, layout.cell_variance[:, None]
        self._covariance = layout.covariance(layout.noise)
        _, self._totals, self._sums = layout.workload_sums(workloads)
        self._block_variance = np.repeat(layout.workload_variance[:, None], len(workloads), axis=1)
        self.width, self.blocks = layout.columns.shape[1], len(workloads)
        contrast = contrast.reshape(len(contrast), -1)
        self.contrast = np.pad(contrast, ((0, self.width - len(contrast)), (0, 0)))
        self.rows, self._block = np.empty((0, self.width)), np.empty(0, dtype=np.int64)
        self._held, self._adds = np.empty((2, 0))
        self._floor = self._across = np.empty((len(weights), 0))
        self._along = np.empty((len(weights), 0, contrast.shape[1]))

    @property
    def variances(self) -> Floats:
        return summed_variance(self._covariance, self.contrast)

    def add_workloads(self, variance: Floats, count: int = 1) -> Ints:
        if (spare := self.blocks + count - self._totals.shape[1]) > 0:
            more = ((0, 0), (0, spare + self.blocks // 4))
            self._totals, self._sums = (
                np.pad(self._totals, more),
                np.pad(self._sums, (*more, (0, 0))),
            )
            self._block_variance = np.pad(self._block_variance, more)
        numbers, self.blocks = np.arange(self.blocks, self.blocks + count), self.blocks + count
        self._block_variance[:, numbers] = variance[:, None]
        return numbers

    def add_machine(self, variance: Floats) -> int:
        """Add a column for a machine's effect, and return its number."""
        self._covariance = np.pad(self._covariance, ((0, 0), (0, 1), (0, 1)))
        self._covariance[:, -1, -1] = variance
        self._sums = np.pad(self._sums, ((0, 0), (0, 0), (0, 1)))
        self.rows, self.contrast = (
            np.pad(self.rows, ((0, 0), (0, 1))),
            np.pad(self.contrast, ((0, 1), (0, 0))),
        )
        self.width += 1
        return self.width - 1

    def offer(self, rows: Floats, blocks: Ints, noise: Floats, held: Floats, floor: Floats) -> None:
        """`noise` is one more measurement's variance, and `held` the precision of those made.

        `floor` is the variance that reruns leave, in each scenario.
        """
        new = np.arange(len(self.rows), len(self.rows) + len(rows))
        self.rows = np.vstack([self.rows, np.pad(rows, ((0, 0), (0, self.width - rows.shape[1])))])
        self._block, self._floor = np.r_[self._block, blocks], np.hstack([self._floor, floor])
        self._held, self._adds = np.r_[self._held, held], np.r_[self._adds, 1 / noise]
        self._along = np.pad(self._along, ((0, 0), (0, len(rows)), (0, 0)))
        self._across = np.pad(self._across, ((0, 0), (0, len(rows))))
        for part in pieces(len(new), len(self._weights) * self.width):
            self._refresh(new[part])

    def gains(self) -> Floats:
        """Return what each offer would take from the variance, averaged over the scenarios."""
        unexplained = self._unexplained(slice(None))
        squares = np.einsum("sok,sok->so", self._along, self._along)
        return self._weights @ (squares / (np.maximum(self._across, 0) + unexplained))

    def measure(self, offer: int) -> None:
        at, block = np.array([offer]), self._block[offer]
        innovation = self._innovations(at)[:, 0]
        moved = (self._covariance @ innovation[..., None])[..., 0]
        total = (moved * innovation).sum(axis=1, keepdims=True) + self._unexplained(at)
        through_blocks = (self._sums @ moved[..., None])[..., 0] * self._left(slice(None))
        shared = moved @ self.rows.T - through_blocks[:, self._block]
        self._along -= shared[..., None] * (moved @ self.contrast / total)[:, None]
        self._across -= shared**2 / total
        self._covariance -= moved[:, :, None] * (moved / total)[:, None, :]
        added = self._added(at)
        self._totals[:, block] += added[:, 0]
        self._sums[:, block] += added * self.rows[offer]
        self._held[offer] += self._adds[offer]
        self._refresh(np.flatnonzero(self._block == block))

    def _left(self, blocks: Ints | slice) -> Floats:
        """Return these workloads' effects' variance, given the columns and their own rows."""
        variance = self._block_variance[:, blocks]
        return variance / (1 + variance * self._totals[:, blocks])

    def _added(self, offers: Ints | slice) -> Floats:
        held, adds = self._held[offers], self._adds[offers]
        own = self._own + self._floor[:, offers]
        return adds / (1 + own * held) / (1 + own * (held + adds))

    def _unexplained(self, offers: Ints | slice) -> Floats:
        return 1 / self._added(offers) + self._left(slice(None))[:, self._block[offers]]

    def _innovations(self, offers: Ints) -> Floats:
        blocks = self._block[offers]
        return self.rows[offers] - self._sums[:, blocks] * self._left(blocks)[..., None]

    def _refresh(self, offers: Ints) -> None:
        innovations = self._innovations(offers)
        moved = innovations @ self._covariance
        self._along[:, offers] = moved @ self.contrast
        self._across[:, offers] = np.einsum("sol,sol->so", moved, innovations)
