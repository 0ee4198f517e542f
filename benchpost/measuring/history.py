"""Past builds, as one score for each build and series."""

from dataclasses import dataclass

import pandas as pd

from benchpost.arrays import Floats
from benchpost.caveats import Caveat
from benchpost.reading.scores import Scores


@dataclass(frozen=True, eq=False)
class History:
    """`values` has the shape (sides, builds, series), oldest build first, and NaN for no score.

    They are on the gap's scale, so logarithms for a log-ratio, and a build's repeated runs are
    averaged. With two sides, each build measured a baseline and then a candidate. `labels` has a
    row for each series: its `workload`, and its `hardware` where one build ran on several.
    `commits` and `dates` have an entry for each build, or are None.
    """

    scores: Scores
    better: str
    gap_scale: str
    builds: list[str]
    commits: list[str | None] | None
    dates: list[str | None] | None
    labels: pd.DataFrame
    values: Floats
    caveats: tuple[Caveat, ...]
