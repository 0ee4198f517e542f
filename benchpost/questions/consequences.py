"""What caveats do to an answer. Every result passes through `heed` on its way to a report."""

from dataclasses import replace
from typing import TypeVar

from benchpost.basics.errors import InputError
from benchpost.caveats import BLOCKS, CAVEAT_KINDS, SEVERITIES, Caveat, settled
from benchpost.questions.gate.result import Gate
from benchpost.questions.result import Findings

_F = TypeVar("_F", bound=Findings)
# These are faults of the input, which more measuring would not mend.
_REFUSED = ("guessed", "unfair", "left-out")


def heed(found: _F) -> _F:
    """Return the result with its gravest caveats first. A gate does not pass one that blocks."""
    found = _in_order(found)
    if not isinstance(found, Gate):
        return found
    found = replace(found, metrics=[_in_order(one) for one in found.metrics])
    doubts = [one for one in found.caveats if one.severity == BLOCKS]
    for doubt in doubts:
        if doubt.kind == "guessed":
            raise _refusal(found, doubt, "the verdict rests on a guess, and a gate never guesses")
    if not (found.passed and doubts):
        return found
    for doubt in doubts:
        if doubt.kind in _REFUSED:
            raise _refusal(found, doubt, "a gate never passes on a doubt that could reverse that")
    return replace(
        found,
        verdict="inconclusive",
        passed=False,
        withheld_by=[*dict.fromkeys(one.code for one in doubts)],
        by_figures=found.verdict,
    )


def _in_order(found: _F) -> _F:
    def gravity(one: Caveat) -> tuple[int, int]:
        return SEVERITIES.index(one.severity), CAVEAT_KINDS.index(one.kind)

    caveats = dict.fromkeys(settled(found.caveats, found.allowed))
    return replace(found, caveats=sorted(caveats, key=gravity))


def _refusal(found: Gate, doubt: Caveat, why: str) -> InputError:
    finding = doubt.message.removesuffix(doubt.remedy).rstrip()
    remedy = f"{doubt.remedy} " * (finding != doubt.message)
    # A guess that a flag of its own confirms needs no other.
    readings = [one for each in (found, *found.metrics) for one in each.readings]
    confirmed = any(one.doubt and doubt.message.endswith(one.doubt) for one in readings)
    allow = f"If you have checked it, pass --allow {doubt.code}." * (not confirmed)
    return InputError(f"{found.source}: {why}. {finding}\n{remedy}{allow}".rstrip())
