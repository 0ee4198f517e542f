"""Gate every level of a column, so that a drop in one of them cannot hide in the mean.

A 95% interval wrongly shows a regression 2.5% of the time. The whole keeps that share, so slices
never weaken its test, and they divide as much again among themselves.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Ints, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing, quote
from benchpost.caveats import Caveat
from benchpost.measuring.pair import Pair
from benchpost.options.checks import unused
from benchpost.questions.gate.decision import Rule, worst, worst_first
from benchpost.questions.gate.evidence import Evidence
from benchpost.questions.gate.items import Sample, pair_sample
from benchpost.questions.gate.margins import Margins
from benchpost.questions.gate.matching import Match
from benchpost.questions.gate.result import MetricGate, SliceDecision
from benchpost.questions.gate.suite import Suite
from benchpost.reading.scores import Scores, column_of, places, source_name
from benchpost.reading.words.columns import find_column
from benchpost.reading.words.values import to_labels

_MOST_LEVELS = 500
_BLANK = "(blank)"
_NOT_GROUPS = ("method", "item", "score", "gap", "se", "human")


@dataclass(frozen=True)
class Slice:
    column: str
    level: str
    evidence: Evidence


def gather_slices(suite: Suite, settings: Mapping[str, Any]) -> list[Slice]:
    """Return each level of each column that `settings` name. Caveats go to the suite."""
    names = [_column(suite.pair.scores, name) for name in settings.get("slice", ())]
    if suite.crashed:
        return []
    if names and settings.get("margins"):
        raise InputError(
            "A slice has one margin, but may hold workloads that have their own.\n"
            "Leave out --slice, or the margins for single workloads."
        )
    found = []
    for name in dict.fromkeys(names):
        levels = _levels(suite, name, settings)
        if len(levels) < 2:
            suite.caveats.append(unused(f"--slice {name}", "the column has only one value"))
            continue
        for level, one in levels.items():
            # A slice that both methods fail is no sign of a broken harness, if the rest score.
            void = suite.overall.void or not one.n
            one = replace(one, void=void, sequential=suite.overall.sequential)
            found.append(Slice(name, level, one))
    return found


def _column(scores: Scores, name: str) -> str:
    """Return the column's name as the data spell it."""
    alone = {found[0]: role for role, found in scores.columns.items() if len(found) == 1}
    names = list(dict.fromkeys([*scores._others, *alone, *scores.frame]))
    name = find_column(name, names, source_name(scores))
    role = alone.get(name, None if name in scores._others else name)
    if role in _NOT_GROUPS:
        way = "Slice by a column that groups the items, such as a language."
        raise InputError(
            f"{source_name(scores)}: {quote(name)} was read as the {role}, so it cannot be a slice."
            f"\n{way} If it is one, name the {role}'s own column with --{role}."
        )
    return name


def _levels(suite: Suite, name: str, settings: Mapping[str, Any]) -> dict[str, Evidence]:
    pair, sample, runs = suite.pair, suite.sample, suite.runs
    labels = to_labels(column_of(pair.scores, name))
    levels = [*labels.categories, _BLANK]
    if len(levels) - 1 > _MOST_LEVELS:
        raise _too_fine(pair, name, len(levels) - 1, f"the limit is {_MOST_LEVELS}")
    units = sample.labels if sample else runs.gaps.labels if runs else pd.DataFrame()
    match = Match.of(pair, list(units))
    # A level that only some of an item's rows state is still the item's.
    level = np.full(len(match.row), -1)
    np.maximum.at(level, match.entry, labels.codes.astype(np.int64))
    other = (labels.codes >= 0) & (labels.codes != level[match.entry])
    if other.any() and not (sample and sample.unit == "item"):
        raise InputError(
            f"{places(pair.scores, other)}: {quote(name)} differs between the rows of one workload."
            "\nIf it tells workloads apart, add it to --workload. If the rows are items that both "
            "methods were scored on, name their column with --item."
        )
    if not sample:
        assert runs, "a suite has items or runs"
        if not len(units.columns):
            return {}
        code = units.merge(match.labels.assign(level=level), "left")["level"].to_numpy()
        return {levels[at]: runs.overall(cells) for at, cells in _groups(code).items()}
    if other.any():
        sample = _split_items(suite, sample, name, settings)
        groups = _groups(labels.codes[sample.row])
    else:
        groups = _groups(level[match.entry[sample.row]])
    if len(groups) > max(len(sample.gap) // 2, 10):
        why = f"there are only {count_of(len(sample.gap), sample.unit)}"
        raise _too_fine(pair, name, len(groups), why)
    if suite.per == "workload":
        # These workloads are all that matter, and no sample of others.
        sample = replace(sample, cluster=None)
    return {levels[at]: sample.subset(items).evidence() for at, items in groups.items()}


def _groups(code: Ints) -> dict[int, Ints]:
    order = np.argsort(code, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(code[order])) + 1)
    return {int(code[part[0]]): part for part in parts}


def _too_fine(pair: Pair, name: str, levels: int, why: str) -> InputError:
    return InputError(
        f"{source_name(pair.scores)}: {quote(name)} would make {levels:,} slices, and {why}.\n"
        "Add a column that groups its values, such as short and long, and slice by that."
    )


def _split_items(suite: Suite, sample: Sample, name: str, settings: Mapping[str, Any]) -> Sample:
    """Pair the items anew within each level, as when every question is asked in every language."""
    pair = suite.pair
    both = pair.scores, pair.failed
    level = to_labels(pd.concat([column_of(one, name) for one in both])).add_categories([""])
    item = pd.concat([one.frame["item"] for one in both]).array
    code, member = group_rows([item.codes, level.codes + 1], len(item))
    texts = [np.asarray(one[member], dtype=object) for one in (item, level.fillna(""))]
    names = to_labels(pd.Series(texts[0] + f" at {name} = " + texts[1]))[code]
    scores, failed = (
        replace(one, frame=one.frame.assign(item=part))
        for one, part in zip(both, (names[: len(both[0])], names[len(both[0]) :]), strict=True)
    )
    split = replace(pair, scores=scores, failed=failed)
    whole, fine = (Match.of(one, list(sample.labels)) for one in (pair, split))
    shared = (fine.measured + fine.failed).min(axis=0)[fine.entry] > 0
    apart = whole.measured.all(axis=0) & (np.bincount(whole.entry, shared, len(whole.row)) == 0)
    if apart.any():
        raise InputError(
            f"{places(pair.scores, apart[whole.entry])}: {quote(name)} differs between the methods "
            f"on {whole.describe(apart, 'item')}.\nSlice by a property of the item, and not of a "
            "method's answer, and spell it alike for both."
        )
    caveats: list[Caveat] = []
    unmatched = settings.get("unmatched")
    found = pair_sample(split, not suite.identified, sample.bounds, unmatched, caveats)
    suite.caveats.extend(
        one for one in caveats if one.code in ("unmatched-items", "scored-as-worst")
    )
    return replace(found, run_sd=sample.run_sd)


def with_slices(
    plain: MetricGate, suite: Suite, slices: list[Slice], settings: Mapping[str, Any], tests: int
) -> MetricGate:
    """Return the worst of the `plain` gate and its slices, each of which is one of `tests`."""
    if not slices:
        return plain
    margins = Margins.parse(settings.get("margin"), None)
    rule = Rule(plain.interval, 1 if plain.better == "higher" else -1, tests, suite.identified)

    def decide(one: Slice) -> SliceDecision:
        found = rule.decide(
            one.evidence, *margins.strictest(None, suite.pair, one.evidence.baseline)
        )
        name = f"{one.column} = {one.level}"
        return SliceDecision(**vars(found), name=name, column=one.column, level=one.level)

    decided, whole = worst_first(map(decide, slices), rule.sign), plain.verdict
    # Slicing by workload says that these workloads matter, so no unseen one keeps the whole open.
    own = [d.verdict for d in decided if suite.pair.scores.columns.get("workload") == (d.column,)]
    if whole == "inconclusive" and own and set(own) <= {"pass", "no-losses"}:
        whole = worst(own)
    verdict = worst([whole, decided[0].verdict])
    needed = plain.needed if whole == verdict else decided[0].needed
    steady = all(caveat.code != "drift" for caveat in plain.caveats)
    stale = ["no-losses"] + ["hidden-regression", "far-worse"] * (verdict == "regression")
    stale += ["margin-below-mde"] * (whole != plain.verdict)
    caveats = [one for one in plain.caveats if one.code not in stale]
    return replace(
        plain,
        verdict=verdict,
        needed=needed if verdict == "inconclusive" and steady else None,
        caveats=caveats + _doubts(plain, verdict, decided),
        whole=whole,
        slices=decided,
    )


def _doubts(plain: MetricGate, verdict: str, slices: list[SliceDecision]) -> list[Caveat]:
    alike = [one for one in slices if one.verdict == verdict]
    if verdict == "no-losses":
        names = ["the whole"] * (plain.verdict == verdict) + [one.name for one in alike]
        message = (
            f"No score got worse on {listing(names, 3)}, so the gate lets this through. The "
            "interval still reaches past the margin there: a loss on something that was not "
            "measured is not ruled out."
        )
        return [Caveat("no-losses", message)]
    if verdict != "inconclusive" or not alike:
        return []
    needs = listing((_need(one, bool(plain.human)) for one in alike[:5]), 5, len(alike))
    message = (
        f"Every slice must pass by itself, and a small one seldom can. Not settled: {needs}. "
        "Measure more of these, or merge small levels. To block only on a drop that is shown, "
        "pass --inconclusive pass."
    )
    return [Caveat("slices-unsettled", message)]


def _need(one: SliceDecision, judged: bool) -> str:
    has, needed = count_of(one.n, "labelled " * judged + one.unit), one.needed
    if needed is None:
        return f"{one.name} ({has})"
    if not (needed.n and needed.realistic):
        return f"{one.name} ({has}; no realistic number of {needed.unit}s would settle it)"
    return f"{one.name} ({has}; about {count_of(needed.n, needed.unit)} would settle it)"
