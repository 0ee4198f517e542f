import shutil
import subprocess
from html.parser import HTMLParser

import pytest

import benchpost as bp
from tests.support import AWKWARD, awkward, prose, run

PAIR = {"baseline": "<b>$x$"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.links = "", []
        self.feed(html)

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attrs):
        self.links += [value for key, value in attrs if key in ("src", "href")]


def test_everything_that_jupyter_shows_keeps_names_as_text():
    scores, model = bp.read(awkward()), bp.Model(bp.Group("<b>$x$"))
    fit = bp.compare(scores, engine="analytic", **PAIR)
    for shown in (
        scores,
        model,
        bp.Model().design(scores, **PAIR),
        fit,
        bp.gate(scores, margin="5%", **PAIR),
    ):
        assert "<b>$x$" in Page(shown._repr_html_()).text
        assert "$x$" not in shown._repr_html_()


def test_a_page_holds_its_own_plots(tmp_path):
    path = tmp_path / "report.html"
    assert (
        run("compare", "--example", "sorting", "--engine", "analytic", "--output", path).code == 0
    )
    page = Page(path.read_text(encoding="utf-8"))
    assert [link[:22] for link in page.links] == ["data:image/png;base64,"] * 5
    assert "Design rank" in page.text


def test_the_methods_paragraph_has_the_four_disclosures():
    text = prose(bp.compare(awkward(), engine="analytic", **PAIR).report().to_latex())
    for part in ("(1) The latent terms", "rank 1 of 1", "contracts by", r"95\% equal-tailed"):
        assert part in text
    assert r"a\_b\&c to \textless{}b\textgreater{}\$x\$" in text


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX"
)
def test_latex_compiles_and_prints_the_names(tmp_path):
    bp.compare(awkward(), engine="analytic", **PAIR).report().save(tmp_path / "a.tex")
    bp.gate(awkward(), margin="5%", where="hardware=[red]", **PAIR).save(tmp_path / "b.tex")
    paper = r"\documentclass{article}\usepackage{booktabs}"
    paper += r"\begin{document}\input{a}\input{b}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True, capture_output=True
    )
    printed = subprocess.check_output(["pdftotext", tmp_path / "paper.pdf", "-"], text=True)
    # The default font draws an underscore as a rule, and a tilde and caret as accents.
    assert [name for name in AWKWARD if name not in printed and not set(name) & set("_~")] == []
