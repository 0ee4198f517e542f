"""Excel workbooks."""

import datetime
import zipfile
import zlib
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.reading.formats.files import MAX_LOADED_BYTES, File, too_large
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.tables.grid import choose_grid, read_grid
from benchpost.reading.formats.tables.header import filled
from benchpost.reading.formats.tables.marks import Cell, Row, Shown
from benchpost.reading.formats.tables.number_formats import PERCENT, number_formats

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ExpatError, ParseError, RuntimeError)


def read_excel(file: File, request: Request) -> Table | None:
    if file.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{file.name} is an old or password-protected Office file.\nSave it as a plain .xlsx "
            "workbook, or as CSV."
        )
    if not file.head.startswith(b"PK\x03\x04"):
        return None
    try:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                return None
            if sum(member.file_size for member in archive.infolist()) > MAX_LOADED_BYTES:
                raise too_large(file.name, MAX_LOADED_BYTES)
            # A part that is larger than the archive says fails its checksum here.
            if archive.testzip():
                raise _damaged(file)
            formats = number_formats(archive, file.name)
    except _DAMAGE:
        raise _damaged(file) from None
    grids = _sheets(file, formats, request)
    name = choose_grid(grids, "sheet", file.name, request)
    source = f"{file.name}, sheet {quote(name)}" if len(grids) > 1 else file.name
    return read_grid(grids[name], source, "row", request)


def _damaged(file: File) -> InputError:
    return InputError(f"{file.name} is a damaged or cut-off workbook or archive. Save it again.")


def _sheets(
    file: File, formats: dict[str, dict[tuple[int, int], int]], request: Request
) -> dict[str, list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    mark = request.options.get("decimal", ".")
    try:
        with file.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        return {
            sheet.name: _rows(
                book.get_sheet_by_name(sheet.name, load_merged_cells=True),
                formats[sheet.name],
                mark,
            )
            for sheet in book.sheets_metadata
            if sheet.name in formats
            and (sheet.visible == SheetVisibleEnum.Visible or "sheet" in request.options)
        }
    except BaseException as error:
        # A panic in Rust arrives as an exception that cannot be imported.
        if isinstance(error, CalamineError) or type(error).__name__ == "PanicException":
            raise _damaged(file) from None
        raise


def _rows(sheet: Any, formats: dict[tuple[int, int], int], mark: str) -> list[Row]:
    top, left = sheet.start or (0, 0)
    rows = [
        [_cell(value, formats.get((down, across)), mark) for across, value in enumerate(row, left)]
        for down, row in enumerate(sheet.to_python(), top)
    ]
    for (first, start), (last, end) in sheet.merged_cell_ranges or []:
        if not (0 <= first - top < len(rows) and 0 <= start - left < len(rows[0])):
            continue
        cells = rows[first - top]
        value = cells[start - left]
        # A title stays one cell, and a merged measurement must not count as several.
        if (end > start and filled(cells) == 1) or (start > left and not isinstance(value, str)):
            continue
        for row in rows[first - top : last - top + 1]:
            span = slice(start - left, end - left + 1)
            row[span] = [value] * len(row[span])
    return list(enumerate(rows, top + 1))


def _cell(value: Any, decimals: int | None, mark: str) -> Cell:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, datetime.time):
        return datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, bool | datetime.date):
        return str(value)
    if decimals is None or not isinstance(value, int | float):
        return value
    if decimals == PERCENT:
        text = f"{100 * value:.14g}"
        # Three decimals could pass for a group of thousands.
        return (text + "0" * (text[-4:-3] == ".")).replace(".", mark) + "%"
    shown = Shown(value)
    shown.text = f"{value:.{decimals}f}"
    return shown if float(shown.text) == value else value
