"""What was understood of a table."""

from dataclasses import field, replace

import numpy as np

from benchpost.measuring.pair import failed_rows
from benchpost.questions.result import Findings, Record, describe_scores
from benchpost.reading.scores import Scores, caveats_of, source_name
from benchpost.reading.words.columns import LABEL_ROLES

_MOST_NAMES = 30


class Levels(Record):
    count: int
    names: list[str]


class Coverage(Record):
    """How much a method measured on a machine. The JSON lacks the roles that the table lacks."""

    rows: int
    failed: int
    method: str | None = field(default=None, metadata={"optional": True})
    hardware: str | None = field(default=None, metadata={"optional": True})
    workloads: int | None = field(default=None, metadata={"optional": True})


class Overview(Findings):
    kind = "show"
    source: str
    rows: int
    failed: int
    unused: list[str]
    levels: dict[str, Levels]
    coverage: list[Coverage]


def summarise_scores(scores: Scores) -> Overview:
    if scores.better is None:
        # Nothing is compared here, so no direction need be guessed.
        known = (one for one in scores._readings if one.subject != "direction")
        scores = replace(scores, _readings=tuple(known))
    frame, caveats = scores.frame, caveats_of(scores)
    failed = failed_rows(scores, caveats)
    levels = {role: frame[role].dropna().unique() for role in LABEL_ROLES if role in frame}
    ratios = scores._metric.is_multiplicative and not scores._metric.normalised
    scale = "log-ratio" if ratios else "difference"
    used = {name for names in scores.columns.values() for name in names}
    return Overview(
        **vars(describe_scores(scores, scores.better, scale, caveats)),
        source=source_name(scores),
        rows=len(frame),
        failed=int(failed.sum()),
        unused=[str(name) for name in scores._others if name not in used],
        levels={role: Levels(len(one), list(one[:_MOST_NAMES])) for role, one in levels.items()},
        coverage=_coverage(scores, ~failed),
    )


def _coverage(scores: Scores, measured: np.ndarray) -> list[Coverage]:
    frame = scores.frame.assign(rows=measured, failed=~measured)
    keys = [role for role in ("method", "hardware") if role in frame]
    if not keys:
        return []
    table = frame.groupby(keys, observed=True)[["rows", "failed"]].sum()
    if "workload" in frame:
        counts = frame[measured].groupby(keys, observed=True)["workload"].nunique()
        table["workloads"] = counts.reindex(table.index, fill_value=0)
    return [Coverage(**row) for row in table.reset_index().to_dict("records")]
