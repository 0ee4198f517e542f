"""Turn a file's bytes into text."""

import codecs
import sys

from benchpost.basics.errors import InputError

_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1252".split()
)


def decode(content: bytes, name: str, most: int = sys.maxsize) -> str:
    """Return the text of a file, or the whole characters in its first `most` bytes."""
    # charset-normalizer would garble "Core™" in UTF-8.
    import chardet

    # A terminal's colour codes would make it take text for binary data.
    plain = content.replace(b"\x1b", b" ")
    found = chardet.detect(plain, include_encodings=_ENCODINGS, max_bytes=most)["encoding"]
    decoder = codecs.getincrementaldecoder(found or "utf-8")()
    try:
        return decoder.decode(content[:most], final=len(content) <= most)
    except UnicodeError:
        raise InputError(f"{name} is not text in any common encoding. Save it as UTF-8.") from None
