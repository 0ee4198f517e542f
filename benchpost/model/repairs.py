"""What a design lacks to identify the algorithm. The planner and the reports' remedies share it."""

from dataclasses import dataclass

from benchpost.measuring.cells import missing_runs
from benchpost.model.resolve import Resolved


@dataclass(frozen=True)
class Repair:
    """`term` needs a second level, or is `descriptors`.

    If the methods share no level of it, `runs` holds each method with a level that it lacks.
    """

    term: str
    runs: tuple[tuple[str, str], ...] = ()


def repairs(resolved: Resolved, aliased: list[str]) -> list[Repair]:
    gaps, found = resolved.gaps, [c for c in resolved.problem.coefficients if c.name in aliased]
    return [
        *(
            Repair(name, missing_runs(gaps.pair, levels))
            for name, levels in gaps.confounded.items()
        ),
        *(Repair(c.name) for c in found if c.kind == "one-level"),
        *[Repair("descriptors")] * any(c.kind == "descriptor" for c in found),
    ]
