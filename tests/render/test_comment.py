"""A gate's comment on a pull request. All timings here are constructed."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import benchpost as bp
from benchpost.questions.gate.decision import VERDICTS
from benchpost.render.document import Folded, Paragraph
from benchpost.render.html import to_html
from benchpost.render.latex import to_latex
from benchpost.render.markdown import to_markdown
from benchpost.render.text import to_text
from benchpost.render.verdicts import WORDING
from tests.support import awkward, prose, run, two

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def times(ratios, spread=0.01):
    """Return three runs of each workload, on which `new` takes `ratio` times as long."""
    rows = [
        (method, name, 100 * factor * (1 + step * spread))
        for name, ratio in ratios.items()
        for method, factor in (("old", 1), ("new", ratio))
        for step in (0, 1, -1)
    ]
    return pd.DataFrame(rows, columns=["method", "workload", "ms"])


def unfolded(report):
    return report.to_markdown().split("<details>")[0]


@pytest.mark.parametrize(
    ("ratio", "options", "first"),
    [
        (1.0, {}, "This does not block the merge"),
        (1.2, {}, "This blocks the merge"),
        (1.04, {}, "This blocks the merge"),
        (1.04, {"inconclusive": "pass"}, "This does not block the merge, because inconclusive"),
    ],
)
def test_a_report_first_says_whether_it_blocks(ratio, options, first):
    report = bp.gate(times({"a": ratio, "b": 1}), margin="5%", **options)
    assert report.to_markdown().startswith(f"### {first}")
    assert first in prose(str(report).split("\n\n")[1])


def test_only_the_workloads_that_matter_are_unfolded():
    calm = {f"calm{n}": 1 + n / 1e4 for n in range(30)}
    report = bp.gate(times({"slow": 1.3, "unsure": 1.05} | calm), margin="5%")
    assert "| slow | 1.300× slower |" in unfolded(report)
    assert not re.search("calm|unsure|MDE", unfolded(report))
    assert all(f"| {name} |" in report.to_markdown() for name in calm)


def test_a_caveat_that_could_overturn_the_verdict_is_unfolded():
    report = bp.gate(times({"a": 1.0, "b": 1.001}).iloc[::3], margin="5%")
    assert "noise is unmeasured" in unfolded(report)
    assert "minimum detectable" not in unfolded(report)
    assert "minimum detectable" in report.to_markdown()


@pytest.mark.parametrize("name", ["w{}", "@a*" * 400 + "{}", "語" * 90 + "{}"], ids=len)
def test_thousands_of_workloads_fit_in_a_comment(name):
    ratios = np.random.default_rng(0).uniform(1.2, 2, 2000)
    report = bp.gate(times({name.format(n): r for n, r in enumerate(ratios)}), margin="5%")
    text = report.to_markdown()
    assert len(text.encode()) < 65_536
    assert text.count("<details>") == text.count("</details>") > 0
    assert "Not shown" in text
    assert len(unfolded(report).splitlines()) < 20


def test_names_stay_text_in_a_comment():
    report = bp.gate(awkward(), margin="1%", baseline="<b>$x$")
    page = PARSER.render(report.to_markdown())
    assert not {"b", "a", "em", "code"} & set(re.findall(r"<(\w+)", page))
    assert "a_b&c vs <b>$x$" in html.unescape(re.sub("<[^>]*>", "", page))


@pytest.mark.parametrize("write", [to_text, to_markdown, to_html, to_latex])
def test_every_format_lays_out_a_folded_block(write):
    text = write([Folded("outside", [Paragraph("inside"), Folded("deeper", [Paragraph("core")])])])
    assert re.search("outside.*inside.*deeper.*core", text, re.DOTALL)


def test_every_verdict_has_its_wording():
    assert set(WORDING) == set(VERDICTS)


def test_an_unrealistic_sample_is_never_advised():
    table = times({"a": 1.045}, spread=0.1)
    report = bp.gate(table, margin="5%")
    assert report["needed"]["n"] > 1000
    assert not report["needed"]["realistic"]
    for text in (prose(report), report.to_markdown()):
        assert "beyond this benchmark" in text
        assert f"{report['needed']['n']:,}" not in text
    offered = re.search(r"could resolve a margin of (\S+%)", prose(report))[1]
    assert bp.gate(table, margin=offered)["verdict"] == "pass"


def test_one_workload_out_of_reach_puts_a_pass_out_of_reach():
    assert "beyond this benchmark" in prose(bp.gate(times({"a": 1.0499, "b": 1.035}), margin="5%"))


def test_hundreds_of_items_are_realistic():
    report = bp.gate(example="retrieval", margin=0.05)
    assert 200 < report["needed"]["n"] < 400
    assert f"a fresh sample of about {report['needed']['n']} items" in prose(report)
    assert "--sequential from the first look" in unfolded(report)


@pytest.mark.parametrize(("flags", "lines"), [(["--json"], 1), (["--markdown"], 1), ([], 0)])
def test_the_verdict_reaches_the_log_when_the_report_does_not(write, flags, lines):
    path = write(two([100, 101, 99], [120, 121, 119], score="seconds").to_csv(index=False))
    result = run("gate", path, "--margin", "5%", *flags)
    assert len(result.err.splitlines()) == lines
    assert result.err.count("benchpost: regression. This blocks the merge.") == lines
    assert "benchpost:" not in result.out
