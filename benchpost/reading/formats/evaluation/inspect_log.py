"""An Inspect log's header and samples, whichever way it was stored."""

import hashlib
import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise, product
from string import ascii_uppercase
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.reading.formats.evaluation.archives import Archive
from benchpost.reading.formats.evaluation.common import Fingerprint, section
from benchpost.reading.formats.evaluation.settings import text_of
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import MAX_ROWS

_START = "_journal/start.json"
# An archive's summaries cut longer texts short.
_WHOLE_TEXT = 5000
_SHORTENED = ("...", "Key removed from summary (> 1k)")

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
            plain = section(log, "eval", "config").get("epochs_reducer") in (None, ["mean"])
            entries = section(log, "results").get("scores") or []
            plain = plain and all(one.get("reducer") in (None, "mean") for one in entries)
            # They repeat every answer and explanation, so they are read only where needed.
            if not (plain and log["samples"]) and "reductions.json" in members:
                log["reductions"] = archive.json("reductions.json")
            _restore_metadata(log, archive)
            return log
    except zipfile.BadZipFile:
        if _START.encode() not in file.head and not file.name.endswith(".eval"):
            return None
        raise InputError(
            f"{file.name} is a damaged or cut-off Inspect log. Copy it again."
        ) from None


def _restore_metadata(log: Log, archive: Archive) -> None:
    """Older summaries lack the metadata that names the clusters, and newer ones shorten it."""
    keys = cluster_keys(log)
    whole: dict[str, dict[str, Any]] = {}
    for sample in log["samples"] if keys else []:
        item, values = str(sample["id"]), [section(sample, "metadata").get(key) for key in keys]
        if any(one is None or str(one).endswith(_SHORTENED) for one in values):
            member = f"samples/{item}_epoch_{sample['epoch']}.json"
            if item not in whole and member in archive.members:
                whole[item] = section(archive.json(member), "metadata")
            sample["metadata"] = whole.get(item)


def cluster_keys(log: Log) -> list[str]:
    """Return the keys of the samples' metadata that metrics such as `stderr` cluster by."""

    def within(value: Any) -> Iterator[str]:
        if isinstance(value, dict):
            for options in (value.get("params"), value.get("options")):
                if isinstance(options, dict) and isinstance(options.get("cluster"), str):
                    yield options["cluster"]
            value = list(value.values())
        for one in value if isinstance(value, list) else []:
            yield from within(one)

    spec = log["eval"]
    holders = [*(section(log, "results").get("scores") or []), *(spec.get("scorers") or []), spec]
    return list(dict.fromkeys(within([one.get("metrics") for one in holders])))


def clusters_of(samples: Samples, key: str) -> list[str | None]:
    values = (section(sample, "metadata").get(key) for sample in samples.values())
    return [None if one is None else text_of(one) for one in values]


def reductions_of(log: Log) -> list[dict[str, Any]]:
    # Early versions kept them among the results.
    return log.get("reductions") or section(log, "results").get("sample_reductions") or []


def samples_of(log: Log, finished: bool) -> Samples:
    # A sample that was tried again is recorded again, and its last record counts.
    samples = {(str(one["id"]), one["epoch"]): one for one in log.get("samples") or []}
    # With --no-log-samples, what remains is each sample's score over its epochs.
    for reduction in [] if samples else reductions_of(log)[::-1]:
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


def questions_of(samples: Samples) -> dict[str, Fingerprint]:
    found: dict[str, Fingerprint] = {}
    for (item, _), sample in samples.items():
        if item not in found or found[item].text is None:
            found[item] = _question(sample)
    return found


def is_shuffled(log: Log, samples: Samples) -> bool:
    """Inspect numbers samples that have no ids after it shuffles them."""
    dataset = section(log, "eval", "dataset")
    ids = [str(one) for one in dataset.get("sample_ids") or []]
    if not dataset.get("shuffled") or not all(item.isdecimal() for item, _ in samples):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(ids))


def answer_key(sample: dict[str, Any]) -> str | None:
    """Return a digest of the right answers. A bare letter is none, as choices get shuffled."""
    target, choices = sample.get("target") or [], sample.get("choices") or []
    options = dict(zip(ascii_uppercase, choices, strict=False))
    answers = [
        str(options.get(one, one)) for one in ([target] if isinstance(target, str) else target)
    ]
    if not options and any(len(one) == 1 and one.isupper() for one in answers):
        return None
    return _digest(sorted(answers))


def _question(sample: dict[str, Any]) -> Fingerprint:
    given, target = sample.get("input") or [], sample.get("target") or []
    messages = [{"content": given}] if isinstance(given, str) else given
    asked = [_text(one) for one in messages if one.get("role", "user") == "user"]
    return Fingerprint(
        _digest(asked[-1:]),
        _digest(target if isinstance(target, list) else [target]),
        _digest(sorted(map(str, sample.get("choices") or []))),
        _digest([_text(one) for one in messages]),
    )


def _text(message: dict[str, Any]) -> str:
    if isinstance(content := message["content"], str):
        return content
    # Summaries put the name of its kind in place of an image or a sound.
    return "".join(
        part["text"] if part["type"] == "text" else f"({part['type'].capitalize()})"
        for part in content
    )


def _digest(texts: list[Any]) -> str | None:
    whole = ascii([str(text)[:_WHOLE_TEXT] for text in texts])
    return "#" + hashlib.sha256(whole.encode()).hexdigest()[:12] if texts else None
