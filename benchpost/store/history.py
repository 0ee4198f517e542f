"""Add a build to a history file, whole or not at all."""

import codecs
import csv
import io
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.files.kinds import HISTORY
from benchpost.files.storage import note_input, note_kept, rewrite
from benchpost.measuring.history import on_gap_scale, run_means
from benchpost.measuring.pair import Pair
from benchpost.measuring.setups import setups
from benchpost.reading.builds import recorded as layout
from benchpost.reading.builds.stamps import is_stamp_name, utc_date
from benchpost.reading.formats import Request
from benchpost.reading.formats.registry import read_file
from benchpost.reading.scores import Scores, select, source_name
from benchpost.reading.words.columns import is_label_name
from benchpost.reading.words.metric import unit_dimension
from benchpost.store.locking import locked

_PATIENCE = 120
_SERIES = ["method", "workload", "hardware"]


def record(
    path: Path,
    metrics: Sequence[Pair | Scores],
    name: str | None = None,
    gap_scale: str | None = None,
    accept: bool = False,
) -> str:
    """Append one build, and return its name.

    Each of `metrics` is a pair, or one side's scores, whose runs are averaged on `gap_scale`.
    With `accept`, a further row for each metric says that the build's changes were meant.
    """
    note_kept(path, HISTORY)
    rows = pd.concat([_rows(one, gap_scale, path) for one in metrics]).drop_duplicates()
    if name is not None and not (name := name.strip()):
        raise InputError("--build-name is empty. If it came from a variable, check that it is set.")
    with _locked(path):
        content, header, past = _existing(path)
        name = name or _default_name(past)
        _check_fits(rows, past, name, path)
        commit, date = os.environ.get("GITHUB_SHA", ""), utc_date(time.time())
        rows = rows.assign(format=layout.SCORE_MARK)
        if accept:
            accepts = rows[["metric"]].drop_duplicates()
            accepts = accepts.assign(format=layout.ACCEPTED_MARK, method=layout.ACCEPTED)
            rows = pd.concat([rows, accepts.reindex(columns=rows.columns, fill_value="")])
        rows = rows.assign(build=name, commit=commit, date=date)
        rows = rows.assign(**{column: rows[column].map(layout.guarded) for column in layout.TEXTS})
        more = [name for name in rows if name not in header and rows[name].ne("").any()]
        content, header = _widened(content, more), header + more
        lines = [*[header] * (not content), *rows.reindex(columns=header, fill_value="").to_numpy()]
        rewrite(path, HISTORY, content + _as_csv(lines, content).encode())
        note_input(path)
    return name


def _widened(content: bytes, names: list[str]) -> bytes:
    """Add columns that are blank in the builds so far."""
    if not (content and names):
        return content
    encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
    header, *rows = filter(None, csv.reader(io.StringIO(content.decode(encoding), newline="")))
    width = len(header + names)
    padded = (row + [""] * (width - len(row)) for row in rows)
    return _as_csv([header + names, *padded], content).encode(encoding)


def _as_csv(rows: Sequence[Any], like: bytes) -> str:
    """Return the rows as text, with the line ending that the file has."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n" if like.endswith(b"\r\n") else "\n").writerows(rows)
    return text.getvalue()


def _setup(scores: Scores, candidate: str | None, series: pd.DataFrame) -> dict[str, Any]:
    """Return the environment and version that the candidate has on each series' workload."""
    own = select(scores, (scores.frame["method"] == candidate).to_numpy()) if candidate else scores
    labels = pd.DataFrame(setups(own), range(len(own)))
    labels = labels.reindex(columns=[*_SERIES[1:], *layout.SETUP]).astype(object).fillna("")
    found = series.merge(labels.drop_duplicates(_SERIES[1:], keep="last"), "left").fillna("")
    return {name: found[role].to_numpy() for role, name in layout.SETUP.items()}


def _rows(found: Pair | Scores, gap_scale: str | None, path: Path) -> pd.DataFrame:
    """Return a row for each side and series, with the mean of its runs. A failure's is blank."""
    scores = found.scores if isinstance(found, Pair) else found
    _check_source(scores, path)
    if isinstance(found, Pair):
        frame, gap_scale = pd.concat([scores.frame, found.failed.frame]), found.gap_scale
        seen = np.arange(len(frame)) < len(scores)
        method = np.where(frame["method"] == found.candidate, *layout.SIDES[::-1])
    elif scores.methods[1:]:
        raise InputError(
            f"{source_name(scores)} holds several methods, so it is not one side of a build.\n"
            "Choose one with --where."
        )
    else:
        _, gap_scale, values = on_gap_scale(scores, gap_scale, [])
        frame, seen, method = scores.frame, ~np.isnan(values), np.array(layout.SIDES[1])
    labels = frame.assign(method=method).reindex(columns=_SERIES, fill_value="").astype(str)
    series, member = group_rows([pd.factorize(labels[role])[0] for role in _SERIES], len(frame))
    values = np.where(seen, frame["score"], np.nan)
    # Averaging about one of the runs leaves a lone score, or an exact count, as it was.
    first = pd.Series(values).groupby(series).first().to_numpy()
    if gap_scale == "log-ratio":
        means = first * np.exp(run_means(frame, series, np.log(values / first[series]), len(first)))
    else:
        means = first + run_means(frame, series, values - first[series], len(first))
    items = frame["item"].where(seen).groupby(series).nunique() if "item" in frame else None
    run = frame["process"] if "process" in frame else pd.Series(range(len(frame)), frame.index)
    runs = run.where(seen & (items is None)).groupby(series).nunique()
    candidate = found.candidate if isinstance(found, Pair) else None
    return (
        labels.iloc[member]
        .assign(
            **_setup(scores, candidate, labels.iloc[member]),
            **{layout.ITEM_COUNT: "" if items is None else [str(n or "") for n in items]},
            **{layout.RUN_COUNT: [str(n) * (n > 1) for n in runs]},
            metric=scores._metric.name,
            score=["" if np.isnan(mean) else f"{mean:.15g}" for mean in means],
            unit=scores._metric.unit or "",
            better=found.better if isinstance(found, Pair) else scores.better or "",
        )
        .sort_values("method", kind="stable")
    )


def _check_source(scores: Scores, path: Path) -> None:
    if "gap" in scores.frame:
        raise InputError(
            f"{source_name(scores)} holds ready gaps, but a history needs scores.\nGive each "
            "side's scores, or leave out --record."
        )
    for source, _ in scores._sources if path.exists() else ():
        if os.path.exists(source) and path.samefile(source):
            raise InputError(
                f"Cannot record into {path}, which holds the scores that are being gated.\n"
                "Keep the history in a file of its own, outside any folder or pattern that is read."
            )


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    try:
        with locked(path, _PATIENCE):
            yield
    except TimeoutError:
        raise InputError(
            f"Cannot record into {path}: another job has held it for {_PATIENCE} s. Nothing was "
            "changed there.\nLet that job end, and try again."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot record into {path}: {error.strerror or error}. Nothing was changed there.\n"
            "Check its permissions, or record elsewhere."
        ) from None


def _existing(path: Path) -> tuple[bytes, list[str], pd.DataFrame]:
    """Return the file's bytes, which end a line, its header, and its rows."""
    content = path.read_bytes() if path.exists() else b""
    past = pd.DataFrame(columns=layout.COLUMNS)
    if not content.strip():
        return b"", layout.COLUMNS, past
    first, *rest = content.strip().splitlines()[:2]
    header = [name.strip('"') for name in first.decode("utf-8-sig", "replace").split(",")]
    is_ours = set(layout.COLUMNS) <= set(header) and len(set(header)) == len(header)
    if rest and (is_ours or "format" in header):
        table = read_file(path, Request({}, lambda n: is_label_name(n) or is_stamp_name(n)))
        table = layout.recorded(table)
        past, is_ours = table.frame, is_ours and table.tool == layout.RECORDED
    if not is_ours or content.decode(errors="ignore").encode() != content:
        raise InputError(
            f"Cannot record into {path}: it is not a history that --record wrote, which is in "
            f"UTF-8 and starts with the line {','.join(layout.COLUMNS)}.\nChoose a new file. "
            "--history can still read this one."
        )
    return content + b"\n" * (not content.endswith(b"\n")), header, past


def _default_name(past: pd.DataFrame) -> str:
    if run := os.environ.get("GITHUB_RUN_ID"):
        return "-".join(filter(None, [run, os.environ.get("GITHUB_RUN_ATTEMPT")]))
    numbers = [int(name) for name in past["build"].dropna().unique() if name.isdecimal()]
    return str(max(numbers, default=0) + 1)


def _check_fits(rows: pd.DataFrame, past: pd.DataFrame, name: str, path: Path) -> None:
    """Refuse what would count twice or spoil the file. One build may run several gates."""
    keys = ["metric", "workload", "hardware", "environment"]
    past = past.reindex(columns=[*layout.COLUMNS, "environment"])
    same = past.loc[past["build"] == name, keys].astype(object).fillna("")
    blank = {role: {label: ""} for role, label in layout.UNNAMED.items()}
    if len(twice := rows[keys].replace(blank).merge(same.replace(blank))):
        what = twice["workload"][0] or twice["metric"][0]
        raise InputError(
            f"{path} already holds {quote(what)} for the build {quote(name)}, so nothing was "
            "recorded.\nGive this build another name with --build-name, or remove those rows."
        )
    for metric, unit in rows[["metric", "unit"]].drop_duplicates().to_numpy():
        for other in past["unit"][past["metric"] == metric].astype(object).fillna("").unique():
            if unit_dimension(other) != unit_dimension(unit):
                raise InputError(
                    f"{path} holds {quote(metric)} in {other or 'no unit'}, but this build has it "
                    f"in {unit or 'no unit'}, so nothing was recorded.\nGive the same unit with "
                    "--unit, or record into a new file."
                )
