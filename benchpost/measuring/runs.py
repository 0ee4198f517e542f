"""The luck of a whole run: a seed or a process shifts every score that it produces."""

import numpy as np

from benchpost.amounts import Amount
from benchpost.arrays import Floats, Ints, group_means, group_rows
from benchpost.caveats import Caveat
from benchpost.errors import InputError
from benchpost.measuring.noise import excess_weight, satterthwaite, widening
from benchpost.measuring.pair import Pair

DEFAULT_RUN_NOISE = 0.02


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


def measured_shift(pair: Pair) -> float:
    """Return the sd that whole runs add to a machine's mean gap, beyond independent noise."""
    frame = pair.scores.frame
    label = next((role for role in ("process", "replicate") if role in frame), None)
    measured = [pair.codes(role) for role in ("workload", "item") if role in frame]
    if label is None or not measured or pair.scores._folds:
        return 0.0
    # A series is one method's runs on one machine.
    keys = [] if pair.side is None else [pair.side]
    keys += [pair.codes("hardware")] if "hardware" in frame else []
    series, _ = group_rows(keys, len(frame))
    unit, _ = group_rows([series, *measured], len(frame))
    run, _ = group_rows([series, pair.codes(label).astype(np.int64) + 1], len(frame))
    values = pair.values
    if label == "process":
        slot, member = group_rows([unit, run], len(frame))
        values = group_means(slot, values, len(member))
        series, unit, run = series[member], unit[member], run[member]
    excess = _excess(values, series, unit, run)
    return float(np.sqrt(excess * (1 if pair.side is None else 2)))


def _excess(values: Floats, series: Ints, unit: Ints, run: Ints) -> float:
    """Return a series' variance of the mean due to runs, from the sums of each run's residuals."""
    repeats = np.bincount(unit)
    residual = values - group_means(unit, values, len(repeats))[unit]
    sizes = np.bincount(run, repeats[unit] > 1)
    owner = np.zeros(len(sizes), dtype=np.int64)
    owner[run] = series
    used = sizes > 1
    runs = np.bincount(owner, used)
    dof = float(np.maximum(runs - 1, 0).sum())
    squares = np.where(used[run], residual**2, 0)
    if not dof or squares.sum() <= 1e-24 * (values**2).sum():
        return 0.0
    # If residuals are independent, the square of their sum is on average the sum of their squares.
    observed = float((np.bincount(run, residual)[used] ** 2 / sizes[used] ** 2).sum())
    expected = float((np.bincount(run, squares)[used] / sizes[used] ** 2).sum())
    known = repeats > 1
    scatter = np.bincount(unit, squares).astype(float)
    within = float(satterthwaite(scatter[known], repeats[known] - 1.0))
    # The ratio is bounded, since the shifts are part of both sums, so it is beta and not F.
    most = max(within / dof, 1 + 1e-9)
    share = min(observed / expected / most, 1.0)
    independent = expected * (1 - share) * most / (most - 1)
    # Replicates may share nothing but their number, so a shift counts as far as it is likely.
    ratio = np.array(observed / max(independent, 1e-12 * observed, 1e-300))
    excess = max(observed - independent, 0) * excess_weight(ratio, np.array(dof), dof * (most - 1))
    return float(excess / dof * (1 / runs[runs > 1]).mean() * widening(dof))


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
