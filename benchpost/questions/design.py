"""The design's diagnostics, and the measurement that would repair it."""

from dataclasses import dataclass, field

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.engines.analytic.conditioning import singular_values
from benchpost.measuring.cells import confounding_caveat
from benchpost.measuring.training import contrast_of
from benchpost.model.estimability import RowSpace
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem
from benchpost.model.repairs import repairs
from benchpost.model.resolve import Resolved


@dataclass(frozen=True)
class Design:
    """`rank` and `columns` count the coefficients, and their `latent_` twins every effect.

    `local_estimable` tells whether the gap on the one machine measured is estimable.
    """

    rank: int
    columns: int
    singular_values: list[float]
    condition_number: float | None
    aliased_with: list[str]
    local_estimable: bool
    latent_rank: int
    latent_columns: int
    reference: dict[str, float]
    # A result states these two itself, so they stay out of this part of its JSON.
    scope: str = field(default="", repr=False)
    caveats: tuple[Caveat, ...] = field(default=(), repr=False)

    @property
    def claim_name(self) -> str:
        return name_claim(bool(self.aliased_with), self.local_estimable)

    def claim(self, problem: Problem) -> Estimand:
        """Return what a report leads with: on one machine, the gap on that machine."""
        return Estimand.local(problem) if self.local_estimable else Estimand.algorithm(problem)


def name_claim(aliased: bool, local_estimable: bool) -> str:
    """Name the widest estimate that the workloads and machines allow."""
    return "local" if local_estimable else "headline" if aliased else "algorithm"


def claim_of(resolved: Resolved) -> Estimand:
    local = Estimand.local(resolved.problem)
    alone = resolved.gaps.scope == "this-hardware" and not local.aliases
    return local if alone else Estimand.algorithm(resolved.problem)


def diagnose(resolved: Resolved, scales: Floats | None = None) -> Design:
    """Diagnose the design, whitened at `scales` or else at typical values of their priors."""
    problem = resolved.problem
    coefficients = problem.coefficients
    space, scope = RowSpace.of(problem.columns[:, : problem.free]), resolved.gaps.scope
    aliased = Estimand.algorithm(problem).aliases
    singular = singular_values(problem, problem.typical_scales if scales is None else scales)
    singular[space.rank :] = 0
    effects = [f for f in problem.factors if f.codes is not None and not f.luck]
    effects = [f for f in effects if f.name != "noise"]
    saturated = any(factor.levels == len(problem.gaps) for factor in effects)
    trends, shown = _trends(resolved)
    singular = np.sort(np.r_[singular, trends])[::-1]
    return Design(
        scope=scope,
        rank=space.rank + shown,
        columns=problem.free + len(trends),
        singular_values=singular.tolist(),
        condition_number=float(singular[0] / singular[-1]) if singular[-1] > 0 else None,
        aliased_with=aliased,
        local_estimable=claim_of(resolved).name == "local",
        latent_rank=shown + len(problem.gaps) - (0 if saturated else resolved.residual.dof),
        latent_columns=len(trends) + len(coefficients) + sum(factor.levels for factor in effects),
        reference=problem.reference,
        caveats=tuple(_remedies(resolved, aliased, space) + _few_levels(problem, aliased)),
    )


def _trends(resolved: Resolved) -> tuple[Floats, int]:
    """Return the singular values and the rank that the budgets' trends add, if they add columns.

    A budget that is aliased already has a column, and one that never varies needs none.
    """
    contrast = contrast_of(resolved.gaps)
    if not contrast or contrast.aliases or not (rank := len(contrast.trend.whole.directions)):
        return np.empty(0), 0
    trend, width = contrast.trend, resolved.problem.normal_priors[1][0]
    sizes = np.linalg.svd(trend.whole.centring @ trend.logs, compute_uv=False)[:rank]
    # As for a descriptor, a slope's prior lets it explain a whole gap.
    noise = np.sqrt(trend.luck[0]) or resolved.problem.spread
    return sizes * width / trend.logs.std(axis=0).max() / noise, rank


def _remedies(resolved: Resolved, aliased: list[str], space: RowSpace) -> list[Caveat]:
    coefficients = [c for c in resolved.problem.coefficients if c.name in aliased]
    gaps = resolved.gaps
    caveats = [confounding_caveat(gaps.pair, *apart) for apart in gaps.confounded.items()]
    lacking = [one.term for one in repairs(resolved, aliased) if not one.runs]
    caveats += [_one_level(term) for term in lacking if term != "descriptors"]
    descriptors = [c for c in coefficients if c.kind == "descriptor"]
    if descriptors:
        free = sum(c.kind in ("algorithm", "descriptor") for c in resolved.problem.coefficients)
        point = listing(f"{c.name} = {c.reference:g}" for c in descriptors)
        message = (
            f"The cells cannot separate the algorithm from {listing(c.name for c in descriptors)}. "
            f"Measure a cell at {point}, or {count_of(free - space.rank, 'more cell')} whose "
            "descriptors are not a linear combination of those measured."
        )
        caveats.append(Caveat("too-few-rows", message))
    return caveats


def _one_level(name: str) -> Caveat:
    if name == "noise":
        message = (
            "One measurement cannot be told from its own noise. Repeat the runs, or give an se."
        )
    else:
        other = {"hardware": "machine"}.get(name, name)
        message = (
            f"With one {other}, the algorithm's effect cannot be told from that {other}'s. To "
            f"learn about others, run both methods on a second {other}; three or more are better."
        )
    return Caveat(f"one-{name}", message)


def _few_levels(problem: Problem, aliased: list[str]) -> list[Caveat]:
    few = [f for f in problem.factors if f.default and f.levels <= 3 and f.name != "noise"]
    few = [f for f in few if len(f.keys) == 1 and not (aliased and f.name == "hardware")]
    if not few:
        return []
    message = (
        f"With only {listing(count_of(f.levels, f.name) for f in few)}, how much the gap varies "
        f"by {' or '.join(f.name for f in few)} rests partly on its prior. More would settle it."
    )
    return [Caveat("few-levels", message)]
