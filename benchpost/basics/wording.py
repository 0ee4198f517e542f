"""The wording that messages share, and users' names made safe to show."""

import re
from collections.abc import Iterable

# Control characters, and those that reorder or break the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """Spell out the characters with which a name could steer a terminal or break a layout."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def quote(name: object) -> str:
    text = str(name)
    return f'"{text}"' if len(text) <= 120 else f'"{text[:117]}..."'


def listing(names: Iterable[object], most: int = 5, total: int | None = None) -> str:
    """Join names for a sentence, cutting a long list short: `a, b and 7 more`."""
    names = [str(name) for name in names]
    shown = names[:most]
    hidden = (len(names) if total is None else total) - len(shown)
    if hidden > 0:
        shown.append(f"{hidden:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def count_of(count: int, noun: str) -> str:
    """Return `1 cell` or `1,200 cells`."""
    noun = "machine" if noun == "hardware" else noun
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
