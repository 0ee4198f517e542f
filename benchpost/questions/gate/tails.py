"""What a geometric mean cannot show: that a few runs, items or workloads got much slower."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.questions.gate.margins import Margins
from benchpost.questions.gate.matching import Match, label_names
from benchpost.questions.gate.result import WorkloadDecision
from benchpost.questions.gate.suite import Suite

_FEWEST_RUNS = 10
_CHANCE, _CLEARLY = 0.01, 4
_TAILS = (99, 95, 90)
# No noise that a gate could live with doubles a time.
_FAR = float(np.log(2))


def slow_tails(suite: Suite, margins: Margins, passing: bool) -> list[Caveat]:
    """Name the cells whose mean, or whose slowest runs, are past the margin."""
    pair = suite.pair
    if pair.gap_scale != "log-ratio" or pair.side is None or not suite.identified:
        return []
    if pair.metric.quantity not in ("time", "rate") and pair.better != "lower":
        return []
    roles = [role for role in ("workload", "hardware") if role in pair.scores.frame]
    match = Match.of(pair, roles if suite.per == "workload" else [])
    if suite.per == "overall" and roles and len(Match.of(pair, roles).row) > 1:
        return []  # unlike workloads have no common tail
    worse = 1 if pair.better == "lower" else -1
    costs, slot = worse * pair.values, 2 * match.entry + pair.side
    runs = np.split(costs[np.argsort(slot, kind="stable")], np.cumsum(match.measured.T)[:-1])
    cells = np.flatnonzero(match.measured.min(axis=0) >= _FEWEST_RUNS)
    # A benchmark's loop meets the machine's hiccups, which say nothing of the code.
    looped = pair.scores._tool
    found = []
    for cell, name in zip(cells, label_names(match.labels.iloc[cells]), strict=True):
        old, new = np.sort(runs[2 * cell]), np.sort(runs[2 * cell + 1])
        workload = match.labels["workload"].iloc[cell] if "workload" in match.labels else None
        margin = margins.strictest(workload, pair, worse * float(old.mean()))[0]
        if new.mean() - old.mean() > margin and not passing:
            continue  # the verdict has already seen it
        moved = _mean_moved(old, new, margin) or (
            "" if looped else _tail_moved(old, new, margin, _CHANCE / len(cells))
        )
        found += [f"{moved}{f' on {name}' * (len(match.row) > 1)}"] * bool(moved)
    finding = (
        f"The gate judges the geometric mean, which hides that some of {pair.candidate}'s runs are "
        f"much slower: {listing(found, 3)}, which is past the margin."
    )
    remedy = "Find out what slows those runs, or measure again if the machine was busy."
    return [Caveat.advising("tail-moved", finding, remedy)] * bool(found)


def _mean_moved(old: Floats, new: Floats, margin: float) -> str:
    """Both hold sorted logarithms. One hiccup may move a mean, so each side's slowest is spared."""

    def mean(logs: Floats) -> float:
        return float(special.logsumexp(logs) - np.log(len(logs)))

    whole = mean(new) - mean(old)
    # Where the baseline has a heavy tail too, its mean is as unsure.
    luck = np.exp(old - mean(old)).std(ddof=1) * np.hypot(len(old) ** -0.5, len(new) ** -0.5)
    if min(whole, mean(new[:-1]) - mean(old[:-1])) <= max(margin, _CLEARLY * luck):
        return ""
    return f"the plain mean is {np.exp(whole):.3g}× the baseline's"


def _tail_moved(old: Floats, new: Floats, margin: float, chance: float) -> str:
    """Count the candidate's among the slowest of all runs, once the baseline's have the margin."""
    order = np.argsort(-np.r_[old + margin, new], kind="stable")
    slowest = np.arange(1, len(order) // 10 + 1)
    own = np.cumsum(order >= len(old))[: len(slowest)]
    luck = special.bdtrc(own - 1, slowest, len(new) / len(order))
    # Each doubling of the count is about one more look.
    if luck.min() * np.log2(len(slowest)) / 4 > chance:
        return ""
    gaps = np.percentile(new, _TAILS) - np.percentile(old, _TAILS)
    if gaps.max() <= margin:
        return ""
    return f"the {_TAILS[gaps.argmax()]}th percentile is {np.exp(gaps.max()):.3g}× the baseline's"


def far_worse(suite: Suite, unsettled: Sequence[WorkloadDecision], margin: float) -> list[Caveat]:
    """Name what measured twice as slow as the margin allows, though that did not decide."""
    pair, sample = suite.pair, suite.sample
    if pair.gap_scale != "log-ratio" or not suite.identified:
        return []
    worse = 1 if pair.better == "lower" else -1
    found = {
        one.name: worse * one.gap.mean
        for one in unsettled
        if one.gap and worse * one.gap.mean > _FAR + (one.margin or 0)
    }
    if sample and sample.unit == "item" and not found:
        gaps = worse * sample.gap
        slower, faster = (np.flatnonzero(way * gaps > _FAR + margin) for way in (1, -1))
        # Noise goes both ways, and among very many items one may always be unlucky.
        alone = not len(faster) and len(slower) >= len(gaps) / 100
        luck = special.bdtrc(len(slower) - 1, len(slower) + len(faster), 0.5)
        if alone or (luck < _CHANCE and len(slower) > _CLEARLY * len(faster)):
            found = dict(zip(label_names(sample.labels.iloc[slower]), gaps[slower], strict=True))
    named = [f"{name} ({np.exp(found[name]):.3g}×)" for name in sorted(found, key=found.get)[::-1]]  # type: ignore[arg-type]
    finding = (
        f"{pair.candidate} measured far worse than {pair.baseline} in "
        f"{count_of(len(found), 'place')}: {listing(named, 3)}."
    )
    remedy = "That is too much to let through unsettled, so measure it again with more runs."
    return [Caveat.advising("far-worse", finding, remedy)] * bool(found)
