"""CSV files and their kin: fields between commas, tabs, semicolons or bars."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import dropwhile, islice

from benchpost.basics.errors import InputError
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.tables.grid import SAMPLE_ROWS, check_size, read_grid
from benchpost.reading.formats.tables.header import IsLabel, filled, find_header, is_comment
from benchpost.reading.formats.tables.marks import Row, without_colours
from benchpost.reading.formats.tables.regular import read_regular

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_PADDING = " \t\r\n\u00a0\u3000\ufeff\u200b\x1a"
_COMMA_DECIMAL = re.compile(r"-?[\d.]+,\d+ ?%?")
_POINT_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
# Below this many bytes, starting the fast parser gains nothing.
_LARGE = 1 << 15


def read_csv(file: File, request: Request) -> Table:
    start = file.start
    if not start or len(_CONTROL.findall(start[:4000])) > len(start[:4000]) // 100:
        raise InputError(
            f"{file.name} is a binary file, or text in no common encoding.\nSave the results as "
            "CSV or JSON in UTF-8, as Parquet or as an .xlsx workbook."
        )
    declared = _DECLARED.match(start)
    skip = declared.end() if declared else 0
    with ExitStack() as stack:
        # A cell may hold a model's whole answer. The limit is global, so it is put back.
        stack.callback(csv.field_size_limit, csv.field_size_limit(1 << 26))
        separator = (
            declared[1] if declared else _separator(without_colours(start), request.is_label)
        )
        check_size(file.name, 0, start.partition("\n")[0].partition("\r")[0].count(separator))
        sample: list[Row] = []
        # The head may end anywhere, so only the whole file can show a fault.
        with suppress(InputError):
            sample.extend(islice(_rows(start[skip:], separator, file.name), SAMPLE_ROWS))
        table = _read_large(file, separator, sample[:-1], request)
        if table is None:
            rows = _rows(file.text[skip:], separator, file.name)
            table = read_grid(rows, file.name, "line", request)
        if request.blank_rows:
            rows = dropwhile(
                lambda row: not filled(row[1]), _rows(file.text[skip:], separator, file.name)
            )
            blank = [number for number, cells in rows if cells and not filled(cells)]
            table = replace(table, frame=table.frame.reindex(table.frame.index.union(blank)))
    return replace(table, doubts_points=separator == ";" and _doubts_points(sample))


def _separator(start: str, is_label: IsLabel) -> str:
    lines = [line for line in islice(io.StringIO(start, newline=""), 200) if line.strip()]
    lines = [line for line in lines if not is_comment([line])] or lines

    def merit(separator: str) -> tuple[bool, int]:
        rows = [row for row in csv.reader(lines, delimiter=separator) if len(row) > 1]
        widths = Counter(map(len, rows))
        named = any(is_label(cell[:80]) for row in rows[:5] for cell in row[:50])
        return named, max(widths.values(), default=0)

    return max((one for one in _SEPARATORS if one in start), key=merit, default=",")


def _rows(text: str, separator: str, source: str) -> Iterator[Row]:
    """Yield each record with the line that it starts on."""
    held: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(without_colours(text), newline=""):
            # A quote in a comment opens nothing.
            lone = not held and line.startswith("#") and line.count('"') % 2
            held.append(line.replace('"', "'") if lone else line)
            yield held[-1]

    number, width, before = 1, 0, 0
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            ended = held[-1].endswith(("\n", "\r"))
            if held[1:] or held[0].count('"') % 2:
                list(csv.reader(held, delimiter=separator, skipinitialspace=True, strict=True))
            row: Row = number, [cell.strip(_PADDING) for cell in cells]
            if not ended and len(cells) < width and filled(row[1]) and not is_comment(row[1]):
                raise InputError(
                    f"{source}, line {number}: the file ends after {len(cells)} of {width} fields."
                    "\nIf it was cut short, write it again. If not, complete or remove that line."
                )
            yield row
            # One row with a field too many does not make the next one short.
            number, width, before = (
                number + len(held),
                min(len(cells), before or len(cells)),
                len(cells),
            )
            held.clear()
    except csv.Error:
        raise InputError(
            f"{source}, line {number}: a quote opens here and does not close properly.\nIf the "
            'file was cut short, write it again. Within quotes, write a quote as "".'
        ) from None


def _read_large(file: File, separator: str, sample: list[Row], request: Request) -> Table | None:
    sample = [row for row in sample if filled(row[1])]
    if len(file.head) < _LARGE or not separator.isascii():
        return None
    check_size(file.name, 0, max((len(cells) for _, cells in sample), default=0))
    header = find_header(sample[:200], request.is_label, f"{file.name}, line")
    if not (body := sample[header.body :]):
        return None
    mark = request.options.get("decimal") or (
        "," if separator == ";" and _doubts_points(body) else "."
    )
    return read_regular(file, separator, mark, header, body, request)


def _doubts_points(sample: list[Row]) -> bool:
    """Tell whether a semicolon file shows signs of being written with points between thousands."""
    columns: dict[int, set[str]] = {}
    for _, cells in sample:
        for at, cell in enumerate(cells):
            columns.setdefault(at, set()).add(str(cell))
    return any(
        any(map(_COMMA_DECIMAL.fullmatch, texts))
        or (any(map(_POINT_THOUSANDS.fullmatch, texts)) and any(map(str.isdigit, texts)))
        for texts in columns.values()
    )
