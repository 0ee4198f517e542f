"""A shortcut for large problems, whose cell and block scales the data pin down closely.

Within a small box of those scales, what the blocks return is a smooth function. A Chebyshev
interpolant then gives it to many digits, at a cost that does not grow with the cells.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.polynomial import chebyshev

from benchpost.basics.arrays import Floats

Blocks = Callable[[Floats], tuple[Floats, Floats]]
NODES = 8


class Interpolated:
    """Stands in for `blocks` between the variances `lower` and `upper`, and calls it elsewhere."""

    def __init__(self, blocks: Blocks, lower: Floats, upper: Floats) -> None:
        self._blocks, self._free = blocks, upper > lower
        self._low, self._high = np.log(lower[self._free]), np.log(upper[self._free])
        count = len(self._low)
        nodes = chebyshev.chebpts1(NODES)[np.indices([NODES] * count).reshape(count, -1).T]
        variances = np.tile(lower, (len(nodes), 1))
        variances[:, self._free] = np.exp(self._low + (nodes + 1) / 2 * (self._high - self._low))
        gram, log_det = blocks(variances)
        self._shape = gram.shape[1:]
        values = np.column_stack([gram.reshape(len(nodes), -1), log_det])
        self._weights = np.linalg.solve(_basis(nodes), values)

    def __call__(self, variances: Floats) -> tuple[Floats, Floats]:
        at = 2 * (np.log(variances[:, self._free]) - self._low) / (self._high - self._low) - 1
        values = _basis(at.clip(-1, 1)) @ self._weights
        gram, log_det = values[:, :-1].reshape(-1, *self._shape), values[:, -1]
        if (outside := (np.abs(at) > 1).any(axis=1)).any():
            gram[outside], log_det[outside] = self._blocks(variances[outside])
        return gram, log_det


def _basis(at: Floats) -> Floats:
    return reduce(
        lambda left, right: (left[:, :, None] * right[:, None, :]).reshape(len(at), -1),
        (chebyshev.chebvander(column, NODES - 1) for column in at.T),
    )
