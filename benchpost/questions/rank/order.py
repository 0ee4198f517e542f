"""From every gap between two methods to ranks, ties and verdicts."""

from collections.abc import Sequence

import numpy as np

from benchpost.basics.arrays import Ints, Mask
from benchpost.basics.estimate import FullEstimate
from benchpost.questions.rank.pairs import Pairs
from benchpost.questions.rank.result import Order, RankedPair, Standing


def put_in_order(
    names: Sequence[str],
    cells: Ints,
    pairs: Pairs,
    statuses: np.ndarray,
    closed: str | None,
    aliased: Mask | bool,
    limit: float,
) -> Order:
    """`closed` is the verdict on every pair, if none may be settled. No gap can pass ±`limit`."""
    blind = np.broadcast_to(aliased, pairs.beats.shape)
    beats = pairs.beats & (closed is None) & ~blind
    orders = [
        part[np.argsort(-pairs.sign * pairs.mean[0, part].round(12), kind="stable")]
        for part in pairs.components
    ]

    def gap(i: int, j: int) -> FullEstimate:
        figures = pairs.mean[i, j], pairs.sd[i, j], pairs.lower[i, j], -pairs.lower[j, i]
        return FullEstimate(*figures).within(limit)

    def standing(m: int, number: int, order: Ints) -> Standing:
        if len(order) == 1:
            return Standing(names[m], number, None, None, None, None, cells[m])
        ranks = 1 + beats[m].sum(), len(order) - beats[:, m].sum()
        behind = gap(order[0], m) if m != order[0] else None
        return Standing(names[m], number, *ranks, pairs.p_best[m], behind, cells[m])

    def pair(i: int, j: int) -> RankedPair:
        verdict = "better" if beats[i, j] else "not-identified" if blind[i, j] else "inconclusive"
        verdict = closed or verdict
        return RankedPair(names[i], names[j], gap(i, j), verdict, statuses[i, j])

    groups = [
        group for order in orders if order[1:].size for group in _ties(order, beats | beats.T)
    ]
    return Order(
        [standing(m, number, order) for number, order in enumerate(orders) for m in order],
        [[names[m] for m in order] for order in orders],
        [[names[m] for m in group] for group in groups],
        [pair(i, j) for order in orders for at, j in enumerate(order) for i in order[at + 1 :]],
    )


def _ties(order: Ints, decided: Mask) -> list[Ints]:
    """Return the longest runs of `order` within which no pair is decided."""
    groups: list[Ints] = []
    end = 0
    for start in range(len(order)):
        stop = max(end, start + 1)
        while stop < len(order) and not decided[order[stop], order[start:stop]].any():
            stop += 1
        if stop > end:
            groups.append(order[start:stop])
        end = stop
    return groups
