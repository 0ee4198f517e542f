"""The rows behind a fit, as arrays."""

import json
from dataclasses import asdict
from pathlib import PurePath

import numpy as np
import pandas as pd
import xarray as xr

from benchpost.measuring.pair import Pair
from benchpost.reading.scores import Scores
from benchpost.reading.words.metric import Metric
from benchpost.reading.words.values import to_labels


def pack_scores(pair: Pair) -> xr.Dataset:
    scores, columns = pair.scores, {}
    frame = pd.concat([scores.frame, pair.failed.frame]) if len(pair.failed) else scores.frame
    others = (
        pd.concat([scores._others, pair.failed._others]) if len(pair.failed) else scores._others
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
    return Scores(
        frame.sort_index(),
        {role: tuple(names) for role, names in facts["columns"].items()},
        others.sort_index(),
        Metric(**facts["metric"]),
        tuple(map(tuple, facts["sources"])),
        _folds=facts["folds"],
    )
