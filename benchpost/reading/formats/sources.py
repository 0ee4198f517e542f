"""Turn whatever the user passed as data into tables, each with the labels that it was given."""

import glob
import io
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias, TypeGuard

import pandas as pd

from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.files.kinds import REPORTS
from benchpost.files.storage import is_of_kind
from benchpost.reading.formats.buffers import is_pasted, is_stream
from benchpost.reading.formats.evaluation import Evaluation, settle
from benchpost.reading.formats.registry import (
    opened,
    read_file,
    read_tool_file,
    read_unnamed,
    reading_as,
)
from benchpost.reading.formats.side_files import is_asv_side_file, is_side_file
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.tables.grid import check_size
from benchpost.reading.formats.timing import Timing, criterion, settle_timings
from benchpost.reading.formats.timing.asv import INDEX
from benchpost.reading.formats.timing.benchmarkdotnet import with_classes

Source: TypeAlias = str | os.PathLike[str] | IO[Any] | io.IOBase | pd.DataFrame
Data: TypeAlias = Source | Sequence[Source] | Mapping[Any, Source | Sequence[Source]]

EXAMPLES = ("sorting", "sorting-sizes", "retrieval", "families")
MAX_FILES = 20_000
_ENDINGS = set("csv tsv txt json jsonl ndjson gz xlsx xls ods parquet eval out run trec".split())
_LONGEST_PATTERN = 1000
# Python keeps a name's undecodable bytes as the surrogates from DC80 to DCFF.
_NO_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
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
    timings = {at: one.table for at, one in enumerate(inputs) if isinstance(one.table, Timing)}
    timings = settle_timings(with_classes(timings))
    kept: dict[int, Table] = {**settle(tables, request.options, caveats), **timings}
    return [
        replace(one, table=kept.get(at, one.table))
        for at, one in enumerate(inputs)
        if at in kept or at not in tables
    ]


def is_path(source: Any) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) and not is_pasted(source)


def _inputs(
    arguments: list[tuple[str, Any]], request: Request, caveats: list[Caveat]
) -> Iterator[Input]:
    seen: set[tuple[str, object]] = set()
    passed_over: list[Path] = []
    several = bool(arguments[1:])
    for number, (label, source) in enumerate(_without_descriptions(arguments), start=1):
        method, _, hardware = (part.strip() or None for part in label.partition("@"))
        alone = not several and not method and is_path(source)
        if is_path(source):
            found = _files(source, alone, request, passed_over)
        else:
            found = _unnamed(source, f" {number}" * several, request)
        for table, group, identity in found:
            if identity is not None and (label, identity) in seen:
                raise InputError(
                    f"{table.source} is given twice, so it would count twice.\nName each file "
                    "once. To compare a file with itself, label it: A=FILE B=FILE."
                )
            seen.add((label, identity))
            if isinstance(table, Evaluation):
                table = replace(table, label=label, argument=number)
                group = (
                    table.bundle if table.bundle and Path(group) == Path(table.source) else group
                )
            yield Input(table, group, method, hardware, ordered=not alone)
    if passed_over:
        message = f"Passed over {listing(passed_over, 3)}. Name such files to have them read."
        caveats.append(Caveat("files-passed-over", message))


def _without_descriptions(arguments: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """A shell's pattern passes asv's machine.json among its results. Alone, it is an error."""
    kept = [
        (label, one)
        for label, one in arguments
        if not (is_path(one) and is_asv_side_file(Path(one)))
    ]
    return kept if kept[1:] and {*dict(kept)} == {*dict(arguments)} else arguments


def _unnamed(source: Any, number: str, request: Request) -> Iterator[tuple[Table, str, object]]:
    kind = "buffer" if is_stream(source) else "text" if isinstance(source, str) else "data frame"
    table = read_unnamed(source, kind + number, request)
    yield table, table.source, id(source) if is_stream(source) else None


def _files(
    source: Any, alone: bool, request: Request, passed_over: list[Path]
) -> Iterator[tuple[Table, str, object]]:
    """Yield each file's table, its group, and what tells it from other files."""
    paths, others = expand(source)
    passed_over += others
    if not (paths := [path for path in paths if not is_asv_side_file(path)]):
        raise InputError(
            f"{os.fspath(source)} only describes asv's benchmarks or machine, and holds no "
            "result.\nCheck that asv run ended, and give the file or folder of its results."
        )
    saved = {path: None for path in paths if criterion.is_samples(path)}
    runs = _criterion_runs([*saved], request, passed_over)
    paths = [*runs, *(path for path in paths if path not in saved)]
    tables: dict[Path, Table | None] = {**runs}
    tables |= {
        path: read_tool_file(path, request) for path in paths if paths[1:] and path not in runs
    }
    if results := [path for path, one in tables.items() if one and one.tool and len(one.frame)]:
        aside = {path for path, one in tables.items() if not one and is_side_file(path, results)}
        aside |= {path for path, one in tables.items() if _is_copy(path, one, results, runs)}
        passed_over += sorted(aside)
        paths = [path for path in paths if path not in aside]
    for path, top in zip(paths, _top_levels(paths), strict=True):
        table = tables.get(path) or read_file(path, request)
        # Two groups of one criterion run may be given as two folders.
        part = table.frame["workload"].iloc[0] if path in runs else None
        yield table, top if alone else os.fspath(source), (os.path.realpath(path), part)


def _criterion_runs(
    samples: list[Path], request: Request, passed_over: list[Path]
) -> dict[Path, Table]:
    """criterion spreads a run over a folder for each benchmark. Return one table for each run."""
    runs: dict[Path, list[dict[str, Any]]] = {}
    for path in samples:
        with reading_as("criterion's samples", str(path)):
            files = opened(path), opened(path.with_name(criterion.DESCRIPTION))
            run, benchmark = criterion.saved_benchmark(*files)
        runs.setdefault(run, []).append(benchmark)
    # A benchmark that only a baseline holds was not in the last run.
    stale = [run for run in runs if run.parent.name == "**" and run.parents[1] in runs]
    passed_over += stale
    return {run: criterion.read_saved(run, runs[run], request) for run in runs if run not in stale}


def _is_copy(path: Path, table: Table | None, results: list[Path], runs: Collection[Path]) -> bool:
    """Tell whether a file holds a run that the tool also wrote in another form."""
    if table and table.tool == criterion.TOOL:
        return bool(runs) and path not in runs
    if path.suffix != ".csv":
        return False
    report = path.with_name(path.name.replace("-measurements.csv", "-report.csv"))
    forms = (report, path.with_suffix(".json"), path.with_suffix(".jsonl"))
    return any(one != path and one in results for one in forms)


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
        isinstance(one, str | os.PathLike) or hasattr(one, "columns") or is_stream(one)
        for one in _as_list(value)
    )


def _split_label(source: Any) -> tuple[str, Any]:
    if not isinstance(source, str) or is_pasted(source) or _matches(source):
        return "", source
    # A label or a path may hold a `=` of its own, as in `lr=0.1`.
    splits = [(source[:at], source[at + 1 :]) for at, mark in enumerate(source[:-1]) if mark == "="]
    return next((one for one in splits if _matches(one[1]) or one[1] == "-"), ("", source))


def _matches(name: str) -> list[str]:
    if _NO_PATH.search(name):
        return []
    name = name if os.path.lexists(name) else os.path.expanduser(name)
    if os.path.lexists(name):
        return [name]
    return sorted(glob.glob(name, recursive=True)) if len(name) < _LONGEST_PATTERN else []


def expand(source: str | os.PathLike[str]) -> tuple[list[Path], list[Path]]:
    """Return the files that a path, folder or pattern stands for, and those passed over."""
    name = os.fspath(source)
    if _NO_PATH.search(name):
        fault = "a zero byte" if "\0" in name else "a broken character"
        raise InputError(f"{name[:200]!r} is not a path, since it holds {fault}.")
    if not name:
        raise InputError("A path is empty. If it came from a variable, check that it is set.")
    paths: list[Path] = []
    others: list[Path] = []
    for match in map(Path, _matches(name) or [name]):
        if not os.path.isdir(match):
            paths.append(match)
        for folder, folders, names in os.walk(match):
            folders[:] = sorted(one for one in folders if not one.startswith("."))
            # The folder `.asv` also holds the environments, and a site made from the results.
            if "results" in folders and os.path.isfile(Path(folder, "results", INDEX)):
                folders[:] = [one for one in folders if one not in ("env", "html")]
            names = sorted(one for one in names if not one.startswith((".", "~$")))
            for one in criterion.without_copies(Path(folder), names, Path(folder) == match):
                path = Path(folder, one)
                (paths if _may_hold_results(path) else others).append(path)
            if len(paths) + len(others) > MAX_FILES:
                break
    if len(paths) + len(others) > MAX_FILES:
        raise InputError(f"{name} holds over {MAX_FILES:,} files. Choose some with a pattern.")
    if not paths:
        raise InputError(f"{name} holds no file of results. Name the files themselves.")
    # A link such as `latest.json` is not another run.
    by_target = {os.path.realpath(path): path for path in sorted(paths, key=os.path.islink)[::-1]}
    kept = set(by_target.values())
    return [path for path in dict.fromkeys(paths) if path in kept], others


def files_named(argument: str) -> list[Path]:
    """Return the files that an argument may stand for, with or without a label, present or not."""
    paths: list[Path] = []
    for name in {_split_label(argument)[1], argument.partition("=")[2]}:
        with suppress(InputError):
            paths += expand(name)[0]
    return paths


def _may_hold_results(path: Path) -> bool:
    """A report that benchpost wrote into the folder is no input to the next run."""
    if path.suffix.lower() == ".json" and path.is_file():
        # Its reader says why a file cannot be opened.
        with suppress(OSError), path.open("rb") as file:
            return not _OWN_REPORT.match(file.read(64))
    if path.suffix.lower() == ".txt" and path.is_file():
        return not is_of_kind(path, REPORTS[".txt"])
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


def method_labels(labels: list[str], caveats: list[Caveat]) -> list[str]:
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
    return labels
