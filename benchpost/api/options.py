"""Keywords that several public functions share."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from benchpost.errors import check_choice
from benchpost.readers import Data
from benchpost.scores.pair import Pair, pair_methods
from benchpost.scores.read import ReadOptions, read
from benchpost.scores.scores import Scores

Results: TypeAlias = Data | Scores | None


class PairOptions(ReadOptions, total=False):
    baseline: str | None
    candidate: str | None
    scale: str | None
    run_noise: float | str | None


class SamplerOptions(PairOptions, total=False):
    seed: int
    draws: int
    tune: int
    chains: int
    target_accept: float
    progress: bool


def check_keywords(options: Mapping[str, Any], allowed: type) -> None:
    for name in options:
        check_choice("argument", name, list(allowed.__annotations__))


def subset(options: Mapping[str, Any], names: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names and value is not None}


def read_scores(data: Results, options: Mapping[str, Any]) -> Scores:
    named = [str(name) for name in subset(options, ("baseline", "candidate")).values()]
    return read(data, named, **subset(options, ReadOptions.__annotations__))


def read_pair(data: Results, options: Mapping[str, Any]) -> Pair:
    scores = read_scores(data, options)
    return pair_methods(scores, *map(options.get, ("baseline", "candidate", "scale")))
