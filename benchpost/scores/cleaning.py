"""Parse a table's scores and standard errors, and bring them to one unit."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.arrays import Floats
from benchpost.caveats import Caveat
from benchpost.errors import InputError, listing, quote
from benchpost.scores.metric import Metric, unit_dimension, unit_size
from benchpost.scores.scores import Scores, place, places
from benchpost.scores.values import Numbers, to_numbers

# Squares of squares of these must stay finite and non-zero.
_LARGEST, _SMALLEST = 1e60, 1e-60


def parse_measurements(
    scores: Scores, missing: Collection[str], unit: str | None, better: str | None
) -> Scores:
    role = "gap" if "gap" in scores.frame else "score"
    numbers = _numbers(scores, role, missing)
    units = numbers.units if numbers.units is not None else scores.frame.get("unit")
    factor: Floats | float = 1.0
    caveats = list(scores._caveats)
    if units is not None and len((units := pd.Categorical(units)).categories):
        unit, factor = _convert(scores, units, np.isfinite(numbers.values), unit)
        if others := [name for name in units.categories if name != unit]:
            caveats.append(Caveat("units-converted", f"Converted {listing(others)} to {unit}."))
    parsed = {role: numbers.values * factor}
    _check_magnitude(scores, role, parsed[role])
    if "se" in scores.frame:
        parsed["se"] = _standard_errors(scores, numbers.values, missing) * factor
    return replace(
        scores,
        frame=scores.frame.assign(**parsed).drop(columns="unit", errors="ignore"),
        _metric=Metric.infer(scores._metric.name, unit, better),
        _caveats=tuple(caveats),
    )


def _numbers(scores: Scores, role: str, missing: Collection[str]) -> Numbers:
    numbers = to_numbers(scores.frame[role], missing)
    if numbers.invalid.any():
        row = int(np.argmax(numbers.invalid))
        text = str(scores.frame[role].iloc[row]).strip()
        kind = "finite number" if np.isinf(numbers.values[row]) else "number"
        flag = text if text.isalnum() else quote(text)
        raise InputError(
            f"{place(scores, row)}: {role} {quote(text)} is not a {kind}.\n"
            f"To treat it as a failed run, pass --missing {flag}."
        )
    return numbers


def _check_magnitude(scores: Scores, role: str, values: Floats) -> None:
    size = np.nan_to_num(np.abs(values))
    if size.max() > _LARGEST or 0 < size.max() < _SMALLEST:
        row = int(size.argmax())
        raise InputError(
            f"{place(scores, row)}: {role} {values[row]:g} is outside the range that benchpost "
            f"can analyse ({_SMALLEST:g} to {_LARGEST:g}).\nChange the unit, or pass --missing "
            "if it marks a failed run."
        )


def _standard_errors(scores: Scores, values: Floats, missing: Collection[str]) -> Floats:
    numbers = _numbers(scores, "se", missing)
    if numbers.units is not None:
        raise InputError(
            f"{places(scores, numbers.units.codes >= 0)}: give se as a bare number, in the unit "
            "of the row's score."
        )
    # A process's iterations need no standard error beside another's summary.
    optional = np.isnan(numbers.values) & ("process" in scores.frame)
    if (bad := np.isfinite(values) & ~(numbers.values >= 0) & ~optional).any():
        raise InputError(
            f"{places(scores, bad)}: se is blank or negative.\n"
            'Give every row a standard error, or ignore the column with --se "".'
        )
    return numbers.values


def _convert(
    scores: Scores, units: pd.Categorical, measured: Floats, wanted: str | None
) -> tuple[str, Floats]:
    """Return one unit for the table, and what to multiply each row by."""
    if (bare := measured & (units.codes < 0)).any():
        raise InputError(
            f"{places(scores, bare)}: this score has no unit, but others are in "
            f"{listing(units.categories)}.\nGive every score a unit, or none."
        )
    target = wanted or max(units.categories, key=lambda name: unit_size(name)[1])
    for code, name in enumerate(units.categories):
        if unit_dimension(name) != unit_dimension(target):
            raise InputError(
                f"{places(scores, units.codes == code)}: cannot compare {quote(name)} with "
                f"{quote(target)}.\nKeep one metric, for example with --where unit={target}."
            )
    sizes = np.array([unit_size(name)[1] for name in units.categories])
    return target, (sizes / unit_size(target)[1])[units.codes]
