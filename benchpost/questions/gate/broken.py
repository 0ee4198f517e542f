"""Name the items whose repeated runs show that they got worse.

Each item gets an exact one-sided test: the rank-sum test if its scores mostly differ, or else
Fisher's, on how many runs are among its better ones. Such a test can reach only some p-values. So,
as in Tarone's correction, an item counts against the others only by its own chance of reaching
theirs, and the many items that always pass cost nothing.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, Ints, group_means, group_rows
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.pair import Pair
from benchpost.questions.gate.items import Sample
from benchpost.questions.gate.matching import Match, label_names

FALSE_ALARMS = 0.05
_MOST_NAMED = 10
# With more runs than this the rank sum's distribution is slow to find, and Fisher's test is ample.
_MOST_RANKED = 60


def broken_items(pair: Pair, sample: Sample, margin: float, alarms: float) -> list[Caveat]:
    """Name the items that fell by more than `margin`, wrongly with a chance of at most `alarms`."""
    levels = sample.levels
    if pair.side is None or levels is None or len(pair.values) <= 2 * len(sample.gap):
        return []
    match = Match.of(pair, list(sample.labels))
    entries, slot, values = match.entry[sample.row], 2 * match.entry + pair.side, pair.values
    if "process" in pair.scores.frame:
        # The runs of one process share its luck, so they count as one.
        run, member = group_rows([slot, pair.codes("process")], len(slot))
        slot, values = slot[member], group_means(run, values, len(member))
    counts = np.bincount(slot, minlength=2 * len(match.row)).reshape(-1, 2)
    chance = corrected_p(sample.sign * values[np.argsort(slot, kind="stable")], counts)[entries]
    found = np.flatnonzero((chance <= alarms) & (-sample.sign * sample.gap > margin))
    if not len(found):
        return []
    first = found[np.argsort(sample.sign * sample.gap[found], kind="stable")[:_MOST_NAMED]]
    binary = bool(((values == 0) | (values == 1)).all())
    means = np.exp(levels[:, first]) if pair.gap_scale == "log-ratio" else levels[:, first]
    named = [
        f"{name} ({_change(mean, counts[entries[item]], binary)})"
        for name, item, mean in zip(
            label_names(sample.labels.iloc[first]), first, means.T, strict=True
        )
    ]
    whose = " by the judge's scores" * bool(sample.judged)
    message = (
        f"{count_of(len(found), sample.unit)} got worse{whose}, by more than chance explains among "
        f"{len(sample.gap):,}: {listing(named, _MOST_NAMED, len(found))}. The verdict is about the "
        f"mean, so look at {'them' if found[1:].size else 'it'} whatever the verdict is."
    )
    return [Caveat("item-regressed", message)]


def _change(means: Floats, runs: Ints, binary: bool) -> str:
    if binary and np.allclose(means * runs, (means * runs).round()):
        return " to ".join(f"{mean * n:.0f}/{n}" for mean, n in zip(means, runs, strict=True))
    return f"mean {means[0]:.4g} to {means[1]:.4g}, in {runs[0]} and {runs[1]} runs"


def corrected_p(values: Floats, counts: Ints) -> Floats:
    """Return, for each item, a bound on the chance that any unchanged item falls as clearly.

    `counts` (items, 2) has the baseline's and the candidate's runs. `values` has them item by item,
    the baseline's first, and higher is better.
    """
    p, starts = np.ones(len(counts)), np.cumsum(counts.sum(axis=1)) - counts.sum(axis=1)
    tails: list[Floats] = [np.zeros(1)]
    weights = tails.copy()
    shape, member = group_rows([*counts.T], len(counts))
    for at, (old, new) in enumerate(counts[member].tolist()):
        if not (old and new):
            continue
        items = np.flatnonzero(shape == at)
        runs = np.lib.stride_tricks.sliding_window_view(values, old + new)[starts[items]]
        for rows, statistic, null in _tests(runs, old):
            tail = np.cumsum(null)
            p[items[rows]] = tail[statistic]
            tails.append(tail)
            weights.append(len(rows) * null)
    reachable = np.concatenate(tails)
    order = np.argsort(reachable)
    total = np.cumsum(np.concatenate(weights)[order])
    found = total[np.searchsorted(reachable[order], p * (1 + 1e-9), "right") - 1]
    return np.clip(found, p, 1)


def _tests(runs: Floats, old: int) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield rows of `runs`, a statistic that is low if they fell, and its null distribution.

    The test is chosen from both methods' runs together, which keeps it exact.
    """
    size, ordered = runs.shape[1], np.sort(runs, axis=1)
    new, distinct = size - old, 1 + (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)
    ranked = (distinct > max(size // 2, 2)) & (size <= _MOST_RANKED)
    if len(rows := np.flatnonzero(ranked)):
        # A tie counts for the candidate, which can only raise the p-value.
        places = (np.argsort(runs[rows], axis=1, kind="stable") >= old) @ np.arange(size)
        yield rows, places - new * (new - 1) // 2, _rank_sums(old, new)
    rows = np.flatnonzero(~ranked & (distinct > 1))
    runs, cut = runs[rows], ordered[rows, new, None]
    # The better runs should be as near as ties allow to the baseline's in number, and not none.
    above, level = (runs > cut).sum(axis=1), (runs >= cut).sum(axis=1)
    strict = (level == size) | ((above > 0) & (old - above < level - old))
    better = np.where(strict[:, None], runs > cut, runs >= cut)
    total, kept = better.sum(axis=1), better[:, old:].sum(axis=1)
    for count in np.unique(total):
        share = np.arange(min(new, count) + 1)
        logs = _log_choose(new, share) + _log_choose(old, count - share)
        yield rows[total == count], kept[total == count], special.softmax(logs)


def _log_choose(n: int, k: Ints) -> Floats:
    return -special.gammaln(k + 1) - special.gammaln(np.maximum(n - k + 1, 0))


@cache
def _rank_sums(old: int, new: int) -> Floats:
    """Return the distribution of the number of pairs of runs in which the candidate's is better."""
    if not (old and new):
        return np.ones(1)
    # The best run is the baseline's, or else it is the candidate's and beats all of those.
    found = np.pad(old * _rank_sums(old - 1, new), (0, new))
    return (found + np.pad(new * _rank_sums(old, new - 1), (old, 0))) / (old + new)
