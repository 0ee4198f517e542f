"""Collect a tool's measurements into a table."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request
from benchpost.reading.formats.timing.calls import Calls
from benchpost.reading.formats.timing.together import Timing

Labels = Mapping[str, Any]
"""A measurement's `workload` and `process`, its `hardware`, and any settings."""


@dataclass
class Rows:
    """`primary` is the metric to read by default, with its unit."""

    file: File
    request: Request
    tool: str
    primary: tuple[str, str] | None
    caveats: list[Caveat] = field(default_factory=list)
    calls: dict[str, Calls] = field(default_factory=dict)
    _records: list[dict[str, Any]] = field(default_factory=list)
    _failures: list[dict[str, Any]] = field(default_factory=list)
    _processes: Counter[object] = field(default_factory=Counter)

    def new_process(self, series: object) -> int:
        """Number the next process of one series of runs, such as a workload's."""
        self._processes[series] += 1
        return self._processes[series]

    def add(
        self,
        at: int,
        labels: Labels,
        metric: str,
        unit: str | None,
        scores: Iterable[float],
        se: float = math.nan,
    ) -> None:
        """Record the iterations of one process, or their mean with its `se`."""
        shared = {**labels, "metric": metric, "unit": unit, "se": se, "at": at}
        self._records += ({**shared, "score": score} for score in scores)

    def fail(self, at: int, labels: Labels) -> None:
        """Record a run that gave no result."""
        self._failures.append({**labels, "score": math.nan, "se": math.nan, "at": at})

    def table(
        self, better: Mapping[str, str], position: str = "entry", variant: str | None = None
    ) -> Timing:
        units = {record["metric"]: record["unit"] for record in self._records}
        units = units or dict([self.primary or ("time", "s")])
        # A run that failed is missing from whichever metric is read.
        failed = [
            {**failure, "metric": metric, "unit": unit}
            for failure in self._failures
            for metric, unit in units.items()
        ]
        if not self._records and not failed:
            raise InputError(
                f"{self.file.name} is from {self.tool}, but holds no benchmark.\nCheck that "
                "the benchmarks ran, and that their filter matched some."
            )
        frame = pd.DataFrame(self._records + failed).sort_values(["at", "process"])
        frame = frame.set_index("at").rename_axis(None)
        frame = frame.loc[:, frame.notna().any() | (frame.columns == "score")]
        if "hardware" in frame:
            frame["hardware"] = frame["hardware"].fillna("an unrecorded machine")
        series = [name for name in frame if name not in ("score", "se", "unit")]
        frame["replicate"] = frame.groupby(series, dropna=False).cumcount().to_numpy() + 1
        metric = self.primary[0] if self.primary and self.primary[0] in units else None
        caveats = (*self.caveats, *self._unmeasured(frame, metric))
        return Timing(
            frame,
            self.file.name,
            position,
            self.tool,
            metric,
            better,
            variant,
            caveats,
            calls=self.calls,
        )

    def _unmeasured(self, frame: pd.DataFrame, default: str | None) -> list[Caveat]:
        metric = self.request.options.get("metric", default)
        if "workload" not in frame:
            return []
        measured = frame["workload"].isin(frame["workload"][frame["metric"] == metric])
        if measured.all() or not measured.any():
            return []
        others = frame[~measured]
        names = others["workload"].unique()
        message = (
            f"Left out {count_of(len(names), 'benchmark')} without {metric} ({listing(names, 3)}). "
            f"To read them, choose another --metric: {listing(others['metric'].unique(), 3)}."
        )
        return [Caveat("metric-absent", message)]


def stopped_early(source: str, names: list[str], runs: str) -> list[Caveat]:
    """Report the benchmarks that have fewer `runs`, such as forks, than the file says were due."""
    message = (
        f"{source} holds fewer {runs} of {listing(names, 3)} than it says were run, so the run "
        "crashed or was cut short. Run it again."
    )
    return [Caveat("tool-failed", message)] if names else []


def numbered(names: Iterable[str]) -> Iterator[str]:
    """Tell apart the benchmarks that the file calls by one name."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"
