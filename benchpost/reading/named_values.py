"""Rows of name, value and unit, as github-action-benchmark keeps them and is given them."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.reading.formats import Table
from benchpost.reading.formats.timing.go import BETTER
from benchpost.reading.readings import Reading
from benchpost.reading.scores import Scores, with_reading
from benchpost.reading.shared_flags import ROLES
from benchpost.reading.told import Told
from benchpost.reading.words.metric import unit_dimension, words_of
from benchpost.reading.words.values import to_labels

_LAYOUT, _OPTIONAL = {"name", "value", "unit"}, {"range", "extra"}
# The action takes less for better with JMH even in a throughput, so there the unit decides.
_METRICS = {
    **dict.fromkeys(["time", "time/iter", "time/op"], ("time", "lower")),
    **dict.fromkeys(["ops/time", "iter/time"], ("throughput", "higher")),
    "size": ("size", "lower"),
    "size/time": ("bandwidth", "higher"),
}


def metric_of(unit: str) -> tuple[str, str | None]:
    """Return the metric that a unit stands for, and its usual direction."""
    return _METRICS.get(unit_dimension(unit), (unit or "score", BETTER.get(unit)))


def commonest(metrics: pd.Series) -> str:
    counts = Counter(metrics)
    return str(max(counts, key=lambda name: (counts[name], name == "time")))


def of_metric(table: Table, metric: str) -> Table:
    """Keep one metric's rows, in units that convert. An unknown metric is left to be refused."""
    frame, caveats = table.frame, table.caveats
    if not (kept := frame["metric"] == metric).any():
        return replace(table, metric=metric)
    if len(others := frame[~frame["workload"].isin(frame["workload"][kept])]):
        names = others["workload"].unique()
        message = (
            f"Left out {count_of(len(names), 'benchmark')} without {metric} ({listing(names, 3)}). "
            f"To read them, choose another --metric: {listing(others['metric'].unique(), 3)}."
        )
        caveats = (*caveats, Caveat("metric-absent", message))
    frame = frame[kept]
    if len({unit_dimension(unit) for unit in frame["unit"].dropna().unique()}) > 1:
        # Tools call one run an op, an iter, or nothing.
        spelt = (r"/.*", "") if metric == "time" else (r"^[^/]*/", "ops/")
        frame = frame.assign(unit=frame["unit"].str.replace(*spelt, regex=True))
    return replace(table, frame=frame, metric=metric, caveats=caveats)


def as_custom(table: Table, told: Told) -> Table:
    """Read the action's custom layout as its data.js is read. Any other table stays as it is."""
    frame = table.frame
    if table.tool or {*frame} - _OPTIONAL != _LAYOUT or frame.empty:
        return table
    roles = {role: told.keywords[role] for role in ROLES if role in told.keywords}
    if not all(
        names == {"workload": ["name"], "score": ["value"]}.get(r) for r, names in roles.items()
    ):
        return table
    units = to_labels(frame["unit"]).astype(object)
    metrics = [metric_of(unit if isinstance(unit, str) else "")[0] for unit in units]
    frame = frame[["name", "value"]].assign(
        workload=frame["name"], score=frame["value"], unit=units, metric=metrics
    )
    wanted = told.keywords.get("metric") or commonest(frame["metric"])
    return of_metric(replace(table, frame=frame, tool="a custom benchmark"), wanted)


def with_named_rows(scores: Scores, told: Told) -> Scores:
    """A series needs a name. Where no other column gives one, the column `name` does."""
    taken = {name for names in scores.columns.values() for name in names} | {*told.reserved}
    free = [name for name in scores._others if words_of(name) == ["name"] and name not in taken]
    if not free or "workload" in told.keywords or {"workload", "item"} & {*scores.frame}:
        return scores
    scores = replace(
        scores,
        frame=scores.frame.assign(workload=to_labels(scores._others[free[0]])),
        columns={**scores.columns, "workload": (free[0],)},
        _others=scores._others.drop(columns=free[0]),
    )
    return with_reading(scores, Reading("workload", free[0], "certain"))
