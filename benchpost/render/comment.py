"""A gate as a comment on a pull request: whether it blocks, why, and the rest folded away."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from benchpost.basics.wording import count_of
from benchpost.caveats import NOTE
from benchpost.questions.gate.result import Gate, MetricGate, WorkloadDecision
from benchpost.render import gate
from benchpost.render.document import Document, Folded, Grid, Heading, Notes, Paragraph, Title
from benchpost.render.markdown import to_markdown
from benchpost.render.notes import LEADS
from benchpost.render.phrases import Voice, direction
from benchpost.render.remedy import remedy
from benchpost.render.verdicts import WORDING

# GitHub refuses a comment of over 65,536 characters. The rest is for what a workflow adds.
_MOST_BYTES = 60_000
_MOST_FOLDED = 512
_MOST_WORKLOADS = 5
_MOST_CAVEATS = 3
_G = TypeVar("_G", bound=MetricGate)


def gate_comment(data: Gate) -> Document:
    data = replace(_with_short_names(data), metrics=[*map(_with_short_names, data.metrics)])
    leading = [one for one in data.caveats if one.severity != NOTE]
    # Nothing else in a comment names the items that broke.
    shown = [c for at, c in enumerate(leading) if at < _MOST_CAVEATS or c.code == "item-regressed"]
    shown = shown[: _MOST_CAVEATS + 1]
    before, after = (
        [Paragraph(_short(c.message, 600), lead) for c in shown if c.severity == severity]
        for severity, lead in LEADS.items()
    )
    title, *answer = _answer(data)
    top = [title, *before, *answer, *after]
    notes = [_short(c.message, 2000) for c in data.caveats if c not in shown]
    most = _MOST_FOLDED
    while most:
        document = [*top, *_rest(data, notes, most)]
        if len(to_markdown(document).encode()) <= _MOST_BYTES:
            return document
        most //= 2
    return top


def _short(text: str, most: int = 100) -> str:
    """Cut out the middle, since long names tend to differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _with_short_names(data: _G) -> _G:
    return replace(
        data,
        baseline=_short(data.baseline),
        candidate=_short(data.candidate),
        metric=replace(data.metric, name=_short(data.metric.name)),
        workloads=[replace(one, name=_short(one.name)) for one in data.workloads],
        slices=[replace(one, name=_short(one.name)) for one in data.slices],
    )


def _answer(data: Gate) -> Document:
    wording = WORDING[data.verdict]
    why = f"{data.metric.name}: " * bool(data.metrics) + gate.reason(data)
    alike = sum(one.verdict == data.verdict for one in data.metrics) - 1
    if alike > 0 and not data.passed:
        why += f" The verdict is the same on {count_of(alike, 'other metric')}."
    advice = remedy(data)
    slices = [one for one in data.slices if one.verdict == data.verdict and one.n]
    return [
        Title(gate.blocking(data)),
        Paragraph(_short(why, 1000), wording.lead, wording.tone),
        *_table(data, "workload", _that_matter(gate.whole(data))),
        *_table(data, "slice", slices[:_MOST_WORKLOADS] if wording.state else []),
        *[Paragraph(_short(advice, 600))] * bool(advice),
    ]


def _that_matter(data: MetricGate) -> list[WorkloadDecision]:
    for verdict in WORDING[data.verdict].matter if data.workloads[1:] else ():
        # Where the mean decides, a workload that is merely unsettled is no news.
        heeded = data.per == "workload" or WORDING[verdict].tone == "bad"
        if heeded and (found := [one for one in data.workloads if one.verdict == verdict]):
            return found[:_MOST_WORKLOADS]
    return []


def _table(data: MetricGate, kind: str, workloads: Sequence[WorkloadDecision]) -> Document:
    voice = Voice.of(data)
    rows = [
        [one.name, voice.gap(one.gap), gate.span(voice, one.gap), gate.margin(data, one)]
        if one.gap
        else [one.name, "failed", "", ""]
        for one in workloads
    ]
    header = [kind, data.candidate, gate.interval_name(data), "margin"]
    return [Grid(header, rows, "<<<>")] if rows else []


def _rest(data: Gate, notes: list[str], most: int) -> Document:
    """Fold away the `most` workloads, metrics and caveats that there is room for."""
    metrics = sorted(data.metrics, key=lambda one: one.verdict != data.verdict) or [data]
    figures: Document = []
    for one in metrics[:most]:
        if data.metrics:
            wording = WORDING[one.verdict]
            figures.append(Heading(f"{direction(one)} · {gate.size(one)}"))
            figures.append(Paragraph(gate.reason(one), wording.lead, wording.tone))
        figures += gate.details(one, most)
    about = f"{len(metrics)} metrics" if data.metrics else f"{direction(data)} · {gate.size(data)}"
    figures += _left_out(len(metrics) - most, "metric")
    document: Document = [
        Folded(f"Figures: {data.candidate} vs {data.baseline} · {about}", figures)
    ]
    if notes:
        listed = [Notes(notes[:most]), *_left_out(len(notes) - most, "caveat")]
        document.append(Folded(f"Notes ({len(notes):,})", listed))
    return document


def _left_out(count: int, noun: str) -> Document:
    return [Paragraph(f"The JSON report has {count_of(count, f'more {noun}')}.")] * (count > 0)
