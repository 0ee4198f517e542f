"""What programs may rely on. Names can be added to surface.json, but never removed or changed."""

import inspect
import json
import subprocess
import sys
import typing
from pathlib import Path

import pandas as pd
import pytest

import benchpost as bp
from benchpost.cli.program import benchpost as program
from benchpost.reading.read import ReadOptions
from tests.docs.reference import members
from tests.support import analytic, grid, two

PINNED = Path(__file__).with_name("surface.json")
# The keys under these are the user's names.
NAMED = (
    "levels",
    "only",
    "columns",
    "scales",
    "variance",
    "descriptors",
    "reference",
    "given",
    "runs",
    "ingredients",
)


def keywords(function):
    found = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD and typing.get_args(parameter.annotation):
            found += sorted(typing.get_args(parameter.annotation)[0].__annotations__)
        elif parameter.name != "self":
            found.append(str(parameter.replace(annotation=parameter.empty)))
    return " ".join(found)


def paths(value, start=""):
    if isinstance(value, list):
        return set().union(*(paths(entry, start) for entry in value))
    if not isinstance(value, dict):
        return set()
    keys = {key: start + ("*" if start[:-1].rpartition(".")[2] in NAMED else key) for key in value}
    return set(keys.values()).union(*(paths(value[key], f"{path}.") for key, path in keys.items()))


def ingredients():
    """Return constructed times in which a and b are crossed, and c changes with a."""
    table = pd.concat([grid(5, 1, seed=b).assign(b=b) for b in (0, 1)])
    return table.assign(a=table["method"], c=table.pop("method"))


def surface():
    names = {}
    for name in sorted(set(bp.__all__) - {"__version__", "InputError"}):
        value = getattr(bp, name)
        names[name] = "" if name in ("Fit", "Ranking", "Report", "Scores") else keywords(value)
        for member in members(value) if isinstance(value, type) else ():
            found = getattr(value, member)
            names[f"{name}.{member}"] = keywords(found) if callable(found) else ""
    for name, command in program.commands.items():
        flags = [flag for param in command.params for flag in param.opts + param.secondary_opts]
        names[f"benchpost {name}"] = " ".join(sorted(flags))
    table = grid(5, 3, 2)
    judged = two(range(9), [0, 2, 1] * 3, "item", "accuracy", human=[1, 2, 4] * 5 + [3, 1, 2])
    both = table.assign(bytes=table["seconds"] ** 2)
    reports = [
        analytic(table, equivalence="5%"),
        analytic(grid(5, 3, 2, gap=-0.1)),  # inconclusive, so it has remedies
        analytic(grid(5, 1, 2)),
        bp.Model().design(table),
        bp.gate(example="retrieval", margin=0.05),
        bp.audit(example="retrieval", effect=0.05, threshold=0.3),
        bp.gate(judged, margin=0.1, human="human"),
        bp.gate(judged.assign(half=[0, 1, 1] * 6).drop(columns="human"), margin=0.1, slice="half"),
        bp.audit(judged, human="human"),
        analytic(judged, human="human"),
        bp.compare(both, metric=["seconds", "bytes"], engine="analytic").report(),
        bp.rank(table, engine="analytic"),
        bp.ablate(ingredients(), ingredient=[*"abc"], engine="analytic"),
        bp.plan(table, keep=2),
        bp.read(table).report(),
    ]
    for kind in dict.fromkeys(one["report"] for one in reports):
        found = paths([one.to_dict() for one in reports if one["report"] == kind])
        names[f"{kind} JSON"] = " ".join(sorted(found))
    return names


def test_the_public_surface_is_the_pinned_one():
    assert surface() == json.loads(PINNED.read_text())


def test_every_flag_is_a_keyword_of_the_function_with_its_name():
    for name, command in program.commands.items():
        taken = {
            word.split("=")[0]
            for word in keywords(getattr(bp, name.replace("show", "read"))).split()
        }
        assert {p.name for p in command.params} - taken <= {"as_json", "markdown", "output", "save"}


@pytest.mark.parametrize(
    "call", ["rank(example='sorting', engine='analytic')", "plan(example='sorting')"]
)
def test_analytic_work_loads_neither_pymc_nor_matplotlib(call):
    code = (
        f"import sys, benchpost; benchpost.{call}; print(sorted({{'pymc', 'matplotlib'}} & "
        "set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_only_the_options_for_reading_are_left_out_of_a_signature():
    reading = ReadOptions.__annotations__.keys()
    assert inspect.signature(bp.read).parameters.keys() == {"data", *reading}
    for function in (bp.gate, bp.audit, bp.plan):
        assert typing.get_args(function.__annotations__["options"]) == (ReadOptions,)
    assert keywords(bp.assert_no_regression) == keywords(bp.gate)
