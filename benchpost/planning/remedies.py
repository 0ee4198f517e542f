"""How far each plain way of measuring more would narrow an interval."""

from dataclasses import replace

import numpy as np

from benchpost.arrays import Floats, Ints, indicators
from benchpost.engines.posterior import Posterior
from benchpost.errors import InputError
from benchpost.model.resolve import Resolved
from benchpost.planning.layout import Layout
from benchpost.planning.scenarios import scenarios

MORE_MACHINES = 2


def remedies(resolved: Resolved, posterior: Posterior, contrast: Floats) -> dict[str, float]:
    """Return the share gained by twice the `runs` or `workloads`, or by more `hardware`."""
    weights, scales = scenarios(resolved.problem, posterior, 8)
    try:
        layout = Layout.of(resolved, scales)
    except InputError:
        return {}  # too large to plan for
    labels, larger = resolved.gaps.labels, {}
    if resolved.noise.source is not None:
        larger["runs"] = replace(layout, noise=layout.noise / 2)
    if len(layout.workload_names) > 1:
        larger["workloads"] = _twice_the_workloads(layout, resolved)
    if "hardware" in labels and labels["hardware"].nunique() > 1:
        larger["hardware"] = _more_machines(layout)

    def variance(one: Layout) -> float:
        corner = one.covariance(one.noise)[:, : len(contrast), : len(contrast)]
        return float(weights @ (corner @ contrast @ contrast))

    now = variance(layout)
    return {name: 1 - float(np.sqrt(variance(one) / now)) for name, one in larger.items()}


def _with_cells(
    layout: Layout, cells: Ints, columns: Floats, workload: Ints, prior: Floats
) -> Layout:
    old = np.pad(layout.columns, ((0, 0), (0, prior.shape[1])))
    return replace(
        layout,
        columns=np.vstack([old, columns]),
        workload=np.r_[layout.workload, workload],
        noise=np.r_[layout.noise, layout.noise[cells]],
        floor=np.r_[layout.floor, layout.floor[cells]],
        prior=np.hstack([layout.prior, prior]),
    )


def _twice_the_workloads(layout: Layout, resolved: Resolved) -> Layout:
    """Copy every workload. Copies keep their descriptors, and fall into families of their own."""
    families = layout.of_workload & (
        np.arange(len(layout.of_workload)) >= len(resolved.problem.coefficients)
    )
    columns = np.hstack([layout.columns * ~families, layout.columns[:, families]])
    workload = layout.workload + len(layout.workload_names)
    return _with_cells(
        layout, np.arange(len(workload)), columns, workload, layout.prior[:, families]
    )


def _more_machines(layout: Layout) -> Layout:
    fullest = np.flatnonzero(layout.setting == np.bincount(layout.setting).argmax())
    cells, machine = (
        np.tile(fullest, MORE_MACHINES),
        np.repeat(np.arange(MORE_MACHINES), len(fullest)),
    )
    columns = np.hstack([layout.columns[cells] * ~layout.of_machine, indicators(machine).toarray()])
    prior = np.tile(layout.new_machine_variance[:, None], MORE_MACHINES)
    return _with_cells(layout, cells, columns, layout.workload[cells], prior)
