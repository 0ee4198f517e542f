"""Tell a command which workloads to run. Their names reach the shell only as its arguments."""

import re
from collections.abc import Collection, Sequence

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.running.shell import QUOTED

WORKLOADS, FILTER = "{workloads}", "{filter}"
_VALUES = {WORKLOADS: '"$@"', FILTER: '"$benchpost_filter"'}
_EVERYTHING = [".*"]
# Linux takes no longer argument than 128 KiB.
_MOST_BYTES = 100_000
# Every tool's dialect lets these be escaped, and POSIX's lets no others.
_SPECIAL = re.compile(r"[.[\\()*+?{|^$]")


def selects(line: str) -> bool:
    return any(mark in line for mark in _VALUES)


def with_arguments(line: str) -> str:
    """Return the line with the shell's arguments in place of the placeholders."""
    if not selects(line):
        return line

    def unquoted(found: re.Match[str]) -> str:
        text, sign = found[0], found[0][0]
        if text[1:-1] in _VALUES:
            return text[1:-1]
        if selects(text) and (WORKLOADS in text or any(map(str.isspace, text))):
            raise InputError(
                f"{quote(text)} has a placeholder inside quotes, where another shell could take a "
                "benchmark's name for a command.\nMove it outside the quotes. To hand it on, "
                """write: sh -c 'run "$@"' sh {workloads}"""
            )
        return text.replace(FILTER, sign + FILTER + sign)

    line = QUOTED.sub(unquoted, line)
    for mark, value in _VALUES.items():
        line = line.replace(mark, value)
    return f"benchpost_filter=$1; shift; {line}"


def arguments(names: Sequence[str], go_packages: Collection[str] | None) -> list[str]:
    """Return the filter and then the names, or what selects everything if there are none."""
    if not names or any(name.startswith("-") or "\0" in name for name in names):
        return _EVERYTHING  # a tool would take such a name for a flag
    if go_packages is not None:
        pattern = "|".join(dict.fromkeys(_for_go(name, go_packages) for name in names))
    else:
        # The readers number the benchmarks that a file calls by one name.
        stems = (re.sub(r" #\d+$", "", name) for name in names)
        pattern = f"^({'|'.join(map(_escaped, dict.fromkeys([*names, *stems])))})$"
    fits = len(pattern.encode(errors="replace")) < _MOST_BYTES
    return [pattern, *names] if fits else _EVERYTHING


def _escaped(name: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", name)


def _for_go(name: str, packages: Collection[str]) -> str:
    """Go matches each level by itself, and knows a name without its package or count of CPUs."""
    for package in sorted(packages, key=len, reverse=True):
        name = name.removeprefix(f"{package}.")
    levels = _escaped(f"Benchmark{name}").replace("/", "$/^")
    return "^" + re.sub(r"-\d+$", r"(\g<0>)?", levels) + "$"
