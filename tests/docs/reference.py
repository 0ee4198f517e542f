"""Write docs/api.md from the public names' docstrings."""

import inspect
import re
from functools import cached_property

import benchpost as bp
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


def call(name, function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def prose(docstring):
    """Turn NumPy's lists of parameters into tables."""
    text, *sections = re.split(r"\n\n(Parameter|Attribute)s\n-+\n", inspect.cleandoc(docstring))
    parts = [re.sub(r"\n\n>>> .*", "", text, flags=re.DOTALL)]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        entries = re.findall(r"^(\S.*)\n((?: .*\n?)+)", body, re.MULTILINE)
        rows = [f"| `{names}` | {' '.join(meaning.split())} |" for names, meaning in entries]
        parts.append("\n".join([f"| {heading} | Meaning |", "|---|---|", *rows]))
    return "\n\n".join(parts)


def entry(name):
    value = getattr(bp, name)
    made = (
        not isinstance(value, type)
        or "make" in value.__doc__
        or name in ("Report", "Ranking", "InputError")
    )
    heading = name if made and isinstance(value, type) else call(name, value)
    parts = [f"## {name}", *[f"`{heading}`"] * (heading != name), prose(value.__doc__)]
    for member, raw in members(value).items() if isinstance(value, type) else ():
        found = getattr(value, member)
        if found.__doc__:
            shown = member if isinstance(raw, property | cached_property) else call(member, found)
            parts += [f"### `{name}.{shown}`", prose(found.__doc__)]
    return "\n\n".join(parts)


def page():
    names = sorted(set(bp.__all__) - {"__version__"}, key=lambda name: (name[0].isupper(), name))
    start = "# API reference\n\nEvery public name of `import benchpost`, from its docstring."
    return "\n\n".join([start, *map(entry, names)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
