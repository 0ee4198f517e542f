"""A comparison's verdict in plain words."""

from benchpost.errors import listing
from benchpost.estimate import Estimate
from benchpost.questions.compare.result import Comparison
from benchpost.render.design import REMEDIES
from benchpost.render.document import Document, Paragraph
from benchpost.render.figures import level
from benchpost.render.phrases import TONES, WITHHELD, Voice, at_point, marks

_DOUBTS = ("low-contraction", "prior-sensitive", "prior-conflict")
# These can reverse or void the verdict, so its sentence points to them.
_ASSUMPTIONS = """model-misfit noise-follows-gap setting-differs drift similar-methods
    influential-workload few-outcomes replicates-paired workload-families""".split()


def machine(data: Comparison) -> str:
    name = data.only["hardware"]
    return name if len(name) <= 30 else "this machine"


def answer(data: Comparison) -> Document:
    if data.withheld_by:
        faults = " ".join(c.message for c in data.caveats if c.code in data.withheld_by)
        text = (
            f"The computation failed its own checks, so do not rely on the figures below. {faults}"
        )
        return [Paragraph(text, WITHHELD, "bad")]
    if data.design.local_estimable:
        typical = "typical " * (data.likelihood == "student-t")
        across = "workload" in data.levels
        where = f"across {typical}workloads like these" if across else "on this machine"
        if bases := {n: at for n, at in data.design.reference.items() if n not in data.descriptors}:
            where = at_point(bases)
        verdict = data.claim_verdict
        claim = _claim(data, verdict, data.claim, where)
        claim += (
            " Other hardware is unknown: one machine cannot identify the algorithm's own share."
        )
        lead = f"On {machine(data)}: {verdict}."
        return [Paragraph(claim + marks(data, *REMEDIES), lead, TONES.get(verdict, "unsure"))]
    if data.status == "not-identified":
        return [_not_identified(data)]
    verdict, weak = data.verdict, data.status == "weak"
    claim = _claim(data, verdict, data.algorithm, _population(data))
    lead = (
        verdict.capitalize()
        + ", but weakly identified" * (weak and verdict != "inconclusive")
        + "."
    )
    return [Paragraph(claim, lead, "unsure" if weak else TONES.get(verdict, "unsure"))]


def _population(data: Comparison) -> str:
    varied = [one.term for one in data.inventory if one.state in ("measured", "merged")]
    names = [{"workload": "workloads"}.get(name, name) for name in data.levels if name in varied]
    if point := data.design.reference:
        return at_point(point)
    if not names and "item" in data.columns:
        names = ["items"]
    if names and data.likelihood == "student-t":
        names[0] = f"typical {names[0]}"
    where = [f"across {listing(names)} like these"] if names else []
    return ", ".join(where + ["in the set-up measured"] * (data.scope == "unrecorded")) or "here"


def _observed(data: Comparison) -> str:
    where = "on these cells" if data.cells > 1 else "as measured"
    if abs(data.headline.mean) <= 1e-9 * (data.headline.sd or 0):
        return f"{data.candidate} is level with {data.baseline} {where}"
    return f"{data.candidate} is {Voice.of(data).gap(data.headline)} {where}"


def _claim(data: Comparison, verdict: str, estimate: Estimate, where: str) -> str:
    voice, candidate, baseline = Voice.of(data), data.candidate, data.baseline
    span = f"({level(data.interval)} interval: {voice.span(estimate)})" if estimate.sd else ""
    if verdict == "equivalent" and data.equivalence:
        text = f"{candidate} is within {voice.size(data.equivalence)} of {baseline} {where} {span}."
    elif verdict != "inconclusive":
        text = f"{candidate} is {voice.gap(estimate)} than {baseline} {where} {span}."
    elif data.headline_verdict in ("better", "worse") and data.cells > 1:
        text = f"{_observed(data)}, but {where} it could be either {span}.{_largest_source(data)}"
    else:
        text = f"{_observed(data)}, and the data cannot say which is better {where} {span}."
    if doubts := marks(data, *_DOUBTS):
        text += f" The prior has a say in this.{doubts}"
    if assumed := marks(data, "direction-assumed"):
        text += f" This assumes that higher is better.{assumed}"
    return text + marks(data, *_ASSUMPTIONS)


def _largest_source(data: Comparison) -> str:
    shares = {name: share.mean for name, share in data.variance.items()}
    large = [name for name in data.levels if shares.get(name, 0) > 0.2]
    return f" The gap depends on the {' and the '.join(large)}." if large else ""


def _not_identified(data: Comparison) -> Paragraph:
    aliased, remedies = data.design.aliased_with, marks(data, *REMEDIES)
    states = {one.term: one.state for one in data.inventory}
    if apart := [name for name in aliased if states.get(name) == "confounded"]:
        why = f"the methods never share {listing(apart)}, so the {apart[0]} may explain any of that"
    elif data.cells == 1 and data.only and data.headline.sd and not data.descriptors:
        return _one_cell(data, remedies)
    else:
        why = (
            f"this design cannot tell the algorithm from {listing(aliased)}, so the prior drives "
            "the answer"
        )
    return Paragraph(f"{_observed(data)}, but {why}.{remedies}", "Not identified.", "unsure")


def _one_cell(data: Comparison, remedies: str) -> Paragraph:
    verdict = data.headline_verdict
    others = listing({"workload": "workloads"}.get(name, name) for name in data.only)
    text = _claim(data, verdict, data.headline, "here") + (
        f" Nothing is known of other {others}: one cell cannot identify the algorithm's own "
        f"share.{remedies}"
    )
    lead = f"On {' on '.join(data.only.values())}: {verdict}."
    return Paragraph(text, lead, TONES.get(verdict, "unsure"))
