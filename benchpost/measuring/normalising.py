"""Put unlike workloads on one scale. Each gets one divisor, for all its methods and machines."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.wording import count_of, listing, quote
from benchpost.caveats import Caveat
from benchpost.measuring.odd_values import doubts_in_own_units
from benchpost.measuring.pair import choose_methods, failed_rows, name_files
from benchpost.measuring.unlike import cell_means
from benchpost.reading.formats.table import Held
from benchpost.reading.read import with_direction
from benchpost.reading.readings import Reading, as_flags
from benchpost.reading.references import read_references
from benchpost.reading.repeats import resolution
from benchpost.reading.scores import Scores, select, source_name, with_reading
from benchpost.reading.words.metric import NORMALISED

# Means that agree this closely differ only by the order of their sums.
_TIED = 1e-12


def normalised(scores: Scores, options: Mapping[str, Any], held: Held) -> Scores:
    """`options` hold `normalise`, and may hold `baseline`, `candidate` and `run_noise`."""
    how = options["normalise"]
    way = how if isinstance(how, str) and how in ("range", "baseline") else "table"
    _check(scores, way)
    if way == "table":
        found = _by_table(scores, how, "run_noise" in options, held)
    elif way == "range":
        found = _by_range(scores)
    else:
        found = _by_baseline(scores, options.get("baseline"), options.get("candidate"))
    reread, measured = scores._reread, select(scores, ~failed_rows(scores, []))
    return replace(
        with_reading(found, Reading("normalise", way, "told")),
        _metric=replace(found._metric, unit=NORMALISED + way),
        _caveats=(*found._caveats, *doubts_in_own_units(measured)),
        _reread=reread and (lambda more: normalised(reread(more), options, held)),
    )


def _check(scores: Scores, way: str) -> None:
    source = source_name(scores)
    if scores._metric.normalised:
        raise InputError("These scores are already normalised.\nLeave out normalise.")
    if "workload" not in scores.frame:
        raise InputError(
            f"{source} names no workloads, so there is nothing to put on one scale.\nName their "
            "column with --workload, or leave out --normalise."
        )
    if way != "table" and ("gap" in scores.frame or len(scores.methods) < 2):
        raise InputError(
            f"{source}: --normalise {way} needs the scores of two or more methods.\nGive those, "
            "or pass --normalise FILE, with the columns workload, low and high."
        )


def _by_range(scores: Scores) -> Scores:
    measured, means = _measured(scores)
    sizes, methods = means.abs().max(axis=1), means.count(axis=1)
    ranges = means.max(axis=1) - means.min(axis=1)
    tied = ranges <= _TIED * sizes
    message = f"Divided each workload's scores by the range of {means.shape[1]} methods' means."
    if (named := tied & (methods > 1)).any():
        message += (
            f" The means are equal on {listing(means.index[named], 3)}, where the range of the "
            "single scores stands in."
        )
    caveats = [Caveat("normalised", message)]
    if (methods[methods > 1] == 2).mean() > 0.5:
        message = (
            "With two methods on a workload, its range is its gap. Every gap becomes 1 or -1, "
            "however small it was, so the result only counts wins. To keep the gaps' sizes, pass "
            "--normalise baseline or --normalise FILE."
        )
        caveats.append(Caveat("range-of-two", message))
    return _rescaled(scores, ranges.mask(tied, _own_spread(measured)), 0 * ranges, caveats)


def _own_spread(measured: Scores) -> pd.Series:
    """Return a divisor in each workload's own units, for where the means give none."""
    rows = measured.frame.groupby("workload", observed=True)
    spread, size = rows["score"].max() - rows["score"].min(), rows["score"].max().abs()
    spread = spread.where(spread > _TIED * size, rows["se"].max() if "se" in measured.frame else 0)
    return spread.where(spread > 0, size.where(size > 0, 1.0))


def _by_baseline(scores: Scores, baseline: str | None, candidate: str | None) -> Scores:
    scores = name_files(scores, baseline, candidate)
    if baseline is None and len(scores.methods) > 2:
        raise InputError(
            f"{source_name(scores)} has {len(scores.methods)} methods, and none is the baseline to "
            "normalise by.\nPass --normalise range, or in a comparison name one with --baseline."
        )
    baseline = baseline or choose_methods(scores, None, candidate)[0][0]
    check_choice("method", baseline, scores.methods, source_name(scores))
    measured, means = _measured(scores)
    level = means.reindex(columns=[baseline])[baseline]
    sizes = measured.frame["score"].abs().groupby(measured.frame["workload"], observed=True).max()
    if (zero := (level.abs() <= _TIED * sizes) & (sizes > 0)).any():
        names = list(means.index[zero])
        column, *more = scores.columns.get("workload", ("workload",))
        where = as_flags({"where": [f"{column}!={name}" for name in names]})
        raise InputError(
            f"{source_name(scores)}: the mean of {baseline} is 0 on {listing(map(quote, names))}, "
            "so nothing there is a share of it.\nPass --normalise range or --normalise FILE, or "
            f"leave that out with {'--where' if more or names[5:] else where}."
        )
    message = f"Took each gap as a share of the size of {baseline}'s mean on that workload."
    if (absent := level.isna()).any():
        message += (
            f" It has no score on {listing(means.index[absent], 3)}, where the largest of the "
            "other means stands in."
        )
    level = level.fillna(means.abs().max(axis=1))
    divisor = level.abs().where(level != 0, _own_spread(measured))
    # The baseline comes to 1 even where it is negative, so that 5% of it is 0.05 throughout.
    return _rescaled(scores, divisor, level - divisor, [Caveat("normalised", message)])


def _by_table(scores: Scores, source: Any, with_run_noise: bool, held: Held) -> Scores:
    workloads = list(scores.frame["workload"].unique())
    low, high = read_references(source, workloads, scores.columns.get("workload", ()), held)
    name = PurePath(source).name if isinstance(source, str | os.PathLike) else "a data frame"
    message = f"Took each gap as a share of the way from that workload's low to its high in {name}."
    if (turned := high < low).any():
        if scores.better == "lower" and not turned.all():
            raise InputError(
                f"In {name}, high is below low on only some workloads, but lower is taken to be "
                "better on all.\nMake high the better score on each, and pass --better higher."
            )
        scores = with_direction(scores, "higher")
        message += (
            f" High is below low on {count_of(int(turned.sum()), 'workload')}, so lower scores "
            "there count as higher."
        )
    # Noise that is a share of the score needs the score's own zero. No gap depends on the origin.
    keeps_zero = with_run_noise or scores._metric.is_multiplicative or "gap" in scores.frame
    divisor, origin = (pd.Series(one, workloads) for one in (high - low, low * (not keeps_zero)))
    return _rescaled(scores, divisor, origin, [Caveat("normalised", message)])


def _measured(scores: Scores) -> tuple[Scores, pd.DataFrame]:
    """Return the rows with a score, and their means by workload and method."""
    measured = select(scores, ~failed_rows(scores, []))
    means = cell_means(measured, measured.frame["score"].to_numpy())
    means = means.groupby(["workload", "method"], observed=True).mean()
    return measured, means.unstack("method")


def _rescaled(
    scores: Scores, divisor: pd.Series, origin: pd.Series, caveats: list[Caveat]
) -> Scores:
    """Return (score - origin) / divisor. Both are indexed by workload."""
    frame, labels = scores.frame, scores.frame["workload"].cat

    def by_row(values: pd.Series, otherwise: float) -> Floats:
        values = values.set_axis(values.index.astype(object)).reindex(labels.categories)
        return values.fillna(otherwise).to_numpy(dtype=float)[labels.codes]

    column, size = "gap" if "gap" in frame else "score", by_row(divisor, 1.0)
    values = frame[column].to_numpy()
    # A time of 0 marks a skipped run, and must go on doing so.
    skipped = (values == 0) & (scores._metric.quantity == "time")
    changed = {column: np.where(skipped, 0.0, (values - by_row(origin, 0.0)) / size)}
    changed |= {"se": frame["se"].to_numpy() / np.abs(size)} if "se" in frame else {}
    if np.isfinite(values).any():
        # Dividing hides how coarsely the scores were rounded.
        changed["rounded_to"] = resolution(values[np.isfinite(values)]) / np.abs(size)
    # A normalised score is not a share of a total. Its standard error already holds that size.
    frame = frame.assign(**changed).drop(columns="total", errors="ignore")
    columns = {role: names for role, names in scores.columns.items() if role != "total"}
    return replace(scores, frame=frame, columns=columns, _caveats=(*scores._caveats, *caveats))
