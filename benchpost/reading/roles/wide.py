"""Bring a wide table to one row for each measurement."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.readings import Reading
from benchpost.reading.roles.layout import Layout
from benchpost.reading.words.columns import CELLS, HEADING_UNITS, HEADINGS, Columns
from benchpost.reading.words.headings import counts_trials, kind_of, label_and_unit, shared_metric
from benchpost.reading.words.metric import stated_direction, without_direction
from benchpost.reading.words.summaries import summary_word
from benchpost.reading.words.training import budget_kind, is_plain_budget, names_family, names_model
from benchpost.reading.words.values import sample_numbers, to_labels, to_numbers


def lengthen(
    frame: pd.DataFrame,
    layout: Layout,
    named: Sequence[str],
    source: str,
    caveats: list[Caveat],
) -> tuple[pd.DataFrame, Columns, str]:
    """Return the long table, its roles and the metric's name. Rows keep their place's number."""
    names, roles = layout.scores, dict(layout.roles)
    metric = shared_metric(names) + _arrow(names, source)
    caveats += _caveats(frame, layout, source)
    if layout.across == "workload":
        frame = _without_sections(frame, layout, named, source, caveats)
        _check_distinct(frame, layout, source)
    labels, units = _labels_and_units(names, named)
    rows, column = np.divmod(np.arange(len(frame) * len(names)), len(names))
    block = frame[names]
    alike = block.dtypes.nunique() == 1 or all(dtype.kind in "iuf" for dtype in block.dtypes)
    native = alike and all(isinstance(dtype, np.dtype) for dtype in block.dtypes)
    cells = (block if native else block.astype(object)).to_numpy().ravel()
    long = frame.drop(columns=names).iloc[rows]
    added = {
        HEADINGS: pd.Categorical.from_codes(column, pd.Index(labels, dtype=object)),
        CELLS: pd.Series(cells, long.index, cells.dtype),
    }
    roles |= {layout.across: (HEADINGS,), "score": (CELLS,)}
    if units:
        added[HEADING_UNITS], roles["unit"] = pd.Categorical(units)[column], (HEADING_UNITS,)
    if taken := added.keys() & set(long):
        raise InputError(f"{source}: rename the column {quote(taken.pop())}; benchpost needs it.")
    return long.assign(**added), roles, metric


def _arrow(names: list[str], source: str) -> str:
    ways = {stated_direction(name): name for name in names}
    if ways.keys() >= {"higher", "lower"}:
        raise InputError(
            f"{source}: higher is better in {quote(ways['higher'])}, but lower in "
            f"{quote(ways['lower'])}, so they are not one metric.\nChoose one column with --score, "
            "or remove the columns of the other kind."
        )
    return " ↑" if "higher" in ways else " ↓" if "lower" in ways else ""


def _labels_and_units(names: list[str], named: Sequence[str]) -> tuple[list[str], list[str]]:
    """Take units from the headings if all have one, and they still differ without it."""
    labels, units = map(list, zip(*map(label_and_unit, names), strict=True))
    if not all(units) or len(set(labels)) < len(names):
        labels, units = [without_direction(name) or name for name in names], []
    labels = [
        next((one for one in (name, without_direction(name), short) if one in named), label)
        for name, label, (short, _) in zip(names, labels, map(label_and_unit, names), strict=True)
    ]
    return (labels if len(set(labels)) == len(names) else names), units


def _without_sections(
    frame: pd.DataFrame, layout: Layout, named: Sequence[str], source: str, caveats: list[Caveat]
) -> pd.DataFrame:
    """A leaderboard's subheadings, such as "Open models", are not methods."""
    if not (found := layout.roles.get("method")):
        return frame
    methods = to_labels(frame[found[0]])
    if sizes := [name for name in methods.categories if name not in named and counts_trials(name)]:
        message = f"Left out the row {quote(sizes[0])} in {source}, as the test sets' sizes."
        caveats.append(Caveat("notes-left-out", message))
        frame, methods = frame[~methods.isin(sizes)], methods[~methods.isin(sizes)]
    measured = frame.drop(columns=found[0]).notna().any(axis=1).to_numpy()
    empty = ~methods.isin([*methods[measured].dropna(), *named]) & ~measured
    if not empty.any() or empty.all():
        return frame
    message = (
        f"Left out {listing(map(quote, methods[empty].unique()))} in {source}, with nothing else "
        "in the row, as a subheading. If it is a method, fill in its scores."
    )
    caveats.append(Caveat("notes-left-out", message))
    return frame[~empty]


def _check_distinct(frame: pd.DataFrame, layout: Layout, source: str) -> None:
    """Refuse to average a leaderboard's rows of one name, such as a model's sizes."""
    labels = list(dict.fromkeys(sum(layout.roles.values(), ())))
    if "method" not in layout.roles or not (again := frame.duplicated(labels)).any():
        return
    others = frame.columns.difference([*labels, *layout.scores])
    # Rows that a model's name or its budgets tell apart are training runs.
    runs = [name for name in others if budget_kind(name) is not None or names_model(name)]
    if not frame.duplicated([*labels, *runs]).any():
        return
    for name in others:
        if kind_of(name) == "aside" and frame.duplicated([*labels, name]).sum() < again.sum():
            raise InputError(
                f"{source}: several rows are "
                f"{quote(frame[layout.roles['method'][0]][again].iloc[0])}, "
                f"with different {name}.\nGive each its own name, or keep one with --where."
            )


def read_columns(frame: pd.DataFrame, layout: Layout, total: str | None, source: str) -> Reading:
    """Say which columns with figures were not taken for scores, and which might be."""
    used, value = (
        {*layout.scores, *sum(layout.roles.values(), ()), total},
        " + ".join(layout.scores),
    )
    aside = [name for name in frame if name not in used and _has_digits(frame[name])]
    if layout.across == "workload":
        aside = [n for n in aside if not (is_plain_budget(n) or names_model(n) or names_family(n))]
    if layout.listed or not aside:
        return Reading("score", value, "told" if layout.listed else "certain")
    claim = (
        f"Did not take {listing(map(quote, aside), 10)} in {source} for a {layout.across}: the "
        "name or the values suggest a size, a note or a derived figure."
        + " For each test set's size, pass --total."
        * any(map(counts_trials, aside))
    )
    scores = np.concatenate([sample_numbers(frame[name])[0] for name in layout.scores[:50]])
    alike = [
        name for name in aside if kind_of(name) != "spread" and _resembles(frame[name], scores)
    ]
    if not alike or layout.across == "replicate":
        return Reading("score", value, "guessed", claim, "columns-left-out")
    confirm = {"wide": f"{layout.across}s", "score": layout.scores}
    rival = confirm | {"score": layout.scores + alike}
    return Reading("score", value, "guessed", claim, "columns-left-out", confirm, (rival,))


def _resembles(column: pd.Series, scores: Floats) -> bool:
    """Tell whether a column's numbers are written like the scores, and are of their size."""
    values, text = sample_numbers(column)
    if (
        text
        or not len(values)
        or not len(scores)
        or to_numbers(column.iloc[:200]).units is not None
    ):
        return False
    low, high = np.abs(scores).min(), np.abs(scores).max()
    near = (low / 10 <= np.abs(values)) & (np.abs(values) <= 10 * high)
    return bool(near.all() and (values % 1).any() == (scores % 1).any())


def _caveats(frame: pd.DataFrame, layout: Layout, source: str) -> list[Caveat]:
    caveats, across = [], layout.across
    if layout.inferred and across != "method":
        names = [name for name in layout.scores if not summary_word(name)]
        message = (
            f"Took each of {listing(map(quote, names), 10)} in {source} for a {across}, "
            "all in one metric. If they are different metrics, choose one with --score; if "
            "methods, pass --wide methods."
        )
        caveats.append(Caveat("wide-assumed", message))
    if across == "method" and not layout.roles.keys() - {"unit", "hardware"} and len(frame) > 1:
        message = (
            f"The rows of {source} have no labels, so they were taken for repeated runs of one "
            "workload. If they are workloads or items, add a column that names them."
        )
        caveats.append(Caveat("rows-unlabelled", message))
    return caveats


def _has_digits(column: pd.Series) -> bool:
    return any(map(str.isdigit, "".join(to_labels(column.iloc[:200]).categories)))
