"""The report on an audit."""

from benchpost.basics.estimate import Estimate
from benchpost.basics.wording import count_of
from benchpost.questions.audit.result import Audit, Hypothesis, LevelGroup
from benchpost.questions.gate.samples import VALIDLY
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph, Title
from benchpost.render.figures import level, percent, significant
from benchpost.render.gate import tally
from benchpost.render.judge import judge_facts, worth
from benchpost.render.notes import footnotes, marks
from benchpost.render.phrases import Voice, column_mapping, direction

Lines = list[tuple[str, str]]


def audit_document(data: Audit) -> Document:
    size = count_of(data.n, ("paired " if data.candidate else "") + data.unit)
    size += f" in {count_of(data.workloads, 'workload')}" if data.workloads else ""
    names = " vs ".join(filter(None, [data.candidate, data.baseline]))
    facts = judge_facts(data, data.human) + _pair(data)
    facts += _lattice(data) + _threshold(data) + _required(data) + column_mapping(data)
    return [
        Title(f"Audit of {names}", f"{direction(data)} · {size}"),
        *_judge(data),
        _answer(data),
        *([Facts(facts)] if facts else []),
        *_validity(data),
        *_hypotheses(data),
        *footnotes(data),
    ]


def _answer(data: Audit) -> Paragraph:
    voice, mde = Voice.of(data), data.mde.t if data.mde else None
    threshold, required, faults = data.threshold, data.required, []
    if (valid := data.validity) and valid.leakage and valid.signal_to_noise:
        faults += ["It leaks."] * (not valid.leakage.passed)
        faults += ["It barely beats random rankings."] * (not valid.signal_to_noise.passed)
    if threshold and not threshold.baseline_passes:
        faults.append(f"The baseline fails its own gate of {threshold.value:g}.")
    if threshold and threshold.narrower_than_mde:
        faults.append("The gate is narrower than the benchmark can resolve.")
    elif threshold and threshold.false_alarm > 1 - data.interval:
        share = percent(threshold.false_alarm)
        faults.append(f"An unchanged system would fail {share} of the time.")
    if required and mde and mde > required.effect:
        needs = f"about {required.n:,} {data.unit}s" if required.n else "no realistic sample"
        faults.append(f"Detecting {voice.size(required.effect)} takes {needs}.")
    if not mde:
        text = "What a comparison can resolve is unknown."
        text += marks(data, "one-method")
    else:
        text = (
            f"With {count_of(data.n, data.unit)}, the smallest change that this benchmark "
            f"detects {level(data.power)} of the time is {voice.size(mde, 2)}."
        )
    if faults:
        return Paragraph(" ".join([text, *faults]), "Not fit for this job.", "bad")
    if required:
        return Paragraph(text, f"Can resolve {voice.size(required.effect)}.", "good")
    return Paragraph(text + " To see if that is enough, pass --effect." * bool(mde))


def _judge(data: Audit) -> Document:
    if not (judge := data.human):
        return []
    size = Voice.of(data).size(judge.tolerance, 2)
    if judge.verdict == "alone":
        text = (
            f"On this comparison it follows people, and its bias is under {size}. Another change "
            "could fool it, so label a sample again from time to time."
        )
        return [Paragraph(text, "The judge is good enough to gate on.", "good")]
    text = f"The labels do not show that it follows people to within {size}. "
    if judge.verdict == "with-labels":
        text += f"Gate with --human, where it is worth {worth(judge)}."
        return [Paragraph(text, "Do not gate on the judge alone.", "unsure")]
    text += "It also adds little to them, so gate with --human and label more items."
    return [Paragraph(text, "The judge is not good enough to gate on.", "bad")]


def _pair(data: Audit) -> Lines:
    voice, gap, movers, mde, means = Voice.of(data), data.gap, data.movers, data.mde, data.means
    if not (gap and movers and mde and data.bootstrap) or data.sd is None:
        return [("Mean", significant(means.baseline or 0))]
    mean, ends = voice.cells(gap)
    bootstrap = voice.cells(Estimate(gap.mean, None, **vars(data.bootstrap)))[1]
    sides = (data.baseline, means.baseline), (data.candidate, means.candidate)
    parts = [f"{name} {voice.figure(one)}" for name, one in sides if one is not None]
    lines = [("Means", " · ".join(parts))] * bool(parts)
    interval = level(data.interval)
    lines.append(("Gap", f"{mean}; {interval} interval {ends}; percentile bootstrap {bootstrap}"))
    parts = [f"sd of the paired gaps {significant(data.sd, 4)}"]
    if data.correlation is not None:
        parts.append(f"correlation {data.correlation:.3f}")
    if data.pairing and (factor := data.pairing.items_factor):
        parts.append(f"unpaired, it would take {significant(factor, 2)}× the {data.unit}s")
    lines.append(("Pairing", " · ".join(parts)))
    if mde.t and mde.normal:
        sizes = f"{voice.size(mde.t, 2)} by t, {voice.size(mde.normal, 2)} by the normal formula"
        lines.append(("MDE", f"{sizes}, at {level(data.power)} power"))
    share = f"{movers.lower:.0%} to {movers.upper:.0%} of {data.unit}s like these"
    lines.append(("Movers", f"{movers.count:,} of {data.n:,} ({share}): {tally(movers)}"))
    largest = [f"{one.name} {voice.figure(one.gap)}" for one in movers.largest]
    return lines + [("Largest", " · ".join(largest))] * bool(largest)


def _lattice(data: Audit) -> Lines:
    lattice, threshold = data.lattice, data.threshold
    top, smallest = lattice.top_step, lattice.smallest_step
    if top is None or smallest is None:
        return []
    move = "falling from first to second" if smallest < top else "changing by one step"
    text = f"{lattice.measure}: one {data.unit} {move} moves the mean by {significant(top)}"
    if threshold and threshold.width > 1e-9 * top:
        text += f", {significant(top / threshold.width, 2)}× the gate's width"
    text += f"; the smallest step is {significant(smallest, 2)}" * (smallest < top)
    return [("Lattice", text)]


def _threshold(data: Audit) -> Lines:
    if not (found := data.threshold):
        return []
    text = (
        f"{found.value:g} is {Voice.of(data).size(found.width, 2)} from the baseline, which "
        f"{'passes' if found.baseline_passes else 'fails'}. On a fresh draw of "
        f"{data.unit}s, an unchanged system fails {percent(found.false_alarm)} of the time."
    )
    return [("Threshold", text)]


def _required(data: Audit) -> Lines:
    found, size = data.required, Voice.of(data).size
    if not found or not found.n or found.simulated_power is None:
        return []
    upper = f"{found.upper:,}" if found.upper else "very many"
    count = count_of(found.n, data.unit)
    count += f" in {found.workloads:,} workloads" if found.workloads else ""
    text = (
        f"{count} to detect {size(found.effect)} ({level(data.interval)} interval "
        f"{found.lower:,} to {upper}). In simulation they detect it "
        f"{percent(found.simulated_power)} of the time."
    )
    if found.gate:
        text += f" To pass a harmless change at that margin, the gate needs {found.gate:,}."
    least, most = found.conservative
    budget = f"{least:,} to {most:,}: the same, divided again by the share that move"
    return [("Required", text), ("Conservative", budget), ("To gate", f"take {VALIDLY}")]


def _validity(data: Audit) -> Document:
    if not (found := data.validity):
        return []
    lines = [("Floor", f"a random ranking scores {significant(found.floor)} on {found.measure}")]
    leakage, signal = found.leakage, found.signal_to_noise
    if found.noise is None or not (leakage and signal):
        lines.append(("Checks", "not run: give a run with random rankings, with --noise"))
        return [Heading("Validity"), Facts(lines)]
    words = {True: "passes", False: "FAILS"}
    leaks = (
        f"{words[leakage.passed]}: the noise run scores {significant(found.noise)}, "
        f"{leakage.ratio:.2f}× the floor; an honest harness gives {leakage.lower:.2f}× "
        f"to {leakage.upper:.2f}×"
    )
    beats = (
        f"{words[signal.passed]}: {data.baseline} scores {significant(signal.ratio)}× "
        f"{'the noise run' if found.noise else 'the floor'}; {signal.required:g}× is required"
    )
    lines += [("Leakage", leaks), ("Signal-to-noise", beats)]
    if leakage.passed and signal.passed:
        meaning = (
            "the benchmark tells a real system from chance. That does not say that it can gate."
        )
        lines.append(("Meaning", meaning))
    return [Heading("Validity"), Facts(lines)]


def _hypotheses(data: Audit) -> Document:
    if not data.hypotheses:
        return []
    rows = [
        [one.column + (f": {one.statement}" if one.statement else ""), one.label, _groups(one)]
        + [f"{p:.3f}" if p >= 0.001 else "<0.001" for p in (one.p, one.p_corrected)]
        for one in data.hypotheses
    ]
    heading = f"What makes {'an item' if data.unit == 'item' else 'a workload'} move?"
    return [
        Heading(heading + marks(data, "too-few-movers", "small-groups")),
        Grid(["column", "hypothesis", "groups", "p", "corrected"], rows, "<<<>>"),
    ]


def _groups(hypothesis: Hypothesis) -> str:
    parts = [
        f"{g.name}: {g.movers:,} of {g.n:,} moved"
        if isinstance(g, LevelGroup)
        else f"{g.n:,} {g.name}, median {g.median:.4g}"
        for g in hypothesis.groups
        if g.n
    ]
    return " · ".join(parts + [f"{hypothesis.blank:,} blank"] * bool(hypothesis.blank))
