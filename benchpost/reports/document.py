"""The blocks that a report is laid out in. Every string is plain text, never markup."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

# Control characters, and those that reorder or break the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Title:
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    """`lead` is set in bold before `text`. `tone` is `good`, `bad`, `unsure` or empty."""

    text: str
    lead: str = ""
    tone: str = ""


@dataclass(frozen=True)
class Table:
    """`align` has `<` or `>` for each column."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str


@dataclass(frozen=True)
class Facts:
    """Labelled lines."""

    rows: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Notes:
    """Footnotes, numbered from 1."""

    texts: Sequence[str]


Block = Title | Heading | Paragraph | Table | Facts | Notes
Document = list[Block]


def visible(text: str) -> str:
    """Spell out the characters with which a name could steer a terminal or break a layout."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
