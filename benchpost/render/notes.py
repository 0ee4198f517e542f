"""Where a caveat goes: before the verdict, just after it, or in a footnote."""

import re
from dataclasses import replace
from typing import TypeVar

from benchpost.caveats import BLOCKS, NOTE, QUALIFIES, Caveat
from benchpost.options.checks import KINDS, flag
from benchpost.options.keywords import as_keywords
from benchpost.questions.result import Findings
from benchpost.render.document import Block, Document, Notes, Paragraph, Title
from benchpost.render.phrases import WITHHELD

_R = TypeVar("_R", bound=Findings)
LEADS = {BLOCKS: "Check this first.", QUALIFIES: "Bear in mind."}
# By the start of their codes, those that a verdict's own sentence puts in the lead.
_IN_VERDICT = (
    *"one- confounded- too-few-rows reference- aliased- no-losses".split(),
    *"plan-again history-empty history-elsewhere".split(),
    "budget-extrapolated",
)
_FLAG = rf"(?<![\w-])(?:{'|'.join(map(flag, KINDS))})(?![\w-])"


def with_doubts(document: Document, data: Findings) -> Document:
    """Put what could reverse the verdict before it, and what narrows it right after it."""
    before, after = (
        [
            Paragraph(one.message + _alike(data, one), lead, "unsure")
            for one in _leading(data)
            if one.severity == severity
        ]
        for severity, lead in LEADS.items()
    )
    top = int(isinstance(document[0], Title))
    verdicts = (at for at, block in enumerate(document) if isinstance(block, Paragraph))
    below = next(verdicts, top - 1) + 1
    below += getattr(document[below - 1], "text", "").endswith(":")
    if getattr(document[below - 1], "lead", "") == WITHHELD:
        top = below
    return [*document[:top], *before, *document[top:below], *after, *document[below:]]


def _leading(data: Findings) -> list[Caveat]:
    """Every doubt that blocks, and the first of each code that qualifies."""
    first: dict[object, Caveat] = {}
    for one in data.caveats:
        if one.severity == BLOCKS:
            first[one] = one
        elif one.code == "runs-borrowed" and data.kind == "compare":
            continue  # the lead says on whom it rests
        elif one.severity != NOTE and not one.code.startswith(_IN_VERDICT):
            first.setdefault(one.code, one)
    return [*first.values()]


def _alike(data: Findings, caveat: Caveat) -> str:
    more = marks(data, caveat.code) if caveat.severity == QUALIFIES else ""
    return f" Likewise{more}" * bool(more)


def _noted(data: Findings) -> list[Caveat]:
    leading = _leading(data)
    return [caveat for caveat in data.caveats if caveat not in leading]


def footnotes(data: Findings, most: int | None = None) -> Document:
    """Any caveats after the `most` that matter are folded away, under their codes."""
    notes = _noted(data)
    folded = [caveat.code for caveat in notes[most:]] if most else []
    return [Notes([caveat.message for caveat in notes], folded)] if notes else []


def marks(data: Findings, *starts: str) -> str:
    """Return ` [1][3]` for the footnotes whose codes begin with any of `starts`."""
    found = [n for n, c in enumerate(_noted(data), start=1) if c.code.startswith(starts)]
    return " " + "".join(f"[{number}]" for number in found) if found else ""


def has(data: Findings, *codes: str) -> bool:
    return any(caveat.code in codes for caveat in data.caveats)


def with_keywords(document: Document) -> Document:
    """Word the advice for a notebook."""

    def reworded(block: Block) -> Block:
        if isinstance(block, Notes):
            return replace(block, texts=[as_keywords(text, KINDS) for text in block.texts])
        if isinstance(block, Paragraph):
            return replace(block, text=as_keywords(block.text, KINDS))
        return block

    return [*map(reworded, document)]


def without_flags(data: _R) -> _R:
    """Leave out the advice about flags, which means nothing to the reader of a paper."""

    def plain(message: str) -> str:
        sentences = re.split(r"(?<=\.) ", re.sub(rf" \({_FLAG}\)", "", message))
        kept = (re.sub(rf"^[^;:]*{_FLAG}.*|[;:] [^;:]*{_FLAG}.*", "", one) for one in sentences)
        return " ".join(one.removesuffix(".") + "." for one in kept if one)

    caveats = [replace(one, message=text) for one in data.caveats if (text := plain(one.message))]
    return replace(data, caveats=caveats)
