"""The report on a history."""

import math
from typing import TypeVar

from benchpost.basics.estimate import FullEstimate
from benchpost.basics.wording import count_of
from benchpost.questions.history.result import Change, Drift, Trends, WorkloadNoise
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph, Title
from benchpost.render.figures import level, significant
from benchpost.render.notes import footnotes, has
from benchpost.render.phrases import Voice, column_mapping, direction

SUITE = "the whole suite"
_M = TypeVar("_M", Change, Drift)
_MOST_ROWS, _NOISIEST = 10, 3


def history_document(data: Trends) -> Document:
    interval = f"{level(data.interval)} interval"
    size = f"{count_of(data.builds, 'build')} × {count_of(data.workloads, 'workload')}"
    document: Document = [Title("History", f"{direction(data)} · {size}"), _lead(data)]
    if data.changes:
        rows = [
            [_build(one), one.workload or SUITE, _gap(data, one.gap), _span(data, one.gap)]
            for one in _largest(data.changes)
        ]
        document += _table(
            "Steps", ["from build", "workload", "step", interval], rows, len(data.changes)
        )
    if data.drift:
        rows = [
            [
                f"{one.first} to {one.last}",
                one.workload or SUITE,
                _gap(data, one.gap),
                _span(data, one.gap),
            ]
            for one in _largest(data.drift)
        ]
        document += _table(
            "Drift", ["builds", "workload", "in all", interval], rows, len(data.drift)
        )
    facts = _noise(data) + column_mapping(data)
    return [*document, *[Facts(facts)] * bool(facts), *footnotes(data)]


def _largest(moves: list[_M]) -> list[_M]:
    ranked = sorted(moves, key=lambda one: (one.workload is not None, -abs(one.gap.mean)))
    return [one for one in moves if one in ranked[:_MOST_ROWS]]


def _gap(data: Trends, gap: FullEstimate) -> str:
    """Return `4.3% slower`, or `17× faster`."""
    return f"{_size(data, gap.mean, gap)} {Voice.of(data).gap(gap).split()[-1]}"


def _span(data: Trends, gap: FullEstimate) -> str:
    return " to ".join(_size(data, end, gap) for end in sorted((gap.lower, gap.upper), key=abs))


def _size(data: Trends, size: float, gap: FullEstimate) -> str:
    voice = Voice.of(data)
    if voice.log and abs(gap.mean) > math.log(2):
        return f"{significant(math.exp(abs(size)))}×"
    return voice.size(abs(size), 2)


def _table(name: str, header: list[str], rows: list[list[str]], count: int) -> Document:
    shown = f" (the largest of {count:,}; the JSON report has all)" * (count > len(rows))
    return [Heading(f"{name}, latest first{shown}"), Grid(header, rows, "<<<<")]


def _build(change: Change) -> str:
    commit = (change.commit or "")[:8]
    known = [commit] * (not change.build.startswith(commit)) + [(change.date or "")[:10]]
    return change.build + f" ({', '.join(filter(None, known))})" * any(known)


def _lead(data: Trends) -> Paragraph:
    def largest(moves: list[_M]) -> _M | None:
        worse = (one for one in moves if (one.gap.mean > 0) == (data.better == "lower"))
        return max(worse, key=lambda one: abs(one.gap.mean), default=None)

    if not (data.changes or data.drift):
        text = f"No step or drift of {data.stated_margin} or more stands out from the noise."
        blunt = has(data, "runner-too-noisy", "history-too-short")
        return Paragraph(text, "Steady.", "unsure" if blunt else "good")
    found = [
        count_of(len(some), noun)
        for some, noun in ((data.changes, "step"), (data.drift, "drift"))
        if some
    ]
    sentences = []
    if step := largest(data.changes):
        sentences.append(
            f"The largest step for the worse came with build {step.build}, where "
            f"{step.workload or SUITE} became {_gap(data, step.gap)}."
            + " That may be the runner, and not the code."
            * (step.workload is None)
        )
    if drift := largest(data.drift):
        sentences.append(
            f"Over the {drift.builds:,} builds up to {drift.last}, {drift.workload or SUITE} "
            f"slowly became {_gap(data, drift.gap)}."
        )
    text = " ".join(sentences) or "Nothing changed for the worse."
    return Paragraph(text, " and ".join(found) + ".", "bad" if sentences else "good")


def _noise(data: Trends) -> list[tuple[str, str]]:
    if not data.noise:
        return []
    voice, typical = Voice.of(data), data.noise[len(data.noise) // 2]
    noisiest = [f"{one.workload} {voice.size(one.sd, 2)}" for one in data.noise[:_NOISIEST]]

    def caught(one: WorkloadNoise, where: str) -> str:
        return f"{voice.size(one.sd, 2)} {where}, where a gate catches {voice.size(one.mde, 2)}"

    facts = [("Noise", caught(typical, "on a typical workload"))]
    if data.runner:
        facts += [
            ("Runner", caught(data.runner, f"on {SUITE}")),
            ("Noisiest", " · ".join(noisiest)),
        ]
    return facts
