"""The first screen of a comparison of trained models."""

from benchpost.basics.estimate import Estimate
from benchpost.basics.wording import listing
from benchpost.questions.compare.result import Budget, Comparison, Multiplier, Trained
from benchpost.render.design import REMEDIES
from benchpost.render.document import Paragraph
from benchpost.render.figures import level, significant
from benchpost.render.notes import marks
from benchpost.render.phrases import TONES, Voice, gap_sentence

_SETTLED = ("better", "worse", "equivalent")
_STEPS = {"T": 1e12, "B": 1e9, "M": 1e6}


def amount(value: float) -> str:
    """Write a budget as people say it, such as 125M."""
    if value >= 1e15:
        return f"{value:.2g}"
    unit = next((name for name, step in _STEPS.items() if value >= step), "")
    return significant(value / _STEPS.get(unit, 1), 3, trim=True) + unit


def at_equal(budgets: list[str]) -> str:
    if not budgets:
        return "over training runs"
    return f"at equal {listing(budgets) if len(''.join(budgets)) < 24 else 'budget'}"


def times(found: Multiplier, interval: float, of: str = "") -> str:
    """Return `1.9× the params (95% interval: 1.2× to 3.1×)`."""
    mean, lower, upper = (
        x and f"{significant(x, 2)}×" for x in (found.mean, found.lower, found.upper)
    )
    span = f"{lower} to {upper}" if lower and upper else None
    span = span or (f"at least {lower}" if lower else f"at most {upper}" if upper else "unbounded")
    return f"{mean or 'an unknown multiple of'}{of} ({level(interval)} interval: {span})"


def trained_answer(data: Comparison, found: Trained) -> tuple[Paragraph, list[Paragraph]]:
    """Return the lead, which has the models as they are, and what else can be said."""
    as_is, held = _as_they_are(data, found), at_equal([one.column for one in found.budgets])
    verdict = data.local_verdict or "inconclusive"
    if not found.gap:
        lead = Paragraph(
            as_is, f"As they are: {verdict.replace('-', ' ')}.", TONES.get(verdict, "unsure")
        )
        return lead, [Paragraph(_why_not(data, found), "The cause is not identified.", "unsure")]
    text = gap_sentence(data, found.verdict, found.gap, ", ".join(_across(data)) or held)
    weak = data.weak and found.verdict in _SETTLED
    start = f"{held[0].upper()}{held[1:]}: {found.verdict}{', but weakly identified' * weak}."
    tone = "unsure" if weak else TONES.get(found.verdict, "unsure")
    rest = [*_budget(data, found), *_resting(data, found)]
    return Paragraph(f"{text} {as_is}", start, tone), rest


def _across(data: Comparison) -> list[str]:
    several = [name for name, count in data.levels.items() if count > 1]
    names = [f"{name}s" if name == "workload" else name for name in several]
    return [f"across {listing(names)} like these"] * bool(names) + [
        f"on {name}" for name in data.only.values()
    ]


def _as_they_are(data: Comparison, found: Trained) -> str:
    count, gap = sum(found.runs.values()), data.local or data.headline
    start = f"Taking the {count} models as they are, " if count > 2 else ""
    start = start or "As the two models are, " * bool(found.gap)
    if gap.sd is None:
        return f"{start}{data.candidate} is {Voice.of(data).gap(gap)} than {data.baseline}."
    where = ", ".join(_across(data)) if data.local else "on these cells"
    text = gap_sentence(data, data.local_verdict or "", gap, where or "here")
    return start + (text.replace("The data", "the data", 1) if start else text)


def _why_not(data: Comparison, found: Trained) -> str:
    aliased = data.design.aliased_with
    parts = _unequal(data, [one for one in found.budgets if one.column in aliased])
    parts += [f"they were evaluated with different {name}" for name in found.settings]
    parts += [f"their {name} is unknown" for name in found.unknown]
    if parts:
        text = f"The method may not be the cause, since {listing(parts)}."
    elif "training_run" in aliased:
        text = "The method cannot be told from the luck of a training run."
    else:
        return f"The method cannot be told from {listing(aliased)}.{marks(data, *REMEDIES)}"
    codes = "aliased-budget", "one-training_run"
    return " ".join([text, *(one.remedy for one in data.caveats if one.code in codes)])


def _unequal(data: Comparison, budgets: list[Budget]) -> list[str]:
    """Say of each side which budgets it has more of."""
    found = []
    for name, sign in (data.candidate, 1), (data.baseline, -1):
        ratios = {one.column: one.ratio**sign for one in budgets if one.ratio**sign > 1.05}
        parts = [f"{significant(r, 2 if r > 1.5 else 3)}× the {key}" for key, r in ratios.items()]
        found += [f"{name} has {listing(parts)}"] * bool(parts)
    return found


def _budget(data: Comparison, found: Trained) -> list[Paragraph]:
    """Say how much the budget alone explains, and what the gap is worth in it."""
    if not found.budgets or found.explained is None:
        return []
    voice, column = Voice.of(data), found.budgets[0].column
    text = f"The two have about the same {listing(one.column for one in found.budgets)}."
    if unequal := _unequal(data, found.budgets):
        explained = voice.gap(Estimate(found.explained, None, None, None))
        mean = "On average " * (sum(found.runs.values()) > 2)
        text = f"{mean}{', and '.join(unequal)}. That alone makes {data.candidate} {explained}."
    if found.per_doubling:
        doubling = voice.gap(Estimate(found.per_doubling, None, None, None))
        text += f" With twice the {column}, a model scores {doubling}."
    if data.multiplier:
        needs = times(data.multiplier, data.interval, f" the {column}")
        text += f" To draw level, {data.baseline} needs {needs}."
    return [Paragraph(text, "What the budget does.")]


def _resting(data: Comparison, found: Trained) -> list[Paragraph]:
    """Say what rests on other families' runs, and what on extrapolation."""
    parts = [one.message for one in data.caveats if one.code == "runs-borrowed"]
    beyond = [one for one in found.budgets if one.column in data.extrapolated]
    for one in (beyond or [one for one in found.budgets if one.outside])[:1]:
        first, second = (
            " to ".join(dict.fromkeys(map(amount, span))) for span in (one.baseline, one.candidate)
        )
        parts.append(f"In {one.column}, {data.baseline} has {first} and {data.candidate} {second}.")
        parts.append(
            "Those do not overlap, so the answer is an extrapolation."
            if beyond
            else f"{one.outside} of the {sum(found.runs.values())} runs "
            f"{'lies' if one.outside == 1 else 'lie'} outside the range that they share, and only "
            "the trend compares them."
        )
    if data.multiplier and (multiple := data.multiplier.mean):
        ends = [*found.budgets[0].baseline, *found.budgets[0].candidate]
        if max(multiple, 1 / multiple) > max(ends) / min(ends) and not found.lenders:
            parts.append("The multiplier is larger than the range measured, so it extrapolates.")
    return [Paragraph(" ".join(parts), "What it rests on.")] * bool(parts)
