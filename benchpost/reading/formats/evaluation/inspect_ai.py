"""Inspect's logs: a `.eval` archive, or one JSON document."""

import json
import math
from typing import Any

import pandas as pd

from benchpost.caveats import Caveat
from benchpost.errors import count_of, listing, quote
from benchpost.reading.formats.evaluation.common import (
    Evaluation,
    is_number,
    mean_differs,
    number,
    section,
    to_frame,
    without_scores,
)
from benchpost.reading.formats.evaluation.inspect_log import (
    Log,
    answer_key,
    is_index,
    is_log,
    is_shuffled,
    questions_of,
    samples_of,
    unpacked,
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
    if not names or not samples:
        message = f"{file.name} has no scored samples. Score it with `inspect score`, or run again."
        return without_scores(file, TOOL, Caveat("no-scores", message))

    summaries = {name: _summary(log, name) for name in names}
    accuracies = [name for name in names if "accuracy" in summaries[name]]
    wanted = request.options.get("metric")
    # Tasks with different scorers can be compared under the name that Inspect reports for each.
    shown = {name: name for name in names}
    if len(names) == 1 and wanted in (None, "accuracy") and (accuracies or _graded(log, names[0])):
        shown, accuracies = {names[0]: "accuracy"}, names
    primary = None if names[1:] else shown[names[0]]
    caveats, frames = _state_caveats(file, log), []
    questions, chosen = questions_of(samples), None
    rows = [
        {
            "item": item,
            "replicate": epoch,
            "input_hash": questions[item].context,
            "answer_key": answer_key(sample),
        }
        for (item, epoch), sample in samples.items()
    ]
    base = to_frame(
        enumerate(rows, start=1),
        method=spec["model"],
        workload=spec["task"],
        task_args=json.dumps(section(spec, "task_args"), sort_keys=True),
    )
    for name in names:
        scores, doubts = _scores(file, name, [found.get(name) for found in values.values()])
        frames.append(base.assign(metric=shown[name], scorer=name, score=scores))
        if shown[name] == (wanted or primary):
            chosen = name
            caveats += doubts + _against_summary(file, name, frames[-1], summaries[name])
    return Evaluation(
        pd.concat(frames),
        file.name,
        position="entry",
        tool=TOOL,
        metric=primary,
        better={shown[name]: "higher" for name in accuracies},
        caveats=tuple(caveats),
        run=spec.get("task_id") and str(spec["task_id"]),
        finished=finished,
        model=str(spec["model"]),
        build=model_build(log),
        settings={str(spec["task"]): log_settings(log, chosen)},
        questions=questions,
        shuffled=is_shuffled(log, samples),
    )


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


def _summary(log: Log, name: str) -> dict[str, Any]:
    """Return Inspect's own metrics for a scorer, or for one key of its scores."""
    for entry in section(log, "results").get("scores") or []:
        if name in (f"{entry.get('scorer')}/{entry['name']}", entry["name"]):
            return {key: one["value"] for key, one in section(entry, "metrics").items()}
    return {}


def _graded(log: Log, name: str) -> bool:
    """Tell whether a scorer was to report accuracy, for a log that never got that far."""
    return any(
        isinstance(metric, dict) and str(metric.get("name")).rpartition("/")[2] == "accuracy"
        for scorer in log["eval"].get("scorers") or []
        if scorer["name"] == name
        for metric in scorer.get("metrics") or []
    )


def _against_summary(
    file: File, name: str, frame: pd.DataFrame, summary: dict[str, Any]
) -> list[Caveat]:
    mean = float(frame.groupby("item")["score"].mean().mean())
    reported = number(summary.get("accuracy", summary.get("mean")))
    why = "benchpost averages epochs, and applies none of the task's own reducers or metrics."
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
