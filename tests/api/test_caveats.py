"""The table of caveats, and how advice is worded for Python."""

import ast
import re

import pytest

import benchpost as bp
from benchpost.caveats import SEVERITIES, TABLE, declared
from benchpost.cli.program import benchpost as program
from benchpost.options.checks import KINDS
from benchpost.options.keywords import as_keywords
from tests.support import ROOT, command, two

NODES = [
    node
    for path in (ROOT / "benchpost").rglob("*.py")
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
]
TEXTS = {node.value for node in NODES if isinstance(node, ast.Constant)}
FLAGS = {flag for one in program.commands.values() for p in one.params for flag in p.opts}


def test_every_code_in_the_source_is_in_the_table():
    calls = (node for node in NODES if isinstance(node, ast.Call) and node.args)
    firsts = (c.args[0] for c in calls if ast.unparse(c.func) in ("Caveat", "Caveat.advising"))
    raised = {first.value for first in firsts if isinstance(first, ast.Constant)}
    assert len(raised) > 90
    assert [code for code in raised if not declared(code)] == []


def test_every_code_in_the_table_is_in_the_source():
    # A guess's code may be its subject's.
    names = {code: {code, code.removesuffix("*"), code.removesuffix("-assumed")} for code in TABLE}
    assert [code for code in TABLE if not names[code] & TEXTS] == []


@pytest.mark.parametrize("code", TABLE)
def test_an_entry_is_whole_and_names_real_flags(code):
    _, severity, remedy = TABLE[code]
    assert severity in SEVERITIES
    assert remedy.endswith(".")
    assert set(re.findall(r"--[\w-]+", remedy)) <= FLAGS | {"--log_samples"}


@pytest.mark.parametrize(
    ("shell", "python"),
    [
        ("Pass --better higher or --better lower.", 'Pass better="higher" or better="lower".'),
        ("Pass --group a --group 'b c' to", 'Pass group=["a", "b c"] to'),
        ("pass --missing -1 --unmatched drop; if", 'pass missing=-1, unmatched="drop"; if'),
        (
            "Choose one with --score. Leave out --se and",
            "Choose one with `score=`. Leave out `se=` and",
        ),
        ('pass --se "".', 'pass se="".'),
        ("pass --baseline 3.10.", 'pass baseline="3.10".'),
        ("pass --sequential from the first", "pass sequential=True from the first"),
        ("as in --better ms=lower.", 'as in metrics={"ms": {"better": "lower"}}.'),
        ('"./a --seed 3" ran with --log_samples', '"./a --seed 3" ran with --log_samples'),
        ("with --benchmark-json FILE", "with --benchmark-json FILE"),
    ],
)
def test_flags_become_keywords(shell, python):
    assert as_keywords(shell, KINDS) == python


def test_python_gets_keywords_and_the_shell_gets_flags(write):
    frame = two([1, 2, 3], [2, 3, 4])
    with pytest.raises(bp.InputError, match=r'Pass better="higher" or better="lower"\.'):
        bp.gate(frame, margin=1)
    assert "--better higher" in command(f"gate {write(frame.to_csv())} --margin 1").err
    assert "--better" not in bp.compare(frame, engine="analytic")._repr_html_()
