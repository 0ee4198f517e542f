"""Methods as a design in their ingredients, and the contrasts that it allows.

The argument about workloads and machines holds here too: ingredients that only ever change
together are aliased, however many runs there are.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.model.estimability import RowSpace

Recipe = tuple[str, ...]
"""One level of each ingredient."""
Change = Mapping[int, str]
"""Levels, by the places of their ingredients."""

_OFF = frozenset("none no n off false 0 0.0 - – — ✗ ✘ × ❌ without w/o".split())


def changed(recipe: Recipe, change: Change) -> Recipe:
    return tuple(change.get(at, level) for at, level in enumerate(recipe))


@dataclass(frozen=True, eq=False)
class Recipes:
    """Each method's recipe. Every effect is a change from the `reference` recipe's level."""

    names: tuple[str, ...]
    methods: tuple[Recipe, ...]
    reference: Recipe

    @cached_property
    def distinct(self) -> dict[Recipe, Floats]:
        """Each recipe's weights on the methods. Those that share a recipe are averaged."""
        found = {r: np.array([one == r for one in self.methods]) for r in self.methods}
        return {recipe: members / members.sum() for recipe, members in found.items()}

    @cached_property
    def changes(self) -> list[tuple[int, str]]:
        """Each ingredient with each of its levels but the reference."""
        pairs = ((at, one[at]) for at in range(len(self.names)) for one in self.methods)
        return [(at, level) for at, level in dict.fromkeys(pairs) if level != self.reference[at]]

    def levels(self, at: int) -> list[str]:
        return [self.reference[at], *(level for k, level in self.changes if k == at)]

    def contexts(self, change: Change, given: Change | None = None) -> list[Recipe]:
        """Return the recipes from which every part of `change` was measured, and all together."""
        start = {at: self.reference[at] for at in change} | dict(given or {})
        return [
            recipe
            for recipe in self.distinct
            if changed(recipe, start) == recipe
            and all(corner in self.distinct for corner, _ in _corners(recipe, change))
        ]

    def matched(self, change: Change, given: Change | None = None) -> Floats | None:
        """Return the methods' weights in an effect, or an interaction, with all else held equal."""
        sums = [
            sum(sign * self.distinct[corner] for corner, sign in _corners(recipe, change))
            for recipe in self.contexts(change, given)
        ]
        return _clean(np.array(sums).mean(axis=0)) if sums else None

    def additive(self, *changes: tuple[int, str]) -> Floats | None:
        """Return the weights in the sum of these effects if effects add up, and it is estimable."""
        contrast = self._contrast(*changes)
        if self.space.aliases(contrast):
            return None
        return _clean(contrast @ np.linalg.pinv(self.matrix) @ [*self.distinct.values()])

    def aliases(self, change: tuple[int, str]) -> list[tuple[int, str]]:
        found = (self.changes[j - 1] for j in self.space.aliases(self._contrast(change)) if j)
        return [other for other in found if other != change]

    def parting(self, at: int, level: str) -> Recipe:
        """Return a recipe whose run would measure this effect by itself, next to the reference."""
        return changed(self.reference, {at: level})

    @cached_property
    def matrix(self) -> Floats:
        """A row for each recipe: a constant, and a column for each of the `changes`."""
        rows = ([True, *(one[at] == level for at, level in self.changes)] for one in self.distinct)
        return np.array(list(rows), dtype=float)

    @cached_property
    def space(self) -> RowSpace:
        return RowSpace.of(self.matrix)

    @property
    def combinations(self) -> int:
        return math.prod(len(self.levels(at)) for at in range(len(self.names)))

    @cached_property
    def centre(self) -> Recipe | None:
        """The recipe from which each other differs in one ingredient, the reference if it can."""
        order = dict.fromkeys([self.reference, *self.distinct])
        return next((r for r in order if all(_apart(r, one) <= 1 for one in self.distinct)), None)

    @property
    def kind(self) -> str:
        if len(self.distinct) == self.combinations:
            return "full-factorial"
        # One recipe for each effect, and no more, measures each in a single setting.
        alone = all(self.contexts(dict([change])) for change in self.changes)
        if not alone or len(self.distinct) > len(self.changes) + 1:
            return "other"
        off = [level.lower() in _OFF for level in self.centre or ()]
        switches = all(len(self.levels(at)) == 2 for at in range(len(self.names)))
        return "leave-one-out" if off and switches and not any(off) else "add-one-at-a-time"

    def _contrast(self, *changes: tuple[int, str]) -> Floats:
        return np.array([False, *(one in changes for one in self.changes)], dtype=float)


def _corners(recipe: Recipe, change: Change) -> Iterator[tuple[Recipe, int]]:
    for size in range(len(change) + 1):
        for part in itertools.combinations(change.items(), size):
            yield changed(recipe, dict(part)), (-1) ** (len(change) - size)


def _apart(first: Recipe, second: Recipe) -> int:
    return sum(a != b for a, b in zip(first, second, strict=True))


def _clean(weights: Floats) -> Floats:
    """A method with no part in a contrast need not have run on a cell."""
    return np.where(np.abs(weights) > 1e-9, weights, 0.0)
