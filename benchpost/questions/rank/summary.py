"""Everything that a ranking's report says. With two methods, it is what their comparison says."""

import numpy as np

from benchpost.basics.estimate import FullEstimate
from benchpost.caveats import Caveat
from benchpost.engines.cross_check import disagreement
from benchpost.engines.diagnostics import diagnose_engine, failures
from benchpost.engines.fitting import Solution
from benchpost.measuring.cells import Measured
from benchpost.model.estimands import Estimand
from benchpost.model.joint import Joint
from benchpost.questions.compare.result import Comparison, FitDiagnostics
from benchpost.questions.describe import NamedPrior
from benchpost.questions.design import name_claim
from benchpost.questions.rank.doubts import doubts_of
from benchpost.questions.rank.order import put_in_order
from benchpost.questions.rank.pairs import Pairs
from benchpost.questions.rank.result import Leaderboard
from benchpost.questions.result import describe_scores

ESTIMANDS = {"algorithm": Estimand.algorithm, "local": Estimand.local, "headline": Estimand.here}


def rank_two(found: Comparison, gaps: Measured) -> Leaderboard:
    claim = found.design.claim_name
    verdict, gap = found.claim_verdict, found.claim
    if claim == "headline":
        verdict = found.headline_verdict if found.cells == 1 else verdict
        gap = _observed(found)
    chances = found.local_probability if claim == "local" else found.probability
    pairs = Pairs.of_two(gap, found, chances if claim != "headline" else None)
    levels, cells = gaps.levels, found.cells
    if found.items and "workload" not in gaps.labels:
        levels, cells = {"item": found.items} | levels, found.items
    order = put_in_order(
        gaps.pair.names,
        np.full(2, cells),
        pairs,
        np.full((2, 2), found.status),
        None if verdict in ("better", "worse") else verdict,
    )
    scales = {
        name: FullEstimate(*np.array([one.mean, one.sd, one.lower, one.upper]) / np.sqrt(2))
        for name, one in found.scales.items()
    }
    return Leaderboard(
        **vars(describe_scores(gaps.pair.scores, found.better, found.scale, found.caveats)),
        **vars(order),
        interval=found.interval,
        status=found.status,
        scope=found.scope,
        claim=claim,
        reference=found.design.reference,
        cells=cells,
        levels=levels,
        scales=_with_cell(scales),
        scale_prior=found.scale_prior,
        diagnostics=found.diagnostics,
        cross_check=found.cross_check,
        withheld_by=found.withheld_by,
    )


def _observed(found: Comparison) -> FullEstimate:
    """Return the mean gap. Where nothing measures its noise, it takes the model's wide interval."""
    if found.headline.sd is not None:
        return FullEstimate(**vars(found.headline))
    mean, model = found.headline.mean, found.algorithm
    return FullEstimate(
        mean, model.sd, *(mean + end - model.mean for end in (model.lower, model.upper))
    )


def claim_of(joint: Joint) -> tuple[str, Estimand]:
    """Return the widest claim that the design supports, and its estimand."""
    local = joint.board.scope == "this-hardware" and not Estimand.local(joint.declared).aliases
    name = name_claim(bool(Estimand.algorithm(joint.declared).aliases), local)
    return name, ESTIMANDS[name](joint.problem)


def targets_of(joint: Joint) -> list[Estimand]:
    board, claim = joint.board, claim_of(joint)[1]
    part = board.components[0]
    rough = np.nanmean((board.scores - np.nanmean(board.scores, axis=0))[part], axis=1)
    order = part[np.argsort(rough, kind="stable")]
    return [
        claim.between(*part[:2], name="the first gap"),
        claim.between(order[0], order[-1], name="the widest gap"),
    ]


def rank_many(joint: Joint, solution: Solution, pairs: Pairs, interval: float) -> Leaderboard:
    board, problem, posterior = joint.board, joint.problem, solution.posterior
    names, claim = board.pair.scores.methods, claim_of(joint)[0]
    diagnostics = diagnose_engine(posterior, targets_of(joint)[0])
    faults = disagreement(solution.check) + failures(diagnostics)
    doubts = doubts_of(board, names, joint.unknown_noise)
    closed = "inconclusive" if any(caveat.code == "one-noise" for caveat in doubts) else None
    closed = "not-identified" if claim == "headline" and len(board.labels) > 1 else closed
    weak = pairs.weak & (closed is None)
    statuses = np.where(
        claim != "algorithm", "not-identified", np.where(weak, "weak", "identified")
    )
    order = put_in_order(
        names, board.present.sum(axis=1), pairs, statuses, "withheld" if faults else closed
    )
    first = order.pairs[0]
    if weak[names.index(first.baseline), names.index(first.candidate)]:
        message = (
            f"Whether {first.candidate} can be told from {first.baseline} depends on the priors: "
            "it changes when their widths are halved or doubled. Measure more, in a fresh sample "
            "of a size fixed beforehand."
        )
        doubts.append(Caveat("prior-sensitive", message))
    # The report gives the scales of one method's effects, where the model has those of a gap's.
    scales = {
        problem.factors[k].name: FullEstimate.of(posterior.scale(k, 2**-0.5), interval)
        for k in problem.unknown
        if not problem.factors[k].luck
    }
    field, caveats = board.pair, [*faults, *doubts, *joint.caveats]
    return Leaderboard(
        **vars(describe_scores(field.scores, field.better, field.gap_scale, caveats)),
        **vars(order),
        interval=interval,
        status=first.status,
        scope=board.scope,
        claim=claim,
        reference=problem.reference,
        cells=len(board.labels),
        levels=board.levels,
        scales=_with_cell(scales),
        scale_prior=NamedPrior.of(problem),
        diagnostics=FitDiagnostics(
            **vars(diagnostics), seed=solution.sampler.seed, attempts=solution.attempts
        ),
        cross_check=solution.check,
        withheld_by=[caveat.code for caveat in faults],
    )


def _with_cell(scales: dict[str, FullEstimate]) -> dict[str, FullEstimate]:
    """Programs may read `cell`, so the finest effect goes by that name too."""
    finest = [scales[name] for name in ("cell", "noise", "workload", "hardware") if name in scales]
    return scales | {"cell": finest[0]} if finest else scales
