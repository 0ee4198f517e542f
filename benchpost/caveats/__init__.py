"""Warnings as data. Every stage attaches them to its result, and `table.toml` says how grave."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

BLOCKS, QUALIFIES, NOTE = SEVERITIES = "blocks", "qualifies", "note"


class Entry(NamedTuple):
    kind: str
    severity: str
    remedy: str


TABLE = {
    code: Entry(kind, *rest)
    for kind, codes in tomllib.loads(
        Path(__file__).with_name("table.toml").read_text("utf-8")
    ).items()
    for code, rest in codes.items()
}
CAVEAT_KINDS = tuple(dict.fromkeys(entry.kind for entry in TABLE.values()))
# A computation that failed its checks has no answer for the user to vouch for.
ALLOWABLE = sorted(c for c, e in TABLE.items() if e.severity == BLOCKS and e.kind != "computation")


def declared(code: str) -> Entry | None:
    """Return a code's entry. In the table, `*` stands for the name of a factor."""
    return TABLE.get(code) or TABLE.get(code.partition("-")[0] + "-*")


@dataclass(frozen=True)
class Caveat:
    """A reason to read a result with care. `message` says what was seen, and what would fix it.

    The rest comes from the table, unless the data call for a milder `severity` or a closer
    `remedy`.
    """

    code: str
    message: str
    severity: str = ""
    remedy: str = ""
    kind: str = ""

    def __post_init__(self) -> None:
        for name in (name for name in Entry._fields if not getattr(self, name)):
            entry = declared(self.code)
            assert entry, f"{self.code} is not in the table of caveats"
            vars(self)[name] = getattr(entry, name)

    @classmethod
    def advising(cls, code: str, finding: str, remedy: str, severity: str = "") -> "Caveat":
        """Return a caveat whose remedy names the user's own columns or values."""
        return cls(code, f"{finding} {remedy}", severity, remedy)

    def about(self, subject: str) -> "Caveat":
        return replace(self, message=f"{subject}: {self.message}")

    def at_most(self, severity: str) -> "Caveat":
        return replace(self, severity=max(self.severity, severity, key=SEVERITIES.index))


def settled(caveats: Iterable[Caveat], codes: Iterable[str]) -> list[Caveat]:
    """Return the caveats, of which those with these codes no longer block."""
    codes = set(codes)
    return [one.at_most(QUALIFIES) if one.code in codes else one for one in caveats]
