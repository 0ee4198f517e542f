"""How contraction would change with the design. The scales stay at their posterior medians."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError, check_number
from benchpost.engines.analytic.conditioning import singular_values
from benchpost.engines.analytic.integration import solver_for
from benchpost.engines.fitting import Analysis
from benchpost.model.estimability import RowSpace
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem
from benchpost.questions.compare.contraction import median_scales

SPREADS = (1.0, 0.3, 0.1, 0.03, 0.01, 0.005)
_MOST_STEPS = 40


def by_workloads(analysis: Analysis) -> list[dict[str, Any]]:
    """Return the posterior from the table's first workload, its first two, and so on."""
    gaps, problem = analysis.resolved.gaps, analysis.resolved.problem
    if "workload" not in gaps.labels:
        raise InputError("The table records no workloads.\nName their column with workload=.")
    frame = gaps.pair.scores.frame
    listed = frame["workload" if "workload" in frame else "item"].cat.codes.unique()
    codes = gaps.labels["workload"].cat.codes.to_numpy()
    order = listed[np.isin(listed, codes)]
    counts = np.geomspace(
        1, len(order), 4 * _MOST_STEPS if len(order) <= _MOST_STEPS else _MOST_STEPS
    )
    scales = median_scales(problem, analysis.posterior)
    return [
        {
            "workloads": count,
            **_closed_form(problem.subset(np.flatnonzero(np.isin(codes, order[:count]))), scales),
        }
        for count in np.unique(counts.round().astype(int))
    ]


def by_conditioning(
    analysis: Analysis, spreads: Sequence[float], towards: float | None
) -> list[dict[str, Any]]:
    """Return the posterior with each descriptor d moved to c + spread × (d − c)."""
    problem = analysis.resolved.problem
    if not any(c.kind == "descriptor" for c in problem.coefficients):
        raise InputError(
            "Without descriptors the condition number is 1.\nDeclare some, as in "
            'Workload(descriptors={"log_size": 12}).'
        )
    scales, rows = median_scales(problem, analysis.posterior), []
    for spread in spreads:
        spread = check_number("A spread", spread, above=0)
        moved = list(problem.coefficients)
        for j, c in enumerate(moved):
            if c.reference is not None:
                centre = c.column.mean() if towards is None else towards - c.reference
                moved[j] = replace(c, column=centre + spread * (c.column - centre))
        found = _closed_form(replace(problem, coefficients=tuple(moved)), scales)
        # The gaps were measured at the real descriptors, so only the width carries over.
        rows.append({"spread": spread} | {k: v for k, v in found.items() if "mean" not in k})
    return rows


def _closed_form(problem: Problem, scales: Floats) -> dict[str, Any]:
    """Take every term as normal, whatever its prior or the likelihood."""
    solver, rank = solver_for(problem), RowSpace.of(problem.columns[:, : problem.free]).rank
    given = solver.condition(solver.information(scales[None]), scales[None])
    singular, estimands = singular_values(problem, scales), Estimand.reported(problem)
    found = {
        "rank": rank,
        "condition_number": singular[0] / singular[-1] if rank == len(singular) else np.inf,
        "mean": given.means[0] @ estimands[0].weights,
    }
    for prefix, estimand in zip(("", "local_"), estimands, strict=False):
        sd = float(np.linalg.norm(estimand.weights @ given.roots[0]))
        found |= {f"{prefix}sd": sd, f"{prefix}contraction": 1 - sd / estimand.prior_sd(scales)}
    return found
