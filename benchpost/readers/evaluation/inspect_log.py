"""An Inspect log's header and samples, whichever way it was stored."""

import re
import zipfile
from itertools import product
from typing import Any

from benchpost.errors import InputError
from benchpost.readers.evaluation.archives import Archive
from benchpost.readers.evaluation.common import (
    section,
)
from benchpost.readers.files import File
from benchpost.readers.table import MAX_ROWS

_START = "_journal/start.json"

Log = dict[str, Any]
Samples = dict[tuple[str, int], dict[str, Any]]
"""Each sample's record, by its id and epoch."""


def is_log(found: Any) -> bool:
    spec = found.get("eval") if isinstance(found, dict) else None
    return isinstance(spec, dict) and spec.keys() >= {"task", "model"}


def is_index(found: Any) -> bool:
    """Recognise the listings that an eval set keeps in its folder of logs."""
    if not isinstance(found, dict) or not found:
        return False
    return found.keys() >= {"eval_set_id", "tasks"} or all(
        name.endswith((".eval", ".json")) and isinstance(one, dict) and {"eval", "task_id"} & {*one}
        for name, one in found.items()
    )


def unpacked(file: File) -> Log | None:
    """Return an archive as a JSON log. Its summaries hold the scores without the transcripts."""
    try:
        with file.open() as stream:
            archive = Archive(stream, file.name)
            members = archive.members
            if not (header := next((n for n in ("header.json", _START) if n in members), None)):
                return None
            journal = [n for n in members if re.fullmatch(r"_journal/summaries/\d+\.json", n)]
            journal.sort(key=lambda name: (len(name), name))
            parts = ["summaries.json"] if "summaries.json" in members else journal
            log = archive.json(header)
            log["samples"] = [sample for part in parts for sample in archive.json(part)]
            if not log["samples"] and "reductions.json" in members:
                log["reductions"] = archive.json("reductions.json")
            return log
    except zipfile.BadZipFile:
        if _START.encode() not in file.head and not file.name.endswith(".eval"):
            return None
        raise InputError(
            f"{file.name} is a damaged or cut-off Inspect log. Copy it again."
        ) from None


def samples_of(log: Log, finished: bool) -> Samples:
    # A sample that was tried again is recorded again, and its last record counts.
    samples = {(str(one["id"]), one["epoch"]): one for one in log.get("samples") or []}
    # With --no-log-samples, what remains is each sample's score over its epochs.
    for reduction in [] if samples else (log.get("reductions") or [])[::-1]:
        for one in reduction["samples"]:
            sample = samples.setdefault((str(one["sample_id"]), 1), {"scores": {}})
            sample["scores"][reduction["scorer"]] = one
    if not finished:
        planned = section(log, "eval", "dataset").get("sample_ids") or []
        epochs = section(log, "eval", "config").get("epochs") or 1
        if len(planned) * epochs > MAX_ROWS // 10:
            raise ValueError(f"it plans {epochs:,} epochs of {len(planned):,} samples")
        for key in product(map(str, planned), range(1, epochs + 1) if planned else ()):
            samples.setdefault(key, {})
    return samples
