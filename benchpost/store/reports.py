"""The group that says what a saved fit is, and holds its report as JSON."""

import json
from functools import reduce
from importlib.metadata import version
from operator import getitem
from typing import Any, TypeVar

import numpy as np
import xarray as xr
from pydantic import TypeAdapter, ValidationError

from benchpost._version import __version__
from benchpost.caveats import BLOCKS, NOTE, Entry, declared
from benchpost.questions.result import Findings
from benchpost.store.netcdf import FORMAT, GROUP, Groups

_R = TypeVar("_R", bound=Findings)
_LIBRARIES = ("numpy", "scipy", "pandas", "xarray", "pymc", "pytensor", "nutpie", "arviz")


def heading(kind: str, **documents: Any) -> Groups:
    documents["versions"] = {"benchpost": __version__} | {
        name: version(name) for name in _LIBRARIES
    }
    attrs = {name: json.dumps(document) for name, document in documents.items()}
    return {GROUP: xr.Dataset(attrs={"format": FORMAT, "kind": kind, **attrs})}


def member(at: int) -> str:
    """Return what the groups of one of several metrics' fits start with."""
    return f"metric_{at}_"


def graded(caveat: dict[str, str], doubts: list[str | None]) -> dict[str, str]:
    """Format 1 gave a caveat no severity. A guess blocked if a reading had it as its doubt."""
    entry = declared(caveat["code"]) or Entry("guessed", NOTE, "Fit the data again.")
    if entry.kind == "guessed" and entry.severity == BLOCKS and caveat["message"] not in doubts:
        entry = entry._replace(severity=NOTE)
    return entry._asdict() | caveat


def parse_report(text: str, kind: type[_R]) -> _R:
    # The first release recorded no readings.
    report, adapter = {"readings": [], **json.loads(text)}, TypeAdapter(kind)
    doubts = [one.get("doubt") for one in report["readings"]]
    report["caveats"] = [graded(one, doubts) for one in report["caveats"]]
    try:
        return adapter.validate_python(report)
    except ValidationError as error:
        # A null where a number must be stands for one that was not finite.
        for fault in error.errors():
            if fault["type"] == "float_type" and fault["input"] is None:
                *path, key = fault["loc"]
                reduce(getitem, path, report)[key] = np.inf
    return adapter.validate_python(report)
