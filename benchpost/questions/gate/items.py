"""Paired items: one gap for each query or question."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_means, group_rows
from benchpost.basics.errors import InputError
from benchpost.caveats import Caveat
from benchpost.measuring.judge import Judged, among
from benchpost.measuring.noise import standard_error
from benchpost.measuring.pair import Pair
from benchpost.questions.gate.bounds import Bounds
from benchpost.questions.gate.evidence import ItemEvidence
from benchpost.questions.gate.matching import Match, refusal
from benchpost.questions.gate.result import GapCount, Tally
from benchpost.questions.judge import judge_caveats
from benchpost.reading.scores import source_name

_MOST_STEPS = 50


@dataclass(frozen=True, eq=False)
class Sample:
    """Each item's `labels`, `gap` and one of its rows. `levels` is (2, items), or None.

    `cluster` numbers the items' workloads, if there are several. `sign` is that of a better gap.
    If they are `judged`, the scores are a judge's, and the evidence is about people's.
    """

    labels: pd.DataFrame
    row: Ints
    gap: Floats
    levels: Floats | None
    cluster: Ints | None
    bounds: Bounds | None
    sign: int
    run_sd: float = 0.0
    judged: Judged | None = None

    @property
    def unit(self) -> str:
        return "item" if "item" in self.labels else "workload"

    def at_worst(self, side: int) -> bool:
        """Tell whether a method has the worst possible score on every item."""
        if self.levels is None:
            return False
        worst = self.bounds[self.sign < 0] if self.bounds else 0 if self.sign > 0 else np.nan
        return bool((self.levels[side] == worst).all())

    def tally(self) -> Tally:
        losses, ties, wins = np.bincount(np.sign(self.gap).astype(int) * self.sign + 1, minlength=3)
        return Tally(int(wins), int(ties), int(losses), self._steps())

    def _steps(self) -> list[GapCount]:
        """Return how many items have each gap. Many different gaps are binned, ties apart."""
        size = float(np.abs(self.gap).max()) or 1.0
        steps, counts = np.unique((self.gap / size).round(6), return_counts=True)
        if len(steps) > _MOST_STEPS:
            half = _MOST_STEPS // 2
            bins = np.sign(self.gap) * (np.ceil(np.abs(self.gap) / size * half) - 0.5) / half
            steps, counts = np.unique(bins, return_counts=True)
        return [GapCount(step * size + 0.0, n) for step, n in zip(steps, counts, strict=True)]

    def subset(self, items: Ints) -> "Sample":
        """Return some of the items, which must be in rising order."""
        return replace(
            self,
            labels=self.labels.iloc[items],
            row=self.row[items],
            gap=self.gap[items],
            levels=None if self.levels is None else self.levels[:, items],
            cluster=among(self.cluster, items),
            judged=self.judged and self.judged[items],
        )

    @property
    def labelled(self) -> "Sample":
        """The items that people scored, with their scores. Without a judge, that is all."""
        if not (judged := self.judged):
            return self
        found, levels = (
            self.subset(np.flatnonzero(judged.labelled)),
            judged.people[:, judged.labelled],
        )
        return replace(found, gap=judged.human, levels=levels, judged=None)

    def by_workload(self) -> dict[str, "Sample"]:
        if self.cluster is None:
            return {}
        names = self.labels["workload"].array
        parts = np.split(np.arange(len(self.gap)), np.flatnonzero(np.diff(self.cluster)) + 1)
        return {names[part[0]]: self.subset(part) for part in parts}

    def evidence(self) -> ItemEvidence:
        if not (judged := self.judged):
            return self._evidence(self.gap)
        if not judged.labelled.any():
            guess = judged.offset + judged.weight * float(self.gap.mean())
            return replace(self._evidence(self.gap), n=0, mean=guess, losses=True, void=True)
        found = self.labelled._evidence(judged.adjusted)
        # The judge may have seen a loss on an item that no person saw.
        losses = found.losses or bool((self.gap[~judged.labelled] * self.sign < 0).any())
        rest = float(np.sqrt(judged.unlabelled_variance(self.cluster)))
        # What the judge leaves unexplained moves less than the scores do.
        left = judged.adjusted - found.mean
        share = left.std() / judged.human.std() if judged.weight else 1.0
        usual = min(max(share * found.usual, np.abs(left).max()), found.usual)
        return replace(found, losses=losses, run_sd=rest, usual=float(usual))

    def _evidence(self, gap: Floats) -> ItemEvidence:
        """`gap` may have been adjusted. What an item can do is still read from its own."""
        mean, tied = float(gap.mean()), float((self.gap == 0).mean())
        sd, dof = standard_error(gap, self.cluster)
        jump = self._jump(tied)
        return ItemEvidence(
            len(gap),
            self.unit,
            mean,
            sd,
            dof,
            baseline=None if self.levels is None else float(self.levels[0].mean()),
            losses=bool((self.gap * self.sign < 0).any()),
            void=self.at_worst(0) and self.at_worst(1),
            variance=float(gap.var()),
            third=float(((gap - mean) ** 3).mean()),
            tied=tied,
            jump=jump,
            usual=min(self._usual(), jump) if self.bounds else jump,
            bounded=self.bounds is not None,
            clusters=1 if self.cluster is None else int(self.cluster[-1]) + 1,
            run_sd=self.run_sd,
        )

    def _usual(self) -> float:
        """Return the largest move seen, or twice the scores' sd if that is more."""
        spread = np.inf if self.levels is None else 2 * float(self.levels.std())
        return max(float(np.abs(self.gap).max()), spread)

    def _jump(self, tied: float) -> float:
        if self.bounds:
            return self.bounds[1] - self.bounds[0]
        # Where every item moves, the largest move is the guide. Where few do, the scores' range is.
        largest = float(np.abs(self.gap).max())
        scores = self.gap if self.levels is None else self.levels
        span = float(np.ptp(scores) or np.abs(scores).max() or 1.0)
        return largest + tied * max(span - largest, 0)


def pair_sample(
    pair: Pair, apart: bool, bounds: Bounds | None, unmatched: str | None, caveats: list[Caveat]
) -> Sample:
    """Pair the items, or else the workloads. Methods that ran `apart` share no hardware."""
    roles = [role for role in ("workload", "item") if role in pair.scores.frame]
    noun = "item" if "item" in roles else "workload"
    match = Match.of(pair, roles + ["hardware"] * ("hardware" in pair.scores.frame and not apart))
    sign = 1 if pair.better == "higher" else -1
    counts, totals = _settle(pair, match, noun, bounds and bounds[sign < 0], unmatched, caveats)
    kept = np.flatnonzero(counts.all(axis=0))
    if not len(kept):
        raise InputError(
            f"{source_name(pair.scores)}: {pair.baseline} and {pair.candidate} have no {noun} in "
            "common.\nRun both methods on the same ones, and check that their labels are spelt "
            "alike."
        )
    # An item on several machines is still one item.
    labels = match.labels.iloc[kept][roles]
    item, member = group_rows([labels[role].cat.codes.to_numpy() for role in roles], len(kept))
    means = totals[:, kept] / counts[:, kept]
    levels = np.array([group_means(item, side, len(member)) for side in means])
    gap = levels[1] - levels[0]
    # Averaging equal scores in another order must not make an item move.
    gap[np.abs(gap) <= 1e-12 * np.abs(levels).max(axis=0)] = 0
    labels = labels.iloc[member].reset_index(drop=True)
    sides = None if pair.side is None else levels
    sample = Sample(labels, match.row[kept[member]], gap, sides, clusters(labels), bounds, sign)
    if "human" not in pair.scores.frame:
        return sample
    place = np.full(len(match.labels), -1)
    place[kept] = item
    judged = Judged.of(pair, place[match.entry], levels)
    caveats += judge_caveats(judged)
    return replace(sample, judged=judged)


def clusters(labels: pd.DataFrame) -> Ints | None:
    if not {"item", "workload"} <= set(labels):
        return None
    cluster, member = group_rows([labels["workload"].cat.codes.to_numpy()], len(labels))
    return cluster if len(member) > 1 else None


def _settle(
    pair: Pair,
    match: Match,
    noun: str,
    worst: float | None,
    unmatched: str | None,
    caveats: list[Caveat],
) -> tuple[Ints, Floats]:
    """Return each entry's counts and totals, once the user's rule for missing scores is applied."""
    counts, totals, lost = match.measured.copy(), match.totals.copy(), match.lost
    lacking = counts[0] == 0
    if unmatched is None and (lost | lacking).any():
        raise refusal(pair, match, noun, None if lost.any() else lacking)
    if unmatched == "worst" and (lost.any() or (pair.side is None and lacking.any())):
        if worst is None or pair.side is None:
            raise InputError(
                f"{source_name(pair.scores)}: these scores have no known worst value to give "
                f"{match.describe(lost | lacking, noun)}.\nState it with --bounds LOW,HIGH and "
                "--scale difference, or pass --unmatched drop."
            )
        added = np.where(lost, np.maximum(match.failed[1], 1), 0)
        counts[1] += added
        totals[1] += added * worst
        message = (
            f"Counted {pair.candidate}'s failed or missing scores as {worst:g} on "
            f"{match.describe(lost, noun)}."
        )
        caveats.append(Caveat("scored-as-worst", message))
    if (dropped := counts.min(axis=0) == 0).any():
        message = (
            f"Left out {match.describe(dropped, noun)} without a score from both methods. If a "
            "method crashed on them, this flatters it."
        )
        caveats.append(Caveat("unmatched-items", message))
    return counts, totals
