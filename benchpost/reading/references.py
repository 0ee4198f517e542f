"""Read the table of each workload's low and high score, such as a random and a human player's."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.reading.formats.registry import read_file
from benchpost.reading.formats.table import Held, Request, Table
from benchpost.reading.formats.tables import read_object
from benchpost.reading.words.columns import is_label_name, map_columns
from benchpost.reading.words.values import join_labels, to_labels, to_numbers


def read_references(
    source: Any, workloads: Sequence[str], named_by: Sequence[str], held: Held
) -> tuple[Floats, Floats]:
    """Return each workload's `low` and `high`. The scores have them `named_by` these columns."""
    request = Request({}, lambda name: name in named_by or is_label_name(name), held)
    if not isinstance(source, str | os.PathLike):
        table = read_object(source, "the data frame for normalise", request)
    elif os.path.exists(source):
        table = read_file(Path(source), request)
    else:
        raise InputError(
            f"There is no file {quote(source)} to normalise by.\nGive --normalise range, baseline, "
            "or a table with the columns workload, low and high."
        )
    frame, ends = table.frame, {name.strip().lower(): name for name in table.frame}
    if not named_by or not set(named_by) <= set(frame):
        named_by = map_columns(frame, {}, table.source).get("workload", ())
    if not named_by or not {"low", "high"} <= ends.keys():
        raise InputError(
            f"{table.source} has the columns {listing(map(quote, frame), 20)}.\nTo normalise by "
            "it, give it the columns workload, low and high."
        )
    names = pd.Index(join_labels([to_labels(frame[name]) for name in named_by]), dtype=object)
    if lacking := [name for name in workloads if name not in names]:
        raise InputError(
            f"{table.source} has no row for {listing(map(quote, lacking))}.\nAdd a low and a high "
            "for each, spelt as in the scores, or leave those workloads out with --where."
        )
    used = names.isin(workloads)
    low, high = (to_numbers(frame[ends[end]]).values for end in ("low", "high"))
    for bad, fault, remedy in (
        (names.duplicated(), "has a second row", "Keep one"),
        (~np.isfinite(low + high), "has a low or a high that is not a number", "Give both"),
        (low == high, "has the same low and high", "Make them differ"),
    ):
        if (bad & used).any():
            row = int(np.argmax(bad & used))
            raise InputError(f"{_place(table, row)}: {quote(names[row])} {fault}.\n{remedy}.")
    rows = names[used].get_indexer(pd.Index(workloads))
    return low[used][rows], high[used][rows]


def _place(table: Table, row: int) -> str:
    return f"{table.source}, {table.position} {table.frame.index[row]}"
