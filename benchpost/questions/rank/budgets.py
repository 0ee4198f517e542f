"""Rank methods at equal budget: take the trend out of their runs' scores, and keep its error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, Mask, qr_upper
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.board import Board
from benchpost.measuring.gaps import Gaps
from benchpost.measuring.runs import Luck
from benchpost.measuring.training import TrainedGaps, run_scores
from benchpost.measuring.trend import Trend
from benchpost.questions.compare.multiplier import Climb
from benchpost.reading.scores import Runs, Scores, source_name


def ranked_at_equal(scores: Scores) -> Runs | None:
    """Single models are ranked as they are, unless the user has named a budget."""
    if not (runs := scores._runs) or runs.budgets.empty:
        return None
    several = runs.budgets.groupby(runs.methods).nunique().to_numpy().max() > 1
    return runs if runs.told or several else None


def as_they_are(gaps: Gaps) -> Gaps:
    """Where two methods cannot be told from a budget, only their models can be ranked."""
    if not isinstance(gaps, TrainedGaps) or not (contrast := gaps.training.contrast):
        return gaps
    if not (budgets := [name for name in contrast.aliases if name not in contrast.unknown]):
        return gaps
    message = (
        f"Ranked the models as they are, since the runs cannot tell the method from "
        f"{listing(budgets)}. Train both methods at two or more of the same budgets."
    )
    as_is = gaps.training.as_is
    return replace(as_is, caveats=(*as_is.caveats, Caveat("budget-unequal", message)))


@dataclass(frozen=True, eq=False)
class Levelled:
    """A `board` of the methods' scores at one `reference` budget.

    `weights` are those of the `trend`'s runs in each method's mean, and `method` numbers the runs.
    The errors that all of a method's scores share are `root` times normals, with `dof` degrees of
    freedom. The pairs of methods that are `aliased` differ in a budget whose trend no family shows.
    """

    board: Board
    reference: dict[str, float]
    status: str
    trend: Trend
    method: Ints
    kept: Mask
    weights: Floats
    root: Floats
    dof: float
    aliased: Mask

    def climb(self, baseline: int, candidate: int) -> Climb:
        gaps = self.board.scores[candidate] - self.board.scores[baseline]
        kept = self.kept.copy()
        kept[kept] = np.isfinite(gaps)
        weights, runs = self.weights[candidate] - self.weights[baseline], self.method
        own = (runs == baseline) | (runs == candidate)
        return Climb(self.trend, weights, gaps[np.isfinite(gaps)], kept, own)


def levelled(board: Board, runs: Runs) -> Levelled:
    names, scores = board.pair.scores.methods, run_scores(board, runs)
    scored = np.isfinite(scores).any(axis=1)
    used = runs.budgets.notna().all(axis=1).to_numpy() & scored
    method = pd.Index(names).get_indexer(runs.methods[used])
    logs, budgets = np.log(runs.budgets.to_numpy(dtype=float)[used]), listing(runs.budgets)
    members = (np.arange(len(names))[:, None] == method) * 1.0
    means = members / members.sum(axis=1, keepdims=True).clip(min=1)
    centre = (means @ logs)[members.any(axis=1)].mean(axis=0)
    trend = own = Trend(logs, pd.factorize(runs.families[used])[0], scores[used])
    scattered = bool(own.whole.dof)
    within = scattered and (
        own.whole.directions.size > 0 or not own.whole.unseen(logs - centre).any()
    )
    if not within:
        trend = Trend(logs, np.zeros(len(logs), dtype=np.int64), scores[used])
    seen = (logs - centre) @ trend.whole.directions.T @ trend.whole.directions
    ranked, places = members.any(axis=1), means @ logs
    unseen = trend.whole.unseen(places[:, None] - places) & np.outer(ranked, ranked)[..., None]
    if len(set(method)) < 2 or not trend.whole.dof:
        raise InputError(
            f"{source_name(board.pair.scores)}: {count_of(len(logs), 'training run')} cannot show "
            f'a trend in {budgets}.\nAdd runs, or rank them as they are with --at-equal "".'
        )
    target, (pattern, withins) = trend.features(centre[None])[0], trend.patterns
    values, noise = np.full((2, *board.scores.shape), np.nan)
    for at, smoother in enumerate(trend.smoothers):
        cells = pattern == at
        present = members * np.isfinite(trend.scores[:, cells.argmax()])
        counts = present.sum(axis=1, keepdims=True)
        if withins[at].unseen(seen[present.any(axis=0)]).any():
            continue  # too few runs have a score here to show its trend
        weights = trend.adjusted(present / counts.clip(min=1), target, smoother)
        absent = np.where(counts > 0, 0, np.nan)
        values[:, cells] = weights @ np.nan_to_num(trend.scores[:, cells]) + absent
        noise[:, cells] = scattered * own.own_share * own.scatter[0][cells] / counts.clip(min=1)
    kept = np.isfinite(values).sum(axis=0) > 1
    weights = trend.adjusted(means, target, trend.mean_smoother)
    variance, dof = (own if scattered else trend).luck
    # The cells' own noise is in the fit. Without families, the runs' luck is what is ranked.
    apart = own.own_share * own.scatter[0].sum() / len(kept) ** 2 if scattered else variance
    parts = np.sqrt(max(variance - apart, 0)) * means, np.sqrt(trend.luck[0]) * (weights - means)
    root = qr_upper(np.hstack([*parts, trend.error_root(weights, target)]).T).T
    single = members.sum(axis=1).max() < 2
    status = "not-identified" if not within else "weakly-identified" if single else "identified"
    caveats = _caveats(runs, scored & ~used, status, budgets)
    if unseen.any():
        message = (
            f"No family shows how scores follow {listing(runs.budgets.columns[unseen.any((0, 1))])}"
            f", which differs between {name_pairs(names, unseen.any(axis=2))}. Those pairs cannot "
            "be told apart. Train one method with two values of it."
        )
        caveats.append(Caveat("aliased-budget", message))
    labels, frame = (one[kept].reset_index(drop=True) for one in (board.labels, board.frame))
    board = replace(
        board,
        labels=labels,
        frame=frame,
        luck=Luck(),
        caveats=(*board.caveats, *caveats),
        scores=values[:, kept],
        noise=np.nan_to_num(noise[:, kept]),
        repeats=board.repeats[:, kept],
        dof=np.full(len(names), np.inf) if scattered else None,
    )
    reference = dict(zip(runs.budgets, np.exp(centre).tolist(), strict=True))
    return Levelled(
        board, reference, status, trend, method, kept, weights, root, dof, unseen.any(2)
    )


def name_pairs(names: Sequence[str], marked: Mask) -> str:
    first, second = np.nonzero(np.triu(marked))
    more = f", and in {count_of(len(first) - 1, 'other pair')}" * (len(first) > 1)
    return f"{names[first[0]]} and {names[second[0]]}{more}"


def _caveats(runs: Runs, blank: Mask, status: str, budgets: str) -> list[Caveat]:
    caveats = []
    if blank.any():
        message = (
            f"Left out {count_of(int(blank.sum()), 'training run')} without a positive number for "
            f"{budgets}: {listing(runs.names[blank], 4)}. Fill in their budgets."
        )
        caveats.append(Caveat("budget-blank", message))
    if status == "weakly-identified":
        message = (
            "Each method was trained once, so the trend and the luck of a run come from how the "
            "models of one family differ."
        )
        caveats.append(Caveat("runs-borrowed", message))
    if status == "not-identified":
        message = (
            f"No family shows how scores follow {budgets}, so the trend runs across methods, and "
            "may hold what the larger ones do better. A method that was trained once cannot be "
            "told from its luck either. Add a column `family`, or train at more budgets."
        )
        caveats.append(Caveat("trend-across-methods", message))
    return caveats
