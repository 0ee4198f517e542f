import re
import shutil

import nbformat
import pytest

from tests.docs.figures import MEAN_ERROR, differences, last_digit
from tests.docs.notebooks import NOTEBOOKS, execute

QUICK = "4-auditing-a-gate"


def outputs(cell):
    """Leave out warnings, which depend on the versions of other libraries."""
    return [out for out in cell.get("outputs", []) if out.get("name") != "stderr"]


def kinds(cell):
    """Return how many images and how many pieces of HTML a cell shows."""
    return [
        sum(kind in out.get("data", ()) for out in outputs(cell))
        for kind in ("image/png", "text/html")
    ]


def text(cell):
    """Return what a cell prints. A picture's text gives only its size, and is left out."""
    shown = [out.get("data") or {"text/plain": out.get("text", "")} for out in outputs(cell)]
    return "".join(
        data.get("text/plain", "")
        for data in shown
        if not any(kind.startswith("image/") for kind in data)
    )


def table(cell):
    """Return the entries of a pandas table, by row and column."""
    html = "".join(out.get("data", {}).get("text/html", "") for out in outputs(cell))
    (_, *header), *rows = (
        re.findall(r"<t[hd]>(.*?)</t[hd]>", row) for row in re.findall(r"(?s)<tr.*?</tr>", html)
    )
    return {name: dict(zip(header, entries, strict=True)) for name, *entries in rows}


def arviz_differences(shown, printed):
    """Versions of ArviZ share only a table's rows, and a summary's `mean` and `sd`."""
    if shown.keys() != printed.keys():
        return [f"shows the rows {list(shown)}, but prints {list(printed)}"]
    return [
        f"{column} of {name} was {row[column]}, and is now {printed[name][column]}"
        for name, row in shown.items()
        if {"mean", "sd"} <= row.keys()
        for column in ("mean", "sd")
        if abs(float(row[column]) - float(printed[name][column]))
        > MEAN_ERROR * float(row["sd"]) + last_digit(row[column])
    ]


def stale(committed, executed):
    """Return how the cells differ. Any cell from the first MCMC report on may rest on draws."""
    found, sampled = [], False
    for at, (old, new) in enumerate(zip(committed.cells, executed.cells, strict=True)):
        sampled |= "R-hat" in text(new)
        if kinds(old) != kinds(new):
            changes = [f"shows {kinds(old)} images and HTML, but prints {kinds(new)}"]
        elif re.search(r"\baz\.(summary|compare)\(", old.source) and kinds(old)[1]:
            changes = arviz_differences(table(old), table(new))
        else:
            changes = differences(text(old), text(new), sampled)
        found += [f"cell {at}: {change}" for change in changes]
    return found


@pytest.mark.parametrize(
    "path",
    [pytest.param(path, marks=[pytest.mark.slow] * (path.stem != QUICK)) for path in NOTEBOOKS],
    ids=lambda path: path.stem,
)
def test_a_notebook_runs_and_shows_what_was_committed(path):
    committed = nbformat.read(path, as_version=4)
    if "model_to_graphviz" in path.read_text(encoding="utf-8") and not shutil.which("dot"):
        pytest.skip("needs Graphviz's dot")
    assert "Traceback" not in path.read_text(encoding="utf-8")
    assert any(kinds(cell)[0] for cell in committed.cells)
    assert stale(committed, execute(path)) == []


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        ("Inconclusive", "Better"),
        (r"(On these cells +)0\.8", r"\g<1>0.7"),
        (r"(<th>workload_scale</th>[^<]*<td>)1", r"\g<1>2"),
        ("image/png", "image/jpeg"),
    ],
)
def test_a_changed_word_figure_or_picture_is_stale(pattern, replacement):
    source = NOTEBOOKS[0].read_text(encoding="utf-8")
    committed, changed = (
        nbformat.reads(one, as_version=4) for one in (source, re.sub(pattern, replacement, source))
    )
    assert stale(committed, committed) == []
    assert stale(changed, committed) != []
