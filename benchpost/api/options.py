"""Keywords that several public functions share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from benchpost.engines.sampler import Sampler
from benchpost.errors import listing
from benchpost.options import KINDS, flag, unused
from benchpost.reading.formats import Data
from benchpost.reading.formats.table import Held
from benchpost.reading.read import ReadOptions, read
from benchpost.reading.scores import Scores
from benchpost.reading.told import Told

Results: TypeAlias = Data | Scores | None


def subset(options: Mapping[str, Any], names: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names and value is not None}


def given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords that the caller gave, from a function's `locals()` on entry."""
    return subset({**arguments, **arguments.get("options", {})}, KINDS.keys() - {"data"})


def read_scores(
    data: Results,
    options: Mapping[str, Any],
    other_metrics: Sequence[str] = (),
    *,
    reserved: Sequence[str] = (),
    ingredients: Sequence[str] = (),
    held: Held | None = None,
) -> Scores:
    methods = list(subset(options, ("baseline", "candidate")).values())
    keywords = subset(options, ReadOptions.__annotations__)
    return read(data, Told(keywords, methods, reserved, other_metrics, ingredients), held)


def with_idle_sampler(scores: Scores, options: Mapping[str, Any]) -> Scores:
    idle = [
        name
        for name in ("chains", "draws", "target_accept", "tune")
        if options.get(name) not in (None, getattr(Sampler, name))
    ]
    if options.get("engine") != "analytic" or not idle:
        return scores
    caveat = unused(listing(map(flag, idle)), "the analytic engine does not sample")
    return replace(scores, _caveats=(*scores._caveats, caveat))
