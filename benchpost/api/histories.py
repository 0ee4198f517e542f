"""Read a history of builds, and add to one."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from benchpost.api.options import not_normalised, subset
from benchpost.errors import InputError
from benchpost.measuring.history import History, build_history
from benchpost.measuring.pair import Pair
from benchpost.questions.gate.past import in_units_of, with_level
from benchpost.questions.history.limits import FEWEST_BUILDS
from benchpost.reading.builds.read import read_builds
from benchpost.reading.formats import Data
from benchpost.reading.read import ReadOptions, with_direction
from benchpost.reading.scores import Scores
from benchpost.reading.told import Told
from benchpost.store.history import record


def read_history(data: Data | None, options: Mapping[str, Any]) -> History:
    """`options` are checked: those of `read`, and `baseline`, `candidate`, `scale` and `build`."""
    if data is None or isinstance(data, Scores):
        raise InputError("A history is read from its own source.\nGive a path or a data frame.")
    if "normalise" in options:
        raise not_normalised("A history")
    methods = list(subset(options, ("baseline", "candidate")).values())
    told = Told(subset(options, ReadOptions.__annotations__), methods)
    scores = read_builds(data, told, options.get("build"))
    return build_history(scores, *map(options.get, ("baseline", "candidate", "scale")))


def with_history(scores: Scores, settings: Mapping[str, Any]) -> tuple[Scores, dict[str, Any]]:
    """Return a gate's scores, with a baseline if they had none, and its settings with the past."""
    past, alone = _past(scores, settings), len(scores.methods) < 2 and "score" in scores.frame
    found = {**settings, "history": past, "alone": alone, "told": set(settings)}
    if past is not None:
        found |= {"history": in_units_of(past, scores), "scale": past.gap_scale}
        scores = scores if scores.better else with_direction(scores, past.better)
        if len(past.builds) >= FEWEST_BUILDS and "item" not in scores.frame:
            # One score a workload needs no other measure of its noise, whatever the metric.
            found.setdefault("run_noise", None if scores._metric.is_multiplicative else "2%")
    if alone:
        scores = with_level(scores, found["history"])
        found |= dict(zip(("baseline", "candidate"), scores.methods, strict=True))
    return scores, found


def _past(scores: Scores, settings: Mapping[str, Any]) -> History | None:
    """Return None for a history that has only just been started."""
    source = settings["history"]
    if isinstance(source, pd.DataFrame) and source.empty:
        return None
    if isinstance(source, str | os.PathLike):
        path, record = Path(source), settings.get("record")
        starting = record and not path.exists() and path.resolve() == Path(record).resolve()
        if starting or (path.is_file() and not path.stat().st_size):
            return None
    own = subset(settings, ("better", "scale", "missing"))
    own.setdefault("better", scores.better)
    metric = {"metric": [scores._metric.name]}
    # The flags describe the build's own files. A history may be laid out alike, or be our own.
    faults = []
    alike = subset(settings, settings.keys() - {"example", "build"})
    for options in (alike | metric, alike, own | metric, own):
        try:
            return read_history(source, subset(options, options))
        except InputError as error:
            faults.append(error)
    raise faults[1]


def record_build(read: Sequence[Scores], gated: Sequence[tuple[Pair, Mapping[str, Any]]]) -> None:
    """Record a build if its settings ask for it. Each metric was `read`, and then `gated`."""
    settings = gated[0][1]
    if "record" in settings:
        # A baseline that came from the history was not measured.
        sides = [
            with_direction(scores, pair.better) if own.get("alone") else pair
            for scores, (pair, own) in zip(read, gated, strict=True)
        ]
        scale = settings.get("scale") if not gated[1:] else None
        record(Path(settings["record"]), sides, settings.get("build_name"), scale)
    elif "build_name" in settings:
        raise InputError(
            "--build-name names a recorded build.\nAdd --record FILE, or leave it out."
        )
