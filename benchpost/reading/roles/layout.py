"""Decide whether a table is wide, and what its columns then are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from benchpost.basics.errors import InputError, Unchosen
from benchpost.basics.wording import listing, quote
from benchpost.reading.formats.tables.marks import BLANKS
from benchpost.reading.formats.tables.nested import OUTER_KEY
from benchpost.reading.roles.score_column import centre_column, is_spread
from benchpost.reading.told import Told
from benchpost.reading.words.columns import Columns, is_row_number
from benchpost.reading.words.headings import (
    is_cost,
    kind_of,
    label_and_unit,
    name_runs,
    name_two_sides,
)
from benchpost.reading.words.metric import without_direction, words_of
from benchpost.reading.words.notation import duration
from benchpost.reading.words.summaries import summary_word
from benchpost.reading.words.training import is_plain_budget, names_model
from benchpost.reading.words.values import sample_numbers, to_labels


@dataclass(frozen=True)
class Layout:
    """Each column of `scores` is a level of the role `across`. `roles` come from other columns.

    Unless `inferred`, the user told what the columns are. If `listed`, they named each.
    """

    across: str
    scores: list[str]
    roles: Columns
    inferred: bool
    listed: bool


def wide_layout(frame: pd.DataFrame, roles: Columns, options: Told, source: str) -> Layout | None:
    """Return None for a long table. `roles` are those that the user or the names tell."""
    told, named, chosen = options.get("wide"), options.methods, options.chosen
    if told and chosen.get("gap"):
        raise InputError(f"{source}: choose either --wide or --gap, not both.")
    if not told and (chosen.get("score") or chosen.get("gap")):
        return None
    listed = list(roles["score"]) if chosen.get("score") else []
    hinted = [name for name in frame if _spellings(name) & set(named)]
    if not told and _is_plainly_long(frame, roles, hinted):
        return None
    roles = _without_scores(frame, roles, chosen, hinted + listed)
    free = [name for name in frame if not any(name in found for found in roles.values())]
    missing = options.get("missing", ())
    numeric = [name for name in free if name in hinted or _holds_scores(frame[name], name, missing)]
    if sliced := [
        n for n in numeric if words_of(n) in map(words_of, [*options.slices, *options.reserved])
    ]:
        free, numeric = ([n for n in names if n not in sliced] for names in (free, numeric))
    if not told:
        # Beside other numbers, a clock's time is when the row was measured.
        numeric = [
            name for name in numeric if name in hinted or not _is_clock(frame[name])
        ] or numeric
    kinds = {name: "plain" if name in hinted else kind_of(name) for name in numeric}
    texts = [name for name in free if name not in numeric and frame[name].notna().any()]
    holders = [n for n in [*roles.get("method", ()), *texts] if _holds(frame[n], named)]
    if told:
        across = told.removesuffix("s")
    elif hinted and not holders and len(hinted) == len(set(named)) and numeric[1:]:
        across = "method"
    elif found := _infer(frame, roles, kinds, holders, options, source):
        across = found
    else:
        return None
    scores = listed or _score_columns(kinds, hinted, bool(told))
    if not scores:
        raise InputError(
            f"{source}: no column of numbers. Its columns are {listing(map(quote, frame), 20)}.\n"
            f"A wide table needs a column of scores for each {across}."
        )
    spare = (
        holders
        or [name for name in texts if name not in scores]
        or [name for name in free[:1] if name not in scores]
    )
    roles = _row_roles(roles, across, spare, chosen, source)
    if holders and across != "method" and "method" not in chosen:
        roles["method"] = (holders[0],)
    return Layout(across, scores, roles, inferred=not told, listed=bool(listed))


def _spellings(name: str) -> set[str]:
    return {name, without_direction(name), label_and_unit(name)[0]}


def _is_plainly_long(frame: pd.DataFrame, roles: Columns, hinted: list[str]) -> bool:
    if not hinted and "method" in roles and roles.keys() & {"workload", "item"}:
        return True
    if not (found := roles.get("score") or roles.get("gap")) or found[0] in hinted:
        return False
    # A verdict in words, under the heading "result", is not the score.
    return not frame[found[0]].notna().any() or len(sample_numbers(frame[found[0]], True)[0]) > 0


def _without_scores(
    frame: pd.DataFrame, roles: Columns, chosen: Mapping[str, Sequence[str]], hinted: list[str]
) -> Columns:
    """Free the columns that are only named like labels, as in `benchmark,cpu,gpu`."""

    def is_label(role: str, name: str) -> bool:
        if role in chosen or name == frame.columns[0] or words_of(name) == [role]:
            return True
        if name in hinted or role == "method":
            return name not in hinted
        numbers, text = sample_numbers(frame[name])
        several = role == "hardware" and len(roles[role]) > 1
        return text > 0 or not (len(numbers) and (several or (numbers % 1).any()))

    kept = {
        role: tuple(name for name in found if is_label(role, name))
        for role, found in roles.items()
        if role not in ("score", "gap", "se")
    }
    return {role: found for role, found in kept.items() if found}


def _holds_scores(column: pd.Series, name: str, missing: Sequence[str]) -> bool:
    numbers, text = sample_numbers(column, True, missing)
    # A column with any number counts, so that the rest of it is refused and not passed over.
    if len(numbers):
        return 4 * len(numbers) >= text and not is_row_number(name)
    # A method that failed everywhere is still a method.
    labels = to_labels(column.iloc[:2000])
    marked = any(mark.lower() not in BLANKS for mark in labels.categories)
    return marked and labels.codes.min() >= 0 and not text


def _is_clock(column: pd.Series) -> bool:
    return any(":" in label and duration(label) for label in to_labels(column.iloc[:20]).categories)


def _holds(column: pd.Series, named: Sequence[str]) -> bool:
    return bool(named) and not set(named).isdisjoint(to_labels(column).categories)


def _infer(
    frame: pd.DataFrame,
    roles: Columns,
    kinds: dict[str, str],
    holders: list[str],
    options: Told,
    source: str,
) -> str | None:
    plain, metrics = ([n for n in kinds if kinds[n] == kind] for kind in ("plain", "metric"))
    several, methods = options.several, "method" in roles or bool(holders)
    workloads = bool(roles.keys() & {"workload", "item", "metric"})
    if len(kinds) < 2 or (methods and workloads and "metric" not in roles):
        return None
    if plain[1:] and name_runs(plain) and not metrics and (methods or several):
        return "replicate"
    own_method = any(words_of(name) == ["method"] for name in roles.get("method", ()))
    if name_two_sides(plain + metrics) and (plain + metrics)[1:] and not (holders or own_method):
        return "method"
    centre = centre_column(frame, list(kinds))
    if centre and any(is_spread(frame, name, centre) for name in kinds):
        return None
    # Headings such as `A (ms)` and `B (ms)` are named for their unit alone.
    bare = [label_and_unit(name)[0] for name in metrics]
    if metrics[1:] and all(kind_of(name) == "plain" for name in bare):
        plain, metrics = plain + metrics, []
    if len(plain) < 2 and len(metrics) < 2:
        return None
    labels = [*sum(roles.values(), ()), *holders]
    # A family's rows differ in their model's name or budget.
    labels += [n for n in frame if labels and methods and (names_model(n) or is_plain_budget(n))]
    repeated = bool(labels) and bool(frame.duplicated(list(set(labels))).any())
    if len(metrics) == 1 and (repeated or "item" in roles or (several and not methods)):
        return None
    statistics = {"mean", "median", "avg"} & {summary_word(name) for name in kinds}
    if not (metrics or repeated or (statistics and "spread" in kinds.values())):
        if workloads and not methods and not several and not name_runs(plain):
            return "method"
        keyed = roles.get("method") == (OUTER_KEY,)
        # Beside a method's name, x and y are as likely two quantities as two workloads.
        unclear = (several and not holders) if keyed else set(plain) <= {"x", "y", "z"}
        if methods and not unclear:
            return "workload"
    raise Unchosen(
        f"{source}: several columns could be the score: {listing(map(quote, kinds), 20)}.\n"
        "Choose one with --score. If each is a method or a workload, pass --wide methods or "
        "--wide workloads."
    )


def _score_columns(kinds: dict[str, str], hinted: list[str], told: bool) -> list[str]:
    """Leave out sizes, spreads and costs, unless the user's word leaves nothing else."""
    names = [n for n, kind in kinds.items() if kind in ("plain", "metric", "summary")]
    if sum(kinds[name] != "summary" and not is_cost(name) for name in names) > 1:
        names = [name for name in names if name in hinted or not is_cost(name)]
    return list(kinds) if told and not names else names


def _row_roles(
    roles: Columns,
    across: str,
    spare: list[str],
    chosen: Mapping[str, Sequence[str]],
    source: str,
) -> Columns:
    """Give the rows' labels the role that the columns leave to them."""
    roles = dict(roles)
    if across in roles and chosen.get(across):
        raise InputError(
            f"{source}: the columns are the {across}s, so --{across} cannot name one.\n"
            "Leave it out, or choose one column of scores with --score."
        )
    displaced = roles.pop(across, ())
    if across == "method":
        unlabelled = not roles.keys() & {"workload", "item", "metric"} and "workload" not in chosen
        spare = spare[:1] * (unlabelled and not displaced and "replicate" not in roles)
        if found := (*displaced, *roles.get("workload", ()), *spare):
            roles["workload"] = found
    elif "method" not in roles and "method" not in chosen:
        if across == "workload" and (found := displaced or tuple(spare[:1])):
            roles["method"] = found
    elif displaced:
        raise InputError(
            f"{source}: {listing(map(quote, displaced))} already names the {across}s.\n"
            f'Choose one column of scores with --score, or pass --{across} "".'
        )
    return roles
