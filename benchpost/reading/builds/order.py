"""Put builds in order: by date, else by the numbers in their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat

ROWS, FILES, KEPT = "rows", "files", "kept"
"""What the order of the data is worth: a hint, nothing, or the order in which a tool kept them."""

_HASH = re.compile(r"(?<![a-z\d])(?=[a-f\d]*\d[a-f])[a-f\d]{6,}(?![a-z\d])")
_EARLY = re.compile(r"(?<=\d)[-._]?(dev|alpha|a|beta|b|pre|rc)[-._]?(?=\d|$)")
_STAGES = {"dev": -5, "alpha": -4, "a": -4, "beta": -3, "b": -3, "pre": -2, "rc": -1}
# In 01-02-2024 either number may be the month.
_YEAR_LAST = re.compile(r"(?<![\d.])\d\d?([-._/])\d\d?\1(19|20)\d\d(?!\d)")
_MOSTLY = 0.6


@dataclass(frozen=True)
class Order:
    """`builds` holds their positions, oldest first. It is only assumed unless it is `known`."""

    builds: Ints
    known: bool
    caveats: list[Caveat]


def order_of(names: Sequence[str], times: Floats, listed: str, source: str) -> Order:
    """`names` are as the data list them, and `times` is NaN for a build that has no date."""
    ranks = None if listed == KEPT else _ranks(names)
    order: Ints = np.arange(len(names))
    undated = np.isnan(times)
    dated = len(np.unique(times[~undated])) > 1
    if ranks is not None:
        _check_agree(names, times, ranks, source)
        # Equal numbers follow the direction in which the rows run.
        order = order[::-1] if _falls(ranks) else order
        order = order[np.argsort(ranks[order], kind="stable")]
    elif listed != KEPT and len(names) > 1:
        if listed == FILES and (not dated or undated.any()):
            raise _unknown(np.asarray(names)[undated if dated else order], source)
        if not dated:
            return Order(order, False, [_assumed(names, source)])
        order = order[::-1] if _falls(times[~undated]) else order
    filled = pd.Series(times[order]).ffill().fillna(-np.inf).to_numpy()
    caveats = [_undated(np.asarray(names)[undated])] if 0 < undated.sum() < len(names) else []
    return Order(order[np.argsort(filled, kind="stable")], True, caveats)


def beside_first(order: Order, names: Sequence[str], commits: Ints) -> Order:
    """A commit that is measured again is no newer than it was. A blank one has the code -1."""
    places, commits = np.arange(len(names)), commits[order.builds]
    first = pd.Series(places).groupby(commits).transform("min").to_numpy()
    first = np.where(commits < 0, places, first)
    if not (moved := first < np.maximum.accumulate(first)).any():
        return order
    message = (
        f"Put {count_of(int(moved.sum()), 'build')} "
        f"({listing(np.asarray(names)[order.builds[moved]], 3)}) back beside the first build of "
        "the same commit, since measuring a commit again does not make it newer."
    )
    caveats = [*order.caveats, Caveat("measured-again", message)]
    return Order(order.builds[np.argsort(first, kind="stable")], order.known, caveats)


def has_hash(name: str) -> bool:
    return bool(_HASH.search(name.casefold()))


def _ranks(names: Sequence[str]) -> Ints | None:
    """Rank names such as 7, run10, v1.2.3 or 123-1, if a number is what first tells them apart."""
    if all(name.isdecimal() and len(name) < 19 for name in names):
        return np.unique([*map(int, names)], return_inverse=True)[1]
    texts = [_HASH.sub("", name[:200].casefold()) for name in names]
    if any(_YEAR_LAST.search(text) or re.match(r"-\d", text) for text in texts):
        return None
    parts = [re.split(r"(\d+)", _EARLY.sub(".", text).removeprefix("v")) for text in texts]
    for at, column in enumerate(zip_longest(*parts, fillvalue="")):
        if len({part if at % 2 else part.strip("-._ #") for part in column}) > 1:
            if at % 2:
                break
            return None
    keys = [_numbers(text) for text in texts]
    if 2 * len(distinct := set(keys)) <= len(keys):
        return None
    rank = {key: at for at, key in enumerate(sorted(distinct))}
    return np.array([rank[key] for key in keys])


def _numbers(text: str) -> tuple[int, ...]:
    """Return a key by which 2.0rc1 comes before 2.0, and that before 2.0.1."""
    pieces = _EARLY.split(text)
    key: list[int] = []
    for at, piece in enumerate(pieces):
        key += [_STAGES[piece]] if at % 2 else map(int, re.findall(r"\d+", piece))
    return (*key, 0)


def _falls(values: Floats | Ints) -> bool:
    return bool(np.sign(np.diff(values)).sum() < 0)


def _check_agree(names: Sequence[str], times: Floats, ranks: Ints, source: str) -> None:
    """A few numbers may go against the dates, as those of a backport or a reset counter do."""
    order = np.lexsort((ranks, times))[: np.isfinite(times).sum()]
    steps = np.diff(ranks[order]) * (np.diff(times[order]) > 0)
    if (steps < 0).sum() > _MOSTLY * np.count_nonzero(steps):
        early, late = (names[order[np.argmax(steps < 0) + one]] for one in (0, 1))
        raise InputError(
            f"{source}: the builds' numbers run against their dates, so their order is unknown. "
            f"For example, {late} is dated after {early}.\nCorrect whichever is wrong. To go by "
            "the dates, name the builds by them; to go by the numbers, remove the dates."
        )


def _unknown(names: Sequence[str] | np.ndarray, source: str) -> InputError:
    return InputError(
        f"{source}: the order of the builds is unknown, since {listing(names, 3)} "
        f"{'have' if len(names) > 1 else 'has'} neither a date nor a number to go by.\nStart each "
        "name with the build's number or date, as in 2024-01-31-abc1234.csv, or give each file a "
        "column `date`."
    )


def _assumed(names: Sequence[str], source: str) -> Caveat:
    finding = (
        f"The builds of {source} have neither numbers nor dates that order them, so they were "
        f"taken as listed, from {names[0]} (oldest) to {names[-1]} (newest)."
    )
    return Caveat.advising("order-assumed", finding, "Add a column `date`, or number the builds.")


def _undated(names: np.ndarray) -> Caveat:
    message = (
        f"Found no date for {count_of(len(names), 'build')} ({listing(names, 3)}). Each was put "
        "after the build that precedes it by number, or else in the data. If that is wrong, give "
        "it a date."
    )
    return Caveat("builds-undated", message)
