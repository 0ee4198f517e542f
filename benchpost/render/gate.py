"""The report on a gate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from benchpost.basics.estimate import Estimate
from benchpost.basics.wording import count_of, listing, visible
from benchpost.questions.gate.decision import PASSING
from benchpost.questions.gate.result import Decision, Gate, MetricGate, Tally, WorkloadDecision
from benchpost.questions.gate.samples import VALIDLY
from benchpost.reading.readings import as_flags
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph, Title
from benchpost.render.figures import level
from benchpost.render.judge import judge_facts
from benchpost.render.notes import footnotes, has, marks
from benchpost.render.phrases import Voice, column_mapping, direction, pair_title
from benchpost.render.remedy import remedy
from benchpost.render.verdicts import WORDING

_MOST_ROWS = 10
_POINTERS = ("no-losses", "margin-", "history-", "slices-", "tail-noise-")


def gate_document(data: Gate) -> Document:
    wording = WORDING[data.verdict]
    lead = f"{blocking(data)}. {wording.lead}"
    if not data.metrics:
        answer = Paragraph(_answer(data, data), lead, wording.tone)
        return [pair_title(data, size(data)), answer, *details(data), *footnotes(data)]
    verdicts = listing((f"{m.metric.name} ({m.verdict})" for m in data.metrics), 20)
    why = f"The worst of {verdicts} decides."
    if data.withheld_by:
        why = (
            f"The doubt above could reverse what the figures say: {verdicts}. Once you have "
            f"checked it, pass {as_flags({'allow': data.withheld_by})}."
        )
    document: Document = [
        Title(f"{data.candidate} vs {data.baseline}", f"{len(data.metrics)} metrics"),
        Paragraph(why, lead, wording.tone),
    ]
    for one in data.metrics:
        own = WORDING[one.verdict]
        document.append(Heading(f"{direction(one)} · {size(one)}"))
        document += [Paragraph(_answer(one, data), own.lead, own.tone), *details(one)]
    return [*document, *footnotes(data)]


def log_line(data: Gate) -> str:
    why = f"{data.metric.name}: " * bool(data.metrics) + reason(data)
    return visible(f"benchpost: {data.verdict}. {blocking(data)}. {why}")


def blocking(data: Gate) -> str:
    if not data.passed:
        return "This blocks the merge"
    if data.accepted:
        return "This does not block the merge, because its changes are accepted"
    waived = ", because inconclusive results are let through" * (data.verdict == "inconclusive")
    return f"This does not block the merge{waived}"


def size(data: MetricGate) -> str:
    workloads = count_of(len(data.workloads), "workload") if data.workloads[1:] else ""
    if not (data.gap or data.workloads):
        return "no baseline"
    if data.unit == "run":
        most = max([data.n, *(one.n for one in data.workloads)])
        runs = f"{data.n:,} to " * (most > data.n) + f"{count_of(most, 'run')} each"
        return ", ".join(filter(None, [workloads, runs]))
    kind = "labelled " if data.human else "paired " * bool(data.movers or not data.history)
    return " in ".join(filter(None, [count_of(data.n, kind + data.unit), workloads]))


def _answer(data: MetricGate, whole: Gate) -> str:
    """`whole` is the report that numbers the footnotes."""
    if data.verdict == "not-identified":
        return reason(data) + marks(whole, "confounded-", "history-")
    if has(data, "all-worst"):
        return reason(data)
    return f"{reason(data)} {remedy(data)}".rstrip() + marks(whole, *_POINTERS)


def reason(data: MetricGate) -> str:
    if isinstance(data, Gate) and data.by_figures in PASSING:
        return (
            "The figures alone would pass, but the doubt above could reverse that. Overall, "
            f"{data.candidate} is {_change(data, data)}. Once you have checked the doubt, pass "
            f"{as_flags({'allow': data.withheld_by})}."
        )
    if not data.slices or data.verdict == "not-identified" or has(data, "all-worst"):
        return _of_whole(data)
    assert data.whole, "slices come with the verdict on the whole"
    wording, slices = WORDING[data.verdict], data.slices
    if wording.of_all:
        return (
            f"On the whole and on all {len(slices):,} slices, {wording.of_all}. "
            f"Overall, {data.candidate} is {_change(data, data)}."
        )
    alike = [one for one in slices if one.verdict == data.verdict]
    count = f"{len(alike):,} of {len(slices):,} slices {'is' if len(alike) == 1 else 'are'}"
    if data.whole == data.verdict:
        too = f" {count} {wording.state} too: {listing((one.name for one in alike), 3)}."
        return _of_whole(data) + too * bool(alike)
    first = alike[0]
    change = f"{data.candidate} is {_change(data, first)}" if first.n else "people labelled no item"
    return (
        f"On {first.name}, {change}. {count} {wording.state}. Overall, {data.candidate} is "
        f"{_change(data, data)}."
    )


def _of_whole(data: MetricGate) -> str:
    if has(data, "history-elsewhere"):
        return "The history has no build from this machine, so there is nothing to compare with."
    if data.verdict == "not-identified":
        return "The methods never share hardware, so the machines may explain any gap."
    if has(data, "all-worst"):
        return "Neither method scored on anything, so the harness may be broken."
    if crashed := [one.name for one in data.workloads if one.gap is None]:
        return f"{data.candidate} failed or did not run on {listing(crashed, 3)}."
    if has(data, "history-empty"):
        return "The history has no earlier build, so there is nothing to compare it with."
    if _is_the_suites(data):
        said = (
            f"The suite as a whole is past the margin: {data.candidate} is {_change(data, data)}."
        )
        if data.verdict == "inconclusive":
            return f"{said}{_held(data)}"
        return (
            f"{said} Earlier builds did not move so far, so it is the code or a new kind of runner."
        )
    if data.per == "workload" and data.workloads[1:]:
        return _of_workloads(data) + _hidden(data) + _held(data)
    meaning = WORDING[data.verdict].meaning.format(margin=margin(data, data), unit=data.unit)
    meaning = f" {meaning}" * (data.verdict != "inconclusive" or not has(data, "change-unaccepted"))
    return f"{data.candidate} is {_change(data, data)}.{meaning}{_hidden(data)}{_held(data)}"


def _is_the_suites(data: MetricGate) -> bool:
    """Tell a verdict that most workloads share in from one that a few have brought about."""
    if not (data.history and data.history.runner) or data.per != "workload":
        return False
    worse, alike = 1 if data.better == "lower" else -1, [one.verdict for one in data.workloads]
    past = sum(worse * w.gap.mean > (w.margin or 0) for w in data.workloads if w.gap)
    shared = data.history.suite == data.verdict and data.verdict not in PASSING
    return shared and (2 * past > len(alike) or data.verdict not in alike)


def _held(data: MetricGate) -> str:
    if data.verdict == "inconclusive" and has(data, "change-unaccepted"):
        return " An earlier build showed that too."
    if not data.history or data.verdict != "inconclusive" or data.needed:
        return ""
    if data.unit != "run":
        return f" Measure more {data.unit}s."
    again = listing(data.unsettled, 3) if data.workloads[1:] else "it"
    return f" Noise could explain that, but it is too much to wave through. Run {again} again."


def _hidden(data: MetricGate) -> str:
    """Say what could have hidden in the noise."""
    if data.verdict != "within-noise":
        return ""
    voice, sizes = Voice.of(data), sorted(one.mde for one in data.workloads if one.mde)
    whole = f"A drop of up to about {voice.size(data.mde or 0, 2)} could have hidden in it"
    if data.per == "overall" or not sizes[1:]:
        return f" {whole}."
    typical = voice.size(sizes[len(sizes) // 2], 2)
    return f" {whole} across the suite, or one of {typical} on a typical workload."


def _of_workloads(data: MetricGate) -> str:
    workloads, wording = data.workloads, WORDING[data.verdict]
    if wording.of_all:
        return f"On all {len(workloads):,} workloads, {wording.of_all}."
    alike = [one for one in workloads if one.verdict == data.verdict]
    if not alike:
        return (
            f"The suite as a whole is {wording.state}, though no one workload is settled: "
            f"{data.candidate} is {_change(data, data)}."
        )
    return (
        f"{len(alike):,} of {len(workloads):,} workloads {'is' if len(alike) == 1 else 'are'} "
        f"{wording.state}. On {alike[0].name}, {data.candidate} is {_change(data, alike[0])}."
    ) + _lopsided(data, alike[0].gap)


def _lopsided(data: MetricGate, gap: Estimate | None) -> str:
    if not (data.history and gap) or gap.lower is None or gap.upper is None:
        return ""
    off = gap.mean - (gap.lower + gap.upper) / 2
    if 4 * abs(off) <= gap.upper - gap.lower:
        return ""
    luck = "worse" if (off > 0) == (data.better == "lower") else "better"
    return f" The interval allows for a runner that did {luck} than usual on the other workloads."


def _change(data: MetricGate, one: Decision) -> str:
    voice = Voice.of(data)
    assert one.gap, "a crash is worded as one"
    gap = f"{voice.gap(one.gap)} than" if one.gap.mean else "level with"
    if one.gap.lower is None and has(data, "tail-noise-unknown"):
        return f"{gap} {data.baseline} (noise unknown)"
    if one.gap.lower is None:
        return f"{gap} {data.baseline} (too little data yet for a sequential interval)"
    if one.gap.lower == one.gap.upper:
        return f"{gap} {data.baseline} (an exact count)"
    return f"{gap} {data.baseline} ({interval_name(data)}: {span(voice, one.gap)})"


def interval_name(data: MetricGate) -> str:
    return f"{level(data.interval)} {'sequential ' * data.sequential}interval"


def span(voice: Voice, gap: Estimate) -> str:
    if gap.lower is None:
        return "unbounded"
    return "exact" if gap.lower == gap.upper else voice.span(gap)


def margin(data: MetricGate, one: Decision) -> str:
    voice, stated = Voice.of(data), one.stated_margin
    if stated.endswith("%") != voice.log and one.margin is not None:
        return f"{stated} ({voice.size(one.margin, 2)})"
    return stated + voice.unit


def details(data: MetricGate, most: int = _MOST_ROWS) -> Document:
    voice = Voice.of(data)
    if not (data.gap or data.workloads):
        return []

    def row(name: str, one: Decision, decides: bool) -> list[str]:
        if one.gap is None:
            return [name, "", "failed", "", "", one.verdict]
        mean, ends = voice.cells(one.gap)
        ends = "unbounded" if one.gap.lower is None else ends
        sizes = margin(data, one), "" if one.mde is None else voice.size(one.mde, 2)
        if not one.n:
            return [name, "", "no labels", "", "", one.verdict * decides]
        return [name, mean, ends, *sizes, one.verdict * decides]

    separately = data.per == "workload"
    workloads = data.workloads if data.workloads[1:] or separately else []
    if any((one.column,) == tuple(data.columns.get("workload", ())) for one in data.slices):
        workloads = workloads * separately
    rows = [row(one.name, one, separately) for one in workloads[:most]]
    if not separately or workloads[1:]:
        rows.insert(len(rows) * separately, row("overall", whole(data), not separately))
        if data.history and data.history.runner and separately:
            rows[-1][-1] = data.history.suite
    at = len(rows) if separately else 1
    rows[at:at] = [row(one.name, one, True) for one in data.slices[:most]]
    header = ["", voice.measure, interval_name(data), "margin", "MDE", "verdict"]
    header[-1] = "by figures alone" if getattr(data, "withheld_by", None) else header[-1]
    facts = _slice_facts(data, most) + _facts(data, workloads[most:]) + column_mapping(data)
    return [Grid(header, rows, "<><>><"), *([Facts(facts)] if facts else [])]


def whole(data: MetricGate) -> MetricGate:
    """Return the gate with the verdict that it has apart from its slices."""
    by_figures = data.by_figures if isinstance(data, Gate) else None
    return replace(data, verdict=data.whole or by_figures or data.verdict)


def _slice_facts(data: MetricGate, most: int) -> list[tuple[str, str]]:
    if not data.slices:
        return []
    text = _verdicts(data.slices) + f" (the worst {most} are shown)" * bool(data.slices[most:])
    return [("Slices", f"{text}; a regression is corrected for their number")]


def _verdicts(decisions: Sequence[Decision]) -> str:
    counts = Counter(one.verdict for one in decisions)
    return " · ".join(f"{count:,} {verdict}" for verdict, count in counts.items())


def _facts(data: MetricGate, hidden: list[WorkloadDecision]) -> list[tuple[str, str]]:
    facts = judge_facts(data, data.human)
    if hidden:
        kinds = _verdicts(hidden)
        text = f"{count_of(len(hidden), 'workload')}" + f": {kinds}" * (data.per == "workload")
        facts.append(("Not shown", text))
    if learned := data.history:
        text = f"noise learned from {count_of(learned.builds, 'build')}"
        if learned.runner:
            text += (
                f" · the runner moves the suite by {Voice.of(data).size(learned.runner, 2)}"
            ) + " · the intervals allow for that, and all hold together"
        facts.append(("History", text))
    codes = {caveat.code for caveat in data.caveats}
    # These ask for more runs, in words that they share with other reports.
    asks = codes & {"run-noise-assumed", "noise-borrowed", "drift"}
    if asks and not (data.sequential or "margin-below-mde" in codes):
        facts.append(("More runs", f"take {VALIDLY}"))
    if data.movers and data.gap and data.bootstrap:
        facts.append((f"{data.unit.title()}s", tally(data.movers)))
        ends = Voice.of(data).cells(Estimate(data.gap.mean, None, **vars(data.bootstrap)))[1]
        facts.append(("Bootstrap", f"{ends} (percentile; shown for reference, does not decide)"))
        bounds = data.bounds
        taken = "{:g} to {:g}".format(*bounds) if bounds else "unbounded"
        facts.append(("Scores", f"taken as {taken} (--bounds)"))
    return facts


def tally(movers: Tally) -> str:
    return f"{movers.wins:,} better · {movers.ties:,} tied · {movers.losses:,} worse"
