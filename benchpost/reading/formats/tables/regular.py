"""The fast way through a large CSV file, for as long as each line is one plain row of data."""

import io
import re
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from benchpost.reading.formats.files import File, check_memory
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.tables.grid import (
    SAMPLE_ROWS,
    check_size,
    left_out_caveats,
    without_padding,
)
from benchpost.reading.formats.tables.header import Header
from benchpost.reading.formats.tables.marks import Row

_BLOCK_BYTES = 1 << 22
_PARSER_BYTES = 1 << 29
_LABEL_BYTES = 256
# Arrow's own allocator would keep what it frees, where NumPy cannot use it.
_POOL = pa.system_memory_pool()
# Longer whole numbers are identifiers, which a float would round together.
_PLAIN = r"[-+]?(\d{1,15}|\d*[%s]\d+)([eE][-+]?\d+)?"
_NEEDS_CARE = r'[\r\n\x1b]|^ +"'
_NOT_DATA = r"^\s*(#|//|```|~~~|\x{feff}|$)"


def read_regular(
    file: File, separator: str, mark: str, header: Header, sample: list[Row], request: Request
) -> Table | None:
    """Return None for a file with comments, ragged rows or the like, to be read row by row."""
    names, first_line = header.names, sample[0][0]
    measured = [
        name
        for at, name in enumerate(names)
        if not request.is_label(name) and _is_measured(sample, at, mark)
    ]
    # If some value is not a number, the text is kept so that it can be judged or quoted.
    for floats in [measured, *[[]] * bool(measured)]:
        try:
            with _open_at(file, first_line) as stream:
                check_size(file.name, lines := _count_lines(stream), len(names))
                # The table is copied once, and a long one keeps all the parser's threads busy.
                size = 2 * lines * _row_bytes(sample, names, floats)
                check_memory(size + min(4 * size, _PARSER_BYTES))
                table = _parse(stream, file.name, names, floats, separator, mark)
        except MemoryError:
            raise  # Arrow's is also an ArrowException
        except pa.ArrowException:
            continue
        if _is_irregular(table, header):
            return None
        may_be_blank = all(column.null_count for column in table.columns)
        # pandas crashes if its table of distinct labels does not fit.
        check_memory(_LABEL_BYTES * sum(map(len, _distinct_texts(table))))
        frame = table.to_pandas(_POOL, split_blocks=True, self_destruct=True)
        frame.index = pd.RangeIndex(first_line, first_line + len(frame))
        if may_be_blank:
            frame = frame.dropna(how="all")
        frame = without_padding(frame, request.is_label)
        caveats = left_out_caveats(f"{file.name}, line", header.skipped)
        return Table(frame, file.name, caveats=caveats)
    return None


def _is_measured(sample: list[Row], at: int, mark: str) -> bool:
    """Tell whether a column has many distinct numbers, which are slow to hold as text."""
    values = {str(cells[at]) for _, cells in sample if at < len(cells)} - {""}
    plain = re.compile(_PLAIN % mark)
    if len(values) <= SAMPLE_ROWS // 4 or not all(map(plain.fullmatch, values)):
        return False
    return mark == "." or any(re.search(r"^0,|\d{4},|,(?!\d{3}$)", value) for value in values)


def _row_bytes(sample: list[Row], names: list[str], floats: list[str]) -> float:
    """Estimate a parsed row's size: its numbers, its codes, and its share of long distinct text."""
    texts = {cell for _, cells in sample for cell in map(str, cells) if len(cell) > 24}
    return 4 * (len(names) + len(floats)) + sum(map(len, texts)) / len(sample)


def _open_at(file: File, line: int) -> Any:
    """Open the file as UTF-8, at the start of a line."""
    offset = len("".join(islice(io.StringIO(file.start, newline=""), line - 1)).encode())
    # Bytes that already spell the text in UTF-8 are streamed as they are.
    if (begin := file.head.find(file.start.encode())) < 0:
        stream = pa.BufferReader(file.text.encode())
    else:
        stream, offset = file.arrow(), begin + offset
    stream.seek(offset)
    return stream


def _parse(
    stream: Any, source: str, names: list[str], floats: list[str], separator: str, mark: str
) -> Any:
    text = pa.dictionary(pa.int32(), pa.string())
    # A worker thread that frees a Python buffer can abort an interpreter that is exiting.
    threads = isinstance(stream, pa.OSFile)
    table = csv.read_csv(
        stream,
        csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=threads),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, text) | dict.fromkeys(floats, pa.float64()),
            null_values=[""],
            strings_can_be_null=True,
            decimal_point=mark,
        ),
        memory_pool=_POOL,
    )
    check_size(source, len(table), len(names))
    return table.unify_dictionaries(_POOL)


def _count_lines(stream: Any) -> int:
    """Count ahead, so that too long a file is refused before it takes memory."""
    start, block, lines = stream.tell(), np.empty(_BLOCK_BYTES, np.uint8), 0
    while size := stream.readinto(block):
        part = block[:size]
        lines += int(np.count_nonzero(part == ord("\n")) or np.count_nonzero(part == ord("\r")))
    stream.seek(start)
    return lines


def _distinct_texts(table: Any) -> list[Any]:
    return [
        column.chunk(0).dictionary if pa.types.is_dictionary(column.type) else pa.array([], "utf8")
        for column in table.columns
    ]


def _is_irregular(table: Any, header: Header) -> bool:
    texts = _distinct_texts(table)
    patterns = [f"{_NEEDS_CARE}|{_NOT_DATA}", *[_NEEDS_CARE] * len(texts)]
    if any(
        compute.match_substring_regex(values, pattern).true_count
        for values, pattern in zip(texts, patterns, strict=False)
    ):
        return True
    # A repeated header puts names in all columns at once.
    names = pa.array([str(cell).lower() for _, cells in header.rows for cell in cells], "utf8")
    return all(
        compute.is_in(compute.utf8_lower(compute.utf8_trim_whitespace(values)), names).true_count
        for at, values in enumerate(texts)
        if header.names[at] != f"column {at + 1}"
    )
