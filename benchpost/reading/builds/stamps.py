"""The build, commit and date of each row, and the order that they give the builds."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints
from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.reading.builds.commits import is_commit
from benchpost.reading.builds.order import beside_first, order_of
from benchpost.reading.formats import Table
from benchpost.reading.scores import Scores, places, source_name
from benchpost.reading.words.columns import find_column
from benchpost.reading.words.metric import words_of

_NAMES = {
    "build": "build build_id build_number build_num build_no".split(),
    "commit": "commit commit_id commit_hash commit_sha git_sha sha".split(),
    "date": "date datetime timestamp commit_date build_date run_date created_at".split(),
}
STAMPS = tuple(_NAMES)
SHORT_HASH = 12
"""How much of its commit names a build that has no other name."""
_NAMED_MONTH = re.compile(r"(?=.*\b[A-Za-z]{3,9}\b).*\b\d{4}\b.*")


def is_stamp_name(name: str) -> bool:
    return any("_".join(words_of(name[:200])) in known for known in _NAMES.values())


def utc_date(seconds: float) -> str:
    """Write a time, in seconds since 1970, as a history's dates are written."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def stamp_names(columns: Iterable[str]) -> dict[str, str]:
    """Return the column of each stamp that is among these."""
    keys = {"_".join(words_of(name)): name for name in columns}
    return {
        stamp: keys[next(name for name in names if name in keys)]
        for stamp, names in _NAMES.items()
        if keys.keys() & set(names)
    }


def stamp_columns(table: Table, build: str | None, taken: Collection[str]) -> dict[str, str]:
    """Return the column of each stamp that the table has. `taken` columns have another role."""
    found = stamp_names(name for name in table.frame if name not in taken)
    return found | ({"build": find_column(build, [*table.frame], table.source)} if build else {})


def in_order(scores: Scores, listed: str) -> tuple[Scores, bool]:
    """Put the builds' categories in order, and give all rows of a build one commit and date.

    Also returns whether that order is known. `listed` is as in `order_of`.
    """
    frame = scores.frame
    if (blank := frame["build"].isna().to_numpy()).any():
        raise InputError(
            f"{places(scores, blank)}: the build is blank.\nFill it in, or remove the row."
        )
    build, found = pd.factorize(frame["build"])
    names, earliest = list(found), np.full(len(found), np.nan)
    labels = {n: frame[n].array for n in STAMPS[1:] if n in frame and frame[n].notna().any()}
    stamps = {}
    if "date" in labels:
        times = np.append(_seconds(scores), np.nan)[labels["date"].codes]
        np.fmin.at(earliest, build, times)
        stamps["date"] = _last(labels["date"], build, times == earliest[build])
    order = order_of(names, earliest, listed, source_name(scores))
    if "commit" in labels:
        # Where each side names its own commit, the candidate's usually comes last.
        commits = _last(labels["commit"], build, labels["commit"].codes >= 0)
        commits = commits.set_categories([one for one in commits.categories if is_commit(one)])
        stamps["commit"], order = commits, beside_first(order, names, commits.codes)
    stamps = {name: one[build] for name, one in stamps.items()}
    levels = pd.Index([names[at] for at in order.builds], dtype=object)
    stamps["build"] = pd.Categorical.from_codes(np.argsort(order.builds)[build], levels)
    frame = frame.drop(columns=[*STAMPS], errors="ignore").assign(**stamps)
    return replace(scores, frame=frame, _caveats=(*scores._caveats, *order.caveats)), order.known


def _last(labels: pd.Categorical, build: Ints, rows: np.ndarray) -> pd.Categorical:
    """Return, for each build, the label of the last of its `rows`."""
    codes = np.full(build.max() + 1, -1)
    codes[build[rows]] = labels.codes[rows]
    return pd.Categorical.from_codes(codes, dtype=labels.dtype)


def _seconds(scores: Scores) -> Floats:
    """Return a number for each distinct date, which rises with time."""
    dates = scores.frame["date"].array
    texts = pd.Series(dates.categories, dtype=object)
    # Seconds since 1970, and dates such as 20240131, are in order as they are.
    if (numbers := pd.to_numeric(texts, errors="coerce")).notna().all():
        return np.asarray(numbers, dtype=float)
    times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    seconds = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float, copy=True)
    for at in np.flatnonzero(np.isnan(seconds)):
        # Without a month's name, 01/02/2024 may be in January or in February.
        named = _NAMED_MONTH.fullmatch(texts[at][:80])
        if not named or pd.isna(time := pd.to_datetime(texts[at], utc=True, errors="coerce")):
            raise InputError(
                f"{places(scores, dates.codes == at)}: the date {quote(texts[at])} cannot be put "
                "in order.\nWrite it as 2024-01-31 or 2024-01-31T09:30:00Z, or rename the column "
                "to go by the builds' numbers."
            )
        seconds[at] = time.timestamp()
    return seconds
