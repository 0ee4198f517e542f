"""A design and its data, as they stand before any fit."""

from benchpost.caveats import Caveat
from benchpost.measuring.gaps import Gaps
from benchpost.model.inventory import Latent
from benchpost.model.problem import Problem
from benchpost.model.resolve import Resolved
from benchpost.model.terms import slope_term
from benchpost.questions.design import Design
from benchpost.questions.result import PairFindings, Record, describe_pair


class GapFindings(PairFindings):
    """`levels` counts each label's levels, and `only` names those that are alone."""

    cells: int
    items: int | None
    levels: dict[str, int]
    only: dict[str, str]


class FittedLatent(Latent, Record):
    contraction: float | None = None


class NamedPrior(Record):
    """`name` is `learned` if scales are `tied` to the cell scale, and else `independent`."""

    name: str
    source: str | None
    tied: list[str]

    @classmethod
    def of(cls, problem: Problem) -> "NamedPrior":
        tied = [problem.factors[k].name for k in problem.scale_prior().tied]
        if problem.ties and tied:
            return cls("learned", problem.ties.source, tied)
        return cls("independent", None, [])


class DesignCheck(GapFindings):
    kind = "design"
    scope: str
    equation: str
    inventory: list[Latent]
    design: Design
    scale_prior: NamedPrior


def describe_gaps(gaps: Gaps, caveats: list[Caveat]) -> GapFindings:
    levels = {name: labels.unique() for name, labels in gaps.labels.items()}
    return GapFindings(
        **vars(describe_pair(gaps.pair, caveats)),
        cells=len(gaps.values),
        items=gaps.measurement.items,
        levels={name: len(found) for name, found in levels.items()},
        only={name: found[0] for name, found in levels.items() if len(found) == 1},
    )


def equation(resolved: Resolved, design: Design) -> str:
    terms, point = [one.term for one in resolved.inventory if one.prior], design.reference
    point = {c.name: point[c.name] for c in resolved.problem.coefficients if c.name in point}
    return "gap = " + " + ".join(slope_term(t, point[t]) if t in point else t for t in terms)


def summarise_design(resolved: Resolved, design: Design) -> DesignCheck:
    return DesignCheck(
        **vars(describe_gaps(resolved.gaps, [*design.caveats, *resolved.caveats])),
        scope=design.scope,
        equation=equation(resolved, design),
        inventory=list(resolved.inventory),
        design=design,
        scale_prior=NamedPrior.of(resolved.problem),
    )
