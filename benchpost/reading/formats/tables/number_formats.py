"""What calamine does not tell of a workbook: its number formats, and its size before loading."""

# openpyxl tells the formats too, but takes 3.3 s for 200,000 cells. This and calamine take 1 s.

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.reading.formats.files import check_memory

PERCENT = -1
MAX_SHEET_CELLS = 20_000_000
_BYTES_A_CELL = 100
_BUILT_IN = {"2": "0.00", "9": "0%", "10": "0.00%"}
_ADDRESS = re.compile(r"([A-Za-z]{1,3})(\d{1,9})")


def number_formats(archive: ZipFile, source: str) -> dict[str, dict[tuple[int, int], int]]:
    """Return each sheet's formatted cells by row and column: their decimals, or `PERCENT`."""
    styles = _styles(archive)
    targets = {
        link.get("Id"): posixpath.join("/xl", link.get("Target", ""))
        for link in _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    }
    found, room = {}, MAX_SHEET_CELLS
    for sheet in _elements(archive, "xl/workbook.xml", "sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        name, scan = sheet.get("name", ""), _Scan(styles, room)
        parser = expat.ParserCreate()
        parser.StartElementHandler = scan.element
        try:
            with archive.open(posixpath.normpath(targets[link]).lstrip("/")) as part:
                parser.ParseFile(part)
        except OverflowError:
            raise InputError(
                f"{source}: with sheet {quote(name)} it spans over {MAX_SHEET_CELLS:,} cells.\n"
                "Delete stray cells far from the table, or save the table as CSV."
            ) from None
        found[name], room = scan.formats, room - scan.height * scan.width
    check_memory(_BYTES_A_CELL * (MAX_SHEET_CELLS - room))
    return found


def _elements(archive: ZipFile, part: str, tag: str) -> Iterator[ElementTree.Element]:
    return ElementTree.fromstring(archive.read(part)).iterfind(f".//{{*}}{tag}")


def _styles(archive: ZipFile) -> dict[str, int]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    codes = _BUILT_IN | {
        one.get("numFmtId", ""): one.get("formatCode", "")
        for one in _elements(archive, "xl/styles.xml", "numFmt")
    }
    styles = {}
    for number, style in enumerate(_elements(archive, "xl/styles.xml", "cellXfs/{*}xf")):
        code = codes.get(style.get("numFmtId", ""), "")
        # A quoted or escaped % is only text, and multiplies nothing.
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code):
            styles[str(number)] = PERCENT
        elif re.fullmatch(r"0\.0{1,15}", code):
            styles[str(number)] = len(code) - 2
    return styles


class _Scan:
    """One pass over a sheet. It overflows if the values span more than `room` cells."""

    def __init__(self, styles: dict[str, int], room: int) -> None:
        self.styles, self.room = styles, room
        self.formats: dict[tuple[int, int], int] = {}
        self.row = self.column = -1
        self.height = self.width = 0
        self.style = "0"

    def element(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 2)) - 1, -1
        elif tag == "c":
            self.style, self.column = attributes.get("s", "0"), self.column + 1
            if "r" in attributes:
                if not (address := _ADDRESS.fullmatch(attributes["r"])):
                    raise expat.ExpatError("a cell has no valid address")
                self.row, self.column = int(address[2]) - 1, _column_number(address[1])
        elif tag in ("v", "is"):
            self.height = max(self.height, self.row + 1)
            self.width = max(self.width, self.column + 1)
            if self.height * self.width > self.room:
                raise OverflowError
            if self.style in self.styles:
                self.formats[self.row, self.column] = self.styles[self.style]


@cache
def _column_number(letters: str) -> int:
    return sum(26**at * (ord(one) - 64) for at, one in enumerate(reversed(letters.upper()))) - 1
