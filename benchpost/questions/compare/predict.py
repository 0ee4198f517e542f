"""The gap that one would measure on any rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, group_means
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.measuring.cells import numbers_if_plain, places_among
from benchpost.model.encoded import Encoded
from benchpost.model.estimands import Estimand
from benchpost.model.series import SERIES, smooths_of
from benchpost.questions.compare.grid import ROLES
from benchpost.questions.compare.observed import one_way
from benchpost.questions.compare.result import Prediction
from benchpost.questions.compare.surface import Surface
from benchpost.questions.compare.verdict import Question
from benchpost.questions.plan.listed import read_cells
from benchpost.reading.words.values import join_labels, to_labels, to_numbers

MAX_ROWS = 1_000_000


def predictions(surface: Surface, data: Any, question: Question) -> list[Prediction]:
    problem, grid, descriptors = surface.problem, surface.grid, surface.resolved.gaps.descriptors
    rows = _read(surface, data)
    encoded, each = Encoded.of(problem, rows), sparse.eye_array(len(rows), format="csr")
    averages = Estimand.averages(problem, encoded, each, surface.real)
    cell = places_among(grid.cells, rows, grid.keys)
    same = rows[list(descriptors)].to_numpy() == grid.cells[list(descriptors)].to_numpy()[cell]
    cell = np.where(same.all(axis=1), cell, -1)
    fresh, variance = np.array(averages.fresh), _noise(surface, rows, cell)
    fresh[:, list(set(problem.laid_out) - set(surface.real))] = 1
    factors = surface.resolved.with_own_noise.factors
    for k in (k for k in surface.luck if factors[k].loadings is not None):
        fresh[:, k] = variance / np.sqrt(surface.noise).mean() ** 2
    if problem.ratio is not None:
        fresh[:, problem.ratio], variance = variance, 0 * variance
    unknown = np.zeros(len(rows), dtype=bool)
    for j in (j for j, coefficient in enumerate(problem.coefficients) if coefficient.single):
        # The one level measured says nothing of another, or of its own noise.
        new = (encoded.columns[:, j] == 0) | (not surface.answerable)
        _, sd, factor = (part[j] for part in problem.normal_priors)
        variance, unknown = variance + new * sd**2, unknown | new
        if factor >= 0:
            fresh[:, factor] += new
    averages = replace(averages, variance=variance, fresh=fresh)
    found = surface.estimates(averages, question)
    if one_way(surface.resolved) and (seen := cell >= 0).any():
        # The model cannot tell such a workload's effect from noise, and would forget its one run.
        shares = sparse.eye_array(len(problem.gaps), format="csr")[cell[seen]]
        found = found.replaced(seen, surface.as_measured(shares, question, runs=2))
    verdicts = np.where(unknown, "not-identified", surface.verdicts(found, question)).tolist()
    shown = rows[[*grid.keys, *dict.fromkeys(descriptors)]].astype(object)
    labels = shown.where(shown.notna(), None).to_dict("records")
    parts = zip(labels, _new(surface, rows, cell), found.rows(), verdicts, strict=True)
    return [Prediction(label, new, *row, verdict) for label, new, row, verdict in parts]


def _noise(surface: Surface, rows: pd.DataFrame, cell: Ints) -> Floats:
    """Return each row's noise: its cell's, or else its workload's, or else the table's."""
    noise, grid = surface.noise, surface.grid
    codes, member = grid.levels("workload")
    at = places_among(grid.cells, rows, [key for key in grid.keys if key == "workload"])
    usual = np.where(at >= 0, group_means(codes, noise, len(member))[codes[at]], noise.mean())
    return np.where(cell >= 0, noise[cell], usual)


def _new(surface: Surface, rows: pd.DataFrame, cell: Ints) -> list[str]:
    """Name what each row has that was never measured."""
    grid = surface.grid
    new = {key: places_among(grid.cells, rows, [key]) < 0 for key in grid.keys}
    new["cell"] = (cell < 0) & ~np.any([*new.values()], axis=0)
    for smooth in smooths_of(surface.resolved.declaration):
        measured = grid.cells[smooth.column]
        new[f"{smooth.column} range"] = ~rows[smooth.column].between(measured.min(), measured.max())
    kinds, at = np.unique(np.column_stack([*new.values()]), axis=0, return_inverse=True)
    return np.array([", ".join(np.array([*new])[kind]) for kind in kinds])[at].tolist()


def _read(surface: Surface, data: Any) -> pd.DataFrame:
    """Return the rows under the model's names, with all that their labels settle filled in."""
    frame, source, position = read_cells(data, blanks=True)
    if len(frame) > MAX_ROWS:
        raise InputError(f"{source} has over {MAX_ROWS:,} rows.\nPredict them in parts.")
    grid, gaps = surface.grid, surface.resolved.gaps
    given = {name.strip().lower(): column for name, column in frame.items()}
    if SERIES in gaps.labels and SERIES not in given and "workload" in given:
        # The table's `workload` was run at several sizes, and became the series.
        names = to_labels(given["workload"]).categories
        if not names.isin(gaps.labels["workload"]).any():
            given[SERIES] = given.pop("workload")
    rows = pd.DataFrame(index=range(len(frame)))
    for name in grid.cells:
        sources = [one.lower() for one in gaps.pair.scores.columns.get(name, ())] or [name.lower()]
        sources = sources if all(one in given for one in sources) else [name.lower()]
        if sources[0] not in given:
            continue
        if name in grid.keys:
            labels = join_labels([to_labels(given[one]) for one in sources])
            rows[name] = pd.Series(np.asarray(labels, dtype=object), dtype=object)
        elif name in gaps.descriptors:
            numbers = to_numbers(column := given[sources[0]])
            if (bad := np.isnan(numbers.values) & (to_labels(column).codes >= 0)).any():
                raise InputError(
                    f"{source}, {position} {frame.index[np.argmax(bad)]}: {name} is "
                    f"{quote(str(column.iloc[np.argmax(bad)]))}, not a number.\nCorrect it."
                )
            rows[name] = numbers.values
        else:
            rows[name] = numbers_if_plain(given[sources[0]])
    if grid.keys and rows.columns.empty:
        wanted = listing(map(quote, [*grid.keys, *gaps.descriptors]))
        raise InputError(f"{source} has none of the columns {wanted}.\nSay where each row runs.")
    for role in (role for role in ROLES if role in given and role not in grid.keys):
        if to_labels(given[role]).codes.max() >= 0:
            raise InputError(
                f"{source} names the {role}, but the fit has no {role} effect.\nRemove that column."
            )
    for key in (key for key in grid.keys if key not in rows):
        only = grid.cells[key].iloc[0] if grid.count(key) == 1 else None
        rows[key] = pd.Series([only] * len(rows), dtype=object)
    rows = grid.filled(rows)
    for name in gaps.descriptors:
        if (blank := rows[name].isna()).any():
            raise InputError(
                f"{source}, {position} {frame.index[np.argmax(blank)]}: the model needs {name}, "
                f"and this row has none.\nGive it in a column {quote(name)}."
            )
    return rows
