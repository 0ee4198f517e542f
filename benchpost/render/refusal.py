"""A gate that gave no verdict, as a report of why."""

import json

from benchpost.render.document import Document, Paragraph, Title
from benchpost.render.html import to_page
from benchpost.render.latex import to_latex
from benchpost.render.markdown import to_markdown
from benchpost.render.report import SCHEMA
from benchpost.render.text import to_text

# Markdown's escapes take up to nine bytes for a character, and a comment may have 65,536.
_MOST = 5000


def refusal_report(error: str, suffix: str) -> str:
    """Return the report in the format of a file with this `suffix`."""
    if suffix == ".json":
        data = {"schema": SCHEMA, "report": "refusal", "passed": False, "verdict": None}
        return json.dumps(data | {"error": error}, indent=2)
    document = _document(error)
    if suffix == ".html":
        return to_page(document, {})
    return {".txt": to_text, ".md": to_markdown, ".tex": to_latex}[suffix](document)


def _document(error: str) -> Document:
    if len(error) > _MOST:
        # The cause comes first, and the way out last.
        error = f"{error[: _MOST // 2]}…{error[-_MOST // 2 :]}"
    cause, *rest = map(str.strip, error.strip().split("\n"))
    return [
        Title("This blocks the merge"),
        Paragraph(cause, "No verdict.", "bad"),
        *map(Paragraph, filter(None, rest)),
    ]
