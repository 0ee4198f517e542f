"""A document as HTML. It takes its colours from the page, so it suits light and dark themes."""

import base64
import html
from collections.abc import Mapping, Sequence

from benchpost.basics.wording import visible
from benchpost.render.document import (
    Block,
    Document,
    Facts,
    Folded,
    Grid,
    Heading,
    Notes,
    Paragraph,
    Title,
)

_STYLE = """<style>
.benchpost { max-width: 56em; line-height: 1.45; overflow-wrap: anywhere }
.benchpost.benchpost p { margin: .7em 0; text-align: left }
.benchpost.benchpost table { border-collapse: collapse; margin: .7em 0; font-size: 1em;
  table-layout: auto; color: inherit; font-variant-numeric: tabular-nums }
.benchpost.benchpost table tbody tr, .benchpost.benchpost table tbody tr:hover { background: none }
.benchpost.benchpost :is(td, th) { padding: .2em 1.2em .2em 0; text-align: left;
  vertical-align: top }
.benchpost.benchpost th { overflow-wrap: normal; white-space: nowrap }
.benchpost.benchpost thead th { border-bottom: 1px solid #8888 }
.benchpost.benchpost .right { text-align: right }
.benchpost .quiet, .benchpost ol { opacity: .8 }
.benchpost :is(.good, .bad, .unsure) { padding: .5em .8em; border-left: 4px solid;
  background: #8881 }
.benchpost .good { border-color: #009E73 }
.benchpost .bad { border-color: #D55E00 }
.benchpost .unsure { border-color: #E69F00 }
.benchpost img { max-width: 100%; margin: .7em 0 }
</style>"""
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
</head>
<body style="font-family: system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em">
{body}
</body>
</html>"""


def to_html(document: Document, images: Mapping[str, bytes] | None = None) -> str:
    """Return a fragment, followed by PNG `images` under their descriptions."""
    parts = [*map(_render, document)] + [
        f'<img alt="{html.escape(visible(name))}" '
        f'src="data:image/png;base64,{base64.b64encode(png).decode()}">'
        for name, png in (images or {}).items()
    ]
    # The last two classes keep Jupyter's MathJax away from names with dollar signs.
    return "\n".join(
        ['<div class="benchpost tex2jax_ignore mathjax_ignore">', _STYLE, *parts, "</div>"]
    )


def to_page(document: Document, images: Mapping[str, bytes]) -> str:
    """Return a whole page that needs no other file."""
    title = next(block.text for block in document if isinstance(block, Title))
    return _PAGE.format(title=html.escape(visible(title)), body=to_html(document, images))


def _text(text: str) -> str:
    return html.escape(visible(text)).replace("$", "<span>$</span>")


def _row(tag: str, cells: Sequence[str], align: str) -> str:
    classes = [' class="right"' * (side == ">") for side in align]
    tags = (
        f"<{tag}{kind}>{_text(cell)}</{tag}>" for cell, kind in zip(cells, classes, strict=True)
    )
    return f"<tr>{''.join(tags)}</tr>"


def _render(block: Block) -> str:
    match block:
        case Title(text, detail):
            rest = _text(detail and f" · {detail}")
            return f'<p><b>{_text(text)}</b><span class="quiet">{rest}</span></p>'
        case Heading(text):
            return f"<p><b>{_text(text)}</b></p>"
        case Paragraph(text, lead, tone):
            return f'<p class="{tone}">{lead and f"<b>{_text(lead)}</b> "}{_text(text)}</p>'
        case Grid(header, rows, align):
            body = "\n".join(_row("td", row, align) for row in rows)
            head = _row("th", header, align)
            return f"<table><thead>{head}</thead><tbody>\n{body}\n</tbody></table>"
        case Facts(facts):
            body = "\n".join(
                f"<tr><th>{_text(key)}</th><td>{_text(text)}</td></tr>" for key, text in facts
            )
            return f"<table><tbody>\n{body}\n</tbody></table>"
        case Folded(summary, blocks):
            body = "\n".join(map(_render, blocks))
            return f"<details><summary>{_text(summary)}</summary>\n{body}\n</details>"
        case Notes(texts):
            items, shown = [f"<li>{_text(text)}</li>" for text in texts], block.shown
            lines = ["<ol>", *items[:shown], "</ol>"]
            if block.folded:
                lines += [f"<details><summary>{block.fold}</summary>", f'<ol start="{shown + 1}">']
                lines += [*items[shown:], "</ol></details>"]
            return "\n".join(lines)
