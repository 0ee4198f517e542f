"""The luck of a whole run: a seed or a process shifts every score that it produces."""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.basics.amounts import Amount
from benchpost.basics.arrays import Floats, Ints, group_means, group_rows
from benchpost.basics.errors import InputError
from benchpost.caveats import Caveat
from benchpost.measuring.noise import excess_weight, satterthwaite, widening
from benchpost.measuring.pair import Pair

DEFAULT_RUN_NOISE = 0.02
# Runs that differ by a shift alone still leave each cell some noise.
_LEAST_OWN = 1e-3


def run_noise_share(given: float | str | None) -> float:
    return Amount.parse("run noise", DEFAULT_RUN_NOISE if given is None else given, zero=True).size


def assumed_shift(
    pair: Pair,
    levels: Floats | None,
    single_process: bool,
    run_noise: float | str | None,
    caveats: list[Caveat],
) -> float:
    """Return the assumed sd of a shift between the methods' runs, on the gap's scale."""
    share = run_noise_share(run_noise)
    if not share or (run_noise is None and not single_process):
        return 0.0
    cause = "A method's timings come from one process, so the noise between runs is unmeasured. "
    message = (
        f"{cause if single_process else ''}Assumed that the gap shifts by {100 * share:g}% (sd) "
        "from run to run (--run-noise). To measure it, run each method in three or more "
        "processes, interleaved."
    )
    caveats.append(Caveat("run-noise-assumed", message))
    if pair.gap_scale == "log-ratio":
        return share
    if levels is None:
        raise InputError("Run noise is relative to the scores, and ready differences have none.")
    return share * float(np.abs(levels).mean())


@dataclass(frozen=True)
class Scatter:
    """The variance that whole runs show in a mean gap, and the part that cells' noise `explains`.

    The first is `observed` with `dof` degrees of freedom. It is the second, plus a shift's.
    """

    observed: float
    explains: float
    dof: float

    def times(self, factor: float) -> "Scatter":
        return Scatter(self.observed * factor, self.explains * factor, self.dof)


@dataclass(frozen=True)
class Luck:
    """Shifts that whole runs give: `assumed` as an sd, on each `machine`, and `shared` by all.

    What they leave of a cell's measured variance is its `own` share. `measured` is one sd for those
    that were not assumed, with room for its own error, for a gate.
    """

    assumed: float = 0.0
    machine: Scatter | None = None
    shared: Scatter | None = None
    own: float = 1.0
    measured: float = 0.0

    @property
    def sd(self) -> float:
        return float(np.hypot(self.assumed, self.measured))

    def times(self, factor: float) -> "Luck":
        machine, shared = (one and one.times(factor**2) for one in (self.machine, self.shared))
        return Luck(self.assumed * factor, machine, shared, self.own, self.measured * factor)


def measured_luck(pair: Pair, assumed: float) -> Luck:
    """Split the scatter of whole runs, as a nested analysis of variance does."""
    frame = pair.scores.frame
    label = next((role for role in ("process", "replicate") if role in frame), None)
    if label is None or pair.scores._folds:
        return Luck(assumed)
    sides, count = ([] if pair.side is None else [pair.side]), len(frame)
    # A series is one method's runs on one machine.
    series, _ = group_rows(sides + [pair.codes(r) for r in ("hardware",) if r in frame], count)
    measured = [pair.codes(role) for role in ("workload", "item") if role in frame]
    unit, _ = group_rows([series, *measured], count)
    names = pair.codes(label).astype(np.int64) + 1
    run, member = group_rows([series, names], count)
    method, seed = (group_rows(keys, count)[0][member] for keys in (sides, [*sides, names]))
    values, owner = pair.values, series[member]
    if label == "process":
        slot, member = group_rows([unit, run], count)
        values = group_means(slot, values, len(member))
        series, unit, run = series[member], unit[member], run[member]
    residual = values - group_means(unit, values, int(unit.max()) + 1)[unit]
    if (residual**2).sum() <= 1e-24 * (values**2).sum():
        return Luck(assumed)
    machine, own, excess = _scatter(residual, series, unit, run)
    shared = None
    # A seed's luck follows it from machine to machine, and a process stays on one.
    if label == "replicate":
        means = group_means(run, residual, len(owner))
        shared, rest, more = _scatter(means, method, owner, seed)
        if machine and shared:
            dof = max(machine.dof - shared.dof, 1)
            machine = Scatter(machine.observed * rest, machine.explains, dof)
        own, excess = (own, excess) if machine else (rest, more)
    found = Luck(0.0, machine, shared, own, float(np.sqrt(excess)))
    return replace(found.times(1 if pair.side is None else np.sqrt(2)), assumed=assumed)


def _scatter(
    residual: Floats, series: Ints, unit: Ints, run: Ints
) -> tuple[Scatter | None, float, float]:
    """Return the scatter of a series' mean, the noise's own share, and what runs add to it."""
    repeats = np.bincount(unit)
    sizes = np.bincount(run, repeats[unit] > 1)
    owner = np.zeros(len(sizes), dtype=np.int64)
    owner[run] = series
    used = sizes > 1
    runs = np.bincount(owner, used)
    dof = float(np.maximum(runs - 1, 0).sum())
    squares = np.where(used[run], residual**2, 0)
    if not dof or not squares.sum():
        return None, 1.0, 0.0
    # If residuals are independent, the square of their sum is on average the sum of their squares.
    observed = float((np.bincount(run, residual)[used] ** 2 / sizes[used] ** 2).sum())
    expected = float((np.bincount(run, squares)[used] / sizes[used] ** 2).sum())
    known = repeats > 1
    scatter = np.bincount(unit, squares).astype(float)
    within = float(satterthwaite(scatter[known], repeats[known] - 1.0))
    # A shift is all of a run's mean, and one part in `most` of what independence would give it.
    most = float(1 / (1 / sizes[used]).mean())
    rest = float(np.clip((most - observed / expected) / (most - 1), _LEAST_OWN, 1))
    ratio = np.array(observed / expected / rest)
    # Replicates may share nothing but their number, so a shift counts as far as it is likely.
    weight = float(excess_weight(ratio, np.array(dof), max(within - dof, 1)))
    each, own = float((1 / runs[runs > 1]).mean()) / dof, 1 - (1 - rest) * weight
    excess = max(observed - expected * rest, 0) * weight * each * widening(dof)
    return Scatter(observed * each, expected * own * each, dof), own, excess


def paired_replicates(pair: Pair, cell: Ints) -> list[Caveat]:
    """Notice replicates that rise and fall together under both methods, as folds do."""
    frame, scores = pair.scores.frame, pair.scores
    if pair.side is None or scores._folds is not None or pair.metric.is_multiplicative:
        return []
    if "replicate" not in frame or "item" in frame or pair.gap_scale == "log-ratio":
        return []
    slot = 2 * cell + pair.side
    residual = pair.values - group_means(slot, pair.values, int(slot.max()) + 1)[slot]
    run, member = group_rows([cell, pair.codes("replicate").astype(np.int64) + 1], len(cell))
    sides = np.nan_to_num(group_means(2 * run + pair.side, residual, 2 * len(member))).reshape(
        -1, 2
    )
    products, size = sides.prod(axis=1), np.sqrt((sides**2).sum(axis=0).prod())
    if products.sum() <= max(0.3 * size, 3 * np.sqrt((products**2).sum())):
        return []
    message = (
        "Replicates with one number rise and fall together under both methods, but were taken as "
        "independent. If they are cross-validation folds, pass --folds K. If they are shared seeds "
        "or splits, name their column with --item."
    )
    return [Caveat("replicates-paired", message)]
