"""Caveats as footnotes, and the doubts that go before an answer."""

import re
from dataclasses import replace
from typing import TypeVar

from benchpost.caveats import RANGE_OF_TWO, UNLIKE, Caveat
from benchpost.options import KINDS, flag
from benchpost.questions.result import Findings
from benchpost.render.document import Document, Notes, Paragraph, Title
from benchpost.render.phrases import WITHHELD

_R = TypeVar("_R", bound=Findings)
# By the start of their codes, from those that void an answer to those that only qualify it.
_GRAVITY = (
    "cross-check high-rhat low-ess divergences integration-error confounded-",
    "labels-not- human-unused setting-differs model-misfit drift too-short option-unused "
    "too-few-rows reference- direction- unlike-",
    "failed-runs skipped-runs unpaired-cells unmatched-items similar-methods duplicate-rows",
    "low-contraction prior- influential- noise-follows workload-families replicates- few-outcomes"
    " uneven- similar-machines",
    "",
    "heavy-tails one- noise-unmeasured few-levels units-converted",
)
_FLAG = rf"(?<![\w-])(?:{'|'.join(map(flag, KINDS))})(?![\w-])"


def with_doubts(document: Document, data: Findings) -> Document:
    """Put the guesses that could change the answer before it, unless the answer is withheld."""
    doubts = [Paragraph(text, "Check this first.", "unsure") for text in _doubts(data)]
    at = int(isinstance(document[0], Title))
    for after, block in enumerate(document, start=1):
        if isinstance(block, Paragraph) and block.lead == WITHHELD:
            at = after
    return [*document[:at], *doubts, *document[at:]]


def _doubts(data: Findings) -> list[str]:
    # Whoever asks for differences by name has made the choice, and gets only a footnote.
    told = any((one.subject, one.strength) == ("scale", "told") for one in data.readings)
    codes = (RANGE_OF_TWO,) if told else (RANGE_OF_TWO, UNLIKE)
    first = [caveat.message for caveat in data.caveats if caveat.code in codes]
    # Unlike workloads are the sharper form of a doubt about the scale, and stand for it.
    guesses = [one for one in data.readings if not (first and one.subject == "scale")]
    return first + [one.doubt for one in guesses if one.doubt]


def _gravity(caveat: Caveat) -> int:
    ranks = (n for n, starts in enumerate(_GRAVITY) if caveat.code.startswith((*starts.split(),)))
    return next(ranks, _GRAVITY.index(""))


def _noted(data: Findings) -> list[Caveat]:
    first = [*_doubts(data), *(one.doubt for one in data.readings)]
    noted = [caveat for caveat in data.caveats if caveat.message not in first]
    return sorted(noted, key=_gravity) if getattr(data, "kind", "").startswith("compare") else noted


def footnotes(data: Findings, most: int | None = None) -> Document:
    """Any caveats after the `most` that matter are folded away, under their codes."""
    noted = _noted(data)
    folded = [caveat.code for caveat in noted[most:]] if most else []
    return [Notes([caveat.message for caveat in noted], folded)] if noted else []


def marks(data: Findings, *starts: str) -> str:
    """Return ` [1][3]` for the caveats whose codes begin with any of `starts`."""
    found = [n for n, c in enumerate(_noted(data), start=1) if c.code.startswith(starts)]
    return " " + "".join(f"[{number}]" for number in found) if found else ""


def without_flags(data: _R) -> _R:
    """Leave out the advice about flags, which means nothing to the reader of a paper."""

    def plain(message: str) -> str:
        sentences = re.split(r"(?<=\.) ", re.sub(rf" \({_FLAG}\)", "", message))
        kept = (re.sub(rf"^[^;:]*{_FLAG}.*|[;:] [^;:]*{_FLAG}.*", "", one) for one in sentences)
        return " ".join(one.removesuffix(".") + "." for one in kept if one)

    caveats = [replace(one, message=text) for one in data.caveats if (text := plain(one.message))]
    readings = [replace(one, doubt=one.doubt and plain(one.doubt)) for one in data.readings]
    return replace(data, caveats=caveats, readings=readings)
