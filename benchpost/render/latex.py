"""A document as LaTeX, to \\input in a paper. It needs only the booktabs package."""

import re
import textwrap
import unicodedata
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

_COMMANDS = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    # In braces, a bracket or star cannot be taken for an option of the line break before it.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "±": r"$\pm$",
    "−": "$-$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "→": r"$\to$",
    "≈": r"$\approx$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    **{letter: f"$\\{unicodedata.name(letter).split()[-1].title()}$" for letter in "ΓΔΘΠΣΦΨΩ"},
    "µ": r"$\mu$",
    **{
        letter: f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    },
}
_MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
_LIGATURES = re.compile(r"([-',])(?=\1)")


def to_latex(document: Document) -> str:
    blocks = [*map(_render, document)]
    needs = "% Needs \\usepackage{booktabs}."
    if any(ord(mark) > 0x17F for mark in "".join(blocks)):
        needs += " Some names need XeLaTeX or LuaLaTeX, and a font that has their letters."
    return "\n\n".join([needs, *blocks])


def _text(text: str) -> str:
    escaped = "".join(_COMMANDS.get(mark, mark) for mark in _MINUS.sub("−", visible(text)))
    return _LIGATURES.sub(r"\1{}", escaped)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def _row(cells: Sequence[str]) -> str:
    return " & ".join("{}" * cell.startswith("(") + _text(cell) for cell in cells) + r" \\"


def _environment(name: str, lines: list[str], argument: str = "") -> str:
    return "\n".join([f"\\begin{{{name}}}{argument}", *lines, f"\\end{{{name}}}"])


def _render(block: Block) -> str:
    match block:
        case Title(text, detail):
            return _wrapped(f"\\paragraph{{{_text(text)}}} {_text(detail)}")
        case Heading(text):
            return f"\\paragraph{{{_text(text)}}}\\mbox{{}}"
        case Paragraph(text, lead, _):
            return _wrapped((lead and f"\\textbf{{{_text(lead)}}} ") + _text(text))
        case Grid(header, rows, align, caption, label):
            lines = [r"\toprule", _row(header), r"\midrule", *map(_row, rows), r"\bottomrule"]
            columns = align.replace("<", "l").replace(">", "r")
            tabular = _environment("tabular", lines, f"{{{columns}}}")
            if not caption:
                return _environment("center", [r"\small", tabular])
            heading = _wrapped(f"\\caption{{{_text(caption)}}}")
            key = "-".join(re.findall(r"[A-Za-z0-9]+", label)).lower()
            lines = [r"\centering", heading, f"\\label{{tab:{key}}}", tabular]
            return _environment("table", lines, "[ht]")
        case Facts(facts):
            items = [_wrapped(f"\\item[{_text(key)}] {_text(text)}") for key, text in facts]
            return _environment("description", items)
        case Folded(summary, blocks):
            return "\n\n".join(map(_render, [Heading(summary), *blocks]))
        case Notes(texts):
            return _environment("enumerate", [_wrapped(f"\\item {_text(text)}") for text in texts])
