"""Rows of cells, as typed or exported, to a table: the part that CSV, Excel and Markdown share."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice

import numpy as np
import pandas as pd

from benchpost.basics.errors import InputError, unknown
from benchpost.basics.wording import count_of, listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.table import MAX_ROWS, Request, Table
from benchpost.reading.formats.tables.header import Header, IsLabel, filled, find_header, is_comment
from benchpost.reading.formats.tables.marks import Cell, Row, is_numeric, text_of

SAMPLE_ROWS = 2000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
_BATCH = 20_000


def read_grid(rows: Iterable[Row], source: str, position: str, request: Request) -> Table:
    place = f"{source}, {position}"
    rest = (row for row in rows if filled(row[1]))
    sample = list(islice(rest, SAMPLE_ROWS))
    check_size(source, 0, max((len(cells) for _, cells in sample), default=0))
    header = find_header(sample[:200], request.is_label, place)
    left_out = list(header.skipped)
    body = _body(chain(sample[header.body :], rest), header, sample, place, left_out)
    numbers: list[int] = []
    batches = []
    while batch := list(islice(body, _BATCH)):
        numbers += [number for number, _ in batch]
        check_size(source, len(numbers), len(header.names))
        # Equal cells share one object, or a long file would not fit in memory.
        codes, distinct = pd.factorize(np.array([cells for _, cells in batch], object).ravel())
        own = any(type(cell) is not str for cell in distinct)
        cells = np.array([cells for _, cells in batch], object) if own else distinct[codes]
        batches.append(cells.reshape(len(batch), -1))
    grid = np.concatenate(batches) if batches else np.empty((0, len(header.names)), object)
    columns = {
        name: _column(grid[:, at], request.is_label(name), numbers)
        for at, name in enumerate(header.names)
    }
    frame = without_padding(pd.DataFrame(columns), request.is_label)
    return Table(frame, source, position, caveats=left_out_caveats(place, left_out))


def check_size(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{source}: more than {MAX_ROWS:,} rows. Average the replicates of each cell first, "
            "and give the standard error in an `se` column."
        )
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source}: more than {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells.\nKeep only the "
            "columns that you need, with one row for each measurement."
        )


def left_out_caveats(place: str, numbers: list[int]) -> tuple[Caveat, ...]:
    message = (
        f"Left out {count_of(len(numbers), 'row')} taken for a heading, note or comment ({place} "
        f"{listing(numbers)}). If that is data, put it under the header with every column filled."
    )
    return (Caveat("notes-left-out", message),) if numbers else ()


def _body(
    rows: Iterator[Row], header: Header, sample: list[Row], place: str, left_out: list[int]
) -> Iterator[Row]:
    """Yield the rows of data at the header's width, without comments, notes or the header again."""
    width = len(header.names)
    # Concatenated files repeat their titles too.
    again = {_folded(cells) for _, cells in sample[: header.body]}
    starts = {cells[0] for cells in again}
    shuffled = {frozenset(_folded(cells)) for _, cells in header.rows}
    starts |= {name for names in shuffled for name in names}
    full = [cells for _, cells in sample[header.body :] if filled(cells) >= width]
    hashes_are_labels = bool(full) and all(map(is_comment, full))
    lasts = [cells[-1] for _, cells in sample[header.body :] if len(cells) == width]
    lasts += ["" for _, cells in sample[header.body :] if 1 < len(cells) < width]
    notes: list[Row] = []
    last = header.rows[-1][0] if header.rows else 0
    for number, cells in rows:
        if str(cells[0]).lower() in starts:
            if _folded(cells) in again:
                last = number
                continue
            anew = number > last + 1 and text_of(cells[0]) == header.names[0]
            if anew or frozenset(_folded(cells)) in shuffled:
                raise InputError(
                    f"{place} {number}: the header appears again, with other columns or in another "
                    "order.\nGive each part as a file of its own."
                )
        if is_comment(cells) and not (hashes_are_labels and len(cells) == width):
            left_out += [number] * (width > 1 and any(map(is_numeric, cells[1:])))
            continue
        if len(cells) > width and (filled(cells[width:]) or _is_shifted(cells[width - 1], lasts)):
            raise InputError(
                f"{place} {number}: {len(cells)} fields, but the header has {width}.\n"
                "Name every column, and put quotes around values that contain the separator."
            )
        row = number, cells if len(cells) == width else (cells + [""] * width)[:width]
        if (notes or number > last + 1) and width > 1 and _is_note(cells):
            notes.append(row)
        else:
            yield from notes
            yield row
            notes = []
        last = number
    left_out += [number for number, _ in notes]


def _is_shifted(last: Cell, lasts: list[Cell]) -> bool:
    """Tell a row that a stray separator pushed along from one that only ends in a separator.

    `lasts` are the last column's cells in the rows that have no field too many.
    """
    return last != "" and any(one == "" or is_numeric(one) != is_numeric(last) for one in lasts)


def _is_note(cells: list[Cell]) -> bool:
    return filled(cells) == 1 and any(isinstance(cell, str) and " " in cell for cell in cells)


def _folded(cells: list[Cell]) -> tuple[str, ...]:
    return tuple(text_of(cell).lower() for cell in cells if cell != "")


def _column(cells: np.ndarray, label: bool, numbers: list[int]) -> pd.Series:
    typed = pd.api.types.infer_dtype(cells) not in ("string", "empty")
    cells = np.array([text_of(cell) for cell in cells], object) if typed and label else cells.copy()
    cells[cells == ""] = None
    if typed and not label:
        return pd.Series(cells, numbers, object).infer_objects()
    codes, distinct = pd.factorize(cells)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object)), numbers)


def without_padding(frame: pd.DataFrame, is_label: IsLabel) -> pd.DataFrame:
    """Drop the columns that have no name and no values, and a data frame's saved row numbers."""
    unnamed = [name for at, name in enumerate(frame, start=1) if name == f"column {at}"]
    unnamed += [name for name in frame if name.startswith("Unnamed: ")]
    if not unnamed:
        return frame
    spare = [name for name in unnamed if frame[name].isna().all()]
    if (first := frame.columns[0]) in unnamed and first not in spare:
        numbers = pd.to_numeric(frame[first].astype(object), errors="coerce").to_numpy(float)
        counted = numbers[0] in (0, 1) and bool((numbers == numbers[0] + range(len(frame))).all())
        whole = bool(np.isfinite(numbers).all() and (numbers % 1 == 0).all())
        spare += [first] * (counted or (whole and sum(map(is_label, frame)) > 1))
    return frame.drop(columns=spare)


def choose_grid(grids: Mapping[str, list[Row]], kind: str, source: str, request: Request) -> str:
    """Return the name of the sheet or table to read: the one chosen, or the one with results."""
    names = list(grids)
    if (wanted := request.options.get("sheet")) is not None:
        numbered = {str(number): name for number, name in enumerate(names, start=1)}
        known = numbered | {name.lower(): name for name in names} | {name: name for name in names}
        if (found := known.get(str(wanted)) or known.get(str(wanted).lower())) is None:
            raise unknown(kind, wanted, names, source)
        return found
    with_numbers = [
        name
        for name, rows in grids.items()
        if any(filled(cells) > 1 and any(map(is_numeric, cells)) for _, cells in rows[1:200])
    ]
    if with_numbers[1:]:
        raise InputError(
            f"{source} has several {kind}s with numbers: {listing(map(quote, with_numbers), 20)}."
            "\nChoose one with --sheet."
        )
    return (with_numbers or [name for name in names if grids[name]] or names)[0]
