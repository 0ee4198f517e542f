import pytest

from tests.cli.test_compare import loaded_by
from tests.support import REFERENCE, run, two

QUERIES = REFERENCE / "gate_27_queries.csv"


@pytest.mark.parametrize(
    ("times", "flags", "verdict", "code"),
    [
        ([100, 101, 99], [], "pass", 0),
        ([120, 121, 119], [], "regression", 1),
        ([90, 121, 104], [], "inconclusive", 3),
        ([90, 121, 104], ["--inconclusive", "pass"], "inconclusive", 0),
        ([120, 121, 119], ["--inconclusive", "pass"], "regression", 1),
    ],
)
def test_the_exit_code_follows_the_verdict(write, times, flags, verdict, code):
    path = write(two([100, 101, 99], times, score="seconds").to_csv(index=False))
    result = run("gate", path, "--margin", "5%", "--json", *flags)
    assert (result.json["verdict"], result.code) == (verdict, code)


def test_a_gate_without_a_margin_exits_2():
    result = run("gate", QUERIES)
    assert result.code == 2
    assert "--margin" in result.err


def test_an_audit_exits_0_whatever_it_finds():
    result = run("audit", QUERIES, "--threshold", 0.357, "--json")
    assert (result.code, result.json["threshold"]["baseline_passes"]) == (0, False)


def test_markdown_is_printed_or_written(tmp_path):
    result = run("gate", QUERIES, "--margin", 0.05, "--markdown", "--output", tmp_path / "c.md")
    assert result.out == (tmp_path / "c.md").read_text(encoding="utf-8")
    assert "**Inconclusive.**" in result.out


@pytest.mark.parametrize("command", ["gate --margin 0.05", "audit --effect 0.05"])
def test_no_slow_library_is_loaded(command):
    loaded = loaded_by(f"run('{command} --example retrieval'.split())")
    assert "pandas" in loaded
    assert not loaded & {"pymc", "matplotlib", "scipy.stats"}
