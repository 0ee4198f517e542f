"""A document as GitHub-flavoured Markdown, for a pull request or a job's summary."""

import html
import re
from collections.abc import Sequence

from benchpost.basics.wording import visible
from benchpost.render.document import (
    Block,
    Document,
    Facts,
    Folded,
    Grid,
    Heading,
    Notes,
    Paragraph,
    Title,
)

_MARKUP = re.compile(r"[\\`*_\[\]<>|~$&#]|^[-+=](?!\d)")
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")
# GitHub makes mentions, links and emoji of these even after a backslash. A comment parts them.
_AUTOMATIC = re.compile(r"(?<!\w)@(?=\w)|#(?=\d)|:(?=//|[\w\\+-]+:)|\bwww(?=\.)|@(?=[\w-]+\.\w)")
_SIGNS = {"good": "✅ ", "bad": "❌ ", "unsure": "⚠️ ", "": ""}


def to_markdown(document: Document) -> str:
    return "\n\n".join(map(_render, document))


def _text(text: str) -> str:
    escaped = _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", visible(text)))
    return _AUTOMATIC.sub(r"\g<0><!-- -->", escaped)


def _details(summary: str, body: str) -> str:
    # The summary is HTML, in which a backslash escapes nothing.
    text = _AUTOMATIC.sub(r"\g<0><!-- -->", html.escape(visible(summary), quote=False))
    text = text.replace("$", "<span>$</span>")
    return f"<details><summary>{text}</summary>\n\n{body}\n\n</details>"


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _render(block: Block) -> str:
    match block:
        case Title(text, detail):
            return f"### {_text(text)}" + (f"\n\n{_text(detail)}" if detail else "")
        case Heading(text):
            return f"#### {_text(text)}"
        case Paragraph(text, lead, tone):
            return _SIGNS[tone] + (f"**{_text(lead)}** " if lead else "") + _text(text)
        case Grid(header, rows, align):
            lines = [_row([*map(_text, row)]) for row in (header, *rows)]
            lines.insert(1, _row([":--" if side == "<" else "--:" for side in align]))
            return "\n".join(lines)
        case Facts(facts):
            return "\n".join(f"- **{_text(label)}:** {_text(text)}" for label, text in facts)
        case Folded(summary, blocks):
            return _details(summary, to_markdown(blocks))
        case Notes(texts):
            lines = [f"{n}. {_text(text)}" for n, text in enumerate(texts, start=1)]
            if block.folded:
                lines[block.shown :] = ["", _details(block.fold, "\n".join(lines[block.shown :]))]
            return "\n".join(lines)
