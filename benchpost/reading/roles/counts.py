"""Tell exact counts, such as of instructions, from measurements that vary from run to run."""

from collections.abc import Collection

import numpy as np

from benchpost.basics.arrays import group_rows
from benchpost.reading.readings import Reading
from benchpost.reading.scores import Scores, cell_codes, with_reading
from benchpost.reading.words.metric import words_of

_COUNTED = {"instructions", "instruction", "instrs", "insns", "allocs", "allocations", "bytes", "b"}
# These are whole numbers too, but the machine has a say in them.
_VARYING = {"memory", "mem", "rss", "peak", "max", "heap", "resident", "cycles"}
# Noisy numbers of this size hardly ever agree to the last digit.
_LARGE = 1000


def with_exactness(scores: Scores, declared: Collection[str]) -> Scores:
    """`declared` holds the metrics that the file itself calls exact."""
    metric = scores._metric
    if metric.name in declared:
        return with_reading(scores, Reading("noise", "exact", "told"))
    if (
        "score" not in scores.frame
        or "item" in scores.frame
        or metric.quantity not in (None, "size")
    ):
        return scores
    values = scores.frame["score"].to_numpy()
    measured = np.isfinite(values)
    if (values[measured] % 1).any() or not measured.any():
        return scores
    words = {*words_of(metric.name), *words_of(metric.unit or "")}
    named = metric.quantity == "size" and words & _COUNTED and not words & _VARYING
    cell = cell_codes(scores)[measured]
    values = values[measured]
    series = cell_codes(scores, "method")[measured]
    repeated = metric.quantity == "size" and _agreeing(series, values, 0)[1] == 1
    count, share = _agreeing(cell, values, _LARGE)
    tied = (
        not words & _VARYING
        and count > 1
        and share > 1 / 3
        and (values[values >= _LARGE] % 100).any()
    )
    if not (named or repeated or tied):
        return scores
    return with_reading(scores, Reading("noise", "exact", "certain"))


def _agreeing(group: np.ndarray, values: np.ndarray, least: float) -> tuple[int, float]:
    """Count the groups of several rows that agree on a value from `least` up; also as a share."""
    group, member = group_rows([group], len(group))
    several = np.bincount(group) > 1
    agree = several & (np.bincount(group, values != values[member][group]) == 0)
    count = int((agree & (values[member] >= least)).sum())
    return count, count / max(int(several.sum()), 1)


def is_exact(scores: Scores) -> bool:
    return any((one.subject, one.value) == ("noise", "exact") for one in scores._readings)
