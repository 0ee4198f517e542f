"""Tell the files that lie beside a tool's results, such as its settings and logs, from results."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from benchpost.basics.errors import InputError
from benchpost.reading.formats.registry import opened
from benchpost.reading.formats.timing.asv import INDEX, MACHINE, is_description

_TABLES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet"}
_DESCRIBES = re.compile(r"(?i)(?<![a-z])(meta|conf|env|machine|summary|manifest|settings|sys)")


def is_asv_side_file(path: Path) -> bool:
    """These are known for sure, even where a shell's pattern names them. A reader finds its own."""
    if path.name not in (INDEX, MACHINE) or not os.path.isfile(path):
        return path.name == "asv.conf.json"
    return is_description(opened(path))


def is_side_file(path: Path, results: Collection[Path]) -> bool:
    """Judge a file that is in no tool's format. One that may be a broken result is not aside."""
    ending = _ending(path)
    if ending in _TABLES:
        exported = any(_stem(path) == _stem(one) for one in results)
        return exported or bool(_DESCRIBES.search(path.stem))
    alike = [one for one in results if _ending(one) == ending]
    if not alike:
        return True
    if any(_unnumbered(one) == _unnumbered(path) for one in alike):
        return False
    with suppress(InputError):
        file = opened(path)
        # What a crash leaves is empty, or is no whole JSON.
        return bool(file.documents if ending.startswith(".json") else file.start.strip())
    return bool(_DESCRIBES.search(path.stem))


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _unnumbered(path: Path) -> str:
    return re.sub(r"\d+", "", _stem(path))
