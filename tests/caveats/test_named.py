"""No code enters the table of caveats without a test."""

import ast
from fnmatch import fnmatchcase

from benchpost.caveats import TABLE
from tests.support import ROOT


def unnamed(table, texts):
    """Return the codes that no text is. A code with an entry of its own fits no pattern."""
    others = texts - set(table)
    return [
        code
        for code in table
        if not (any(fnmatchcase(one, code) for one in others) if "*" in code else code in texts)
    ]


def test_every_code_is_named_in_a_test():
    texts = {
        node.value
        for path in (ROOT / "tests").rglob("test_*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    assert unnamed(TABLE, {text for text in texts if " " not in text}) == []


def test_a_flag_or_a_longer_code_does_not_name_a_code():
    table = ["a-b", "c-*", "c-d"]
    assert unnamed(table, {"--a-b", "a-b-c", "c-d"}) == ["a-b", "c-*"]
    assert unnamed(table, {"a-b", "c-d", "c-e"}) == []
