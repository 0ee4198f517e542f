"""MTEB: one JSON file for each task, in a folder `MODEL/REVISION`."""

import math
import re
from pathlib import Path
from typing import Any

from benchpost.errors import InputError
from benchpost.readers.evaluation.common import Evaluation, Row, number, to_frame, without_scores
from benchpost.readers.files import File
from benchpost.readers.table import Request

TOOL = "MTEB"
_MAIN = "main_score"
_HIGHER = re.compile(r"main_score|v_measure|(\w+_)?(spearman|pearson)")
_REVISION = re.compile(r"[0-9a-f]{40}|\d+|no_revision_available|external")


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
    return Evaluation(
        to_frame(rows, method=file.path and _model(file.path.absolute().parent)),
        file.name,
        position="entry",
        tool=TOOL,
        metric=_MAIN,
        better={row["metric"]: "higher" for _, row in rows if _HIGHER.fullmatch(row["metric"])},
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
            "dataset_revision": str(result.get("dataset_revision") or "")[:12],
        }
        for name in dict.fromkeys([_MAIN, *entry]):
            # NaN marks a metric that does not apply, unless it is the main one.
            if not math.isnan(score := number(entry.get(name))) or name == _MAIN:
                rows.append((at, shared | {"metric": name, "score": score}))
    return rows


def _is_model(found: Any) -> bool:
    return isinstance(found, dict) and found.keys() >= {"name", "revision", "release_date"}


def _model(folder: Path) -> str | None:
    notes = folder / "model_meta.json"
    if notes.is_file() and _is_model(found := File.of(notes).json) and found["name"]:
        return str(found["name"])
    if _REVISION.fullmatch(folder.name):
        folder = folder.parent
    return folder.name.replace("__", "/") or None
