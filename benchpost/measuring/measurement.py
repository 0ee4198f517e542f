"""Each cell's gap and its noise, from replicates, paired items or standard errors."""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.basics.arrays import Floats, Ints, group_means, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.cells import Cells
from benchpost.measuring.drift import drift_variance
from benchpost.measuring.judge import Judged
from benchpost.measuring.noise import beyond_errors, overlap, satterthwaite
from benchpost.measuring.pair import Pair
from benchpost.reading.repeats import Repeats
from benchpost.reading.scores import places


@dataclass(frozen=True, eq=False)
class Measurement:
    """What was measured on the `cells` that have both methods. Arrays have one entry a cell.

    `variance` is the sampling variance of `gap`, estimated with `dof` degrees of freedom from
    `source` (replicates, items, folds or se); with no source it is zero. A single measurement's
    variance divided by `repeats` is the gap's. `levels` holds each method's mean score, shape (2,
    cells). `covariance` sums, over pairs of cells, what shared items add to the variance of their
    total. `judged` holds a judge's and people's scores, and each of their items' cell.
    """

    cells: Ints
    gap: Floats
    variance: Floats
    dof: Floats
    repeats: Floats
    source: str | None
    levels: Floats | None = None
    covariance: float = 0.0
    single_process: bool = False
    items: int | None = None
    judged: tuple[Judged, Ints] | None = None


@dataclass(frozen=True, eq=False)
class Items:
    """The items that have a gap, with one row of each, and the rows of those that do not."""

    member: Ints
    gap: Floats
    levels: Floats | None
    unmatched: Ints


def measure(pair: Pair, cells: Cells, caveats: list[Caveat]) -> Measurement:
    caveats += duplicate_caveats(pair, cells)
    if cells.item is None and "human" in pair.scores.frame:
        raise InputError("--human compares items on one machine.\nKeep one with --where.")
    if cells.item is not None:
        return _from_items(pair, cells, cells.item, caveats)
    if pair.scores._folds and cells.pooled is None:
        return _from_folds(pair, cells, pair.scores._folds, caveats)
    unpooled = cells.pooled is None and "process" not in pair.scores.frame
    if pair.se is not None and unpooled and pair.se.any():
        return _from_standard_errors(pair, cells, pair.se, caveats)
    return _from_replicates(pair, cells, caveats)


def _slots(pair: Pair, group: Ints, count: int) -> tuple[Ints, int]:
    """Number the rows by side and group, so that a result reshapes to (sides, groups)."""
    if pair.side is None:
        return group, 1
    return group + pair.side.astype(np.int64) * count, 2


def _difference(levels: Floats) -> tuple[Floats, Floats | None]:
    return (levels[0], None) if len(levels) == 1 else (levels[1] - levels[0], levels)


def pair_items(pair: Pair, cell: Ints, item: Ints) -> Items:
    """Match the methods' scores item by item. Repeated runs of an item are averaged."""
    group, member = group_rows([cell, item], len(cell))
    slot, sides = _slots(pair, group, len(member))
    means = group_means(slot, pair.values, sides * len(member)).reshape(sides, -1)
    matched = np.isfinite(means).all(axis=0)
    return Items(member[matched], *_difference(means[:, matched]), member[~matched])


def name_items(pair: Pair, rows: Ints) -> str:
    frame = pair.scores.frame.iloc[rows[:5]]
    names = frame["item"].astype(str)
    if "workload" in frame:
        names = names + " of " + frame["workload"].astype(str)
    return listing(names, 5, len(rows))


def _from_items(pair: Pair, cells: Cells, item: Ints, caveats: list[Caveat]) -> Measurement:
    items = pair_items(pair, cells.cell, item)
    if len(items.unmatched):
        message = (
            f"Left out {count_of(len(items.unmatched), 'item')} scored for one method only: "
            f"{name_items(pair, items.unmatched)}. If a method crashed on them, this flatters it."
        )
        caveats.append(Caveat("unmatched-items", message))
    if "human" in pair.scores.frame:
        return _from_labels(pair, cells, item, items, caveats)
    measurement, cell, repeats = _of_paired(cells, items, "items", caveats)
    measurement = replace(measurement, items=len(items.gap))
    if pair.se is not None:
        # A few items can agree by luck. Their own standard errors are the least that they vary.
        group, _ = group_rows([cells.cell, item], len(item))
        slot, _ = _slots(pair, group, int(group.max()) + 1)
        own = np.bincount(group, (np.nan_to_num(pair.se) / np.bincount(slot)[slot]) ** 2)[
            group[items.member]
        ]
        least = np.bincount(cell, own) / repeats.count**2
        dof = np.where(least > measurement.variance, np.inf, np.maximum(measurement.dof, 1))
        variance = np.maximum(measurement.variance, least)
        measurement = replace(measurement, variance=variance, dof=dof, source="items")
    if measurement.source is None or not {"workload", "hardware"} <= set(cells.labels):
        return measurement
    # An item's luck follows it from machine to machine.
    size = repeats.count[cell]
    influence = (items.gap - repeats.mean[cell]) / np.sqrt(size * np.maximum(size - 1, 1))
    same, _ = group_rows([pair.codes("workload")[items.member], item[items.member]], len(cell))
    covariance = (np.bincount(same, influence) ** 2).sum() - (influence**2).sum()
    return replace(measurement, covariance=max(float(covariance), 0.0))


def _from_labels(
    pair: Pair, cells: Cells, item: Ints, items: Items, caveats: list[Caveat]
) -> Measurement:
    """Return people's gap on each cell that has their labels, narrowed by the judge."""
    assert items.levels is not None
    unit, member = group_rows([cells.cell, item], len(item))
    place = np.full(len(member), -1)
    place[unit[items.member]] = np.arange(len(items.member))
    judged, cell = Judged.of(pair, place[unit], items.levels), cells.cell[items.member]
    own = (judged[cell == one] for one in np.unique(cell[judged.labelled]))
    gaps, more = zip(*((one.adjusted, one.unlabelled_variance()) for one in own), strict=True)
    at = judged.labelled
    labelled = Items(items.member[at], np.concatenate(gaps), judged.people[:, at], items.unmatched)
    found = _of_paired(cells, labelled, "items", caveats)[0]
    return replace(found, variance=found.variance + more, items=len(at), judged=(judged, cell))


def _from_folds(pair: Pair, cells: Cells, folds: int, caveats: list[Caveat]) -> Measurement:
    paired = pair_items(pair, cells.cell, pair.codes("replicate").astype(np.int64) + 1)
    if len(paired.unmatched):
        message = f"Left out {count_of(len(paired.unmatched), 'fold')} scored for one method only."
        caveats.append(Caveat("unmatched-items", message))
    measurement = _of_paired(cells, paired, "folds", caveats)[0]
    return replace(measurement, variance=measurement.variance * overlap(measurement.repeats, folds))


def _of_paired(
    cells: Cells, items: Items, source: str, caveats: list[Caveat]
) -> tuple[Measurement, Ints, Repeats]:
    """Return the measurement, each item's cell in it, and each cell's gaps in brief."""
    cell, member = group_rows([cells.cell[items.member]], len(items.member))
    repeats = Repeats.of(cell, items.gap, len(member))
    levels = items.levels
    if levels is not None:
        levels = np.array([group_means(cell, level, len(member)) for level in levels])
    kept = cells.cell[items.member[member]]
    return _with_repeats(kept, repeats.mean, [repeats], source, levels, caveats), cell, repeats


def _from_standard_errors(
    pair: Pair, cells: Cells, se: Floats, caveats: list[Caveat]
) -> Measurement:
    count = len(cells.labels)
    slot, sides = _slots(pair, cells.cell, count)
    if (exact := se == 0).any():
        se = np.where(exact, se[~exact].min(), se)
        message = (
            f"A standard error of 0 is not certainty ({places(pair.scores, exact)}). Used the "
            "table's smallest other standard error in its place."
        )
        caveats.append(Caveat("zero-spread", message))
    runs = Repeats.of(slot, pair.values, sides * count)
    stated = group_means(slot, se**2, sides * count)
    excess, dof = beyond_errors(runs, stated)
    if np.nansum(excess) > np.nansum(stated):
        message = (
            "Rows of one cell differ by more than their standard errors allow, so their scatter "
            "was counted as noise too. If they are unlike things, keep one kind with --where."
        )
        caveats.append(Caveat("se-too-small", message))
    weights = 1 / (se**2 + excess[slot])
    means = group_means(slot, pair.values, sides * count, weights).reshape(sides, count)
    paired = np.flatnonzero(np.isfinite(means).all(axis=0))
    each = np.array([np.bincount(slot, weights, sides * count), runs.count, dof])
    precision, rows, dof = each.reshape(3, sides, count)[..., paired]
    gap, levels = _difference(means[:, paired])
    variance = (1 / precision).sum(axis=0)
    dof = satterthwaite(1 / precision, dof, axis=0).clip(min=1)
    return Measurement(paired, gap, variance, dof, 1 / (1 / rows).mean(axis=0), "se", levels)


def _from_replicates(pair: Pair, cells: Cells, caveats: list[Caveat]) -> Measurement:
    count = len(cells.labels)
    slot, sides = _slots(pair, cells.cell, count)
    values, single_process = pair.values, False
    timed = sides == 2 and pair.metric.quantity in ("time", "rate") and cells.pooled is None
    when: Floats = np.arange(len(values) * timed, dtype=float)
    if cells.pooled is not None:
        # Each level of a confounded factor counts once, however often it was run.
        slot, values = _average_within(slot, values, cells.pooled)
    elif "process" in pair.scores.frame:
        when = process_means(slot, when, pair.codes("process"))[1] if timed else when
        slot, values, single_process = process_means(slot, values, pair.codes("process"))
    repeats = Repeats.of(slot, values, sides * count)
    if pair.se is not None and cells.pooled is None:
        rows = _slots(pair, cells.cell, count)[0]
        repeats = repeats.with_errors(group_means(rows, pair.se, sides * count))
    paired = np.flatnonzero(repeats.count.reshape(sides, count).all(axis=0))
    by_side = [repeats[paired + side * count] for side in range(sides)]
    gap, levels = _difference(np.array([side.mean for side in by_side]))
    if cells.pooled is not None:
        return Measurement(paired, gap, 0 * gap, 0 * gap, 1 + 0 * gap, None, levels)
    measurement = _with_repeats(paired, gap, by_side, "replicates", levels, caveats)
    drift = drift_variance(pair, slot, values, when, count, caveats)[paired] if timed else 0.0
    return replace(
        measurement, variance=measurement.variance + drift, single_process=single_process
    )


def _average_within(slot: Ints, values: Floats, codes: Ints) -> tuple[Ints, Floats]:
    group, member = group_rows([slot, codes], len(slot))
    return slot[member], group_means(group, values, len(member))


def process_means(slot: Ints, values: Floats, process: Ints) -> tuple[Ints, Floats, bool]:
    """Replace iterations by their process's mean, wherever there are several processes."""
    slots, means = _average_within(slot, values, process)
    alone = np.bincount(slots) == 1
    kept, averaged = alone[slot], ~alone[slots]
    return (
        np.r_[slot[kept], slots[averaged]],
        np.r_[values[kept], means[averaged]],
        bool(alone.any()),
    )


def _with_repeats(
    cells: Ints,
    gap: Floats,
    sides: list[Repeats],
    source: str,
    levels: Floats | None,
    caveats: list[Caveat],
) -> Measurement:
    count = np.array([side.count for side in sides])
    variance = np.array([side.variance for side in sides])
    repeats = 1 / (1 / count).mean(axis=0)
    known = count > 1
    if not known.any():
        return Measurement(cells, gap, 0 * gap, 0 * gap, repeats, None, levels)
    dof = count - 1
    if not known.all():
        # A lone run borrows the other method's noise on its cell, or else the table's mean.
        other = known[::-1]
        variance = np.where(
            known, variance, np.where(other, variance[::-1], variance[known].mean())
        )
        dof = np.where(known, dof, np.where(other, dof[::-1], dof.sum()))
        # Borrowed estimates are not new evidence, so they share the lenders' degrees of freedom.
        dof = dof * known.mean()
        message = (
            f"On {count_of(int((~known).any(axis=0).sum()), 'cell')} a method has only one of its "
            f"{source}, so its noise is borrowed from the rest. Repeat those measurements."
        )
        caveats.append(Caveat("noise-borrowed", message))
    parts = variance / count
    cell_dof = np.maximum(np.minimum(satterthwaite(parts, dof, axis=0), dof.sum(axis=0)), 1)
    return Measurement(cells, gap, parts.sum(axis=0), cell_dof, repeats, source, levels)


def duplicate_caveats(pair: Pair, cells: Cells) -> list[Caveat]:
    """Report rows whose labels say that they are the same measurement."""
    frame = pair.scores.frame
    roles = [role for role in ("item", "process", "replicate") if role in frame]
    if not {"item", "replicate"} & set(roles):
        return []
    keys = [_slots(pair, cells.cell, len(cells.labels))[0]]
    keys += [pair.codes(role).astype(np.int64) + 1 for role in roles]
    keys += [] if cells.pooled is None else [cells.pooled]
    group, member = group_rows(keys, len(frame))
    if len(member) == len(frame):
        return []
    message = (
        f"Some rows repeat another's method, cell and {listing(roles)} "
        f"({places(pair.scores, np.bincount(group)[group] > 1)}). They count as repeated runs. "
        "Remove any copies. If a column tells them apart, keep one of its values with --where."
    )
    return [Caveat("duplicate-rows", message)]
