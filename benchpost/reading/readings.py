"""How a table was read, and how sure each part of that is."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from benchpost.caveats import BLOCKS, NOTE, Caveat
from benchpost.options.checks import flag

Keywords = Mapping[str, Any]
Strength = Literal["told", "certain", "guessed"]


@dataclass(frozen=True)
class Reading:
    """One inference: `told` by the user or the format, `certain` from the data, or `guessed`.

    A guess has a `claim`, which says what was taken and why, and a caveat's `code`. `confirm` and
    each of the plausible `rivals` are keywords that settle it. A rival contradicts the guess
    only with one of the `heeded` verdicts, and if it only `guards`, then only a pass. `advice`
    takes the rivals' place for a question that fits a model.
    """

    subject: str
    value: str
    strength: Strength
    claim: str = ""
    code: str = ""
    confirm: Keywords = field(default_factory=dict)
    rivals: tuple[Keywords, ...] = ()
    heeded: tuple[str, ...] = ("pass", "regression", "inconclusive", "not-identified")
    guards: bool = False
    advice: tuple[Keywords, ...] = ()

    @property
    def remedy(self) -> str:
        others = " or ".join(map(as_flags, (self.advice or self.rivals)[:3]))
        return f"If that is wrong, pass {others}; if not, {as_flags(self.confirm)}."

    @property
    def message(self) -> str:
        return f"{self.claim} {self.remedy}" if self.rivals else self.claim

    @property
    def caveat(self) -> Caveat:
        code = self.code or f"{self.subject}-assumed"
        if self.rivals:
            return Caveat.advising(code, self.claim, self.remedy, BLOCKS)
        return Caveat(code, self.claim, NOTE)

    @property
    def calmed(self) -> "Reading":
        """The guess as a footnote, with its flags, where no rival would change the answer."""
        return replace(self, claim=self.message, rivals=())


def guessed_baseline(first: str, second: str, why: str = "it comes first") -> Reading:
    claim = f"Took {first} as the baseline, because {why}."
    confirm, rival = {"baseline": first}, {"baseline": second}
    return Reading("baseline", first, "guessed", claim, confirm=confirm, rivals=(rival,))


def as_flags(keywords: Keywords) -> str:
    """Return the keywords as they are typed in a shell."""
    return " ".join(
        f"{flag(name)} " + (shlex.quote(one) if one else '""')
        for name, value in keywords.items()
        for one in (value or [""] if isinstance(value, list) else [value])
    )


def reading_caveats(readings: Iterable[Reading]) -> list[Caveat]:
    return [one.caveat for one in readings if one.claim]
