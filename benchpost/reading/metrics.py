"""Read several metrics from the same data, each under settings of its own."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from benchpost.caveats import Caveat
from benchpost.files import toml
from benchpost.options.checks import check, unused
from benchpost.reading.scores import Scores

Settings = dict[str, Any]
Reader = Callable[[Settings, Sequence[str]], Scores]
"""Takes settings, and metrics to pass over."""
Found = list[tuple[Scores, Settings]]


def own_settings(metrics: Mapping[str, Settings], keys: Collection[str]) -> dict[str, Settings]:
    own = {}
    for name, table in metrics.items():
        with toml.at(f"metrics.{name}"):
            own[name] = check(table, keys, "key")
    return own


def metric_names(common: Settings, own: Mapping[str, Settings]) -> list[str]:
    return list(dict.fromkeys(common.get("metric") or own))


def read_named(
    read: Reader, common: Settings, own: Mapping[str, Settings]
) -> tuple[Found, list[Caveat]]:
    """Return each named metric's scores and settings, and caveats for settings left unused."""

    def one(name: str) -> tuple[Scores, Settings]:
        settings = common | own.get(name, {}) | {"metric": [name]}
        return read(settings, ()), settings

    names = metric_names(common, own)
    found = [one(name) for name in names]
    # Reading the tables that are not asked for refuses a misspelt one.
    return found, [
        unused(f"The table for the metric {name}", "the list of metrics leaves it out")
        for name in own
        if name not in names and one(name)
    ]


def with_caveats(found: Found, caveats: Sequence[Caveat]) -> Found:
    scores, settings = found[0]
    return [(replace(scores, _caveats=(*scores._caveats, *caveats)), settings), *found[1:]]
