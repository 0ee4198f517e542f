"""What only the files beside it can show of a timing tool's file."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from benchpost.reading.formats.table import Table
from benchpost.reading.formats.timing.calls import CALLS, Calls, differ
from benchpost.reading.formats.timing.go_endings import Process, cut_short


@dataclass(frozen=True)
class Timing(Table):
    """`calls` are by workload. `processes` are those of `go test`."""

    calls: Mapping[str, Calls] = field(default_factory=dict)
    processes: tuple[Process, ...] = ()


def settle_timings(tables: dict[int, Timing]) -> dict[int, Timing]:
    calls = defaultdict(list)
    for table in tables.values():
        for workload, own in table.calls.items():
            calls[workload].append(own)
    unlike = {workload for workload, found in calls.items() if differ(found)}
    whole = [one for table in tables.values() for one in table.processes if one.ended]

    def settled(table: Timing) -> Timing:
        frame, caveats = table.frame, cut_short(table.processes, whole, table.source)
        if counts := {name: str(one.number) for name, one in table.calls.items() if name in unlike}:
            frame = frame.assign(**{CALLS: frame["workload"].map(counts)})
        return replace(table, frame=frame, caveats=(*table.caveats, *caveats))

    return {at: settled(table) for at, table in tables.items()}
