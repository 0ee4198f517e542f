"""lm-evaluation-harness: `results_TIME.json` holds each task's scores and standard errors."""

import re
from typing import Any

import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.reading.formats.evaluation.common import (
    Evaluation,
    Row,
    is_number,
    number,
    section,
    to_frame,
)
from benchpost.reading.formats.evaluation.lm_eval_settings import (
    limit_setting,
    model_build,
    model_name,
    model_size,
    task_settings,
)
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request
from benchpost.reading.repeats import share_error

TOOL = "lm-evaluation-harness"
TIME = r"(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)"
_SHARES = set("acc acc_norm acc_mutual_info exact_match em".split())
_HIGHER = set("acc acc_norm acc_mutual_info exact_match f1 em mcc bleu chrf".split())


def read_lm_eval_results(file: File, request: Request) -> Evaluation | None:
    results = file.json
    if not is_results(results):
        return None
    groups = {name for name, parts in section(results, "group_subtasks").items() if parts}
    groups = (groups | set(section(results, "groups"))) - set(section(results, "configs"))
    rows = []
    for at, (task, entry) in enumerate(results["results"].items(), start=1):
        shared = {"workload": task, "examples": example_count(results, task)}
        for key in [] if task in groups else _metric_keys(entry):
            name, comma, answer_filter = key.partition(",")
            se = entry.get(f"{name}_stderr{comma}{answer_filter}")
            found = {
                "metric": metric_name(key, request),
                "score": number(entry[key]),
                "se": number(se),
            }
            # Without bootstrap iterations the harness writes no error, but it has the count.
            if not is_number(se) and name in _SHARES and is_number(count := shared["examples"]):
                found["se"] = share_error(found["score"], count)
            rows.append((at, shared | found))
    if not rows:
        raise InputError(f"{file.name} has no task with a score. Check that the evaluation ran.")
    caveats = []
    if left_out := [name for name in results["results"] if name in groups]:
        message = f"Left out the group rows ({listing(left_out)}), which average their tasks."
        caveats.append(Caveat("summary-rows", message))
    time = re.search(TIME, file.path.name) if file.path else None
    chosen = request.options.get("metric") or primary_metric(rows)
    settings = {
        task: {**task_settings(results, task, chosen), **limit_setting(results, task)}
        for task in results["results"]
        if task not in groups
    }
    return Evaluation(
        to_frame(rows, method=model_name(results)),
        file.name,
        position="entry",
        tool=TOOL,
        metric=primary_metric(rows),
        better=directions(rows, results),
        caveats=tuple(caveats),
        run=run_name(file, time[1] if time else ""),
        model=model_name(results),
        build=model_build(results),
        params=model_size(results),
        settings=settings,
        stated=_group_scores(results, groups, to_frame(rows), request),
    )


def _group_scores(
    results: dict[str, Any], groups: set[str], tasks: pd.DataFrame, request: Request
) -> pd.DataFrame | None:
    """Return the outermost groups' own scores, which may weigh their tasks by size."""
    parts = section(results, "group_subtasks")

    def members(name: str) -> list[str]:
        return [task for part in parts.get(name) or () for task in members(part)] or [name]

    rows = []
    for name in sorted(groups - {part for inner in parts.values() for part in inner or ()}):
        own, entry = tasks[tasks["workload"].isin(members(name))], section(results, "results", name)
        for key in _metric_keys(entry):
            metric = metric_name(key, request)
            plain = own["score"][own["metric"] == metric].mean()
            rows.append(
                {"label": name, "metric": metric, "score": number(entry[key]), "plain": plain}
            )
    return pd.DataFrame(rows) if rows else None


def is_results(found: Any) -> bool:
    return (
        isinstance(found, dict)
        and isinstance(found.get("results"), dict)
        and ("n-shot" in found or found.keys() >= {"versions", "config"})
    )


def run_name(file: File, time: str) -> str | None:
    return str(file.path.resolve().parent / time) if file.path and time else None


def example_count(results: dict[str, Any], task: str) -> Any:
    return section(results, "n-samples", task).get("effective")


def _metric_keys(entry: dict[str, Any]) -> list[str]:
    # Since version 0.4 a metric's key is `name,filter`, and the other keys describe the task.
    keys = [key for key in entry if "," in key] or [key for key in entry if is_number(entry[key])]
    return [key for key in keys if not key.partition(",")[0].endswith("_stderr")]


def metric_name(key: str, request: Request) -> str:
    return key if key == request.options.get("metric") else key.removesuffix(",none")


def primary_metric(rows: list[tuple[int, Row]]) -> str | None:
    metrics = {row["metric"] for _, row in rows}
    tasks = {row.get("workload") for _, row in rows}
    if len(metrics) == 1:
        return metrics.pop()
    accurate = {row.get("workload") for _, row in rows if row["metric"] == "acc"}
    return "acc" if rows and accurate == tasks else None


def directions(rows: list[tuple[int, Row]], results: dict[str, Any]) -> dict[str, str]:
    better = {}
    tasks = [task or {} for task in section(results, "higher_is_better").values()]
    for metric in {row["metric"] for _, row in rows}:
        name = metric.partition(",")[0]
        said = {task[name] for task in tasks if isinstance(task.get(name), bool)}
        if said == {False}:
            better[metric] = "lower"
        elif said == {True} or (not said and name in _HIGHER):
            better[metric] = "higher"
    return better
