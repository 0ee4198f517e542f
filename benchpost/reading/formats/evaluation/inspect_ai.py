"""Inspect's logs: a `.eval` archive, or one JSON document."""

import json
import math
from dataclasses import replace
from typing import Any

import pandas as pd

from benchpost.basics.wording import count_of, listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.evaluation.clusters import CLUSTER
from benchpost.reading.formats.evaluation.common import (
    Evaluation,
    Fingerprint,
    is_number,
    mean_differs,
    number,
    section,
    to_frame,
    without_scores,
)
from benchpost.reading.formats.evaluation.inspect_log import (
    Log,
    Samples,
    answer_key,
    cluster_keys,
    clusters_of,
    is_index,
    is_log,
    is_shuffled,
    questions_of,
    samples_of,
    unpacked,
)
from benchpost.reading.formats.evaluation.inspect_reducers import (
    MEAN,
    built_in,
    recorded,
    reducers_of,
)
from benchpost.reading.formats.evaluation.inspect_settings import log_settings, model_build
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request

TOOL = "Inspect"
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_ANSWERS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def read_inspect(file: File, request: Request) -> Evaluation | None:
    log: Any = unpacked(file) if file.head.startswith(b"PK\x03\x04") else file.json
    if not is_log(log):
        return without_scores(file, TOOL) if is_index(log) else None
    spec, finished = log["eval"], log.get("status") == "success"
    samples = samples_of(log, finished)
    values = {key: _values(sample) for key, sample in samples.items()}
    names = list(dict.fromkeys(name for found in values.values() for name in found))
    if not names and not finished:
        names = [scorer["name"] for scorer in spec.get("scorers") or []]
    caveats, run = _state_caveats(file, log), spec.get("task_id") and str(spec["task_id"])
    if not names or not samples:
        message = f"{file.name} has no scored samples. Score it with `inspect score`, or run again."
        return replace(without_scores(file, TOOL, Caveat("no-scores", message), *caveats), run=run)

    accuracies = [name for name in names if "accuracy" in _summary(log, name)]
    if len(names) == 1 and _graded(log, names[0]):
        accuracies = names
    wanted = request.options.get("metric")
    metrics = _metrics(log, names, bool(accuracies), wanted)
    primary = None if names[1:] else next(iter(metrics))
    questions, frames = questions_of(samples), []
    base = _unscored_rows(log, samples, questions)
    for metric, (name, reducer) in metrics.items():
        scores, doubts = _scores(file, name, [found.get(name) for found in values.values()])
        frame = base.assign(metric=metric, scorer=name, score=scores)
        frames.append(_reduced(file, log, frame, reducer, doubts))
        if metric == (wanted or primary):
            if not any(doubt.code == "summary-differs" for doubt in doubts):
                doubts += _against_summary(file, log, frames[-1], reducer)
            caveats += doubts + _other_reducers(log, metrics, metric)
    scorer, reducer = metrics.get(wanted or primary or "", (None, MEAN))
    return Evaluation(
        pd.concat(frames),
        file.name,
        position="entry",
        tool=TOOL,
        metric=primary,
        better={metric: "higher" for metric, (name, _) in metrics.items() if name in accuracies},
        caveats=tuple(caveats),
        run=run,
        finished=finished,
        model=str(spec["model"]),
        build=model_build(log),
        settings={str(spec["task"]): log_settings(log, scorer, reducer)},
        questions=questions,
        shuffled=is_shuffled(log, samples),
    )


def _metrics(log: Log, names: list[str], graded: bool, wanted: Any) -> dict[str, tuple[str, str]]:
    """Return each metric's scorer and reducer. A scorer's own name stands for its first reducer."""
    metrics = {}
    for name in names:
        reducers = reducers_of(log, name)
        own = {f"{name}:{one}" if names[1:] else one: (name, one) for one in reducers}
        first = next(iter(own))
        # Tasks with different scorers can be compared under the name that Inspect reports for each.
        shown = "accuracy" if graded and not names[1:] and wanted != name else name
        metrics[shown] = name, reducers[0]
        metrics |= {
            metric: one for metric, one in own.items() if metric != first or metric == wanted
        }
    return metrics


def _other_reducers(log: Log, metrics: dict[str, tuple[str, str]], chosen: str) -> list[Caveat]:
    name, reducer = metrics[chosen]
    others = [metric for metric, one in metrics.items() if one[0] == name and one[1] != reducer]
    if not others or chosen.rpartition(":")[2] == reducer:
        return []
    message = (
        f"{log['eval']['task']} has several reducers. Used {reducer}, which Inspect leads with. "
        f"For another, choose a --metric: {listing(others, 10)}."
    )
    return [Caveat("reducers-unused", message)]


def _unscored_rows(log: Log, samples: Samples, questions: dict[str, Fingerprint]) -> pd.DataFrame:
    rows = [
        {
            "item": item,
            "replicate": epoch,
            "input_hash": questions[item].context,
            "answer_key": answer_key(sample),
        }
        for (item, epoch), sample in samples.items()
    ]
    return to_frame(
        enumerate(rows, start=1),
        method=log["eval"]["model"],
        workload=log["eval"]["task"],
        task_args=json.dumps(section(log, "eval", "task_args"), sort_keys=True),
    ).assign(**{CLUSTER + key: clusters_of(samples, key) for key in cluster_keys(log)})


def _reduced(
    file: File, log: Log, frame: pd.DataFrame, reducer: str, caveats: list[Caveat]
) -> pd.DataFrame:
    """Return one row for each sample's scored epochs. An epoch that failed keeps its own."""
    name = frame["scorer"].iloc[0]
    if reducer == MEAN and log.get("samples"):
        return frame
    own = recorded(log, name, reducer) or {}
    scores = {item: _to_float(_values(sample).get(name)) for item, sample in own.items()}
    if not log.get("samples") and None not in scores.values():
        return frame.assign(score=frame["item"].map(scores).astype(float))
    epochs = frame.sort_values("replicate", kind="stable")
    scored = epochs[epochs["score"].notna()]
    if lacking := {item for item in scored["item"] if scores.get(item) is None}:
        if not (reduce := built_in(reducer)):
            message = (
                f"{file.name} reduces its epochs with {quote(reducer)}, but records no number from "
                "that, so they were averaged. Score it again with one of Inspect's own reducers."
            )
            caveats.append(Caveat("summary-differs", message))
            return frame
        by_item = epochs[epochs["item"].isin(lacking)].groupby("item")["score"]
        scores |= {str(item): reduce(list(column)) for item, column in by_item}
    first = scored.drop_duplicates("item")
    first = first.assign(score=first["item"].map(scores).astype(float))
    return pd.concat([first, frame[frame["score"].isna()]]).sort_index()


def _values(sample: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for scorer, score in section(sample, "scores").items():
        if isinstance(value := score["value"], dict):
            found |= {f"{scorer}/{key}": one for key, one in value.items()}
        elif not (isinstance(value, float) and math.isnan(value)):
            found[scorer] = value
    return found


def _to_float(value: Any) -> float | None:
    """Read a score as Inspect's metrics do. None means that it is no score of any kind."""
    if value is None or is_number(value):
        return number(value)
    if not isinstance(value, str):
        return None
    try:
        return found if math.isfinite(found := float(value)) else None
    except ValueError:
        return _GRADES.get(value, _ANSWERS.get(value.lower()))


def _scores(file: File, name: str, values: list[Any]) -> tuple[list[float], list[Caveat]]:
    scores = [_to_float(value) for value in values]
    odd = [quote(value) for value, score in zip(values, scores, strict=True) if score is None]
    if not odd:
        return [number(score) for score in scores], []
    # A scorer that only gives labels has not scored 0 throughout.
    labels = all(score is None or math.isnan(score) for score in scores)
    message = (
        f"{file.name}: {name} is neither a grade nor a number on {count_of(len(odd), 'sample')} "
        f"({listing(dict.fromkeys(odd), 3)}). "
        + ("They count as failed." if labels else "They count as 0, as they do in Inspect.")
    )
    filler = math.nan if labels else 0.0
    return [filler if one is None else one for one in scores], [Caveat("odd-scores", message)]


def _summary(log: Log, name: str, reducer: str | None = None) -> dict[str, Any]:
    """Return Inspect's own metrics for a scorer, or for one key of its scores."""
    entries = [
        entry
        for entry in section(log, "results").get("scores") or []
        if name in (f"{entry.get('scorer')}/{entry['name']}", entry["name"])
    ]
    if reducer and any(entry.get("reducer") for entry in entries):
        entries = [entry for entry in entries if entry.get("reducer") == reducer]
    return {k: one["value"] for e in entries[::-1] for k, one in section(e, "metrics").items()}


def _graded(log: Log, name: str) -> bool:
    """Tell whether a scorer was to report accuracy, for a log that never got that far."""
    return any(
        isinstance(metric, dict) and str(metric.get("name")).rpartition("/")[2] == "accuracy"
        for scorer in log["eval"].get("scorers") or []
        if scorer["name"] == name
        for metric in scorer.get("metrics") or []
    )


def _against_summary(file: File, log: Log, frame: pd.DataFrame, reducer: str) -> list[Caveat]:
    name = frame["scorer"].iloc[0]
    mean = float(frame.groupby("item")["score"].mean().mean())
    summary = _summary(log, name, reducer)
    reported = number(summary.get("accuracy", summary.get("mean")))
    why = "The task may turn grades into numbers in its own way, or the scores were edited since."
    return mean_differs(file, name, mean, reported, why)


def _state_caveats(file: File, log: Log) -> list[Caveat]:
    caveats = []
    if (status := log.get("status", "started")) != "success":
        message = (
            f"{file.name} did not finish (its status is {quote(status)}). The samples that it "
            "lacks count as failed. Complete it with `inspect eval-retry`."
        )
        caveats.append(Caveat("run-unfinished", message))
    if log.get("invalidated"):
        message = f"{file.name} has samples marked as invalid, and they count. Run them again."
        caveats.append(Caveat("samples-invalidated", message))
    return caveats
