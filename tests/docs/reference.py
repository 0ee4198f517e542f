"""Write docs/api.md from the public names' docstrings."""

import inspect
from functools import cached_property

import benchpost as bp
from benchpost.model.terms import Term
from tests.support import ROOT

PAGE = ROOT / "docs" / "api.md"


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


def entry(name):
    value = getattr(bp, name)
    lines = [f"- `{name}`: {summary(value)}"]
    inherited = members(bp.Report) if name == "Ranking" else ()
    for member in members(value) if isinstance(value, type) else ():
        if member not in inherited and (found := getattr(value, member)).__doc__:
            lines.append(f"  - `.{member}`: {summary(found)}")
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


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
