"""The files of timing tools."""

from benchpost.readers.table import Reader

READERS: dict[str, Reader] = {}
