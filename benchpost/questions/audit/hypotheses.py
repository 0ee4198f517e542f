"""Test whether a property of the items tells which of them move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from benchpost.basics.arrays import Floats, Ints, group_means, indicators
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.pair import Pair
from benchpost.questions.audit.result import Association, Hypothesis, LevelGroup, MedianGroup
from benchpost.questions.gate.items import Sample
from benchpost.questions.gate.matching import Match
from benchpost.reading.scores import column_of, source_name
from benchpost.reading.words.values import to_labels, to_numbers

BASELINE_SCORE = "baseline_score"
FEWEST_MOVERS = 10
_MOST_LEVELS = 30
_MOST_EXPLORED = 20
_MOST_PERMUTED = 5_000


@dataclass(frozen=True, eq=False)
class _Property:
    """Each item's number, or the code of its level in `levels`. NaN is unknown."""

    values: Floats
    levels: list[str] | None = None


def test_hypotheses(
    pair: Pair,
    sample: Sample,
    stated: Mapping[str, Any],
    asked: Sequence[str] | None,
    ignored: Sequence[str],
    seed: int,
    caveats: list[Caveat],
) -> list[Hypothesis]:
    """Test the `stated` columns and those `asked` for, or else every other one of the items."""
    in_roles = {name for names in pair.scores.columns.values() for name in names}
    unused = [name for name in pair.scores._others if name not in {*in_roles, *ignored}]
    wanted = list(dict.fromkeys([*stated, *(asked or ())]))
    explored = [] if asked is not None else [name for name in unused if name not in wanted]
    tests = {}
    for name in wanted + explored[:_MOST_EXPLORED]:
        try:
            found = _property(pair, sample, name)
        except InputError:
            if name in wanted:
                raise
            continue
        tests[name] = _test(found, sample, np.random.default_rng(seed))
    # Exploring later must not weaken what was stated beforehand, nor borrow its standing.
    corrected = _holm(tests) | _holm({name: tests[name] for name in stated})
    results = [
        Hypothesis(
            **vars(test),
            column=name,
            label="stated" if name in stated else "exploratory",
            statement=stated.get(name),
            p_corrected=corrected[name],
        )
        for name, test in tests.items()
    ]
    caveats += _too_few(results, sample)
    return results


def _property(pair: Pair, sample: Sample, name: str) -> _Property:
    if name == BASELINE_SCORE and sample.levels is not None:
        return _Property(sample.levels[0])
    column = column_of(pair.scores, name)
    numbers = to_numbers(column)
    found = _Property(numbers.values)
    if numbers.invalid.any() or len(np.unique(numbers.values[np.isfinite(numbers.values)])) <= 2:
        labels = to_labels(column)
        found = _Property(np.where(labels.codes < 0, np.nan, labels.codes), [*labels.categories])
    match = Match.of(pair, list(sample.labels))
    highest = np.full(len(match.row), np.nan)
    np.fmax.at(highest, match.entry, found.values)
    values = highest[match.entry[sample.row]]
    distinct = len(np.unique(values[np.isfinite(values)]))
    if (found.values < highest[match.entry]).any():
        fault = "differs between the rows of one item, so it is not a property of the item"
    elif distinct < 2:
        fault = "is the same for every item"
    elif found.levels and distinct > min(_MOST_LEVELS, max(len(values) // 2, 2)):
        fault = f"has {distinct:,} different values, too many groups to compare"
    else:
        return _Property(values, found.levels)
    raise InputError(f"{source_name(pair.scores)}: {name} {fault}.\nTest another column.")


def _test(found: _Property, sample: Sample, rng: np.random.Generator) -> Association:
    known = np.isfinite(found.values)
    values, moved = found.values[known], (sample.gap[known] != 0).astype(float)
    groups: list[LevelGroup | MedianGroup]
    if found.levels:
        groups = [
            LevelGroup(found.levels[int(code)], len(part), int(part.sum()))
            for code in np.unique(values)
            for part in [moved[values == code]]
        ]
    else:
        groups = [
            MedianGroup(name, len(part), float(np.median(part)) if len(part) else None)
            for name, part in (("moved", values[moved > 0]), ("unmoved", values[moved == 0]))
        ]
    strata = np.zeros(len(values), dtype=int)
    if sample.cluster is not None:
        _, first, strata = np.unique(sample.cluster[known], return_index=True, return_inverse=True)
        if (values == values[first][strata]).all():
            # A property of whole workloads has only as many cases as there are workloads.
            values, moved, strata = values[first], group_means(strata, moved, len(first)), 0 * first
    features = (
        indicators(values.astype(int))
        if found.levels
        else sparse.csr_array(pd.Series(values).rank(pct=True).to_numpy()[:, None])
    )
    kind, blank = "categorical" if found.levels else "numeric", int((~known).sum())
    return Association(kind, groups, blank, _permutation_p(features, moved, strata, rng))


def _permutation_p(
    features: sparse.csr_array, outcome: Floats, strata: Ints, rng: np.random.Generator
) -> float:
    """Return how often the features explain as much of an outcome shuffled within `strata`."""
    sizes = np.bincount(strata)
    outcome = outcome - group_means(strata, outcome, len(sizes))[strata]
    sums = (indicators(strata).T @ features).toarray()
    # The covariance of features'·outcome over all shuffles.
    spread = np.bincount(strata, outcome**2) / np.maximum(sizes - 1, 1)
    covariance = (features.T @ (features * spread[strata, None])).toarray()
    values, vectors = np.linalg.eigh(covariance - (sums.T * spread / sizes) @ sums)
    kept = values > 1e-9 * covariance.max()
    if not kept.any():
        return 1.0
    whiten = vectors[:, kept] / np.sqrt(values[kept])
    observed = float((((outcome @ features) @ whiten) ** 2).sum())
    if len(outcome) > _MOST_PERMUTED:
        return float(special.chdtrc(kept.sum(), observed))
    shuffled = np.tile(outcome, (9_999 if len(outcome) <= 200 else 1_999, 1))
    for part in np.split(shuffled, np.cumsum(sizes)[:-1], axis=1):
        rng.permuted(part, axis=1, out=part)
    statistics = ((shuffled @ (features @ whiten)) ** 2).sum(axis=1)
    return float((1 + (statistics >= observed - 1e-9).sum()) / (1 + len(statistics)))


def _holm(family: dict[str, Association]) -> dict[str, float]:
    names = sorted(family, key=lambda name: family[name].p)
    scaled = [min(family[name].p * (len(names) - done), 1.0) for done, name in enumerate(names)]
    return dict(zip(names, np.maximum.accumulate(scaled), strict=True))


def _too_few(results: list[Hypothesis], sample: Sample) -> list[Caveat]:
    caveats, moved = [], int(np.count_nonzero(sample.gap))
    fewer, verb = min((moved, "moved"), (len(sample.gap) - moved, "stayed the same"))
    if results and fewer < FEWEST_MOVERS:
        message = (
            f"Only {count_of(fewer, sample.unit)} {verb}, too few to learn what makes one move. A "
            "large p does not refute a hypothesis here, and a pattern is likely to be chance."
        )
        caveats.append(Caveat("too-few-movers", message))
    small = [
        f"{one.column} = {group.name}"
        for one in results
        for group in one.groups
        if one.kind == "categorical" and group.n < 5
    ]
    if small:
        message = (
            f"Fewer than five {sample.unit}s have {listing(small, 3)}. Add more of those, in a "
            "fresh sample of a size fixed beforehand."
        )
        caveats.append(Caveat("small-groups", message))
    return caveats
