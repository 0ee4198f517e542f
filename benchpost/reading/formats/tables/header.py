"""Find the header among a table's first rows, and name the columns."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.reading.formats.tables.marks import Cell, Row, is_failure, is_numeric, text_of

IsLabel = Callable[[str], bool]
_SEARCHED = 40
_OUTCOMES = ("true", "false", "yes", "no", "pass", "passed", "ok")
_COMMENT = re.compile(r"#(?!\d)|//|```|~~~")
_UNIT = re.compile(r"[(\[]?(?:in )?([^\W\d_]{1,12}(?:(?:/| per )[^\W\d_]{1,10})?|[%↑↓]|)[)\]]?")
# What a row of units holds under a column that has none.
_NO_UNIT = re.compile(r"(?i)[(\[]?([-–—#]*|n/?a|units?:?|name|text|str(ing)?|label|id)[)\]]?")


@dataclass(frozen=True)
class Header:
    """`rows` are its own, `body` indexes the next, and `skipped` are rows of content above."""

    names: list[str]
    rows: list[Row]
    body: int
    skipped: list[int]


def is_comment(cells: list[Cell]) -> bool:
    return isinstance(cells[0], str) and bool(_COMMENT.match(cells[0]))


def filled(cells: list[Cell]) -> int:
    return len(cells) - cells.count("")


def find_header(rows: list[Row], is_label: IsLabel, place: str) -> Header:
    """`rows` has no blank row. `place` goes before a row's number, as in `a.csv, line`."""
    plain = [cells for _, cells in rows if not is_comment(cells)]
    counts = Counter(map(filled, plain))
    width = max(counts, key=lambda count: (count > 1, counts[count], count), default=0)
    if width == 1 and len(plain[0]) == 1 and is_numeric(plain[0][0]):
        return Header(["score"], [], 0, [])
    candidates = [at for at in range(len(rows)) if _may_head(rows, at, width, is_label)]
    if not candidates:
        return Header([], [], len(rows), [])
    at = candidates[0]
    for later in candidates[1:_SEARCHED]:
        if _heads_better(rows[at : later + 1], width, is_label):
            at = later
    own = [rows[at]]
    names = _texts(rows[at][1])
    if at - 1 in candidates and rows[at - 1][0] + 1 == rows[at][0]:
        grouped = _under_groups(_texts(rows[at - 1][1]), names)
        own, names = ([rows[at - 1], *own], grouped) if grouped != names else (own, names)
    skipped = [rows[one][0] for one in candidates if one <= at - len(own)]
    if rows[at + 1 :] and (united := _with_units(names, _texts(rows[at + 1][1]), is_label)):
        at, names = at + 1, united
        own.append(rows[at])
    names[0] = re.sub(r"^#+ *(?=\w)", "", names[0]) if is_label(names[0]) else names[0]
    names = [name or f"column {number}" for number, name in enumerate(names, start=1)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{place} {own[0][0]}: column {quote(name)} appears twice. Rename one.")
    return Header(names, own, at + 1, skipped)


def _texts(cells: list[Cell]) -> list[str]:
    return [" ".join(text_of(cell).split()) for cell in cells]


def _is_words(cells: list[Cell]) -> bool:
    return not any(
        is_numeric(cell) or is_failure(str(cell)) or str(cell).lower() in _OUTCOMES
        for cell in cells
        if cell != ""
    )


def _may_head(rows: list[Row], at: int, width: int, is_label: IsLabel) -> bool:
    cells = rows[at][1]
    if not is_comment(cells):
        return filled(cells) >= min(2, width)
    # NumPy writes its header as a comment, and a leaderboard's first column may be called #.
    after = rows[min(at + 1, len(rows) - 1)][1]
    named = cells[0] == "#" or any(is_label(text) for text in _texts(cells))
    return named and len(cells) == len(after) > 1 and not _is_words(after) and not is_comment(after)


def _heads_better(rows: list[Row], width: int, is_label: IsLabel) -> bool:
    """Tell whether the last of `rows` is the header, and the first only a title or a group row."""
    first, last = rows[0][1], rows[-1][1]
    size = filled(last)
    if any(filled(cells) >= max(size, 3) and not _is_words(cells) for _, cells in rows[1:-1]):
        return False
    labels = [sum(map(is_label, _texts(cells))) for cells in (first, last)]
    # The corner above the row labels is often blank.
    reach = len({*_texts(first)} - {""}) + (first[0] == "" != last[0])
    if not _is_words(last):
        return labels[1] > labels[0] and reach < min(0.75 * width, size)
    corner = last[0] == "" != first[0]
    if labels[1] < labels[0] and filled(first) >= size + corner:
        return False
    apart = rows[-1][0] > rows[-2][0] + 1 and labels[1] > 0 and _texts(first) != _texts(last)
    wider = size + corner > reach and (labels[1] >= labels[0] or corner)
    return wider or (size >= reach and (labels[1] > labels[0] or (apart and size == 2)))


def _under_groups(groups: list[str], names: list[str]) -> list[str]:
    """Complete the names from the row above, where they are blank or would otherwise repeat."""
    pairs = list(zip_longest(groups, names, fillvalue=""))
    counts = Counter(names)
    spread: list[str] = []
    for group, _ in pairs:
        spread.append(group or "".join(spread[-1:]))
    return [
        f"{over} {name}".strip() if name and counts[name] > 1 else name or group
        for (group, name), over in zip(pairs, spread, strict=True)
    ][: len(names)]


def _with_units(names: list[str], cells: list[str], is_label: IsLabel) -> list[str] | None:
    """Return the names with their units, if `cells` is a row of units and so has no labels."""
    cells = ["" if _NO_UNIT.fullmatch(cell) else cell for cell in cells[: len(names)]]
    pairs = list(zip_longest(names, cells, fillvalue=""))
    labels = [cell for name, cell in pairs if is_label(name)] or cells[:1]
    units = [one[1].replace(" per ", "/") for _, cell in pairs if (one := _UNIT.fullmatch(cell))]
    if any(labels) or len(units) < len(pairs) or any(unit and is_failure(unit) for unit in units):
        return None
    return [
        f"{name} ({unit})" if unit and unit not in re.split(r"[\s_()\[\]]+", name) else name
        for name, unit in zip(names, units, strict=True)
    ]
