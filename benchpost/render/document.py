"""The blocks that a report is laid out in. Every string is plain text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass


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
class Grid:
    """`align` has `<` or `>` for each column. Only a paper sets the `caption`."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    caption: str = ""


@dataclass(frozen=True)
class Facts:
    """Labelled lines."""

    rows: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Notes:
    """Footnotes, numbered from 1."""

    texts: Sequence[str]


Block = Title | Heading | Paragraph | Grid | Facts | Notes
Document = list[Block]
