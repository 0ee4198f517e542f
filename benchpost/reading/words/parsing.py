"""Parse one table's scores and standard errors, and refuse the cells that are neither."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Mask
from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.caveats import Caveat
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.notation import Notation
from benchpost.reading.words.values import Numbers, to_numbers

Place = Callable[[int], str]
"""Says where the row at a position came from."""

# A column called `n` is as often the size of the problem.
_RUN_COUNTS = set("runs seeds trials repeats repetitions reps replicates".split())


def check_numbers(numbers: Numbers, cells: pd.Series, kept: Mask, role: str, place: Place) -> None:
    if not (bad := numbers.invalid & kept).any():
        return
    row = int(np.argmax(bad))
    text = str(cells.iloc[row]).strip()
    start = f"{place(row)}: {role} {quote(text)}"
    if numbers.unclear is not None and numbers.unclear[row]:
        raise InputError(
            f"{start} is ambiguous: the column does not show whether its decimal mark is a point "
            "or a comma.\nPass --decimal . or --decimal , and write every number that way."
        )
    kind = "finite number" if np.isinf(numbers.values[row]) else "number"
    flag = text if text.isalnum() and len(text) < 100 else quote(text)
    raise InputError(
        f"{start} is not a {kind}.\nTo treat it as a failed run, pass --missing {flag}."
    )


def thousands_caveats(numbers: Numbers, source: str) -> list[Caveat]:
    message = (
        f"Took the separator in {numbers.assumed} ({source}) for one of thousands, since other "
        "scores use the other decimal mark. Pass --decimal to confirm it, or correct the cell."
    )
    return [Caveat("thousands-assumed", message)] if numbers.assumed else []


def column_errors(
    cells: pd.Series,
    scores: Numbers,
    kept: Mask,
    missing: Collection[str],
    notation: Notation,
    place: Place,
) -> Floats:
    """Return the standard errors in a column of their own."""
    numbers = to_numbers(cells, missing, notation)
    check_numbers(numbers, cells, kept, "se", place)
    if numbers.units is not None:
        theirs = None if scores.units is None else scores.units.astype(object)
        unlike = (numbers.units.codes >= 0) & (numbers.units.astype(object) != theirs)
        if (bad := unlike & kept & np.isfinite(scores.values)).any():
            raise InputError(
                f"{place(int(np.argmax(bad)))}: give se as a bare number, in the unit of the row's "
                "score."
            )
    return numbers.values


def spread_errors(
    spreads: Floats,
    cells: pd.Series,
    others: pd.DataFrame,
    options: Mapping[str, Any],
    place: Place,
    caveats: list[Caveat],
) -> Floats:
    """Return the standard errors that cells such as `71.3 ± 0.4` give."""
    if (meaning := options.get("plus_minus")) is None:
        row = int(np.argmax(np.isfinite(spreads)))
        raise InputError(
            f"{place(row)}: in {quote(cells.iloc[row])}, the ± may give a standard deviation or a "
            "standard error.\nSay which with --plus-minus sd or --plus-minus se."
        )
    if meaning == "se":
        return spreads
    for name in others:
        words = set(words_of(name)) - {"n", "num", "number", "of"}
        if len(words) == 1 and words <= _RUN_COUNTS:
            runs = np.where(np.isnan(spreads), 1, to_numbers(others[name]).values)
            if not (known := np.isfinite(runs) & (runs >= 1) & (runs == runs.round())).all():
                raise InputError(
                    f"{place(int(np.argmin(known)))}: {name} is not a number of runs.\n"
                    "Fill it in, or rename the column."
                )
            message = (
                f"Divided each sd by the square root of {quote(name)}, taken for the number of "
                "independent runs behind it. If it is not, rename that column."
            )
            caveats.append(Caveat("sd-over-runs", message))
            return spreads / np.sqrt(runs)
    message = (
        "The number of runs behind each ± is unknown, so the sd was taken as the noise of one run, "
        "which overstates the noise of a mean. Add a column `runs` to narrow the interval."
    )
    caveats.append(Caveat("sd-of-one-run", message))
    return spreads


def with_decimal_mark(
    others: pd.DataFrame, labels: Collection[str], notation: Notation
) -> pd.DataFrame:
    """Apply the user's decimal mark to the other columns, which later stages may use as numbers."""
    others = others.copy(deep=False)
    for name in others:
        if others[name].dtype.kind == "O" and name not in labels:
            told, alone = to_numbers(others[name], (), notation), to_numbers(others[name])
            plain = told.units is None and not told.invalid.any()
            if plain and not np.array_equal(told.values, alone.values, equal_nan=True):
                others[name] = told.values
    return others


def merged_units(own: pd.Categorical, column: pd.Categorical | None) -> pd.Categorical:
    """A cell's own unit comes before that of its row or heading."""
    if column is None:
        return own
    return pd.Categorical(np.where(own.codes >= 0, own.astype(object), column.astype(object)))
