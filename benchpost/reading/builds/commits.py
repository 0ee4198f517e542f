"""What names a commit, and when two names are the same commit."""

import re

_HASH = re.compile(r"[0-9a-f]{7,}", re.IGNORECASE)
# A working tree with changes is no commit, and a branch is another one each time.
_NONE = re.compile(r"(?i).*[-+_ ]dirty|unknown|unversioned|none|null|n/a|head|main|master|0{7,}")


def is_commit(name: str) -> bool:
    return not _NONE.fullmatch(name)


def is_hash(name: str) -> bool:
    return bool(_HASH.fullmatch(name))


def same_commit(one: str, other: str) -> bool:
    """Either may be cut short."""
    size = min(len(one), len(other))
    if is_hash(one) and is_hash(other):
        return one[:size].lower() == other[:size].lower()
    return one == other
