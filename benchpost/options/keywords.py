"""Advice is written with flags. This words it for Python, where they are keywords."""

import json
import re
import shlex
from collections.abc import Collection

# Any other word that follows a flag is its value.
_PROSE = """and or to is if in as for with from can cannot both once too instead had has needs takes
    names counts compares says""".split()
_VALUE = rf"""(?!(?:{"|".join(_PROSE)})\b(?!=)|--)(?:(?:'[^']*'|"[^"]*")+|[^\s"']+?)"""
_ONE = rf"""(--[a-z]+(?:-[a-z]+)*)(?: ({_VALUE}))?(?=[.,;:)`]*(?:\s|$))"""
# Users' own text is in double quotes, and may hold any flag.
_RUN = re.compile(rf"""(?<!\S)"[^"\n]+"|(?<![\w-]){_ONE}(?: {_ONE})*""")
_SWITCHES = ("sequential", "accept", "all_caveats", "direct")
_OF_A_METRIC = ("better", "scale", "unit", "equivalence", "run_noise", "se")


def as_keywords(text: str, names: Collection[str]) -> str:
    """Turn `--group a --group b` into `group=["a", "b"]`. Other tools' flags stay."""

    def reworded(run: re.Match[str]) -> str:
        given: dict[str, list[str]] = {}
        for flag, value in re.findall(_ONE, run[0]) if run[1] else ():
            values = shlex.split(value) if value.startswith("'") else [value.strip('"')]
            given.setdefault(flag[2:].replace("-", "_"), []).extend(values * bool(value))
        if not given or not given.keys() <= set(names):
            return run[0]
        return ", ".join(_keyword(name, values) for name, values in given.items())

    return _RUN.sub(reworded, text)


def _keyword(name: str, values: list[str]) -> str:
    if name in _SWITCHES:
        return " ".join([f"{name}=True", *values])
    if not values:
        return f"`{name}=`"
    if name in _OF_A_METRIC and "=" in "".join(values[:1]):
        metric, _, value = values[0].rpartition("=")
        return f'metrics={{{_literal(metric)}: {{"{name}": {_literal(value)}}}}}'
    shown = "math.inf" if name.endswith("cost") and values == ["inf"] else ""
    shown = shown or ", ".join(map(_literal, values))
    return f"{name}=[{shown}]" if values[1:] else f"{name}={shown}"


def _literal(value: str) -> str:
    number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", value)
    return value if number else json.dumps(value, ensure_ascii=False)
