import re

import pytest

from tests.docs import reference
from tests.docs.examples import FENCE, PAGES, run_page
from tests.docs.figures import differences
from tests.support import ROOT

SLOW = {"own-model.md"}


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page.name in SLOW)) for page in PAGES],
    ids=lambda page: page.name,
)
def test_examples_print_what_the_page_shows(page, tmp_path):
    for output in run_page(page, tmp_path):
        sampled = "R-hat" in output.printed
        assert differences(output.shown, output.excerpt, sampled) == [], output.source


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = FENCE.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_page_is_listed_in_the_readme():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_readmes_make_commands_are_run_by_ci():
    commands = re.findall(r"^make [\w-]+", PAGES[0].read_text(encoding="utf-8"), re.MULTILINE)
    assert {"make demo", "make test", "make test-slow"} <= set(commands)
    assert set(commands) <= set((ROOT / ".ci" / "run").read_text().splitlines())


def test_the_api_reference_is_what_the_docstrings_say():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run make docs"


def test_the_list_of_caveats_is_their_table():
    assert reference.CAVEATS.read_text(encoding="utf-8") == reference.caveats_page(), (
        "run make docs"
    )
