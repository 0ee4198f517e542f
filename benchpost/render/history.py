"""The report on a history."""

from benchpost.errors import count_of
from benchpost.estimate import FullEstimate
from benchpost.questions.history.result import Change, Trends
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph, Title
from benchpost.render.figures import level
from benchpost.render.notes import footnotes, marks
from benchpost.render.phrases import Voice, column_mapping, direction

SUITE = "the whole suite"
_MOST_ROWS, _NOISIEST = 10, 3


def history_document(data: Trends) -> Document:
    voice, interval = Voice.of(data), f"{level(data.interval)} interval"
    size = f"{count_of(data.builds, 'build')} × {count_of(data.workloads, 'workload')}"
    document: Document = [Title("History", f"{direction(data)} · {size}"), _lead(data)]
    if data.changes:
        largest = sorted(
            data.changes, key=lambda one: (one.workload is not None, -abs(one.gap.mean))
        )
        rows = [
            [_build(one), one.workload or SUITE, voice.gap(one.gap), voice.span(one.gap)]
            for one in data.changes
            if one in largest[:_MOST_ROWS]
        ]
        document += _table(
            "Steps", ["from build", "workload", "step", interval], rows, len(data.changes)
        )
    if data.drift:
        rows = [
            [
                f"{one.first} to {one.last}",
                one.workload or SUITE,
                voice.gap(one.gap),
                voice.span(one.gap),
            ]
            for one in data.drift[:_MOST_ROWS]
        ]
        document += _table(
            "Drift", ["builds", "workload", "in all", interval], rows, len(data.drift)
        )
    facts = _noise(data) + column_mapping(data)
    return [*document, *[Facts(facts)] * bool(facts), *footnotes(data)]


def _table(name: str, header: list[str], rows: list[list[str]], count: int) -> Document:
    shown = f" ({len(rows)} of {count:,}; the JSON report has all)" * (count > len(rows))
    return [Heading(f"{name}, latest first{shown}"), Grid(header, rows, "<<<<")]


def _build(change: Change) -> str:
    commit = (change.commit or "")[:8]
    known = [commit] * (not change.build.startswith(commit)) + [(change.date or "")[:10]]
    return change.build + f" ({', '.join(filter(None, known))})" * any(known)


def _lead(data: Trends) -> Paragraph:
    def is_worse(gap: FullEstimate) -> bool:
        return (gap.mean > 0) == (data.better == "lower")

    voice, pointers = Voice.of(data), marks(data, "runner-", "history-")
    if not (data.changes or data.drift):
        text = f"No step or drift of {data.stated_margin} or more stands out from the noise."
        return Paragraph(text + pointers, "Steady.", "unsure" if pointers else "good")
    found = [
        count_of(len(some), noun)
        for some, noun in ((data.changes, "step"), (data.drift, "drift"))
        if some
    ]
    sentences = []
    if step := next((one for one in data.changes if is_worse(one.gap)), None):
        sentences.append(
            f"The latest step for the worse came with build {step.build}, where "
            f"{step.workload or SUITE} became {voice.gap(step.gap)}."
            + " That may be the runner, and not the code."
            * (step.workload is None)
        )
    if drift := next((one for one in data.drift if is_worse(one.gap)), None):
        sentences.append(
            f"Over the {drift.builds:,} builds up to {drift.last}, {drift.workload or SUITE} slowly "
            f"became {voice.gap(drift.gap)}."
        )
    text = " ".join(sentences) or "Nothing changed for the worse."
    return Paragraph(text + pointers, " and ".join(found) + ".", "bad" if sentences else "good")


def _noise(data: Trends) -> list[tuple[str, str]]:
    if not data.noise:
        return []
    voice, typical = Voice.of(data), data.noise[len(data.noise) // 2]
    noisiest = [f"{one.workload} {voice.size(one.sd, 2)}" for one in data.noise[:_NOISIEST]]
    facts = [
        (
            "Noise",
            f"{voice.size(typical.sd, 2)} on a typical workload, where a gate catches a step of {voice.size(typical.mde, 2)}",
        )
    ]
    if runner := data.runner:
        text = f"moves the whole suite by {voice.size(runner.sd, 2)}, so a gate catches a common step of {voice.size(runner.mde, 2)}"
        facts += [("Runner", text), ("Noisiest", " · ".join(noisiest))]
    return facts
