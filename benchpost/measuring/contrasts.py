"""A contrast of many methods on each cell is a gap, and takes the model of one."""

from dataclasses import replace

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.measuring.board import Board
from benchpost.measuring.cells import Needs
from benchpost.measuring.gaps import Gaps
from benchpost.measuring.measurement import Measurement
from benchpost.measuring.noise import satterthwaite


def contrast_gaps(
    board: Board, weights: Floats, needs: Needs, run_noise: float | str | None
) -> Gaps | None:
    """Return `weights` times the methods' scores, on the cells where they all ran, if any."""
    used = np.flatnonzero(weights)
    cells = np.flatnonzero(board.present[used].all(axis=0))
    if not len(cells):
        return None
    weights, at = weights[used], np.ix_(used, cells)
    scores, repeats = board.scores[at], board.repeats[at]
    parts = weights[:, None] ** 2 * board.noise[at]
    dof = satterthwaite(parts, np.maximum(repeats - 1, 1), axis=0).clip(max=1e9)
    sides = np.array([(-weights).clip(0), weights.clip(0)])
    levels = sides @ scores / sides.sum(axis=1, keepdims=True)
    each = 1 / (1 / repeats).mean(axis=0)
    measured = Measurement(
        cells, weights @ scores, parts.sum(axis=0), dof, each, board.source, levels
    )
    # The board's shifts are those of a gap between two methods.
    length = float(np.linalg.norm(weights) / np.sqrt(2))
    return Gaps(
        replace(board.pair, caveats=()),
        board.labels.iloc[cells].reset_index(drop=True),
        board.frame.iloc[cells].reset_index(drop=True),
        {},
        board.luck.times(length),
        (),
        needs.descriptors,
        measured,
        None,
        run_noise,
    )
