"""A term of the user's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.wording import listing, quote
from benchpost.model.conversion import as_scale
from benchpost.model.effects import Coefficient, Scale
from benchpost.model.inventory import Parts
from benchpost.model.terms import ScaledTerm

MAX_COLUMNS = 100


@dataclass(frozen=True, init=False, repr=False)
class Basis(ScaledTerm):
    """A term of your own: columns whose weights are normal around 0 and share one scale.

    `algorithm` is then the gap where all these columns are 0.

    Parameters
    ----------
    name
        What reports and draws call the term.
    columns
        Names of numeric columns, or a function from a data frame of cells to one or more columns.
        The frame has the labels, and every column of the table that is constant within a cell.
        The function must treat each row by itself, since it is also given cells not yet measured.
    scale
        The sd of the weights: a prior, or a number if it is known. The default is a wide prior
        that follows the units of the gaps and of the columns.
    """

    section, repeatable, reads_cells, positional = "basis", True, True, ("name", "columns")
    name: str = ""
    columns: tuple[str, ...] | Callable[[pd.DataFrame], Any] = ()
    scale: Scale = None

    def __init__(
        self,
        name: str,
        columns: str | Sequence[str] | Callable[[pd.DataFrame], Any],
        *,
        scale: Scale = None,
    ) -> None:
        columns = [columns] if isinstance(columns, str) else columns
        named = isinstance(columns, list | tuple) and {*map(type, columns)} == {str}
        if not (isinstance(name, str) and name and (named or callable(columns))):
            raise InputError(
                'A basis needs a name, and a function or columns, as in Basis("cache", '
                f'["spills"]), not {name!r} and {columns!r}.'
            )
        vars(self).update(name=name, columns=columns if callable(columns) else tuple(columns))
        vars(self)["scale"] = as_scale(scale, f"The {name} scale")

    @property
    def reserved(self) -> list[str]:
        return [] if callable(self.columns) else list(self.columns)

    def bind(self, parts: Parts) -> None:
        found = self.evaluate(parts.gaps.frame)
        if not np.ptp(found.to_numpy(), axis=0).any():
            raise InputError(
                f"The basis {self.name} is the same on every cell, so it cannot be told from the "
                "algorithm.\nRemove it, or measure cells where it differs."
            )
        encode = partial(self._encode, list(found))
        coefficients = [
            Coefficient(name, "basis", column.to_numpy(), self.name, encode=encode)
            for name, column in found.items()
        ]
        parts.add_basis(self.name, coefficients, self.scale)

    def _encode(self, names: list[str], rows: pd.DataFrame) -> Floats:
        # Indicators made from other rows lack the values that those rows never have.
        return self.evaluate(rows).reindex(columns=names, fill_value=0.0).to_numpy()

    def evaluate(self, cells: pd.DataFrame) -> pd.DataFrame:
        for name in self.reserved:
            check_choice("column that is constant within a cell", name, list(cells), self.name)
        try:
            found = self.columns(cells.copy()) if callable(self.columns) else cells[self.reserved]
            found = pd.DataFrame(found).astype(float)
        except Exception as error:  # a user's function may raise anything
            raise InputError(
                f"The basis {self.name} gave no numbers: {error!r}.\nIt can read the columns that "
                f"are constant within a cell: {listing(map(quote, cells), 20)}."
            ) from error
        if len(found) != len(cells) or not 0 < found.shape[1] <= MAX_COLUMNS:
            raise InputError(
                f"The basis {self.name} gave {len(found):,} rows and {found.shape[1]:,} columns."
                f"\nReturn a row for each of the {len(cells):,} cells, and 1 to {MAX_COLUMNS} "
                "columns."
            )
        if found.index.isin(cells.index).all() and found.index.is_unique:
            found = found.loc[cells.index]  # a function may have sorted them
        if (bad := ~(np.abs(found.to_numpy()) < 1e60).all(axis=1)).any():
            cell = cells.iloc[np.argmax(bad), :4].to_dict()
            raise InputError(
                f"The basis {self.name} is not a finite number on the cell {cell}.\nGive every "
                "cell a value."
            )
        start, labels = f"{self.name}[", found.columns.map(str)
        labels = labels if labels.is_unique else map(str, range(len(labels)))
        # A saved fit reads its columns back under the names that they get here.
        names = [label if label.startswith(start) else f"{start}{label}]" for label in labels]
        return found.set_axis(names, axis=1)
