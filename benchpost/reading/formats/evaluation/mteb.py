"""MTEB: one JSON file for each task, in a folder `MODEL/REVISION`."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.reading.formats.evaluation.common import (
    Evaluation,
    Row,
    Settings,
    is_number,
    number,
    section,
    to_frame,
    without_scores,
)
from benchpost.reading.formats.evaluation.settings import DEFAULT, as_text, prefixed, text_of
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request

TOOL = "MTEB"
_MAIN = "main_score"
_HIGHER = re.compile(r"main_score|v_measure|(\w+_)?(spearman|pearson)")
_REVISION = re.compile(r"[0-9a-f]{40}|\d+|no_revision_available|external")
_RUNTIME = "batch_size show_progress_bar device convert_to_tensor convert_to_numpy num_proc".split()


@dataclass(frozen=True)
class Task:
    """A task's main score on each split, with the signs of an aggregate of other tasks.

    A `bare` task has one figure a split and nothing else. A `derived` one also has the revision
    that MTEB gives to tasks without data of their own.
    """

    scores: Mapping[str, float]
    languages: frozenset[str]
    bare: bool
    derived: bool


@dataclass(frozen=True)
class MtebEvaluation(Evaluation):
    experiment: str | None = None
    tasks: Mapping[str, Task] = field(default_factory=dict)


def read_mteb(file: File, request: Request) -> Evaluation | None:
    first = file.documents[0] if file.documents else None
    if not isinstance(first, dict):
        return None
    if _is_model(first) or first.keys() >= {"task", "version", "encode_kwargs"}:
        return without_scores(file, TOOL)
    if "mteb_dataset_name" in first:
        raise InputError(
            f"{file.name} is from an MTEB before 1.11, which did not always name the main score.\n"
            "Load it with mteb's TaskResult.from_disk, and save it with to_disk."
        )
    if "task_name" not in first or not isinstance(first.get("scores"), dict):
        return None
    if not first.keys() & {"mteb_version", "dataset_revision"}:
        return None
    rows = [row for result in file.documents for row in _rows(result)]
    if not rows:
        raise InputError(f"{file.name} has no scores. Check that the evaluation ran.")
    folder = file.path and file.path.absolute().parent
    model, revision, experiment = _origin(folder) if folder else (None, None, None)
    build = {"revision": revision, "experiment": experiment}
    return MtebEvaluation(
        to_frame(rows, method=f"{model} ({experiment})" if experiment else model),
        file.name,
        position="entry",
        tool=TOOL,
        metric=_MAIN,
        better={row["metric"]: "higher" for _, row in rows if _HIGHER.fullmatch(row["metric"])},
        model=model,
        build={name: value for name, value in build.items() if value},
        settings={str(one["task_name"]): _settings(one, folder) for one in file.documents},
        experiment=experiment,
        tasks={str(one["task_name"]): _task(one) for one in file.documents},
    )


def _rows(result: dict[str, Any]) -> list[tuple[int, Row]]:
    """Splits and subsets are a task's items, so that a task in 100 languages is one workload."""
    rows = []
    entries = [(split, entry) for split, found in result["scores"].items() for entry in found]
    for at, (split, entry) in enumerate(entries, start=1):
        subset = str(entry.get("hf_subset", "default"))
        shared = {
            "workload": str(result["task_name"]),
            "item": f"{split}/{subset}",
            "split": split,
            "subset": subset,
            "dataset_revision": str(result.get("dataset_revision") or "")[:12] or None,
        }
        for name in dict.fromkeys([_MAIN, *entry]):
            # NaN marks a metric that does not apply, unless it is the main one.
            if not math.isnan(score := number(entry.get(name))) or name == _MAIN:
                rows.append((at, shared | {"metric": name, "score": score}))
    return rows


def _task(result: dict[str, Any]) -> Task:
    splits = {split: found for split, found in result["scores"].items() if found}
    entries = [entry for found in splits.values() for entry in found]
    bare = len(entries) == len(splits) and all(
        sum(map(is_number, entry.values())) <= 2 for entry in entries
    )
    revision = str(result.get("dataset_revision"))
    return Task(
        {split: number(found[0].get(_MAIN)) for split, found in splits.items()},
        frozenset(str(name) for entry in entries for name in entry.get("languages") or []),
        bare,
        bare and revision == "1",
    )


def _settings(result: dict[str, Any], folder: Path | None) -> Settings:
    entries = [entry for found in result["scores"].values() for entry in found]
    stages = {section(one, "previous_results_model_meta").get("model_name") for one in entries}
    return as_text(
        {
            "reranking": {"first_stage": ", ".join(sorted(filter(None, stages)))},
            "encoding": folder and _encoding(folder / "run_settings.jsonl", result["task_name"]),
        }
    )


def _encoding(path: Path, task: str) -> dict[str, str] | None:
    """Return a task's options for the encoder. Its subsets may have run with several."""
    lines = File.of(path).text.splitlines() if path.is_file() else []
    runs = [json.loads(line) for line in lines if json.dumps(task) in line]
    options = [
        prefixed("encode_kwargs", section(run, "encode_kwargs"), _RUNTIME)
        for run in runs
        if run["task"] == task
    ]
    names = dict.fromkeys(name for found in options for name in found)
    values = {name: sorted({text_of(found.get(name)) for found in options}) for name in names}
    return {name: ", ".join(found) for name, found in values.items()} if options else None


def _is_model(found: Any) -> bool:
    return isinstance(found, dict) and found.keys() >= {"name", "revision", "release_date"}


def _origin(folder: Path) -> tuple[str | None, str | None, str | None]:
    """Return the model, revision and experiment of `MODEL/REVISION[/experiments/NAME]`."""
    path = folder / "model_meta.json"
    notes = found if path.is_file() and _is_model(found := File.of(path).json) else {}
    experiment = text_of(notes.get("experiment_kwargs"))
    # Users have folders called `experiments` too.
    if folder.parent.name == "experiments" and (
        experiment != DEFAULT or (not notes and _is_revision(folder.parent.parent))
    ):
        model, revision, _ = _origin(folder.parent.parent)
        return notes.get("name") or model, revision, folder.name
    revision = str(notes.get("revision") or "")
    if _REVISION.fullmatch(folder.name):
        revision, folder = folder.name, folder.parent
    model = str(notes.get("name") or folder.name.replace("__", "/"))
    return (
        model or None,
        re.sub(r"(?<=^[0-9a-f]{12})[0-9a-f]+$", "", revision) or None,
        None if experiment == DEFAULT else experiment,
    )


def _is_revision(folder: Path) -> bool:
    return bool(_REVISION.fullmatch(folder.name)) or (folder / "model_meta.json").is_file()
