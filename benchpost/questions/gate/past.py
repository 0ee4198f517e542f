"""Line a history up with the build on trial."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.arrays import Floats, group_rows
from benchpost.caveats import Caveat
from benchpost.errors import InputError, listing
from benchpost.measuring.history import History
from benchpost.questions.gate.matching import label_names
from benchpost.reading.scores import Scores, source_name
from benchpost.reading.words.metric import Metric, unit_in_name, unit_size
from benchpost.reading.words.values import to_labels

LEVEL = "history"
_RECENT = 5


def in_units_of(history: History, scores: Scores) -> History:
    theirs, ours = history.scores._metric, scores._metric
    kinds = {theirs.quantity, ours.quantity} - {None}
    if len(kinds) > 1 or ours.better not in (None, history.better):
        raise InputError(
            f"{source_name(history.scores)} is a history of {theirs.label}, and "
            f"{source_name(scores)} has {ours.label}.\nChoose the same one with --metric."
        )
    (kind, size), (other, unit) = _unit(theirs), _unit(ours)
    factor = size / unit if kind == other else 1.0
    log = history.gap_scale == "log-ratio"
    return replace(
        history, values=history.values + np.log(factor) if log else history.values * factor
    )


def _unit(metric: Metric) -> tuple[str | None, float]:
    unit = metric.unit or unit_in_name(metric.name)
    return unit_size(unit) if unit else (None, 1.0)


def series_of(history: History, cells: pd.DataFrame) -> Floats:
    """Return the past of each of `cells`, NaN where it has none: (sides, builds, cells)."""
    roles = [role for role in history.labels if role in cells]
    if not len(history.builds) or history.labels[roles].duplicated().any():
        return np.full((*history.values.shape[:2], len(cells)), np.nan)
    known, asked = (
        pd.Index(map(tuple, one[roles].to_numpy()), tupleize_cols=False)
        for one in (history.labels, cells)
    )
    at = known.get_indexer(asked)
    if "workload" in cells and "workload" not in roles and cells["workload"].nunique() > 1:
        at[:] = -1
    return np.where(at >= 0, history.values[..., at], np.nan)


def with_level(scores: Scores, history: History | None) -> Scores:
    """Give a build that has no baseline one, from the history's last builds.

    Where there are none it stands for itself, so that a first build passes.
    """
    frame = scores.frame.drop(columns=["item", "se"], errors="ignore")
    roles = [role for role in ("workload", "hardware") if role in frame]
    cell, member = group_rows([frame[role].cat.codes.to_numpy() for role in roles], len(frame))
    cells, caveats = frame.iloc[member], []
    level = frame["score"].groupby(cell).mean().to_numpy()
    if history is not None:
        past = pd.DataFrame(series_of(history, cells)[-1])
        recent = past.where(past.notna()[::-1].cumsum() <= _RECENT).median().to_numpy()
        if np.isnan(recent).all():
            raise InputError(
                f"{source_name(scores)} and {source_name(history.scores)} have no workload in "
                "common.\nCheck that their names are spelt alike, or give the baseline's file too."
            )
        recent = np.exp(recent) if history.gap_scale == "log-ratio" else recent
        level, caveats = np.where(np.isnan(recent), level, recent), _gone(history, cells)
    name = next((name for name in scores.methods if name != LEVEL), "new")
    both = pd.concat([cells.assign(score=level), frame])
    both["method"] = to_labels(pd.Series([LEVEL] * len(cells) + [name] * len(frame)))
    others, reread = pd.concat([scores._others.iloc[member], scores._others]), scores._reread
    calm = tuple(
        replace(one, claim=one.message, rivals=()) if one.subject == "item" else one
        for one in scores._readings
    )
    return replace(
        scores,
        frame=both,
        _others=others,
        _caveats=(*scores._caveats, *caveats),
        _readings=calm,
        _reread=None if reread is None else lambda more: with_level(reread(more), history),
    )


def _gone(history: History, cells: pd.DataFrame) -> list[Caveat]:
    if "workload" not in history.labels or "workload" not in cells:
        return []
    last = history.labels[np.isfinite(history.values[-1, -1])]
    if (gone := last[~last["workload"].isin(cells["workload"])]).empty:
        return []
    message = (
        f"The last build had workloads that this one lacks: {listing(label_names(gone), 3)}. If "
        "they crashed, this gate has not seen it."
    )
    return [Caveat("workloads-gone", message)]
