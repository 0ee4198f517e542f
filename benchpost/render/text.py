"""A document as text, for a terminal or a log."""

import io
from typing import IO

from rich import table as rich_table
from rich.console import Console, Group, RenderableType
from rich.text import Text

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

WIDTH = 100
_COLOURS = {"good": "green", "bad": "red", "unsure": "yellow", "": ""}


def to_text(document: Document, terminal: IO[str] | None = None) -> str:
    """Return plain text, or text with the width and colours that suit `terminal`."""
    console = Console(file=io.StringIO(), width=WIDTH, color_system=None, force_jupyter=False)
    if terminal is not None and terminal.isatty():
        console = Console(file=terminal, force_jupyter=False)
        console.width = min(console.width, WIDTH)
    with console.capture() as captured:
        console.print(_stack(document))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _stack(document: Document) -> Group:
    parts: list[RenderableType] = []
    for before, block in zip([None, *document], document, strict=False):
        if before is not None and not isinstance(before, Heading):
            parts.append(Text())
        parts.append(_render(block))
    return Group(*parts)


def _text(text: str, style: str = "") -> Text:
    return Text(visible(text), style=style)


def _render(block: Block) -> RenderableType:
    match block:
        case Title(text, detail):
            return Text.assemble(_text(text, "bold"), _text(detail and f" · {detail}"))
        case Heading(text):
            return _text(text, "bold")
        case Paragraph(text, lead, tone):
            return Text.assemble(_text(lead and f"{lead} ", f"bold {_COLOURS[tone]}"), _text(text))
        case Grid(header, rows, align):
            grid = _grid(align, 3)
            grid.add_row(*(_text(cell, "dim") for cell in header))
            for row in rows:
                grid.add_row(*map(_text, row))
        case Facts(facts):
            grid = _grid("<<", 2)
            for label, text in facts:
                grid.add_row(_text(label, "bold"), _text(text))
        case Folded(summary, blocks):
            return _stack([Heading(summary), *blocks])
        case Notes(texts):
            grid = _grid("><", 1)
            for number, text in enumerate(texts[: block.shown], start=1):
                grid.add_row(_text(f"[{number}]"), _text(text))
            if block.folded:
                return Group(grid, _text(f"{block.fold}. Pass --all-caveats to read them.", "dim"))
    return grid


def _grid(align: str, gap: int) -> rich_table.Table:
    grid = rich_table.Table.grid(padding=(0, gap, 0, 0))
    for side in align:
        grid.add_column(justify="left" if side == "<" else "right", overflow="fold")
    return grid
