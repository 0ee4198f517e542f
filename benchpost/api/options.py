"""Keywords that several public functions share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing
from benchpost.engines.sampler import Sampler
from benchpost.measuring.normalising import normalised
from benchpost.options.checks import KINDS, flag, unused
from benchpost.reading.formats import Data
from benchpost.reading.formats.table import Held
from benchpost.reading.read import ReadOptions, read
from benchpost.reading.scores import Scores
from benchpost.reading.shared_flags import check_heeded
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
    many: bool = False,
) -> Scores:
    methods = list(subset(options, ("baseline", "candidate")).values())
    keywords = subset(options, ReadOptions.__annotations__.keys() - {"normalise"})
    slices = options.get("slice", ())
    told = Told(keywords, methods, reserved, other_metrics, ingredients, many=many, slices=slices)
    scores = read(data, replace(told, shared=bool(options.keys() & {"history", "record"})), held)
    if "history" not in options:
        check_heeded(scores._idle, None)
    if options.get("normalise") is not None:
        scores = normalised(scores, subset(options, options), {} if held is None else held)
    if "human" in scores.frame and options.keys() & {"history", "record"}:
        raise InputError("A history holds no labels by people.\nLeave out --human, or the history.")
    if scores._metric.normalised and options.keys() & {"history", "record"}:
        raise not_normalised("A history")
    return scores


def not_normalised(what: str) -> InputError:
    return InputError(
        f"{what} keeps each workload's scores as they were measured, and cannot normalise them."
        "\nLeave out --normalise. To treat unlike workloads alike, give the margin as a share, "
        "such as 5%."
    )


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
