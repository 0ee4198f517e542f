"""The report on several metrics: the answer in words, and a row for each metric."""

from dataclasses import replace

from benchpost.basics.wording import count_of, listing
from benchpost.questions.compare.metrics import Claim, Comparisons
from benchpost.questions.compare.result import Comparison
from benchpost.reading.words.metric import metric_label
from benchpost.render.answer import answer, claim_scope
from benchpost.render.comparison import MOST_CAVEATS, checks, contraction, interval
from benchpost.render.design import inventory, rank
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph, Title
from benchpost.render.figures import level
from benchpost.render.notes import footnotes
from benchpost.render.paper import method_text
from benchpost.render.phrases import TONES, WITHHELD, Voice, column_mapping, layout
from benchpost.render.places import asked_for

_LEADS = {
    "better": "Better on every metric.",
    "worse": "Worse on every metric.",
    "equivalent": "Equivalent on every metric.",
    "trade-off": "A trade-off.",
    "inconclusive": "Unsettled.",
    "not-identified": "Not identified.",
}
_SETTLED = ("better", "worse", "equivalent")
_OPPOSITE = {"better": "worse", "worse": "better"}


def metrics_document(data: Comparisons, all_caveats: bool = False) -> Document:
    size = _shared([layout(one.levels, one.cells, one.items) for one in data.metrics])
    detail = " · ".join(filter(None, [count_of(len(data.claims), "metric"), size]))
    return [
        Title(f"{data.candidate} vs {data.baseline}", detail),
        _lead(data),
        _table(data),
        *_details(data),
        Heading("The evidence"),
        _evidence(data),
        *footnotes(data, None if all_caveats else MOST_CAVEATS * len(data.claims)),
    ]


def metrics_paper(data: Comparisons) -> Document:
    pair = f"{data.candidate} vs {data.baseline}"
    where = _shared([claim_scope(one) for one in data.metrics])
    caption = f"{pair}{f', {where}' * (where not in ('', 'here'))}. Each metric has its own model."
    return [
        replace(_table(data), caption=caption, label=f"{pair} metrics"),
        _lead(data),
        *_details(data),
        *(Paragraph(method_text(one), f"Method for {claim.name}.") for claim, one in _each(data)),
        *footnotes(data),
    ]


def _each(data: Comparisons) -> list[tuple[Claim, Comparison]]:
    return list(zip(data.claims, data.metrics, strict=True))


def _shared(texts: list[str]) -> str:
    return texts[0] if len(set(texts)) == 1 else ""


def _lead(data: Comparisons) -> Paragraph:
    def names(*verdicts: str) -> str:
        return listing((one.name for one in data.claims if one.verdict in verdicts), 20)

    if data.verdict == "withheld":
        text = f"The computation for {names('withheld')} failed its own checks."
        return Paragraph(f"{text} Do not rely on its figures.", WITHHELD, "bad")
    gains, losses, same = (
        listing((_phrase(*one) for one in _each(data) if one[0].verdict == verdict), 20)
        for verdict in _SETTLED
    )
    sentences = []
    if found := ", and ".join(filter(None, [", but ".join(filter(None, [gains, losses])), same])):
        where = _shared([claim_scope(one) for c, one in _each(data) if c.verdict in _SETTLED])
        where = f", {where}" * (where not in ("", "here"))
        sentences.append(f"Against {data.baseline}, {data.candidate} is {found}{where}.")
    if unsure := names("inconclusive", "extrapolated"):
        sentences.append(f"The data cannot say which is better on {unsure}.")
    if crossing := names("crosses"):
        sentences.append(f"On {crossing}, each method wins somewhere.")
    if unknown := names("not-identified"):
        sentences.append(f"This design cannot show that the algorithm is the cause on {unknown}.")
    lead = _LEADS[data.verdict]
    if same and data.verdict in ("better", "worse"):
        lead = f"{data.verdict.capitalize()} or equivalent on every metric."
    if guesses := [
        f"{one.better} is better for {claim.name}"
        for claim, one in _each(data)
        if claim.verdict in _OPPOSITE and any(c.code == "direction-assumed" for c in one.caveats)
    ]:
        if data.verdict != "inconclusive":
            return Paragraph(" ".join(sentences), f"{lead[:-1]}, if {listing(guesses)}.", "unsure")
        sentences.append(f"This assumes that {listing(guesses)}.")
    return Paragraph(" ".join(sentences), lead, TONES.get(data.verdict, "unsure"))


def _phrase(claim: Claim, data: Comparison) -> str:
    voice = Voice.of(data)
    if claim.verdict == "equivalent" and data.equivalence:
        return f"within {voice.size(data.equivalence)} on {claim.name}"
    return f"{voice.gap(claim)} on {claim.name}"


def _table(data: Comparisons) -> Grid:
    scopes = [claim_scope(one) for one in data.metrics]
    header, rows = ["Metric", "Better", "Gap", f"{level(data.interval)} interval", "Verdict"], []
    for (claim, one), scope in zip(_each(data), scopes, strict=True):
        voice, verdict = Voice.of(one), claim.verdict.replace("-", " ")
        gap = (
            ["?", ""]
            if claim.verdict == "not-identified"
            else [voice.gap(claim), voice.span(claim)]
        )
        settled = claim.verdict in _SETTLED and one.verdict in _SETTLED
        verdict += ", weakly identified" * (settled and one.weak)
        name = metric_label(claim.name, one.metric.unit)
        rows.append([name, str(one.better), *gap, verdict, *[scope] * (not _shared(scopes))])
    header += ["Holds"] * (not _shared(scopes))
    return Grid(header, rows, "<" * len(header))


def _details(data: Comparisons) -> Document:
    """Add what a metric's own report leads with, where its row does not say as much."""
    blocks: Document = []
    unknown: dict[Paragraph, list[str]] = {}
    for claim, one in _each(data):
        # The marks in its sentences would point to its own footnotes, and not to the merged ones.
        lead, limits = answer(one if one.withheld_by else replace(one, caveats=[], elsewhere=None))
        if claim.verdict not in _SETTLED or one.training:
            blocks.append(replace(lead, lead=f"{claim.name} · {lead.lead}"))
        elif one.wins and (against := getattr(one.wins, _OPPOSITE.get(claim.verdict, ""), 0)):
            text = (
                f"{data.candidate} is clearly {_OPPOSITE[claim.verdict]} on {against:,} of "
                f"{count_of(one.cells, 'cell')}."
            )
            blocks.append(Paragraph(text, f"{claim.name} · Not everywhere.", "unsure"))
        for limit in limits[-1:] * (one.status == "not-identified"):
            unknown.setdefault(limit, []).append(claim.name)
    for limit, names in unknown.items():
        whose = f"{listing(names)} · " * (len(names) < len(data.claims))
        blocks.append(replace(limit, lead=whose + limit.lead))
    for claim, one in _each(data):
        if asked := asked_for(one, after_places=False):
            blocks += [
                Heading(f"For {claim.name}"),
                *(
                    replace(b, label=f"{claim.name} {b.label}") if isinstance(b, Grid) else b
                    for b in asked
                ),
            ]
    return blocks


def _evidence(data: Comparisons) -> Facts:
    """Give the four disclosures and the checks: once if the metrics agree, and else for each."""
    facts = [
        {
            "Measured": layout(one.levels, one.cells, one.items),
            "Holds": _shared([claim_scope(each) for each in data.metrics]),  # else in the table
            "1 Inventory": inventory(one.inventory),
            "2 Design rank": rank(one.design),
            "3 Contraction": contraction(one),
            "4 Interval": interval(one),
            "Checks": checks(one.diagnostics, one.cross_check),
            "Columns": dict(column_mapping(_labels_alone(one, claim.name))).get("Columns", ""),
        }
        for claim, one in _each(data)
    ]
    rows = []
    for label in facts[0]:
        texts = [one[label] for one in facts]
        if len(set(texts)) > 1:
            each = [f"{c.name}: {text}" for c, text in zip(data.claims, texts, strict=True) if text]
            rows += [(label * (at == 0), text) for at, text in enumerate(each)]
        elif texts[0] and label != "Measured":  # the title has it
            rows.append((label, texts[0]))
    return Facts(rows)


def _labels_alone(data: Comparison, name: str) -> Comparison:
    return replace(data, columns={r: found for r, found in data.columns.items() if found != [name]})
