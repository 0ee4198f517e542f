"""What was understood of a table, as plain data."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from benchpost.measuring.pair import failed_rows
from benchpost.reading.scores import Scores, caveats_of, describe_scores, source_name
from benchpost.reading.words.columns import LABEL_ROLES

_MOST_NAMES = 30


def summarise_scores(scores: Scores) -> dict[str, Any]:
    if scores.better is None:
        # Nothing is compared here, so no direction need be guessed.
        known = (one for one in scores._readings if one.subject != "direction")
        scores = replace(scores, _readings=tuple(known))
    frame, caveats = scores.frame, caveats_of(scores)
    failed = failed_rows(scores, caveats)
    levels = {role: frame[role].dropna().unique() for role in LABEL_ROLES if role in frame}
    return {
        "source": source_name(scores),
        "rows": len(frame),
        "failed": int(failed.sum()),
        "better": scores.better,
        "scale": "log-ratio" if scores._metric.is_multiplicative else "difference",
        **describe_scores(scores),
        "unused": [
            str(name)
            for name in scores._others
            if not any(name in c for c in scores.columns.values())
        ],
        "levels": {
            role: {"count": len(found), "names": list(found[:_MOST_NAMES])}
            for role, found in levels.items()
        },
        "coverage": _coverage(scores, ~failed),
        "caveats": [asdict(caveat) for caveat in caveats],
    }


def _coverage(scores: Scores, measured: np.ndarray) -> list[dict[str, Any]]:
    """Return how much each method measured on each machine."""
    frame = scores.frame.assign(rows=measured, failed=~measured)
    keys = [role for role in ("method", "hardware") if role in frame]
    if not keys:
        return []
    table = frame.groupby(keys, observed=True)[["rows", "failed"]].sum()
    if "workload" in frame:
        counts = frame[measured].groupby(keys, observed=True)["workload"].nunique()
        table["workloads"] = counts.reindex(table.index, fill_value=0)
    return table.reset_index().to_dict("records")
