"""Write docs/api.md from the public names' docstrings, and the list of caveats from their table."""

import inspect
import re
from functools import cached_property

import benchpost as bp
from benchpost.caveats import CAVEAT_KINDS, TABLE
from benchpost.model.terms import Term
from tests.support import ROOT

PAGE = ROOT / "docs" / "api.md"
CAVEATS, _LIST = ROOT / "docs" / "caveats.md", "## Every code\n"


def members(kind):
    """Return the public methods and properties that a class has from benchpost."""
    found = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("benchpost"):
            found |= {name: value for name, value in vars(base).items() if not name.startswith("_")}
    wanted = (property, cached_property, classmethod, staticmethod)
    return {n: v for n, v in found.items() if inspect.isfunction(v) or isinstance(v, wanted)}


def summary(value):
    """Return the docstring's first paragraph."""
    return " ".join(inspect.cleandoc(value.__doc__).split("\n\n")[0].split())


def call(name, value):
    """Return the name with its parameters and their defaults, if it is called with any."""
    if isinstance(value, property | cached_property) or not callable(value):
        return name
    given = (one for one in inspect.signature(value).parameters.values() if one.name != "self")
    bare = inspect.Signature([one.replace(annotation=one.empty) for one in given])
    return f"{name}{bare}"


def entry(name):
    value = getattr(bp, name)
    made_by_users = kind(name) != "Results and errors"
    lines = [f"- `{call(name, value) if made_by_users else name}`: {summary(value)}"]
    # A term's members are how the package binds it to a table.
    own = members(value) if isinstance(value, type) and not issubclass(value, Term) else {}
    for member, found in own.items():
        inherited = value is not bp.Report and members(bp.Report).get(member) is found
        if not inherited and (found := getattr(value, member)).__doc__:
            lines.append(f"  - `.{call(member, found)}`: {summary(found)}")
    return "\n".join(lines)


def kind(name):
    value = getattr(bp, name)
    if not isinstance(value, type):
        return "Functions"
    modelling = issubclass(value, Term) or name in ("Model", "Prior")
    return "Models" if modelling else "Results and errors"


def page():
    parts = [
        "# API reference",
        "This page lists every public name of `import benchpost`. Python's `help`, as in "
        "`help(benchpost.gate)`, explains each one's arguments. Every flag of a command is a "
        "keyword of the function with the same name.",
    ]
    names = sorted(set(bp.__all__) - {"__version__"})
    for heading in ("Functions", "Results and errors", "Models"):
        parts += [f"## {heading}", "\n".join(entry(n) for n in names if kind(n) == heading)]
    return "\n\n".join(parts) + "\n"


def caveats_page():
    lines = [CAVEATS.read_text(encoding="utf-8").partition(_LIST)[0] + _LIST]
    lines.append("A `*` stands for a factor's name, such as `hardware`.")
    for kind in CAVEAT_KINDS:
        lines += ["", f"### `{kind}`", "", "| Code | Severity | Remedy |", "|---|---|---|"]
        for code, entry in TABLE.items():
            remedy = re.sub(r"--[\w-]+(?: \"\")?", r"`\g<0>`", entry.remedy)
            lines += [f"| `{code}` | {entry.severity} | {remedy} |"] * (entry.kind == kind)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    CAVEATS.write_text(caveats_page(), encoding="utf-8")
    PAGE.write_text(page(), encoding="utf-8")
