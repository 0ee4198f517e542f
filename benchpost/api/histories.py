"""Read a history of builds."""

from collections.abc import Mapping
from typing import Any

from benchpost.api.options import subset
from benchpost.errors import InputError
from benchpost.measuring.history import History, build_history
from benchpost.reading.builds.read import read_builds
from benchpost.reading.formats import Data
from benchpost.reading.read import ReadOptions
from benchpost.reading.scores import Scores
from benchpost.reading.told import Told


def read_history(data: Data | None, options: Mapping[str, Any]) -> History:
    """`options` are checked: those of `read`, and `baseline`, `candidate`, `scale` and `build`."""
    if data is None or isinstance(data, Scores):
        raise InputError("A history is read from its own source.\nGive a path or a data frame.")
    methods = list(subset(options, ("baseline", "candidate")).values())
    told = Told(subset(options, ReadOptions.__annotations__), methods)
    scores = read_builds(data, told, options.get("build"))
    return build_history(scores, *map(options.get, ("baseline", "candidate", "scale")))
