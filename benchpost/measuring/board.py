"""Many methods' scores, reduced to one for each method on each cell."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from benchpost.basics.arrays import Floats, Ints, Mask, group_means, group_rows, indicators
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.cells import Cells, Measured, Needs, cell_frame, lay_out
from benchpost.measuring.measurement import duplicate_caveats, process_means
from benchpost.measuring.noise import beyond_errors, common_level, moderate, overlap, room_for_three
from benchpost.measuring.pair import Pair
from benchpost.measuring.runs import assumed_shift, measured_luck
from benchpost.measuring.settings import setting_caveats
from benchpost.reading.repeats import Repeats, resolution
from benchpost.reading.scores import source_name

MAX_METHODS = 300
MAX_ENTRIES = 50_000_000


@dataclass(frozen=True, eq=False)
class Board(Measured):
    """`scores`, their `noise` variances and `repeats` have shape (methods, cells).

    A score is NaN where unmeasured. `dof` is that of each method's noise, or None if nothing
    measures it.
    """

    scores: Floats
    noise: Floats
    repeats: Floats
    dof: Floats | None

    @cached_property
    def present(self) -> Mask:
        return np.isfinite(self.scores)

    @property
    def source(self) -> str | None:
        """What measures the noise, in the words of a `Measurement`."""
        if self.dof is None:
            return None
        if {"item", "workload"} <= set(self.pair.scores.frame):
            return "items"
        known = np.isinf(self.dof).any()
        return "folds" if self.pair.scores._folds else "se" if known else "replicates"

    def codes(self, role: str) -> Ints:
        roles = [self.labels[role].cat.codes.to_numpy()] if role in self.labels else []
        return group_rows(roles, len(self.labels))[0]

    @cached_property
    def components(self) -> list[Ints]:
        """The sets of methods that shared cells link, largest first."""
        present = self.present.astype(float)
        count, component = connected_components(present @ present.T > 0)
        return sorted((np.flatnonzero(component == c) for c in range(count)), key=len, reverse=True)


def board_of(field: Pair, needs: Needs, run_noise: float | str | None) -> Board:
    """`field` is a pair whose `side` numbers all the methods."""
    frame, method = field.scores.frame, np.asarray(field.side, dtype=np.int64)
    methods, caveats = len(field.scores.methods), list(field.caveats)
    if methods > MAX_METHODS:
        raise InputError(
            f"{methods:,} methods are over the limit of {MAX_METHODS}.\nChoose some with --where."
        )
    within = "item" if {"item", "workload"} <= set(frame) else None
    within = "replicate" if field.scores._folds else within
    item = None if within is None else field.codes(within).astype(np.int64) + 1
    cells = replace(lay_out(field, needs.groups, items_vary=True), item=item)
    described = cell_frame(field, cells, needs)
    caveats += duplicate_caveats(field, cells) + _settings(field, cells)
    single = False
    if item is not None:
        cell, member = _linked_sets(method, cells.cell, item)
        described = described.iloc[cells.cell[member]]
        scores, noise, repeats, dof = _of_items(field, methods, cell, item, caveats)
    else:
        slot, size = method * len(described) + cells.cell, _size(methods, len(described))
        scores, noise, repeats, dof, single = _of_runs(field, slot, size)
    shift = assumed_shift(field, scores[np.isfinite(scores)], single, run_noise, caveats)
    scores, noise = scores.reshape(methods, -1), noise.reshape(methods, -1)
    if dof is not None and not (np.nan_to_num(noise) > 0).any():
        noise = noise + resolution(field.values) ** 2 / 12
    # A method that is alone on a cell is compared with nothing there.
    shared = np.isfinite(scores).sum(axis=0) > 1
    if not shared.any():
        raise InputError(
            f"{source_name(field.scores)}: no two methods ran on the same workload and hardware, "
            "so none can be ranked.\nRun them on the same ones, and check that labels are spelt "
            "alike."
        )
    described = described[shared].reset_index(drop=True)
    labels = described[list(cells.labels)]
    return Board(
        field,
        labels,
        described,
        {},
        measured_luck(field, shift),
        (*caveats, *_uncompared(field, labels)),
        scores[:, shared],
        noise[:, shared],
        repeats.reshape(methods, -1)[:, shared],
        None if dof is None else dof.reshape(methods, -1)[:, shared].sum(axis=1),
    )


def _uncompared(field: Pair, labels: pd.DataFrame) -> list[Caveat]:
    used = labels[[role for role in ("workload", "hardware") if role in labels]]
    columns = [role if role in field.scores.frame else "item" for role in used]
    every = pd.concat(
        [part.frame[columns].drop_duplicates() for part in (field.scores, field.failed)]
    )
    every, kept = (dict.fromkeys(map(" on ".join, rows.to_numpy())) for rows in (every, used))
    if not (lost := [name for name in every if name not in kept]):
        return []
    message = (
        f"Used {len(kept):,} of {count_of(len(every), 'cell')}. Left out {listing(lost, 10)}, "
        "where fewer than two methods have a score."
    )
    return [Caveat("unpaired-cells", message)]


def _size(methods: int, count: int) -> int:
    if methods * count > MAX_ENTRIES:
        raise InputError(
            f"{count_of(methods, 'method')} by {count:,} cells or items is over the limit of "
            f"{MAX_ENTRIES:,}.\nRank a part of the table, with --where."
        )
    return methods * count


def _settings(field: Pair, cells: Cells) -> list[Caveat]:
    """Report settings that vary within a cell, but not those that only describe the methods."""
    others = field.scores._others
    varying = [name for name in others if others[name].groupby(field.side).nunique().max() > 1]
    return setting_caveats(
        replace(field, side=None, scores=replace(field.scores, _others=others[varying])), cells, ()
    )


def _of_runs(
    field: Pair, slot: Ints, size: int
) -> tuple[Floats, Floats, Floats, Floats | None, bool]:
    values, rows, single = field.values, slot, False
    if "process" in field.scores.frame:
        slot, values, single = process_means(slot, values, field.codes("process"))
    runs = Repeats.of(slot, values, size)
    if field.se is not None and field.se.any() and "process" not in field.scores.frame:
        stated = group_means(rows, field.se**2, size)
        stated = np.maximum(stated, stated[stated > 0].min(initial=stated[rows].max()))
        excess, dof = beyond_errors(runs, stated)
        # A method's dof are summed over its cells, so one cell's must not stand for all.
        if np.isfinite(dof[rows]).any():
            dof = (runs.count > 0) / (1 / dof[rows]).mean()
        return runs.mean, (stated + excess) / np.maximum(runs.count, 1), runs.count, dof, False
    if field.se is not None:
        runs = runs.with_errors(group_means(rows, field.se, size))
    known = runs.count > 1
    if not known.any():
        return runs.mean, 0 * runs.mean, runs.count, None, single
    variance, dof = (
        np.where(known, runs.variance, runs.variance[known].mean()),
        np.maximum(runs.count - 1, 0),
    )
    if variance.any():
        lent = common_level(variance[known], dof[known])[0]
        variance[known] = moderate(variance[known], dof[known])
        # All of a method's cells borrow the same degrees of freedom.
        dof = dof + lent * len(field.scores.methods) / size
    return runs.mean, variance / np.maximum(runs.count, 1), runs.count, dof, single


def _linked_sets(method: Ints, cell: Ints, item: Ints) -> tuple[Ints, Ints]:
    """Split each cell into the sets of methods that shared items link."""
    runs, units = (group_rows([cell, codes], len(cell))[0] for codes in (method, item))
    links = indicators(runs).T @ indicators(units)
    return group_rows([connected_components(links @ links.T)[1][runs]], len(cell))


def _of_items(
    field: Pair, methods: int, cell: Ints, item: Ints, caveats: list[Caveat]
) -> tuple[Floats, Floats, Floats, Floats | None]:
    """Fit method + item within each cell, so that skipping hard items earns nothing."""
    unit, member = group_rows([cell, item], len(cell))
    slot = np.asarray(field.side, dtype=np.int64) * len(member) + unit
    table = group_means(slot, field.values, _size(methods, len(member))).reshape(methods, -1)
    parts = np.split(table, np.flatnonzero(np.diff(cell[member])) + 1, axis=1)
    scores, counts, squares, dof = (
        np.column_stack(part) for part in zip(*map(_additive, parts), strict=True)
    )
    if not dof.sum() > 0.5:
        return scores, 0 * scores, counts, None
    # As for a pair, a cell's own variance rises with its gaps, so each method's is pooled.
    typical = squares.sum() / dof.sum()
    variance = (squares.sum(axis=1) + typical) / (dof.sum(axis=1) + 1)
    if typical <= (1e-9 * np.abs(field.values).max()) ** 2:
        step = max(float(np.ptp(field.values)), resolution(field.values))
        variance += room_for_three(step, float(counts.sum(axis=1).max()), caveats) / 2
    inflation = overlap(counts, field.scores._folds) if field.scores._folds else 1
    return scores, variance[:, None] * inflation / np.maximum(counts, 1), counts, dof


def _additive(table: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each method's score, items, residual sum of squares and its degrees of freedom."""
    present = np.isfinite(table)
    present &= present.sum(axis=0) > 1
    counts, values = present.sum(axis=1), np.where(present, table, 0)
    share = present / np.maximum(present.sum(axis=0), 1)
    centred = present * (values - (share * values).sum(axis=0))
    effects = np.linalg.lstsq(np.diag(counts) - share @ present.T, centred.sum(axis=1), 1e-10)[0]
    residual = present * (centred - effects[:, None] + effects @ share)
    dof = (present - share).sum(axis=1) * (1 - 1 / np.maximum(counts, 1))
    level = values.sum() / max(counts.sum(), 1)
    return np.where(counts > 0, level + effects, np.nan), counts, (residual**2).sum(axis=1), dof
