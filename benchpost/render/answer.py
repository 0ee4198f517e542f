"""A comparison's first screen: the strongest claim, where it wins, and what cannot be said."""

from benchpost.basics.wording import count_of, listing
from benchpost.questions.compare.result import Comparison
from benchpost.questions.plan.remedies import MORE_MACHINES
from benchpost.render.design import REMEDIES
from benchpost.render.document import Paragraph
from benchpost.render.figures import level, value
from benchpost.render.judge import more_labels
from benchpost.render.notes import marks
from benchpost.render.phrases import TONES, WITHHELD, Voice, at_point, gap_sentence
from benchpost.render.places import clearest, words_for
from benchpost.render.training import at_equal, trained_answer

_SETTLED = ("better", "worse", "equivalent")


def machines(data: Comparison) -> str:
    if (name := data.only.get("hardware")) is None:
        return f"these {count_of(data.levels['hardware'], 'machine')}"
    return name if len(name) <= 30 else "this machine"


def answer(data: Comparison) -> tuple[Paragraph, list[Paragraph]]:
    """Return the lead, and what the data leave open."""
    if data.withheld_by:
        text = "The computation failed its own checks, so do not rely on the figures below."
        return Paragraph(text, WITHHELD, "bad"), []
    if data.training:
        return trained_answer(data, data.training)
    places = [_some_machines, _some_workloads]
    wins, losses = clearest(rows := data.by.get("hardware", []))
    # A few machines out of many say less than workloads that point both ways.
    step = 1 if (wins and losses) or 2 * len(wins or losses) >= len(rows) > 1 else -1
    rungs = (_crossing, _general, _local, *places[::step], _these_cells)
    rung, found = next(((rung, one) for rung in rungs if (one := rung(data))), (None, None))
    limits = [] if rung is _general else _limits(data, led=found is not None)
    if rung is _crossing and data.status == "not-identified":
        limits = limits[-1:]  # the mean over a curve that changes sign is beside the point
    found = found or limits.pop(0)
    text = found.text + marks(data, "noise-unmeasured") * (rung in (_some_workloads, _these_cells))
    return Paragraph(text, found.lead, found.tone), [*limits]


def _crossing(data: Comparison) -> Paragraph | None:
    for column, curves in data.curves.items():
        if not (found := [one for one in curves.crossovers if one.status == "crosses"]):
            continue
        one, words = found[0], words_for(data)
        where = f"{'On' if curves.by == 'hardware' else 'For'} {one.name}, " * bool(curves.by)
        text = (
            f"{where}{data.candidate} turns from {words[one.below]} to {words[one.above]} than "
            f"{data.baseline} at {column} = {value(one.mean)} ({level(data.interval)} interval: "
            f"{value(one.lower)} to {value(one.upper)})."
        )
        return Paragraph(text, f"It depends on the {column}.", "unsure")
    return None


def _general(data: Comparison) -> Paragraph | None:
    if data.verdict not in _SETTLED or data.extrapolated:
        return None
    weak = data.weak
    text = gap_sentence(data, data.verdict, data.algorithm, _population(data))
    lead = data.verdict.capitalize() + ", but weakly identified" * weak + "."
    return Paragraph(text, lead, "unsure" if weak else TONES[data.verdict])


def _local(data: Comparison) -> Paragraph | None:
    verdict = data.local_verdict
    if not data.local or verdict not in _SETTLED or data.local_extrapolated:
        return None
    text = gap_sentence(data, verdict, data.local, _here(data))
    return Paragraph(text, f"On {machines(data)}: {verdict}.", TONES[verdict])


def _some_machines(data: Comparison) -> Paragraph | None:
    rows = data.by.get("hardware", [])
    wins, losses = clearest(rows)
    # One machine's row is the local gap again, unless that is stated somewhere else.
    if not (wins or losses) or (len(rows) == 1 and not data.local_extrapolated):
        return None
    across = f", {_across(data, ['workload'])}" * (data.levels.get("workload", 0) > 1)
    text = " ".join(
        gap_sentence(data, one.verdict, one.estimate, f"on {one.name}{across}")
        for one in [*wins[:1], *losses[:1]]
    )
    if wins and losses:
        return Paragraph(text, "It depends on the machine.", "unsure")
    verdict, count = "better" if wins else "worse", len(wins or losses)
    where = machines(data) if count == len(rows) else f"{count:,} of {len(rows):,} machines"
    return Paragraph(text, f"On {where}: {verdict}.", TONES[verdict])


def _some_workloads(data: Comparison) -> Paragraph | None:
    rows, words = data.by.get("workload", []), words_for(data)
    wins, losses = clearest(rows)
    if not (wins and losses):
        return None
    text = (
        f"{data.candidate} is clearly {words['better']} than {data.baseline} on {len(wins):,} of "
        f"{count_of(len(rows), 'workload')}, and clearly {words['worse']} on {len(losses):,}."
    )
    return Paragraph(text, "It depends on the workload.", "unsure")


def _these_cells(data: Comparison) -> Paragraph | None:
    verdict, signs = data.headline_verdict, data.observed_wins
    if data.cells == 1:
        if not (data.status == "not-identified" and data.only and data.headline.sd):
            return None
        text = gap_sentence(data, verdict, data.headline, "here")
        lead = f"On {' on '.join(data.only.values())}: {verdict}."
        return None if verdict == "not-identified" else Paragraph(text, lead, _tone(verdict))
    if verdict not in _SETTLED and not (verdict == "inconclusive" and data.local_extrapolated):
        return None
    text = gap_sentence(data, verdict, data.headline, f"on average over the {data.cells:,} cells")
    if signs and verdict in ("better", "worse"):
        count = signs.better if verdict == "better" else signs.worse
        share = "all" if count == data.cells else f"{count:,}"
        text += f" As measured, it is {words_for(data)[verdict]} on {share} of them."
    return Paragraph(text, f"On these cells: {verdict}.", _tone(verdict))


def _limits(data: Comparison, led: bool) -> list[Paragraph]:
    """Say what the wider claims lack. Unless something narrower has `led`, the first leads."""
    found, alone = [], data.design.local_estimable
    estimable = alone or data.status != "not-identified"
    if data.local_extrapolated if alone else data.extrapolated:
        text = (
            f"The algorithm effect is stated {at_point(data.design.reference)}, outside what was "
            f"measured, so do not quote it.{marks(data, 'reference-')}"
        )
        found.append(Paragraph(text, "Not measured there.", "unsure"))
    elif estimable and data.claim_verdict == "inconclusive":
        text = gap_sentence(
            data, "inconclusive", data.claim, _here(data) if alone else _population(data)
        )
        text = text if led else f"{_observed(data)} {text}{_largest_source(data)}"
        text += _remedy(data)
        lead = f"On {machines(data)}: inconclusive." if alone else "Inconclusive."
        lead = f"Inconclusive {'beyond these cells' if alone else 'in general'}." if led else lead
        found.append(Paragraph(text, lead, "unsure"))
    if data.status == "not-identified":
        found.insert(len(found) if led or alone else 0, _not_identified(data, led or alone))
    return found


def claim_scope(data: Comparison) -> str:
    """Say on what the widest claim holds."""
    if data.training and data.training.gap:
        held = at_equal([one.column for one in data.training.budgets])
        return f"{held}, {_population(data)}".removesuffix(", here")
    if not data.design.local_estimable:
        return _population(data)
    where = _here(data).removesuffix("on this machine")
    return ", ".join(filter(None, [where, f"on {machines(data)}" * ("hardware" in data.only)]))


def _tone(verdict: str) -> str:
    return TONES.get(verdict, "unsure")


def _across(data: Comparison, terms: list[str]) -> str:
    names = [{"workload": "workloads", "item": "items"}.get(name, name) for name in terms]
    return f"across {'typical ' * (data.likelihood == 'student-t')}{listing(names)} like these"


def _stated(data: Comparison, point: dict[str, float], where: list[str]) -> str:
    """Name the point that an estimate is stated at, or the values that it is the mean over."""
    means = [f"on average over the values of {listing(data.curves)} measured"] * bool(data.curves)
    return ", ".join([at_point(point)] * bool(point) + (means or where))


def _population(data: Comparison) -> str:
    varied = [one.term for one in data.inventory if one.state in ("measured", "merged")]
    names = [name for name in data.levels if name in varied]
    names = names or ["item"] * ("item" in data.columns)
    if data.design.reference or data.curves:
        others = [_across(data, ["hardware"])] * ("hardware" in names)
        return ", ".join([_stated(data, data.design.reference, []), *others])
    where = [_across(data, names)] * bool(names)
    return ", ".join(where + ["in the set-up measured"] * (data.scope == "unrecorded")) or "here"


def _here(data: Comparison) -> str:
    point = data.design.reference if data.local_reference is None else data.local_reference
    across = [_across(data, ["workload"])] * ("workload" in data.levels and not point)
    where = _stated(data, point, across)
    if "hardware" in data.only:
        return where or "on this machine"
    return ", ".join(filter(None, ["over the machines measured", where]))


def _largest_source(data: Comparison) -> str:
    shares = {name: share.mean for name, share in data.variance.items()}
    large = [name for name in data.levels if shares.get(name, 0) > 0.2]
    clear = data.wins and data.wins.better + data.wins.worse
    return f" The gap depends on the {' and the '.join(large)}." if large and clear else ""


def ways_to_narrow(data: Comparison) -> list[tuple[str, float]]:
    ways = {
        "hardware": f"{MORE_MACHINES} more machines",
        "workloads": "twice the workloads",
        "runs": f"twice the {'items' if data.items else 'runs'}",
    }
    return sorted(((ways[n], share) for n, share in data.remedies.items()), key=lambda w: -w[1])


def _remedy(data: Comparison) -> str:
    if data.human:
        return f" {more_labels(data.human)}"
    ways = [one for one in ways_to_narrow(data)[:1] if one[1] >= 0.01]
    return "".join(f" Measuring {way} would narrow that by {share:.0%}." for way, share in ways)


def _not_identified(data: Comparison, led: bool) -> Paragraph:
    aliased, remedies = data.design.aliased_with, marks(data, *REMEDIES)
    states = {one.term: one.state for one in data.inventory}
    lead = "Not identified."
    if apart := [name for name in aliased if states.get(name) == "confounded"]:
        why = (
            f"The methods never share {listing(apart)}, so the {apart[0]} may explain any of that."
        )
    elif data.design.local_estimable:
        lead = "Other hardware is unknown."
        why = "One machine cannot identify the algorithm's own share. A second one would."
        if data.elsewhere and not data.local_extrapolated:
            why += (
                f"{remedies} Going by {data.elsewhere.source}, and not by your data, expect "
                f"{Voice.of(data).span(data.elsewhere)} on another machine."
            )
            remedies = ""
    elif led and data.cells == 1 and not data.descriptors:
        others = listing({"workload": "workloads"}.get(name, name) for name in data.only)
        why = f"Nothing is known of other {others}: one cell cannot identify the algorithm's share."
    else:
        why = (
            f"This design cannot tell the algorithm from {listing(aliased)}, so the prior drives "
            "the answer."
        )
    return Paragraph(f"{_observed(data)} " * (not led) + why + remedies, lead, "unsure")


def _observed(data: Comparison) -> str:
    where = "on these cells" if data.cells > 1 else "as measured"
    if abs(data.headline.mean) <= 1e-9 * (data.headline.sd or 0):
        return f"{data.candidate} is level with {data.baseline} {where}."
    return f"{data.candidate} is {Voice.of(data).gap(data.headline)} {where}."
