"""Files and data frames to raw tables. A tool's file has standard columns; others keep theirs."""

from benchpost.reading.formats.sources import EXAMPLES, Data, Input, example_path, read_inputs
from benchpost.reading.formats.table import Request, Table

__all__ = ["EXAMPLES", "Data", "Input", "Request", "Table", "example_path", "read_inputs"]
