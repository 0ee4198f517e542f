"""What one cell of a typed table looks like: a name, a measurement or a failed run."""

import re

BLANKS = frozenset(["", "na", "n/a", "nan", "null", "none", "<na>", "n.a.", "nat"])
_FAILURE = re.compile(
    r"""[-‐‑‒–—―−]+ | [?✗✘❌] | \#(n/a|div/0!|value!|num!|ref!|name\?|null!)
    | (cuda[ ])?(oom|out[-_ ]of[-_ ]memory|timed?[-_ ]?out|t/o|tle|mle|memout|dnf|dns|err|error
        |crash(ed)?|fail(ed|ure)?|killed|aborted|segfault|diverged|skip(ped)?|missing|unsupported
        |not[ ](run|supported|available)|did[ ]not[ ]finish|(runtime|memory|timeout)[ ]?error
      )([.!]|:.*|[ ]?\(.*\))?""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMERIC = re.compile(r"[*_$ ]*[-+−]?[.,]?\d[-+\d.,' \u00a0\u202feE]*(%|[ ]?[a-zµμ/]{1,5}|±.*)?\**")

_COLOUR = re.compile(r"\x1b\[[\d;]*m")

Cell = object
Row = tuple[int, list[Cell]]
"""A row's number in its source, and its cells: stripped text, or a spreadsheet's own values."""


class Shown(float):
    """A spreadsheet's number, with the text that it shows: 3.1 may be the version 3.10."""

    text: str


def text_of(cell: Cell) -> str:
    if isinstance(cell, Shown):
        return cell.text
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return f"{cell:.0f}"
    return str(cell)


def without_colours(text: str) -> str:
    """Remove the colour codes that come with text saved from a terminal."""
    return _COLOUR.sub("", text) if "\x1b" in text else text


def is_failure(text: str) -> bool:
    return text.lower() in BLANKS or bool(_FAILURE.fullmatch(text))


def is_numeric(cell: Cell) -> bool:
    return not isinstance(cell, str) or (len(cell) < 80 and bool(_NUMERIC.fullmatch(cell)))
