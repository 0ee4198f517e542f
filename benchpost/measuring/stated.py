"""Set the summaries that a file states, such as a weighted average, against the plain mean."""

from typing import NamedTuple

import numpy as np

from benchpost.caveats import Caveat
from benchpost.measuring.unlike import cell_means
from benchpost.reading.scores import SOURCE_STRIDE, Scores


class Stated(NamedTuple):
    """A summary's value for each method, and the plain mean gap of what it summarises."""

    label: str
    old: float
    new: float
    plain: float

    def caveat(self, names: tuple[str, str]) -> Caveat:
        return Caveat.advising(
            "summary-disagrees",
            f"The data's own summary, {self.label}, {'fell' if self.new < self.old else 'rose'} "
            f"from {self.old:.4g} for {names[0]} to {self.new:.4g} for {names[1]}. It weighs the "
            "workloads otherwise than this report, whose answer it does not bear out.",
            "If that summary is the figure that matters, go by it, and look at the workloads that "
            "it weighs most.",
        )


def stated_summaries(scores: Scores, names: tuple[str, str]) -> list[Stated]:
    stated, frame = scores._stated, scores.frame
    if stated is None or scores._metric.normalised or not {"workload", "score"} <= set(frame):
        return []
    # Where files are the methods, a summary is that of its file's.
    owners = frame["method"].astype(object).groupby(frame.index // SOURCE_STRIDE)
    alone = owners.first()[owners.nunique() == 1].reindex(stated.index // SOURCE_STRIDE)
    method = np.where(alone.notna(), alone, stated.get("method"))
    table = stated.assign(method=method).groupby(["label", "method"])[["score", "plain"]].mean()
    means = cell_means(scores, frame["score"].to_numpy()).unstack("method")
    whole = means.reindex(columns=names).diff(axis=1)[names[1]].mean()
    found = []
    for label, rows in table.groupby("label"):
        (old, new), plain = rows.droplevel(0).reindex(names).to_numpy().T
        if np.isfinite(old + new):
            found.append(Stated(label, old, new, np.nan_to_num(plain[1] - plain[0], nan=whole)))
    return found


def contrary_summaries(scores: Scores, names: tuple[str, str]) -> list[Caveat]:
    contrary = (
        one for one in stated_summaries(scores, names) if (one.new - one.old) * one.plain < 0
    )
    return [one.caveat(names) for one in contrary]
