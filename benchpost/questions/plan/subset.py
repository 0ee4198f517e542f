"""The few workloads that keep most of a suite's information."""

import numpy as np

from benchpost.basics.amounts import Amount
from benchpost.basics.arrays import Floats, indicators
from benchpost.basics.errors import InputError
from benchpost.questions.plan.layout import CellLayout
from benchpost.questions.result import Record

_MOST_VALUES = 60_000_000
_POOL = 200


class Subset(Record):
    workloads: list[str]
    of: int
    information: float
    sd: float


def subset(
    layout: CellLayout, weights: Floats, contrast: Floats, keep: Amount, seed: int, sd: float
) -> Subset:
    """Add the best workload for its number of cells, until `keep` of the precision, or that many.

    Workloads that the model cannot tell apart come in random order, so they stay a fair sample.
    `sd` is the whole suite's.
    """
    count, width = len(layout.workload_names), layout.columns.shape[1]
    if len(weights) * len(layout.workload) * width**2 > _MOST_VALUES:
        raise InputError(
            "The design is too large to choose a subset of.\nUse a part of it, with --where."
        )
    grams, contrast = _information(layout), np.pad(contrast, (0, width - len(contrast)))
    prior, cells = np.eye(width) / layout.prior[:, None], np.bincount(layout.workload)

    def variance(precision: Floats) -> Floats:
        return weights @ (np.linalg.solve(precision, contrast) @ contrast).reshape(len(weights), -1)

    whole, precision, now = variance(prior + grams.sum(axis=1))[0], prior, variance(prior)[0]
    left = list(np.random.default_rng(seed).permutation(count))
    chosen: list[int] = []
    while left and (whole / now < keep.size - 1e-9 if keep.relative else len(chosen) < keep.size):
        pool = left[:_POOL]
        after = variance(precision[:, None] + grams[:, pool])
        value = (now - after) / cells[pool]
        best = int(np.argmax(value >= 0.99 * value.max()))
        precision, now = precision + grams[:, pool[best]], after[best]
        chosen.append(left.pop(best))
    names = [layout.workload_names[at] for at in chosen]
    return Subset(names, count, whole / now, sd / np.sqrt(whole / now))


def _information(layout: CellLayout) -> Floats:
    """Return what each workload adds to the columns' precision: (scenarios, workloads, ·, ·)."""
    weights, totals, sums = layout.workload_sums(np.arange(len(layout.workload_names)))
    means = sums / totals[..., None]
    within = layout.columns.toarray() - means[:, layout.workload]
    between = layout.workload_variance[:, None] + 1 / totals
    grams = np.einsum("swi,swj,sw->swij", means, means, 1 / between)
    products = np.einsum("sci,scj,sc->csij", within, within, weights).reshape(len(within[0]), -1)
    summed = indicators(layout.workload).T @ products
    return grams + summed.reshape(-1, len(grams), *grams.shape[2:]).swapaxes(0, 1)
