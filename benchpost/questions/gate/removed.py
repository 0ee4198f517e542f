"""Workloads that the user has removed or renamed on purpose."""

from collections.abc import Sequence
from dataclasses import replace

from benchpost.basics.wording import listing
from benchpost.caveats import Caveat
from benchpost.options.checks import unused
from benchpost.reading.readings import as_flags
from benchpost.reading.scores import Scores, select

_NEVER_THERE = "the baseline has no such workload"
_STILL_THERE = "the candidate still has that workload. For a change that was meant, pass --accept"


def without_removed(scores: Scores, candidate: str, names: Sequence[str]) -> Scores:
    """Leave out these workloads, if the candidate has no row of them. A failed run is a row."""
    frame = scores.frame
    if not names or not {"workload", "method"} <= set(frame):
        return scores
    present = set(frame["workload"][frame["method"] == candidate])
    gone = [
        name for name in names if name in frame["workload"].cat.categories and name not in present
    ]
    caveats = [Caveat("workloads-removed", f"Left out {listing(gone)}, as removed.")] * bool(gone)
    caveats += [
        unused(as_flags({"removed": name}), _STILL_THERE if name in present else _NEVER_THERE)
        for name in names
        if name not in gone
    ]
    kept = select(scores, ~frame["workload"].isin(gone).to_numpy())
    return replace(kept, _caveats=(*kept._caveats, *caveats))
