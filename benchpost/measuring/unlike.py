"""Notice workloads whose scores are so unlike in size that some decide the mean gap."""

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.basics.wording import count_of
from benchpost.caveats import Caveat
from benchpost.reading.scores import Scores
from benchpost.reading.words.metric import Metric, words_of

UNLIKE = "unlike-workloads"
# A workload is drowned if its scores are this many times smaller than those that decide.
_SMALLER = 10


def cell_means(scores: Scores, values: Floats) -> pd.Series:
    """Return each method's mean on each cell. An item or a process counts once."""
    frame = scores.frame
    keys = [role for role in ("workload", "hardware", "method") if role in frame]
    finer = [role for role in ("item", "process") if role in frame]
    means = frame[keys + finer].assign(mean=values).groupby(keys + finer, observed=True)["mean"]
    return means.mean().groupby(keys, observed=True).mean().dropna()


def unlike_workloads(scores: Scores, methods_read: int) -> list[Caveat]:
    """`scores` are the measured rows of the methods whose differences will be pooled."""
    frame, metric = scores.frame, scores._metric
    if not {"workload", "score"} <= set(frame) or metric.normalised == "range":
        return []
    values = frame["score"].to_numpy()
    sizes = frame["score"].abs().groupby(frame["workload"], observed=True).mean()
    sizes = sizes[sizes > 0]
    if not sizes.max() > _SMALLER * sizes.min() or _bounded(metric, values, sizes):
        return []
    means = cell_means(scores, values)
    by_cell = means.groupby(means.index.names[:-1], observed=True)
    spreads = (by_cell.max() - by_cell.min())[by_cell.count() > 1]
    spreads = spreads.groupby("workload", observed=True).mean()
    sizes = sizes[sizes.index.isin(spreads.index)].sort_values(kind="stable")
    if not (total := spreads.sum()) > 0:
        return []
    shares = spreads.reindex(sizes.index) / total
    # Half of all the gaps come from workloads with scores of this size or more.
    drowned = sizes < sizes[shares.cumsum() >= 0.5].iloc[0] / _SMALLER
    if drowned.mean() < 1 / 3 or shares[drowned].mean() > shares[~drowned].mean() / 5:
        return []
    top = shares[~drowned].idxmax()
    rest = "under 1%" if (share := shares[drowned].sum()) < 0.01 else f"only {share:.0%}"
    message = (
        f"The workloads' scores are on unlike scales, so the largest decide the mean gap: {top} "
        f"(scores near {_about(sizes[top])}) makes up {shares[top]:.0%} of the gaps, and the "
        f"{count_of(int(drowned.sum()), 'workload')} with scores up to "
        f"{_about(sizes[drowned].max())} {rest}. "
        f"{_wins(means, scores.better)} {_remedy(scores, means, methods_read)}"
    )
    return [Caveat(UNLIKE, message)]


def _bounded(metric: Metric, values: Floats, sizes: pd.Series) -> bool:
    """Tell shares and percentages, on which a small score only marks a hard workload."""
    if metric.is_multiplicative or metric.normalised:
        return False
    if np.abs(values).max() <= 1:
        return True
    if values.min() < 0 or values.max() > 100:
        return False
    if {"return", "returns", "reward", "rewards"} & set(words_of(metric.name)):
        return False
    # Under a name that tells nothing, shares may stand beside percentages.
    unmixed = metric.quantity is None and sizes.quantile(0.5, interpolation="lower") > 1
    return metric.unit == "%" or metric.quantity == "quality" or unmixed


def _about(size: float) -> str:
    return f"{float(f'{size:.2g}'):,.12g}"


def _wins(means: pd.Series, better: str | None) -> str:
    """Say who wins the workloads, each method being judged beside those that ran its cells."""
    by_cell = means.groupby(means.index.names[:-1], observed=True)
    ahead = (means - by_cell.transform("mean"))[by_cell.transform("count") > 1]
    ahead = ahead.groupby(["workload", "method"], observed=True).mean()
    ahead *= -1 if better == "lower" else 1
    best = ahead == ahead.groupby("workload", observed=True).transform("max")
    ties = best.groupby("workload", observed=True)
    wins = (best & (ties.transform("sum") == 1)).groupby("method", observed=True).sum()
    (first, most), (second, fewer), *_ = wins.sort_values(ascending=False, kind="stable").items()
    verb, count = "wins" if better else "scores highest on", count_of(ties.ngroups, "workload")
    return f"{first} {verb} {most:,} of {count}, and {second} {verb} {fewer:,}."


def _remedy(scores: Scores, means: pd.Series, methods_read: int) -> str:
    ways = ["--normalise range"] * (methods_read > 2)
    if scores._metric.normalised:
        way = (ways or ["--normalise FILE with other lows and highs"])[0]
        return f"To count every workload alike, pass {way} instead."
    sizes = means.groupby(["workload", "method"], observed=True).mean().abs()
    by_workload = sizes.groupby("workload", observed=True)
    if len(scores.methods) == 2 and not ((by_workload.min() == 0) & (by_workload.max() > 0)).any():
        ways.append("--normalise baseline")
    ratios = ["--scale log-ratio"] * bool(scores.frame["score"].min() > 0)
    ways = ratios + (ways or ["--normalise range"])
    return f"To count every workload alike, pass {' or '.join(ways)}."
