"""Past builds, as one score for each build and series."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, Mask, group_means, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, quote
from benchpost.caveats import Caveat
from benchpost.measuring.pair import check_positive, failed_rows, natural_scale
from benchpost.measuring.setups import (
    codes_of,
    last_seen,
    pooled,
    series_labels,
    setups,
    with_versions_filled,
)
from benchpost.measuring.sides import with_sides
from benchpost.reading.builds.read import Builds
from benchpost.reading.builds.recorded import ITEM_COUNT, RUN_COUNT, accepted_builds
from benchpost.reading.readings import Reading, as_flags
from benchpost.reading.scores import Scores, caveats_of, places, source_name, with_reading


@dataclass(frozen=True, eq=False)
class History:
    """`values` has the shape (sides, builds, series), oldest build first, and NaN for no score.

    They are on the gap's scale, so logarithms for a log-ratio, and a build's repeated runs are
    averaged. With two sides, each build measured a baseline and then a candidate. `labels` has a
    row for each series: its `workload`, and its `hardware` if there are several machines or
    environments. `series` has the same rows, with the `workload`, `hardware`, `environment` and
    `version` as the source names them, the last build that `listed` it, failed or not, and its
    usual numbers of `items` and `runs`. `commits` and `dates` have an entry for each build, or are
    None. `sides` names the sides. `runs` is the typical number of runs behind one value, if it is
    known. Unless the builds are `ordered`, their order is only that of a table's rows. `scores` are
    the rows as they were read. `accepted` names the builds whose change of this metric was meant.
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
    runs: float | None = None
    ordered: bool = True
    series: pd.DataFrame = field(default_factory=pd.DataFrame)
    accepted: tuple[str, ...] = ()

    @property
    def revisions(self) -> list[str]:
        """Each build's commit, or its own name where it has none."""
        stamps = zip(self.commits or self.builds, self.builds, strict=True)
        return [commit or build for commit, build in stamps]


def build_history(
    builds: Builds,
    baseline: str | None = None,
    candidate: str | None = None,
    gap_scale: str | None = None,
) -> History:
    scores, caveats = builds.scores, list[Caveat]()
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
    labels = with_versions_filled(setups(scores), build)
    for role in pooled(labels, build, side, caveats):
        del labels[role]
    series, member = group_rows([codes_of(one) for one in labels.values()], len(frame))
    names = list(frame["build"].cat.categories)
    shape = len(sides), len(names), len(member)
    slot = np.ravel_multi_index((side, build, series), shape)
    del series, build, side
    caveats += _mixed_rows(scores, slot)
    means = run_means(frame, slot, values, int(np.prod(shape))).reshape(shape)
    table = pd.DataFrame({role: one[member] for role, one in labels.items()}, range(len(member)))
    table = table.astype(object).fillna("")
    shown = series_labels(table, measured(means), names, caveats)
    listed = np.zeros(means.size, dtype=bool)
    listed[slot] = True
    table["listed"] = last_seen(listed.reshape(shape)[-1])
    seen, size = ~np.isnan(values), means.size
    items = _counts(scores, "item", slot, seen, size) if "item" in frame else np.zeros(size)
    table["items"] = _usual(_stated(scores, ITEM_COUNT, slot, items), shape)
    runs = _counts(scores, "process", slot, seen, size)
    table["runs"] = _usual(_stated(scores, RUN_COUNT, slot, runs), shape)
    return History(
        scores,
        better,
        gap_scale,
        names,
        _of_builds(stamps, "commit"),
        _of_builds(stamps, "date"),
        shown,
        means,
        (*caveats_of(scores), *caveats),
        sides,
        None if builds.averaged else _typical_runs(frame, slot, ~np.isnan(values)),
        builds.ordered,
        table,
        accepted_builds(scores),
    )


def newest_first(history: History) -> History:
    commits, dates = (one and one[::-1] for one in (history.commits, history.dates))
    builds, values = history.builds[::-1], history.values[:, ::-1]
    return replace(history, builds=builds, commits=commits, dates=dates, values=values)


def measured(values: Floats) -> Mask:
    """Tell where either side has a score: (builds, series)."""
    return np.asarray(np.isfinite(values).any(axis=0))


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
    if not seen.all():
        slot, values = slot[seen], values[seen]
    if role := next((role for role in ("item", "process") if role in frame), None):
        run, member = group_rows([slot, _codes(frame, role)[seen]], len(slot))
        slot, values = slot[member], group_means(run, values, len(member))
    return group_means(slot, values, count)


def _codes(frame: pd.DataFrame, role: str) -> Ints:
    return frame[role].cat.codes.to_numpy().astype(np.int64)


def _of_builds(frame: pd.DataFrame, name: str) -> list[str | None] | None:
    if name not in frame or frame[name].isna().all():
        return None
    build, labels = frame["build"].array, frame[name].array
    codes = np.full(len(build.categories), -1, labels.codes.dtype)
    codes[build.codes] = labels.codes
    names = [*labels.categories, None]
    return [names[code] for code in codes.tolist()]


def _typical_runs(frame: pd.DataFrame, slot: Ints, seen: Mask) -> float:
    """A process is one run however many iterations it has, and so is one pass over the items."""
    if "process" in frame:
        member = group_rows([slot[seen], _codes(frame, "process")[seen]], int(seen.sum()))[1]
        slot = slot[seen][member]
    elif "item" in frame:
        slot = group_rows([slot[seen], _codes(frame, "item")[seen]], int(seen.sum()))[0]
    else:
        slot = slot[seen]
    tally = np.bincount(np.bincount(slot))[1:].cumsum()
    return float(1 + np.searchsorted(tally, tally[-1] / 2))


def _counts(scores: Scores, role: str, slot: Ints, seen: Mask, size: int) -> Floats:
    """Count each slot's labels of a role, or else its rows."""
    slot = slot[seen]
    if role in scores.frame:
        slot = slot[group_rows([slot, _codes(scores.frame, role)[seen]], len(slot))[1]]
    return np.bincount(slot, minlength=size).astype(float)


def _stated(scores: Scores, column: str, slot: Ints, counted: Floats) -> Floats:
    if column not in scores._others:
        return counted
    stated = pd.to_numeric(scores._others[column].to_numpy(), errors="coerce")
    return np.fmax(group_means(slot, stated.astype(float), len(counted)), counted)


def _usual(counts: Floats, shape: tuple[int, ...]) -> Floats:
    """Return each series' count in its latest builds, or NaN."""
    latest = pd.DataFrame(counts.reshape(shape)[-1, -5:])
    return latest.where(latest > 0).median().to_numpy()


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
