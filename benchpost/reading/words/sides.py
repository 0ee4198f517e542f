"""What two names say about which is the baseline."""

import re

from benchpost.reading.words.metric import words_of

_OLDER = set(
    """baseline base old before off control main master a stable ref reference previous prev
    original orig upstream trunk eager vanilla naive""".split()
)
_NEWER = set(
    """candidate new after on treatment b pr head proposed patch patched optimized optimised ours
    feature""".split()
)
# Within a longer name these are mostly something else, as in `bert-base` and `llama-7-b`.
_WHOLE_NAMES = {"a", "b", "on", "off", "base", "head", "stable", "patch", "feature", "control"}
_BRANCHES = {"main", "master", "trunk"}
_VERSION = re.compile(r"(.*?)(?:\bv|(?=\d+\.\d))(\d+(?:\.\d+)*)", re.IGNORECASE)


def named_order(first: str, second: str) -> int:
    """Return above 0 if the names say that the `first` is the baseline, and below 0 if not."""
    versioned = bool(_version(first) or _version(second))
    # Beside a release, a main branch may be either side.
    one, other = ({name.lower()} - (_BRANCHES if versioned else set()) for name in (first, second))
    words = _word_votes(first, second)
    return _votes(one, other) or words * (abs(words) > 1)


def hinted_order(first: str, second: str) -> int:
    """Return the same, but also from one word of a name, or from the numbers of versions."""
    if votes := named_order(first, second):
        return votes
    old, new = _version(first), _version(second)
    if not (old or new):
        return _word_votes(first, second)
    if not (old and new and old[1] == new[1]):
        return 0
    older, newer = ([*map(int, found[2].split("."))] for found in (old, new))
    return (older < newer) - (older > newer)


def _version(name: str) -> re.Match[str] | None:
    return _VERSION.fullmatch(name[:200])


def _word_votes(first: str, second: str) -> int:
    one, other = ({*words_of(name)} - _WHOLE_NAMES for name in (first, second))
    return _votes(one - other, other - one)


def _votes(one: set[str], other: set[str]) -> int:
    return len(one & _OLDER) + len(other & _NEWER) - len(other & _OLDER) - len(one & _NEWER)
