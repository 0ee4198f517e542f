"""The measurements to choose from: any that the design suggests, or those on the user's list."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_means
from benchpost.questions.plan.knowledge import Knowledge
from benchpost.questions.plan.layout import CellLayout
from benchpost.questions.result import Record

MAX_NEW_MACHINES = 60
# Exchangeable levels are alike, so a few of them show what all the rest would gain.
_MOST_CELLS, _PARTNERS = 3000, 12


@dataclass(frozen=True)
class Costs:
    """What a new workload or machine costs on top of measuring it. Measuring one cell costs 1."""

    workload: float = 0.0
    hardware: float = 0.0


class Offer(Record):
    """Both methods on a cell, unless it names a `method`. The `new_` fields number new levels.

    With a smooth, `curve` is the level that has its own, and `groups` are the workload's.
    """

    method: str | None
    workload: str | None
    hardware: str | None
    kind: str
    new_workload: int | None
    new_hardware: int | None
    descriptors: dict[str, float]
    curve: str | None
    groups: dict[str, str]
    cost: float


class Menu:
    """Offers, each with its `workloads` and `settings` number and `prices` entry.

    A number past the layout's own is a new level, and is `opened` once it has been measured.
    """

    def __init__(self, layout: CellLayout, knowledge: Knowledge, costs: Costs) -> None:
        self.layout, self.knowledge, self.costs = layout, knowledge, costs
        self.workloads = self.settings = np.empty(0, dtype=np.int64)
        self.prices, self.measured = np.empty(0), np.empty(0, dtype=bool)
        self.workload_names: list[str | None] = list(layout.workload_names)
        self.setting_names = list(layout.setting_names)
        self.opened = [
            dict.fromkeys(range(len(names))) for names in (self.workload_names, self.setting_names)
        ]
        self._fresh = np.empty((2, 0), dtype=bool)
        self._places: list[dict[str, Any]] = []
        self._by = next(filter(None, map(layout.curve_key, layout.smooths)), None)
        self._typical = group_means(layout.workload, layout.batch_noise, len(self.workload_names))
        cells = layout.workload * len(self.setting_names) + layout.setting
        self._cell = pd.Series(np.arange(len(cells)), cells).groupby(level=0).first()

    def add(
        self,
        workloads: Ints,
        settings: Ints,
        rows: Floats,
        blocks: Ints,
        cells: pd.DataFrame | None,
        noise: Any = np.nan,
        prices: Any = 1.0,
    ) -> None:
        """`cells` are the offers that have a place on the curves, indexed by their positions."""
        layout, known = (
            self.layout,
            (len(self.layout.workload_names), len(self.layout.setting_names)),
        )
        key = np.where(
            (workloads < known[0]) & (settings < known[1]), workloads * known[1] + settings, -1
        )
        cell = self._cell.reindex(key, fill_value=-1).to_numpy()
        measured = cell >= 0
        rows[measured, : layout.columns.shape[1]] = layout.columns[cell[measured]].toarray()
        usual = np.append(self._typical, layout.batch_noise.mean())[np.minimum(workloads, known[0])]
        noise = np.where(
            np.isnan(noise), np.where(measured, layout.batch_noise[cell], usual), noise
        )
        floor = np.where(measured, layout.floor[cell], layout.floor.mean())
        floor, places = np.tile(floor, (len(layout.prior), 1)), {}
        if cells is not None:
            floor[:, cells.index] += layout.missed(cells) * ~measured[cells.index]
            places = cells.to_dict("index")
            reruns = layout.cells.iloc[cell[measured]].set_axis(np.flatnonzero(measured))
            places |= reruns.to_dict("index")
        self._places += [places.get(at, {}) for at in range(len(rows))]
        self.knowledge.offer(rows, blocks, noise, measured / layout.noise[cell], floor)
        self.workloads, self.settings = (
            np.r_[self.workloads, workloads],
            np.r_[self.settings, settings],
        )
        self.prices, self.measured = (
            np.r_[self.prices, prices * np.ones(len(rows))],
            np.r_[self.measured, measured],
        )
        fresh = [
            ~np.isin(part, list(opened))
            for part, opened in zip((workloads, settings), self.opened, strict=True)
        ]
        self._fresh = np.hstack([self._fresh, fresh])

    def full_prices(self, share: float = 1.0) -> Floats:
        """Return each offer's cost, with this `share` of a new machine's."""
        opening = np.where(self._fresh.T, [self.costs.workload, share * self.costs.hardware], 0)
        return self.prices + opening.sum(axis=1)

    def kinds(self) -> np.ndarray:
        names = np.array(["cell", "workload", "hardware", "workload-and-hardware", "runs"])
        return names[np.where(self.measured, 4, self._fresh[0] + 2 * self._fresh[1])]

    def describe(self, offer: int) -> Offer:
        def level(side: int, at: int, names: list[Any], known: int) -> tuple[Any, int | None]:
            if at < known or isinstance(names[at], str):
                return names[at], None
            return None, [*self.opened[side], at].index(at) - known + 1

        layout, row, place = self.layout, self.knowledge.rows[offer], self._places[offer]
        workload, new_w = level(
            0, self.workloads[offer], self.workload_names, len(layout.workload_names)
        )
        hardware, new_h = level(
            1, self.settings[offer], self.setting_names, len(layout.setting_names)
        )
        descriptors = {name: row[j] + at for name, (j, at) in layout.descriptors.items()}
        descriptors |= {s.column: float(place[s.column]) for s in layout.smooths if place}
        labels = {key: label for key, label in place.items() if isinstance(label, str)}
        groups = {key: labels[key] for key in layout.families if key in labels}
        curve = labels.get(self._by) if self._by else None
        kind, cost = self.kinds()[offer], self.full_prices()[offer]
        return Offer(None, workload, hardware, kind, new_w, new_h, descriptors, curve, groups, cost)

    def take(self, offer: int) -> None:
        self.knowledge.measure(offer)
        self.measured[offer] = True
        for side, levels in enumerate((self.workloads, self.settings)):
            self.opened[side].setdefault(int(levels[offer]))
            self._fresh[side, levels == levels[offer]] = False


class OpenMenu(Menu):
    """Reruns, missing cells, and always one more workload and machine, at the reference point."""

    def __init__(
        self, layout: CellLayout, weights: Floats, contrast: Floats, costs: Costs, both_new: bool
    ) -> None:
        """`both_new` also offers a new workload on a new machine, as one step."""
        settings = len(layout.setting_names)
        precision = np.bincount(
            layout.workload, 1 / (layout.noise + weights @ layout.cell_variance)
        )
        order = np.argsort(precision, kind="stable")
        partners = order[::-1][:_PARTNERS]
        kept = np.union1d(order[: _MOST_CELLS // settings + 1], partners)
        super().__init__(layout, Knowledge(layout, weights, contrast, kept), costs)
        self._partners, self._block = list(partners), {int(w): at for at, w in enumerate(kept)}
        self._of_workload = layout.first_rows(layout.workload) * layout.of_workload
        self._of_setting = list(layout.first_rows(layout.setting) * ~layout.of_workload)
        self._prefixes = [prefix for smooth in layout.smooths for prefix in smooth.prefixes]
        self._sides = [
            layout.cells[names].groupby(codes).first()
            for names, codes in (
                (layout.marks("workload"), layout.workload),
                (layout.setting_keys + layout.marks("hardware"), layout.setting),
            )
            if layout.smooths
        ]
        self._cross(kept, range(settings))
        self._next = [-1, -1]
        if np.isfinite(costs.workload):
            self._add_workload()
        if np.isfinite(costs.hardware):
            self._add_machine()
        if both_new and min(self._next) >= 0:
            self._cross([self._next[0]], [self._next[1]])

    def take(self, offer: int) -> None:
        workload, setting = int(self.workloads[offer]), int(self.settings[offer])
        super().take(offer)
        if workload == self._next[0]:
            self._partners = [workload, *self._partners][:_PARTNERS]
            if self._next[1] >= 0:
                self._cross([workload], [self._next[1]])
            self._add_workload()
        if (
            setting == self._next[1]
            and len(self.setting_names) - len(self.layout.setting_names) < MAX_NEW_MACHINES
        ):
            if self._next[0] >= 0:
                self._cross([self._next[0]], [setting])
            self._add_machine()

    def _add_workload(self) -> None:
        self._next[0] = len(self.workload_names)
        self.workload_names.append(None)
        self._block[self._next[0]] = int(
            self.knowledge.add_workloads(self.layout.new_workload_variance)[0]
        )
        used = np.bincount(self.settings[self.measured], minlength=len(self.setting_names))
        self._cross([self._next[0]], sorted(self.opened[1], key=lambda s: (used[s], s))[:_PARTNERS])

    def _add_machine(self) -> None:
        self._next[1] = len(self.setting_names)
        self.setting_names.append(None)
        row = np.zeros(self.knowledge.add_machine(self.layout.new_machine_variance) + 1)
        row[: len(self.layout.of_machine)], row[-1] = (
            self._of_setting[0] * ~self.layout.of_machine,
            1,
        )
        self._of_setting.append(row)
        self._cross(self._partners, [self._next[1]])

    def _cross(self, workloads: Any, settings: Any) -> None:
        each, under = np.repeat(workloads, len(settings)), np.tile(list(settings), len(workloads))
        parts = [
            np.pad(self._of_setting[s], (0, self.knowledge.width - len(self._of_setting[s])))
            for s in settings
        ]
        rows, known = np.tile(parts, (len(workloads), 1)), each < len(self._of_workload)
        rows[known, : self._of_workload.shape[1]] += self._of_workload[each[known]]
        cells = self._placed(each, under) if self.layout.smooths else None
        if cells is not None:
            # A new level that sets the value is taken to lie at the curves' mean, which is 0.
            along = np.flatnonzero(self.layout.owned(*self._prefixes))
            rows[:, along] = 0
            rows[np.ix_(cells.index, along)] = self.layout.along(cells)[:, along]
        self.add(each, under, rows, np.array([self._block[w] for w in each]), cells)

    def _placed(self, workloads: Ints, settings: Ints) -> pd.DataFrame:
        """Return the labels and values of those cells whose levels settle the smooths' columns."""
        sides = zip(self._sides, (workloads, settings), strict=True)
        cells = pd.concat([one.reindex(at).reset_index(drop=True) for one, at in sides], axis=1)
        return cells.dropna(subset=[smooth.column for smooth in self.layout.smooths])


class ListedMenu(Menu):
    """The user's candidates: a frame of `workload`, `hardware`, `cost`, `se` and other columns."""

    def __init__(
        self,
        layout: CellLayout,
        weights: Floats,
        contrast: Floats,
        costs: Costs,
        listed: pd.DataFrame,
    ) -> None:
        workloads, names = _numbered(listed["workload"], layout.workload_names)
        settings, machines = _numbered(listed["hardware"], layout.setting_names)
        known = workloads < len(layout.workload_names)
        kept, blocks = np.unique(workloads[known]), np.unique(workloads, return_inverse=True)[1]
        super().__init__(layout, Knowledge(layout, weights, contrast, kept), costs)
        self.workload_names, self.setting_names = names, machines
        # Candidates never bring a new family.
        variance = layout.workload_variance if layout.families else layout.new_workload_variance
        self.knowledge.add_workloads(variance, len(names) - len(layout.workload_names))
        new = np.arange(len(layout.setting_names), len(machines))
        for _ in new:
            self.knowledge.add_machine(layout.new_machine_variance)
        cells = _as_cells(layout, listed, workloads, settings)
        rows = np.hstack([layout.encode(cells), settings[:, None] == new])
        self.add(
            workloads,
            settings,
            rows,
            blocks,
            cells.reset_index(drop=True) if layout.smooths else None,
            listed["se"].to_numpy() ** 2,
            listed["cost"].to_numpy(),
        )


def _as_cells(
    layout: CellLayout, listed: pd.DataFrame, workloads: Ints, settings: Ints
) -> pd.DataFrame:
    """Give the candidates every label that a measured cell has."""
    cells = listed.copy()
    for keys, measured, codes in (
        (layout.families, layout.workload, workloads),
        (layout.setting_keys, layout.setting, settings),
    ):
        for key in keys if codes.max() <= measured.max() else ():
            cells[key] = layout.cells[key].groupby(measured).first().to_numpy()[codes]
    return cells


def _numbered(labels: pd.Series, known: list[Any]) -> tuple[Ints, list[Any]]:
    names = list(dict.fromkeys([*known, *labels]))
    number = {name: at for at, name in enumerate(names)}
    return np.array([number[label] for label in labels]), names
