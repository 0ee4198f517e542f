"""The report on a gate."""

from collections import Counter

from benchpost.errors import count_of, listing
from benchpost.estimate import Estimate
from benchpost.questions.gate.result import Decision, Gate, MetricGate, Tally, WorkloadDecision
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph, Title
from benchpost.render.figures import level
from benchpost.render.notes import footnotes, marks
from benchpost.render.phrases import Voice, column_mapping, direction, pair_title

_LEADS = {
    "pass": ("Pass.", "good"),
    "no-losses": ("No losses.", "good"),
    "regression": ("Regression.", "bad"),
    "inconclusive": ("Inconclusive.", "unsure"),
    "not-identified": ("Not identified.", "unsure"),
}
_MOST_ROWS = 10


def gate_document(data: Gate) -> Document:
    lead, tone = _LEADS[data.verdict]
    waived = " It passes because inconclusive results are let through."
    waived *= data.passed and data.verdict == "inconclusive"
    if not data.metrics:
        answer = Paragraph(_answer(data, data) + waived, lead, tone)
        return [pair_title(data, _size(data)), answer, *_details(data), *footnotes(data)]
    verdicts = listing((f"{m.metric.name} ({m.verdict})" for m in data.metrics), 20)
    document: Document = [
        Title(f"{data.candidate} vs {data.baseline}", f"{len(data.metrics)} metrics"),
        Paragraph(f"The worst of {verdicts} decides.{waived}", lead, tone),
    ]
    for one in data.metrics:
        document.append(Heading(f"{direction(one)} · {_size(one)}"))
        document += [Paragraph(_answer(one, data), *_LEADS[one.verdict]), *_details(one)]
    return [*document, *footnotes(data)]


def _size(data: MetricGate) -> str:
    workloads = count_of(len(data.workloads), "workload") if data.workloads[1:] else ""
    if data.unit == "run":
        return ", ".join(filter(None, [workloads, f"{count_of(data.n, 'run')} each"]))
    return " in ".join(filter(None, [count_of(data.n, f"paired {data.unit}"), workloads]))


def _answer(data: MetricGate, whole: Gate) -> str:
    """`whole` is the report that numbers the footnotes."""
    verdict, candidate = data.verdict, data.candidate
    if verdict == "not-identified":
        why = "The methods never share hardware, so the machines may explain any gap."
        return why + marks(whole, "confounded-")
    if broken := marks(data, "all-worst") and marks(whole, "all-worst"):
        return f"Neither method scored on anything, so the harness may be broken.{broken}"
    crashed = [one.name for one in data.workloads if one.gap is None]
    if crashed:
        return f"{candidate} failed or did not run on {listing(crashed, 3)}."
    text = _of_workloads(data) if data.per == "workload" and data.workloads[1:] else _of_one(data)
    pointers = "no-losses hidden- method-all-worst margin- baseline-assumed drift setting-differs"
    return text + _remedy(data) + marks(whole, *pointers.split())


def _change(data: MetricGate, one: Decision) -> str:
    voice = Voice.of(data)
    assert one.gap, "a crash is worded as one"
    size = f"{voice.gap(one.gap)} than" if one.gap.mean else "level with"
    if one.gap.lower == one.gap.upper:
        return f"{size} {data.baseline} (an exact count)"
    return f"{size} {data.baseline} ({level(data.interval)} interval: {voice.span(one.gap)})"


def _of_one(data: MetricGate) -> str:
    margin = f"the margin of {_margin(data, data)}"
    meaning = {
        "pass": f"That rules out a drop beyond {margin}.",
        "no-losses": f"No {data.unit} got worse.",
        "regression": f"The drop is beyond {margin}.",
        "inconclusive": f"A drop beyond {margin} is neither shown nor ruled out.",
    }
    return f"{data.candidate} is {_change(data, data)}. {meaning[data.verdict]}"


def _of_workloads(data: MetricGate) -> str:
    workloads, verdict = data.workloads, data.verdict
    if verdict in ("pass", "no-losses"):
        still = ", or no score got worse" * (verdict == "no-losses")
        return f"On all {len(workloads):,} workloads, a drop beyond the margin is ruled out{still}."
    alike = [one.name for one in workloads if one.verdict == verdict]
    if not alike:
        return (
            f"The suite as a whole is beyond the margin, though no one workload is settled: "
            f"{data.candidate} is {_change(data, data)}."
        )
    state = "beyond the margin" if verdict == "regression" else "not settled"
    return (
        f"{len(alike):,} of {len(workloads):,} workloads {'is' if len(alike) == 1 else 'are'} "
        f"{state}. On {alike[0]}, {data.candidate} is {_change(data, workloads[0])}."
    )


def _remedy(data: MetricGate) -> str:
    needed = data.needed
    if needed is None:
        return ""
    if needed.n is None or needed.more is None:
        return " The gap is so close to the margin that no realistic sample would settle it."
    if "se" in data.columns and needed.unit == "run" and "process" not in data.columns:
        times = needed.n / (needed.n - needed.more)
        return f" If the gap stays as it is, about {times:,.0f}× the data would settle it."
    more = count_of(needed.more, f"more {needed.unit}")
    more += " of each method" * (needed.unit == "run")
    text = f" If the gap stays as it is, about {more} ({needed.n:,} in all) would settle it."
    if needed.unit == "workload" and data.unit == "item":
        text += ' If these workloads are all that matter, pass --per workload or --workload "".'
    return text


def _margin(data: MetricGate, one: Decision) -> str:
    voice, stated = Voice.of(data), one.stated_margin
    if stated.endswith("%") != voice.log and one.margin is not None:
        return f"{stated} ({voice.size(one.margin, 2)})"
    return stated + voice.unit


def _details(data: MetricGate) -> Document:
    voice = Voice.of(data)

    def row(name: str, one: Decision, decides: bool) -> list[str]:
        if one.gap is None or one.mde is None:
            return [name, "", "failed", "", "", one.verdict]
        sizes = _margin(data, one), voice.size(one.mde, 2)
        return [name, *voice.cells(one.gap), *sizes, one.verdict * decides]

    separately = data.per == "workload"
    workloads = data.workloads if data.workloads[1:] or separately else []
    rows = [row(one.name, one, separately) for one in workloads[:_MOST_ROWS]]
    if not separately or workloads[1:]:
        rows.insert(len(rows) * separately, row("overall", data, not separately))
    header = ["", voice.measure, f"{level(data.interval)} interval", "margin", "MDE", "verdict"]
    facts = _facts(data, workloads[_MOST_ROWS:]) + column_mapping(data)
    return [Grid(header, rows, "<><>><"), *([Facts(facts)] if facts else [])]


def _facts(data: MetricGate, hidden: list[WorkloadDecision]) -> list[tuple[str, str]]:
    facts = []
    if hidden:
        counts = Counter(one.verdict for one in hidden)
        kinds = " · ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
        text = f"{count_of(len(hidden), 'workload')}" + f": {kinds}" * (data.per == "workload")
        facts.append(("Not shown", text))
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
