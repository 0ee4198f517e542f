"""The report on an ablation, for a screen and for a paper."""

from collections.abc import Sequence
from dataclasses import replace

from benchpost.basics.estimate import Estimate
from benchpost.basics.wording import count_of, listing
from benchpost.questions.ablate.limits import setting
from benchpost.questions.ablate.result import Ablated, Effect, Gain, JointGain
from benchpost.render.comparison import checks
from benchpost.render.design import inventory
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph, Title
from benchpost.render.figures import level
from benchpost.render.notes import footnotes, marks
from benchpost.render.phrases import WITHHELD, Voice, column_mapping, direction, layout
from benchpost.render.training import at_equal, times

_CLEAR = ("better", "worse")
_MOST_ROWS, _MOST_MACHINES, _MOST_LISTED = 12, 10, 300


def ablation_document(data: Ablated) -> Document:
    size = f"{direction(data)} · {layout(data.levels, data.cells)}"
    document: Document = [Title(" × ".join(data.ingredients), size), *_answer(data), _effects(data)]
    for heading, grid in [*_narrower(data), *_places(data), *_details(data)]:
        document += [Heading(heading), grid]
    return [*document, Facts([*_disclosures(data), *column_mapping(data)]), *footnotes(data)]


def ablation_paper(data: Ablated) -> Document:
    name, size = " ".join(data.ingredients), layout(data.levels, data.cells)
    tables = [("The effect of each ingredient", _effects(data)), *_narrower(data), *_details(data)]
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


def holds_for(data: Ablated) -> str:
    if data.claim == "headline":
        return "as measured"
    varied = [
        {"workload": "workloads", "item": "items"}.get(name, name)
        for name, count in data.levels.items()
        if count > 1
    ]
    across = [f"across {listing(varied)} like these"] * bool(varied)
    across = [at_equal(data.at_equal)] * data.trained + across
    return ", ".join(across + ["on this machine"] * (data.claim == "local")) or "here"


def _answer(data: Ablated) -> list[Paragraph]:
    if data.withheld_by:
        text = "The computation failed its own checks, so do not rely on the figures below."
        return [Paragraph(text, WITHHELD, "bad")]
    rungs = [*_on_a_lower_rung(data), *_mattering(data)][:: -1 if data.trained else 1]
    found = [*rungs, *_budgets(data), *_depending(data)]
    if data.design.runs:
        clear = any(one.verdict in _CLEAR for one in data.effects)
        found.insert(len(found) if clear else 0, _aliased(data))
    return found


def _aliased(data: Ablated) -> Paragraph:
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


def _mattering(data: Ablated) -> list[Paragraph]:
    measured, voice = [one for one in data.effects if one.mean is not None], Voice.of(data)
    measured = [one for one in measured if not data.trained or one.verdict != "not-identified"]
    pointers = marks(data, "interactions-", "one-")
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
        lead = "Inconclusive in general." if _on_a_lower_rung(data) else "Inconclusive."
        return [Paragraph(text + pointers, lead, "unsure")] * bool(measured)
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


def _budgets(data: Ablated) -> list[Paragraph]:
    """Say what cannot be told from the models' budgets or luck, and what the rest is worth."""
    found, fitted = [], [one for one in data.effects if data.trained and one.mean is not None]
    if blind := [one for one in fitted if one.verdict == "not-identified"]:
        aliased = dict.fromkeys(name for one in blind for name in one.aliased_with)
        causes = listing(name.replace("training_run", "a training run's luck") for name in aliased)
        text = (
            f"{listing(dict.fromkeys(e.ingredient for e in blind))} cannot be told from {causes}."
        )
        found.append(
            Paragraph(
                text + marks(data, "aliased-", "one-"), "The cause is not identified.", "unsure"
            )
        )
    worth = [
        f"{one.ingredient}={one.level} is worth "
        f"{times(one.multiplier, data.interval, f' the {one.multiplier.column}')}."
        for one in fitted
        if one.multiplier and one.verdict in _CLEAR
    ]
    return found + [Paragraph(" ".join(worth[:4]), "In budget.")] * bool(worth)


def _rungs(data: Ablated) -> dict[str, str]:
    """Return the claims below the widest, from the top, with the words for each."""
    machines = data.levels.get("hardware", 0)
    local = {"local": f"On these {machines} machines"} if data.claim == "algorithm" else {}
    found = local if machines > 1 and data.levels.get("workload", 0) > 1 else {}
    found = {"local": "As the models are"} if data.trained else found
    return found | ({"headline": "On these cells"} if data.claim != "headline" else {})


def _on_a_lower_rung(data: Ablated) -> list[Paragraph]:
    """Give the widest claim that holds for ingredients which are not settled in general."""
    voice, settled = Voice.of(data), {e.ingredient for e in data.effects if e.verdict in _CLEAR}
    for rung, where in _rungs(data).items():
        clear = [one for one in data.effects if getattr(one, f"{rung}_verdict") in _CLEAR]
        if clear := [one for one in clear if one.ingredient not in settled]:
            top = max(clear, key=lambda one: abs(getattr(one, rung).mean))
            gap, names = getattr(top, rung), [*dict.fromkeys(one.ingredient for one in clear)]
            text = (
                f"{top.ingredient}={top.level} is {voice.gap(gap)} than {top.ingredient}="
                f"{top.reference} ({level(data.interval)} interval: {voice.span(gap)}). As "
                f"measured, it is {_won(top)}."
            )
            if data.trained:
                # Their size or their luck may be the cause, so no ingredient gets the credit.
                return [Paragraph(text, f"{where}: they differ by {listing(names)}.", "unsure")]
            return [Paragraph(text, f"{where}: {_matter(names)}.", "good")]
    return []


def _won(one: Gain) -> str:
    assert one.observed_wins
    counts = {side: getattr(one.observed_wins, side) for side in _CLEAR}
    side = max(counts, key=counts.__getitem__)
    return f"{side} on {counts[side]:,} of {count_of(one.cells, 'cell')}"


def _narrower(data: Ablated) -> list[tuple[str, Grid]]:
    voice, tables = Voice.of(data), []
    for rung, where in _rungs(data).items():
        rows = [
            [effect_name(one), *voice.cells(gap), getattr(one, f"{rung}_verdict").replace("-", " ")]
            + [_won(one)] * (rung == "headline")
            for one in data.effects
            if (gap := getattr(one, rung))
        ]
        header = [*_header(data, "change"), *["as measured"] * (rung == "headline")]
        tables += [(where, Grid(header, rows, "<><<<"[: len(header)]))] * bool(rows)
    return tables if data.cells > 1 and not data.withheld_by else []


def _places(data: Ablated) -> list[tuple[str, Grid]]:
    """List the levels that were asked for, and a few machines if the effects are few too."""
    voice, machines = Voice.of(data), data.levels.get("hardware", 0)
    few = 1 < machines <= _MOST_MACHINES and machines * len(data.effects) <= _MOST_ROWS
    tables = []
    for key in dict.fromkeys([*["hardware"] * few, *data.listed]):
        noun = key.replace("hardware", "machine")
        rows = [
            [effect_name(one), row.name, *voice.cells(row.estimate), row.verdict]
            for one in data.effects
            for row in one.by.get(key, ())
        ]
        more = f" (the first {_MOST_LISTED}; the JSON report has all)" * bool(rows[_MOST_LISTED:])
        grid = Grid(["change", *_header(data, noun)], rows[:_MOST_LISTED], "<<><<")
        tables += [(f"By {noun}{more}", grid)] * bool(rows)
    return [] if data.withheld_by else tables


def _header(data: Ablated, first: str) -> list[str]:
    return [first, Voice.of(data).measure, f"{level(data.interval)} interval", "verdict"]


def _matter(names: list[str]) -> str:
    return f"{listing(names)} matter{'s' * (not names[1:])}"


def _depending(data: Ablated) -> list[Paragraph]:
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


def _grid(data: Ablated, heading: str, rows: Sequence[tuple[str, Gain]]) -> Grid:
    voice = Voice.of(data)

    def cells(one: Gain) -> list[str]:
        if one.mean is None or (data.trained and one.verdict == "not-identified"):
            return ["?", "", "not identified"]
        figures = voice.cells(Estimate(one.mean, one.sd, one.lower, one.upper))
        weak = ", weakly" * (one.status.startswith("weak") and one.verdict != "inconclusive")
        return [*figures, one.verdict.replace("-", " ") + weak]

    return Grid(_header(data, heading), [[name, *cells(one)] for name, one in rows], "<><<")


def _effects(data: Ablated) -> Grid:
    joint = [one for one in data.together if one.mean is not None]
    every: list[Effect | JointGain] = [*data.effects, *joint]
    return _grid(data, "change", [(effect_name(one), one) for one in every])


def _details(data: Ablated) -> list[tuple[str, Grid]]:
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


def _disclosures(data: Ablated) -> list[tuple[str, str]]:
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
        f"{level(data.interval)} credible intervals {holds_for(data)}, averaged over the other "
        "ingredients' levels that were run"
        + "; the verdicts allow for the number of effects"
        * bool(data.effects[1:])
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
