"""Tables that people and spreadsheets save."""

from benchpost.readers.table import Reader
from benchpost.readers.tables.delimited import read_csv
from benchpost.readers.tables.objects import read_object

READERS: dict[str, Reader] = {"a CSV file": read_csv}

__all__ = ["READERS", "read_object"]
