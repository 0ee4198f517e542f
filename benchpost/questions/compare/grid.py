"""What follows from what among the cells' columns, and so the cells that were not measured."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_rows
from benchpost.measuring.cells import places_among
from benchpost.measuring.gaps import Gaps

ROLES = ("hardware", "workload")
_MOST_MISSING = 300_000


class Grid:
    def __init__(self, gaps: Gaps) -> None:
        self.cells, self.keys, self._descriptors = gaps.frame, list(gaps.labels), gaps.descriptors
        self._levels: dict[tuple[str, ...], tuple[Ints, Ints]] = {}

    def levels(self, *keys: str) -> tuple[Ints, Ints]:
        """Return each cell's combination of these labels, and one cell of each combination."""
        if keys not in self._levels:
            codes = [self.cells[key].array.codes for key in keys if key in self.keys]
            self._levels[keys] = group_rows(codes, len(self.cells))
        return self._levels[keys]

    def count(self, *keys: str) -> int:
        return len(self.levels(*keys)[1])

    def follows(self, column: str, *keys: str) -> bool:
        """Tell whether `column` has one value for each combination of `keys`."""
        values = self.cells[column].array.codes if column in self.keys else self.cells[column]
        return self._constant(pd.factorize(values)[0], *keys)

    def separable(self, values: Floats) -> bool:
        """Tell whether the cells' `values` belong to their workloads, or else to their machines."""
        return any(self._constant(values, role) for role in ROLES)

    def _constant(self, values: Floats, *keys: str) -> bool:
        codes, member = self.levels(*keys)
        return bool((values == values[member][codes]).all())

    def filled(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Give `rows` each group and descriptor that their known labels settle."""
        rows, known = rows.copy(), [key for key in ROLES if key in self.keys]
        groups = [key for key in self.keys if key not in ROLES]
        sources: list[Sequence[str]] = [*([key] for key in known + groups), self.keys]
        for column in (name for name in self.cells if name not in known):
            values = rows.get(column, pd.Series(np.nan, rows.index)).astype(object)
            for keys in sources:
                usable = column not in keys and all(key in rows for key in keys)
                if usable and values.isna().any() and self.follows(column, *keys):
                    at = places_among(self.cells, rows, keys)
                    found = pd.Series(self.cells[column].to_numpy(object)[at], rows.index)
                    values = values.where(values.notna(), found.where(at >= 0))
            rows[column] = values if column in self.keys else values.infer_objects()
        return rows

    @cached_property
    def missing(self) -> pd.DataFrame | None:
        """Each workload under each setting that it lacks, if there are any and they are known."""
        if "workload" not in self.keys:
            return None
        setting = [k for k in self.keys if k == "hardware" or not self.follows(k, "workload")]
        (workloads, firsts), (settings, members) = self.levels("workload"), self.levels(*setting)
        if not 0 < len(firsts) * len(members) - len(self.cells) <= _MOST_MISSING:
            return None
        lacking = np.ones((len(firsts), len(members)), dtype=bool)
        lacking[workloads, settings] = False
        workload, under = np.nonzero(lacking)
        rows = {key: self.cells[key].array[members[under]] for key in setting}
        rows["workload"] = self.cells["workload"].array[firsts[workload]]
        found = self.filled(pd.DataFrame(rows))
        return None if found[[*self.keys, *self._descriptors]].isna().any(axis=None) else found
