import html
import re

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from benchpost.render.document import Facts, Grid, Paragraph
from benchpost.render.markdown import to_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
names = st.text("ab1 .-+=#*_`~|<>[]()!&;$\\@:/", min_size=1).map(str.strip).filter(bool)


@given(names)
@example("<b>a_b&c</b> $x$ [red](u) =1+1 | ~~s~~")
@example("123. x")
@example("---")
def test_a_name_renders_as_itself(name):
    blocks = [Paragraph(name), Grid(["h"], [[name]], "<"), Facts([("f", name)])]
    page = PARSER.render(to_markdown(blocks)).replace("<!-- -->", "")
    tags = set(re.findall(r"<(\w+)", page))
    assert tags == {"p", "table", "thead", "tbody", "tr", "th", "td", "ul", "li", "strong"}
    assert html.unescape(re.sub("<[^>]*>", "", page)).count(name) >= 3


def test_a_name_mentions_nobody():
    text = to_markdown([Paragraph("@team fixed #12 at https://example.org")])
    assert not re.search(r"@team|#12|://", text)
