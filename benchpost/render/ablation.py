"""The report on an ablation, for a screen and for a paper."""

from collections.abc import Sequence
from dataclasses import replace

from benchpost.errors import count_of, listing
from benchpost.estimate import Estimate
from benchpost.questions.ablate.limits import setting
from benchpost.questions.ablate.result import Ablation, Effect, Gain, JointGain
from benchpost.render.comparison import checks
from benchpost.render.design import inventory
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph, Title
from benchpost.render.figures import level
from benchpost.render.notes import footnotes, marks
from benchpost.render.phrases import WITHHELD, Voice, column_mapping, direction, layout

_CLEAR = ("better", "worse")
_WORDS = {"inconclusive": "unclear", "not-identified": "not identified"}
_MOST_ROWS = 12


def ablation_document(data: Ablation) -> Document:
    size = f"{direction(data)} · {layout(data.levels, data.cells)}"
    document: Document = [Title(" × ".join(data.ingredients), size), *_answer(data), _effects(data)]
    for heading, grid in _details(data):
        document += [Heading(heading), grid]
    return [*document, Facts([*_disclosures(data), *column_mapping(data)]), *footnotes(data)]


def ablation_paper(data: Ablation) -> Document:
    name, size = " ".join(data.ingredients), layout(data.levels, data.cells)
    tables = [("The effect of each ingredient", _effects(data)), *_details(data)]
    disclosed = " ".join(f"{label}: {text}." for label, text in _disclosures(data)[:4])
    method = (
        f"Each effect is a contrast of the methods' scores on each cell, as a {data.scale}, to "
        f"which we fitted a hierarchical model of its own with benchpost. {disclosed}"
    )
    return [
        *(
            replace(grid, caption=f"{title}: {direction(data)}; {size}.", label=f"{name} {title}")
            for title, grid in tables
        ),
        *_answer(data),
        Paragraph(method, "Method."),
        *footnotes(data),
    ]


def effect_name(one: Effect | JointGain) -> str:
    if isinstance(one, JointGain):
        return " + ".join(map("{}={}".format, one.ingredients, one.levels))
    return f"{one.ingredient}: {one.reference} → {one.level}"


def holds_for(data: Ablation) -> str:
    if data.claim == "headline":
        return "as measured"
    varied = [
        {"workload": "workloads", "item": "items"}.get(name, name)
        for name, count in data.levels.items()
        if count > 1
    ]
    across = [f"across {listing(varied)} like these"] * bool(varied)
    return ", ".join(across + ["on this machine"] * (data.claim == "local")) or "here"


def _answer(data: Ablation) -> list[Paragraph]:
    if data.withheld_by:
        text = "The computation failed its own checks, so do not rely on the figures below."
        return [Paragraph(text + marks(data, *data.withheld_by), WITHHELD, "bad")]
    found = [*_mattering(data), *_depending(data)]
    if data.design.runs:
        clear = any(one.verdict in _CLEAR for one in data.effects)
        found.insert(len(found) if clear else 0, _aliased(data))
    return found


def _aliased(data: Ablation) -> Paragraph:
    voice, sentences = Voice.of(data), []
    for one in data.together:
        text = f"{listing(dict.fromkeys(one.ingredients))} only ever change together."
        if one.estimate and one.verdict in _CLEAR:
            text += f" With {effect_name(one)} it is {voice.gap(one.estimate)}."
        sentences.append(text)
    text = (
        f"{' '.join(sentences)} To part them, run {'; and '.join(map(setting, data.design.runs))}."
    )
    return Paragraph(text + marks(data, "aliased-"), "Not identified.", "unsure")


def _mattering(data: Ablation) -> list[Paragraph]:
    measured, voice = [one for one in data.effects if one.mean is not None], Voice.of(data)
    pointers = marks(data, "interactions-", "effects-assumed", "ingredient-", "one-", "direction-")
    clear = [one for one in measured if one.verdict in _CLEAR]
    unclear = [*dict.fromkeys(one.ingredient for one in measured if one.verdict != "equivalent")]
    if not clear:
        if not any(one.estimate for one in measured):
            text = "Each method has one score, so nothing shows how much of an effect is noise."
        elif all(one.verdict == "equivalent" for one in measured):
            text = f"Every effect is within {voice.size(data.equivalence or 0)} {holds_for(data)}."
            return [Paragraph(text + pointers, "Equivalent.", "good")]
        else:
            text = f"The data cannot say whether {_matter(unclear)} {holds_for(data)}."
        return [Paragraph(text + pointers, "Inconclusive.", "unsure")] * bool(measured)
    clear.sort(key=lambda one: -abs(one.mean or 0))
    top, names = clear[0], list(dict.fromkeys(one.ingredient for one in clear))
    assert top.estimate
    text = (
        f"The largest clear effect is that {top.ingredient}={top.level} is "
        f"{voice.gap(top.estimate)} than {top.ingredient}={top.reference}, {holds_for(data)} "
        f"({level(data.interval)} interval: {voice.span(top.estimate)})."
    )
    if rest := [name for name in unclear if name not in names]:
        text += f" The data cannot say whether {_matter(rest)}."
    lead = f"{_matter(names)}."
    return [Paragraph(text + pointers, lead, "good")]


def _matter(names: list[str]) -> str:
    return f"{listing(names)} matter{'s' * (not names[1:])}"


def _depending(data: Ablation) -> list[Paragraph]:
    """Say where one ingredient's effect depends on another, if an interaction is clear."""
    voice, clear = Voice.of(data), [one for one in data.interactions if one.verdict in _CLEAR]
    if not clear:
        return []
    pair = max(clear, key=lambda one: abs(one.mean or 0) / (one.sd or 1)).ingredients
    rows = [one for one in data.conditional if one.estimate and _about(one, pair)]
    rows = sorted(
        (one for one in rows if one.level == rows[0].level), key=lambda r: abs(r.mean or 0)
    )
    if len(rows) < 2:
        return []
    other, parts = next(name for name in pair if name != rows[0].ingredient), []
    for one in (rows[-1], rows[0]):
        assert one.estimate
        size = voice.gap(one.estimate) if one.verdict in _CLEAR else "not clearly different"
        parts.append(f"{size} with {other}={one.given[other]}")
    text = f"{one.ingredient}={one.level} is {', and '.join(parts)}."
    verb = "depends" if data.interacting else "may depend"
    text += " Of so many interactions, one can look clear by chance." * (not data.interacting)
    return [Paragraph(text, f"The effect of {one.ingredient} {verb} on {other}.", "unsure")]


def _about(one: Effect, pair: Sequence[str]) -> bool:
    return one.ingredient in pair and set(pair) <= {one.ingredient, *one.given}


def _grid(data: Ablation, heading: str, rows: Sequence[tuple[str, Gain]]) -> Grid:
    voice = Voice.of(data)

    def cells(one: Gain) -> list[str]:
        if one.mean is None:
            return ["?", "", "not identified"]
        figures = voice.cells(Estimate(one.mean, one.sd, one.lower, one.upper))
        weak = ", weakly" * (one.status == "weak" and one.verdict != "inconclusive")
        return [*figures, _WORDS.get(one.verdict, one.verdict) + weak]

    header = [heading, voice.measure, f"{level(data.interval)} interval", "verdict"]
    return Grid(header, [[name, *cells(one)] for name, one in rows], "<><<")


def _effects(data: Ablation) -> Grid:
    joint = [one for one in data.together if one.mean is not None]
    every: list[Effect | JointGain] = [*data.effects, *joint]
    return _grid(data, "change", [(effect_name(one), one) for one in every])


def _details(data: Ablation) -> list[tuple[str, Grid]]:
    """Of many interactions, only the clear ones are shown, with the effects that they are about."""
    measured = [one for one in data.interactions if one.mean is not None]
    few = len(measured) + len(data.conditional) <= _MOST_ROWS
    shown = [one for one in measured if few or one.verdict in _CLEAR]
    rows: list[tuple[str, Gain]] = [
        (
            f"{effect_name(one)}, at {setting(one.given)}",
            one,
        )
        for one in data.conditional
        if any(_about(one, pair.ingredients) for pair in shown)
    ]
    extra = [(effect_name(one).replace(" + ", " × "), one) for one in shown]
    tables = [
        ("Each effect at the levels of another ingredient", _grid(data, "change", rows)),
        ("What two changes give beyond their separate effects", _grid(data, "interaction", extra)),
    ]
    return [one for one in tables if one[1].rows]


def _disclosures(data: Ablation) -> list[tuple[str, str]]:
    design, fitted = data.design, [one for one in data.effects if one.contraction is not None]
    parts = [f"{name} ({len(levels)})" for name, levels in data.ingredients.items()]
    varying = inventory([one for one in data.inventory if one.term != "algorithm"])
    measured = [one for one in data.interactions if one.mean is not None]
    clear = sum(one.verdict in _CLEAR for one in measured)
    rank = (
        f"{design.rank} of {count_of(design.columns, 'effect')}, from {design.recipes:,} of "
        f"{design.combinations:,} combinations ({design.kind.replace('-', ' ')})"
    )
    if data.interactions:
        rank += f"; {len(measured)} of {count_of(len(data.interactions), 'interaction')} measured"
        rank += f", {clear} of them clear" * bool(measured)
    shares = sorted(min(round(100 * (one.contraction or 0)), 99) for one in fitted)
    contraction = " to ".join(dict.fromkeys(f"{share}%" for share in shares[:1] + shares[-1:]))
    interval = (
        f"{level(data.interval)} credible intervals {holds_for(data)}, each taken by itself and "
        "averaged over the other ingredients' levels that were run"
    )
    return [
        ("1 Inventory", " · ".join(parts) + f"; each effect has {varying}" * bool(varying)),
        ("2 Design rank", rank),
        ("3 Contraction", f"{contraction} for the effects" if fitted else "none"),
        ("4 Interval", interval),
        *_checks([*data.effects, *data.together, *data.interactions]),
    ]


def _checks(gains: Sequence[Gain]) -> list[tuple[str, str]]:
    fits = [(g.diagnostics, g.cross_check) for g in gains if g.diagnostics and g.cross_check]
    if not fits:
        return []
    worst = max(
        fits, key=lambda f: (f[1].passed is False, f[0].rhat or f[0].integration_error or 0)
    )
    return [("Checks", checks(*worst) + f" (the worst of {len(fits)} fits)" * bool(fits[1:]))]
