"""People's scores beside a judge's: in columns of their own, or in rows that a column marks."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats import Table
from benchpost.reading.readings import Reading, as_flags
from benchpost.reading.told import Told
from benchpost.reading.words.columns import find_column
from benchpost.reading.words.headings import kind_of
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.notation import Notation
from benchpost.reading.words.values import to_labels, to_numbers

_LABELLERS = set(
    "human humans people annotator annotators expert experts crowd manual gold sme".split()
)
_FEWEST_LABELS = 10
_KEYS = ["method", "workload", "hardware", "item"]
_MOST_RATERS = 50


@dataclass(frozen=True, eq=False)
class People:
    """Either their `scores`, a column for each name, or the `rater` of each row."""

    names: list[str]
    scores: pd.DataFrame | None = None
    rater: pd.Series | None = None

    @classmethod
    def set_aside(
        cls, frame: pd.DataFrame, table: Table, told: Told
    ) -> tuple[pd.DataFrame, "People"]:
        """Return the other columns, so that these can take no role."""
        names, source = told["human"], table.source
        column, _, level = names[0].rpartition("=")
        if names[0] not in frame and (holder := _holder(frame, column, level, source)):
            rater = pd.Series(to_labels(frame[holder]), frame.index, name=holder)
            levels = [name.rpartition("=")[2] for name in names]
            if absent := [one for one in levels if one not in rater.cat.categories]:
                raise InputError(
                    f"{source}: no row has {holder} {quote(absent[0])}. It has "
                    f"{listing(map(quote, rater.cat.categories), 10)}.\nCorrect --human."
                )
            return frame.drop(columns=holder), cls(levels, rater=rater)
        found = [find_column(name, list(frame), source) for name in names]
        scores = {name: _numbers(frame[name], table, told) for name in found}
        return frame.drop(columns=found), cls(found, pd.DataFrame(scores, frame.index))

    def beside(
        self, standard: pd.DataFrame, others: pd.DataFrame, source: str, caveats: list[Caveat]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the judge's rows, each with people's score in the column `human`."""
        if "score" not in standard:
            raise InputError(f"{source}: --human needs both methods' scores, and not their gaps.")
        if self.scores is not None:
            scores = self.scores if self.scores.index.equals(standard.index) else None
            scores = self.scores.loc[standard.index] if scores is None else scores
            wide = not standard.index.is_unique and "method" in standard
            own = _of_method(scores, standard["method"], source) if wide else scores
            return standard.assign(human=own.mean(axis=1).to_numpy()), others
        assert self.rater is not None
        rater = self.rater.loc[standard.index]
        person = rater.isin(self.names).to_numpy()
        if not (judges := list(rater[~person].unique())):
            raise InputError(
                f"{source} has only people's rows, so there is no judge.\nLeave out --human."
            )
        if judges[1:]:
            message = (
                f"Took the mean of {listing(map(str, judges))} for the judge. If one is a person, "
                "name it with --human too."
            )
            caveats.append(Caveat("judges-averaged", message))
        keys = [standard[key].cat.codes.to_numpy() for key in _KEYS if key in standard]
        unit = pd.Series(standard["score"].to_numpy()).where(person).groupby(keys or person)
        judged = pd.Series(~person).groupby(keys or person).transform("any").to_numpy()
        # An item that only people scored stays, as one on which the judge failed.
        kept = ~person | ~judged
        rows = standard.assign(
            score=standard["score"].where(~person), human=unit.transform("mean").to_numpy()
        )
        return rows[kept], others[kept]


def _holder(frame: pd.DataFrame, column: str, level: str, source: str) -> str | None:
    """Return the column that has `level` among a few values."""
    if column:
        return find_column(column, list(frame), source)
    holders = [name for name, found in _few_levels(frame).items() if level in found]
    if holders[1:]:
        raise InputError(
            f"{source}: {listing(holders)} all have the value {quote(level)}.\nSay which marks "
            f"people's rows, as in --human {holders[-1]}={level}."
        )
    return holders[0] if holders else None


def _few_levels(frame: pd.DataFrame) -> dict[str, pd.Index]:
    texts = (name for name in frame if not pd.api.types.is_numeric_dtype(frame[name]))
    few = (name for name in texts if frame[name].iloc[:1000].astype(str).nunique() <= _MOST_RATERS)
    return {name: to_labels(frame[name]).categories for name in few}


def _numbers(column: pd.Series, table: Table, told: Told) -> np.ndarray:
    notation = replace(Notation(told.get("decimal"), table.doubts_points), outcomes=True)
    numbers = to_numbers(column, told.get("missing", ()), notation)
    told.heeded.update(("missing", mark) for mark in numbers.marked)
    place = f"{table.source}, {table.position}"
    if numbers.invalid.any():
        row = int(np.argmax(numbers.invalid))
        raise InputError(
            f"{place} {column.index[row]}: {column.name} is {quote(str(column.iloc[row]))}, not a "
            "number.\nGive people's score, or leave the cell blank."
        )
    return numbers.values


def _of_method(scores: pd.DataFrame, method: pd.Series, source: str) -> pd.DataFrame:
    """Where each method has a column of the judge's scores, it needs one of people's too."""
    kept = {}
    for name, column in scores.items():
        owners = [
            one
            for one in method.cat.categories
            if re.search(rf"(?<![^\W_]){re.escape(one)}(?![^\W_])", str(name))
        ]
        if not owners:
            raise InputError(
                f"{source} has a column for each method, and {quote(str(name))} names none of "
                f"them.\nGive each method a column such as human_{method.iloc[0]}, and name each "
                "with --human."
            )
        kept[name] = column.where((method == max(owners, key=len)).to_numpy())
    return pd.DataFrame(kept)


def people_unused(standard: pd.DataFrame, others: pd.DataFrame, source: str) -> list[Reading]:
    """Refuse to average people's rows with a judge's, and notice a column of theirs."""
    keys = [standard[key].cat.codes.to_numpy() for key in _KEYS if key in standard]
    for name, levels in _few_levels(others).items():
        for level in (one for one in levels if _LABELLERS & {*words_of(one)}):
            person = pd.Series(to_labels(others[name]) == level)
            if person.groupby(keys).nunique().max() > 1:
                marked = f"{name}={level}"
                raise InputError(
                    f"{source}: the rows with {marked} score the same items as other rows, and a "
                    f"mean of people and a model is neither's.\nPass {as_flags({'human': marked})} "
                    f"for the gap that people would give, or keep one {name} with --where."
                )
    for name, column in others.items():
        if _are_labels(standard, str(name), column):
            claim = (
                f"Did not use the column {name}, though it may hold people's scores beside a "
                "model's."
            )
            confirm, rival = {"human": ""}, {"human": [str(name)]}
            doubt = Reading("human", "none", "guessed", claim, "human-unused", confirm, (rival,))
            return [replace(doubt, guards=True)]
    return []


def _are_labels(standard: pd.DataFrame, name: str, column: pd.Series) -> bool:
    """Tell by its name, or by scores like the judge's that only some of the items have."""
    words = set(words_of(name))
    if "score" not in standard or not (words & _LABELLERS or column.isna().mean() >= 0.5):
        return False
    numbers = to_numbers(column, (), Notation(outcomes=True))
    if numbers.invalid.any() or not (seen := np.isfinite(numbers.values)).any():
        return False
    # A property of the item is the same under every method.
    values, keys = pd.Series(numbers.values), [key for key in _KEYS[1:] if key in standard]
    by_item = values.groupby([standard[key].cat.codes.to_numpy() for key in keys])
    if "method" in standard and by_item.nunique().max() < 2:
        return False
    if words & _LABELLERS:
        return True
    low, high = standard["score"].min(), standard["score"].max()
    alike = values[seen].between(2 * low - high, 2 * high - low).all()
    return bool(alike and seen.sum() >= _FEWEST_LABELS and kind_of(name) != "spread")
