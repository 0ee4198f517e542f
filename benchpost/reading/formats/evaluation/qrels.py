"""TREC relevance judgements, and the lines of TREC's text formats."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.reading.formats.evaluation.common import Row
from benchpost.reading.formats.files import File

Qrels = dict[str, dict[str, int]]
"""Each query's judged documents, with their grades."""

# trec_eval allocates an array as long as the highest grade.
_GRADE = re.compile(r"-?[0-9]{1,4}")
_BEIR_HEADER = ["query-id", "corpus-id", "score"]


def split_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each line's number and fields, without blank lines and comments."""
    for at, line in enumerate(io.StringIO(text, newline=None), start=1):
        if (fields := line.split()) and not fields[0].startswith("#"):
            yield at, fields


def first_lines(file: File, count: int) -> list[list[str]]:
    return [fields for _, fields in islice(split_lines(file.start[:20_000]), count)]


def is_qrels(file: File) -> bool:
    lines = first_lines(file, 5)
    return lines[:1] == [_BEIR_HEADER] or (
        bool(lines)
        and all(len(f) == 4 and f[1] in ("0", "Q0") and _GRADE.fullmatch(f[3]) for f in lines)
    )


def load_qrels(path: Path) -> Qrels:
    try:
        text = File.of(path).text
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check --qrels.") from None
    qrels: Qrels = {}
    width = 4
    for at, fields in split_lines(text):
        if fields == _BEIR_HEADER:
            width = 3
            continue
        if len(fields) != width or not _GRADE.fullmatch(fields[-1]) or "\0" in "".join(fields):
            raise InputError(
                f"{path}, line {at}: {quote(' '.join(fields))} is not a judgement.\n--qrels takes "
                "lines of QUERY 0 DOCUMENT GRADE, where the grade is a small whole number."
            )
        query, document, grade = fields[0], fields[-2], int(fields[-1])
        if qrels.setdefault(query, {}).setdefault(document, grade) != grade:
            raise InputError(
                f"{path}, line {at}: {document} already has another grade for query {query}.\n"
                "Keep one of them."
            )
    if not qrels:
        raise InputError(f"{path} holds no judgements. Check --qrels.")
    return qrels


def pool_columns(judged: dict[str, int], least: int = 1) -> Row:
    """Return how many of a query's documents are `relevant`, and how many `grades` they span."""
    grades = [grade for grade in judged.values() if grade >= least]
    return {"relevant": len(grades), "grades": len(set(grades))}
