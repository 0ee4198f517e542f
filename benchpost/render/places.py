"""Where a comparison's candidate wins and loses, and what it predicts."""

from collections import Counter
from collections.abc import Sequence

from benchpost.basics.wording import count_of
from benchpost.questions.compare.result import Comparison, Crossover, LevelGap, Prediction
from benchpost.render.document import Document, Facts, Grid, Paragraph
from benchpost.render.figures import level, value
from benchpost.render.phrases import Voice

_FEW, _MOST_MACHINES, _MOST_CURVES, _MOST_LISTED = 3, 10, 8, 300
_NOUNS = {"hardware": "machine"}


def words_for(data: Comparison) -> dict[str, str]:
    """Return the reader's word for each verdict, such as `faster`."""
    voice = Voice.of(data)
    better, worse = (voice.up, voice.down) if data.better == "higher" else (voice.down, voice.up)
    return {"better": better, "worse": worse}


def clearest(rows: Sequence[LevelGap]) -> tuple[list[LevelGap], list[LevelGap]]:
    """Return the wins and the losses, each led by the one whose interval stays furthest from 0."""
    ranked = sorted(rows, key=lambda one: -max(one.lower, -one.upper))
    wins, losses = ([one for one in ranked if one.verdict == side] for side in ("better", "worse"))
    return wins, losses


def places(data: Comparison) -> Document:
    """Return the few tables and lines that say where the candidate wins."""
    if data.withheld_by or data.headline_verdict == "not-identified":
        return []
    document = [block for column in data.curves for block in _curves(data, column)]
    tabled = [name for name, rows in data.by.items() if len(rows) > 1 and name in data.listed]
    curved = {curves.by for curves in data.curves.values()}
    if 1 < len(data.by.get("hardware", [])) <= _MOST_MACHINES and "hardware" not in curved:
        tabled = [*dict.fromkeys(["hardware", *tabled])]
    document += [_levels(data, name) for name in tabled[:1] if name in {"hardware"} - curved]
    facts = []
    for name, rows in data.by.items():
        if (
            len(rows) > 1
            and name not in {*tabled, *curved}
            and not (data.curves and name == "workload")
        ):
            facts += _tally(data, name, rows)
    if data.wins and data.cells > max(data.levels.values(), default=1) and not data.curves:
        facts.append(("Cells", _counts(data, Counter(vars(data.wins)))))
    return document + [Facts(facts)] * bool(facts)


def asked_for(data: Comparison, after_places: bool = True) -> Document:
    """Return the lists that the user asked for, and that `places` has not shown."""
    shown = [block for block in places(data) if isinstance(block, Grid) and after_places]
    document: Document = []
    for name in data.listed:
        if (table := _levels(data, name)) not in shown:
            document += [table, *_left_out(len(data.by[name]), _MOST_LISTED)]
    if data.predictions:
        document += [_predictions(data), *_left_out(len(data.predictions), _MOST_LISTED)]
    return document


def _left_out(count: int, most: int) -> Document:
    return [Paragraph(f"The other {count - most:,} are in the JSON report.")] * (count > most)


def _figures(data: Comparison, one: LevelGap | Prediction) -> list[str]:
    voice = Voice.of(data)
    if one.verdict == "not-identified":
        return ["?", "not identified", ""]
    return [voice.gap(one.estimate), voice.span(one.estimate), one.verdict]


def _header(data: Comparison) -> list[str]:
    subject = f"{data.candidate} is" if len(data.candidate) <= 24 else "candidate is"
    return [subject, f"{level(data.interval)} interval", "verdict"]


def _levels(data: Comparison, name: str) -> Grid:
    rows = sorted(data.by[name], key=lambda one: one.mean * (-1 if data.better == "higher" else 1))
    table = [[one.name, *_figures(data, one)] for one in rows[:_MOST_LISTED]]
    noun = _NOUNS.get(name, name)
    caption = f"{data.candidate} against {data.baseline}, by {noun}."
    return Grid([noun, *_header(data)], table, "<<<<", caption, f"by {name}")


def _counts(data: Comparison, counts: Counter[str]) -> str:
    words = words_for(data) | {"equivalent": "equivalent"}
    parts = [f"{word} on {counts[side]:,}" for side, word in words.items() if counts[side]]
    rest = counts.total() - sum(counts[side] for side in words)
    return " · ".join(parts + [f"inconclusive on {rest:,}"] * bool(rest))


def _tally(data: Comparison, name: str, rows: list[LevelGap]) -> list[tuple[str, str]]:
    voice, noun = Voice.of(data), _NOUNS.get(name, name)
    counts = Counter(one.verdict for one in rows)
    facts = [(f"By {noun}", _counts(data, counts))]
    for label, found in zip(("Clearest wins", "Clearest losses"), clearest(rows), strict=True):
        named = [f"{one.name} {voice.gap(one.estimate)}" for one in found[:_FEW]]
        facts += [(label, " · ".join(named))] * bool(named)
    return facts


def _curves(data: Comparison, column: str) -> Document:
    curves = data.curves[column]
    rows = sorted(curves.crossovers, key=lambda one: one.status != "crosses")
    if len(rows) == 1 and rows[0].status == "crosses" and column == next(iter(data.curves)):
        return []  # the lead has said it
    most = _MOST_LISTED if curves.by in data.listed else _MOST_CURVES
    table = [[one.name if curves.by else column, _course(data, column, one)] for one in rows[:most]]
    header = [_NOUNS.get(curves.by or "", curves.by or ""), _header(data)[0]]
    caption = f"Where {data.candidate} overtakes {data.baseline}, by {column}."
    return [Grid(header, table, "<<", caption, f"crossover {column}"), *_left_out(len(rows), most)]


def _course(data: Comparison, column: str, one: Crossover) -> str:
    words, span = words_for(data), f"{value(one.lower)} to {value(one.upper)}"
    below, above = words.get(one.below), words.get(one.above)
    if one.status == "crosses":
        return (
            f"{below} below {column} = {value(one.mean)}, and {above} above it (interval: {span})"
        )
    if one.status == "none":
        return f"{above} at every {column} from {value(one.first, 12)} to {value(one.last, 12)}"
    if below and above:
        return f"{above}, but inconclusive from {column} = {span}"
    if above:
        return f"{above} from {column} = {value(one.upper)} up, and inconclusive below that"
    if below:
        return f"{below} up to {column} = {value(one.lower)}, and inconclusive above that"
    return f"inconclusive at both ends, {column} = {value(one.first, 12)} and {value(one.last, 12)}"


def _predictions(data: Comparison) -> Grid:
    def text(label: str | float | None) -> str:
        return "any" if label is None else label if isinstance(label, str) else value(label, 12)

    rows = data.predictions[:_MOST_LISTED]
    keys = [key for key in rows[0].labels if any(one.labels[key] is not None for one in rows)]
    if {*data.columns.get("workload", ["workload"])} <= {*keys} - {"workload"}:
        keys = [key for key in keys if key != "workload"]  # its parts are there
    table = [
        [*(text(one.labels[key]) for key in keys), *_figures(data, one)[:2], one.new]
        for one in rows
    ]
    header = [*keys, "predicted", _header(data)[1], "new"]
    caption = f"The gap that one would measure on {count_of(len(data.predictions), 'cell')}."
    return Grid(header, table, "<" * len(header), caption, "predictions")
