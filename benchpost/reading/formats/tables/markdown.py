"""A table in Markdown, alone or among prose."""

import re
from functools import cache
from typing import Any

from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.tables.grid import choose_grid, read_grid
from benchpost.reading.formats.tables.marks import Cell, Row, without_colours

_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:|+ \t]+")
_LINE_END = re.compile(r"\r\n?|\n")
_BAR = re.compile(r"(?<!\\)\|")
_MARKUP = re.compile(r"[*_`\[<&\\]")
_TAG = re.compile(r"</?(a|b|i|u|em|strong|ins|mark|small|span|font|div|center|code|sub|img)\b.*")
_SUPERSCRIPT = re.compile(r"<sup>([^<]{0,40})</sup>")
_POWER_BASE = re.compile(r"(?<![\w.-])(10|2|[A-Za-z])$")
_FOOTNOTE = re.compile(r"\[\^\w{1,20}\]|[†‡]")
_LONGEST_CELL = 2000


def read_markdown(file: File, request: Request) -> Table | None:
    if "|" not in file.start or not _rules(_lines(file.start)):
        return None
    lines = _lines(file.text)
    rules = _rules(lines)
    grids: dict[str, list[Row]] = {}
    for number, (rule, before, after) in enumerate(
        zip(rules, [0, *rules], [*rules[1:], len(lines) + 1], strict=False), start=1
    ):
        headings = [line.strip("# ") for line in lines[before:rule] if line.startswith("#")]
        name = headings[-1] if headings else ""
        end = next((at for at in range(rule + 1, after - 1) if "|" not in lines[at]), after - 1)
        numbers = [at for at in range(rule - 1, end) if not _RULE.fullmatch(lines[at])]
        grids[name if name and name not in grids else str(number)] = [
            (at + 1, _cells(lines[at])) for at in numbers
        ]
    rows = grids[choose_grid(grids, "table", file.name, request)]
    return read_grid(rows, file.name, "line", request)


def _lines(text: str) -> list[str]:
    return [line.lstrip("> \t").rstrip() for line in _LINE_END.split(without_colours(text))]


def _rules(lines: list[str]) -> list[int]:
    """Return the lines of dashes that lie under the first row of a table."""
    return [
        at
        for at in range(1, len(lines))
        if "|" in lines[at - 1]
        and _RULE.fullmatch(lines[at])
        and not _RULE.fullmatch(lines[at - 1])
        and (at < 2 or not _BAR.search(lines[at - 2]) or _starts_table(lines, at))
    ]


def _starts_table(lines: list[str], at: int) -> bool:
    """Tell a header under a line of prose with a bar in it from a row above a dividing line."""
    return lines[at - 2].count("|") != lines[at - 1].count("|") and not any(
        _RULE.fullmatch(line) for line in lines[max(at - 3, 0) : at]
    )


def _cells(line: str) -> list[Cell]:
    parts = _BAR.split(line.removeprefix("|"))
    parts = parts[:-1] if parts[1:] and not parts[-1] else parts
    return [_plain(part.replace("\\|", "|").strip()) for part in parts]


def _plain(text: str) -> str:
    """Return the text that a cell shows, without its footnote marks."""
    text = _SUPERSCRIPT.sub(_power, _FOOTNOTE.sub("", text))
    # Python's special methods are not bold, and `a*b*c` is a product.
    literal = re.fullmatch(r"__[a-z_]+__|\w+(\*\w+)+", text)
    if literal or len(text) > _LONGEST_CELL or not _MARKUP.search(text):
        return text.strip()
    shown = []
    for token in _parser().parseInline(text)[0].children:
        if token.type == "html_inline" and token.content.startswith("<br"):
            shown.append(" ")
        elif token.type != "image" and not (
            token.type == "html_inline" and _TAG.fullmatch(token.content)
        ):
            shown.append(token.content)
    return re.sub(r"^\[([^]]+)\]\[[^]]*\]$", r"\1", " ".join("".join(shown).split()))


def _power(found: re.Match[str]) -> str:
    base = found.string[max(found.start() - 4, 0) : found.start()]
    return f"^{found[1]}" if _POWER_BASE.search(base) and found[1].lstrip("-−").isdigit() else ""


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")
