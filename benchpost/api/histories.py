"""Read a history of builds, and add to one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchpost.api.options import subset
from benchpost.errors import InputError
from benchpost.measuring.history import History, build_history
from benchpost.measuring.pair import Pair
from benchpost.reading.builds.read import read_builds
from benchpost.reading.formats import Data
from benchpost.reading.read import ReadOptions
from benchpost.reading.scores import Scores
from benchpost.reading.told import Told
from benchpost.store.history import record


def read_history(data: Data | None, options: Mapping[str, Any]) -> History:
    """`options` are checked: those of `read`, and `baseline`, `candidate`, `scale` and `build`."""
    if data is None or isinstance(data, Scores):
        raise InputError("A history is read from its own source.\nGive a path or a data frame.")
    methods = list(subset(options, ("baseline", "candidate")).values())
    told = Told(subset(options, ReadOptions.__annotations__), methods)
    scores = read_builds(data, told, options.get("build"))
    return build_history(scores, *map(options.get, ("baseline", "candidate", "scale")))


def record_build(metrics: Sequence[Pair | Scores], settings: Mapping[str, Any]) -> str | None:
    """Record a gated build if the settings ask for it, and return its name."""
    if "record" in settings:
        name, scale = settings.get("build_name"), settings.get("scale")
        return record(Path(settings["record"]), metrics, name, scale)
    if "build_name" in settings:
        raise InputError(
            "--build-name names a recorded build.\nAdd --record FILE, or leave it out."
        )
    return None
