"""The rows behind a fit, as arrays."""

import json
from dataclasses import asdict, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import xarray as xr

from benchpost.measuring.pair import Pair
from benchpost.reading.scores import Runs, Scores
from benchpost.reading.words.metric import Metric
from benchpost.reading.words.values import to_labels

_OF_RUNS = ("names", "methods", "families")


def pack_scores(pair: Pair) -> xr.Dataset:
    scores, columns, runs = pair.scores, {}, pair.scores._runs
    # Other families' training runs may have lent their trend.
    parts = [runs.scores] if runs else [scores, *[pair.failed] * bool(len(pair.failed))]
    frame, others = (
        pd.concat([getattr(one, name) for one in parts]) for name in ("frame", "_others")
    )
    named = [(role, role, frame[role]) for role in frame]
    named += [(f"other_{at}", name, others[name]) for at, name in enumerate(others)]
    for key, name, column in named:
        attrs = {"name": json.dumps(name)}
        if pd.api.types.is_float_dtype(column.dtype):
            columns[key] = ("row", column.to_numpy(dtype=float, na_value=np.nan), attrs)
        else:
            labels = column.array if key == name else to_labels(column)
            columns[key] = (
                "row",
                labels.codes,
                attrs | {"labels": json.dumps([*labels.categories])},
            )
    facts = {
        "columns": scores.columns,
        "folds": scores._folds,
        "runs": runs
        and {
            **{name: getattr(runs, name).tolist() for name in _OF_RUNS},
            "budgets": runs.budgets.to_dict("list"),
            "told": runs.told,
        },
        "metric": asdict(scores._metric),
        # A shared file should not give away its author's folders.
        "sources": [(PurePath(name).name, word) for name, word in scores._sources],
    }
    return xr.Dataset(
        columns | {"place": ("row", frame.index.to_numpy())}, attrs={"facts": json.dumps(facts)}
    )


def unpack_scores(dataset: xr.Dataset) -> Scores:
    facts, index = json.loads(dataset.attrs["facts"]), dataset["place"].to_numpy()
    frame, others = pd.DataFrame(index=index), pd.DataFrame(index=index)
    for key, array in dataset.drop_vars("place").items():
        values = array.to_numpy()
        if "labels" in array.attrs:
            labels = pd.Index(json.loads(array.attrs["labels"]), dtype=object)
            values = pd.Categorical.from_codes(values, labels)
        (others if key.startswith("other_") else frame)[json.loads(array.attrs["name"])] = values
    scores = Scores(
        frame.sort_index(),
        {role: tuple(names) for role, names in facts["columns"].items()},
        others.sort_index(),
        Metric(**facts["metric"]),
        tuple(map(tuple, facts["sources"])),
        _folds=facts["folds"],
    )
    if not (runs := facts.get("runs")):
        return scores
    names, methods, families = (np.array(runs[name], dtype=object) for name in _OF_RUNS)
    budgets = pd.DataFrame(runs["budgets"], range(len(names)), dtype=float)
    return replace(scores, _runs=Runs(scores, names, methods, families, budgets, runs["told"]))
