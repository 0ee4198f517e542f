"""A fitted design, taken apart so that cells which were never measured can be written down."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchpost.arrays import Floats, Ints, Mask, group_rows, indicators
from benchpost.errors import InputError
from benchpost.model.resolve import Resolved
from benchpost.model.terms import Hardware
from benchpost.scores.noise import overlap

MAX_COLUMNS = 400


@dataclass(frozen=True, eq=False)
class Layout:
    """Each cell is a row of `columns`, in a `workload`, under a `setting`: machine and groups.

    The columns are the coefficients, then every effect but the workloads' and the cells' own. A
    new cell takes those marked `of_workload` from its workload, and the rest from its setting.
    `floor` is the part of a cell's noise that reruns leave, as with overlapping folds.
    Variances have one entry for each scenario; `prior` has shape (scenarios, columns).
    """

    columns: Floats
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

    @classmethod
    def of(cls, resolved: Resolved, scales: Floats) -> "Layout":
        problem, labels = resolved.problem, resolved.gaps.labels
        factors = problem.factors
        workload, first = _levels(labels, [key for key in labels if key == "workload"])
        laid_out = [k for k, factor in enumerate(factors) if factor.codes is not None]
        block = [k for k in laid_out if factors[k].name == "workload"]
        own = [
            k for k in problem.per_cell if len(factors[k].keys) != 1 and factors[k].name != "run"
        ]
        border = [k for k in laid_out if k not in block + own]
        if sum(factors[k].levels for k in border) > MAX_COLUMNS:
            raise InputError(
                f"Planning takes up to {MAX_COLUMNS} machines and groups.\nUse coarser labels."
            )
        columns = np.column_stack(
            [problem.columns, *(indicators(problem.codes(k)).toarray() for k in border)]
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

        machine = {"hardware", "run"}
        for term in resolved.declaration.terms:
            if isinstance(term, Hardware) and "hardware" in labels:
                machine |= {name for name, _ in term.descriptors}
        varies = {
            name
            for name, column in zip(owners, columns.T, strict=True)
            if (column != column[first][workload]).any()
        }
        single = {c.name for c in problem.coefficients if c.kind != "descriptor"} - {"workload"}
        attached = set(owners) - varies - machine - single
        descriptors = {
            c.name: (j, c.reference)
            for j, c in enumerate(problem.coefficients)
            if c.reference is not None
        }

        def variance(names: set[str]) -> Floats:
            return prior[
                :, [owners.index(name) for name in sorted(names & set(owners) - set(descriptors))]
            ].sum(axis=1)

        crossed = [
            key
            for key in labels
            if key != "workload" and key not in attached and key in {*owners, "hardware"}
        ]
        setting, member = _levels(labels, crossed)
        noise = np.maximum(problem.noise, 1e-10 * problem.spread**2)
        repeats, folds = resolved.gaps.measurement.repeats, resolved.gaps.pair.scores._folds
        floor = noise * (1 - 1 / overlap(repeats, folds) if folds else 0)
        noise = noise - floor
        return cls(
            columns,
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
        )

    def first_cells(self, codes: Ints) -> Ints:
        return group_rows([codes], len(codes))[1]

    def workload_sums(self, noise: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the cells' precisions, and each workload's total and weighted sum of rows."""
        weights = 1 / np.add.outer(self.cell_variance, self.floor + noise)
        members = indicators(self.workload).T.tocsr()
        sums = np.array([members @ (self.columns * one[:, None]) for one in weights])
        return weights, (members @ weights.T).T, sums

    def covariance(self, noise: Floats) -> Floats:
        """Return the columns' posterior covariance in each scenario, had the cells this `noise`."""
        weights, totals, sums = self.workload_sums(noise)
        found = []
        for weight, total, summed, variance, prior in zip(
            weights, totals, sums, self.workload_variance, self.prior, strict=True
        ):
            means = summed / total[:, None]
            within = self.columns - means[self.workload]
            gram = (within.T * weight) @ within + (means.T / (variance + 1 / total)) @ means
            sds = np.outer(prior, prior) ** 0.5
            found.append(np.linalg.inv(gram * sds + np.eye(len(prior))) * sds)
        return np.array(found)


def _levels(labels: pd.DataFrame, keys: list[str]) -> tuple[Ints, Ints]:
    return group_rows([labels[key].cat.codes.to_numpy() for key in keys], len(labels))
