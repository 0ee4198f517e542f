"""What a comparison of trained models adds: the models as they are, and the gap in budget."""

from dataclasses import replace

import numpy as np
from scipy import special

from benchpost.basics.estimate import FullEstimate
from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.engines.fitting import Analysis
from benchpost.measuring.training import Contrast, TrainedGaps
from benchpost.model.effects import TRAINING_RUN, row_names
from benchpost.model.estimands import Estimand
from benchpost.questions.compare.multiplier import Climb
from benchpost.questions.compare.result import Budget, Comparison, Trained
from benchpost.questions.compare.verdict import Question
from benchpost.reading.readings import as_flags

BORROWED = "runs-borrowed"
_AS_THEY_ARE = (
    "headline headline_verdict observed_wins wins by curves local_reference cells".split()
)


def with_models(
    found: Comparison, as_is: Comparison, analysis: Analysis, gaps: TrainedGaps, question: Question
) -> Comparison:
    """Join the comparison at equal budget, and that of the models as they are."""
    training, contrast, aliased = gaps.training, gaps.training.contrast, found.design.aliased_with
    problem, gap, verdict = analysis.resolved.problem, None, found.verdict
    if claim := Estimand.at_equal(problem):
        gap = FullEstimate.of(analysis.posterior.of(claim), question.interval)
        verdict = "withheld" if found.withheld_by else question.verdict(gap)
    budgets = budgets_of(contrast) if contrast else []
    explained = doubling = multiplier = None
    if gap and contrast and budgets:
        climb, kept = (
            Climb.of(contrast),
            np.isin(training.as_is.measurement.cells, gaps.measurement.cells),
        )
        explained = float(training.as_is.values[kept].mean() - gaps.values.mean())
        doubling = climb.gain(np.log(2))
        multiplier = climb.multiplier(budgets[0].column, gap, question.sign)
    caveats = _caveats(gaps, aliased) + [c for c in as_is.caveats if c.code == "noise-unmeasured"]
    borrowed = found.status != "not-identified" and any(one.code == BORROWED for one in caveats)
    local, local_verdict = _widest(as_is)
    chances = as_is.local_probability if as_is.design.local_estimable else as_is.probability
    unknown, lenders = (contrast.unknown, contrast.lenders) if contrast else ([], [])
    facts = training.counts, budgets, unknown, training.settings, lenders if gap else []
    return replace(
        found,
        **{name: getattr(as_is, name) for name in _AS_THEY_ARE},
        status="weakly-identified" if borrowed else found.status,
        design=replace(found.design, local_estimable=False),
        local=local,
        local_verdict="withheld" if found.withheld_by else local_verdict,
        local_probability=chances if as_is.design.claim_name != "headline" else None,
        local_new=None,
        elsewhere=None,
        levels=as_is.levels,
        extrapolated=found.extrapolated + (contrast.apart if contrast and gap else []),
        caveats=[*found.caveats, *caveats],
        training=Trained(*facts, gap, verdict, explained, doubling),
        multiplier=multiplier,
    )


def _widest(found: Comparison) -> tuple[FullEstimate | None, str]:
    if found.design.claim_name != "headline":
        claim = found.claim
        return FullEstimate(claim.mean, claim.sd, claim.lower, claim.upper), found.claim_verdict
    known = found.headline.sd is not None and found.cells == 1
    return FullEstimate(**vars(found.headline)) if known else None, found.headline_verdict


def budgets_of(contrast: Contrast) -> list[Budget]:
    """Return each budget's range on either side of the contrast."""
    found, means = [], contrast.means()
    for at, name in enumerate(contrast.budgets):
        logs = contrast.trend.logs[:, at]
        values = contrast.runs.budgets[name].to_numpy()[contrast.used]
        spans = [[one.min(), one.max()] for one in (values[means < 0], values[means > 0])]
        low, high = max(one[0] for one in spans), min(one[1] for one in spans)
        outside = (means != 0) & ((values < low / 1.05) | (values > high * 1.05))
        found.append(
            Budget(name, spans[0], spans[1], float(np.exp(means @ logs)), int(outside.sum()))
        )
    return found


def _caveats(gaps: TrainedGaps, aliased: list[str]) -> list[Caveat]:
    if not (contrast := gaps.training.contrast):
        return []
    if budgets := [name for name in contrast.aliases if name not in contrast.unknown]:
        message = (
            f"The runs cannot tell the method from {listing(budgets)}. Train both methods at two "
            "or more of the same budgets, or add other families' runs to the table."
        )
        return [Caveat("aliased-budget", message)]
    if TRAINING_RUN in aliased:
        message = (
            "So few training runs cannot tell the method from a run's luck. Train each method "
            "again with other seeds; three or more are better."
        )
        if len(named := gaps.pair.scores.columns.get("replicate", ())) == 1:
            flags = as_flags({"training_run": named[0]})
            message += f" If each {named[0]} already was, pass {flags}."
        return [Caveat(f"one-{TRAINING_RUN}", message)]
    caveats: list[Caveat] = []
    if contrast.aliases:
        return caveats
    if lenders := contrast.lenders:
        what = "the trend and the scatter" if contrast.budgets else "the scatter"
        message = (
            f"These runs are too few by themselves, so {what} of runs come from "
            f"{listing(lenders, 4)}. That is wrong if the compared methods behave unlike those."
        )
        caveats.append(Caveat(BORROWED, message))
    elif not contrast.trend.whole.dof:
        message = "No method was trained twice, so a run's luck rests on the declared scale alone."
        caveats.append(Caveat(BORROWED, message))
    if names := contrast.apart:
        message = (
            f"The two sides share no value of {listing(names)}, so the answer is an "
            "extrapolation. Train one method at a budget that the other has."
        )
        caveats.append(Caveat("budget-extrapolated", message))
    return caveats + _tilted(gaps, contrast) + _flat(gaps, contrast)


def _tilted(gaps: TrainedGaps, contrast: Contrast) -> list[Caveat]:
    """Notice a gap that changes along the shared budgets by more than its mean.

    A change that is worth less than half as much budget again is too small to mention.
    """
    own = contrast.shares != 0
    if not contrast.budgets or contrast.apart:
        return []
    logs, sides = contrast.trend.logs[own], np.sign(contrast.shares[own])
    low, high = (
        pick(end(logs[sides == side, 0]) for side in (-1, 1))
        for pick, end in ((max, np.min), (min, np.max))
    )
    x = logs[:, 0] - (low + high) / 2
    # A shared bend gives sides of unlike budgets unlike slopes, so it is taken out first.
    rest = np.column_stack([np.eye(own.size)[contrast.trend.families[own]], logs, x**2])
    tilt, scores = (
        one - rest @ np.linalg.lstsq(rest, one, 1e-8)[0]
        for one in (x * sides / 2, contrast.trend.means()[own])
    )
    dof = own.sum() - np.linalg.matrix_rank(rest, 1e-8) - 1
    if dof < 1 or tilt @ tilt < 1e-4:
        return []
    slope = tilt @ scores / (tilt @ tilt)
    error = np.linalg.norm(scores - slope * tilt) / np.sqrt(dof * tilt @ tilt)
    least = max(abs(gaps.values.mean()), abs(Climb.of(contrast).gain(np.log(1.5)) or 0))
    if (abs(slope) - special.stdtrit(dof, 0.975) * error) * (high - low) <= least:
        return []
    name, change = contrast.budgets[0], abs(slope) * (high - low)
    message = (
        f"The gap depends on {name}: over the values that both sides have, it "
        f"{'rises' if slope > 0 else 'falls'} by about {change:.2g}, which is more than its mean. "
        f"Compare the runs near the {name} that you care about, with --where."
    )
    return [Caveat("gap-follows-budget", message)]


def _flat(gaps: TrainedGaps, contrast: Contrast) -> list[Caveat]:
    slopes = Climb.of(contrast).slopes if contrast.trend.whole.dof else None
    if slopes is None or len(slopes) < 2 or not slopes.mean():
        return []
    flat = slopes / np.quantile(slopes, 0.75 if slopes.mean() > 0 else 0.25) < 0.15
    message = (
        f"The scores on {listing(row_names(gaps.labels[flat]), 4)} hardly follow "
        f"{contrast.budgets[0]}, as at chance or at a ceiling. That makes the mean gap smaller, "
        "and the trend too, so the multiplier is the better guide to its size."
    )
    return [Caveat("flat-workloads", message)] * bool(flat.any())
