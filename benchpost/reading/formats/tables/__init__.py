"""Tables that people and spreadsheets save."""

from benchpost.reading.formats.table import Reader
from benchpost.reading.formats.tables.delimited import read_csv
from benchpost.reading.formats.tables.excel import read_excel
from benchpost.reading.formats.tables.markdown import read_markdown
from benchpost.reading.formats.tables.objects import read_json, read_object
from benchpost.reading.formats.tables.parquet import read_parquet

# Any text is a CSV file of some sort, so that reader comes last.
READERS: dict[str, Reader] = {
    "a Parquet file": read_parquet,
    "an Excel workbook": read_excel,
    "a JSON table": read_json,
    "a Markdown table": read_markdown,
    "a CSV file": read_csv,
}

__all__ = ["READERS", "read_object"]
