"""The files of evaluation tools."""

from benchpost.readers.table import Reader

READERS: dict[str, Reader] = {}
