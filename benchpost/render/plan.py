"""The report on a plan."""

from collections import Counter

from benchpost.basics.wording import count_of, listing
from benchpost.questions.gate.samples import VALIDLY
from benchpost.questions.plan.result import Plan
from benchpost.questions.plan.search import Step
from benchpost.render.design import inventory, rank
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph
from benchpost.render.figures import level, percent, significant
from benchpost.render.notes import footnotes, has, marks
from benchpost.render.phrases import Voice, cells_title
from benchpost.render.training import amount

KINDS = {
    "hardware": "new machine",
    "workload": "new workload",
    "workload-and-hardware": "new workload–machine pair",
    "cell": "unmeasured cell",
    "runs": "rerun",
    "training-run": "training run",
    "scoring": "model to score",
}
_SUBJECTS = {"local": "the gap on this machine", "curve": "a typical point of the curve"}
_MOST_STEPS = 8


def plan_document(data: Plan) -> Document:
    document: Document = [cells_title(data), *_disclosures(data), _answer(data)]
    if data.subset:
        kept = Facts([("Keep", listing(data.subset.workloads, 12))])
        return [*document, kept, *footnotes(data)]
    if steps := data.steps:
        rows = [[str(n), *_row(data, step)] for n, step in enumerate(steps, start=1)]
        if len(rows) > _MOST_STEPS:
            rows = [*rows[: _MOST_STEPS - 2], ["...", "", "", ""], rows[-1]]
        rows.insert(0, ["", "now", "", significant(data.now.sd)])
        document.append(Grid(["step", "measure", "cost", "sd after"], rows, "><>>"))
    if not data.aliased_with and data.options[1:]:
        rows = [_row(data, option) for option in data.options[:5]]
        heading = Heading("Choices for the first step")
        document += [heading, Grid(["measure", "cost", "sd after"], rows, "<>>")]
    runs = count_of(round(data.runs_per_step), "item" if data.items else "run")
    facts = [("A step", f"both methods on one cell, {runs} each, unless it names one")]
    if data.trained:
        facts = [("A step", "one more model, scored on every workload, or one more workload")]
    if data.estimand == "curve":
        doubt = ", with most weight where either method could be better" * (not data.disclosures)
        facts.append(("The sd", f"of the gap over the range of {listing(data.smooth)}{doubt}"))
    if steps and not (data.disclosures or data.trained):
        facts.append(("To gate", f"take {VALIDLY}"))
    return [*document, Facts(facts), *footnotes(data)]


def _disclosures(data: Plan) -> Document:
    if not (found := data.disclosures):
        return []
    design, reach = found.design, (data.now.upper - data.now.lower) / 2
    subject = _SUBJECTS.get(data.estimand, data.estimand)
    before = f", from a prior sd of {significant(found.prior_sd, 2)}" if found.prior_sd else ""
    within = f"±{Voice.of(data).size(reach, 2)}, at {level(data.interval)}"
    facts = [
        ("1 Inventory", inventory(found.inventory)),
        ("2 Design rank", rank(design)),
        ("3 Contraction", f"algorithm {percent(found.contraction)}{before}"),
        ("4 Interval", f"{subject} to within {within}"),
    ]
    would, tone = ("Would not", "unsure") if design.aliased_with else ("Would", "good")
    text = "At the assumed scales, these cells earn:"
    return [Paragraph(text, f"{would} identify the algorithm.", tone), Facts(facts)]


def _name(data: Plan, step: Step) -> str:
    if step.kind == "training-run":
        budgets = listing(f"{name} = {amount(at)}" for name, at in step.descriptors.items())
        return f"train {step.method} " + (f"at {budgets}" if budgets else "with a new seed")
    if step.kind == "scoring":
        return f"score {step.method} on the workloads that it lacks"
    parts = []
    for role, noun, name, number in (
        ("workload", "workload", step.workload, step.new_workload),
        ("hardware", "machine", step.hardware, step.new_hardware),
    ):
        if number:
            parts.append(f"new {noun} {number}")
        elif name and (role in data.levels or step.method or name != "all"):
            parts.append(name)
    where = " on ".join(parts) or "the same cell"
    others = {name: at for name, at in step.descriptors.items() if name not in data.smooth}
    if others != step.descriptors:
        where = _on_curve(data, step)
    if others and step.kind != "runs":
        point = ", ".join(f"{name} = {value:.4g}" for name, value in others.items())
        where += f" ({point})"
    if step.kind == "runs" and data.items:
        more = count_of(round(data.runs_per_step), "new item")
        return more + f" of {where}" * bool(parts)
    if step.method:
        return f"{step.method} alone: {where}"
    return where + " again" * (step.kind == "runs")


def _on_curve(data: Plan, step: Step) -> str:
    text = ", ".join(f"{name} = {step.descriptors[name]:,.12g}" for name in data.smooth)
    # A label that is made from the value would only repeat it.
    made = set(data.smooth) & set(data.columns.get("workload", ()))
    named = step.workload if "workload" in data.levels and not made else None
    if step.new_workload and data.estimand != "curve":
        named = f"new workload {step.new_workload}"
    subject = named or ", ".join(step.groups.values())
    machine = f"new machine {step.new_hardware}" if step.new_hardware else step.hardware
    return text + f" for {subject}" * bool(subject) + f" on {machine}" * bool(machine)


def _row(data: Plan, step: Step) -> list[str]:
    return [_name(data, step), significant(step.cost, trim=True), significant(step.sd_after)]


def _tally(data: Plan) -> str:
    counts, names = Counter(step.kind for step in data.steps), dict(KINDS)
    if data.estimand == "curve":
        names["workload"] = "new value" if data.smooth[1:] else f"new {data.smooth[0]} value"
    if data.items:
        counts["runs"], names["runs"] = counts["runs"] * round(data.runs_per_step), "new item"
    return listing(count_of(counts[kind], name) for kind, name in names.items() if counts[kind])


def _band(data: Plan) -> str:
    if data.estimand != "curve":
        return "interval"
    curves = "curves" if data.smooth[1:] or data.steps[0].curve else "curve"
    return f"band around the gap's {curves}"


def _answer(data: Plan) -> Paragraph:
    steps, goal = data.steps, data.goal
    if kept := data.subset:
        text = (
            f"They keep {percent(kept.information)} of the information: the sd would be "
            f"{significant(kept.sd)} in place of {significant(data.now.sd)}."
        )
        return Paragraph(text, f"Keep {len(kept.workloads):,} of {kept.of:,} workloads.", "good")
    if data.aliased_with and data.steps_to_identify is None:
        text = (
            f"The algorithm is aliased with {listing(data.aliased_with)}, and no measurement "
            "on offer separates them."
        )
        return Paragraph(text, "Not identified.", "bad")
    if data.aliased_with and data.reached is None:
        first = steps[: data.steps_to_identify]
        named = listing((_name(data, s) for s in first), 4)
        text = f"To identify the algorithm, {'measure ' * (not data.trained)}{named}."
        if data.trained and len(first) < len(steps):
            text += (
                f" That leaves the sd at {significant(first[-1].sd_after)}, and all {len(steps)} "
                f"steps below take it to {significant(data.sd_after)}."
            )
        return Paragraph(text + marks(data, "plan-again"), "Not identified yet.", "unsure")
    if data.reached is False and has(data, "run-noise-assumed"):
        text = (
            "The assumed noise between runs is too large for the target. Measure it, "
            "and plan again."
        )
        return Paragraph(text, "Run more processes.", "unsure")
    if not steps:
        if data.reached:
            return Paragraph("The data at hand meet the target.", "Nothing more is needed.", "good")
        text = "Nothing on offer, within the budget, narrows the interval."
        return Paragraph(text, "No way forward.", "bad")
    narrower = percent(1 - data.sd_after / data.now.sd)
    text = (
        f"{_tally(data)}, at a cost of {significant(data.cost, trim=True)}, would narrow the "
        f"{_band(data)} by {narrower}"
    )
    question = "whether the gap is beyond the margin" if goal.edge else "which method is better"
    if goal.width and data.width_after:
        text += f", to a width of {Voice.of(data).size(data.width_after, 2)}"
    if data.chance is not None:
        text += f", with a chance of {percent(data.chance)} that it shows {question}"
    text += "." + " Reruns alone could never reach the target." * (data.reruns.enough is False)
    lead = {True: "Within reach.", False: "Out of reach.", None: f"Next: {_name(data, steps[0])}."}
    tone = {True: "good", False: "bad", None: "unsure"}
    return Paragraph(text + marks(data, "one-"), lead[data.reached], tone[data.reached])
