"""Turn whatever the user passed as data into tables, each with the labels that it was given."""

import glob
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from benchpost.caveats import Caveat
from benchpost.errors import InputError, check_choice, listing
from benchpost.readers.formats import read_file
from benchpost.readers.table import MAX_ROWS, Request, Table
from benchpost.readers.tables import read_object

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Data: TypeAlias = Source | Sequence[Source] | Mapping[Any, Source | Sequence[Source]]

EXAMPLES = ("sorting", "retrieval")
MAX_FILES = 20_000
_ENDINGS = set("csv tsv txt json jsonl ndjson gz xlsx parquet eval out run trec".split())


@dataclass(frozen=True)
class Input:
    """A table, with the `method` and `hardware` that the user gave it.

    `group` names what it came with: its argument, or if there was only one, its own file or folder.
    """

    table: Table
    group: str
    method: str | None = None
    hardware: str | None = None


def example_path(name: str) -> Path:
    check_choice("example", name, EXAMPLES)
    return Path(__file__).parent.parent / "examples" / f"{name}.csv"


def read_inputs(data: Data, request: Request, caveats: list[Caveat]) -> list[Input]:
    arguments = _arguments(data)
    inputs: list[Input] = []
    rows, passed_over = 0, []
    for number, (label, source) in enumerate(arguments, start=1):
        if isinstance(source, str | os.PathLike):
            paths, others = _expand(source)
            passed_over += others
            alone = not arguments[1:] and not label
            found = (
                (read_file(path, request), _top_level(path, paths) if alone else os.fspath(source))
                for path in paths
            )
        else:
            name = f"data frame {number}" if arguments[1:] else "data frame"
            found = (one for one in [(read_object(source, name, request), name)])
        for table, group in found:
            inputs.append(Input(table, group, *(part or None for part in label.split("@", 1))))
            if (rows := rows + len(table.frame)) > MAX_ROWS:
                raise InputError(
                    f"{table.source}: more than {MAX_ROWS:,} rows. Average the replicates of each "
                    "cell first, and give the standard error in an `se` column."
                )
    if passed_over:
        message = f"Passed over {listing(passed_over, 3)}. Name such files to have them read."
        caveats.append(Caveat("files-passed-over", message))
    return inputs


def _arguments(data: Data) -> list[tuple[str, Any]]:
    """Return each source with its label, `METHOD` or `METHOD@HARDWARE`, which may be empty."""
    if isinstance(data, Mapping) and all(map(_are_sources, data.values())):
        found = [(str(key), one) for key, value in data.items() for one in _as_list(value)]
    else:
        found = [_split_label(one) for one in (_as_list(data) if _are_sources(data) else [data])]
    if not found:
        raise InputError("No data given. Pass a file of results or a data frame.")
    return found


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _are_sources(value: Any) -> bool:
    """Tell paths and frames from the columns or records of a table."""
    return all(
        isinstance(one, str | os.PathLike) or hasattr(one, "columns") for one in _as_list(value)
    )


def _split_label(source: Any) -> tuple[str, Any]:
    if isinstance(source, str) and not os.path.lexists(source) and not glob.glob(source):
        label, equals, path = source.partition("=")
        if equals and path:
            return label, os.path.expanduser(path)
    return "", source


def _expand(source: str | os.PathLike[str]) -> tuple[list[Path], list[Path]]:
    """Return the files that a path, folder or pattern stands for, and those passed over."""
    name = os.fspath(source)
    matches = [name] if os.path.lexists(name) else sorted(glob.glob(name, recursive=True)) or [name]
    paths: list[Path] = []
    others: list[Path] = []
    for match in map(Path, matches):
        if not match.is_dir():
            paths.append(match)
        for folder, folders, names in os.walk(match):
            folders[:] = sorted(one for one in folders if not one.startswith("."))
            for one in sorted(one for one in names if not one.startswith((".", "~$"))):
                (paths if one.rpartition(".")[2].lower() in _ENDINGS else others).append(
                    Path(folder, one)
                )
            if len(paths) + len(others) > MAX_FILES:
                break
    if len(paths) + len(others) > MAX_FILES:
        raise InputError(f"{name} holds over {MAX_FILES:,} files. Choose some with a pattern.")
    if not paths:
        raise InputError(f"{name} holds no file of results. Name the files themselves.")
    return list(dict.fromkeys(paths)), others


def _top_level(path: Path, paths: list[Path]) -> str:
    """Return the first file or folder on the way to `path` that not all of `paths` share."""
    levels = zip(paths[0].parts, paths[-1].parts, path.parts, strict=False)
    common = next((at for at, names in enumerate(levels) if len(set(names)) > 1), len(path.parts))
    return str(Path(*path.parts[: common + 1]))
