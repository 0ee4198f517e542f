"""Any value of any keyword gives a result or an InputError, and never a traceback."""

import contextlib
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import benchpost as bp
from benchpost.cli.program import benchpost as program
from benchpost.questions.gate.settings import _KEYS, _METRIC_KEYS
from tests.support import grid, run, two

SURFACE = json.loads(Path(__file__).with_name("surface.json").read_text())
TIMES = grid(4, 2, 2)
ITEMS = two([1, 0.5, 0, 1, 0.25], [1, 1, 0, 0.5, 0.5], "item", "rr@10")
PARTS = pd.concat([grid(3, 1, seed=b).assign(b=b) for b in (0, 1)]).rename(columns={"method": "a"})
BUILDS = grid(2, 1, 12).query("method == 'A'").rename(columns={"replicate": "build"})
COMMANDS = {"old": "echo ms; echo 100; echo 101", "new": "echo ms; echo 100; echo 101"}
FIT = bp.compare(TIMES, engine="analytic")

plain = st.sampled_from(
    [
        0,
        1,
        2,
        -1,
        1.5,
        10**18,
        1e300,
        math.nan,
        math.inf,
        True,
        False,
        "",
        "x",
        "5%",
        "a=1",
        "workload",
    ]
)
storable = (
    plain
    | st.lists(plain, max_size=2)
    | st.dictionaries(st.sampled_from(["x", "w0", "workload"]), plain, max_size=2)
)
odd = st.sampled_from(
    [
        None,
        b"x",
        1j,
        10**400,
        "\0",
        object(),
        len,
        int,
        {1},
        {1: 2},
        [[1]],
        [None],
        Path("x"),
        np.ones(2),
        np.ones((2, 2)),
        pd.Series(["x"]),
        TIMES,
    ]
)

CALLS = {
    "read": (bp.read, {"data": TIMES}),
    "compare": (lambda **k: bp.compare(**k).report(), {"data": TIMES, "engine": "analytic"}),
    "gate": (bp.gate, {"data": TIMES, "margin": "5%"}),
    "assert_no_regression": (bp.gate, {"data": ITEMS, "margin": 0.5}),
    "audit": (bp.audit, {"data": ITEMS, "candidates": 50, "relevant": 1}),
    "rank": (bp.rank, {"data": TIMES, "engine": "analytic"}),
    "plan": (bp.plan, {"data": TIMES}),
    "ablate": (bp.ablate, {"data": PARTS, "ingredient": ["a", "b"], "engine": "analytic"}),
    "history": (bp.history, {"data": BUILDS}),
    "learn": (bp.learn, {"fits": [FIT]}),
    "measure": (bp.measure, {"commands": COMMANDS, "margin": "5%", "progress": False}),
    "load": (bp.load, {}),
    "Model": (bp.Model, {}),
    "Model.load": (bp.Model.load, {}),
    "Model.from_toml": (bp.Model.from_toml, {}),
    "Model.design": (bp.Model().design, {"data": TIMES}),
    "Model.with_scales_from": (bp.Model().with_scales_from, {}),
    "Fit.report": (FIT.report, {}),
    "Fit.plot": (FIT.plot, {}),
    "Fit.contraction_by_conditioning": (FIT.contraction_by_conditioning, {}),
    "Algorithm": (bp.Algorithm, {}),
    "Workload": (bp.Workload, {}),
    "Group": (bp.Group, {"column": "x"}),
    "Noise": (bp.Noise, {}),
    "Likelihood": (bp.Likelihood, {}),
    "Prior.within": (bp.Prior.within, {"size": 1}),
}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    """Any text may be taken for a file to write."""
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=120)
@given(data=st.data())
def test_no_value_of_a_keyword_gives_a_traceback(name, data):
    function, usual = CALLS[name]
    keywords = [word.split("=")[0] for word in SURFACE[name].split() if word[0].isalpha()]
    keyword, value = data.draw(st.sampled_from(keywords)), data.draw(storable | odd)
    assume(keyword != "engine" or value is not None)  # the default engine is slow
    if name == "measure":
        # Text would be run, as a command.
        assume(keyword != "commands" or not isinstance(value, str | list | dict))
        usual = usual | {"budget": 0.2, "read": "stdout"}
    with contextlib.suppress(bp.InputError):
        str(function(**usual | {keyword: value}))


@settings(max_examples=150)
@given(key=st.sampled_from(_KEYS), own=st.booleans(), value=storable)
def test_no_value_in_a_gate_file_gives_a_traceback(tmp_path, key, own, value):
    table = {"metrics": {"seconds": {key: value}}} if own and key in _METRIC_KEYS else {key: value}
    TIMES.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "g.toml").write_text(tomli_w.dumps({"margin": "5%"} | table))
    result = run("gate", tmp_path / "t.csv", "--config", tmp_path / "g.toml")
    assert result.code in (0, 1, 2, 3), result.err


LINES = {
    **dict.fromkeys(["compare", "rank"], "t.csv --engine analytic"),
    **dict.fromkeys(["plan", "show"], "t.csv"),
    "ablate": "parts.csv --ingredient a --ingredient b --engine analytic",
    "audit": "items.csv",
    "gate": "t.csv --margin 5%",
    "history": "builds.csv",
    "learn": "fit.nc",
    "measure": "old=true new=true --margin 5% --budget 0.2",
}


@pytest.mark.parametrize("name", program.commands)
@settings(max_examples=40)
@given(data=st.data())
def test_no_value_of_a_flag_gives_a_traceback(name, data):
    if not Path("fit.nc").exists():
        for stem, table in {"t": TIMES, "parts": PARTS, "items": ITEMS, "builds": BUILDS}.items():
            table.to_csv(f"{stem}.csv", index=False)
        FIT.save("fit.nc")
    flags = [p.opts[0] for p in program.commands[name].params if p.opts[0].startswith("--")]
    value = data.draw(plain | st.sampled_from(["t.csv", "fit.nc", ".", "\u202e", "x" * 5000]))
    result = run(name, *LINES[name].split(), data.draw(st.sampled_from(flags)), value)
    assert result.code in (0, 1, 2, 3), result.err
