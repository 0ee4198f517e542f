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
    """`align` has `<` or `>` for each column. Only a paper sets the `caption` and `label`."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    caption: str = ""
    label: str = ""


@dataclass(frozen=True)
class Facts:
    """Labelled lines."""

    rows: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Notes:
    """Footnotes, numbered from 1. The last ones, which `folded` names, show on request."""

    texts: Sequence[str]
    folded: Sequence[str] = ()

    @property
    def shown(self) -> int:
        return len(self.texts) - len(self.folded)

    @property
    def fold(self) -> str:
        names = (f"[{n}] {name}" for n, name in enumerate(self.folded, start=self.shown + 1))
        return f"More caveats: {', '.join(names)}"


@dataclass(frozen=True)
class Folded:
    """`blocks` open on a click on their `summary`. Where nothing can be clicked, they follow it."""

    summary: str
    blocks: "Document"


Block = Title | Heading | Paragraph | Grid | Facts | Notes | Folded
Document = list[Block]
