"""Make a workload of each cluster of samples that a file declares not to be independent."""

from collections import defaultdict
from dataclasses import replace

import pandas as pd

from benchpost.basics.wording import count_of, listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.evaluation.common import Tables

CLUSTER = "cluster by "
"""Starts the name of a column that holds each sample's cluster under one key, if it is known."""


def with_clusters(tables: Tables, caveats: list[Caveat]) -> Tables:
    """The items must be paired. All files of a task get the same clusters, or they would not be."""
    declared: dict[str, list[pd.Series]] = defaultdict(list)
    for table in tables.values():
        for column in _columns(table.frame):
            own = table.frame.groupby("item")[column].first()
            declared[table.frame["workload"].iloc[0]].append(own)
    if not declared:
        return tables
    chosen = {task: _coarsest(found) for task, found in declared.items()}
    labels = {task: f"{task}/" + own.dropna() for task, own in chosen.items() if _divides(own)}
    if labels:
        keys = dict.fromkeys(_key(chosen[task]) for task in labels)
        count = count_of(sum(own.nunique() for own in labels.values()), "cluster")
        message = (
            f"Samples of {listing(labels, 3)} with the same {listing(keys, 3)} are not "
            f"independent, as the log declares. Each of the {count} is a workload."
        )
        caveats.append(Caveat("samples-clustered", message))
    caveats += _unknown(tables, chosen)
    return {at: replace(one, frame=_relabelled(one.frame, labels)) for at, one in tables.items()}


def _columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if name.startswith(CLUSTER)]


def _key(clusters: pd.Series) -> str:
    return quote(str(clusters.name).removeprefix(CLUSTER))


def _coarsest(found: list[pd.Series]) -> pd.Series:
    """Of several keys, take the one that claims the least independence."""
    by_key: dict[object, pd.Series] = {}
    for own in found:
        by_key[own.name] = by_key.get(own.name, own).combine_first(own)
    return min(by_key.values(), key=lambda own: (own.nunique() < 2, own.nunique()))


def _divides(clusters: pd.Series) -> bool:
    return bool(1 < clusters.nunique() < clusters.count())


def _unknown(tables: Tables, chosen: dict[str, pd.Series]) -> list[Caveat]:
    caveats = []
    for table in tables.values():
        for column in _columns(frame := table.frame)[:1]:
            own = chosen[frame["workload"].iloc[0]]
            if (
                count := frame["item"][frame["score"].notna()]
                .drop_duplicates()
                .map(own)
                .isna()
                .sum()
            ):
                message = (
                    f"{table.source} clusters its standard error by {_key(frame[column])}, but "
                    f"does not record that for {count_of(count, 'sample')}, so the interval may be "
                    "too narrow. Run it again, and log the samples."
                )
                caveats.append(Caveat("summary-differs", message))
    return caveats


def _relabelled(frame: pd.DataFrame, labels: dict[str, pd.Series]) -> pd.DataFrame:
    frame = frame.drop(columns=_columns(frame))
    if not labels or not {"workload", "item"} <= {*frame}:
        return frame
    task = frame["workload"]
    if task.iloc[0] not in labels:
        return frame.assign(task=task)
    workload = frame["item"].map(labels[task.iloc[0]]).fillna(task.iloc[0])
    return frame.assign(task=task, workload=workload)
