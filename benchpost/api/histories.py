"""Read a history of builds, and add to one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchpost.api.options import not_normalised, subset
from benchpost.basics.errors import InputError
from benchpost.files.kinds import HISTORY
from benchpost.files.storage import note_kept
from benchpost.measuring.history import History, build_history, newest_first
from benchpost.measuring.pair import Pair
from benchpost.measuring.series import gated_commit, line_up
from benchpost.questions.gate.guesses import check_order
from benchpost.questions.gate.past import Past, with_level
from benchpost.questions.history.expected import FEWEST_BUILDS
from benchpost.reading.builds.alike import Unrecorded
from benchpost.reading.builds.read import read_builds
from benchpost.reading.formats import Data
from benchpost.reading.formats.sources import is_path
from benchpost.reading.metrics import Found
from benchpost.reading.read import ReadOptions, with_direction
from benchpost.reading.scores import Scores
from benchpost.reading.shared_flags import check_heeded
from benchpost.reading.told import Told
from benchpost.reading.words.values import to_labels
from benchpost.store.history import record


def read_history(
    data: Data | None, options: Mapping[str, Any], like: Scores | None = None
) -> History:
    """`options` are checked: those of `read`, and `baseline`, `candidate`, `scale` and `build`.

    `like` is the gated build, which was read under the same options.
    """
    if data is None or isinstance(data, Scores):
        raise InputError("A history is read from its own source.\nGive a path or a data frame.")
    if "normalise" in options:
        raise not_normalised("A history")
    methods = list(subset(options, ("baseline", "candidate")).values())
    told = Told(subset(options, ReadOptions.__annotations__), methods)
    builds = read_builds(data, told, options.get("build"), like)
    return build_history(builds, *map(options.get, ("baseline", "candidate", "scale")))


def with_history(scores: Scores, settings: Mapping[str, Any]) -> tuple[Scores, dict[str, Any]]:
    """Return a gate's scores, with a baseline if they had none, and its settings with the past."""
    history = _past(scores, settings)
    found = _against(history, scores, settings)
    if history and not history.ordered:
        check_order(history, found, _against(newest_first(history), scores, settings))
    return found


def _against(
    history: History | None, scores: Scores, settings: Mapping[str, Any]
) -> tuple[Scores, dict[str, Any]]:
    found, lined = {**settings, "told": set(settings)}, None
    if history is not None:
        sides = settings.get("baseline"), settings.get("candidate")
        lined = line_up(history, scores, gated_commit(scores, *sides), *sides)
        found["scale"] = history.gap_scale
        found |= {"accept": True} if lined.accepted else {}
        found["removed"] = [n for n in settings.get("removed", ()) if n not in lined.edited]
        scores = scores if scores.better else with_direction(scores, history.better)
        if len(history.builds) >= FEWEST_BUILDS and "item" not in scores.frame:
            # One score a workload needs no other measure of its noise, whatever the metric.
            found.setdefault("run_noise", None if scores._metric.is_multiplicative else "2%")
    found["history"] = past = Past.of(lined, scores, settings)
    if past.alone:
        scores = with_level(scores, past)
        found |= dict(zip(("baseline", "candidate"), scores.methods, strict=True))
    return scores, found


def _past(scores: Scores, settings: Mapping[str, Any]) -> History | None:
    """Return None for a history that has only just been started, or that this metric starts."""
    source, record = settings["history"], settings.get("record")
    empty, recording = isinstance(source, pd.DataFrame) and source.empty, False
    if isinstance(source, str | os.PathLike) and is_path(source):
        recording = bool(record) and os.path.realpath(source) == os.path.realpath(str(record))
        blank = os.path.isfile(source) and not os.path.getsize(source)
        empty = blank or (recording and not os.path.exists(source))
    if not empty:
        try:
            return read_history(source, subset(settings, settings.keys() - {"example"}), scores)
        except Unrecorded:
            if not recording:
                raise
    check_heeded(scores._idle, None)
    return None


def check_recording(settings: Mapping[str, Any]) -> None:
    if "record" in settings:
        note_kept(Path(settings["record"]), HISTORY)
    elif "build_name" in settings:
        raise InputError(
            "--build-name names a recorded build.\nAdd --record FILE, or leave it out."
        )
    elif settings.get("accept"):
        raise InputError(
            "--accept records that this build's changes were meant, and needs a place for that.\n"
            "Add --record FILE. If another tool keeps the history, pass --accept-build NAME to "
            "the gates that follow."
        )


def _one_side(scores: Scores, pair: Pair, settings: Mapping[str, Any]) -> Scores:
    """A workload whose absence counted as a failure is recorded as one, so that it stays owed."""
    scores, both = with_direction(scores, pair.better), pair.scores.frame
    if settings.get("unmatched") != "worst" or "workload" not in both:
        return scores
    gone = both[~both["workload"].isin(scores.frame["workload"].cat.categories)]
    first = np.r_[: len(scores), np.zeros(len(gone), int)]
    frame = scores.frame.iloc[first].copy()
    for role in (role for role in ("workload", "hardware") if role in frame):
        frame[role] = to_labels(pd.Series([*scores.frame[role], *gone[role]], dtype=object))
    frame["score"] = np.r_[scores.frame["score"], np.full(len(gone), np.nan)]
    return replace(scores, frame=frame, _others=scores._others.iloc[first])


def record_build(
    read: Found, gated: Sequence[tuple[Pair, Mapping[str, Any]]], passed: bool
) -> None:
    """Record a build if its settings ask for it. Each metric was `read`, and then `gated`."""
    if "record" not in (settings := gated[0][1]):
        return
    # A baseline that came from the history was not measured.
    sides = [
        _one_side(scores, pair, own) if "history" in own and own["history"].alone else pair
        for (scores, _), (pair, own) in zip(read, gated, strict=False)
    ]
    scale = settings.get("scale") if not read[1:] else None
    accept = passed and bool(settings.get("accept"))
    record(Path(settings["record"]), sides, settings.get("build_name"), scale, accept)
