"""Rank, estimability and aliasing of the coefficients' columns."""

from dataclasses import dataclass

import numpy as np

from benchpost.basics.arrays import Floats, Mask

_TOLERANCE = 1e-10


@dataclass(frozen=True)
class RowSpace:
    """The combinations of coefficients that a design matrix measures.

    Columns are scaled to unit length first, so that a descriptor's unit cannot change the rank.
    """

    basis: Floats
    norms: Floats

    @classmethod
    def of(cls, design: Floats) -> "RowSpace":
        norms = np.linalg.norm(design, axis=0)
        norms = np.where(norms > 0, norms, 1.0)
        _, singular, rows = np.linalg.svd(design / norms, full_matrices=False)
        return cls(rows[singular > _TOLERANCE], norms)

    @property
    def rank(self) -> int:
        return len(self.basis)

    def aliases(self, contrast: Floats) -> list[int]:
        """Return the columns that can move `contrast` and leave the fit as it is.

        They are the non-zero entries of its projection on the null space: none if it is estimable.
        """
        scaled = contrast / self.norms
        scaled /= np.linalg.norm(scaled)
        unseen = scaled - self.basis.T @ (self.basis @ scaled)
        return [int(column) for column in np.flatnonzero(np.abs(unseen) > 1e-7)]

    def completed_by(self, rows: Floats, contrast: Floats) -> Mask:
        """Mark the `rows` that alone make `contrast` estimable, or else all that raise the rank."""
        unseen = np.eye(len(self.norms)) - self.basis.T @ self.basis
        scaled, wanted = rows / self.norms, unseen @ (contrast / self.norms)
        new = np.linalg.norm(scaled @ unseen, axis=1)
        raises = new > 1e-7 * np.linalg.norm(scaled, axis=1)
        completes = raises & (np.abs(scaled @ wanted) > (1 - 1e-12) * new * np.linalg.norm(wanted))
        return completes if completes.any() else raises
