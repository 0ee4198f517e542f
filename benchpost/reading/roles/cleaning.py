"""Bring scores and standard errors to one unit, and check their range."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.readings import as_flags
from benchpost.reading.scores import Scores, place, places, with_reading
from benchpost.reading.words.columns import HEADING_UNITS
from benchpost.reading.words.direction import read_direction
from benchpost.reading.words.metric import Metric, unit_dimension, unit_size, without_direction

# Squares of squares of these must stay finite and non-zero.
_LARGEST, _SMALLEST = 1e60, 1e-60


def in_one_unit(scores: Scores, unit: str | None, better: str | None, stated: str | None) -> Scores:
    """`better` is the user's word, and `stated` the file's."""
    role = "gap" if "gap" in scores.frame else "score"
    values, units = scores.frame[role].to_numpy(dtype=float), scores.frame.get("unit")
    factor: Floats | float = 1.0
    caveats, unit_told = list(scores._caveats), unit is not None
    if units is not None and len((units := pd.Categorical(units)).categories):
        unit, factor = _convert(scores, units, np.isfinite(values), unit)
        if others := [name for name in units.categories if name != unit]:
            caveats.append(Caveat("units-converted", f"Converted {listing(others)} to {unit}."))
    # The product is the one copy that parts the scores from the user's data frame.
    parsed = {role: pd.Series(values * factor, scores.frame.index, copy=False)}
    _check_magnitude(scores, role, parsed[role].to_numpy())
    if "se" in scores.frame:
        parsed["se"] = _standard_errors(scores, values) * factor
    metric = Metric.infer(scores._metric.name, unit)
    direction = read_direction(metric, values, better, stated, unit_told)
    metric = replace(metric, better=None if direction.rivals else direction.value)
    return replace(
        with_reading(scores, direction),
        frame=scores.frame.assign(**parsed).drop(columns="unit", errors="ignore"),
        _metric=replace(metric, name=without_direction(metric.name) or metric.name),
        _caveats=tuple(caveats),
    )


def _check_magnitude(scores: Scores, role: str, values: Floats) -> None:
    size = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
    if size > _LARGEST or 0 < size < _SMALLEST:
        row = int(np.nanargmax(np.abs(values)))
        raise InputError(
            f"{place(scores, row)}: {role} {values[row]:g} is outside the range that benchpost "
            f"can analyse ({_SMALLEST:g} to {_LARGEST:g}).\nChange the unit, or pass --missing "
            f"{float(values[row])!r} if it marks a failed run."
        )


def _standard_errors(scores: Scores, values: Floats) -> Floats:
    errors = scores.frame["se"].to_numpy(dtype=float)
    # A process's iterations need no standard error beside another's summary.
    optional = np.isnan(errors) & ("process" in scores.frame)
    if (bad := np.isfinite(values) & ~(errors >= 0) & ~optional).any():
        raise InputError(
            f"{places(scores, bad)}: se is blank or negative.\n"
            'Give every score a standard error or a ±, or ignore them all with --se "".'
        )
    return errors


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
    held = [name for name in scores.columns.get("unit", ()) if name != HEADING_UNITS]
    example = "".join(f", for example with {as_flags({'where': f'{n}={target}'})}" for n in held)
    for code, name in enumerate(units.categories):
        if unit_dimension(name) != unit_dimension(target):
            raise InputError(
                f"{places(scores, units.codes == code)}: cannot compare {quote(name)} with "
                f"{quote(target)}.\nKeep one metric{example}."
            )
    sizes = np.array([unit_size(name)[1] for name in units.categories])
    return target, (sizes / unit_size(target)[1])[units.codes]
