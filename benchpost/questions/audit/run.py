"""One method's score on each item."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_means, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.reading.scores import Scores, select, source_name


@dataclass(frozen=True, eq=False)
class Run:
    """`scores` holds the measured rows, and `item` numbers them. The rest has one entry an item."""

    scores: Scores
    item: Ints
    row: Ints
    labels: pd.DataFrame
    values: Floats

    @classmethod
    def of(cls, scores: Scores, method: str | None) -> "Run":
        roles = [role for role in ("workload", "item") if role in scores.frame]
        if "score" not in scores.frame or not roles:
            raise InputError(
                f"{source_name(scores)}: this check needs a score for each item.\nName the columns "
                "with --item and --score."
            )
        if method is None and len(scores.methods) > 1:
            raise InputError(
                f"{source_name(scores)} holds several methods: "
                f"{listing(map(quote, scores.methods))}.\nGive one run alone."
            )
        rows = scores.frame["score"].notna().to_numpy()
        if method is not None:
            rows = rows & (scores.frame["method"] == method).to_numpy()
        if not rows.any():
            raise InputError(f"{source_name(scores)}: every score is blank. Check that it ran.")
        scores = select(scores, rows)
        frame = scores.frame
        item, row = group_rows([frame[role].cat.codes.to_numpy() for role in roles], len(frame))
        values = group_means(item, np.asarray(frame["score"]), len(row))
        return cls(scores, item, row, frame[roles].iloc[row], values)
