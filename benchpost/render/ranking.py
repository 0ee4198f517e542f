"""The report on a ranking."""

from statistics import median

from benchpost.basics.wording import count_of, listing
from benchpost.questions.compare.result import Multiplier
from benchpost.questions.rank.result import Leaderboard
from benchpost.render.comparison import checks
from benchpost.render.design import scale_prior
from benchpost.render.document import Document, Facts, Grid, Heading, Paragraph, Title
from benchpost.render.figures import level, percent, significant
from benchpost.render.notes import footnotes, marks
from benchpost.render.phrases import WITHHELD, Voice, at_point, column_mapping, direction, layout
from benchpost.render.training import at_equal

_MOST_GROUPS = 26


def ranking_document(data: Leaderboard) -> Document:
    document: Document = [
        Title(
            f"{len(data.methods)} methods", f"{direction(data)} · {layout(data.levels, data.cells)}"
        ),
        _answer(data),
    ]
    linked = [names for names in data.components if names[1:]]
    for number in range(len(linked)):
        document += [Heading(f"Part {number + 1}")] * bool(linked[1:]) + [_table(data, number)]
    decided = sum(pair.verdict == "better" for pair in data.pairs)
    facts = [
        (
            "Pairs",
            f"{decided:,} of {count_of(len(data.pairs), 'pair')} told apart, all the right way "
            f"round with {level(data.interval)} probability. Each interval is for its gap alone.",
        )
    ]
    if len(data.groups) <= _MOST_GROUPS:
        facts.append(("Groups", "methods that share a letter cannot be told apart"))
    if any(one.multiplier for one in data.methods):
        text = f"how many times the {data.at_equal[0]} a method needs to draw level with the leader"
        facts.append(("Needs", text))
    facts += _erratic(data)
    if alone := [names[0] for names in data.components if not names[1:]]:
        facts.append(("Not ranked", listing(alone, 10)))
    facts += scale_prior(data.scale_prior)
    facts += [("Checks", checks(data.diagnostics, data.cross_check)), *column_mapping(data)]
    return [*document, Facts(facts), *footnotes(data)]


def _erratic(data: Leaderboard) -> list[tuple[str, str]]:
    scales = {one.name: one.relative_scale for one in data.methods if one.relative_scale}
    usual = median(scales.values()) if scales else 0
    found = [f"{name} ({own / usual:.0f}×)" for name, own in scales.items() if own > 3 * usual]
    text = f"{listing(found, 4)} {'vary' if found[1:] else 'varies'} far more than most methods"
    return [("Erratic", text)] if found else []


def _answer(data: Leaderboard) -> Paragraph:
    if data.withheld_by:
        text = "The computation failed its own checks, so do not rely on the figures below."
        return Paragraph(text, WITHHELD, "bad")
    first = [one for one in data.methods if one.component == 0]
    leader, rivals = first[0].name, [one.name for one in first[1:] if one.rank_lower == 1]
    among = " of the largest part" * bool(data.components[1:])
    pointers = marks(data, "one-")
    where = {"local": " on this machine", "headline": " on what was measured"}.get(data.claim, "")
    where += f" {at_equal(data.at_equal)}" * bool(data.at_equal)
    if data.reference and data.claim != "headline":
        where += f" {at_point(data.reference)}"
    if data.pairs[0].verdict == "not-identified":
        text = (
            f"{leader} leads{where}, but this design cannot show that the algorithm is the cause. "
            "The gaps below hold for these cells alone."
        )
        return Paragraph(text + marks(data, "one-", "confounded-"), "Not identified.", "unsure")
    if not rivals and first[0].cells < data.cells:
        text = (
            f"It beats every other method{among}{where}, but has a score on only "
            f"{first[0].cells:,} of {count_of(data.cells, 'cell')}."
        )
        return Paragraph(text + pointers, f"{leader} is best where it has a score.", "unsure")
    if not rivals:
        text = f"It beats every other method{among}{where}."
        return Paragraph(text + pointers, f"{leader} is best.", "good")
    text = (
        f"{leader} leads{among and ' the largest part'}{where}, but cannot be told from "
        f"{listing(rivals, 4)}."
    )
    return Paragraph(text + pointers, "No clear winner.", "unsure")


def _table(data: Leaderboard, component: int) -> Grid:
    voice, rows = Voice.of(data), []
    budgeted = any(one.multiplier for one in data.methods)
    blind = bool(marks(data, "one-noise"))
    for one in (one for one in data.methods if one.component == component):
        ranks = " to ".join(dict.fromkeys([str(one.rank_lower), str(one.rank_upper)]))
        letters = [chr(ord("a") + at) for at, group in enumerate(data.groups) if one.name in group]
        gap = voice.cells(one.gap) if one.gap else ["", ""]
        figures = [gap[0], "", "?"] if blind else [*gap, percent(one.p_best or 0)]
        figures += [_needs(one.multiplier)] * budgeted
        rows.append(
            [one.name, ranks, *figures, "".join(letters) * (len(data.groups) <= _MOST_GROUPS)]
        )
    header = ["", "rank", "vs leader", f"{level(data.interval)} interval", "P(best)"]
    header += ["needs"] * budgeted
    return Grid([*header, "group"], rows, "<<><>" + "<" * (1 + budgeted))


def _needs(found: Multiplier | None) -> str:
    if not found:
        return ""
    mean, lower, upper = (
        significant(x, 2) if x else "?" for x in (found.mean, found.lower, found.upper)
    )
    return f"{mean}× ({lower} to {upper})"
