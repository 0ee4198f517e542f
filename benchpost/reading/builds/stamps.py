"""The build, commit and date of each row, and the order that they give the builds."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from benchpost.arrays import Floats, Ints
from benchpost.caveats import Caveat
from benchpost.errors import InputError, count_of, listing, quote
from benchpost.reading.formats import Table
from benchpost.reading.scores import Scores, places
from benchpost.reading.words.columns import find_column
from benchpost.reading.words.metric import words_of

_NAMES = {
    "build": "build build_id build_number".split(),
    "commit": "commit commit_id commit_hash commit_sha git_sha sha".split(),
    "date": "date datetime timestamp".split(),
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


def stamp_columns(table: Table, build: str | None, taken: Collection[str]) -> dict[str, str]:
    """Return the column of each stamp that the table has. `taken` columns have another role."""
    keys = {"_".join(words_of(name)): name for name in table.frame if name not in taken}
    found = {
        stamp: keys[next(name for name in names if name in keys)]
        for stamp, names in _NAMES.items()
        if keys.keys() & set(names)
    }
    return found | ({"build": find_column(build, [*table.frame], table.source)} if build else {})


def in_order(scores: Scores) -> Scores:
    """Put the builds' categories in order, and give all rows of a build one commit and date."""
    frame, caveats = scores.frame, list(scores._caveats)
    if (blank := frame["build"].isna().to_numpy()).any():
        raise InputError(
            f"{places(scores, blank)}: the build is blank.\nFill it in, or remove the row."
        )
    build, names = pd.factorize(frame["build"])
    order: Ints = np.arange(len(names))
    stamps = {n: frame[n].array for n in STAMPS[1:] if n in frame and frame[n].notna().any()}
    if "date" in stamps:
        dates = stamps["date"]
        times = np.append(_seconds(scores), np.nan)[dates.codes]
        earliest = pd.Series(times).groupby(build).min()
        if (undated := earliest.isna().to_numpy()).any():
            message = (
                f"Found no date for {count_of(int(undated.sum()), 'build')} "
                f"({listing(names[undated], 3)}). Each was put after the build that precedes it in "
                "the data. If that is wrong, give it a date."
            )
            caveats.append(Caveat("builds-undated", message))
        order = np.argsort(earliest.ffill().fillna(-np.inf).to_numpy(), kind="stable")
        stamps["date"] = _last(dates, build, times == earliest.to_numpy()[build])
    if "commit" in stamps:
        # Where each side names its own commit, the candidate's usually comes last.
        stamps["commit"] = _last(stamps["commit"], build, stamps["commit"].codes >= 0)
    levels = pd.Index(np.asarray(names)[order], dtype=object)
    stamps["build"] = pd.Categorical.from_codes(np.argsort(order)[build], levels)
    frame = frame.drop(columns=[*STAMPS], errors="ignore").assign(**stamps)
    return replace(scores, frame=frame, _caveats=tuple(caveats))


def _last(labels: pd.Categorical, build: Ints, rows: np.ndarray) -> pd.Categorical:
    codes = np.full(build.max() + 1, -1)
    codes[build[rows]] = labels.codes[rows]
    return pd.Categorical.from_codes(codes[build], dtype=labels.dtype)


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
                "to keep the order of the rows."
            )
        seconds[at] = time.timestamp()
    return seconds
