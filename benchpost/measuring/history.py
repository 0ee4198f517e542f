"""Past builds, as one score for each build and series."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchpost.arrays import Floats, Ints, group_means, group_rows
from benchpost.caveats import Caveat
from benchpost.errors import InputError, count_of, listing, quote
from benchpost.measuring.pair import check_positive, failed_rows, natural_scale
from benchpost.measuring.sides import with_sides
from benchpost.reading.readings import Reading, as_flags
from benchpost.reading.scores import Scores, caveats_of, places, source_name, with_reading


@dataclass(frozen=True, eq=False)
class History:
    """`values` has the shape (sides, builds, series), oldest build first, and NaN for no score.

    They are on the gap's scale, so logarithms for a log-ratio, and a build's repeated runs are
    averaged. With two sides, each build measured a baseline and then a candidate. `labels` has a
    row for each series: its `workload`, and its `hardware` where one build ran on several.
    `commits` and `dates` have an entry for each build, or are None. `sides` names the sides.
    The rows of `scores` have a `build`, whose categories are `builds`.
    """

    scores: Scores
    better: str
    gap_scale: str
    builds: list[str]
    commits: list[str | None] | None
    dates: list[str | None] | None
    labels: pd.DataFrame
    values: Floats
    caveats: tuple[Caveat, ...]
    sides: tuple[str, ...] = ("candidate",)


def build_history(
    scores: Scores,
    baseline: str | None = None,
    candidate: str | None = None,
    gap_scale: str | None = None,
) -> History:
    """`scores` are those of `read_builds`."""
    caveats: list[Caveat] = []
    better, stamps = stated_better(scores), scores.frame
    scores, side, sides = with_sides(scores, baseline, candidate, caveats)
    scores, gap_scale, values = on_gap_scale(scores, gap_scale, caveats)
    frame = scores.frame
    if np.isnan(values).all():
        raise InputError(
            f"{source_name(scores)}: every score is blank or a failed run, so there is no history."
            "\nCheck that the benchmark ran."
        )
    build = _codes(frame, "build")
    roles = [role for role in ("workload",) if role in frame]
    roles += ["hardware"] * _ran_on_several(frame, side, caveats)
    series, member = group_rows([_codes(frame, role) for role in roles], len(frame))
    shape = len(sides), len(frame["build"].cat.categories), len(member)
    slot = np.ravel_multi_index((side, build, series), shape)
    caveats += _mixed_rows(scores, slot)
    return History(
        scores,
        better,
        gap_scale,
        list(frame["build"].cat.categories),
        _of_builds(stamps, "commit"),
        _of_builds(stamps, "date"),
        frame[roles].iloc[member].astype(str).reset_index(drop=True),
        run_means(frame, slot, values, int(np.prod(shape))).reshape(shape),
        (*caveats_of(scores), *caveats),
        sides,
    )


def stated_better(scores: Scores) -> str:
    if scores.better is None:
        raise InputError(
            f"{source_name(scores)}: the name {quote(scores._metric.label)} does not tell which "
            "way is better, and a history never guesses.\nPass --better higher or --better lower."
        )
    return scores.better


def on_gap_scale(
    scores: Scores, gap_scale: str | None, caveats: list[Caveat]
) -> tuple[Scores, str, Floats]:
    """Return each row's value on the gap's scale, and NaN for a failed or skipped run."""
    values = np.where(failed_rows(scores, caveats), np.nan, scores.frame["score"].to_numpy())
    measured = values[~np.isnan(values)]
    reading = Reading("scale", gap_scale or "difference", "told")
    if not gap_scale and len(measured):
        reading = natural_scale(scores._metric, measured, ready=False)
    if reading.value == "log-ratio":
        if (zero := values == 0).any():
            message = (
                f"Left out {count_of(int(zero.sum()), 'row')} with score 0, which has no logarithm "
                f"({places(scores, zero)}). If it is a real score, pass --scale difference."
            )
            caveats.append(Caveat("skipped-runs", message))
            values[zero] = np.nan
        check_positive(scores, np.nan_to_num(values, nan=1.0))
        values = np.log(values)
    return with_reading(scores, reading), reading.value, values


def run_means(frame: pd.DataFrame, slot: Ints, values: Floats, count: int) -> Floats:
    """Average the rows in each slot. An item or a process counts once, however many rows it has."""
    seen = ~np.isnan(values)
    slot, values = slot[seen], values[seen]
    if role := next((role for role in ("item", "process") if role in frame), None):
        run, member = group_rows([slot, _codes(frame, role)[seen]], len(slot))
        slot, values = slot[member], group_means(run, values, len(member))
    return group_means(slot, values, count)


def _codes(frame: pd.DataFrame, role: str) -> Ints:
    return frame[role].cat.codes.to_numpy().astype(np.int64)


def _of_builds(frame: pd.DataFrame, name: str) -> list[str | None] | None:
    if name not in frame:
        return None
    member = group_rows([_codes(frame, "build")], len(frame))[1]
    return [None if pd.isna(value) else value for value in frame[name].iloc[member]]


def _ran_on_several(frame: pd.DataFrame, side: Ints, caveats: list[Caveat]) -> bool:
    """Tell a build's several machines from the runners on which builds happen to land."""
    if "hardware" not in frame or len(names := frame["hardware"].unique()) < 2:
        return False
    build, machine = _codes(frame, "build"), _codes(frame, "hardware")
    keys = [side, build, *(_codes(frame, role) for role in ("workload",) if role in frame)]
    cells, runs = (len(group_rows(codes, len(frame))[1]) for codes in (keys, [*keys, machine]))
    visits = np.bincount(machine[group_rows([machine, build], len(frame))[1]])
    # A name that never comes back cannot label a series.
    if runs > cells and (not build.any() or np.mean(visits[machine] > 1) > 0.5):
        return True
    message = (
        f"Took {count_of(len(names), 'machine')} ({listing(names, 2)}) for one runner, since the "
        "name changes from build to build."
        + " A build's scores on several of them were averaged." * (runs > cells)
        + " To follow one of them, choose it with --where."
    )
    caveats.append(Caveat("hardware-changes", message))
    return False


def _mixed_rows(scores: Scores, slot: Ints) -> list[Caveat]:
    """Name a column that tells apart, build after build, the rows that were averaged."""
    frame = scores.frame
    if scores._tool or scores._others.columns.empty:
        return []
    finer = [_codes(frame, role) for role in ("item", "process", "replicate") if role in frame]
    run, member = group_rows([slot, *(codes + 1 for codes in finer)], len(frame))
    for name, column in scores._others.items() if len(member) < len(frame) else ():
        codes = pd.factorize(column)[0]
        if (codes != codes[member][run]).any() and 2 * codes.max() < len(frame):
            workload = {"workload": [*scores.columns.get("workload", ()), name]}
            message = (
                f"Averaged the rows of a build that differ in {quote(name)}. If they are not "
                f"repeated runs, pass {as_flags(workload)}."
            )
            return [Caveat("rows-averaged", message)]
    return []
