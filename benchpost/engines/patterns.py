"""Many methods' scores, with the blocks that differ in their scores alone gathered in patterns."""

from dataclasses import dataclass

import numpy as np

from benchpost.basics.arrays import Floats, Ints, qr_upper
from benchpost.basics.errors import InputError
from benchpost.model.problem import Problem

MAX_COLUMNS = 600


class TooLargeError(InputError):
    def __init__(self, problem: Problem, remedy: str) -> None:
        super().__init__(
            f"{problem.methods:,} methods on {problem.gaps.shape[1]:,} cells are too many to rank "
            f"this way.\n{remedy} a part of the table, with --where."
        )


@dataclass(frozen=True, eq=False)
class Patterns:
    """Each pattern stands for `counts` levels of the `block` factor, or else for so many cells.

    `cells` are those of one such block, (patterns, most cells), and −1 where it has fewer. `noise`
    and the blocks' `means` have the shape (patterns, methods, most cells), and `noise` is infinite
    where there is no score. Each `scatter` has the sums of products of the blocks about their mean.
    """

    block: int | None
    cells: Ints
    counts: Ints
    noise: Floats
    means: Floats
    scatter: list[Floats]

    @classmethod
    def of(cls, problem: Problem, scores: Floats, block: int | None) -> "Patterns":
        noise = np.where(np.isfinite(scores), problem.noise, np.inf)
        others = [problem.codes(k) for k in problem.shared if k != block]
        kind = np.r_[_distinct(np.column_stack([noise.T, problem.columns, *others])), -1]
        blocks = np.arange(scores.shape[1]) if block is None else problem.codes(block)
        order, sizes = np.lexsort((kind[:-1], blocks)), np.bincount(blocks)
        cells = np.full((len(sizes), sizes.max()), -1)
        cells[np.arange(sizes.max()) < sizes[:, None]] = order
        pattern = _distinct(kind[cells])
        counts = np.bincount(pattern)
        groups = np.split(cells[np.argsort(pattern, kind="stable")], np.cumsum(counts)[:-1])
        scores = np.pad(np.nan_to_num(scores), ((0, 0), (0, 1)))
        means, scatter = [], []
        for group in groups:
            means.append((values := scores[:, group].swapaxes(0, 1)).mean(axis=0))
            offsets = (values - means[-1]).reshape(len(group), -1)
            root = qr_upper(offsets) if len(group) > 1 else offsets[:0]
            scatter.append(root.reshape(-1, *values.shape[1:]))
        first = np.array([group[0] for group in groups])
        noise = np.pad(noise, ((0, 0), (0, 1)), constant_values=np.inf)[:, first].swapaxes(0, 1)
        return cls(block, first, counts, noise, np.array(means), scatter)


def block_of(problem: Problem, sizes: Floats, most: int) -> int | None:
    """Return the largest factor that varies as the cells do, and holds at most `most` `sizes`."""
    assert problem.variation is not None
    own, main = problem.variation.of, problem.variation.main
    alike = (k for k in problem.shared if own.get(k, main) is main and not problem.factors[k].luck)
    return problem.largest([k for k in alike if np.bincount(problem.codes(k), sizes).max() <= most])


def _distinct(rows: Floats | Ints) -> Ints:
    """Number the distinct rows. As bytes they sort many times faster than as numbers."""
    packed = np.ascontiguousarray(rows).view(np.dtype((np.void, rows.shape[1] * rows.itemsize)))
    return np.unique(packed.ravel(), return_inverse=True)[1]
