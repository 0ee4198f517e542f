"""What a tool's file says was set, as columns that can be compared between files."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from benchpost.reading.formats.evaluation.common import Evaluation, Settings, Tables

DEFAULT = "default"
_LONGEST = 48
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_COMMIT = re.compile(r"[0-9a-f]{7,40}")


def text_of(value: Any) -> str:
    """Return a short text that is equal for equal settings. An empty one is the default."""
    if (value := _plain(value)) is None:
        return DEFAULT
    bare = isinstance(value, str) and value.isprintable() and value == value.strip()
    text = value if bare else json.dumps(value, sort_keys=True)
    digest = zlib.crc32(ascii(text).encode())
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 13]}... #{digest:08x}"


def _plain(value: Any) -> Any:
    """Remove what differs between two records of one setting."""
    if isinstance(value, Mapping):
        found = {key: _plain(one) for key, one in value.items()}
        return {key: one for key, one in found.items() if one is not None} or None
    if isinstance(value, list):
        return [_plain(one) for one in value] or None
    if isinstance(value, str):
        return _ADDRESS.sub("", value) or None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def only(options: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def prefixed(
    prefix: str, options: Mapping[str, Any], without: Iterable[str] = ()
) -> dict[str, Any]:
    """Name options whose keys the user chose, so that none is taken for a standard column."""
    return {f"{prefix}.{key}": one for key, one in options.items() if key not in without}


def as_text(settings: Mapping[str, Any]) -> Settings:
    """Return what `Evaluation.settings` holds. None is not recorded, and a mapping is a family."""
    return {
        name: (
            {key: text for key, one in value.items() if (text := text_of(one)) != DEFAULT}
            if isinstance(value, Mapping)
            else {name: text_of(value)}
        )
        for name, value in settings.items()
        if value is not None
    }


def with_setting_columns(tables: Tables) -> Tables:
    """Give each setting that any file sets a column. Where its family is recorded, it is known."""
    families: dict[tuple[Any, str], dict[str, None]] = defaultdict(dict)
    for table in tables.values():
        for settings in table.settings.values():
            for family, values in settings.items():
                families[table.tool, family] |= dict.fromkeys(values)
    one_model = len({table.model for table in tables.values()}) == 1

    def with_columns(table: Evaluation) -> Evaluation:
        columns: dict[str, dict[str, str]] = defaultdict(dict)
        for task, settings in table.settings.items():
            for family, values in settings.items():
                for name in families[table.tool, family]:
                    value = values.get(name, DEFAULT)
                    # Two models never share a commit.
                    if one_model or name != "revision" or not _COMMIT.fullmatch(value):
                        columns[name][task] = value
        if not columns:
            return table
        tasks = table.frame["workload"].astype("category")
        found = {name: tasks.map(values).astype(object) for name, values in columns.items()}
        return replace(table, frame=table.frame.assign(**found))

    return {at: with_columns(table) for at, table in tables.items()}
