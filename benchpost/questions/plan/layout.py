"""A fitted design, taken apart so that cells which were never measured can be written down."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, Mask, group_rows, indicators
from benchpost.basics.errors import InputError
from benchpost.engines.analytic.blocks import exact_blocks
from benchpost.measuring.noise import overlap
from benchpost.model.effects import REPLICATE, RERUN, RUN, Factor
from benchpost.model.grouped import weighted_sums
from benchpost.model.problem import Problem
from benchpost.model.resolve import Resolved
from benchpost.model.series import smooths_of
from benchpost.model.smooth import Smooth
from benchpost.questions.plan.leftover import Leftover, leftovers

MAX_COLUMNS = 400


@dataclass(frozen=True, eq=False)
class CellLayout:
    """Each cell is a row of `columns`, in a `workload`, under a `setting`: machine and groups.

    The columns are the coefficients, then all `factors` but the workloads' and the cells' own, then
    any `leftovers`. `owners` names the effect of each.
    Those marked `of_workload` follow the workload, and the rest follow the setting.
    `floor` is the part of a cell's noise that reruns leave, as with overlapping folds.
    Variances have one entry for each scenario; `prior` has shape (scenarios, columns).
    """

    columns: sparse.csr_array
    cells: pd.DataFrame
    problem: Problem
    factors: tuple[Factor, ...]
    of_workload: Mask
    of_machine: Mask
    descriptors: dict[str, tuple[int, float]]
    workload: Ints
    setting: Ints
    workload_names: list[str]
    setting_names: list[str | None]
    setting_keys: list[str]
    families: list[str]
    floor: Floats
    noise: Floats
    batch_noise: Floats
    prior: Floats
    cell_variance: Floats
    workload_variance: Floats
    new_workload_variance: Floats
    new_machine_variance: Floats
    owners: list[str]
    scales: Floats
    smooths: list[Smooth]
    leftovers: tuple[Leftover, ...] = ()

    @classmethod
    def of(cls, resolved: Resolved, scales: Floats) -> "CellLayout":
        problem, labels = resolved.problem, resolved.gaps.labels
        factors = problem.factors
        workload, first = _levels(labels, [key for key in labels if key == "workload"])
        block = [k for k in problem.laid_out if factors[k].name == "workload"]
        own = [k for k in problem.per_cell if len(factors[k].keys) != 1 and not factors[k].luck]
        border = [k for k in problem.laid_out if k not in block + own]
        if sum(factors[k].levels for k in border) > MAX_COLUMNS:
            raise InputError(
                f"Planning takes up to {MAX_COLUMNS} machines and groups.\nUse coarser labels."
            )
        columns = sparse.hstack(
            [sparse.csr_array(problem.columns), *(indicators(problem.codes(k)) for k in border)],
            format="csr",
        )
        owners = [c.name for c in problem.coefficients]
        owners += [factors[k].name for k in border for _ in range(factors[k].levels)]
        prior = (
            np.column_stack(
                [
                    problem.coefficient_sds(scales),
                    *(scales[:, [k] * factors[k].levels] for k in border),
                ]
            )
            ** 2
        )

        machine = {"hardware", RUN, RERUN}
        for term in resolved.declaration.terms:
            if term.name == "hardware" and "hardware" in labels:
                machine |= set(term.slopes)
        varies = {owners[at] for at in np.unique((columns != columns[first[workload]]).indices)}
        single = {c.name for c in problem.coefficients if c.single} - {"workload"} | {
            "algorithm",
            REPLICATE,
        }
        slopes = {c.name for c in problem.coefficients if not c.single}
        attached = set(owners) - varies - machine - single
        descriptors = {
            c.name: (j, c.reference)
            for j, c in enumerate(problem.coefficients)
            if c.reference is not None
        }

        def variance(names: set[str]) -> Floats:
            return prior[
                :, [owners.index(name) for name in sorted(names & set(owners) - slopes)]
            ].sum(axis=1)

        crossed = [
            key
            for key in labels
            if key != "workload" and key not in attached and key in {*owners, "hardware"}
        ]
        setting, member = _levels(labels, crossed)
        noise = np.maximum(
            problem.noise * problem.noise_times(scales).mean(), 1e-10 * problem.spread**2
        )
        repeats, folds = resolved.gaps.measurement.repeats, resolved.gaps.pair.scores._folds
        floor = noise * (1 - 1 / overlap(repeats, folds) if folds else 0)
        noise = noise - floor
        return cls(
            columns,
            resolved.gaps.frame,
            problem,
            tuple(factors[k] for k in border),
            np.isin(owners, list(attached)),
            np.isin(owners, list(machine)),
            descriptors,
            workload,
            setting,
            list(labels["workload"].iloc[first]) if "workload" in labels else ["all"],
            [" on ".join(row) or None for row in labels[crossed].iloc[member].to_numpy()],
            crossed,
            [key for key in labels if key != "workload" and key not in crossed],
            floor,
            noise,
            noise * repeats / np.median(repeats),
            prior,
            (scales[:, own] ** 2).sum(axis=1),
            (scales[:, block] ** 2).sum(axis=1),
            (scales[:, block] ** 2).sum(axis=1) + variance(attached),
            variance(machine),
            owners,
            scales,
            smooths_of(resolved.declaration),
        )

    def with_leftovers(self) -> "CellLayout":
        """Return the layout with columns for what its curves do between their knots."""
        found = [one for s in self.smooths for one in leftovers(self.problem, s, self.cells)]
        factors = [one.factor for one in found for _ in one.shapes.T]
        added = (sparse.csr_array(one.encode(self.cells)) for one in found)
        return replace(
            self,
            columns=sparse.hstack([self.columns, *added], "csr"),
            prior=np.hstack([self.prior, self.scales[:, factors] ** 2]),
            owners=self.owners + [self.problem.factors[k].name for k in factors],
            of_workload=np.pad(self.of_workload, (0, len(factors))),
            of_machine=np.pad(self.of_machine, (0, len(factors))),
            leftovers=tuple(found),
        )

    @property
    def keys(self) -> list[str]:
        return [*["workload"] * ("workload" in self.cells), *self.families, *self.setting_keys]

    def owned(self, *prefixes: str) -> Mask:
        return np.array([name.startswith(prefixes) for name in self.owners])

    def curves_by(self, *keys: str) -> Mask:
        """Mark the columns of the curves that each level of these labels has for itself."""
        own = (smooth for smooth in self.smooths if smooth.by in keys)
        return self.owned(*(f"{prefix}_by_" for smooth in own for prefix in smooth.prefixes))

    def follows(self, column: str, *keys: str) -> bool:
        """Tell whether `column` has one value for each combination of these labels."""
        if not keys or not set(keys) <= set(self.keys):
            return False
        return bool(self.cells.groupby([*keys], observed=True)[column].nunique().max() == 1)

    def curve_key(self, smooth: Smooth) -> str | None:
        """Return the label that has a curve for each level. Levels at one value each have none."""
        by = smooth.by
        return by if by in self.keys and not self.follows(smooth.column, str(by)) else None

    def carrier(self, smooth: Smooth) -> str:
        """Return the role in which a new value of the smooth's column is a new level."""
        machines = self.follows(smooth.column, "hardware")
        return (
            "hardware" if machines and not self.follows(smooth.column, "workload") else "workload"
        )

    def marks(self, role: str) -> list[str]:
        """Return the columns that tell this role's levels apart along the curves."""
        columns = [smooth.column for smooth in self.smooths if self.carrier(smooth) == role]
        return self.families * (role == "workload") + columns

    def named(self, rows: pd.DataFrame, role: str) -> pd.DataFrame:
        """Give each row the level of `role` that has its marks. A new one has them as its name."""
        marks = self.marks(role)
        known = dict(zip(self.cells[marks].itertuples(False, None), self.cells[role], strict=True))
        names = [known.get(one, one) for one in rows[marks].itertuples(False, None)]
        return rows.assign(**{role: pd.Series(names, dtype=object).to_numpy()})

    def encode(self, rows: pd.DataFrame) -> Floats:
        """Return the columns of any cells. A level that was never measured has none."""
        levels = [one.encode(rows)[:, None] == np.arange(one.levels) for one in self.factors]
        between = (one.encode(rows) for one in self.leftovers)
        return np.column_stack([self.problem.encode(rows), *levels, *between])

    def along(self, rows: pd.DataFrame) -> Floats:
        """Return the smooths' columns of any cells, and 0 in the others."""
        found = np.zeros((len(rows), len(self.owners)))
        for places in self.problem.variables.values():
            if (first := self.problem.coefficients[places[0]]).kind in ("trend", "curve"):
                found[:, places] = first.encode(rows)
        if self.leftovers:
            between = np.hstack([one.encode(rows) for one in self.leftovers])
            found[:, -between.shape[1] :] = between
        return found

    def missed(self, rows: pd.DataFrame) -> Floats:
        """Return the curves' variance that no column holds: (scenarios, rows)."""
        found = self.problem.leftover(rows)
        for one in self.leftovers:
            found[:, one.factor] -= (one.encode(rows) ** 2).sum(axis=1)
        return self.scales**2 @ found.clip(0).T

    def first_rows(self, codes: Ints) -> Floats:
        """Return the columns of one cell in each level."""
        return self.columns[group_rows([codes], len(codes))[1]].toarray()

    def workload_sums(self, workloads: Ints) -> tuple[Floats, Floats, Floats]:
        """Return the precisions of these workloads' cells, their totals, and the sums of rows.

        `workloads` are in rising order.
        """
        cells = np.flatnonzero(np.isin(self.workload, workloads))
        codes = np.searchsorted(workloads, self.workload[cells])
        weights = 1 / np.add.outer((self.floor + self.noise)[cells], self.cell_variance)
        totals = np.array([np.bincount(codes, one) for one in weights.T], dtype=float)
        return weights.T, totals, weighted_sums(self.columns[cells], codes, weights).swapaxes(0, 1)

    def covariance(self, noise: Floats) -> Floats:
        """Return the columns' posterior covariance in each scenario, had the cells this `noise`."""
        grams = self._grams(self.columns, noise)
        sds = np.sqrt(self.prior[:, :, None] * self.prior[:, None])
        return np.linalg.inv(grams * sds + np.eye(self.prior.shape[1])) * sds

    def means(self, covariance: Floats) -> Floats:
        """Return the columns' posterior mean in each scenario, given their `covariance`."""
        before = self.problem.normal_priors[0]
        before = np.pad(before, (0, len(self.owners) - len(before)))
        rest = sparse.csr_array((self.problem.gaps - self.columns @ before)[:, None])
        grams = self._grams(sparse.hstack([self.columns, rest], "csr"), self.noise)
        return before + (covariance @ grams[:, :-1, -1:])[..., 0]

    def _grams(self, columns: sparse.csr_array, noise: Floats) -> Floats:
        variances = np.column_stack(
            [self.cell_variance, self.workload_variance, np.zeros(len(self.prior))]
        )
        return exact_blocks(columns, self.workload, self.floor + noise)(variances)[0]


def _levels(labels: pd.DataFrame, keys: list[str]) -> tuple[Ints, Ints]:
    return group_rows([labels[key].cat.codes.to_numpy() for key in keys], len(labels))
