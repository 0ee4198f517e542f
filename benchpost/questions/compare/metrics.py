"""What one pair of methods shows on several metrics, which are never pooled."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import field, replace

from benchpost.basics.estimate import FullEstimate
from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.questions.compare.result import Comparison
from benchpost.questions.result import MetricName, PairFindings, Record, StatedReading

_OWN_FLAG = re.compile(r"(--better|--scale) (higher|lower|difference|log-ratio)\b")


class Claim(FullEstimate, Record):
    """A metric's widest claim: its `estimand` is the comparison's `algorithm` or `local`."""

    name: str
    estimand: str
    verdict: str


class Comparisons(PairFindings):
    """`claims` and `metrics` are in one order. No direction, scale or unit is common to them."""

    kind = "compare-metrics"
    better: str | None = field(repr=False)
    scale: str = field(repr=False)
    metric: MetricName = field(repr=False)
    columns: dict[str, list[str]] = field(repr=False)
    interval: float
    verdict: str
    claims: list[Claim]
    metrics: list[Comparison]


def summarise_metrics(found: Mapping[str, Comparison]) -> Comparisons:
    first, claims = next(iter(found.values())), [_claim(*one) for one in found.items()]
    caveats, readings = _merged(found)
    return Comparisons(
        *(None, "", first.metric, {}, readings, caveats, first.baseline, first.candidate),
        allowed=first.allowed,
        interval=first.interval,
        verdict=overall_verdict({one.verdict for one in claims}),
        claims=claims,
        metrics=list(found.values()),
    )


def overall_verdict(verdicts: set[str]) -> str:
    """A win and a loss are a trade-off, whatever the rest show. Any other answer needs them all."""
    if "withheld" in verdicts:
        return "withheld"
    if verdicts >= {"better", "worse"}:
        return "trade-off"
    if verdicts <= {"better", "worse", "equivalent"}:
        return min(verdicts - {"equivalent"}, default="equivalent")
    return "not-identified" if verdicts == {"not-identified"} else "inconclusive"


def _claim(name: str, data: Comparison) -> Claim:
    local, verdict = data.claim is data.local, data.claim_verdict
    if data.withheld_by:
        verdict = "withheld"
    elif any(one.status == "crosses" for c in data.curves.values() for one in c.crossovers):
        verdict = "crosses"  # the mean over a curve that changes sign is beside the point
    elif data.local_extrapolated if local else data.extrapolated:
        verdict = verdict if verdict == "not-identified" else "extrapolated"
    gap = data.claim
    estimand = "local" if local else "algorithm"
    return Claim(gap.mean, gap.sd, gap.lower, gap.upper, name, estimand, verdict)


def _merged(found: Mapping[str, Comparison]) -> tuple[list[Caveat], list[StatedReading]]:
    """Say each thing once, after the names of its metrics unless it holds for them all."""
    owners: dict[str, dict[str, None]] = {}
    caveats: list[Caveat] = []
    readings: list[StatedReading] = []
    for name, data in found.items():
        own = [
            replace(c, message=_for_metric(c.message, name), remedy=_for_metric(c.remedy, name))
            for c in data.caveats
        ]
        doubts = [
            replace(
                one,
                rivals=[_for_metric(flags, name) for flags in one.rivals],
                doubt=_for_metric(one.doubt, name),
            )
            for one in data.readings
            if one.doubt
        ]
        for text in [*(one.message for one in own), *(str(one.doubt) for one in doubts)]:
            owners.setdefault(text, {})[name] = None
        caveats, readings = caveats + own, readings + doubts

    def attributed(text: str) -> str:
        return text if len(owners[text]) == len(found) else f"{listing(owners[text], 20)}: {text}"

    return (
        [*{c.message: replace(c, message=attributed(c.message)) for c in caveats}.values()],
        [*{r.doubt: replace(r, doubt=attributed(str(r.doubt))) for r in readings}.values()],
    )


def _for_metric(text: str, name: str) -> str:
    """Make advice such as `--better lower` speak of one metric alone."""
    return _OWN_FLAG.sub(lambda found: f"{found[1]} {shlex.quote(f'{name}={found[2]}')}", text)
