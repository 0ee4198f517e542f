"""What was understood of a table."""

from dataclasses import field, replace

import numpy as np

from benchpost.caveats import Caveat
from benchpost.measuring.failures import more_failures
from benchpost.measuring.odd_values import mixed_units, with_odd_value
from benchpost.measuring.pair import failed_rows
from benchpost.questions.result import Findings, Record, describe_scores
from benchpost.reading.builds.stamps import STAMPS, stamp_names
from benchpost.reading.scores import Scores, caveats_of, select, source_name, without_reading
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


class BuildRange(Record):
    count: int
    oldest: str
    newest: str


class Overview(Findings):
    kind = "show"
    source: str
    rows: int
    failed: int
    unused: list[str]
    levels: dict[str, Levels]
    coverage: list[Coverage]
    builds: BuildRange | None = field(default=None, metadata={"optional": True})


def summarise_scores(scores: Scores) -> Overview:
    # Nothing is compared here, so no direction or baseline need be guessed.
    scores = without_reading(scores, "baseline")
    scores = scores if scores.better else without_reading(scores, "direction")
    caveats: list[Caveat] = []
    frame, failed = scores.frame, failed_rows(scores, caveats)
    measured = with_odd_value(select(scores, ~failed))
    scores = replace(scores, _readings=measured._readings)
    caveats = caveats_of(scores) + caveats + mixed_units(measured) + more_failures(measured)
    levels = {role: frame[role].dropna().unique() for role in LABEL_ROLES if role in frame}
    ratios = scores._metric.is_multiplicative and not scores._metric.normalised
    scale = "log-ratio" if ratios else "difference"
    used = {name for names in scores.columns.values() for name in names}
    used |= {*STAMPS, *stamp_names(scores._others).values()} if scores._builds else set()
    builds = scores._builds
    return Overview(
        **vars(describe_scores(scores, scores.better, scale, caveats)),
        source=source_name(scores),
        rows=len(frame),
        failed=int(failed.sum()),
        unused=[str(name) for name in scores._others if name not in used],
        levels={role: Levels(len(one), list(one[:_MOST_NAMES])) for role, one in levels.items()},
        coverage=_coverage(scores, ~failed),
        builds=BuildRange(len(builds), builds[0], builds[-1]) if builds else None,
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
