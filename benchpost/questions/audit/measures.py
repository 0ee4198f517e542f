"""Ranking measures, each as the credit that a relevant result earns at its rank."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote

MAX_DEPTH = 1000

_KINDS = {
    "rr": "rr mrr reciprocal_rank recip_rank",
    "hit": "hit hits hit_rate success",
    "precision": "precision p",
    "recall": "recall r",
    "ndcg": "ndcg ndcg_cut",
    "ap": "ap map map_cut",
    "accuracy": "accuracy acc",
}
_NAME = re.compile(r"([a-z_]+?)(?:(?:@|_at_|_)(\d{1,9}))?")


@dataclass(frozen=True)
class Measure:
    """`depth` is the k at which the ranking is cut, if it is."""

    kind: str
    depth: int | None

    @classmethod
    def named(cls, name: str) -> "Measure | None":
        found = _NAME.fullmatch(name.strip().lower().replace(" ", "_").replace("-", "_"))
        for kind, spellings in _KINDS.items():
            if found and found[1] in spellings.split():
                return cls(kind, int(found[2] or 0) or None)
        return None

    @classmethod
    def parse(cls, name: object) -> "Measure":
        measure = cls.named(str(name))
        if measure is None or (
            measure.kind in ("hit", "precision", "recall") and not measure.depth
        ):
            choices = [kind if kind == "accuracy" else f"{kind}@K" for kind in _KINDS]
            raise InputError(
                f"Unknown measure {quote(name)}.\nValid choices: {listing(choices, 9)}."
            )
        return measure

    def __str__(self) -> str:
        return self.kind + (f"@{self.depth}" if self.depth else "")

    def credit(self, rank: int, earlier: Any, relevant: Any, depth: int) -> Any:
        """Return what a hit at `rank` adds, after `earlier` hits, for a query with `relevant`."""
        relevant = np.maximum(relevant, 1)
        if self.kind == "ndcg":
            discounts = 1 / np.log2(np.arange(2, depth + 2))
            return discounts[rank - 1] / np.cumsum(discounts)[np.minimum(relevant, depth) - 1]
        if self.kind == "ap":
            return (earlier + 1) / rank / relevant
        if self.kind in ("precision", "recall"):
            return 1 / (relevant if self.kind == "recall" else depth)
        return (earlier == 0) / (rank if self.kind == "rr" else 1)
