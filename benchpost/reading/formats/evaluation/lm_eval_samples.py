"""lm-evaluation-harness's `samples_TASK_TIME.jsonl`: a score for each example."""

import glob
import hashlib
import json
import math
import re
from pathlib import Path
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of
from benchpost.caveats import Caveat
from benchpost.reading.formats.evaluation.common import (
    Evaluation,
    Fingerprint,
    Row,
    is_number,
    mean_differs,
    number,
    section,
    to_frame,
)
from benchpost.reading.formats.evaluation.lm_eval import (
    TIME,
    TOOL,
    directions,
    example_count,
    is_results,
    metric_name,
    primary_metric,
    run_name,
)
from benchpost.reading.formats.evaluation.lm_eval_settings import (
    model_build,
    model_name,
    model_size,
    task_settings,
)
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request

_SAMPLES_NAME = re.compile(rf"samples_(.+)_{TIME}\.jsonl")


def read_lm_eval_samples(file: File, request: Request) -> Evaluation | None:
    samples = file.json if isinstance(file.json, list) else file.documents
    first = samples[0] if samples else None
    if not isinstance(first, dict) or not first.keys() >= {"doc_id", "filtered_resps"}:
        return None
    named = _SAMPLES_NAME.match(file.path.name) if file.path else None
    task, time = named.groups() if named else ("", "")
    results = _results_beside(file.path, time) if file.path and named else {}
    questions = {str(sample["doc_id"]): _question(sample) for sample in samples}
    by_key = _sample_rows(file, samples, questions, request)
    rows: list[tuple[int, Row]] = []
    doubts = {}
    for key, found in by_key.items():
        doubt = _doubts(file, key, found, results, task)
        if not doubt or _is_averaged(key, results, task):
            rows += found
            doubts[metric_name(key, request)] = doubt
    folder = file.path.absolute().parent.name.replace("__", "/") if file.path and named else None
    chosen = request.options.get("metric") or primary_metric(rows)
    model, caveats = model_name(results) or folder, doubts.get(chosen or "", [])
    if not rows:
        message = f"{file.name} has no metric that is a mean over examples. Use its results file."
        caveats = [Caveat("no-scores", message)]
    return Evaluation(
        to_frame(rows, method=model, workload=task or None),
        file.name,
        position="line" if samples is file.documents else "entry",
        tool=TOOL,
        metric=primary_metric(rows),
        better=directions(rows, results),
        caveats=tuple(caveats),
        run=run_name(file, time),
        bundle=str(file.path.with_name(time)) if file.path and named else None,
        model=model,
        build=model_build(results),
        params=model_size(results),
        settings={task: task_settings(results, task, chosen)},
        questions=questions,
    )


def _results_beside(path: Path, time: str) -> dict[str, Any]:
    """A samples file names neither its model nor its settings. Its run's results file does."""
    for other in sorted(path.parent.glob(f"*_{glob.escape(time)}.json")):
        if is_results(found := File.of(other).json):
            return found
    return {}


def _question(sample: dict[str, Any]) -> Fingerprint:
    found = sample.get("doc_hash")
    if not found and sample.get("doc"):
        # Early versions wrote no hash. This is the one that later versions write.
        text = json.dumps(sample["doc"], indent=2, ensure_ascii=False)
        found = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return Fingerprint(str(found)[:12] if found else None, str(sample.get("target", "")) or None)


def _sample_rows(
    file: File, samples: list[Any], questions: dict[str, Fingerprint], request: Request
) -> dict[str, list[tuple[int, Row]]]:
    """Return the rows of each `metric,filter` that gives an example a score of its own."""
    by_key: dict[str, list[tuple[int, Row]]] = {}
    # An example's `perplexity` is its log-likelihood, for which higher is better.
    seen, pooled = set(), {"perplexity"}
    for at, sample in enumerate(samples, start=1):
        item, answer_filter = str(sample["doc_id"]), sample.get("filter", "none")
        if (item, answer_filter) in seen:
            raise InputError(
                f"{file.name}, line {at}: example {item} comes twice, with no filter to tell "
                "which is which.\nGive each task's samples in their own file, or the results file."
            )
        seen.add((item, answer_filter))
        shared = {"item": item, "doc_hash": questions[item].text}
        for name in sample.get("metrics") or _unlisted_metrics(sample):
            key, value = f"{name},{answer_filter}", sample[name]
            if value is not None and not is_number(value):
                pooled.add(name)
            row = shared | {"metric": metric_name(key, request), "score": number(value)}
            by_key.setdefault(key, []).append((at, row))
    return {key: rows for key, rows in by_key.items() if key.partition(",")[0] not in pooled}


def _unlisted_metrics(sample: dict[str, Any]) -> list[str]:
    return [name for name in sample if name not in ("doc_id", "target") and is_number(sample[name])]


def _is_averaged(key: str, results: dict[str, Any], task: str) -> bool:
    declared = section(results, "configs", task).get("metric_list") or []
    ways = {one.get("aggregation") for one in declared if one["metric"] == key.partition(",")[0]}
    return ways <= {None, "mean", "nanmean"}


def _doubts(
    file: File, key: str, rows: list[tuple[int, Row]], results: dict[str, Any], task: str
) -> list[Caveat]:
    if is_number(count := example_count(results, task)) and len(rows) < count:
        message = (
            f"{file.name} scores {count_of(len(rows), 'example')} of the {count:,} that its run "
            "evaluated. If it was cut short, use the results file."
        )
        return [Caveat("samples-incomplete", message)]
    scores = [row["score"] for _, row in rows if not math.isnan(row["score"])]
    reported = number(section(results, "results", task).get(key))
    mean = sum(scores) / len(scores) if scores else math.nan
    return mean_differs(file, key, mean, reported, "For its figure, give the results file alone.")
