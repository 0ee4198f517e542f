"""What tools print for people: terminal output, and tables in Markdown or CSV."""

import csv
import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from benchpost.basics.errors import InputError
from benchpost.reading.formats.table import Request

Cells = dict[str, str]

# A terminal's codes, and the time that GitHub puts before each line of a job's log.
_NOISE = re.compile(r"(?m)\x1b\[[\d;]*[A-Za-z]|^\d{4}-\d\d-\d\dT[\d:.]+Z ")
_RULE = re.compile(r"(?=.*---)[-:| ]+")


def lines_of(text: str) -> list[tuple[int, str]]:
    """Number the lines. Those that overwrite each other on a terminal share a number."""
    lines = enumerate(_NOISE.sub("", text).split("\n"), start=1)
    return [(at, part.strip()) for at, line in lines for part in line.rstrip("\r").split("\r")]


def damaged(source: str, at: int, fault: str) -> InputError:
    return InputError(
        f"{source}, line {at}: {fault}.\nIf the file was edited or cut short, write it again."
    )


def table_lines(
    text: str, source: str, is_header: Callable[[list[str]], bool]
) -> Iterator[tuple[int, Cells | str]]:
    """Yield each row under such a header by its columns' names, and any other line as text."""
    lines = lines_of(text)
    header: list[str] = []
    separator, opens = "|", False
    for (at, line), (_, after) in zip(lines, [*lines[1:], (0, "")], strict=True):
        if found := header_in(line, is_header):
            (separator, header), opens = found, line.startswith("|")
        elif "|" in line and _RULE.fullmatch(after):
            header = []
        elif not header or not _is_row(line, separator, opens):
            yield at, line
        elif len(cells := _cells(line, separator)) != len(header):
            raise damaged(source, at, f"this row does not have the header's {len(header)} cells")
        elif any(cells):
            yield at, dict(zip(header, cells, strict=True))


def header_in(line: str, is_header: Callable[[list[str]], bool]) -> tuple[str, list[str]] | None:
    splits = ((one, _cells(line, one)) for one in "|,;\t" if one in line)
    return next((split for split in splits if is_header(split[1])), None)


def _is_row(line: str, separator: str, opens: bool) -> bool:
    if separator != "|":
        return bool(line)
    # A log line among the rows may hold bars, but not at its ends.
    barred = "|" in (line[:1], line[-1:]) if opens else "|" in line
    return barred and not _RULE.fullmatch(line)


def _cells(line: str, separator: str) -> list[str]:
    """Return the whole cells: none if a quote is open, and not one that no bar closes."""
    if separator == "|":
        parts = re.split(r"(?<!\\)\|", line.removeprefix("|"))[:-1]
        plain = (re.sub(r"^\*\*(.*)\*\*$", r"\1", part.strip()) for part in parts)
        return [html.unescape(part).replace("\\|", "|") for part in plain]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, strict=True))]
    except csv.Error:
        return []


def compared(request: Request) -> set[str]:
    """Return the columns that the user compares, which are then no part of a workload's name."""
    return {name.lower() for name in request.options.get("method", ())}


def told_apart(
    names: Sequence[str], rows: Sequence[Mapping[str, str]], keys: Iterable[str], fixed: set[str]
) -> list[str]:
    """Add to each name the settings that tell its row from others of that name.

    Rows that differ in a `fixed` column, given in lower case, are apart already.
    """
    names = list(names)
    sides = [tuple(row[key] for key in row if key.lower() in fixed) for row in rows]
    for key in keys:
        values = defaultdict(set)
        for name, side, row in zip(names, sides, rows, strict=True):
            values[name, side].add(row.get(key))
        split = {name for (name, _), found in values.items() if len(found) > 1}
        names = [
            f"{name}/{key}={row[key]}" if name in split and key in row else name
            for name, row in zip(names, rows, strict=True)
        ]
    return names
