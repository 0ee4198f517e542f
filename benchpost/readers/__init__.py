"""Files and data frames to raw tables. Nothing here knows what a column means."""

from benchpost.readers.sources import EXAMPLES, Data, example_path, read_tables
from benchpost.readers.table import Table

__all__ = ["EXAMPLES", "Data", "Table", "example_path", "read_tables"]
