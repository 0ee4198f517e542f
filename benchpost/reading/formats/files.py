"""A file's bytes, text and JSON, each read once and within limits."""

import gzip
import io
import json
import re
import sys
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from benchpost.basics.errors import InputError
from benchpost.files.decoding import decode
from benchpost.files.storage import STDIN, note_input

MAX_FILE_BYTES = 4 << 30
MAX_LOADED_BYTES = 512 << 20
_HEAD_BYTES = 1 << 18
_JSON_START = re.compile(r"""[{[]\s*([{["\]}]|-?\d[-+\d.eE]*\s*,|$)""")
# What comes with JSON that was copied from a page or an editor: a code fence, or comments above.
_PREAMBLE = re.compile(r"(?:\s*+(?:```|//)[^\r\n]*+)*+\s*")


@dataclass(frozen=True)
class File:
    """`held` is the content of a file that cannot be opened twice, or that was compressed."""

    name: str
    path: Path | None
    held: bytes | None = None

    @classmethod
    def of(cls, path: Path) -> "File":
        note_input(STDIN if str(path) == "-" else path)
        if str(path) == "-":
            file = cls("standard input", None, bounded(sys.stdin.buffer, "standard input"))
        elif path.is_file():
            if path.stat().st_size > MAX_FILE_BYTES:
                raise too_large(str(path), MAX_FILE_BYTES)
            file = cls(str(path), path)
        else:
            with path.open("rb") as pipe:
                file = cls(str(path), path, bounded(pipe, str(path)))
        return file.unzipped()

    def unzipped(self) -> "File":
        if not self.head.startswith(b"\x1f\x8b"):
            return self
        try:
            with self.open() as packed, gzip.open(packed) as stream:
                return File(self.name, self.path, bounded(stream, self.name))
        except (OSError, EOFError, zlib.error):
            raise InputError(
                f"{self.name} is a damaged or cut-off gzip file. Copy it again."
            ) from None

    def open(self) -> IO[bytes]:
        if self.held is not None or self.path is None:
            return io.BytesIO(self.held or b"")
        return self.path.open("rb")

    def arrow(self) -> Any:
        """Open the file for Arrow, which then reads it without Python."""
        return pa.OSFile(str(self.path)) if self.held is None else pa.BufferReader(self.held)

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def start(self) -> str:
        """The head as text, to recognise a format by. It is empty for a binary file."""
        try:
            text = decode(self.head, self.name, most=_HEAD_BYTES - 1)
        except InputError:
            return ""
        # Zeros are valid UTF-8, but there they mark a binary file.
        return "" if "\0" in text and text.encode() in self.head else text

    @cached_property
    def text(self) -> str:
        if self.held is None and self.path and self.path.stat().st_size > MAX_LOADED_BYTES:
            raise too_large(self.name, MAX_LOADED_BYTES)
        with self.open() as stream:
            return decode(stream.read(), self.name)

    @cached_property
    def documents(self) -> list[Any]:
        """The file's JSON values: one, or one for each line of JSON Lines. Other text has none."""
        at = preamble.end() if (preamble := _PREAMBLE.match(self.start)) else 0
        if not _JSON_START.match(self.start, at):
            return []
        text = self.text.rstrip().removesuffix("```") if "```" in self.start[:at] else self.text
        decoder, found = json.JSONDecoder(), []
        try:
            while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
                value, at = decoder.raw_decode(text, at)
                found.append(value)
        except RecursionError:
            raise InputError(
                f"{self.name} is nested too deeply to be results. Check the path."
            ) from None
        except ValueError as error:
            raise InputError(
                f"{self.name} is not valid JSON: {error}.\nIf it was cut short, write it again."
            ) from None
        return found

    @property
    def json(self) -> Any:
        """The file's one JSON value, or None."""
        return self.documents[0] if len(self.documents) == 1 else None


def bounded(stream: Any, name: str) -> bytes:
    """Read a stream whose size is not known beforehand."""
    parts, size = [], 0
    while part := stream.read(1 << 24):
        parts.append(part.encode(errors="replace") if isinstance(part, str) else part)
        if (size := size + len(part)) > MAX_LOADED_BYTES:
            raise too_large(name, MAX_LOADED_BYTES)
    return b"".join(parts)


def check_memory(size: float) -> None:
    """Raise MemoryError now, where a compiled parser would abort the process half way."""
    np.empty(int(size), np.uint8)


def too_large(name: str, limit: int) -> InputError:
    return InputError(
        f"{name} holds over {limit >> 20:,} MB, the limit for its kind.\nKeep only the columns "
        "and rows that you need, in a plain CSV or Parquet file."
    )
