"""Fill the roles that no column is named for, from columns whose names and cells suggest them."""

from collections.abc import Sequence

import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.reading.readings import as_flags
from benchpost.reading.words.columns import Columns
from benchpost.reading.words.metric import USUAL_DIRECTION, Metric, unit_size, words_of
from benchpost.reading.words.spellings import suggested_role, unit_owner
from benchpost.reading.words.values import sample_numbers, to_labels


def with_suggested(
    frame: pd.DataFrame, columns: Columns, roles: Sequence[str], reserved: Sequence[str]
) -> Columns:
    """Of several columns that suggest a role, the one with the most levels plays it."""
    for role in roles:
        names = [name for name in _free(frame, columns) if suggested_role(name) == role]
        if role not in columns and (
            names := [
                name
                for name in names
                if (role == "metric" or name not in reserved) and _suits(frame, columns, role, name)
            ]
        ):
            columns = columns | {role: (max(names, key=lambda name: frame[name].nunique()),)}
    return columns


def with_unit(frame: pd.DataFrame, columns: Columns) -> Columns:
    """Find the score's units. Beside a column `size`, those in `size_unit` are not the score's."""
    rest = {role: found for role, found in columns.items() if role != "unit"}
    score, free = columns["gap" if "gap" in columns else "score"][0], _free(frame, rest)
    own, ranked = Metric.infer(score).quantity, []
    for name in free:
        named, owner = name in columns.get("unit", ()), unit_owner(name)
        if owner is None or not (named or _is_text(frame[name])):
            continue
        held = {unit_size(unit)[0] for unit in to_labels(frame[name]).categories}
        held &= USUAL_DIRECTION.keys()
        rivals = [
            other
            for other in free
            if unit_owner(other) is None
            and (
                (owner and owner <= set(words_of(other)))
                or Metric.infer(other).quantity in held
                or (held and words_of(other) in (["score"], ["value"]))
            )
            and not _is_text(frame[other])
        ]
        if not owner:
            suits = not (rivals and own and own not in held and "metric" not in columns)
        else:
            # A `compute_unit` or a `business_unit` holds no unit of measurement.
            suits = owner <= set(words_of(score)) or bool(
                held and not rivals and own in {*held, None}
            )
        if suits:
            ranked.append((not named, not owner <= set(words_of(score)), -len(owner), name))
    return columns | {"unit": (min(ranked)[-1],)} if ranked else rest


def check_unmixed(frame: pd.DataFrame, columns: Columns, source: str) -> None:
    """Refuse rows that a second column of metrics tells apart, such as `metric_type`."""
    for name in _free(frame, columns):
        named = suggested_role(name) == "metric" and _is_text(frame[name])
        if named and len(found := to_labels(frame[name]).categories) > 1:
            raise InputError(
                f"{source}: {name} holds {listing(map(quote, found))}, which cannot be averaged."
                f"\nKeep one, for example with {as_flags({'where': f'{name}={found[0]}'})}."
            )


def _free(frame: pd.DataFrame, columns: Columns) -> list[str]:
    taken = {name for found in columns.values() for name in found}
    return [name for name in frame if name not in taken]


def _is_text(column: pd.Series) -> bool:
    numbers, text = sample_numbers(column.dropna(), outcomes=True)
    return text > len(numbers)


def _suits(frame: pd.DataFrame, columns: Columns, role: str, name: str) -> bool:
    column = frame[name]
    if not (_is_text(column) or (words_of(name)[-1] == "id" and column.notna().any())):
        return False
    if role == "metric":
        return True
    if (labels := to_labels(column)).codes.min() < 0:
        return False
    if role == "method":
        return len(labels.categories) > 1
    if role == "workload" and "method" in columns and len(labels.categories) > 1:
        # A `kernel` that no two methods share is a part of the method.
        return len(frame[[*columns["method"], name]].drop_duplicates()) > len(labels.categories)
    return True
