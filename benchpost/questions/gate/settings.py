"""The settings of a gate and its audit, and the TOML file that holds them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchpost.basics.errors import Unchosen
from benchpost.files import toml
from benchpost.options.checks import check, unused
from benchpost.reading.metrics import (
    Found,
    Reader,
    Settings,
    metric_names,
    own_settings,
    read_named,
    with_caveats,
)
from benchpost.reading.read import ReadOptions
from benchpost.reading.roles.requests import FAILURE_SHARE
from benchpost.reading.scores import Scores

FORMAT = 1

_METRIC_KEYS = ["margin", "margins", "better", "scale", "bounds", "per", "unit", "run_noise"]
_METRIC_KEYS += ["normalise", "normalize"]
_KEYS = [
    *_METRIC_KEYS,
    *"baseline candidate interval unmatched inconclusive seed metrics history".split(),
    *"sequential record build_name slice removed accept_build".split(),
    *"threshold effect power measure candidates relevant noise signal_to_noise hypotheses".split(),
    *(name for name in ReadOptions.__annotations__ if name not in ("example", *_METRIC_KEYS)),
]


def gather(keywords: Mapping[str, Any]) -> tuple[Settings, dict[str, Settings]]:
    """Return the common settings, in which a keyword beats the file, and each metric's own."""
    settings: Settings = {}
    if config := keywords.get("config"):
        document = toml.parse(toml.read_text(Path(config)), str(config), FORMAT)
        with toml.at(str(config)):
            settings = _with_metrics(check(document, _KEYS, "key"))
    settings |= _with_metrics(dict(keywords))
    return settings, settings.pop("metrics", {})


def _with_metrics(settings: Settings) -> Settings:
    if "metrics" in settings:
        settings["metrics"] = own_settings(settings["metrics"], _METRIC_KEYS)
    return settings


def read_metrics(
    read: Reader, common: Settings, own: dict[str, Settings], with_default: bool = True
) -> Found:
    """Return each metric's scores and settings. A common margin also gates the data's own."""
    own = {name: table for name, table in own.items() if name != FAILURE_SHARE}
    if not (names := metric_names(common, own)):
        return [(read(common, ()), common)]
    # A metric that has a table is gated, whether or not it is listed.
    names = [*dict.fromkeys([*names, *own])] if with_default else names
    found, idle = read_named(read, common | {"metric": names}, own)
    if with_default and not common.get("metric") and "margin" in common:
        spare = all("margin" in table for table in own.values())
        if default := _default(read, common, [s._metric.name for s, _ in found] + names, spare):
            found.insert(0, (default, common))
        elif spare:
            idle.append(unused("The common margin", "each metric that is named has its own"))
    return with_caveats(found, idle)


def _default(read: Reader, common: Settings, named: list[str], spare: bool) -> Scores | None:
    """Return the data's own metric, or the only other one if the common margin is to `spare`."""
    for passed_over in [(), *[named] * spare]:
        with suppress(Unchosen):
            scores = read(common, passed_over)
            known = scores._metric.quantity or not passed_over
            if known and not {scores._metric.name, *scores.columns.get("score", ())} & set(named):
                return scores
    return None
