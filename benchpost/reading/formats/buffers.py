"""Data that has no path: an open file, a buffer, or text that was pasted into a string."""

import os
import textwrap
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.files.storage import note_input
from benchpost.reading.formats.files import File, bounded


def is_stream(source: Any) -> bool:
    # A data frame may have a column called `read`.
    return callable(getattr(source, "read", None))


def is_pasted(source: Any) -> bool:
    """A path with a line break at its end is still a path."""
    if not isinstance(source, str):
        return False
    text = source.strip()
    content = "\n" in text or "\r" in text or text.startswith(('{"', '[{"'))
    return content and not os.path.lexists(source)


def pasted_file(text: str, name: str) -> File:
    first, _, rest = text.replace("\r\n", "\n").partition("\n")
    # Text that starts right after its quotes has no indentation on its first line.
    indented = rest.startswith(" ") or rest.partition("\n")[0].count("\t") > first.count("\t")
    if indented and first.strip() and first == first.lstrip():
        text = f"{first}\n{textwrap.dedent(rest)}"
    else:
        text = textwrap.dedent(f"{first}\n{rest}").lstrip("\n")
    return File(name, None, text.encode(errors="replace"))


def stream_file(stream: Any, name: str) -> File:
    """Read from the stream's position, or all of it from its end, and leave that position alone."""
    path, start = _path(stream), None
    if path:
        note_input(path)
        name = str(path)
    with suppress(AttributeError, OSError, ValueError):
        start = stream.tell() if stream.seekable() else None
    try:
        content = bounded(stream, name)
        if start is not None:
            # A buffer that was just written stands at its end.
            if not content:
                stream.seek(0)
                content = bounded(stream, name)
            stream.seek(start)
    except InputError:
        raise
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {name}: {str(error).rstrip('.')}.\nPass its path, or keep it open for "
            'reading, in the mode "rb".'
        ) from None
    return File(name, path, content).unzipped()


def _path(stream: Any) -> Path | None:
    """Return the file behind a stream, since some tools keep part of a result beside it."""
    with suppress(AttributeError, OSError, TypeError, ValueError):
        path = Path(stream.name)
        # The name of an archive's member may also be that of some other file.
        if os.path.samestat(path.stat(), os.fstat(stream.fileno())) and path.is_file():
            return path
    return None
