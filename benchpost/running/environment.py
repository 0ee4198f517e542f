"""The user's environment, without what Python, benchpost and its libraries have added."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Python sets the first under the C locale, and threadpoolctl sets the second when PyMC loads.
_ADDED = {"LC_CTYPE": ("C.UTF-8", "C.utf8", "UTF-8"), "KMP_DUPLICATE_LIB_OK": ("True",)}
_remembered: dict[str, str] | None = None


@dataclass(frozen=True)
class Place:
    """Where a command runs, and with what environment."""

    folder: Path
    environment: Mapping[str, str]


def remember_environment() -> None:
    """Keep the environment as it is now for the commands that are measured."""
    global _remembered
    _remembered = dict(os.environ)


def users_environment() -> dict[str, str]:
    import psutil

    found = dict(os.environ if _remembered is None else _remembered)
    with suppress(psutil.Error):
        at_start = psutil.Process().environ()
        for name, values in _ADDED.items():
            if found.get(name) in values:
                del found[name]
                found |= {name: at_start[name]} if name in at_start else {}
    return found
