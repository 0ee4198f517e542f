"""Build `Scores` from files and data frames."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.options.checks import flag, unused
from benchpost.reading.combining import combine
from benchpost.reading.conditions import matching, parse_conditions
from benchpost.reading.formats import Data, Input, Request, example_path, read_inputs
from benchpost.reading.formats.sources import Source
from benchpost.reading.formats.table import Held
from benchpost.reading.named_values import as_custom, with_named_rows
from benchpost.reading.readings import Keywords, Reading, as_flags
from benchpost.reading.roles.artefacts import (
    without_clipped,
    without_copies,
    without_crashed,
    without_zero_ratios,
)
from benchpost.reading.roles.assign import assign_roles
from benchpost.reading.roles.cleaning import in_one_unit
from benchpost.reading.roles.counts import with_exactness
from benchpost.reading.roles.pairing import with_pairing
from benchpost.reading.roles.protocol import with_folds, with_totals
from benchpost.reading.roles.requests import by_run
from benchpost.reading.roles.score_column import without_idle_rivals
from benchpost.reading.scores import Scores, places, source_name, with_reading
from benchpost.reading.shared_flags import Idle, applicable, check_heeded
from benchpost.reading.told import Told
from benchpost.reading.words.columns import (
    LABEL_ROLES,
    is_label_name,
)

Names = str | Sequence[str]


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`, which every function that takes data accepts too."""

    example: str | None
    method: Names | None
    workload: Names | None
    hardware: Names | None
    item: Names | None
    process: Names | None
    replicate: Names | None
    score: Names | None
    human: Names | None
    gap: str | None
    se: str | None
    total: str | None
    folds: int | None
    metric: Names | None
    unit: str | None
    better: str | None
    where: Mapping[str, Any] | Names | None
    missing: Names | None
    summary: Names | None
    statistic: str | None
    sheet: str | None
    decimal: str | None
    plus_minus: str | None
    wide: str | None
    qrels: str | os.PathLike[str] | None
    normalise: Source | None
    normalize: Source | None
    allow: Names | None


_UNUSED = {
    "sheet": "the data hold no workbook or Markdown table",
    "plus_minus": "no score has a ±, or a column gives its standard error",
    "wide": "a tool's own file is never wide",
}


def read(data: Data | Scores | None, told: Told, held: Held | None = None) -> Scores:
    """`told` holds checked keywords. `held` keeps pipes, for a caller that reads them again."""
    given = single_valued(told.keywords)
    if isinstance(data, Scores):
        return _already_read(data, given)
    if (data is None) == ("example" not in given):
        raise InputError("Give either data or an example, such as --example sorting.")

    told, conditions = replace(told, keywords=given), parse_conditions(given.get("where", {}))
    named = {name for role in LABEL_ROLES for name in told.chosen.get(role, ())}
    named |= {name for name, sign in conditions if sign in ("=", "!=")}
    caveats: list[Caveat] = []
    request = Request(
        told, lambda name: name in named or is_label_name(name), {} if held is None else held
    )
    inputs = read_inputs(example_path(given["example"]) if data is None else data, request, caveats)
    if data is None:
        table = replace(inputs[0].table, source=f"the {given['example']} example")
        inputs = [replace(inputs[0], table=table)]
    inputs, idle = name_machines(inputs, given), Idle()
    if told.shared:
        inputs = [replace(one, table=as_custom(one.table, told)) for one in inputs]
        given, idle = applicable(inputs, given)
        told, conditions = replace(told, keywords=given), parse_conditions(given["where"])
    inputs = matching(inputs, conditions)
    several = len({one.group for one in inputs}) > 1 or any(one.method for one in inputs)
    scores = _interpret(inputs, replace(told, several=several), caveats, {})
    return replace(scores, _idle=idle | absent_summaries(told, source_name(scores)))


def single_valued(keywords: Keywords) -> dict[str, Any]:
    """Return the keywords with one name, and no list, for the metric and the total."""
    given = dict(keywords)
    if (metrics := given.pop("metric", []))[1:]:
        raise InputError("Only compare and gate take several metrics at once.\nGive --metric once.")
    given |= {"metric": metrics[0]} if metrics else {}
    return given | ({"total": "".join(given["total"])} if "total" in given else {})


def _interpret(inputs: list[Input], told: Told, caveats: list[Caveat], more: Keywords) -> Scores:
    told = replace(told, keywords={**told.keywords, **more})
    inputs = matching(inputs, parse_conditions(more.get("where", ())))
    scores = combine(inputs, [assign_roles(one.table, told) for one in inputs], told, [*caveats])
    scores = with_named_rows(scores, told) if told.shared else scores
    check_labels(scores)
    stated = inputs[0].table.better.get(scores._metric.name)
    scores = without_idle_rivals(in_one_unit(scores, told.get("unit"), told.get("better"), stated))
    if statistic := inputs[0].table.statistic or told.get("statistic"):
        scores = by_run(scores, statistic)
    elif not scores._tool:
        scores = with_pairing(scores, told)
    scores = with_folds(with_totals(scores, told.get("total"), told.reserved), told.get("folds"))
    scores = without_copies(with_exactness(scores, inputs[0].table.exact))
    scores = without_zero_ratios(without_crashed(without_clipped(scores)))
    # The raw tables are kept only while they may be needed.
    doubted = any(
        one.rivals and one.subject not in ("direction", "baseline") for one in scores._readings
    )
    return replace(
        scores,
        _caveats=(*scores._caveats, *unheeded(told, source_name(scores))),
        _allowed=(*told.get("allow", ()),),
        _commits=tuple(one.table.commit for one in inputs),
        _reread=partial(_interpret, inputs, told, caveats) if doubted else None,
    )


def absent_summaries(told: Told, source: str) -> Idle:
    return {
        f"summary {label}": f"{source}: no row is labelled {quote(label)}.\nCorrect --summary."
        for label in told.unmatched("summary")
    }


def unheeded(told: Told, source: str) -> list[Caveat]:
    if not told.shared:
        check_heeded(absent_summaries(told, source), None)
    idle = [name for name in _UNUSED if name in told.keywords and name not in told.heeded]
    return [
        *(unused(flag(name), _UNUSED[name]) for name in idle),
        *(
            unused(as_flags({"missing": mark}), "no score is that")
            for mark in told.unmatched("missing")
        ),
    ]


def _already_read(scores: Scores, given: dict[str, Any]) -> Scores:
    if late := sorted(given.keys() - {"better", "allow"}):
        raise InputError(f"These scores are already read. Pass {listing(late)} to `read` instead.")
    scores = replace(scores, _allowed=(*scores._allowed, *given.get("allow", ())))
    return with_direction(scores, given["better"]) if "better" in given else scores


def with_direction(scores: Scores, better: str) -> Scores:
    scores = with_reading(scores, Reading("direction", better, "told"))
    return replace(scores, _metric=replace(scores._metric, better=better))


def name_machines(inputs: list[Input], given: dict[str, Any]) -> list[Input]:
    """With tools' own files, a `hardware` that is no column names the machine, or each file's."""
    names = given.get("hardware", [])
    columns = {name for one in inputs for name in one.table.frame}
    if not names or columns & set(names) or not all(one.table.tool for one in inputs):
        return inputs
    groups = list(dict.fromkeys(one.group for one in inputs))
    if len(names) not in (1, len(groups)):
        raise InputError(f"Give --hardware once, or once for each of the {len(groups)} inputs.")
    given["hardware"] = []
    return [replace(one, hardware=names[groups.index(one.group) % len(names)]) for one in inputs]


def check_labels(scores: Scores) -> None:
    for role in scores.frame.columns.intersection(
        ["method", "workload", "hardware", "item", "process"]
    ):
        if (blank := scores.frame[role].isna().to_numpy()).any():
            raise InputError(
                f"{places(scores, blank)}: the {role} is blank.\nFill it in, or remove the row."
            )
