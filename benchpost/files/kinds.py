"""The kinds of file that benchpost writes, each known by its content in any release."""

import csv
import itertools
import json
import re
import tomllib
from itertools import pairwise, takewhile
from pathlib import Path

from benchpost.basics.errors import check_choice
from benchpost.files.storage import Kind

_HEAD = 1 << 20
# What follows the names in a report's title: "seconds, lower is better · 24 workloads".
_DETAIL = r"(?:.*?, \w+ is better · \S|[\d,]+ metrics?(?:$| · ))"
_ROWS = r"[\d,]+ rows?(?:, [\d,]+ left out)?$"
_COMMENT = re.compile(r"### This (?:blocks|does not block) the merge\b")
_REFUSAL = "This blocks the merge\n\nNo verdict."
_JSON = re.compile(r'\s*\{\s*"schema":\s*\d+,\s*"report":\s*"')
_PAGE = re.compile(r'<!DOCTYPE html>\n(?:<.*\n){1,9}<body.*\n<div class="benchpost ')
_RUN_COLUMNS = {"hardware", "workload", "item", "score", "se", "metric", "unit"}
_HISTORY_COLUMNS = {"format", "build", "commit", "date", "method", "metric", "score"}


def _head(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_HEAD)


def _is_detail(detail: str, head: str) -> bool:
    return bool(re.match(_DETAIL, detail) or (re.match(_ROWS, detail) and "compared as" in head))


def _is_text_report(path: Path) -> bool:
    from rich.cells import cell_len

    if (head := _head(path)).startswith(_REFUSAL):
        return True
    title = [*takewhile(str.strip, head.split("\n", 50)[:50])]
    # Only a full line wraps. A short one above the title belongs to someone's log.
    if any(cell_len(f"{line} {after.split()[0]}") < 90 for line, after in pairwise(title)):
        return False
    parts = " ".join(title).split(" · ", 20)
    return any(_is_detail(" · ".join(parts[at:]), head) for at in range(1, len(parts)))


def _is_markdown_report(path: Path) -> bool:
    title = re.match(r"### .*\n\n(.*)", head := _head(path))
    return title is not None and bool(_COMMENT.match(head) or _is_detail(title[1], head))


def _is_json_report(path: Path) -> bool:
    # Several reports in one file are someone's log, and do not parse.
    return bool(_JSON.match(_head(path)) and json.loads(path.read_bytes()))


def _is_latex_report(path: Path) -> bool:
    head = _head(path)
    return head.startswith(r"% Needs \usepackage{booktabs}.") and r"\begin{document}" not in head


def _is_page(path: Path) -> bool:
    return bool(_PAGE.match(_head(path)))


def _is_fit(path: Path) -> bool:
    import h5py

    with path.open("rb") as file, h5py.File(file) as root:
        return "format" in root["benchpost"].attrs


def _is_model(path: Path) -> bool:
    # A gate's file has a format too, but no algorithm.
    document = tomllib.loads(_head(path))
    return "format" in document and isinstance(document.get("algorithm"), dict)


def _is_runs(path: Path) -> bool:
    rows = csv.reader(_head(path).splitlines(keepends=True))
    header, first = next(rows), next(rows)
    # The commands' own columns follow the metric.
    own = {*itertools.takewhile("metric".__ne__, header[2:])}
    scored = header[2:] == ["seconds"] or ("metric" in header and {"score"} <= own <= _RUN_COLUMNS)
    return header[:2] == ["method", "process"] and scored and first[1] == "1"


def _is_history(path: Path) -> bool:
    return set(next(csv.reader(_head(path).strip().splitlines()))) >= _HISTORY_COLUMNS


REPORTS = {
    ".txt": Kind("a text report that benchpost wrote", _is_text_report),
    ".json": Kind("a JSON report that benchpost wrote", _is_json_report),
    ".md": Kind("a Markdown report that benchpost wrote", _is_markdown_report),
    ".tex": Kind("a LaTeX report that benchpost wrote", _is_latex_report),
    ".html": Kind("an HTML report that benchpost wrote", _is_page),
}
FIT = Kind("a fit that benchpost saved", _is_fit)
MODEL = Kind("a model file that benchpost wrote", _is_model)
RUNS = Kind("a table of runs that measure saved", _is_runs)
HISTORY = Kind("a history that --record wrote", _is_history, grows=True)


def report_kind(path: Path) -> Kind:
    """Return the kind of report that a name's ending asks for."""
    suffix = path.suffix.lower()
    check_choice("ending for a report", suffix, list(REPORTS), str(path))
    return REPORTS[suffix]
