"""Decide whether a history's builds measured one side or two, and which rows are which."""

from dataclasses import replace

import numpy as np

from benchpost.basics.arrays import Ints, group_rows
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.measuring.pair import choose_methods
from benchpost.options.checks import unused
from benchpost.reading.builds.recorded import SIDES
from benchpost.reading.readings import reading_caveats
from benchpost.reading.scores import Scores, select


def with_sides(
    scores: Scores, baseline: str | None, candidate: str | None, caveats: list[Caveat]
) -> tuple[Scores, Ints, tuple[str, ...]]:
    """Return the rows of the compared methods, each row's side, and the sides' names."""
    methods, frame = scores.methods, scores.frame
    keys = [frame[role].cat.codes.to_numpy() for role in ("build", "method") if role in frame]
    run, member = group_rows(keys, len(frame))
    most = int(np.bincount(keys[0][member]).max())
    # A gate's own methods need not bear the names that its history gives them.
    told = [name if most > 2 or name in methods else None for name in (baseline, candidate)]
    if most == 1:
        if methods[1:]:
            message = (
                f"Took {listing(methods, 3)} for one method whose name changes, since no build "
                "measured two of them. To follow one of them, choose it with --where."
            )
            caveats.append(Caveat("method-changes", message))
        return scores, np.zeros(len(frame), np.int64), methods if len(methods) == 1 else SIDES[1:]
    if {*methods} != {*SIDES} and (absent := {baseline, candidate} - {*told, None}):
        caveats.append(
            unused(listing(sorted(map(quote, absent))), "the history has no such method")
        )
    if most == 2 and methods[2:]:
        return scores, _changing_sides(scores, run, told, caveats), SIDES
    named = replace(scores, columns={"method": ("file name",)} | scores.columns)
    names, order = choose_methods(named, told[0], told[1])
    caveats += reading_caveats([order])
    scores = select(scores, frame["method"].isin(names).to_numpy())
    return scores, (scores.frame["method"] == names[1]).to_numpy().astype(np.int64), names


def _changing_sides(
    scores: Scores, run: Ints, told: list[str | None], caveats: list[Caveat]
) -> Ints:
    """Each build measured two methods, such as two commits, under names that change."""
    first = np.unique(run, return_index=True)[1]
    runs = scores.frame[["build", "method"]].assign(run=run).iloc[np.sort(first)]
    runs = runs.sort_values("build", kind="stable")
    age = {name: at for at, name in enumerate(runs["method"].unique())}
    side = np.ones(len(first), np.int64)
    doubts = False
    for _, both in runs.groupby("build", observed=True):
        if len(both) == 2:
            both = both.iloc[np.argsort([age[name] for name in both["method"]])]
            given = [name if name in set(both["method"]) else None for name in told]
            (base, _), order = choose_methods(replace(scores, frame=both), given[0], given[1])
            doubts |= bool(order.rivals)
            side[both["run"]] = both["method"] != base
    if doubts:
        message = (
            "The methods' names change from build to build. Took the one that the history names "
            "first as each build's baseline. If that is wrong, name them base and head."
        )
        caveats.append(Caveat("baseline-assumed", message))
    return side[run]
