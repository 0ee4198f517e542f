"""An output replaces a file of its own kind, and no other. All the files here are constructed."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import benchpost as bp
from tests.questions.history import builds
from tests.support import ROOT, awkward, grid, run, two

RELEASED = ROOT / "tests" / "cli" / "reports-fab1dcb"
FITS = ROOT / "tests" / "fitfiles"
ENDINGS = [".txt", ".md", ".json", ".tex", ".html"]
OURS = {
    **{ending: RELEASED / f"show{ending}" for ending in ENDINGS},
    "fit": FITS / "format-1.nc",
    "model": FITS / "fab1dcb" / "learned.toml",
    "history": ROOT / "tests" / "histories" / "format-1.csv",
    "runs": "method,process,seconds\nold,1,0.5\nnew,1,0.6\n",
}
THEIRS = {
    "table": "method,workload,ms\nm0,w0,1.0414\n",
    "table of processes": "method,process,seconds\nold,parse,0.5\n",
    "readme": "# Sorting\n\nseconds, lower is better · 24 workloads\n",
    "notes": "### Results\n\n120 rows\n",
    "results": '{"schema": 1, "results": [{"command": "a", "times": [1]}]}',
    "go": "goos: linux\nBenchmarkA-8 1000 100 ns/op\n",
    "log": "Building\n" + (RELEASED / "gate.txt").read_text(encoding="utf-8"),
    "log of reports": OURS[".json"].read_text(encoding="utf-8") * 2,
    "paper": "% Needs \\usepackage{booktabs}.\n\\documentclass{article}\n\\begin{document}\n",
    "page": '<!DOCTYPE html>\n<html>\n<body>\n<h1>Ours</h1>\n<div class="benchpost x">\n',
    "gate file": 'format = 1\nmargin = "5%"\n[margins]\na = "1%"\n',
    "binary": bytes(range(256)),
    "netcdf": xr.Dataset({"x": ("n", [1.0])}, attrs={"format": 1}),
    "cut fit": OURS["fit"].read_bytes()[:5000],
}
# Every input is absent or fails, so only a refusal that comes before the work names the output.
COMMANDS = {
    **{ending: ["gate", "absent.csv", "--margin", "5%", "--output"] for ending in ENDINGS},
    "fit": ["compare", "absent.csv", "--save"],
    "model": ["learn", "absent.nc", "--output"],
    "history": ["gate", "absent.csv", "--margin", "5%", "--record"],
    "runs": ["measure", "a=false", "b=false", "--margin", "5%", "--save"],
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def fit():
    return bp.compare(grid(4, 2, 2), engine="analytic")


def put(content, name):
    path = Path(name)
    if isinstance(content, xr.Dataset):
        content.to_netcdf(path, engine="h5netcdf")
    elif isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def name_for(kind):
    return f"out{kind if kind in ENDINGS else '.csv'}"


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_command_refuses_every_other_kind_before_it_works(kind):
    for other, content in (OURS | THEIRS).items():
        before = (path := put(content, name_for(kind))).read_bytes()
        result = run(*COMMANDS[kind], path)
        assert (f"Cannot write {path}: it exists" in result.err) == (other != kind), other
        assert (result.code, os.listdir()) == (2, [path.name])
        # A gate's refusal takes the place of an earlier report.
        assert (path.read_bytes() == before) != (other == kind and kind in ENDINGS), other


@pytest.mark.parametrize("kind", COMMANDS)
def test_python_writes_over_nothing_but_an_empty_file_and_its_own_kind(kind, fit):
    write = {
        "fit": fit.save,
        "model": bp.Model().save,
        "history": lambda path: bp.gate(grid(2, 1, 5), margin="5%", record=path),
        "runs": lambda path: bp.measure(["a=true", "b=true"], margin="100000%", save=path),
    }.get(kind, bp.read(example="sorting").report().save)
    with pytest.raises(bp.InputError, match="Choose another name"):
        write(path := put(THEIRS["table"], name_for(kind)))
    assert path.read_text() == THEIRS["table"]
    write(put("", path))
    assert path.stat().st_size
    write(path)


def test_a_link_is_judged_by_what_it_leads_to():
    os.symlink(put(THEIRS["readme"], "README.md"), "report.md")
    command = ["show", "--example", "sorting", "--output", "report.md"]
    assert "README.md, which exists" in run(*command).err
    assert Path("README.md").read_text(encoding="utf-8") == THEIRS["readme"]
    put(OURS[".md"], "README.md")
    assert run(*command).code == 0
    assert Path("report.md").is_symlink()
    assert "sorting" in Path("README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("old", sorted(RELEASED.glob("[a-z]*")), ids=lambda path: path.name)
def test_a_released_report_is_replaced(old, newline):
    path = put(old.read_bytes().replace(b"\n", newline), old.name)
    assert run("show", "--example", "sorting", "--output", path).code == 0


def test_a_later_format_is_of_the_same_kind(fit):
    bp.Model().save(put("format = 2\n[algorithm]\n[unheard-of]\n", "model.toml"))
    later = xr.DataTree.from_dict({"benchpost": xr.Dataset(attrs={"format": 2})})
    later.to_netcdf("fit.nc", engine="h5netcdf")
    fit.save("fit.nc")


TIMES = grid(4, 2, 3)
BOTH = TIMES.assign(memory_mb=TIMES["seconds"] * 9)
SEVERAL = {"metric": ["seconds", "memory_mb"]}
LONG = TIMES.replace({"A": "排序" * 70, "B": "a b · c " * 30 + "x" * 150})
ITEMS = two([0, 1, 1] * 9, [1, 1, 0] * 9, "item", "accuracy")
RECIPES = TIMES.rename(columns={"method": "cache"})
REPORTS = {
    "compare": lambda: bp.compare(awkward(), engine="analytic").report(),
    "long names": lambda: bp.compare(LONG, engine="analytic").report(),
    "metrics": lambda: bp.compare(BOTH, engine="analytic", **SEVERAL).report(),
    "design": lambda: bp.Model().design(TIMES),
    "rank": lambda: bp.rank(TIMES, engine="analytic"),
    "ablate": lambda: bp.ablate(RECIPES, ingredient=["cache"], engine="analytic"),
    "gate": lambda: bp.gate(grid(2, 1, 5), margin="5%"),
    "gate that passes": lambda: bp.gate(grid(2, 1, 5), margin="900%"),
    "gate on metrics": lambda: bp.gate(BOTH.query("hardware == 'm0'"), margin="5%", **SEVERAL),
    "audit": lambda: bp.audit(ITEMS),
    "history": lambda: bp.history(builds.table(builds.logs(12, 2))),
    "plan": lambda: bp.plan(TIMES),
    "show": lambda: bp.read(TIMES.assign(seconds=[np.nan, *TIMES["seconds"][1:]])).report(),
    "loaded": lambda: bp.load(OURS["fit"]).report(),
}


@pytest.mark.parametrize("name", REPORTS)
def test_every_report_replaces_itself(name):
    report = REPORTS[name]()
    # A page starts alike whatever it holds, and its plots are slow.
    for ending in ENDINGS[:-1] * 2:
        report.save(f"report{ending}")
