"""Everything that a ranking's report says."""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.basics.arrays import Floats, Ints, Mask
from benchpost.basics.estimate import FullEstimate
from benchpost.caveats import Caveat
from benchpost.engines.cross_check import disagreement
from benchpost.engines.diagnostics import diagnose_engine, failures
from benchpost.engines.fitting import Analysis
from benchpost.engines.mixture import Mixture
from benchpost.measuring.cells import Measured
from benchpost.measuring.gaps import Gaps
from benchpost.measuring.settings import EvaluationSettings, unlike_caveat
from benchpost.measuring.training import TrainedGaps, contrast_of
from benchpost.model.estimands import Estimand
from benchpost.model.joint import Joint
from benchpost.model.variation import variant_of
from benchpost.questions.compare.multiplier import Climb
from benchpost.questions.compare.observed import Headline
from benchpost.questions.compare.result import Comparison, FitDiagnostics
from benchpost.questions.describe import NamedPrior
from benchpost.questions.design import name_claim
from benchpost.questions.rank.budgets import Levelled, name_pairs
from benchpost.questions.rank.doubts import doubts_of
from benchpost.questions.rank.order import put_in_order
from benchpost.questions.rank.pairs import Contest, Pairs
from benchpost.questions.rank.result import Leaderboard, Order
from benchpost.questions.result import describe_scores

ESTIMANDS = {"algorithm": Estimand.algorithm, "local": Estimand.local, "headline": Estimand.here}


@dataclass(frozen=True, eq=False)
class Grounds:
    """What a table allows: the `claim`, its `status`, and the verdict if all pairs are `closed`.

    `cells` counts those of each method. The pairs that are `aliased` differ in more than method.
    """

    table: Measured
    claim: str
    status: str
    closed: str | None
    levels: dict[str, int]
    cells: Ints
    caveats: list[Caveat]
    aliased: Mask | bool = False

    @classmethod
    def of_pair(cls, found: Comparison, gaps: Measured) -> "Grounds":
        """Two methods are one contrast, so their comparison says what their table allows."""
        claim, verdict = found.design.claim_name, found.claim_verdict
        verdict = found.headline_verdict if claim == "headline" and found.cells == 1 else verdict
        if found.training and found.training.gap:
            claim, verdict = "algorithm", found.training.verdict
        elif found.training:
            claim, verdict = "algorithm", "not-identified"
        levels, cells = gaps.levels, found.cells
        if found.items and "workload" not in gaps.labels:
            levels, cells = {"item": found.items} | levels, found.items
        closed = None if verdict in ("better", "worse") else verdict
        caveats = [one for one in found.caveats if one.code not in found.withheld_by]
        return cls(gaps, claim, found.status, closed, levels, np.full(2, cells), caveats)

    @classmethod
    def of_many(
        cls, joint: Joint, levelled: Levelled | None, evaluation: EvaluationSettings
    ) -> "Grounds":
        board, declared = joint.board, joint.declared
        local = board.scope == "this-hardware" and not Estimand.local(declared).aliases
        claim = name_claim(bool(Estimand.algorithm(declared).aliases), local)
        doubts = doubts_of(board, board.pair.scores.methods, joint.unknown_noise)
        closed = "inconclusive" if any(caveat.code == "one-noise" for caveat in doubts) else None
        closed = "not-identified" if claim == "headline" and len(board.labels) > 1 else closed
        status = "identified" if claim == "algorithm" else "not-identified"
        status = levelled.status if levelled and claim == "algorithm" else status
        cells = board.present.sum(axis=1)
        caveats, names = [*doubts, *joint.caveats], board.pair.scores.methods
        aliased = levelled.aliased if levelled else np.zeros((len(names),) * 2, dtype=bool)
        for name in evaluation.values:
            if (apart := evaluation.apart(name)).any():
                caveats.append(unlike_caveat(name, name_pairs(names, apart)))
                # Models that are ranked as they are may differ in anything.
                aliased = aliased | (apart & bool(levelled))
        return cls(board, claim, status, closed, board.levels, cells, caveats, aliased)


def contest_of_pair(analysis: Analysis, claim: str) -> Contest:
    problem, measured = analysis.resolved.problem, None
    estimand = ESTIMANDS[claim](problem)
    if isinstance(analysis.resolved.gaps, TrainedGaps):
        estimand = Estimand.at_equal(problem) or estimand
    if claim == "headline":
        headline, steady = Headline.of(analysis.resolved), (analysis.integral or analysis).posterior
        # Where nothing bounds the noise, the gap is as uncertain as the model finds it.
        wide = Mixture(*np.array([[1], [headline.mean], [steady.of(estimand).sd]]))
        measured = headline.mixture(steady) if headline.noises else wide
    return Contest(analysis, estimand, [np.arange(2)], measured)


def targets_of(joint: Joint, claim: Estimand) -> list[Estimand]:
    board = joint.board
    part = board.components[0]
    rough = np.nanmean((board.scores - np.nanmean(board.scores, axis=0))[part], axis=1)
    order = part[np.argsort(rough, kind="stable")]
    return [
        claim.between(order[0], order[-1], name="the widest gap"),
        claim.between(*order[:2], name="the lowest gap"),
        claim.between(*order[-2:], name="the highest gap"),
    ]


def relative_scales(contest: Contest) -> Floats | None:
    """Return each method's multiple of the shared scales, at each point of the posterior."""
    variation = contest.claim.problem.variation
    if not (variation and variation.of):
        return None
    return np.sqrt(variation.main.variances[variant_of(len(contest.solution.posterior.weights))])


def leaderboard(
    grounds: Grounds, contest: Contest, target: Estimand, interval: float
) -> Leaderboard:
    """`target` is the gap whose computation is judged."""
    solution, problem, field = contest.solution, contest.claim.problem, grounds.table.pair
    posterior, names = (
        solution.posterior,
        field.names if problem.methods == 1 else field.scores.methods,
    )
    pairs = Pairs.of(contest, 1 if field.better == "higher" else -1, interval)
    diagnostics = diagnose_engine(posterior, target)
    faults = disagreement(solution.check) + failures(diagnostics)
    weak = pairs.weak & (grounds.closed is None) & np.logical_not(grounds.aliased)
    statuses = np.where(weak & (grounds.status == "identified"), "weak", grounds.status)
    statuses = np.where(grounds.aliased, "not-identified", statuses)
    passes = field.gap_scale == "difference" and np.isin(field.values, (0, 1)).all()
    closed, limit = "withheld" if faults else grounds.closed, 1.0 if passes else np.inf
    order = put_in_order(names, grounds.cells, pairs, statuses, closed, grounds.aliased, limit)
    if (own := relative_scales(contest)) is not None:
        means = dict(zip(names, (posterior.weights @ own).tolist(), strict=True))
        order.methods[:] = [replace(one, relative_scale=means[one.name]) for one in order.methods]
    budgets = _with_multipliers(order, grounds, contest, pairs.sign)
    first, caveats = order.pairs[0], [*faults, *grounds.caveats]
    if weak[names.index(first.baseline), names.index(first.candidate)]:
        message = (
            f"Whether {first.candidate} can be told from {first.baseline} depends on the priors: "
            "it changes when their widths are halved or doubled. Measure more, in a fresh sample "
            "of a size fixed beforehand."
        )
        caveats.append(Caveat("prior-sensitive", message))
    # The report gives the scales of one method's effects, where the model has those of a gap's.
    scales = {
        problem.factors[k].name: FullEstimate.of(posterior.scale(k, 2**-0.5), interval)
        for k in problem.unknown
        if not problem.factors[k].luck
    }
    return Leaderboard(
        **vars(describe_scores(field.scores, field.better, field.gap_scale, caveats)),
        **vars(order),
        interval=interval,
        status=first.status,
        scope=grounds.table.scope,
        claim=grounds.claim,
        reference=problem.reference,
        cells=max(len(grounds.table.labels), int(grounds.cells.max())),
        levels=grounds.levels,
        scales=_with_cell(scales),
        scale_prior=NamedPrior.of(problem),
        diagnostics=FitDiagnostics(
            **vars(diagnostics), seed=solution.sampler.seed, attempts=solution.attempts
        ),
        cross_check=solution.check,
        withheld_by=[caveat.code for caveat in faults],
        at_equal=budgets,
    )


def _with_multipliers(order: Order, grounds: Grounds, contest: Contest, sign: int) -> list[str]:
    """Give each method its multiplier, where budgets were held equal, and return their names."""
    table, levelled = grounds.table, contest.levelled
    contrast = contrast_of(table) if isinstance(table, Gaps) else None
    budgets = [*levelled.reference] if levelled else contrast.budgets if contrast else []
    if not budgets or grounds.closed == "not-identified":
        return budgets
    names = table.pair.scores.methods if levelled else table.pair.names
    for at, one in enumerate(order.methods):
        behind, ahead = map(names.index, (one.name, order.components[one.component][0]))
        if one.gap and not np.broadcast_to(grounds.aliased, (len(names),) * 2)[behind, ahead]:
            if levelled:
                climb = levelled.climb(behind, ahead)
            else:
                assert contrast
                climb, side = Climb.of(contrast), ahead - behind
                climb = replace(climb, weights=side * climb.weights, gaps=side * climb.gaps)
            lead = FullEstimate(-one.gap.mean, one.gap.sd, -one.gap.upper, -one.gap.lower)
            order.methods[at] = replace(one, multiplier=climb.multiplier(budgets[0], lead, sign))
    return budgets


def _with_cell(scales: dict[str, FullEstimate]) -> dict[str, FullEstimate]:
    """Programs may read `cell`, so the finest effect goes by that name too."""
    finest = [scales[name] for name in ("cell", "noise", "workload", "hardware") if name in scales]
    return scales | {"cell": finest[0]} if finest else scales
