"""How far each plain way of measuring more would narrow an interval."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, Mask, indicators
from benchpost.basics.errors import InputError
from benchpost.engines.posterior import Posterior
from benchpost.model.resolve import Resolved
from benchpost.questions.plan.knowledge import summed_variance
from benchpost.questions.plan.layout import CellLayout
from benchpost.questions.plan.scenarios import scenarios

MORE_MACHINES = 2


def remedies(resolved: Resolved, posterior: Posterior, contrast: Floats) -> dict[str, float]:
    """Return the share gained by twice the `runs` or `workloads`, or by more `hardware`."""
    weights, scales = scenarios(resolved.problem, posterior, 8)
    try:
        layout = CellLayout.of(resolved, scales)
    except InputError:
        return {}  # too large to plan for
    labels, larger = resolved.gaps.labels, {}
    if resolved.noise.source is not None:
        larger["runs"] = replace(layout, noise=layout.noise / 2)
    if len(layout.workload_names) > 1:
        larger["workloads"] = _twice_the_workloads(layout, resolved)
    if "hardware" in labels and labels["hardware"].nunique() > 1:
        larger["hardware"] = _more_machines(layout)

    def variance(one: CellLayout) -> float:
        return float(weights @ summed_variance(one.covariance(one.noise), contrast))

    now = variance(layout)
    return {name: 1 - float(np.sqrt(variance(one) / now)) for name, one in larger.items()}


def _with_cells(
    layout: CellLayout, cells: Ints, columns: sparse.csr_array, workload: Ints, prior: Floats
) -> CellLayout:
    old = sparse.hstack(
        [layout.columns, sparse.csr_array((len(layout.workload), prior.shape[1]))], "csr"
    )
    return replace(
        layout,
        columns=sparse.vstack([old, columns], "csr"),
        workload=np.r_[layout.workload, workload],
        noise=np.r_[layout.noise, layout.noise[cells]],
        floor=np.r_[layout.floor, layout.floor[cells]],
        prior=np.hstack([layout.prior, prior]),
    )


def _without(rows: sparse.csr_array, columns: Mask) -> sparse.csr_array:
    return rows @ sparse.diags_array(1.0 * ~columns)


def _twice_the_workloads(layout: CellLayout, resolved: Resolved) -> CellLayout:
    """Copy every workload. Copies keep their descriptors, and fall into families of their own."""
    families = layout.of_workload & (
        np.arange(len(layout.of_workload)) >= len(resolved.problem.coefficients)
    )
    families |= layout.curves_by(*layout.families)
    columns = sparse.hstack(
        [_without(layout.columns, families), layout.columns[:, families]], "csr"
    )
    workload = layout.workload + len(layout.workload_names)
    return _with_cells(
        layout, np.arange(len(workload)), columns, workload, layout.prior[:, families]
    )


def _more_machines(layout: CellLayout) -> CellLayout:
    fullest = np.flatnonzero(layout.setting == np.bincount(layout.setting).argmax())
    cells = np.tile(fullest, MORE_MACHINES)
    machine = np.repeat(np.arange(MORE_MACHINES), len(fullest))
    # Each new machine has a curve of its own, over the values of the fullest.
    curves = layout.curves_by("hardware")
    own = np.flatnonzero(curves & (abs(layout.columns[fullest]).sum(axis=0) > 0))
    shared = _without(layout.columns[cells], layout.of_machine | curves)
    copies = sparse.block_diag([layout.columns[fullest][:, own]] * MORE_MACHINES)
    columns = sparse.hstack([shared, indicators(machine), copies], "csr")
    priors = layout.new_machine_variance[:, None], layout.prior[:, own]
    prior = np.hstack([np.tile(one, MORE_MACHINES) for one in priors])
    return _with_cells(layout, cells, columns, layout.workload[cells], prior)
