"""Columns that say what each method is made of. They have no other role, whatever their names."""

from collections.abc import Sequence

import pandas as pd

from benchpost.reading.words.columns import Columns, find_column
from benchpost.reading.words.training import budget_kind, names_model
from benchpost.reading.words.values import to_labels

# Papers tick what is on, and leave the rest blank.
BLANK = "none"
_NAME = "ingredients"


def set_aside(
    frame: pd.DataFrame, names: Sequence[str], source: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the other columns, and each row's level of each ingredient."""
    found = {name: find_column(name, list(frame), source) for name in names}
    levels = {name: pd.Series(to_labels(frame[one]), frame.index) for name, one in found.items()}
    table = pd.DataFrame(levels, frame.index).astype(object).fillna(BLANK)
    return frame.drop(columns=list(found.values())), table


def with_methods(
    frame: pd.DataFrame, columns: Columns, levels: pd.DataFrame
) -> tuple[pd.DataFrame, Columns]:
    """Name the methods by their ingredients, unless the table's own names tell them apart."""
    own = columns.get("method", ())
    names = [to_labels(frame[name]).codes for name in own]
    sized = any(budget_kind(name) is not None for name in frame)
    several = own and len(set(zip(*names, strict=True))) > len(levels.drop_duplicates())
    if several and sized and all(map(names_model, own)):
        own = ()  # they are the training runs of each recipe
    if own and (levels.groupby(names).nunique() == 1).all(axis=None):
        return frame, columns
    first, *rest = (f"{name}=" + column for name, column in levels.items())
    joined = first.str.cat(rest, sep=", ") if rest else first
    return frame.assign(**{_NAME: joined.to_numpy()}), columns | {"method": (*own, _NAME)}


def beside(others: pd.DataFrame, levels: pd.DataFrame) -> pd.DataFrame:
    """Put the levels back. A wide table's row has by now become several."""
    rows = levels if others.index.equals(levels.index) else levels.loc[others.index]
    return others.assign(**{str(name): column.to_numpy() for name, column in rows.items()})
