"""A plan for a smooth: the points of its curves that matter, and the values on offer."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import special

from benchpost.basics.arrays import Floats, Ints, qr_upper
from benchpost.basics.estimate import FullEstimate
from benchpost.model.effects import LUCK
from benchpost.model.smooth import Axis, Smooth
from benchpost.questions.plan.layout import CellLayout

Rows = TypeVar("Rows", pd.DataFrame, Floats)
_POINTS = 65
# A curve's weight where its sign is certain. Where it may change sign, it gets up to 1 more.
_CERTAIN = 0.25
_VALUES_EACH, _MOST_OFFERS = 32, 1000


def _curves(layout: CellLayout, smooth: Smooth) -> Iterator[Ints]:
    """Yield the cells of each curve."""
    by = layout.curve_key(smooth)
    groups = layout.cells.groupby(by or np.zeros(len(layout.cells)), observed=True)
    yield from groups.indices.values()


def curve_contrasts(
    layout: CellLayout, weights: Floats, interval: float, measured: bool
) -> tuple[Floats, FullEstimate]:
    """Return contrasts whose variances sum to the curves' weighted mean variance, and the estimate
    at a typical point. Cells that are not `measured` yet say nothing of where the sign is in doubt.
    """
    points = np.array(
        [_points(layout, s, own) for s in layout.smooths for own in _curves(layout, s)]
    )
    covariance = layout.covariance(layout.noise)
    mean = points @ (weights @ layout.means(covariance))
    variance = (points @ np.tensordot(weights, covariance, 1) * points).sum(axis=2)
    shares = np.ones(mean.shape)
    if measured:
        # A sharp crossover could otherwise fall between two points.
        doubt = np.exp(-0.5 * mean**2 / (variance + np.gradient(mean, axis=1) ** 2)) + 1e-300
        shares = _CERTAIN + doubt * (doubt.max(axis=1) / doubt.mean(axis=1))[:, None]
    shares /= shares.sum()
    centre, sd = float((shares * mean).sum()), float(np.sqrt((shares * variance).sum()))
    reach = sd * float(special.ndtri((1 + interval) / 2))
    contrasts = qr_upper(np.vstack(points * np.sqrt(shares)[..., None])).T
    return contrasts, FullEstimate(centre, sd, centre - reach, centre + reach)


def _points(layout: CellLayout, smooth: Smooth, own: Ints) -> Floats:
    """Return a curve's columns over its range, under the machines and groups of its `own` cells."""
    cells, axis = layout.cells.iloc[own], smooth.axis(layout.cells)
    ends = axis.positions(cells)
    values = axis.values(np.linspace(ends.min(), ends.max(), _POINTS))
    rows = cells.iloc[[0] * _POINTS].assign(**{smooth.column: values})
    # An effect that belongs to one value is scatter about the curve, as is a run's shift.
    scatter = [f.name for f in layout.factors if layout.follows(smooth.column, *f.keys)]
    level = layout.columns[own].mean(axis=0) * ~np.isin(layout.owners, [*scatter, *LUCK])
    return np.where(layout.owned(*smooth.prefixes), layout.along(rows), level)


def values_on_offer(layout: CellLayout) -> pd.DataFrame:
    """Return candidates: reruns, and each series of cells at the values that it lacks."""
    cells = layout.cells.astype(dict.fromkeys(layout.keys, object))
    cells["hardware"] = pd.Series(np.array(layout.setting_names)[layout.setting], dtype=object)
    cells["workload"] = np.array(layout.workload_names, dtype=object)[layout.workload]
    found = [_thinned(cells, _MOST_OFFERS)]
    for smooth in layout.smooths:
        column, role, axis = smooth.column, layout.carrier(smooth), smooth.axis(cells)
        kin = [name for name in layout.marks(role) if name != column]
        series = [*kin, *{"workload", "hardware"} - {role}]
        count = len(cells[series].drop_duplicates())
        most = int(np.clip(_MOST_OFFERS // count, 3, _VALUES_EACH))
        others = cells.groupby(kin or np.zeros(len(cells)))[column]
        siblings, family = others.unique().to_numpy(), others.ngroup()
        offers = []
        for own in _curves(layout, smooth):
            curve = cells.iloc[own]
            known = np.unique(curve[column])
            between = _between(axis, known, most, whole=not (cells[column] % 1).any())
            for _, one in curve.groupby(series, dropna=False):
                values = np.setdiff1d(np.r_[between, siblings[family[one.index[0]]]], one[column])
                values = _thinned(values[(known[0] <= values) & (values <= known[-1])], 3 * most)
                # The nearest cell lends its other descriptors.
                nearest = np.abs(np.subtract.outer(values, one[column].to_numpy())).argmin(axis=1)
                offers.append(one.iloc[nearest].assign(**{column: values}))
        found.append(layout.named(_thinned(pd.concat(offers), 3 * _MOST_OFFERS), role))
    listed = pd.concat(found, ignore_index=True).drop_duplicates(["workload", "hardware"])
    return listed.assign(cost=1.0, se=np.nan)


def _thinned(rows: Rows, most: int) -> Rows:
    return rows[:: max(-(-len(rows) // most), 1)]


def _between(axis: Axis, known: Floats, most: int, whole: bool) -> list[float]:
    """Return about `most` round values between the `known` ones, with the middle of each hole."""
    positions, found = axis.positions(pd.DataFrame({axis.column: known})), []
    for start, stop in pairwise(positions):
        share = most * (stop - start) / np.ptp(positions)
        places, step = np.linspace(start, stop, (round(share) | 1) + 2, retstep=True)
        for place in places[1:-1] if share > 0.25 else ():
            low, value, high = axis.values(place + step * np.array([-0.3, 0, 0.3]))
            units = 10.0 ** np.ceil(np.log10(high - low)) * np.array([10, 5, 1, 0.5, 0.1])
            rounded = np.round(value / units) * units
            value = float(f"{rounded[(low <= rounded) & (rounded <= high)][0]:.15g}")
            found.append(float(round(value)) if whole else value)
    return found
