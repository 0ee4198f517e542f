"""The gap between trained models as they are, and between their methods at equal budget."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, Mask, group_means, group_rows
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.cells import Measured, lay_out, places_among
from benchpost.measuring.gaps import Gaps
from benchpost.measuring.runs import Luck
from benchpost.measuring.trend import Trend
from benchpost.reading.roles.training import RUN
from benchpost.reading.scores import Runs

# With fewer degrees of freedom of their own, the compared runs borrow from other families.
_OWN_DOF = 3
_UNLIKE = 30
_OF_REPEATS = ("se-too-small", "noise-borrowed", "replicates-paired")


@dataclass(frozen=True, eq=False)
class Contrast:
    """A weighted sum of methods, in terms of the runs that are `used`, at equal `budgets`.

    `shares` are the weights of the runs' methods, and 0 for those that only lend their `trend`.
    A budget is `unknown` if some method has it for none of its runs.
    """

    runs: Runs
    used: Ints
    budgets: list[str]
    shares: Floats
    trend: Trend
    unknown: list[str]

    def means(self, present: Mask | None = None) -> Floats:
        """Return the weights that average each method's `present` runs, as they are."""
        method = pd.factorize(self.runs.methods[self.used])[0]
        counted = np.ones(len(method)) if present is None else present * 1.0
        return self.shares * counted / np.bincount(method, counted).clip(min=1)[method]

    @cached_property
    def aliases(self) -> list[str]:
        found = self.trend.whole.aliases(self.means() @ self.trend.logs)
        return self.unknown + [self.budgets[at] for at in found]

    @property
    def apart(self) -> list[str]:
        """Name the budgets of which the two sides share no value."""
        first, second = (self.trend.logs[side * self.shares > 0] for side in (-1, 1))
        beyond = np.maximum(first.min(0) - second.max(0), second.min(0) - first.max(0))
        return [self.budgets[at] for at in np.flatnonzero(beyond > np.log(1.05))]

    @cached_property
    def present_means(self) -> list[Floats]:
        """The `means` of the runs that have a score, for each of the trend's patterns."""
        firsts = np.unique(self.trend.patterns[0], return_index=True)[1]
        return [self.means(np.isfinite(self.trend.scores[:, at])) for at in firsts]

    @cached_property
    def usable(self) -> Mask:
        """Mark the cells on which every method has a run, and the trend is known well enough."""
        trend, (pattern, withins) = self.trend, self.trend.patterns
        found = [
            np.isclose(np.abs(own).sum(), np.abs(self.means()).sum())
            and not within.aliases(own @ trend.logs)
            for own, within in zip(self.present_means, withins, strict=True)
        ]
        return np.array(found)[pattern]

    @cached_property
    def weights(self) -> Floats:
        """Each run's weight in each cell's gap at equal budget: (runs, cells)."""
        trend, none = self.trend, np.zeros(1)
        each = [
            trend.adjusted(means, none, smoother)
            for means, smoother in zip(self.present_means, trend.smoothers, strict=True)
        ]
        return np.array(each).T[:, trend.patterns[0]]

    @property
    def gaps(self) -> Floats:
        return (self.weights * np.nan_to_num(self.trend.scores)).sum(axis=0)

    @property
    def lenders(self) -> list[str]:
        return [*dict.fromkeys(self.runs.families[self.used][self.shares == 0])]


@dataclass(frozen=True, eq=False)
class Training:
    """What sets two methods' models apart besides the method, and their gap `as_is`.

    `counts` are each method's runs. Without training runs there is no `contrast`, and only the
    evaluation's `settings` differ.
    """

    as_is: Gaps
    settings: list[str]
    counts: dict[str, int]
    contrast: Contrast | None


@dataclass(frozen=True, eq=False)
class TrainedGaps(Gaps):
    """Gaps at equal budget, as far as the runs allow."""

    training: Training


def contrast_of(gaps: Measured) -> Contrast | None:
    return gaps.training.contrast if isinstance(gaps, TrainedGaps) else None


def with_training(gaps: Gaps, weights: Mapping[str, float], settings: list[str]) -> Gaps:
    """`gaps` are the methods' mean scores times their `weights`, with runs taken for repeats."""
    if not (runs := gaps.pair.scores._runs):
        training = Training(gaps, settings, {}, None)
        return TrainedGaps(**_fields(gaps), training=training) if settings else gaps
    counts = {name: int((runs.methods == name).sum()) for name in weights}
    caveats: list[Caveat] = []
    contrast = _contrast(runs, run_scores(gaps, runs), weights, caveats)
    as_is = _as_they_are(gaps, contrast, weights) if max(counts.values()) > 1 else gaps
    equal = as_is
    if contrast.trend.whole.dof and not contrast.aliases and contrast.usable.any():
        if not contrast.usable.all():
            caveats.append(_unusable(gaps, contrast))
            gaps = _on_cells(gaps, np.flatnonzero(contrast.usable))
            scores = contrast.trend.scores[:, contrast.usable]
            contrast = replace(contrast, trend=replace(contrast.trend, scores=scores))
        equal = _at_equal(gaps, contrast)
    elif not contrast.usable.any():
        contrast = replace(
            contrast, unknown=contrast.unknown or contrast.budgets * (not contrast.aliases)
        )
    equal = replace(equal, caveats=(*as_is.caveats, *caveats))
    return TrainedGaps(**_fields(equal), training=Training(as_is, settings, counts, contrast))


def _fields(gaps: Gaps) -> dict[str, Any]:
    return {name: getattr(gaps, name) for name in Gaps.__dataclass_fields__}


def run_scores(table: Measured, runs: Runs, of: str = "score") -> Floats:
    """Return each run's mean score, or squared error, on each of the table's cells."""
    pair, frame = table.pair, runs.scores.frame
    values, ratios = frame["score"].to_numpy(), pair.gap_scale == "log-ratio"
    values = np.where(values > 0, values, np.nan) if ratios else values
    if of == "se":
        values = (frame["se"].to_numpy() / (values if ratios else 1 + 0 * values)) ** 2
    elif ratios:
        values = np.log(values)
    groups = [key for key in table.labels if key not in ("workload", "hardware")]
    cells = lay_out(
        replace(pair, scores=runs.scores, side=None), groups, "workload" in table.labels
    )
    cell = places_among(table.labels, cells.labels, list(table.labels))[cells.cell]
    kept, count = (cell >= 0) & np.isfinite(values), len(table.labels)
    slot = frame[RUN].to_numpy()[kept].astype(np.int64) * count + cell[kept]
    return group_means(slot, values[kept], len(runs.methods) * count).reshape(-1, count)


def _as_they_are(gaps: Gaps, contrast: Contrast, weights: Mapping[str, float]) -> Gaps:
    """These models are what they are, so only the test sets make their gap uncertain.

    All runs met the same items, so more of them need not lessen that. Where the table does not
    measure it, the runs' scatter on each cell stands in.
    """
    measured, runs = gaps.measurement, contrast.runs
    variance: Floats = np.zeros(len(gaps.values))
    if measured.source != "items":
        if "se" in runs.scores.frame:
            errors = run_scores(gaps, runs, "se")
            for name, weight in weights.items():
                own = errors[runs.methods == name]
                variance += weight**2 * np.nansum(own, 0) / np.isfinite(own).sum(0).clip(min=1)
        dof: Floats | float
        source, dof = ("se", np.inf) if variance.all() else (None, 0.0)
        variance, trend = variance * bool(source), contrast.trend
        if not source and trend.whole.dof:
            variance, dof = trend.scatter[0] * trend.own_share, trend.scatter[1]
            variance, source = variance * (contrast.means() ** 2).sum(), "replicates"
        measured = replace(measured, variance=variance, dof=dof + 0 * variance, source=source)
    caveats = [one for one in gaps.caveats if one.code not in _OF_REPEATS]
    lacking = ~np.isfinite(contrast.trend.scores[contrast.shares != 0]).all(axis=0)
    if lacking.any() and contrast.trend.whole.dof:
        shift, error = _filled_in(contrast)
        measured = replace(measured, gap=measured.gap + shift, variance=measured.variance + error)
        caveats += [_incomplete(gaps, lacking)] * bool(contrast.trend.whole.directions.size)
    return replace(gaps, measurement=measured, luck=Luck(), outcomes=None, caveats=(*caveats,))


def _filled_in(contrast: Contrast) -> tuple[Floats, Floats]:
    """Return what the runs that lack a score would add to each cell's gap, and its variance.

    A mean of the small models on one cell and the large ones on another is no method's mean.
    """
    trend, methods = contrast.trend, pd.Series(contrast.runs.methods)
    used = methods.index.isin(contrast.used)
    share = pd.Series(used).groupby(methods).transform("mean").to_numpy()[contrast.used]
    lacks = share * (np.array(contrast.present_means) - contrast.means())
    errors = np.array(
        [
            trend.adjusted(one, np.zeros(1), by)
            for one, by in zip(lacks, trend.smoothers, strict=True)
        ]
    )
    moves = (errors - lacks).T[:, trend.patterns[0]]
    variance = (errors**2).sum(axis=1)[trend.patterns[0]] * trend.scatter[0]
    return (moves * np.nan_to_num(trend.scores)).sum(axis=0), variance


def _incomplete(gaps: Gaps, lacking: Mask) -> Caveat:
    message = (
        f"Only some of the models have a score on {gaps.name_cells(lacking)}. For the models as "
        "they are, the trend fills in the others' scores, as far as the runs there show it."
    )
    return Caveat("scores-filled-in", message)


def _contrast(
    runs: Runs, scores: Floats, weights: Mapping[str, float], caveats: list[Caveat]
) -> Contrast:
    shares = np.array([weights.get(name, 0.0) for name in runs.methods])
    known, scored = runs.budgets.notna(), np.isfinite(scores).any(axis=1)
    own = (shares != 0) & scored
    # A budget that a whole method lacks cannot be held equal.
    lacking = ~known[own].groupby(runs.methods[own]).any()
    unknown = [name for name in known if lacking[name].any()]
    budgets = [name for name in known if name not in unknown]
    whole = known[budgets].all(axis=1).to_numpy() & scored
    if len(set(runs.methods[own & whole])) < len(weights):
        unknown, budgets, whole = list(known), [], scored
    caveats += _blank(runs, own & ~whole, budgets, unknown, lacking)
    unknown = unknown if runs.told or not budgets else []

    def of(used: Mask) -> Contrast:
        # The compared methods are families of their own, whatever the table calls them.
        names = np.where(shares != 0, runs.methods, runs.families)[used]
        families = group_rows([pd.factorize(names)[0], shares[used] != 0], used.sum())[0]
        logs = np.log(runs.budgets[budgets].to_numpy(dtype=float)[used])
        centre = logs[shares[used] != 0].mean(axis=0) if (used & ~own).any() else None
        trend = Trend(logs, families, scores[used], centre)
        return Contrast(runs, np.flatnonzero(used), budgets, shares[used], trend, unknown)

    found, others = of(own & whole), whole & (shares == 0)
    others &= pd.Series(runs.families).where(others).duplicated(keep=False).to_numpy()
    others &= _in_like_units(scores, own)
    if others.any() and (found.trend.whole.dof < _OWN_DOF or found.aliases or found.apart):
        lent = of((own & whole) | others)
        mended = len(lent.aliases) < len(found.aliases) or not lent.aliases
        return lent if mended and lent.trend.whole.dof > found.trend.whole.dof else found
    return found


def _in_like_units(scores: Floats, own: Mask) -> Mask:
    """Mark the runs whose scores are not fractions where the compared ones are percentages."""
    sizes = pd.DataFrame(np.abs(scores))
    ratios = (sizes / sizes[own].mean()).median(axis=1).to_numpy()
    return ~((ratios > _UNLIKE) | (ratios < 1 / _UNLIKE))


def _blank(
    runs: Runs, left_out: Mask, budgets: list[str], unknown: list[str], lacking: pd.DataFrame
) -> list[Caveat]:
    caveats = []
    if left_out.any():
        message = (
            f"The answer at equal {listing(budgets)} leaves out "
            f"{count_of(int(left_out.sum()), 'training run')} without a positive number there: "
            f"{listing(runs.names[left_out], 4)}. Fill in their budgets."
        )
        caveats.append(Caveat("budget-blank", message))
    for name in unknown:
        methods = lacking.index[lacking[name]]
        whose = f"No run of {listing(methods)} has" if len(methods) else "Too few runs have"
        message = f"{whose} a number for {name}, so it cannot be held equal. Fill it in."
        caveats.append(Caveat("budget-blank", message))
    return caveats


def _unusable(gaps: Gaps, contrast: Contrast) -> Caveat:
    message = (
        f"The answer at equal budget leaves out {gaps.name_cells(~contrast.usable)}"
        ", where too few runs have a score. Score more of the runs there."
    )
    return Caveat("unpaired-cells", message)


def _on_cells(gaps: Gaps, kept: Ints) -> Gaps:
    measured = gaps.measurement
    arrays: Any = {
        n: one[..., kept] for n, one in vars(measured).items() if isinstance(one, np.ndarray)
    }
    labels, frame = (one.iloc[kept].reset_index(drop=True) for one in (gaps.labels, gaps.frame))
    return replace(gaps, labels=labels, frame=frame, measurement=replace(measured, **arrays))


def _at_equal(gaps: Gaps, contrast: Contrast) -> Gaps:
    trend, measured = contrast.trend, gaps.measurement
    squares, (variance, dof) = (contrast.weights**2).sum(axis=0), trend.scatter
    if len(variance) == 1:
        variance, dof = np.array(trend.luck)[:, None]
    variance = variance * squares
    if measured.source == "items":
        # Every run met the same items, so their luck does not average out.
        variance = variance + measured.variance / trend.own_share
    found: Any = {"gap": contrast.gaps, "variance": variance, "dof": dof, "repeats": 2 / squares}
    measured = replace(measured, **found, source="replicates")
    outcomes = None if contrast.budgets else gaps.outcomes
    return replace(gaps, measurement=measured, luck=Luck(own=trend.own_share), outcomes=outcomes)
