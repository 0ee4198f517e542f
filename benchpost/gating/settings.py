"""The settings of a gate and its audit, and the TOML file that holds them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchpost import tomlfiles
from benchpost.errors import InputError, check_choice
from benchpost.scores.read import ReadOptions

FORMAT = 1

_METRIC_KEYS = ["margin", "margins", "better", "scale", "bounds", "per", "unit", "run_noise"]
_KEYS = [
    *_METRIC_KEYS,
    *"baseline candidate interval unmatched inconclusive seed metrics".split(),
    *"threshold effect power measure candidates relevant noise signal_to_noise hypotheses".split(),
    *(name for name in ReadOptions.__annotations__ if name not in ("example", *_METRIC_KEYS)),
]
_CHOICES = {
    "per": ("workload", "overall"),
    "unmatched": ("drop", "worst"),
    "inconclusive": ("fail", "pass"),
}


def gather(config: Any, keywords: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the settings for each metric. A keyword beats the file, and a metric's table both."""
    given = {name: value for name, value in keywords.items() if value is not None}
    settings = ({} if config is None else _load(config)) | given
    metrics = _metrics(settings.pop("metrics", {}), "metrics")
    names = settings.pop("metric", None) or list(metrics) or [None]
    gathered = [
        settings | metrics.get(name, {}) | {"metric": name}
        for name in dict.fromkeys(names if isinstance(names, list | tuple) else [names])
    ]
    for one in gathered:
        _check_choices(one)
    return gathered


def _load(config: Any) -> dict[str, Any]:
    if not isinstance(config, str | os.PathLike):
        raise InputError(f"config must be the path of a TOML file, not {config!r}.")
    source = str(config)
    document = tomlfiles.parse(tomlfiles.read_text(Path(config)), source, FORMAT)
    tomlfiles.check_table(document, _KEYS, source)
    tomlfiles.check_table(document.get("hypotheses", {}), None, f"{source}, [hypotheses]")
    _metrics(document.get("metrics", {}), f"{source}, metrics")
    with tomlfiles.at(source):
        _check_choices(document)
    return document


def _metrics(tables: object, place: str) -> dict[Any, dict[str, Any]]:
    return {
        name: tomlfiles.check_table(table, _METRIC_KEYS, f"{place}.{name}")
        for name, table in tomlfiles.check_table(tables, None, place).items()
    }


def _check_choices(settings: Mapping[str, Any]) -> None:
    for name, choices in _CHOICES.items():
        if name in settings:
            check_choice(f"value of {name}", settings[name], choices)
