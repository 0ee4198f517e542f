import json
import subprocess
import sys

import pytest

import benchpost as bp
from tests.support import grid, prose, run

TABLE = "method,workload,seconds\nA,w1,2\nB,w1,1\nA,w2,8\nB,w2,5\nA,w3,4\nB,w3,2.2\n"
ESTIMATE = {"mean", "sd", "lower", "upper"}


def test_the_example_runs_by_mcmc_with_only_json_on_stdout():
    result = run("compare", "--example", "sorting", "--json")
    report = result.json
    assert result.code == 0
    assert (report["baseline"], report["candidate"]) == ("stable", "quicksort")
    assert (report["better"], report["scale"]) == ("lower", "log-ratio")
    assert report["diagnostics"]["engine"] == "mcmc"
    assert report["cross_check"]["passed"] is True
    assert all(set(report[key]) >= ESTIMATE for key in ("headline", "algorithm", "new"))
    assert set(report["scales"]) == {"workload", "hardware", "cell"}
    assert sum(report["probability"].values()) == pytest.approx(1)


def test_a_withheld_verdict_exits_3():
    result = run("compare", "--example", "sorting", "--draws", 20, "--no-progress")
    assert result.code == 3
    assert result.out.splitlines()[2].startswith("Verdict withheld.")


@pytest.mark.parametrize("command", ["compare", "rank"])
def test_a_withheld_verdict_comes_before_a_doubt(write, command):
    table = grid(4, 3, 2).rename(columns={"seconds": "score"}).to_csv(index=False)
    result = run(command, write(table), "--draws", 20, "--no-progress")
    _title, first, second, *_ = result.out.split("\n\n")
    assert first.startswith("Verdict withheld.")
    assert second.startswith("Check this first.")


@pytest.mark.parametrize(
    ("table", "flags", "expected"),
    [
        (TABLE, ["--baseline", "C"], ['unknown method "C"', 'Valid choices: "A" and "B"']),
        (TABLE, ["--score", "secs"], ['Did you mean "seconds"?', '"method", "workload"']),
        ("workload,score\nw1,1\n", [], ["no method column", '"workload" and "score"']),
        ("method,notes\nA,x\nB,y\n", [], ["no score column", '"method" and "notes"']),
        (TABLE.replace("5", "bad"), [], ['line 5: score "bad" is not a number', "--missing bad"]),
        (TABLE.replace("5", "inf"), [], ["line 5", "not a finite number"]),
        (TABLE.replace("5", "-5"), [], ["line 5", "no logarithm", "--scale difference"]),
        ("", [], ["empty", "method,workload,hardware,score"]),
        ("method,score\n", [], ["no rows"]),
        ("method,score\nA,1\nB,\n", [], ['every score of "B" is blank']),
        ("method,workload,score\nA,x,1\nA,y,1\nC,x,2\nB,y,2\n", [], ["--baseline and --candidate"]),
        (TABLE, ["--model", "nope"], ['"hierarchical"', '"linear-gaussian"']),
        (TABLE, ["--model", "linear-gaussian"], ['unknown column "shape"']),
        (TABLE, ["--interval", "95"], ["0.95 for 95%"]),
        (
            TABLE,
            ["--equivalence", "small"],
            ["such as 0.02, or a share such as 2%, not 'small'"],
        ),
        (TABLE, ["--engine", "exact"], ["'exact' is not one of 'mcmc', 'analytic'"]),
        (TABLE, ["--engine", "mcmc", "--engine", "analytic"], ["mcmc and analytic", "Keep one"]),
        (TABLE, ["--output", "report.docx"], ['".json"']),
    ],
)
def test_bad_input_exits_2_and_shows_the_way_out(write, table, flags, expected):
    engine = [] if "--engine" in flags else ["--engine", "analytic"]
    result = run("compare", write(table), *engine, *flags)
    assert (result.code, result.out) == (2, "")
    assert "Traceback" not in result.err
    assert [text for text in expected if text not in prose(result.err)] == []


def test_a_misspelt_key_in_a_model_file_lists_the_valid_ones(write):
    result = run("compare", write(TABLE), "--model", write("[workload]\nscal = 1\n", "m.toml"))
    assert result.code == 2
    assert 'm.toml, [workload]: unknown key "scal". Did you mean "scale"?' in result.err


def test_a_missing_file_is_named(tmp_path):
    result = run("compare", tmp_path / "absent.csv")
    assert result.code == 2
    assert "absent.csv" in result.err


def test_an_internal_failure_does_not_look_like_a_verdict(write, monkeypatch):
    monkeypatch.setattr(bp, "compare", lambda *args, **options: 1 / 0, raising=False)
    assert run("compare", write(TABLE)).code not in (0, 1, 2, 3)


def test_output_writes_the_report_and_never_overwrites_the_data(write, tmp_path):
    target, data = tmp_path / "report.json", write(TABLE, "results.txt")
    result = run("compare", data, "--engine", "analytic", "--json", "--output", target)
    assert json.loads(target.read_text()) == result.json
    assert run("compare", data, "--engine", "analytic", "--output", data).code == 2
    assert data.read_text() == TABLE


def loaded_by(code):
    script = f"import sys; from benchpost.cli.program import run; {code}; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    return set(output.splitlines()[-1].split())


def test_help_loads_no_numerical_library():
    assert not loaded_by("run(['compare', '--help'])") & {"numpy", "pymc", "matplotlib"}


def test_the_analytic_engine_does_not_load_pymc():
    loaded = loaded_by("run('compare --example sorting --engine analytic'.split())")
    assert "scipy" in loaded
    assert not loaded & {"pymc", "matplotlib", "numba"}
