"""Turn whatever the user passed as data into tables, each with the labels that it was given."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any, TypeAlias

import pandas as pd

from benchpost.caveats import Caveat
from benchpost.errors import InputError, check_choice, listing, quote
from benchpost.reading.formats.evaluation import Evaluation, settle
from benchpost.reading.formats.registry import read_file
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.tables import read_object
from benchpost.reading.formats.tables.grid import check_size

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Data: TypeAlias = Source | Sequence[Source] | Mapping[Any, Source | Sequence[Source]]

EXAMPLES = ("sorting", "sorting-sizes", "retrieval")
MAX_FILES = 20_000
_ENDINGS = set("csv tsv txt json jsonl ndjson gz xlsx xls ods parquet eval out run trec".split())
_OWN_REPORT = re.compile(rb'{\s*"schema": \d+,\s*"report": "')


@dataclass(frozen=True)
class Input:
    """A table, with the `method` and `hardware` that the user gave it.

    `group` names what it came with: its argument, or if there was only one, its own file or folder.
    `ordered` says that the user chose the order of the groups, and not the alphabet.
    """

    table: Table
    group: str
    method: str | None = None
    hardware: str | None = None
    ordered: bool = True


def example_path(name: str) -> Path:
    check_choice("example", name, EXAMPLES)
    return Path(__file__).parents[2] / "examples" / f"{name}.csv"


def read_inputs(data: Data, request: Request, caveats: list[Caveat]) -> list[Input]:
    inputs: list[Input] = []
    rows = 0
    for one in _inputs(_arguments(data), request, caveats):
        inputs.append(one)
        check_size(one.table.source, rows := rows + len(one.table.frame), 1)
    tables = {at: one.table for at, one in enumerate(inputs) if isinstance(one.table, Evaluation)}
    kept = settle(tables, request.options, caveats)
    return [
        replace(one, table=kept.get(at, one.table))
        for at, one in enumerate(inputs)
        if at in kept or at not in tables
    ]


def _inputs(
    arguments: list[tuple[str, Any]], request: Request, caveats: list[Caveat]
) -> Iterator[Input]:
    seen: set[tuple[str, str]] = set()
    passed_over: list[Path] = []
    for number, (label, source) in enumerate(arguments, start=1):
        method, _, hardware = (part.strip() or None for part in label.partition("@"))
        if not isinstance(source, str | os.PathLike):
            name = f"data frame {number}" if arguments[1:] else "data frame"
            yield Input(read_object(source, name, request), name, method, hardware)
            continue
        paths, others = expand(source)
        passed_over += others
        alone = not arguments[1:] and not method
        for path, top in zip(paths, _top_levels(paths), strict=True):
            if (key := (label, os.path.realpath(path))) in seen:
                raise InputError(
                    f"{path} is given twice, so it would count twice.\nName each file once. To "
                    "compare a file with itself, label it: A=FILE B=FILE."
                )
            seen.add(key)
            table, group = read_file(path, request), top if alone else os.fspath(source)
            if isinstance(table, Evaluation):
                table = replace(table, label=label, argument=number)
                group = table.bundle if table.bundle and Path(group) == path else group
            yield Input(table, group, method, hardware, ordered=not alone)
    if passed_over:
        message = f"Passed over {listing(passed_over, 3)}. Name such files to have them read."
        caveats.append(Caveat("files-passed-over", message))


def _arguments(data: Data) -> list[tuple[str, Any]]:
    """Return each source with its label, `METHOD` or `METHOD@HARDWARE`, which may be empty."""
    # A dict of columns may hold nothing but text, too.
    columns = isinstance(data, Mapping) and {"method", "workload", "score"} & set(map(str, data))
    if isinstance(data, Mapping) and not columns and all(map(_are_sources, data.values())):
        if bare := [quote(key) for key, value in data.items() if not _as_list(value)]:
            raise InputError(f"No data given for {listing(bare)}. Check its list of files.")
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
    if not isinstance(source, str) or _matches(source):
        return "", source
    # A label or a path may hold a `=` of its own, as in `lr=0.1`.
    splits = [(source[:at], source[at + 1 :]) for at, mark in enumerate(source[:-1]) if mark == "="]
    return next((one for one in splits if _matches(one[1]) or one[1] == "-"), ("", source))


def _matches(name: str) -> list[str]:
    if "\0" in name:
        return []
    name = name if os.path.lexists(name) else os.path.expanduser(name)
    return [name] if os.path.lexists(name) else sorted(glob.glob(name, recursive=True))


def expand(source: str | os.PathLike[str]) -> tuple[list[Path], list[Path]]:
    """Return the files that a path, folder or pattern stands for, and those passed over."""
    name = os.fspath(source)
    if "\0" in name:
        raise InputError(f"{name!r} is not a path, since it holds a zero byte.")
    if not name:
        raise InputError("A path is empty. If it came from a variable, check that it is set.")
    paths: list[Path] = []
    others: list[Path] = []
    for match in map(Path, _matches(name) or [name]):
        if not match.is_dir():
            paths.append(match)
        for folder, folders, names in os.walk(match):
            folders[:] = sorted(one for one in folders if not one.startswith("."))
            for one in sorted(one for one in names if not one.startswith((".", "~$"))):
                path = Path(folder, one)
                (paths if _may_hold_results(path) else others).append(path)
            if len(paths) + len(others) > MAX_FILES:
                break
    if len(paths) + len(others) > MAX_FILES:
        raise InputError(f"{name} holds over {MAX_FILES:,} files. Choose some with a pattern.")
    if not paths:
        raise InputError(f"{name} holds no file of results. Name the files themselves.")
    # A link such as `latest.json` is not another run.
    by_target = {os.path.realpath(path): path for path in sorted(paths, key=Path.is_symlink)[::-1]}
    kept = set(by_target.values())
    return [path for path in dict.fromkeys(paths) if path in kept], others


def _may_hold_results(path: Path) -> bool:
    """A report that benchpost wrote into the folder is no input to the next run."""
    if path.suffix.lower() == ".json" and path.is_file():
        # Its reader says why a file cannot be opened.
        with suppress(OSError), path.open("rb") as file:
            return not _OWN_REPORT.match(file.read(64))
    return path.name.rpartition(".")[2].lower() in _ENDINGS


def _top_levels(paths: list[Path]) -> list[str]:
    """Return the first file or folder on the way to each path that not all of them share."""
    levels = zip(*(path.parts for path in paths), strict=False)
    common = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [str(Path(*path.parts[: common + 1])) for path in paths]


def group_labels(groups: list[str]) -> list[str]:
    """Name each group by the shortest part of its path that tells it from the others."""
    paths = [PurePath(os.path.abspath(group.removesuffix(".gz"))) for group in groups]
    endings = {path.suffix[1:].lower() for path in paths}
    bare = endings <= _ENDINGS or (len(endings) == 1 and min(endings).isalpha())
    stems = [(path.stem if bare else path.name).strip("*?_- ") for path in paths]
    levels = list(zip(*(path.parts[::-1] for path in paths), strict=False))
    choices = [stems, *levels[1:], *levels[:1]]
    if any(re.search(r"\d{4}-\d\d-\d\dT", stem) for stem in stems):
        choices = [*levels[1:], stems]
    for labels in choices:
        if len({label for label in labels if label.strip("*")}) == len(labels):
            return list(labels)
    return groups


def method_labels(labels: list[str], ordered: bool, caveats: list[Caveat]) -> list[str]:
    """Take old1, old2, new1 and new2 for two runs each of two methods."""
    stems = [re.sub(r"[-_. ]*(run)?[-_. ]*\d+$", "", label) for label in labels]
    counts = Counter(stems)
    if len(counts) == 2 and min(counts.values()) > 1 and "" not in counts:
        labels = stems
        message = (
            f"Took the numbered files as repeated runs of {listing(counts)}. To say otherwise, "
            "label each as METHOD=FILE."
        )
        caveats.append(Caveat("files-grouped", message))
    if ordered and " ".join(dict.fromkeys(labels)).lower() in ("new old", "after before"):
        message = f"{labels[0]} comes first, so it is the baseline unless you pass --baseline."
        caveats.append(Caveat("files-reversed", message))
    return labels
