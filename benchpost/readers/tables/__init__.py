"""Tables that people and spreadsheets save."""

from benchpost.readers.table import Reader
from benchpost.readers.tables.delimited import read_csv
from benchpost.readers.tables.excel import read_excel
from benchpost.readers.tables.markdown import read_markdown
from benchpost.readers.tables.objects import read_json, read_object
from benchpost.readers.tables.parquet import read_parquet

# Any text is a CSV file of some sort, so that reader comes last.
READERS: dict[str, Reader] = {
    "a Parquet file": read_parquet,
    "an Excel workbook": read_excel,
    "a JSON table": read_json,
    "a Markdown table": read_markdown,
    "a CSV file": read_csv,
}

__all__ = ["READERS", "read_object"]
