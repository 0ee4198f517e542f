"""Line the two methods' rows up, failed runs included, and account for what does not match."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, Mask, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.measuring.pair import Pair
from benchpost.reading.readings import as_flags
from benchpost.reading.scores import source_name


@dataclass(frozen=True, eq=False)
class Match:
    """One entry for each combination of labels. The first axis of the rest is the method.

    `row` is a measured row of the entry, or -1, and `entry` is each measured row's entry.
    """

    labels: pd.DataFrame
    row: Ints
    entry: Ints
    measured: Ints
    failed: Ints
    totals: Floats

    @classmethod
    def of(cls, pair: Pair, roles: list[str]) -> "Match":
        frame, failed = pair.scores.frame, pair.failed.frame
        rows, every = len(frame), len(frame) + len(failed)
        codes = [np.r_[frame[role].cat.codes, failed[role].cat.codes] for role in roles]
        group, member = group_rows(codes, every)
        count = len(member)
        labels = {
            role: pd.Categorical.from_codes(code[member], dtype=frame[role].dtype)
            for role, code in zip(roles, codes, strict=True)
        }
        row = np.full(count, -1)
        row[group[:rows]] = np.arange(rows)

        def tally(entries: Ints, side: Ints | Mask | int, weights: Floats | None = None) -> Ints:
            return np.bincount(entries + count * np.int64(1) * side, weights, 2 * count).reshape(
                2, -1
            )

        ready = pair.side is None
        side = 1 if pair.side is None else pair.side
        measured = tally(group[:rows], side)
        measured[0] += ready * measured[1]
        lost = tally(group[rows:], 1 if ready else (failed["method"] == pair.candidate).to_numpy())
        totals = tally(group[:rows], side, pair.values).astype(float)
        return cls(pd.DataFrame(labels, range(count)), row, group[:rows], measured, lost, totals)

    @property
    def lost(self) -> Mask:
        """The entries that the baseline has, and on which the candidate failed or did not run."""
        return (self.measured[0] > 0) & ((self.measured[1] == 0) | (self.failed[1] > 0))

    def describe(self, entries: Mask, noun: str) -> str:
        names = label_names(self.labels.iloc[np.flatnonzero(entries)[:5]])
        return f"{count_of(int(entries.sum()), noun)} ({listing(names, 5, int(entries.sum()))})"


def label_names(labels: pd.DataFrame) -> list[str]:
    """Return names such as `q3 of algebra on a100`."""
    words = {"item": " ", "workload": " of ", "hardware": " on "}
    roles = [role for role in words if role in labels]
    return [
        "".join(words[role] * (at > 0) + row[at] for at, role in enumerate(roles)) or "overall"
        for row in labels[roles].to_numpy()
    ]


def refusal(pair: Pair, match: Match, noun: str, lacking: Mask | None = None) -> InputError:
    """Return the error for entries that the candidate lost, or that the baseline is `lacking`."""
    whose, entries = (pair.candidate, match.lost) if lacking is None else (pair.baseline, lacking)
    gone = entries & (match.measured[1] + match.failed[1] == 0)
    names = (
        [*match.labels["workload"][gone].unique()]
        if noun == "workload" and gone.any() and "workload" in match.labels
        else []
    )
    removed = f" If it was removed or renamed, pass {as_flags({'removed': names[:5]})}."
    return InputError(
        f"{source_name(pair.scores)}: {whose} has a failed or missing score on "
        f"{match.describe(entries, noun)}. A gate will not guess what that means.\n"
        "Pass --unmatched drop to leave such scores out, or --unmatched worst to count the "
        "candidate's as the worst possible." + removed * bool(names)
    )
