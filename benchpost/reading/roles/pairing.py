"""Find the column that pairs the methods' rows, where the known roles do not tell them apart."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from benchpost.basics.arrays import Ints, group_means, group_rows
from benchpost.basics.wording import quote
from benchpost.reading.readings import Keywords, Reading, as_flags
from benchpost.reading.scores import Scores, cell_codes, with_reading
from benchpost.reading.told import Told
from benchpost.reading.words.columns import HEADINGS
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.outcomes import outcome_of
from benchpost.reading.words.values import sample_numbers, to_labels, to_numbers

# So few values are as likely repeats, or settings, as a sample of items.
_FEW = 10
_MANY = 30
_MOST_COLUMNS = 12
_PROGRESS = [[word] for word in "epoch epochs step steps checkpoint update updates".split()]
# Leaving rows unpaired gives the wider interval, so only a decisive rival contradicts it.
_DECISIVE = ("pass", "regression")


@dataclass(frozen=True)
class _Key:
    """A column whose values recur under the methods, `levels` of them in a typical unit.

    `luck` is the chance that its rows would rise and fall together this much if they were repeats.
    """

    name: str
    codes: Ints
    levels: float
    luck: float

    @property
    def matters(self) -> bool:
        return self.luck < 0.01


def with_pairing(scores: Scores, told: Told) -> Scores:
    named = scores.columns.get("item", ())
    if "item" in told or [words_of(name) for name in named] == [["item"]]:
        return with_reading(scores, Reading("item", " + ".join(named) or "none", "told"))
    if (key := _find_key(scores, told)) is None:
        return with_reading(scores, Reading("item", " + ".join(named) or "none", "certain"))
    if named:
        return _refine(scores, key, named)
    numbers, text = sample_numbers(scores._others[key.name])
    text += to_numbers(scores._others[key.name].iloc[:100]).units is not None
    as_item: Keywords = {"item": [key.name]}
    if not text and words_of(key.name)[-1:] in _PROGRESS:
        return _along_a_curve(scores, key)
    if scores._metric.is_multiplicative:
        workload = [*scores.columns.get("workload", ()), key.name]
        # Rounds that are numbered 1, 2, 3 share their luck, but are no workloads.
        if HEADINGS in workload or (not text and _counts_up(numbers)):
            return _unpaired(scores, key, as_item)
        if workload[1:] or not key.matters:
            return _unpaired(scores, key, {"workload": workload})
        if key.levels <= _FEW:
            return _assign(scores, "workload", key.name)
        claim = f"Took each {key.name} for an item, so only their mean is judged."
        rivals = ({"workload": workload},)
        guess = Reading("item", key.name, "guessed", claim, "", as_item, rivals, ("regression",))
        return with_reading(_assign(scores, "item", key.name), guess)
    known = scores._metric.quantity is not None
    named_id = words_of(key.name)[-1:] in (["id"], ["idx"]) and "replicate" not in scores.frame
    sampled = key.levels > _FEW and (key.matters or text or (known and key.levels > _MANY))
    if (known and named_id) or sampled:
        return _assign(scores, "item", key.name)
    return _unpaired(scores, key, as_item)


def _find_key(scores: Scores, told: Told) -> _Key | None:
    frame = scores.frame
    in_roles = {name for found in scores.columns.values() for name in found}
    free = [name for name in scores._others if name not in {*in_roles, *told.reserved}]
    free = [name for name in free if not outcome_of(name, scores._metric.is_multiplicative)]
    if not free or "score" not in frame or len(scores.methods) < 2:
        return None
    known = cell_codes(scores, "method", "item", "process", "replicate")
    if known.max() + 1 == len(frame):
        return None
    unit, method = cell_codes(scores, "item"), frame["method"].cat.codes.to_numpy()
    keys = [key for name in free if (key := _key(scores, name, unit, method))]
    keys = sorted(keys, key=lambda key: (key.luck, -key.levels))[:_MOST_COLUMNS]
    # A second column may number the repeats of the first.
    for chosen in (*combinations(keys, 1), *combinations(keys, 2)):
        if len(group_rows([known, *(key.codes for key in chosen)], len(frame))[1]) == len(frame):
            return max(chosen, key=lambda key: key.levels)
    # Repeats need no number of their own.
    return max((key for key in keys if key.matters), key=lambda key: key.levels, default=None)


def _key(scores: Scores, name: str, unit: Ints, method: Ints) -> _Key | None:
    column = scores._others[name]
    codes = pd.factorize(column)[0]
    if codes.min() < 0 or (sample_numbers(column)[0] % 1).any():
        return None
    level, member = group_rows([unit, codes], len(codes))
    slot, first = group_rows([level, method], len(codes))
    shared = np.bincount(level[first]) > 1
    if shared[level].mean() <= 0.5 or len(member) == unit.max() + 1:
        return None
    values = scores.frame["score"].to_numpy()
    if scores._metric.is_multiplicative:
        values = np.log(np.where(values > 0, values, np.nan))
    seen = np.isfinite(values)
    means = group_means(slot[seen], values[seen], len(first))
    kept = first[np.isfinite(means)]
    luck = _luck(means[np.isfinite(means)], unit[kept], method[kept], level[kept])
    return _Key(name, codes, len(member) / (unit.max() + 1), luck)


def _luck(values: np.ndarray, unit: Ints, method: Ints, level: Ints) -> float:
    """Return the p-value of the levels' effect, in an analysis of variance by method and level."""
    series, member = group_rows([unit, method], len(values))
    residual = values - group_means(series, values, len(member))[series]
    level, first = group_rows([level], len(values))
    shared = group_means(level, residual, len(first))[level]
    between = len(first) - len(np.unique(unit))
    within = len(values) - len(member) - between
    if min(between, within) < 1 or not shared.any():
        return 1.0
    rest = ((residual - shared) ** 2).sum() / within
    return (
        float(special.fdtrc(between, within, (shared**2).sum() / between / rest)) if rest else 0.0
    )


def _counts_up(numbers: np.ndarray) -> bool:
    values = np.unique(numbers)
    return bool(values[0] <= 1 and (np.diff(values) == 1).all())


def _along_a_curve(scores: Scores, key: _Key) -> Scores:
    """The points of one training curve are neither repeats nor a sample of items."""
    column = scores._others[key.name]
    last = to_labels(column)[int(np.nanargmax(to_numbers(column).values))]
    claim = f"Took the scores at every {key.name} for repeats, though they may lie on one curve."
    confirm = {"replicate": [*scores.columns.get("replicate", ()), key.name]}
    rivals = ({"where": [f"{key.name}={last}"]},)
    return with_reading(scores, Reading("item", "none", "guessed", claim, "", confirm, rivals))


def _refine(scores: Scores, key: _Key, named: tuple[str, ...]) -> Scores:
    """A column that is named like an item, such as `topic`, may only group the items."""
    item = scores.frame["item"].cat.codes.to_numpy().astype(np.int64) + 1
    if len(group_rows([key.codes, item], len(item))[1]) == key.codes.max() + 1:
        groups = dict.fromkeys(set(named) - set(scores._others), scores.frame["item"])
        scores = _assign(replace(scores, _others=scores._others.assign(**groups)), "item", key.name)
        workload = [*scores.columns.get("workload", ()), *named]
        grouping = as_flags({"item": [key.name], "workload": workload})
        claim = (
            f"Took each {key.name} for an independent item, since that column pairs the rows. If "
            f"those of one {named[0]} move together, pass {grouping}."
        )
        return with_reading(scores, Reading("item", key.name, "certain", claim))
    if not key.matters or key.levels <= len(scores.frame["item"].cat.categories):
        return with_reading(scores, Reading("item", " + ".join(named), "certain"))
    claim = f"Took {quote(named[0])} for the item, and averaged over {quote(key.name)}."
    confirm, rival = {"item": [*named]}, {"item": [*named, key.name]}
    return with_reading(
        scores,
        Reading("item", " + ".join(named), "guessed", claim, "", confirm, (rival,), _DECISIVE),
    )


def _assign(scores: Scores, role: str, name: str) -> Scores:
    scores = replace(
        scores,
        frame=scores.frame.assign(**{role: to_labels(scores._others[name])}),
        columns={**scores.columns, role: (name,)},
        _others=scores._others.drop(columns=name),
    )
    return with_reading(scores, Reading(role, name, "certain"))


def _unpaired(scores: Scores, key: _Key, paired: Keywords) -> Scores:
    claim = f"Took the rows for unpaired repeats, though {quote(key.name)} would pair them."
    confirm = {"replicate": [*scores.columns.get("replicate", ()), key.name]}
    reading = Reading("item", "none", "guessed", claim, "", confirm, (paired,), _DECISIVE)
    if "workload" in scores.frame:
        # To a model, a workload at five sizes is not five workloads.
        reading = replace(reading, advice=({"group": [key.name]},))
    # Where the paired rows have nothing in common, pairing them gains nothing.
    return with_reading(scores, reading if key.matters else reading.calmed)
