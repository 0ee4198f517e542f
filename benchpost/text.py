"""Users' names, made safe to show."""

import re

# Control characters, and those that reorder or break the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """Spell out the characters with which a name could steer a terminal or break a layout."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
