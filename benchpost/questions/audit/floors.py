"""What a random ranking scores: its mean, which is the floor, and its luck."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, Ints, group_rows
from benchpost.basics.errors import InputError
from benchpost.questions.audit.measures import MAX_DEPTH, Measure

_DRAWS = 10_000
_MOST_SIMULATED = 2_000
_MOST_WORK = 2e9


@dataclass(frozen=True, eq=False)
class Pools:
    """Each query's number of `candidates`, and how many of them are `relevant`."""

    measure: Measure
    candidates: Ints
    relevant: Ints

    @cached_property
    def depth(self) -> int:
        depth = 1 if self.measure.kind == "accuracy" else self.measure.depth
        depth = depth or int(self.candidates.max())
        if depth > MAX_DEPTH:
            raise InputError(
                f"Floors need a ranking cut at {MAX_DEPTH:,} or less, not {depth:,}.\n"
                f"State the cut, as in --measure {self.measure.kind}@10."
            )
        return depth

    @cached_property
    def moments(self) -> Floats:
        """Each query's E[S], E[S²] and E[S³] under a random ranking: shape (3, queries).

        Walks down the ranks, carrying E[Sʲ; h hits so far] for every h.
        """
        pool, member = group_rows([self.candidates, self.relevant], len(self.relevant))
        candidates, relevant = self.candidates[member, None], self.relevant[member, None]
        hits = np.arange(min(self.depth, int(relevant.max())) + 1)
        if len(member) * len(hits) * max(self.depth, 100) > _MOST_WORK:
            raise InputError("The floors would take too long. Cut the ranking higher, with @K.")
        state = np.zeros((4, len(member), len(hits)))
        state[0, :, 0] = 1
        for rank in range(1, self.depth + 1):
            s0, s1, s2, s3 = moving = state * _hit_chance(rank, hits, candidates, relevant)
            c = self.measure.credit(rank, hits, relevant, self.depth)
            moved = [
                s0,
                s1 + c * s0,
                s2 + c * (2 * s1 + c * s0),
                s3 + c * (3 * s2 + c * (3 * s1 + c * s0)),
            ]
            state -= moving
            state[:, :, 1:] += np.array(moved)[:, :, :-1]
        return state[1:].sum(axis=2)[:, pool]

    @property
    def floors(self) -> Floats:
        return self.moments[0]

    def null_range(self, rounds: int, rng: np.random.Generator) -> Floats:
        """Return the central 95% of an honest harness's mean score over `rounds` random runs."""
        shares = np.array([0.025, 0.975])
        if len(self.relevant) * rounds * self.depth <= _MOST_SIMULATED:
            return np.quantile(self._simulate(rounds, rng), shares, method="inverted_cdf")
        # A sum of many queries is close to the shifted gamma with the same three moments.
        first, second, third = self.moments
        count = len(first) * rounds
        variance = float((second - first**2).mean()) / count
        if variance < 1e-24:
            return np.full(2, first.mean())
        skew = float((third - 3 * first * second + 2 * first**3).mean()) / count**2 / variance**1.5
        shape, sign = 4 / max(skew**2, 1e-8), np.copysign(1, skew)
        standard = (special.gammaincinv(shape, shares) - shape) / np.sqrt(shape)
        return np.sort(first.mean() + sign * standard * np.sqrt(variance)).clip(0, 1)

    def _simulate(self, rounds: int, rng: np.random.Generator) -> Floats:
        candidates, relevant = np.tile(self.candidates, rounds), np.tile(self.relevant, rounds)
        hits = np.zeros((_DRAWS, len(relevant)), dtype=np.int32)
        total = np.zeros(_DRAWS)
        for rank in range(1, self.depth + 1):
            hit = rng.random(hits.shape) < _hit_chance(rank, hits, candidates, relevant)
            total += (hit * self.measure.credit(rank, hits, relevant, self.depth)).mean(axis=1)
            hits += hit
        return total


def _hit_chance(rank: int, hits: Ints, candidates: Ints, relevant: Ints) -> Floats:
    left = candidates - rank + 1
    return ((relevant - hits) / np.maximum(left, 1)).clip(0, 1) * (left > 0)
