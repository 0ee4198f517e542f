"""How a table was read, and how sure each part of that is."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from benchpost.caveats import Caveat
from benchpost.options import flag

Keywords = Mapping[str, Any]
Strength = Literal["told", "certain", "guessed"]


@dataclass(frozen=True)
class Reading:
    """One inference: `told` by the user or the format, `certain` from the data, or `guessed`.

    A guess has a `claim`, which says what was taken and why, and a caveat's `code`. `confirm` and
    each of the plausible `rivals` are keywords that settle it. A rival contradicts the guess
    only with one of the `heeded` verdicts.
    """

    subject: str
    value: str
    strength: Strength
    claim: str = ""
    code: str = ""
    confirm: Keywords = field(default_factory=dict)
    rivals: tuple[Keywords, ...] = ()
    heeded: tuple[str, ...] = ("pass", "regression", "inconclusive", "not-identified")

    @property
    def message(self) -> str:
        if not self.rivals:
            return self.claim
        others = " or ".join(map(as_flags, self.rivals[:3]))
        return f"{self.claim} If that is wrong, pass {others}; if not, {as_flags(self.confirm)}."


def as_flags(keywords: Keywords) -> str:
    """Return the keywords as they are typed in a shell."""
    return " ".join(
        f"{flag(name)} " + (shlex.quote(one) if one else '""')
        for name, value in keywords.items()
        for one in (value or [""] if isinstance(value, list) else [value])
    )


def reading_caveats(readings: Iterable[Reading]) -> list[Caveat]:
    """Return the guesses as caveats, those with rivals first."""
    ordered = sorted(readings, key=lambda one: not one.rivals)
    return [
        Caveat(one.code or f"{one.subject}-assumed", one.message) for one in ordered if one.claim
    ]
